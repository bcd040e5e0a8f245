"""Making a schedule fit in memory, at the least cost in time."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from abduce.planning.plan import Plan, as_float
from abduce.planning.schedule import SECONDS_AN_INSTRUCTION, Belief, Schedule, schedule

_RECOMPUTE_RATIOS = (2, 6, 18, 54)


def fitted_schedule(
    plan: Plan, beliefs: Sequence[Belief], memory: int, time_limit: float
) -> Schedule:
    """The quickest schedule within `memory`: storing everything, recomputing, or slicing.

    If there is none within the time limit either, it is the nearest miss.
    """
    storing = schedule(plan, beliefs)
    if storing.peak_bytes <= memory or storing.seconds > time_limit:
        return storing
    options = [storing]
    if beliefs:
        recomputing = (schedule(plan, beliefs, ratio) for ratio in _RECOMPUTE_RATIOS)
        options.append(min(recomputing, key=lambda option: option.peak_bytes))
    options = [sliced_to_fit(option, memory, time_limit) for option in options]
    return min(options, key=lambda option: (max(option.peak_bytes, memory), option.seconds))


def sliced_to_fit(
    whole: Schedule, memory: int, time_limit: float, among: Collection[int] | None = None
) -> Schedule:
    """Slice one variable after another until the schedule fits, or has become too slow."""
    while whole.peak_bytes > memory and whole.seconds <= time_limit:
        variable = _best_to_slice(whole, among)
        if variable is None:
            break
        whole = replace(whole, sliced=(*whole.sliced, variable))
    return whole


def _best_to_slice(current: Schedule, among: Collection[int] | None) -> int | None:
    """The variable that shrinks the large results most, for the work that it makes repeat."""
    problem = current.one_slice
    total_work = sum(current.work) + SECONDS_AN_INSTRUCTION * len(current.work)
    largest = max(problem.size(scope) for scope, _ in current.shapes)
    work_with: dict[int, float] = defaultdict(float)
    bulk_with: dict[int, float] = defaultdict(float)
    for (scope, over), work in zip(current.shapes, current.work, strict=True):
        bulk = (as_float(problem.size(scope)) / as_float(largest)) ** 2
        for variable in over:
            work_with[variable] += work
        for variable in scope:
            bulk_with[variable] += bulk

    def price(variable: int) -> float:
        size = problem.sizes[variable]
        slowdown = size - (size - 1) * work_with[variable] / total_work
        return (math.log(slowdown) + 0.01) / (bulk_with[variable] * math.log(size) + 1e-300)

    candidates = (v for v in bulk_with if problem.sizes[v] > 1 and v not in problem.keep)
    return min((v for v in candidates if among is None or v in among), key=price, default=None)
