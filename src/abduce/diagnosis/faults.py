"""Each faulty state by itself, and the likeliest complete sets of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from abduce.diagnosis.records import Ranking, Record
from abduce.diagnosis.supposing import Supposition, answer, supposed
from abduce.inference.engine import Engine, direct_of
from abduce.inference.explanation import best_assignments
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence
from abduce.model.matching import folded, meaning_of
from abduce.model.network import Network
from abduce.model.space import StateSpace
from abduce.model.text import printable, probability
from abduce.model.variable import Variable

NO_FAULT = "No modelled fault"


class Fault(Record, frozen=True):
    """A faulty state, with its probability given the findings and before any."""

    variable: str
    state: str
    probability: float
    prior: float
    label: str

    def __repr__(self) -> str:
        prior = probability(self.prior)
        return printable(f"{probability(self.probability)}  {self.label} (prior {prior})")


@dataclass(frozen=True)
class FaultSet:
    """These faults and no others, with the probability of just that."""

    _faults: dict[str, str]
    probability: float
    label: str

    @property
    def faults(self) -> Mapping[str, str]:
        return MappingProxyType(self._faults)

    def to_dict(self) -> dict[str, Any]:
        return {"faults": dict(self._faults), "probability": self.probability, "label": self.label}

    def __repr__(self) -> str:
        return printable(f"{probability(self.probability)}  {self.label}")


def fault_label(variable: Variable, state: str) -> str:
    """A fault in words. The state is left out where it only says that the fault is there."""
    says_yes = meaning_of(state) or folded(state) == "present"
    is_plain = says_yes and len(variable.states) == 2 and len(variable.faulty) == 1
    return variable.title if is_plain else f"{variable.title}: {state}"


def ranked_faults(
    faults: Sequence[Variable], posterior: Posterior, prior: Posterior
) -> Ranking[Fault]:
    """Every faulty state, likeliest first."""
    entries = []
    for fault in faults:
        now, before = posterior[fault.name].to_dict(), prior[fault.name].to_dict()
        entries += [
            Fault(fault.name, state, now[state], before[state], fault_label(fault, state))
            for state in fault.faulty
        ]
    return Ranking(sorted(entries, key=lambda entry: -entry.probability))


def likeliest_sets(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], count: int, seconds: float
) -> Ranking[FaultSet]:
    """The `count` likeliest sets of faults that are possible, if `seconds` will do for that."""
    network = engine.model
    assert isinstance(network, Network)
    merged = {f.name: _merged(network, f) for f in faults if len(f.states) - len(f.faulty) > 1}
    if merged:
        engine = engine.with_model(network.with_variables(*merged.values()))
    over = [merged.get(fault.name, fault) for fault in faults]
    direct, sets = direct_of(engine, seconds), []
    numbers = direct.product.numbers(variable.name for variable in over)
    for log, codes in best_assignments(direct, evidence, numbers, count):
        states = [variable.states[code] for variable, code in zip(over, codes, strict=True)]
        present = [(f, state) for f, state in zip(faults, states, strict=True) if state in f.faulty]
        label = " + ".join(fault_label(*pair) for pair in present) or NO_FAULT
        sets.append(FaultSet({f.name: state for f, state in present}, math.exp(log), label))
    return Ranking(sets)


def chance_of_no_fault(
    engine: Engine, evidence: Evidence, faults: Sequence[Variable], log_evidence: float
) -> float:
    """The probability of the empty set of faults, whether or not it is among the likeliest."""
    sound = {f.name: np.array([state not in f.faulty for state in f.states]) for f in faults}
    return min(1.0, math.exp(answer(engine, supposed(evidence, sound))[-1] - log_evidence))


def hypotheses(space: StateSpace, fault: Fault) -> tuple[Supposition, Supposition]:
    """That the fault is there, and that it is not."""
    is_it = np.array([state == fault.state for state in space.states(fault.variable)])
    return {fault.variable: is_it}, {fault.variable: ~is_it}


def _merged(network: Network, fault: Variable) -> Variable:
    """A copy of a fault in which its several sound states are one: they make the same set."""
    name = fault.name
    while name in network.variables:
        name += "'"
    sound = next(state for state in fault.states if state not in fault.faulty)
    states = [*fault.faulty, sound]
    codes = [states.index(state if state in fault.faulty else sound) for state in fault.states]
    return Variable(name, states, [fault.name], np.eye(len(states))[codes])
