"""From a case to its repair plan: search, then add up what the plan that was found costs."""

from functools import cache
from itertools import compress

import numpy as np

from abduce.diagnosis.case import Case, as_case
from abduce.diagnosis.faults import chance_of_no_fault
from abduce.diagnosis.repair.belief import Enumerated, belief_for
from abduce.diagnosis.repair.job import Job, Symptom
from abduce.diagnosis.repair.moves import Move
from abduce.diagnosis.repair.plan import Outcome, RepairPlan, Step
from abduce.diagnosis.repair.search import best_move
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence, Findings
from abduce.runtime.arrays import Floats

_DONE = Step("done")
_WORTH_FOR_EXACTNESS = 0.01


def plan_repairs(
    engine: Engine, case: Case | Findings, symptom: Symptom, service_cost: float | None
) -> RepairPlan:
    """The cheapest way found to get a symptom seen cured, or else to call for service.

    >>> import abduce
    >>> case = Case().observe("ta", "no").observe("fp", "yes")
    >>> plan_repairs(abduce.Engine(abduce.example("coffee")), case, "ta", 150).next
    repair fp (Power supply fried), cost 45

    Args:
        symptom: The complaint, as "ta=no" or {"ta": "no"}; a set gives several states. A bare name
            stands for the case's first finding on that variable.
        service_cost: The fixed price of handing the job to someone else.
    """
    job = Job(engine, as_case(engine.model, case), symptom, service_cost)
    name, complaint = job.symptom.name, tuple(compress(job.symptom.states, job.complaint))
    if job.is_cured:
        remains = _fault_present(job)
        return RepairPlan(name, complaint, _DONE, 0.0, True, (0.0, 0.0), 0.0, 0.0, remains)
    belief, guess = belief_for(job)
    first = best_move(job, belief, guess)
    planned, guessed, unplanned, service, cured, remains = _totals(first, job.service_cost).tolist()
    cost, most = planned + guessed, planned + unplanned * job.service_cost
    is_enumerated = isinstance(belief, Enumerated)
    # Calling for service wherever the plan stops short makes it whole, and its cost exact.
    exact = is_enumerated and most <= min(cost * (1 + _WORTH_FOR_EXACTNESS), job.service_cost)
    if exact:
        cost, planned, service, unplanned = most, most, service + unplanned, 0.0
    return RepairPlan(
        symptom=name,
        states=complaint,
        next=_steps(job, first, exact),
        expected_cost=cost,
        exact=exact,
        bounds=(planned, most) if is_enumerated else None,
        unplanned=unplanned,
        service_chance=service,
        fault_remains=min(remains / cured, 1.0) if cured else None,
    )


def _fault_present(job: Job) -> float:
    evidence = Evidence.of(job.now.model, job.findings)
    log_evidence = job.now.marginals(job.findings, ()).log_evidence
    return 1 - chance_of_no_fault(job.now, evidence, job.faults, log_evidence)


def _totals(first: Move, service_cost: float) -> Floats:
    """The expected cost of the planned steps and the guessed cost of the rest; then the chances
    of stopping short, of service, of a cure, and of a cure that leaves a fault."""

    @cache
    def totals(move: Move) -> Floats:
        cured = sum(chance for _, chance in move.cures)
        found = np.array([move.cost, 0, 0, move.kind == "service", cured, move.fault_remains])
        for branch in move.branches:
            short = (0, min(branch.guess, service_cost), 1, 0, 0, 0)
            found += branch.probability * np.array(totals(branch.then[0]) if branch.then else short)
        return found

    return totals(first)


def _steps(job: Job, first: Move, is_whole: bool) -> Step:
    service = Step("service", cost=job.service_cost)
    short = service if is_whole else None
    states = [state for check in job.checks for state in check.states]

    @cache
    def step(move: Move) -> Step:
        if move.kind == "service":
            return service
        sequels = [
            (b.outcome, b.probability, step(b.then[0]) if b.then else short) for b in move.branches
        ]
        if move.kind == "repair":
            part, outcome = job.parts[move.index], Outcome(None, 1.0, sequels[0][2])
            return Step("repair", part.name, part.title, move.cost, (outcome,))
        sequels += [(outcome, chance, _DONE) for outcome, chance in move.cures]
        outcomes = tuple(Outcome(states[o], min(p, 1.0), then) for o, p, then in sorted(sequels))
        check = job.checks[move.index]
        about = check.name, check.title, move.cost, outcomes
        return Step("inspect" if check.role == "fault" else "test", *about)

    return step(first)
