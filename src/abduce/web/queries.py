"""The routes that answer about findings. They keep nothing from one request to the next."""

from typing import Any

from fastapi import APIRouter

from abduce.diagnosis import diagnose
from abduce.diagnosis.records import plain
from abduce.errors import TooCostly
from abduce.inference.classic.pearl import Pearl
from abduce.inference.classic.sum_product import SumProduct
from abduce.model.evidence import Evidence, plain_findings
from abduce.model.summary import Summary
from abduce.web.questions import DiagnosisQuestion, MarginalsQuestion, MessagesQuestion
from abduce.web.replies import Reply
from abduce.web.shelf import Chosen

router = APIRouter(prefix="/api/models/{model}", tags=["queries"])

_MOST_TRACED_VARIABLES = 100
_MOST_TRACED_NUMBERS = 100_000


@router.post("/query")
def query(entry: Chosen, question: MarginalsQuestion) -> Reply:
    """`marginals`, `log_evidence` and `exact`, as from `abduce query`, and the `findings` used."""
    with question.tracing_clashes(entry.engine):
        engine, findings = question.put_to(entry.engine)
        posterior = engine.marginals(findings, question.targets)
    used = plain_findings(Evidence.of(engine.model, findings).findings)
    return Reply(posterior.to_dict() | {"findings": used})


@router.post("/diagnose")
def report(entry: Chosen, question: DiagnosisQuestion) -> Reply:
    """`faults`, `explanations`, `tests`, `repair_plan` and the rest, as from `abduce diagnose`.

    A part that is past the server's limits is null, and `omitted` says why.
    """
    with question.tracing_clashes(entry.engine):
        found = diagnose(entry.engine, question.known, **question.options)
    document = found.to_dict() if question.parts is None else found.to_dict(question.parts)
    for suspect in question.why:
        fault = found.fault(suspect.variable, suspect.state)
        about = {"variable": fault.variable, "state": fault.state}
        document.setdefault("why", []).append(about | {"entries": plain(found.why(fault))})
    return Reply(document)


@router.post("/messages")
def messages(entry: Chosen, question: MessagesQuestion) -> Reply:
    """The `messages` of a propagation on a small model without loops, in the order sent."""
    with question.tracing_clashes(entry.engine):
        engine, findings = question.put_to(entry.engine)
        size = Summary.of(engine.model)
        if size.variables > _MOST_TRACED_VARIABLES or size.numbers > _MOST_TRACED_NUMBERS:
            raise TooCostly(
                f"messages are shown for at most {_MOST_TRACED_VARIABLES} variables and "
                f"{_MOST_TRACED_NUMBERS:,} numbers; use abduce query --trace"
            )
        method: Any = Pearl if question.method == "pearl" else SumProduct
        return Reply(method(engine.model).trace(findings).to_dict())
