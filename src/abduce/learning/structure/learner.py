"""`learn`: a network, arcs and probabilities both, from a table of cases."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ParamSpec

import numpy as np
import polars as pl

from abduce.cases import Cases
from abduce.cases.columns import state_column
from abduce.cases.log import Blanks
from abduce.errors import AbduceError, TooCostly, listing, located, whole_number
from abduce.learning.estimates import BDeu, Prior, priors_by_name
from abduce.learning.fitting import fit
from abduce.learning.structure.confidence import ArcConfidence
from abduce.learning.structure.constraints import Arcs, Constraints, parents_in
from abduce.learning.structure.equivalence import compelled
from abduce.learning.structure.reading import DEFAULT_BINS, Bins, read_table
from abduce.learning.structure.scores import ScoreName
from abduce.learning.structure.search import Method, Search
from abduce.model.fault_names import FaultNames, as_faults
from abduce.model.matching import BLANK
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.runtime import progress
from abduce.runtime.arrays import Floats
from abduce.runtime.threads import in_parallel, spans, thread_count

_Options = ParamSpec("_Options")


class Learner:
    """A table of cases, read once, and a way to search it for a graph.

    Args:
        cases: A path, "-" for standard input, a pandas, Polars or Arrow frame, or a NumPy matrix.
        search: "ordering", "hill-climbing", or "tan" for tree-augmented naive Bayes. By default
            the first, or the last if there is a target.
        score: "bic", "k2", "bdeu", or a `BDeu` of another equivalent sample size.
        target: The class that "tan" makes a parent of every other variable.
        effort: A multiple of the usual number of rounds of the search over orderings.
        arc_cost: Taken off the score for each arc. By default nothing, but for the search over
            orderings with BIC, where it is what keeps chance arcs out of a wide table.
        seed: The seed of the search, of the draws for blanks, and of the resamples.
        require, forbid: Arcs, as pairs of (parent, child).
        tiers: Groups of variables. No arc leads from a later group to an earlier one.
        max_parents: The most parents that a variable may have.
        faults: The columns that get the role "fault".
        bins: The number of bins for measurements; or by column, that number or the edges.
        categorical: Columns whose values are states, whatever they look like.
        exclude: Columns to leave out.
        blanks: What a blank means, by column or for all: a state, or "not observed".
        prior: The prior of the tables, as for `fit`.
        threads: How many cores may work. The result does not depend on it.
    """

    def __init__(
        self,
        cases: Cases,
        *,
        search: Method | None = None,
        score: ScoreName | BDeu = "bic",
        target: str | None = None,
        effort: float = 1.0,
        arc_cost: float | None = None,
        seed: int = 0,
        require: Arcs = (),
        forbid: Arcs = (),
        tiers: Iterable[Names] = (),
        max_parents: int | None = None,
        faults: FaultNames = (),
        bins: Bins = DEFAULT_BINS,
        categorical: Names = (),
        exclude: Names = (),
        blanks: Blanks = None,
        prior: Prior | None = None,
        threads: int | None = None,
    ) -> None:
        search = search or ("ordering" if target is None else "tan")
        self._search = Search.of(search, score, effort, arc_cost)
        if (search == "tan") != (target is not None):
            raise AbduceError("the search 'tan' needs a target, and no other search takes one")
        self._seed, self._threads = whole_number(seed, "the seed", 0), thread_count(threads)
        self._table = read_table(cases, bins, categorical, exclude, blanks)
        space = self._table.space
        try:
            self._constraints = Constraints.of(space, require, forbid, tiers, max_parents, target)
            with located("faults"):
                self._variables = {**space.variables, **as_faults(space, faults or ())}
            if prior is not None:  # A bad one is refused before the search.
                priors_by_name(Network(space.variables.values()), prior)
        except AbduceError as error:
            if left_out := self._table.left_out:
                error.args = (f"{error} (left out as identifiers or empty: {listing(left_out)})",)
            raise
        self._prior = prior
        codes = self._table.codes
        is_case = codes.max(axis=0) != BLANK
        self._cases = codes if is_case.all() else codes.compress(is_case, axis=1)

    def parents(self) -> dict[str, list[str]]:
        """The best graph that the search finds."""
        arcs = self._search.run(self._cases, self._constraints, np.random.default_rng(self._seed))
        return parents_in(arcs, [*self._variables])

    def frame(self) -> pl.DataFrame:
        """The table as it was read, with an Enum column for each variable."""
        pairs = zip(self._variables.values(), self._table.codes, strict=True)
        return pl.DataFrame([state_column(v.name, v.states, row) for v, row in pairs])

    def network(self) -> Network:
        """That graph, fitted to the cases."""
        parents = self.parents()
        variables = [replace(v, parents=tuple(parents[k])) for k, v in self._variables.items()]
        unobserved = dict.fromkeys(parents)  # The blanks that meant something else are filled.
        try:
            fitted = fit(
                Network(variables),
                self.frame(),
                prior=self._prior,
                blanks=unobserved,
                threads=self._threads,
            )
        except TooCostly as error:
            cause = "the graph that was found is too tangled for EM, so allow fewer parents"
            raise TooCostly(f"{cause}: {error}") from None
        if fitted.fit_report is None or not self._table.left_out:
            return fitted
        report = replace(fitted.fit_report, ignored_columns=self._table.left_out)
        return Network(fitted.variables.values(), fit_report=report)

    def confidence(self, resamples: int = 100) -> ArcConfidence:
        """How often the search finds each arc in bootstrap resamples of the cases."""
        resamples = whole_number(resamples, "the number of resamples", 1)
        votes = np.zeros(self._constraints.allowed.shape)
        with progress.task("Resampling", resamples) as advance:
            for span in spans(resamples, 4 * self._threads):
                numbers = range(span.start, span.stop)
                votes += sum(in_parallel(self._votes, numbers, self._threads))
                advance(len(numbers))
        return ArcConfidence.of([*self._variables], votes, resamples)

    def _votes(self, resample: int) -> Floats:
        """One for each arc of a resample's graph, split where it could point either way."""
        cases, constraints = self._cases.shape[1], self._constraints
        random = np.random.default_rng([self._seed, resample + 1])
        drawn = np.asarray(self._cases.take(random.integers(cases, size=cases), axis=1))
        arcs = self._search.run(drawn, constraints, random)
        fixed = compelled(arcs, constraints.required | ~constraints.allowed.T)
        loose = arcs & ~fixed
        return np.asarray(fixed + (loose | loose.T) / 2)


def _with_arguments_of(
    learner: Callable[_Options, Learner],
) -> Callable[[Callable[..., Network]], Callable[_Options, Network]]:
    """Editors, type checkers and `help` then see the options, though they are written once."""

    def documented(function: Any) -> Any:
        function.__signature__ = inspect.signature(learner).replace(return_annotation=Network)
        function.__doc__ = (function.__doc__ or "") + (learner.__doc__ or "").partition("\n")[2]
        return function

    return documented


@_with_arguments_of(Learner)
def learn(cases: Cases, **options: Any) -> Network:
    """Find a graph for the columns of a table, then fit it. A learned arrow is no proof of a cause.

    >>> from abduce import example, sample
    >>> log = sample(example("wet-grass"), 2000)
    >>> learn(log).parents("holmes")
    ('rain', 'sprinkler')
    """
    return Learner(cases, **options).network()


def arc_confidence(cases: Cases, resamples: int = 100, **options: Any) -> ArcConfidence:
    """How often `learn`, with these options, finds each arc in bootstrap resamples of the cases."""
    return Learner(cases, **options).confidence(resamples)
