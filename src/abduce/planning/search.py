"""Searching for a cheap plan, for a time in proportion to what a better one could save.

Time is estimated from the work done and never read off a clock, so plans are reproducible.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from abduce.planning.order import HOPELESS_LOG_SIZE, Heuristic, elimination_order, sweep_order
from abduce.planning.plan import Plan, Problem
from abduce.runtime import progress

_SHARE_OF_RUNNING_TIME = 0.4
_GREEDY_SECONDS_A_VARIABLE = 4e-6  # For each variable of each step.
_ANNEALING_SECONDS_A_VARIABLE = 8e-9  # The same, for each sweep.
_HOPELESS = 100  # Times the time limit.
_PROGRESS = 0.98
_ANNEALING_FAILURES, _GREEDY_FAILURES = 6, 24  # Tries in a row without progress, to stop at.
_FIRST_SWEEPS = 200
_TERMS_WORTH_A_SWEEP = 1000  # For each factor.


@dataclass(frozen=True)
class Stakes:
    """What a plan will cost to run, and so what searching is worth.

    Attributes:
        entry_cost: The multiply-adds that take as long as storing an entry and reading it back.
        seconds_a_term: The time of one multiply-add of the plan, over all its runs together.
        patience: The most seconds to search for.
        time_limit: The running time past which the plan will be refused.
        start_up: The seconds that it would take to load the compiled search.
    """

    entry_cost: float
    seconds_a_term: float
    patience: float
    time_limit: float = float("inf")
    start_up: float = 0.0

    def seconds(self, plan: Plan) -> float:
        return plan.cost(self.entry_cost) * self.seconds_a_term


def quick_plan(problem: Problem) -> Plan:
    """The plan that a search starts from."""
    greedy = _greedy_plan(problem, "min-fill", None)
    if greedy.terms < _TERMS_WORTH_A_SWEEP * len(problem.scopes) or problem.has_mixed_order:
        return greedy
    order, log_widest = sweep_order(problem.scopes, problem.sizes, problem.keep)
    if log_widest >= min(math.log2(greedy.terms), HOPELESS_LOG_SIZE):
        return greedy
    return min(greedy, Plan.from_order(problem, order), key=lambda plan: plan.terms)


def best_plan(problem: Problem, stakes: Stakes) -> Plan:
    """The cheapest plan that is worth finding."""
    return min(candidate_plans(problem, stakes), key=stakes.seconds)


def candidate_plans(problem: Problem, stakes: Stakes) -> Iterator[Plan]:
    """Randomised greedy plans or, once the stakes repay loading it, ever longer annealing."""
    best = quick_plan(problem)
    yield best
    spent = 0.0
    if _allowance(best, stakes) < 2 * _breadth(best) * _GREEDY_SECONDS_A_VARIABLE:
        return
    # The annealer takes no account of the order that maxima impose.
    anneals = _allowance(best, stakes) > stakes.start_up and not problem.has_mixed_order
    random, sweeps, failures = Random(0), _FIRST_SWEEPS, 0
    with progress.task("Planning"):
        for attempt in count():
            spent += _breadth(best) * _GREEDY_SECONDS_A_VARIABLE
            left = _allowance(best, stakes) - spent
            if left < 0 or failures == (_ANNEALING_FAILURES if anneals else _GREEDY_FAILURES):
                return
            if anneals and attempt % 3:
                plan = best
            else:
                heuristic: Heuristic = "min-fill" if attempt % 2 else "weighted-min-fill"
                plan = _greedy_plan(problem, heuristic, random if attempt else None)
            if anneals:
                from abduce.planning.annealing import annealed

                sweep_seconds = _breadth(plan) * _ANNEALING_SECONDS_A_VARIABLE
                sweeps = min(sweeps * 3 // 2, _FIRST_SWEEPS + int(left / sweep_seconds))
                plan = annealed(plan, stakes.entry_cost, sweeps, seed=attempt)
                spent += sweeps * sweep_seconds
            yield plan
            is_progress = stakes.seconds(plan) < _PROGRESS * stakes.seconds(best)
            failures = 0 if is_progress else failures + 1
            best = min(best, plan, key=stakes.seconds)


def _allowance(best: Plan, stakes: Stakes) -> float:
    seconds = stakes.seconds(best)
    if best.terms > 2**HOPELESS_LOG_SIZE:
        return 0
    if seconds > _HOPELESS * stakes.time_limit:
        return stakes.patience / 5
    return min(_SHARE_OF_RUNNING_TIME * seconds, stakes.patience)


def _breadth(plan: Plan) -> int:
    return sum(len(scope) + 1 for scope in plan.scopes)


def _greedy_plan(problem: Problem, heuristic: Heuristic, random: Random | None) -> Plan:
    order = elimination_order(
        problem.scopes, problem.sizes, problem.keep, heuristic, random, last=problem.maximised
    )
    return Plan.from_order(problem, order)
