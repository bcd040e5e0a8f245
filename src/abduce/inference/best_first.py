"""Searching for the likeliest assignment where eliminating in the order that it needs is too wide.

Taking a maximum before a sum that should have come first can only raise the result. So a plan in
any order bounds the best completion of a partial assignment, and is exact on a complete one.
"""

import heapq
from collections.abc import Sequence
from itertools import count as counter

import numpy as np

from abduce.inference.batch import Batch
from abduce.inference.direct import Direct
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.runtime import progress
from abduce.runtime.arrays import Ints

_CASES_A_ROUND = 256
_ENTRIES_A_CASE = 256  # Maxima wait for sums while nodes stay this small, for a tighter bound.
_BYTES_A_CANDIDATE = 250
_SECONDS_A_CANDIDATE = 5e-6


def best_first(
    direct: Direct,
    evidence: Evidence,
    reduced: Reduced,
    variables: Sequence[int],
    count: int,
    seconds: float,
) -> list[tuple[float, Ints]] | None:
    """The best assignments' log weights and positions among the states left; None if too slow."""
    batch = Batch(
        direct, reduced, variables, _CASES_A_ROUND, direct.schedule, variables, _ENTRIES_A_CASE
    )
    if not direct.limits.allow(batch.schedule):
        return None
    states = [reduced.states(variable) for variable in variables]
    marginals = direct.marginals(evidence, variables).probabilities
    ends = np.cumsum([direct.product.sizes[variable] for variable in variables])
    guess = np.array([np.argmax(part) for part in np.split(marginals, ends[:-1])], dtype=np.int32)
    most_waiting = (direct.limits.memory - batch.schedule.peak_bytes) // (
        _BYTES_A_CANDIDATE + guess.nbytes
    )

    # Each candidate is a start of an assignment. Of equal bounds, the longer comes first.
    tickets = counter()
    waiting: list[tuple[float, int, int, Ints]] = [(-np.inf, 0, next(tickets), guess[:0])]
    found: list[tuple[float, Ints]] = []
    with progress.task("Searching"):
        while waiting and len(found) < count:
            if len(waiting[0][-1]) == len(variables):
                bound, _, _, codes = heapq.heappop(waiting)
                found.append((-bound, np.array(list(map(np.searchsorted, states, codes)))))
                continue
            starts: list[Ints] = []
            while waiting and len(starts) < _CASES_A_ROUND and len(waiting[0][-1]) < len(variables):
                starts += _partition(heapq.heappop(waiting)[-1], guess, states)
            a_case = batch.seconds_a_case + _SECONDS_A_CANDIDATE
            seconds -= a_case * max(len(starts), batch.width)
            if seconds < 0 or len(waiting) > most_waiting:
                return None
            for start, bound in zip(starts, _bounds(batch, starts, len(variables)), strict=True):
                if bound > -np.inf:
                    heapq.heappush(waiting, (-bound, -len(start), next(tickets), start))
    return found


def _partition(start: Ints, guess: Ints, states: Sequence[Ints]) -> list[Ints]:
    """Split the completions of `start` by where they first depart from `guess`, if they do."""
    followed = np.concatenate([start, guess[len(start) :]])
    return [followed] + [
        np.append(followed[:position], np.int32(state))
        for position in range(len(start), len(guess))
        for state in states[position]
        if state != guess[position]
    ]


def _bounds(batch: Batch, starts: Sequence[Ints], length: int) -> list[float]:
    codes = np.full((length, len(starts)), BLANK, dtype=np.int32)
    for column, start in zip(codes.T, starts, strict=True):
        column[: len(start)] = start
    return [bound for _, (root,) in batch.run(codes) for bound in root.entries.log().tolist()]
