"""What testing would have cost had each case followed the advice on what to check next."""

from collections.abc import Sequence

import numpy as np

from abduce.cases.distinct import distinct_cases
from abduce.diagnosis.evaluation.parts import Effort, Testing, share
from abduce.diagnosis.evaluation.past import PastCases
from abduce.diagnosis.evaluation.ranking import Ranker
from abduce.diagnosis.information import Information, best_first
from abduce.diagnosis.repair.advice import LEAST_BITS_A_COST
from abduce.diagnosis.roles import cost_of
from abduce.model.matching import BLANK
from abduce.model.variable import Variable
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints


class Follower:
    """Takes the steps of `advise`, for many cases at once.

    The rankers' findings must start with `tests`. Their other findings are known from the start.
    """

    def __init__(self, tests: Sequence[Variable], confidence: float) -> None:
        self._tests, self._confidence = tests, confidence
        self._costs = np.array([cost_of(test) for test in tests])
        self._cases = self._with_fault = 0.0
        self._sums = np.zeros((2, 3))  # Advised, then every test: cost, tests, and hits.

    def add(self, ranker: Ranker, past: PastCases) -> None:
        information = Information(
            ranker.engine, ranker.suspects.variables, self._tests, ranker.given
        )
        for span in ranker.spans(len(past)):
            cases = past[span]
            recorded, which = distinct_cases(cases.of(ranker.given))
            present, _ = ranker.suspects.recorded(cases.of(ranker.suspects.names))
            advised = self._followed(ranker, information, recorded)
            for sums, findings in zip(self._sums, (advised, recorded), strict=True):
                done = findings[: len(self._tests), which] != BLANK
                first = ranker.leaders(ranker.posteriors(findings), 1)[:, which]
                by_case = [self._costs @ done, done.sum(axis=0), (present & first).any(axis=0)]
                sums += np.array(by_case) @ cases.weights
            self._cases += cases.weights.sum()
            self._with_fault += cases.weights[present.any(axis=0)].sum()

    def testing(self, sampled: int | None) -> Testing:
        advised, every_test = (
            Effort(float(cost / self._cases), float(n / self._cases), share(hits, self._with_fault))
            for cost, n, hits in self._sums
        )
        return Testing(advised, every_test, self._confidence, sampled)

    def _followed(self, ranker: Ranker, information: Information, recorded: Ints) -> Ints:
        """The findings that each case ends with. A test that it did not record is skipped."""
        count = len(self._tests)
        seen, going = recorded.copy(), np.arange(recorded.shape[1])
        seen[:count] = BLANK
        with progress.task("Following the advice", len(going)) as advance:
            while len(going):
                # Cases that have given the same answers so far get the same advice.
                paths, which = distinct_cases(seen[:, going])
                left = recorded[:count, going] != seen[:count, going]
                bits = self._useful_bits(ranker, information, paths)[:, which] * left
                ranked = best_first(bits, np.where(bits > 0, self._costs[:, None], np.inf))[0]
                goes_on = bits.any(axis=0)
                advance(int(np.count_nonzero(~goes_on)))
                going, best = going[goes_on], ranked[goes_on]
                seen[best, going] = recorded[best, going]
        return seen

    def _useful_bits(self, ranker: Ranker, information: Information, paths: Ints) -> Floats:
        """Each test's bits after each path, or 0 where it is not to be advised."""
        leading = ranker.posteriors(paths)[ranker.suspects.faulty].max(axis=0)
        unsure = np.maximum(leading, ranker.no_fault(paths)) < self._confidence
        bits = np.zeros((len(self._tests), paths.shape[1]))
        bits[:, unsure] = information.bits(paths[:, unsure])
        return np.where(bits > LEAST_BITS_A_COST * self._costs[:, None], bits, 0)
