"""The symptom to cure, and all that may still be done about it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from abduce.diagnosis.case import Case
from abduce.diagnosis.repair.history import History, redrawn_by, sound_state
from abduce.diagnosis.roles import cost_of
from abduce.errors import AbduceError, amount, listing, located
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence
from abduce.model.finding_text import parse_finding
from abduce.model.network import Network, with_ancestors
from abduce.model.variable import Variable
from abduce.runtime.arrays import Bools

Symptom = str | Mapping[str, Any]
"""A finding that is the complaint, as "ta=no" or {"ta": "no"}, or the name of one in the case."""

_DEAREST = 1e100


class Job:
    """A case as the planner sees it. Sets of checks and of parts are bits of an integer.

    Attributes:
        complaint: Which of the symptom's states are to be got rid of.
        parts: The faults upstream of the symptom that can be repaired.
        checks: The symptom, then the tests and the faults that can be observed now or later.
        outcomes: Where each check's states lie when those of all checks are laid end to end.
        unseen: The checks that can be made now.
        redrawn: For each part, the variables that its repair draws afresh, parents first.
        reopened: For each part, the checks that its repair allows again.
    """

    def __init__(
        self, engine: Engine, case: Case, symptom: Symptom, service_cost: float | None
    ) -> None:
        history = History(engine, case)
        self.network = network = history.network
        self.now, self.findings = history.engine(), history.findings
        with located("the symptom"):
            self.symptom, self.complaint = _complaint(network, case, symptom)
        self.service_cost = _checked_price(service_cost)
        self.faults = [v for v in network.variables.values() if v.role == "fault"]
        self.causes = with_ancestors(network, [self.symptom.name])
        done = {*history.repaired, *network.resolve(case.declined)}
        self.parts = [fault for fault in self._priced_causes() if fault.name not in done]
        downstream = [redrawn_by(network, part.name) for part in self.parts]
        self.redrawn = [[n for n in network.topological_order if n in d] for d in downstream]
        self.changeable = set[str]().union(*downstream)
        self.checks = [self.symptom, *self._checks(network.resolve(case.skipped))]
        ends = np.cumsum([len(check.states) for check in self.checks]).tolist()
        self.outcomes = list(map(slice, [0, *ends], ends))
        self.unseen = self.among_checks(network.variables.keys() - self.findings.keys())
        self.reopened = list(map(self.among_checks, downstream))

    @property
    def is_cured(self) -> bool:
        """Whether the symptom has been seen to be gone."""
        name = self.symptom.name
        seen = Evidence.of(self.network, {name: self.findings.get(name)})
        return not seen.weights(name)[self.complaint].any()

    def among_checks(self, names: set[str]) -> int:
        return sum(1 << place for place, check in enumerate(self.checks) if check.name in names)

    def sound_code(self, fault: Variable) -> int:
        return fault.states.index(sound_state(fault))

    def _priced_causes(self) -> list[Variable]:
        causes = [fault for fault in self.faults if fault.name in self.causes]
        if not causes:
            raise AbduceError(f"no fault is upstream of {self.symptom.name}, so none can cure it")
        priced = [f for f in causes if f.repair_cost is not None and is_mendable(f)]
        if not priced:
            raise AbduceError(
                f"no fault upstream of {self.symptom.name} has both a repair cost and a state that "
                "is not faulty; write repair_cost in the model file, or give --repair-cost "
                "(in Python, repair_costs=)"
            )
        return priced

    def _checks(self, skipped: tuple[str, ...]) -> list[Variable]:
        return [
            variable
            for name, variable in self.network.variables.items()
            if variable.role == "test"
            or (variable.role == "fault" and variable.observe_cost is not None)
            if name not in self.findings or name in self.changeable
            if name != self.symptom.name and name not in skipped
            if cost_of(variable) < self.service_cost
        ]


def is_mendable(fault: Variable) -> bool:
    return len(fault.faulty) < len(fault.states)


def members(bits: int, count: int) -> Bools:
    """Which of the first `count` bits are set."""
    return np.array([bits >> place & 1 for place in range(count)], dtype=bool)


def _checked_price(price: object) -> float:
    if price is None:
        raise AbduceError(
            "a repair plan needs the price of calling for service: give --service-cost "
            "(in Python, service_cost=)"
        )
    return amount(price, "the service cost", _DEAREST)


def _complaint(network: Network, case: Case, symptom: Symptom) -> tuple[Variable, Bools]:
    if isinstance(symptom, str):
        is_finding = "=" in symptom and symptom not in network.variables
        name, finding = parse_finding(symptom, network) if is_finding else (symptom, None)
    elif isinstance(symptom, Mapping) and len(symptom) == 1:
        [(name, finding)] = symptom.items()
    else:
        raise AbduceError(f'it must be one finding, as in "variable=state", not {symptom!r}')
    variable = network.variable(name)
    if variable.role in ("fault", "internal"):
        raise AbduceError(f"the role of {variable.name} is {variable.role!r}; name a test instead")
    if finding is None:
        events = (event for event in case.events if network.variable(event.variable) is variable)
        finding = next((event.finding for event in events if event.kind == "observed"), None)
    complaint = Evidence.of(network, {variable.name: finding}).weights(variable.name) > 0
    if complaint.all() or not complaint.any():
        raise AbduceError(
            f"say which state of {variable.name} is to be cured: write {variable.name}=STATE with "
            f"one of {listing(variable.states)}, or observe it"
        )
    return variable, complaint
