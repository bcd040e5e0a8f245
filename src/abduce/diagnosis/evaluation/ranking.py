"""Ranking the faults of many cases at once, and checking that against what was really wrong."""

from collections.abc import Sequence

import numpy as np

from abduce.cases.distinct import distinct_cases
from abduce.diagnosis.information import States
from abduce.diagnosis.supposing import answer, supposed
from abduce.inference.cutting import Cutter
from abduce.inference.engine import Engine, rows_of
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.model.variable import Variable
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.threads import spans

_ENTRIES_AT_A_TIME = 2**19


class Suspects(States):
    """The states of the fault variables, and which of them are faulty."""

    def __init__(self, faults: Sequence[Variable]) -> None:
        super().__init__(faults)
        self.variables = faults
        self.entries = [(f, state) for f in faults for state in f.states if state in f.faulty]
        self.faulty = np.flatnonzero([state in f.faulty for f in faults for state in f.states])

    def recorded(self, truth: Ints) -> tuple[Bools, Bools]:
        """For each faulty state and case: whether the log has it present, and says either way."""
        own = truth[self.owner[self.faulty]]
        return own == self.code[self.faulty, None], own != BLANK


class Ranker:
    """The faults' posteriors in cases that have a finding or a blank for each of `given`."""

    def __init__(self, engine: Engine, suspects: Suspects, given: Sequence[str]) -> None:
        self.engine, self.suspects, self.given = engine, suspects, given
        nothing = Evidence.of(engine.model, None)
        sound = {f.name: np.isin(f.states, f.faulty, invert=True) for f in suspects.variables}
        self._rows = rows_of(engine, nothing, given, suspects.names)
        self._cutter = Cutter(self._rows)
        self._sound_rows = rows_of(engine, supposed(nothing, sound), given, ())

    def spans(self, cases: int) -> list[slice]:
        """Runs of cases that are small enough to work on together."""
        return spans(cases, 1 + _ENTRIES_AT_A_TIME // (len(self.suspects) + len(self.given)))

    def prior(self) -> Floats:
        """Like `posteriors`, for one case with no findings."""
        return answer(self.engine, self._rows.evidence, self.suspects.names)[:-1, None]

    def posteriors(self, findings: Ints) -> Floats:
        """A row for each state of each fault, and a column a case: zeros if it is impossible."""
        distinct, which = distinct_cases(findings)
        results = self._cutter(distinct).solve(distinct)
        return np.where(results[-1] > -np.inf, results[:-1], 0).take(which, axis=1)

    def no_fault(self, findings: Ints) -> Floats:
        """Each case's probability of having no fault at all: zero if it is impossible."""
        total, sound = self._rows.solve(findings)[-1], self._sound_rows.solve(findings)[-1]
        chances: Floats = np.exp(sound - np.where(total > -np.inf, total, 0))
        return chances

    def leaders(self, posteriors: Floats, count: int) -> Bools:
        """Which faulty states are among the `count` likeliest. One that is ruled out never is."""
        left = posteriors[self.suspects.faulty]
        chosen, cases = np.zeros(left.shape, dtype=bool), np.arange(left.shape[1])
        for _ in range(count):
            best = left.argmax(axis=0), cases
            chosen[best] |= left[best] > 0
            left[best] = 0
        return chosen
