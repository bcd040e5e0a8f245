"""Searching for the likeliest assignments where eliminating in the order they need is too wide.

Taking a maximum before a sum that should have come first can only raise the result. So a plan in
any order bounds the best completion of a partial assignment, and is exact on a complete one. Its
backward pass gives such a bound for every state of every variable at once, as in Park and
Darwiche, "Solving MAP exactly using systematic search" (2003).
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count as counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from abduce.inference.batch import Batch
from abduce.inference.direct import Direct, planning_seconds
from abduce.inference.reduction import Reduced
from abduce.model.matching import BLANK
from abduce.planning.plan import Problem
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints

_FEWEST_A_ROUND, _MOST_A_ROUND = 16, 1024
_ENTRIES_A_CASE = 64  # Maxima wait for sums while nodes stay this small, for a tighter bound.
_BYTES_A_CANDIDATE = 1000
_SECONDS_A_CANDIDATE = 20e-6
_PLANS_A_SEARCH = 20  # The least that a search takes, as a multiple of planning a query.
_DIGITS = 10  # Bounds that agree this far differ only by rounding.

Found = list[tuple[float, Ints]]
"""Assignments, best first: the log weight of each, and its codes."""

_Options = Iterator[tuple[float, Ints]]
"""Partial assignments with their bounds, which never rise."""


def is_worth_a_search(problem: Problem, eliminating_seconds: float) -> bool:
    least = _PLANS_A_SEARCH * planning_seconds(len(problem.scopes))
    return problem.has_mixed_order and eliminating_seconds > least


class BestFirst:
    """Completes cases: columns with a code or a blank for each of `variables`.

    The search can be given some seconds at a time. Those are estimated, never read off a clock.
    """

    def __init__(
        self, direct: Direct, reduced: Reduced, variables: Sequence[int], cases: Ints, count: int
    ) -> None:
        """Each case is to get its `count` best completions."""
        self._reduced, self._variables, self._limits = reduced, variables, direct.limits
        schedule_of = partial(direct.schedule, targets=reduced.open(variables))
        self._batch = Batch(
            direct, reduced, variables, _MOST_A_ROUND, schedule_of, variables, _ENTRIES_A_CASE
        )
        sizes = [direct.product.sizes[variable] for variable in variables]
        self._edges = np.cumsum([0, *sizes])
        self._owner = np.arange(len(sizes)).repeat(sizes)
        self._code = (np.arange(self._edges[-1]) - self._edges[self._owner]).astype(np.int32)
        self._frontiers = [_Frontier(case.astype(np.int32), count) for case in cases.T]
        self._width = _FEWEST_A_ROUND

    def seconds_for(self, candidates: int) -> float:
        """About what a round of this many candidates takes."""
        return self._batch.seconds_for(candidates) + _SECONDS_A_CANDIDATE * candidates

    def run(self, seconds: float) -> list[Found | None]:
        """Each case's best completions, or None where the time or the memory ran out first."""
        room = self._limits.memory - self._batch.schedule.peak_bytes
        most_waiting = room // (_BYTES_A_CANDIDATE + 16 * len(self._owner))
        going = self._frontiers if self._limits.allow(self._batch.schedule) else []
        with progress.task("Searching"):
            while going := [frontier for frontier in going if not frontier.is_finished()]:
                each = 1 + self._width // len(going)
                is_crowded = sum(map(len, going)) + 2 * each * len(going) > most_waiting
                if is_crowded or seconds < self.seconds_for(len(going)):
                    break
                taken = [(frontier, codes) for frontier in going for codes in frontier.take(each)]
                self._look_at(taken)
                seconds -= self.seconds_for(len(taken))
                self._width = min(2 * self._width, _MOST_A_ROUND)
        return [
            frontier.found() if frontier.is_finished() else None for frontier in self._frontiers
        ]

    def _look_at(self, taken: Sequence[tuple["_Frontier", Ints]]) -> None:
        starts = self._edges[:-1]
        for span, totals, bounds in self._bounds(np.array([codes for _, codes in taken]).T):
            best = np.maximum.reduceat(bounds, starts)
            is_best = bounds == best[self._owner]
            guesses = np.maximum.reduceat(np.where(is_best, self._code[:, None], 0), starts)
            ceilings = np.minimum(totals, best.min(axis=0))
            np.put_along_axis(bounds, starts[:, None] + guesses, -np.inf, axis=0)
            for column, (frontier, codes) in enumerate(taken[span]):
                if codes.min() != BLANK:
                    frontier.add_exact(totals.item(column), codes)
                else:
                    own = guesses[:, column].copy(), bounds[:, column].copy()
                    frontier.add(self._partition(ceilings.item(column), *own))

    def _bounds(self, codes: Ints) -> Iterator[tuple[slice, Floats, Floats]]:
        """For some cases at a time, the log bound of each, and a row of them for each state."""
        reduced = self._reduced
        for span, (total, *beliefs) in self._batch.run(codes):
            totals = total.entries.log()
            by_variable = dict(zip(reduced.open(self._variables), beliefs, strict=True))
            bounds = np.full((len(self._owner), len(totals)), -np.inf)
            for variable, ends in zip(self._variables, pairwise(self._edges), strict=True):
                logs = by_variable[variable].entries.log() if variable in by_variable else totals
                reduced.fill_in(bounds[slice(*ends)], variable, logs)
            yield span, totals, bounds

    def _partition(self, ceiling: float, guess: Ints, rivals: Floats) -> _Options:
        """Split some completions by the least promising variable at which they leave `guess`.

        So the parts that are likely to be looked at have most of their variables fixed.
        """
        yield ceiling, guess
        turns: dict[int, int] = {}
        while (bound := rivals.item(place := int(rivals.argmax()))) > -np.inf:
            rivals[place], variable = -np.inf, self._owner.item(place)
            codes = guess.copy()
            codes[[*turns][: turns.setdefault(variable, len(turns))]] = BLANK
            codes[variable] = self._code[place]
            yield min(bound, ceiling), codes


