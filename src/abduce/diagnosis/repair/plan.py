"""A repair plan, as its user sees it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from abduce.model.text import aligned, printable, probability


class Outcome(NamedTuple):
    """One way that a step can turn out. A repair has just one, with no state.

    Attributes:
        then: The next step. None where the plan stops short, and it is time to ask again.
    """

    state: str | None
    probability: float
    then: "Step | None"


@dataclass(frozen=True, eq=False)
class Step:
    """An action, and the rest of the plan for each of its outcomes.

    Attributes:
        action: "done" says that the symptom has been seen cured. It and "service" end the job.
    """

    action: Literal["test", "inspect", "repair", "service", "done"]
    variable: str | None = None
    label: str | None = None
    cost: float = 0.0
    outcomes: tuple[Outcome, ...] = ()

    def after(self, state: str | None = None) -> "Step | None":
        """The step that follows an outcome, or a repair, if the plan goes that far."""
        return next((outcome.then for outcome in self.outcomes if outcome.state == state), None)

    def to_dict(self) -> dict[str, Any]:
        """The step, and the one step that follows each outcome."""
        outcomes = [
            {"state": state, "probability": chance, "then": then and then._summary()}
            for state, chance, then in self.outcomes
        ]
        return self._summary() | {"outcomes": outcomes}

    def __repr__(self) -> str:
        if self.action == "done":
            return "done: the symptom is cured"
        named = self.variable if self.label == self.variable else f"{self.variable} ({self.label})"
        deed = "call for service" if self.action == "service" else f"{self.action} {named}"
        return printable(f"{deed}, cost {self.cost:g}")

    def _summary(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("action", "variable", "label", "cost")}


@dataclass(frozen=True, eq=False)
class RepairPlan:
    """What to do next, whatever comes of it, and what it all is expected to cost.

    Attributes:
        symptom: The variable that shows the trouble.
        states: Its states that are to be got rid of.
        next: The first step. The rest of the plan hangs from its outcomes.
        expected_cost: Of all that is still to be done.
        exact: The plan covers every outcome, and its figures are exact. Otherwise they are
            estimates.
        bounds: The least and the most that the expected cost can be, if whatever is done where
            the plan stops short costs no more than service. None if the plan rests on a sample.
        unplanned: The chance of reaching a point where the plan stops short.
        service_chance: The chance that the plan leads to a call for service.
        fault_remains: The chance that some fault is still present when the symptom is seen cured.
            None if the plan never sees it cured.
    """

    symptom: str
    states: tuple[str, ...]
    next: Step
    expected_cost: float
    exact: bool
    bounds: tuple[float, float] | None
    unplanned: float
    service_chance: float
    fault_remains: float | None

    @property
    def sequence(self) -> tuple[Step, ...]:
        """The steps from the next one on, along the likeliest outcomes that leave the symptom."""
        steps = [self.next]
        while (outcome := _going_on(steps[-1])) and outcome.then:
            steps.append(outcome.then)
        return tuple(steps)

    def to_dict(self) -> dict[str, Any]:
        """The plan as plain data. Each step of the sequence has the outcome that it "assumes"."""
        sequence = [
            step.to_dict() | {"assumes": (outcome := _going_on(step)) and outcome.state}
            for step in self.sequence
        ]
        plain = {"next": self.next.to_dict(), "bounds": self.bounds and list(self.bounds)}
        return vars(self) | plain | {"states": list(self.states), "sequence": sequence}

    def __repr__(self) -> str:
        symptom, remains = symptom_text(self), self.fault_remains
        if self.next.action == "done":
            lines = [f"Repair plan: {symptom} is cured"]
        else:
            rows = [(f"{n}.", repr(s), _hinge(s)) for n, s in enumerate(self.sequence, 1)]
            lines = [f"Repair plan to cure {symptom}: {cost_text(self)}", aligned(rows)]
        if remains is not None:
            chance = f"{'' if self.exact else 'about '}{probability(remains)}"
            lines.append(f"  The chance that a fault remains after the cure is {chance}.")
        return "\n".join(lines)


def symptom_text(plan: RepairPlan) -> str:
    return printable(f"{plan.symptom}={','.join(plan.states)}")


def cost_text(plan: RepairPlan) -> str:
    """The expected cost, marked if it is an estimate."""
    cost = _money(plan.expected_cost)
    if plan.exact:
        return f"expected cost {cost}"
    if plan.bounds is None:
        return f"estimated cost {cost} (rough: from a sample of machines)"
    return f"estimated cost {cost} (between {' and '.join(map(_money, plan.bounds))})"


def _going_on(step: Step) -> Outcome | None:
    uncured = (o for o in step.outcomes if o.then is None or o.then.action != "done")
    return max(uncured, key=lambda outcome: outcome.probability, default=None)


def _hinge(step: Step) -> str:
    outcome = _going_on(step)
    if outcome is None:
        return ""
    condition = f"if {outcome.state} ({probability(outcome.probability)}), " * bool(outcome.state)
    return f"{condition}ask again" if outcome.then is None else condition and f"{condition}go on"


def _money(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 1000 else f"{amount:.4g}"
