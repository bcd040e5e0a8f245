"""Learning a noisy-MAX's parameters without building its table.

A case shows only the gravest degree that any cause brought about. EM shares the blame: with y the
degree shown, and h the chance that a cause reached y given that it went no further, a cause did
reach y with probability h / (1 - the product of (1 - h) over all the causes).
"""

import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from abduce.errors import AbduceWarning, located
from abduce.learning.counting import DistinctCases
from abduce.learning.estimates import Estimator
from abduce.learning.notes import LearnedRows
from abduce.model.matching import matcher_for
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Floats, Ints

_TOLERANCE = 1e-9
_MOST_ITERATIONS = 10_000


class NoisyMaxLearner:
    """Holds all the rows of parameters in one array: the leak's, then each cause's.

    In that array the degrees run from normal to gravest.
    """

    def __init__(self, family: Family, given: NoisyMax, estimator: Estimator) -> None:
        self._name, self._order, self._estimator = family.name, given.order, estimator
        causes = [{}, *({parent: states} for parent, states in family.parents.items())]
        self._families = [Family(family.name, family.states, cause) for cause in causes]
        self._first_row = np.cumsum([0, 1, *map(len, family.parents.values())])
        self._by_rank = np.array([family.states.index(state) for state in given.order])
        self._ranks = np.argsort(self._by_rank)
        self._given = np.vstack([given.leak, *given.causes.values()])[:, self._by_rank]
        with located(f"{family.name} is a noisy-MAX, whose prior is one number or one row"):
            priors = [np.broadcast_to(estimator.pseudo_counts(f), f.shape) for f in self._families]
        self._pseudo_counts = np.vstack(priors)[:, self._by_rank]
        self._fixed = np.zeros(len(self._given), bool)
        self._fixed[list(self._inert_rows(family))] = True

    def learn(self, cases: DistinctCases) -> tuple[NoisyMax, list[LearnedRows]]:
        degrees = len(self._ranks)
        rows = self._rows_in_play(cases)
        case, cause = np.nonzero(~self._fixed[rows].T)
        cells = rows[cause, case] * degrees + self._ranks[cases.codes[-1, case]]
        weights = cases.weights[case]
        seen = np.bincount(cells, weights, self._given.size).astype(float).reshape(-1, degrees)

        parameters = np.where(self._fixed[:, None], self._given, 1 / degrees)
        with progress.task(f"Learning the causes of {self._name}"):
            for _ in range(_MOST_ITERATIONS):
                hazard = _quotient(parameters, parameters.cumsum(axis=1)).ravel()
                with np.errstate(divide="ignore"):
                    shown = -np.expm1(np.bincount(case, np.log1p(-hazard)[cells]))
                blame = np.bincount(cells, _quotient(cases.weights, shown)[case], hazard.size)
                counts = _expected_counts(parameters, seen, (blame * hazard).reshape(seen.shape))
                estimated = self._estimator.table(counts, self._pseudo_counts)
                before = parameters
                parameters = np.where(self._fixed[:, None], self._given, estimated)
                if (change := np.abs(parameters - before).max()) < _TOLERANCE:
                    break
            else:
                message = f"the parameters of {self._name} were still moving by {change:.0e} a step"
                warnings.warn(message, AbduceWarning, stacklevel=2)
        return self._result(parameters, ~self._fixed & ~seen.any(axis=1))

    def contradictions(self, cases: DistinctCases) -> float:
        """The weight of the cases that the given parameters rule out."""
        rows, rank = self._rows_in_play(cases), self._ranks[cases.codes[-1]]
        can_reach = (self._given[rows, rank] > 0).any(axis=0)
        must_pass = (self._given.cumsum(axis=1)[rows, rank] == 0).any(axis=0)
        return float(cases.weights[must_pass | ~can_reach].sum())

    def _inert_rows(self, family: Family) -> Iterator[int]:
        """For each cause, the state in which it is absent, which must stay without effect."""
        for first, states in zip(self._first_row[1:], family.parents.values(), strict=False):
            inert = np.flatnonzero(~self._given[first : first + len(states), 1:].any(axis=1))
            if len(inert):
                yield first + inert[-1 if matcher_for(states).yes == 0 else 0]

    def _rows_in_play(self, cases: DistinctCases) -> Ints:
        """Shape (1 + causes, cases): the row of the leak and of each cause in each case."""
        leak = np.zeros((1, len(cases.weights)), np.int64)
        return np.asarray(np.vstack([leak, cases.codes[:-1]]) + self._first_row[:-1, None])

    def _result(
        self, parameters: Floats, without_data: Bools
    ) -> tuple[NoisyMax, list[LearnedRows]]:
        old, new = self._given[:, self._ranks], parameters[:, self._ranks]
        parts = []
        for family, (start, stop) in zip(self._families, pairwise(self._first_row), strict=True):
            title = f"{self._name} ({next((f'cause {p}' for p in family.parents), 'leak')})"
            rows = slice(start, stop)
            parts.append(LearnedRows(title, family, old[rows], new[rows], without_data[rows]))
        causes = {parent: part.new for part in parts for parent in part.family.parents}
        return NoisyMax(causes, new[0], self._order), parts


def _expected_counts(parameters: Floats, seen: Floats, reached: Floats) -> Floats:
    """How often each row brought about each degree.

    A row that was in play when a degree was `seen`, and had not `reached` it, brought about one of
    the milder degrees, in proportion to their probabilities.
    """
    fell_short = _quotient(np.maximum(seen - reached, 0)[:, 1:], parameters.cumsum(axis=1)[:, :-1])
    counts = reached.copy()
    counts[:, :-1] += parameters[:, :-1] * fell_short[:, ::-1].cumsum(axis=1)[:, ::-1]
    return counts


def _quotient(dividend: Floats, divisor: Floats) -> Floats:
    return np.divide(dividend, divisor, out=np.zeros(divisor.shape), where=divisor > 0)