class _Entry(NamedTuple):
    """In a heap, the best comes first; among equals an exact one, and then the newest."""

    rank: tuple[float, bool, int]
    bound: float
    codes: Ints
    siblings: _Options | None


class _Frontier:
    """One case's assignments that are weighed or still to be looked at. They never overlap."""

    def __init__(self, case: Ints, count: int) -> None:
        self._count, self._tickets = count, counter(0, -1)
        self._waiting: list[_Entry] = []
        self._found: Found = []
        self.add(iter([(np.inf, case)]))

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, options: _Options) -> None:
        """Only the best of the options waits. The next takes its place when it is taken."""
        if (first := next(options, None)) is not None:
            self._push(*first, options)

    def add_exact(self, log_weight: float, codes: Ints) -> None:
        self._push(log_weight, codes, None)

    def is_finished(self) -> bool:
        waiting, found = self._waiting, self._found
        while waiting and len(found) < self._count and waiting[0].siblings is None:
            entry = heapq.heappop(waiting)
            found.append((entry.bound, entry.codes))
        return not waiting or len(found) == self._count

    def found(self) -> Found:
        return sorted(self._found, key=lambda entry: -entry[0])

    def take(self, most: int) -> list[Ints]:
        """The most promising candidates, as far as they could beat those that are weighed."""
        taken: list[Ints] = []
        passed: list[_Entry] = []
        while self._waiting and len(taken) < most and len(passed) + len(self._found) < self._count:
            entry = heapq.heappop(self._waiting)
            if entry.siblings is None:
                passed.append(entry)
            else:
                taken.append(entry.codes)
                self.add(entry.siblings)
        for entry in passed:
            heapq.heappush(self._waiting, entry)
        return taken

    def _push(self, bound: float, codes: Ints, siblings: _Options | None) -> None:
        if bound > -np.inf:
            rank = -round(bound, _DIGITS), siblings is not None, next(self._tickets)
            heapq.heappush(self._waiting, _Entry(rank, bound, codes, siblings))
