"""The one thing to do next in a case, or the reason to stop."""

from typing import TYPE_CHECKING

from abduce.diagnosis.records import Record
from abduce.diagnosis.repair.plan import Step, cost_text, symptom_text
from abduce.errors import amount
from abduce.model.text import probability

if TYPE_CHECKING:
    from abduce.diagnosis.report import Diagnosis

CONFIDENCE = 0.95
LEAST_BITS_A_COST = 0.01


class Advice(Record, frozen=True):
    """A step and why it is the best, or None and why it is time to stop."""

    step: Step | None
    reason: str


def checked_confidence(confidence: object) -> float:
    return amount(confidence, "the confidence", 1, positive=True)


def advise(report: "Diagnosis", confidence: float) -> Advice:
    """See `Diagnosis.advice`."""
    confidence = checked_confidence(confidence)
    if (plan := report.repair_plan) is not None:
        if plan.next.action == "done":
            return Advice(None, f"{symptom_text(plan)} is cured")
        if plan.next.action == "service":
            return Advice(None, f"nothing left is worth its cost, so {plan.next!r}")
        return Advice(plan.next, f"{cost_text(plan)} to finish")
    leader = report.faults[0]
    for chance, label in ((leader.probability, leader.label), (report.no_fault, "no fault")):
        if chance >= confidence:
            return Advice(None, f"confident of {label} ({probability(chance)})")
    for test in report.tests:
        if test.bits > max(LEAST_BITS_A_COST * test.cost, 1e-9):
            return Advice(
                Step("test", test.variable, test.label, test.cost), f"{test.bits:.3f} bits"
            )
    return Advice(None, "no test is worth its cost")
