"""The report on one case."""

from functools import cached_property
from typing import Any

from abduce.diagnosis.faults import Fault, FaultSet, likeliest_sets, ranked_faults
from abduce.diagnosis.next_test import RankedTest, ranked_tests
from abduce.diagnosis.records import Ranking, plain
from abduce.diagnosis.roles import Roles
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence, Findings
from abduce.model.network import Network


def diagnose(
    model: Engine | Network, findings: Findings | None = None, **roles: Any
) -> "Diagnosis":
    """What is wrong, and what to check next."""
    engine = model if isinstance(model, Engine) else Engine(model)
    return Diagnosis(engine, dict(findings or {}), Roles.of(engine.model, **roles))


class Diagnosis:
    """A report whose parts are computed on first use."""

    def __init__(self, engine: Engine, findings: Findings, roles: Roles) -> None:
        self._engine, self._findings, self._roles = engine, findings, roles
        self._evidence = Evidence.of(engine.model, findings)
        self._posterior = engine.marginals(findings, [fault.name for fault in roles.faults])

    @cached_property
    def faults(self) -> Ranking[Fault]:
        prior = self._engine.marginals(None, self._posterior)
        return ranked_faults(self._roles.faults, self._posterior, prior)

    @cached_property
    def explanations(self) -> Ranking[FaultSet]:
        return likeliest_sets(self._engine, self._findings, self._roles.faults, 5)

    @cached_property
    def tests(self) -> Ranking[RankedTest]:
        left = [test for test in self._roles.tests if test.name not in self._evidence.observed]
        return ranked_tests(self._engine, self._evidence, self._roles.faults, left)

    def to_dict(self) -> dict[str, Any]:
        return {part: plain(getattr(self, part)) for part in ("faults", "explanations", "tests")}
