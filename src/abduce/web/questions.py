"""The bodies of the requests that ask about findings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictFloat

from abduce.diagnosis.case import Case
from abduce.diagnosis.repair import after_repairs
from abduce.errors import AbduceError, ImpossibleEvidence
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence
from abduce.model.network import Network
from abduce.web.replies import Clash

_MOST_REPAIRS = 50  # Each adds a copy of much of the network.

_Value = str | bool | int | float
# A list of numbers is refused: the library would take it for likelihoods.
_Finding = _Value | set[str] | dict[str, StrictFloat] | None

Part = Literal[
    "advice", "explanations", "no_fault", "tests", "repair_plan", "conflict", "intervals"
]


class Question(BaseModel):
    """What is known: either `findings` or a `case`."""

    model_config = ConfigDict(extra="forbid")

    findings: dict[str, _Finding] | None = Field(
        None,
        description="By variable: a state, a list that it is one of, or a likelihood for each.",
        examples=[{"hp": "no", "ta": "no"}],
    )
    case: dict[str, Any] | None = Field(
        None,
        description="A history of tests and repairs, as a case file holds it.",
        examples=[{"format": 1, "events": [{"observed": "ta", "state": "no"}, {"repaired": "fp"}]}],
    )

    @property
    def known(self) -> Case | dict[str, Any]:
        if self.case is None:
            return self.findings or {}
        if self.findings is not None:
            raise AbduceError("give either findings or a case, not both")
        case = Case.from_dict(self.case)
        if len(case.repaired) > _MOST_REPAIRS:
            raise AbduceError(f"the case is past the limit of {_MOST_REPAIRS} repairs")
        return case

    def put_to(self, engine: Engine) -> tuple[Engine, dict[str, Any]]:
        """An engine for the machine as it is now, and the findings in its terms."""
        known = self.known
        if not isinstance(known, Case):
            return engine, known
        if isinstance(engine.model, Network) or known.repaired:
            return after_repairs(engine, known)
        return engine, {e.variable: e.finding for e in known.events if e.kind == "observed"}

    @contextmanager
    def tracing_clashes(self, engine: Engine) -> Iterator[None]:
        """Say which events of a case the impossible findings are, so one can be withdrawn."""
        try:
            yield
        except ImpossibleEvidence as error:
            if not isinstance(case := self.known, Case):
                raise
            positions = [
                position
                for position, event in enumerate(case.events)
                if Evidence.of(engine.model, {event.variable: event.finding}).variables
            ]
            pairs = zip(positions, self.put_to(engine)[1], strict=False)
            events = [position for position, name in pairs if name in error.findings]
            raise Clash(error.findings, events) from None


class MarginalsQuestion(Question):
    targets: list[str] | None = Field(None, description="By default, all variables.")


class MessagesQuestion(Question):
    method: Literal["sum-product", "pearl"]


class Suspect(BaseModel):
    """A fault. By default, the likeliest; or the likeliest state of `variable`."""

    model_config = ConfigDict(extra="forbid")

    variable: str | None = None
    state: _Value | None = None


class DiagnosisQuestion(Question):
    """Beside `parts` and `why`, the options are those of the library's `diagnose`."""

    faults: list[str] | dict[str, list[_Value] | _Value | None] | None = None
    tests: list[str] | None = None
    focus: list[str] | None = None
    observe_costs: dict[str, StrictFloat] | None = None
    repair_costs: dict[str, StrictFloat] | None = None
    symptom: str | dict[str, _Finding] | None = None
    service_cost: StrictFloat | None = None
    explanations: Annotated[int, Field(le=100)] | None = None
    draws: Annotated[int, Field(le=100_000)] | None = None
    seed: int = 0
    parts: list[Part] | None = Field(
        None,
        description="What to give beside the faults. By default, all but the advice.",
    )
    why: list[Suspect] = Field([], max_length=20, description="Faults to weigh the findings for.")

    @property
    def options(self) -> dict[str, Any]:
        return {k: v for k, v in self if k not in ("findings", "case", "parts", "why")}
