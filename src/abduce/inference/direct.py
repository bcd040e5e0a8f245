"""Answering one query by a plan made for it alone, run on whole arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from abduce.errors import AbduceError
from abduce.execution.dense.runner import run
from abduce.execution.tensor import Tensor
from abduce.inference.limits import Limits
from abduce.inference.product import Product
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.planning.fitting import fitted_schedule
from abduce.planning.plan import Plan, Problem
from abduce.planning.schedule import ENTRY_COST, SECONDS_A_TERM, Schedule, marginal_beliefs
from abduce.planning.search import Stakes, best_plan
from abduce.runtime.arrays import Floats
from abduce.runtime.garbage import collector_paused
from abduce.runtime.start_up import KERNELS_SECONDS

_PASSES = 3  # A forward step, and a backward one for each of its two operands.
_PATIENCE = 12.0
_MOST_AXES = 63  # Of NumPy's indexing. Only one-state variables fit so many in memory.
_PLANNING_SECONDS_A_FACTOR = 60e-6


class Marginals(NamedTuple):
    """The targets' probabilities end to end, the log evidence, and about how long they took."""

    probabilities: Floats
    log_evidence: float
    seconds: float


@dataclass(frozen=True)
class Direct:
    """Plans and runs queries on a product, within limits."""

    product: Product
    limits: Limits

    def within(self, seconds: float) -> "Direct":
        """The same, with a time limit of at most this."""
        return replace(self, limits=replace(self.limits, seconds=min(seconds, self.limits.seconds)))

    def beside(self, held: int) -> "Direct":
        """The same, with the memory that is left while this many bytes are held for a result."""
        return replace(self, limits=replace(self.limits, memory=max(0, self.limits.memory - held)))

    def plan(self, problem: Problem, runs: float = 1) -> Plan:
        """A plan that is worth its search, for this many runs."""
        term, limit = _PASSES * SECONDS_A_TERM * runs, self.limits.seconds * runs
        return best_plan(problem, Stakes(ENTRY_COST, term, _PATIENCE, limit, KERNELS_SECONDS))

    def schedule(self, plan: Plan, targets: Sequence[int] = ()) -> Schedule:
        """The schedule for the root and the targets' marginals that comes nearest to the limits."""
        beliefs = marginal_beliefs(plan, targets)
        return fitted_schedule(plan, beliefs, self.limits.memory, self.limits.seconds)

    def run(self, schedule: Schedule, factors: Sequence[Tensor]) -> list[Tensor]:
        self.limits.check(schedule, self.product.names)
        return run(schedule, factors, self.limits.threads)

    @collector_paused()
    def marginals(self, evidence: Evidence, targets: Sequence[int]) -> Marginals:
        reduced = Reduced(self.product, evidence, targets)
        unknown = reduced.open(targets)
        schedule = self.schedule(self.plan(reduced.problem()), unknown)
        total, *beliefs = self.run(schedule, reduced.factors)
        log_evidence = float(total.entries.log()) + reduced.log_scale
        if log_evidence == -np.inf:
            raise evidence.impossible()
        if self.product.is_directed and not evidence.variables:
            log_evidence = 0.0  # Not merely to rounding.
        probabilities = self.laid_out(reduced, targets, dict(zip(unknown, beliefs, strict=True)))
        seconds = schedule.seconds + planning_seconds(len(reduced.factors) + len(evidence.observed))
        return Marginals(probabilities, log_evidence, seconds)

    def joint(self, evidence: Evidence, variables: Sequence[int]) -> Floats:
        """The posterior over `variables`, with an axis for each."""
        shape = [self.product.sizes[variable] for variable in variables]
        self.limits.check_result(16 * math.prod(shape), "name fewer variables")
        if len(shape) > _MOST_AXES:
            raise AbduceError(f"a joint can be over at most {_MOST_AXES} variables; name fewer")
        reduced = Reduced(self.product, evidence, variables)
        [weights] = self.run(self.schedule(self.plan(reduced.problem(variables))), reduced.factors)
        if not weights.entries.mantissa.any():
            raise evidence.impossible()
        joint = np.zeros(shape)
        left = np.ix_(*map(reduced.states, variables))
        joint[left] = weights.spread_over(tuple(variables)).normalised().floats()
        return joint

    def laid_out(
        self, reduced: Reduced, targets: Sequence[int], beliefs: dict[int, Tensor], *cases: int
    ) -> Floats:
        """The targets' probabilities end to end. A target without a belief has one state left."""
        sizes = self.product.sizes
        probabilities = np.zeros((sum(sizes[target] for target in targets), *cases))
        start = 0
        for target in targets:
            found = beliefs[target].entries.normalised(0).floats() if target in beliefs else 1.0
            reduced.fill_in(probabilities[start : start + sizes[target]], target, found)
            start += sizes[target]
        return probabilities


def planning_seconds(factors: int) -> float:
    """About how long it takes to reduce and plan a query on this many factors."""
    return _PLANNING_SECONDS_A_FACTOR * (2 + factors)
