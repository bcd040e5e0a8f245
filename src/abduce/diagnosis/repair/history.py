"""One network that holds a machine both as it is and as it was before each repair."""

from dataclasses import replace
from typing import Any

from abduce.diagnosis.case import Case, Event, as_case
from abduce.errors import AbduceError, located
from abduce.inference.engine import Engine
from abduce.model import graph
from abduce.model.evidence import Evidence, Findings
from abduce.model.factor_graph import as_network
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.variable import UNLEARNED, Variable

_Version = tuple[str, int]
"""A variable, and the number of the repair that last changed it: 0 for none."""


def after_repairs(engine: Engine, case: Case) -> tuple[Engine, dict[str, Any]]:
    """An engine for the machine as it is now, and all of the case's findings in its terms.

    Current variables keep their names. Those that a repair has replaced live on as internal
    variables, so that earlier findings stay true of them. Without repairs, the engine is `engine`.

    >>> import abduce
    >>> case = Case().observe("ta", "no").repair("fp").observe("ta", "no")
    >>> now, findings = after_repairs(abduce.Engine(abduce.example("coffee")), case)
    >>> findings
    {'ta before repairing fp': 'no', 'ta': 'no'}
    >>> now.marginals(findings)["fp"]["yes"]
    0.0
    """
    history = History(engine, case)
    return history.engine(), history.findings


def sound_state(fault: Variable) -> str:
    """The state that a repair leaves a fault in: the first that is not faulty."""
    if fault.role != "fault":
        raise AbduceError(f"{fault.name} cannot be repaired, as its role is not 'fault'")
    for state in fault.states:
        if state not in fault.faulty:
            return state
    raise AbduceError(f"{fault.name} cannot be repaired, as all its states are faulty")


def redrawn_by(network: Network, fault: str) -> set[str]:
    """The variables that a repair draws afresh: those downstream of it that are not faults."""
    return {name for name in network.descendants(fault) if network.variables[name].role != "fault"}


def resumed(network: Network, case: Case, findings: Findings, *, are_current: bool) -> Case:
    """The case, and then those of the findings that it lacks.

    If they are current, one that the case holds from before a repair has been seen again.
    """
    held: set[Event] = set()
    for event in case.events:
        if event.kind == "observed":
            held |= {*as_case(network, {event.variable: event.finding}).events}
        elif event.kind == "repaired" and are_current:
            fault = network.variable(event.variable).name
            outdated = {fault, *redrawn_by(network, fault)}
            held = {seen for seen in held if seen.variable not in outdated}
    news = (event for event in as_case(network, findings).events if event not in held)
    return Case((*case.events, *news))


class History:
    """A case, checked against a model and laid out as versions of its variables."""

    def __init__(self, engine: Engine, case: Case) -> None:
        self._engine, self.network = engine, as_network(engine.model, "a case")
        self.repaired: list[str] = []
        self._now = {name: (name, 0) for name in self.network.variables}
        self._parents = {version: self._parents_now(name) for name, version in self._now.items()}
        self._seen: dict[_Version, Any] = {}
        for number, event in enumerate(case.events, 1):
            with located(f"event {number} ({event})"):
                self._add(event)
        self._names = {version: name for name, version in self._now.items()}
        self._name_earlier_versions()

    @property
    def findings(self) -> dict[str, Any]:
        return {self._names[version]: finding for version, finding in self._seen.items()}

    def engine(self) -> Engine:
        if not self.repaired:
            return self._engine
        variables = map(self._variable, self._names)
        return self._engine.with_model(Network(variables, self.network.name))

    def _add(self, event: Event) -> None:
        variable = self.network.variable(event.variable)
        if event.kind == "repaired":
            self._repair(variable)
        elif event.kind == "observed":
            self._observe(variable, event.finding)

    def _observe(self, variable: Variable, finding: Any) -> None:
        name, seen = variable.name, Evidence.of(self.network, {variable.name: finding}).findings
        if not seen:
            return
        if self._now[name] in self._seen:
            raise AbduceError(f"{name} was observed already, and no repair has changed it since")
        self._seen[self._now[name]] = seen[name]

    def _repair(self, fault: Variable) -> None:
        sound_state(fault)
        if fault.name in self.repaired:
            raise AbduceError(f"{fault.name} was repaired already")
        self.repaired.append(fault.name)
        redrawn = redrawn_by(self.network, fault.name)
        self._now |= {name: (name, len(self.repaired)) for name in (fault.name, *redrawn)}
        self._parents[self._now[fault.name]] = ()
        self._parents |= {self._now[name]: self._parents_now(name) for name in redrawn}

    def _parents_now(self, name: str) -> tuple[_Version, ...]:
        return tuple(self._now[parent] for parent in self.network.variables[name].parents)

    def _name_earlier_versions(self) -> None:
        """Only those that a finding or a current variable depends on are kept."""
        needed = graph.reachable(self._parents, [*self._now.values(), *self._seen])
        taken = set(self._now)
        for version in sorted(needed.difference(self._names)):
            name = f"{version[0]} before repairing {self._replaced_by(version)}"
            while name in taken:
                name += "'"
            taken.add(name)
            self._names[version] = name

    def _replaced_by(self, version: _Version) -> str:
        name, since = version
        later = enumerate(self.repaired[since:], since + 1)
        return next(fault for number, fault in later if (name, number) in self._parents)

    def _variable(self, version: _Version) -> Variable:
        variable = self.network.variables[version[0]]
        if variable.role == "fault" and version[1]:
            table = [float(state == sound_state(variable)) for state in variable.states]
            return replace(variable, parents=(), table=table, deterministic=True, **UNLEARNED)
        parents = [self._names[parent] for parent in self._parents[version]]
        changes: dict[str, Any] = {"name": self._names[version], "parents": parents}
        if isinstance(noisy := variable.table, NoisyMax):
            causes = dict(zip(parents, noisy.causes.values(), strict=True))
            changes["table"] = replace(noisy, causes=causes)
        if version != self._now[variable.name]:
            label = f"{variable.title} (before repairing {self._replaced_by(version)})"
            changes |= {"label": label, "role": "internal", "faulty": (), "position": None}
        return replace(variable, **changes)
