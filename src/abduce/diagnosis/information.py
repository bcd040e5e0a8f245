"""How much each test would tell about the faults, in one case or in many at once."""

from collections.abc import Sequence

import numpy as np

from abduce.inference.engine import Engine, rows_of
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.threads import spans

_ENTRIES_AT_A_TIME = 2**19
_BYTES_AN_ENTRY = 32  # The joint, and the copies that its logarithms need.
_ROUNDING_BITS = 1e-14
_LEAST = np.finfo(np.float64).tiny


class States:
    """The states of some variables, laid end to end.

    Attributes:
        starts: Where each variable's states begin.
        owner: For each state, the position of its variable.
        code: For each state, its position within its variable.
    """

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.names = [variable.name for variable in variables]
        sizes = np.array([len(variable.states) for variable in variables])
        self.starts = sizes.cumsum() - sizes
        self.owner = np.arange(len(sizes)).repeat(sizes)
        self.code = np.arange(len(self.owner)) - self.starts[self.owner]

    def __len__(self) -> int:
        return len(self.owner)


class Information:
    """The value of some tests, in cases that differ on `given` and share `evidence` on the rest.

    A case is a column of codes, with a row for each of `given`. It is run once for each state of
    the faults or for each outcome of the tests, whichever are fewer: either gives the joint
    distribution of every test with every fault. There must be at least one of each.
    """

    def __init__(
        self,
        engine: Engine,
        faults: Sequence[Variable],
        tests: Sequence[Variable],
        given: Sequence[str] = (),
        evidence: Evidence | None = None,
    ) -> None:
        evidence = evidence or Evidence.of(engine.model, None)
        self.faults, self.tests = States(faults), States(tests)
        self._supposed, read = sorted((self.faults, self.tests), key=len)
        names = dict.fromkeys([*given, *self._supposed.names])
        row_of = {name: row for row, name in enumerate(names)}
        self._chances = rows_of(engine, evidence, names, self._supposed.names)
        self._rows = rows_of(engine, evidence, names, read.names)
        self._row = np.array([row_of[name] for name in self._supposed.names])[self._supposed.owner]
        self._entries = len(self.faults) * len(self.tests)
        self._rows.direct.limits.check_result(
            _BYTES_AN_ENTRY * self._entries, "focus on fewer faults or name fewer tests"
        )

    def bits(self, codes: Ints) -> Floats:
        """Each test's value (a row) in each case (a column). It is 0 in an impossible case."""
        bits = np.empty((len(self.tests.names), codes.shape[1]))
        for span in spans(codes.shape[1], 1 + _ENTRIES_AT_A_TIME // self._entries):
            bits[:, span] = self.bits_of(self.joint(codes[:, span]))
        return bits

    def joint(self, codes: Ints) -> Floats:
        """P(outcome, fault's state | case), with those three axes. An impossible case has zeros."""
        known = np.full((len(self._rows.given), codes.shape[1]), BLANK, dtype=np.int32)
        known[: len(codes)] = codes
        chances = self._chances.solve(known)
        # Impossible states are not run: to tell zero from underflow can take the slow path.
        state, case = np.nonzero((chances[:-1] > 0) & (chances[-1] > -np.inf))
        runs = known[:, case]
        runs[self._row[state], np.arange(len(case))] = self._supposed.code[state]
        results = self._rows.solve(runs)[:-1]
        joint = np.zeros((len(results), len(self._supposed), codes.shape[1]))
        joint[:, state, case] = results * chances[state, case]
        return joint if self._supposed is self.faults else joint.swapaxes(0, 1)

    def bits_of(self, joint: Floats) -> Floats:
        """The sum over the faults of their mutual information with each test."""
        outcomes = joint.sum(axis=1, keepdims=True) / len(self.faults.names)
        states = joint.sum(axis=0) / len(self.tests.names)
        ratio = joint / np.maximum(outcomes, _LEAST) / np.maximum(states, _LEAST)
        terms = np.einsum("osc,osc->oc", joint, np.log2(np.maximum(ratio, _LEAST)))
        bits: Floats = np.add.reduceat(terms, self.tests.starts)
        bits[bits < _ROUNDING_BITS * len(self.faults.names)] = 0
        return bits


def best_first(bits: Floats, costs: Floats) -> Ints:
    """The order of tests along the first axis: the free ones by bits, then by bits per cost."""
    is_priced = np.broadcast_to(costs > 0, bits.shape)
    return np.lexsort((-bits / np.where(is_priced, costs, 1), is_priced), axis=0)
