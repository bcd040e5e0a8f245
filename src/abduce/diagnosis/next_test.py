"""The tests that are left, ranked by what they would tell for their price."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from abduce.diagnosis.faults import fault_label
from abduce.diagnosis.information import Information, best_first
from abduce.diagnosis.records import Ranking, Record
from abduce.diagnosis.roles import cost_of
from abduce.inference.direct import planning_seconds
from abduce.inference.engine import Engine, direct_of, is_compiled
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.model.text import printable, probability
from abduce.model.variable import Variable
from abduce.planning.plan import as_float
from abduce.planning.search import quick_plan
from abduce.runtime import progress
from abduce.runtime.arrays import Floats

_ONE_CASE = np.empty((0, 1), np.int32)  # It has no findings but the shared ones.
_SECONDS_A_TERM = 2e-9  # Forwards and backwards, on whole arrays.


class Leader(Record, frozen=True):
    """The fault that would be likeliest after an outcome, and its probability then."""

    variable: str
    state: str
    probability: float
    label: str


class Outcome(Record, frozen=True):
    """One result of a test. It has no leader if it cannot happen, or would rule out every fault."""

    state: str
    probability: float
    leader: Leader | None

    def __repr__(self) -> str:
        text = f"{self.state} ({probability(self.probability)})"
        if self.leader is not None:
            text += f" would point to {self.leader.label} ({probability(self.leader.probability)})"
        return printable(text)


class RankedTest(Record, frozen=True):
    """A test, and the bits by which it is expected to lower the faults' summed entropies."""

    variable: str
    bits: float
    cost: float
    label: str
    outcomes: Ranking[Outcome]

    def __repr__(self) -> str:
        return printable(f"{self.bits:.4f} bits  {self.label} (cost {self.cost:g})")


def ranked_tests(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], tests: Sequence[Variable]
) -> Ranking[RankedTest]:
    """The tests by bits per cost, free ones first."""
    if not tests:
        return Ranking()
    information = Information(engine, faults, tests, evidence=evidence)
    if _are_quicker_singly(engine, evidence, faults, tests):
        joint = np.concatenate([*_single_joints(engine, evidence, faults, tests)])
    else:
        joint = information.joint(_ONE_CASE)
    bits, costs = information.bits_of(joint)[:, 0], list(map(cost_of, tests))
    outcomes = iter(_outcomes(joint[..., 0], faults, tests))
    entries = [
        RankedTest(test.name, value, cost, test.title, Ranking(islice(outcomes, len(test.states))))
        for test, value, cost in zip(tests, bits.tolist(), costs, strict=True)
    ]
    return Ranking(map(entries.__getitem__, best_first(bits, np.array(costs)).tolist()))


def _are_quicker_singly(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], tests: Sequence[Variable]
) -> bool:
    """Tests with several causes each can tie all the faults together, though no one test does."""
    if is_compiled(engine):
        return False
    product = direct_of(engine).product

    def seconds_a_run(variables: Sequence[Variable]) -> float:
        reduced = Reduced(product, evidence, product.numbers(each.name for each in variables))
        return _SECONDS_A_TERM * as_float(quick_plan(reduced.problem()).terms)

    outcomes, states = (sum(len(each.states) for each in side) for side in (tests, faults))
    together = min(outcomes, states) * seconds_a_run([*faults, *tests])
    planning = 4 * len(tests) * planning_seconds(len(faults) + len(evidence.variables))
    return together > planning and together > planning + outcomes * seconds_a_run(faults)


def _single_joints(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], tests: Sequence[Variable]
) -> Iterator[Floats]:
    with progress.task("Weighing the tests", len(tests)) as advance:
        for test in tests:
            yield Information(engine, faults, [test], evidence=evidence).joint(_ONE_CASE)
            advance(1)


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
