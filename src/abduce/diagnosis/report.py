"""The report on one case."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from abduce.diagnosis import printout
from abduce.diagnosis.case import Case, as_case
from abduce.diagnosis.conflict import Conflict, conflict_in
from abduce.diagnosis.faults import (
    Fault,
    FaultSet,
    chance_of_no_fault,
    likeliest_sets,
    ranked_faults,
)
from abduce.diagnosis.intervals import Interval, credible_intervals, is_learned, objection
from abduce.diagnosis.next_test import RankedTest, ranked_tests
from abduce.diagnosis.options import DEFAULT_DRAWS, DEFAULT_EXPLANATIONS, Options, patience
from abduce.diagnosis.records import Ranking, plain
from abduce.diagnosis.repair import RepairPlan, after_repairs, plan_repairs
from abduce.diagnosis.repair.advice import CONFIDENCE, Advice, advise
from abduce.diagnosis.repair.job import Symptom
from abduce.diagnosis.roles import Roles
from abduce.diagnosis.sensitivity import Influence, influences
from abduce.diagnosis.why import Reason, reasons
from abduce.errors import AbduceError, Finding, TooCostly, mend, whole_number
from abduce.inference.engine import Engine, direct_of
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence, Findings, plain_findings
from abduce.model.fault_names import FaultNames
from abduce.model.network import Network, with_ancestors
from abduce.model.space import Names, code_of
from abduce.model.variable import Variable
from abduce.runtime.caching import cached_property
from abduce.runtime.display import Displayable

_PARTS = ("explanations", "no_fault", "tests", "repair_plan", "conflict", "intervals")


def diagnose(
    model: Engine | Network,
    evidence: Findings | Case | None = None,
    *,
    faults: FaultNames | None = None,
    tests: Names | None = None,
    observe_costs: Mapping[str, float] | None = None,
    repair_costs: Mapping[str, float] | None = None,
    focus: Names | None = None,
    symptom: Symptom | None = None,
    service_cost: float | None = None,
    explanations: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> "Diagnosis":
    """What is wrong, how sure we are, and what to check next.

    >>> import abduce
    >>> report = diagnose(abduce.example("coffee"), {"hp": "no", "ta": "no"})
    >>> report.faults[0]
    0.5486  Pump dead (prior 0.0503)

    Args:
        model: A network, or an engine for one, which is quicker when used again.
        evidence: Findings as `Engine.marginals` takes them, or a `Case` with a history of repairs.
        faults: The fault variables, in place of the model's. A mapping gives their faulty states.
        tests: The test variables, in place of the model's. If nothing names a test, every
            variable without a role is one, unless it is latent.
        observe_costs: Prices of tests and inspections, in place of the model's.
        repair_costs: Prices of repairs, in place of the model's.
        focus: The faults that tests are to tell about. By default, all.
        symptom: What the repair plan is to cure, as in "ta=no". Without one there is no plan.
        service_cost: The fixed price of calling for service.
        explanations: How many sets of faults to list. By default 5, if that is quick.
        draws: How many sets of tables to draw for the credible intervals. By default 1,000, if
            that is quick.
        seed: Of those draws.

    Raises:
        ImpossibleEvidence: The findings have probability zero.
    """
    engine = model if isinstance(model, Engine) else Engine(model)
    roles = Roles.of(engine.model, faults, tests, observe_costs, repair_costs)
    focused = roles.faults if focus is None else tuple(map(roles.fault, roles.model.resolve(focus)))
    options = Options(focused, symptom, service_cost, explanations, draws, seed)
    now, case = engine, evidence if isinstance(evidence, Case) else None
    if isinstance(evidence, Case):
        recast = engine.with_model(roles.network) if evidence.repaired else engine
        now, evidence = after_repairs(recast, evidence)
    checked = Evidence.of(now.model, evidence)
    posterior = now.marginals(evidence, [fault.name for fault in roles.faults])
    return Diagnosis(engine, roles, options, case, now, checked, posterior)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Displayable):
    """A report whose parts are computed on first use.

    A part that is past the engine's limits raises `TooCostly` when it is read. The print-out and
    `to_dict` give all the others, and say in `omitted` why it is missing.
    """

    _engine: Engine
    _roles: Roles
    _options: Options
    _case: Case | None
    _now: Engine  # For the machine as its repairs have left it.
    _evidence: Evidence
    _posterior: Posterior

    @property
    def findings(self) -> Mapping[str, Finding]:
        """What the report rests on."""
        return MappingProxyType(self._evidence.findings)

    @property
    def log_evidence(self) -> float:
        return self._posterior.log_evidence

    @cached_property
    def faults(self) -> Ranking[Fault]:
        """Every faulty state, likeliest first."""
        prior = self._engine.marginals(None, self._posterior)
        return ranked_faults(self._roles.faults, self._posterior, prior)

    @cached_property
    def explanations(self) -> Ranking[FaultSet]:
        """The likeliest complete sets of faults, of which one may be the empty set."""
        count, faults = self._options.explanations, self._roles.faults
        with patience(count, "explanations") as seconds:
            count = count or DEFAULT_EXPLANATIONS
            return likeliest_sets(self._now, self._evidence, faults, count, seconds)

    @cached_property
    def no_fault(self) -> float:
        """The probability that none of the model's faults is present."""
        return chance_of_no_fault(self._now, self._evidence, self._roles.faults, self.log_evidence)

    @cached_property
    def tests(self) -> Ranking[RankedTest]:
        """The tests that were neither done nor skipped, by bits per cost; free ones first."""
        skipped = self._roles.model.resolve(self._case.skipped if self._case else ())
        gone = {*self._evidence.observed, *skipped}
        left = [test for test in self._roles.tests if test.name not in gone]
        return ranked_tests(self._now, self._evidence, self._options.focus, left)

    @cached_property
    def repair_plan(self) -> RepairPlan | None:
        """How to cure the symptom at the least expected cost. None if no symptom was given."""
        symptom, service_cost = self._options.symptom, self._options.service_cost
        if symptom is None:
            return None
        case = self._case or as_case(self._roles.model, self._evidence.findings)
        engine = self._engine.with_model(self._roles.network)
        return plan_repairs(engine, case, symptom, service_cost)

    @cached_property
    def conflict(self) -> Conflict | None:
        """A warning with the likeliest misreading, if the findings are hard to believe together."""
        return conflict_in(self._now, self._evidence)

    @cached_property
    def intervals(self) -> Ranking[Interval] | None:
        """A 95% credible interval for each of `faults`, if the model's counts can give them."""
        if not self._learned or self._objection_to_intervals:
            return None
        draws, seed = self._options.draws, self._options.seed
        with patience(draws, "draws") as seconds:
            direct, draws = direct_of(self._now, seconds), draws or DEFAULT_DRAWS
            return credible_intervals(direct, self._evidence, self.faults, draws, seed)

    @property
    def omitted(self) -> Mapping[str, str]:
        """Why each part that is missing is so. Reading this computes them all."""
        return MappingProxyType(self._computed(_PARTS)[1])

    def fault(self, fault: Fault | str | None = None, state: object = None) -> Fault:
        """The likeliest fault, or the likeliest with this variable and this state."""
        if isinstance(fault, Fault):
            return self.fault(fault.variable, fault.state)
        variable = self._roles.fault(self.faults[0].variable if fault is None else fault)
        states = variable.faulty
        if state is not None:
            states = (variable.states[code_of(self._roles.model, variable.name, state)],)
            if states[0] not in variable.faulty:
                hint = mend("", variable.faulty)
                raise AbduceError(f"{states[0]!r} is not a faulty state of {variable.name}; {hint}")
        return next(f for f in self.faults if f.variable == variable.name and f.state in states)

    def why(self, fault: Fault | str | None = None, state: object = None) -> Ranking[Reason]:
        """Each finding's weight of evidence for a fault: by default, the likeliest."""
        return reasons(self._now, self._evidence, self.fault(fault, state))

    def sensitivity(
        self, fault: Fault | str | None = None, state: object = None, *, count: int = 10
    ) -> Ranking[Influence]:
        """The `count` table entries that a fault's probability depends on most."""
        count = whole_number(count, "the number of entries", 1)
        return influences(direct_of(self._now), self._evidence, self.fault(fault, state), count)

    def advice(self, confidence: float = CONFIDENCE) -> Advice:
        """The one `step` to take next, or None, and the `reason`.

        It follows the repair plan if there is one. Otherwise testing stops once a fault, or none
        at all, has a probability of `confidence`, or when no test is worth its cost.
        """
        return advise(self, confidence)

    def to_dict(self, parts: Iterable[str] = _PARTS) -> dict[str, Any]:
        """The faults and these parts, or "advice", as plain data. A missing part is None."""
        found, omitted = self._computed(parts)
        document = {part: plain(value) for part, value in {"faults": self.faults, **found}.items()}
        about = {"findings": plain_findings(self.findings), "log_evidence": self.log_evidence}
        return document | about | {"omitted": omitted}

    def text(self, most: int | None = 10) -> str:
        """The whole report for a terminal, with the first `most` faults and tests, or all."""
        most = None if most is None else whole_number(most, "the number of lines", 1)
        found, omitted = self._computed(_PARTS)
        return printout.report(self._evidence, self.faults, most, omitted, **found)

    def __repr__(self) -> str:
        return self.text()

    def _computed(self, parts: Iterable[str]) -> tuple[dict[str, Any], dict[str, str]]:
        """Each part or None, and why those that are missing are so."""
        found: dict[str, Any] = dict.fromkeys(parts)
        for part in found:
            if part not in (*_PARTS, "advice"):
                raise AbduceError(f"no part {part!r}; {mend(str(part), (*_PARTS, 'advice'))}")
            if part not in self._refusals:
                try:
                    found[part] = self.advice() if part == "advice" else getattr(self, part)
                except TooCostly as error:
                    self._refusals[part] = str(error)
        return found, {part: self._refusals[part] for part in found if part in self._refusals}

    @cached_property
    def _refusals(self) -> dict[str, str]:
        """Remembered, since a refusal can take seconds to come to."""
        return {"intervals": reason} if (reason := self._objection_to_intervals) else {}

    @cached_property
    def _learned(self) -> list[Variable]:
        """The variables with counts that bear on the faults."""
        network = self._now.model
        assert isinstance(network, Network)
        relevant = with_ancestors(network, {*self._posterior, *self._evidence.variables})
        return [v for v in network.variables.values() if v.name in relevant and is_learned(v)]

    @property
    def _objection_to_intervals(self) -> str | None:
        if self._learned and self._case and self._case.repaired:
            return "they are not worked out for a machine that has been repaired"
        return objection(self._learned)
