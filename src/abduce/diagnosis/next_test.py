"""The tests that are left, ranked by what they would tell for their price."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from abduce.diagnosis.faults import fault_label
from abduce.diagnosis.information import Information, best_first
from abduce.diagnosis.records import Ranking, fields_of
from abduce.diagnosis.roles import cost_of
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence
from abduce.model.text import printable, probability
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats


class Leader(NamedTuple):
    """The fault that would be likeliest after an outcome, and its probability then."""

    variable: str
    state: str
    probability: float
    label: str

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Outcome(NamedTuple):
    """One result of a test. It has no leader if it cannot happen, or would rule out every fault."""

    state: str
    probability: float
    leader: Leader | None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)

    def __repr__(self) -> str:
        text = f"{self.state} ({probability(self.probability)})"
        if self.leader is not None:
            text += f" would point to {self.leader.label} ({probability(self.leader.probability)})"
        return printable(text)


class RankedTest(NamedTuple):
    """A test, and the bits by which it is expected to lower the faults' summed entropies."""

    variable: str
    bits: float
    cost: float
    label: str
    outcomes: Ranking[Outcome]

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)

    def __repr__(self) -> str:
        return printable(f"{self.bits:.4f} bits  {self.label} (cost {self.cost:g})")


def ranked_tests(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], tests: Sequence[Variable]
) -> Ranking[RankedTest]:
    """The tests by bits per cost, free ones first."""
    if not tests:
        return Ranking()
    information = Information(engine, faults, tests, evidence=evidence)
    joint = information.joint(np.empty((0, 1), np.int32))
    bits, costs = information.bits_of(joint)[:, 0], list(map(cost_of, tests))
    outcomes = iter(_outcomes(joint[..., 0], faults, tests))
    entries = [
        RankedTest(test.name, value, cost, test.title, Ranking(islice(outcomes, len(test.states))))
        for test, value, cost in zip(tests, bits.tolist(), costs, strict=True)
    ]
    return Ranking(map(entries.__getitem__, best_first(bits, np.array(costs)).tolist()))


def _outcomes(
    joint: Floats, faults: Sequence[Variable], tests: Sequence[Variable]
) -> list[Outcome]:
    """Every test's outcomes, end to end."""
    states = [(fault, state) for fault in faults for state in fault.states]
    faulty = [place for place, (fault, state) in enumerate(states) if state in fault.faulty]
    named = [(f.name, s, fault_label(f, s)) for f, s in map(states.__getitem__, faulty)]
    chances = np.minimum(joint.sum(axis=1) / len(faults), 1)
    candidates = joint[:, faulty]
    leads = np.minimum(candidates.max(axis=1) / np.where(chances > 0, chances, 1), 1)
    return [
        Outcome(outcome, chance, Leader(name, state, lead, label) if lead else None)
        for outcome, chance, lead, (name, state, label) in zip(
            [state for test in tests for state in test.states],
            chances.tolist(),
            leads.tolist(),
            map(named.__getitem__, candidates.argmax(axis=1).tolist()),
            strict=True,
        )
    ]
