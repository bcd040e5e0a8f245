"""Many cases through one plan on whole arrays: the case is one more variable, which is kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from abduce.execution.tensor import Tensor
from abduce.inference.direct import Direct, planning_seconds
from abduce.inference.reduction import Reduced
from abduce.model.matching import BLANK
from abduce.model.wide import Wide
from abduce.planning.plan import Plan, Problem
from abduce.planning.schedule import Schedule
from abduce.runtime import progress
from abduce.runtime.arrays import Ints
from abduce.runtime.threads import spans

_CASES_PLANNED_FOR = 16
_ENTRIES_IN_CACHE = 2**16
_BYTES_AN_INDICATOR = 12
_EVERY_ROW = slice(None)


class Batch:
    """A plan for cases that have a finding or a blank for each of `given`, which is not empty."""

    def __init__(
        self,
        direct: Direct,
        reduced: Reduced,
        given: Sequence[int],
        cases: int,
        schedule_of: Callable[[Plan], Schedule],
        maximised: Sequence[int] = (),
        relaxed_above: float | None = None,
    ) -> None:
        """With `relaxed_above`, the plan ignores the order of maxima and gives upper bounds."""
        self._direct, self.reduced, self._given = direct, reduced, given
        self.case = len(reduced.sizes)
        shared = reduced.problem(maximised=maximised)
        indicators = [(*reduced.open([variable]), self.case) for variable in given]
        planned = min(cases, _CASES_PLANNED_FOR)
        problem = Problem(
            [*shared.sizes, planned], [*shared.scopes, *indicators], frozenset([self.case])
        )
        if relaxed_above is None:
            plan = direct.plan(replace(problem, maximised=shared.maximised), cases / planned)
        else:
            pairs = direct.plan(problem, cases / planned).pairs
            plan = Plan(
                replace(problem, maximised=shared.maximised), pairs, relaxed_above * planned
            )
        self.schedule = schedule_of(plan)
        # As many cases at a time as keep the arrays in cache and within the memory limit.
        # One span's results are still being read while the next is made.
        states = sum(direct.product.sizes[variable] for variable in given)
        bytes_a_case = 2 * self.schedule.peak_bytes // planned + _BYTES_AN_INDICATOR * states
        in_cache = planned * _ENTRIES_IN_CACHE // max(plan.entries)
        self.width = max(1, min(cases, in_cache, direct.limits.memory // bytes_a_case))
        if self.width != planned:
            resized = replace(plan.problem, sizes=[*shared.sizes, self.width])
            relaxed = plan.relaxed_above * self.width / planned
            self.schedule = schedule_of(Plan(resized, plan.pairs, relaxed))

    @property
    def seconds_a_case(self) -> float:
        return self.schedule.seconds / self.width

    def seconds_for(self, cases: int) -> float:
        """A run of fewer cases than fit still goes through every instruction."""
        arithmetic = sum(self.schedule.work) * self.schedule.slices
        runs = -(-cases // self.width)
        return runs * (self.schedule.seconds - arithmetic) + arithmetic * cases / self.width

    @property
    def planning_seconds(self) -> float:
        return planning_seconds(len(self.schedule.plan.problem.scopes))

    @property
    def beats_single_queries(self) -> bool:
        """A query by itself can drop all that its findings rule out, but has to be planned."""
        is_light = self.seconds_a_case < 10 * self.planning_seconds
        return is_light and self._direct.limits.allow(self.schedule)

    def run(
        self, codes: Ints, rows: list[int] | slice = _EVERY_ROW
    ) -> Iterator[tuple[slice, list[Tensor]]]:
        """The results for one span of the columns of `codes` after another.

        `rows` says which row of `codes` has the findings on each given variable.
        """
        with progress.task("Computing", codes.shape[1]) as advance:
            for span in spans(codes.shape[1], self.width):
                indicators = map(self._indicator, self._given, codes[rows, span])
                yield span, self._direct.run(self.schedule, [*self.reduced.factors, *indicators])
                advance(span.stop - span.start)

    def _indicator(self, variable: int, codes: Ints) -> Tensor:
        states = np.arange(self._direct.product.sizes[variable])[:, None]
        allowed = ((codes == states) | (codes == BLANK)).astype(np.float64)
        return self.reduced.restricted(Tensor((variable, self.case), Wide(allowed, 0, 0, 0)))
