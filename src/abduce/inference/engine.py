"""The exact inference engine."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from abduce.errors import whole_number
from abduce.inference.clash import naming_the_clash
from abduce.inference.cost import Cost, cost_of_query
from abduce.inference.direct import Direct
from abduce.inference.explanation import Explanation, explanations
from abduce.inference.limits import DEFAULT_TIME_LIMIT, Limits
from abduce.inference.posterior import Layout, Posterior
from abduce.inference.product import Product
from abduce.inference.rows import Rows
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence, Findings, joint_arguments
from abduce.model.factor import Factor, unchecked_factor
from abduce.model.factor_graph import Model
from abduce.model.space import Names
from abduce.model.wide import Wide
from abduce.runtime.files import PathLike

# What needs Polars is imported by the methods that take or give a table: one query never does.
if TYPE_CHECKING:
    import polars as pl

    from abduce.cases import Cases
    from abduce.inference.prediction import Prediction, PredictionSummary


class Engine:
    """Exact answers about one model. Threads may share an engine, and it can be pickled.

    >>> import abduce
    >>> engine = Engine(abduce.example("coffee"))
    >>> round(engine.marginals({"hp": "no", "ta": "no"})["dp"]["yes"], 4)
    0.5486

    Args:
        model: A network with all its tables, or a factor graph.
        memory: The most that a query may hold, in bytes or as in "8GB". By default, half of what
            the process may use.
        threads: By default, as many as there are cores. Results do not depend on it.
        time_limit: A query that is predicted to take more seconds than this is refused.
    """

    def __init__(
        self,
        model: Model,
        *,
        memory: float | str | None = None,
        threads: int | None = None,
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> None:
        self._limits = Limits.of(memory, threads, time_limit)
        self._options: dict[str, Any] = {
            "memory": memory,
            "threads": threads,
            "time_limit": time_limit,
        }
        self._product = Product(model)
        self._tapes = Tapes(self._product, self._limits)
        self._quick: Callable[[Any], Posterior | None] | None = None

    @property
    def model(self) -> Model:
        return self._product.model

    def with_model(self, model: Model) -> "Engine":
        """An engine with the same options for another model, or this one if it is the same."""
        return self if model is self.model else Engine(model, **self._options)

    def compile(self) -> Self:
        """Prepare the fastest path now. An engine that is used much does so by itself.

        A model whose compiled form would not fit in memory stays as it is.
        """
        self._tapes.compile()
        if self._tapes.single is not None:
            self._quick = self._tapes.single.quick_marginals
        return self

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> Posterior:
        """Each target's distribution given the findings. By default the targets are all variables.

        A finding is a state, a set of states ("one of these"), or a likelihood for each state.

        Raises:
            ImpossibleEvidence: The findings have probability zero.
            TooCostly: No exact plan was found within the limits.
        """
        quick = self._quick
        if quick is not None and targets is None and (posterior := quick(evidence)) is not None:
            return posterior
        findings, names = Evidence.of(self.model, evidence), self.model.resolve(targets)
        if (tape := self._tapes.single) is not None:
            self._quick = tape.quick_marginals
            if (posterior := tape.marginals(findings, names)) is not None:
                return posterior
        with naming_the_clash(findings, self._direct) as direct:
            found = direct.marginals(findings, self._product.numbers(names))
        self._tapes.rent_general(found.seconds)
        return Posterior(Layout(self.model, names), found.probabilities, found.log_evidence)

    def joint(self, variables: Names, evidence: Findings | None = None) -> Factor:
        """The posterior of several variables together, with their axes in the order given."""
        findings, names = joint_arguments(self.model, variables, evidence)
        with naming_the_clash(findings, self._direct) as direct:
            values = direct.joint(findings, self._product.numbers(names))
        return unchecked_factor({name: self.model.states(name) for name in names}, Wide.of(values))

    def most_probable(
        self, evidence: Findings | None = None, over: Names | None = None, k: int = 1
    ) -> list[Explanation]:
        """The `k` likeliest assignments of `over`, best first, with the other variables summed out.

        By default `over` is all the unobserved variables. Impossible assignments are left out.
        """
        findings = Evidence.of(self.model, evidence)
        names = None if over is None else self.model.resolve(over)
        count = whole_number(k, "the number of explanations", 1)
        with naming_the_clash(findings, self._direct) as direct:
            return explanations(direct, self._tapes, findings, names, count)

    def predict(
        self,
        cases: "Cases",
        targets: Names | None = None,
        *,
        given: Names | None = None,
        carry: Names = (),
    ) -> Any:
        """Posteriors for each row, in columns such as "dp=yes", and its "log_evidence".

        The result is the kind of frame that `cases` is, or else a Polars frame. A row that cannot
        happen gets nulls and a log evidence of minus infinity, and a warning counts such rows.

        Args:
            cases: A path, a pandas, Polars, Arrow or Dask frame, or a NumPy matrix.
            targets: By default, all variables.
            given: The columns to take as evidence. By default, all that name a variable, except
                the named targets and the variables whose role is "fault" or "internal".
            carry: Columns, such as identifiers, to copy into the result.
        """
        from abduce.cases.cluster import by_partition, is_dask_frame

        if is_dask_frame(cases):
            return by_partition(
                partial(self.predict, targets=targets, given=given, carry=carry), cases
            )
        return self._prediction(cases, targets, given, carry).as_frame()

    def predict_to_file(
        self,
        cases: "Cases",
        path: PathLike,
        targets: Names | None = None,
        *,
        given: Names | None = None,
        carry: Names = (),
    ) -> "PredictionSummary":
        """Like `predict`, into a CSV, Parquet or Excel file, in constant memory."""
        return self._prediction(cases, targets, given, carry).write(path)

    def complete(self, cases: "Cases") -> Any:
        """The table with each row's blanks filled by their likeliest states, taken together."""
        from abduce.inference.completion import Completion

        return Completion(self._direct, self._tapes, cases).as_frame()

    def complete_to_file(self, cases: "Cases", path: PathLike) -> int:
        """Like `complete`, into a file, in constant memory. Returns the number of cells filled."""
        from abduce.inference.completion import Completion

        return Completion(self._direct, self._tapes, cases).write(path)

    def sample(self, n: int, evidence: Findings | None = None, *, seed: int = 0) -> "pl.DataFrame":
        """`n` independent cases drawn exactly from the posterior, as Enum columns."""
        from abduce.inference.posterior_samples import posterior_sample

        cases, seed = whole_number(n, "the number of cases", 0), whole_number(seed, "the seed", 0)
        findings = Evidence.of(self.model, evidence)
        with naming_the_clash(findings, self._direct) as direct:
            return posterior_sample(direct, findings, cases, seed)

    def cost(self, evidence: Findings | None = None, targets: Names | None = None) -> Cost:
        """The predicted time and memory of `marginals` with these arguments, without running it."""
        findings, names = Evidence.of(self.model, evidence), self.model.resolve(targets)
        with naming_the_clash(findings, self._direct) as direct:
            return cost_of_query(direct, findings, self._product.numbers(names))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Engine, **self._options), (self.model,)

    def __repr__(self) -> str:
        state = "compiled" if is_compiled(self) else "not compiled"
        return f"Engine for {repr(self.model).splitlines()[0]} ({state})"

    @property
    def _direct(self) -> Direct:
        return Direct(self._product, self._tapes.limits_left())

    def _prediction(
        self, cases: "Cases", targets: Names | None, given: Names | None, carry: Names
    ) -> "Prediction":
        from abduce.inference.prediction import Prediction

        return Prediction(self._direct, self._tapes, cases, targets, given, carry)


# The layers above share an engine's plans, tapes and limits through these. Users never need them.


def rows_of(
    engine: Engine, evidence: Evidence, given: Iterable[str], targets: Iterable[str]
) -> Rows:
    """What answers batches of cases as arrays of codes."""
    numbers = engine._product.numbers
    return Rows(engine._direct, engine._tapes, evidence, numbers(given), numbers(targets))


def direct_of(engine: Engine, seconds: float = math.inf) -> Direct:
    """What runs one plan at a time, with the time limit cut to `seconds`."""
    return engine._direct.within(seconds)


def is_compiled(engine: Engine) -> bool:
    return engine._tapes.general is not None
