"""Scores that a compiled search has already paid for."""

from typing import NamedTuple

import numpy as np

from abduce.learning.structure.kernel import Problem, score_neighbours
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined

_BYTES = 2**27


class Cache(NamedTuple):
    """The neighbours' scores of the families met so far, in a hash table that empties when full.

    Attributes:
        tokens: (2, variables): random bits for each as a child and as a parent. A family's key is
            the exclusive or of its members'.
        slots: (a power of two, 2): a key, or 0 if the slot is free, and its row of `scores`.
        used: Two numbers: the rows of `scores` that are taken, and all that were ever filled.
    """

    tokens: Ints
    slots: Ints
    scores: Floats
    used: Ints


def empty_cache(count: int, random: np.random.Generator) -> Cache:
    rows = min(_BYTES // (8 * count + 64), count * 2 ** min(count, 12))
    slots = np.zeros((2 ** (2 * rows).bit_length(), 2), np.int64)
    tokens = random.integers(1, 2**63, (2, count))
    return Cache(tokens, slots, np.empty((rows, count)), np.zeros(2, np.int64))


@inlined
def cached_row(problem: Problem, cache: Cache, families: Ints, row: int, child: int) -> int:
    """The row of the cache that has the scores for a row of an ordering's families."""
    slots, parents = cache.slots, families[row][1 : families[row, 0] + 1]
    key = cache.tokens[0, child]
    for parent in parents:
        key ^= cache.tokens[1, parent]
    if cache.used[0] == len(cache.scores):
        cache.used[0] = 0
        for slot in range(len(slots)):
            slots[slot, 0] = 0
    slot = key & (len(slots) - 1)
    while slots[slot, 0] not in (0, key):
        slot = (slot + 1) & (len(slots) - 1)
    if slots[slot, 0] == 0:
        slots[slot, 0], slots[slot, 1] = key, cache.used[0]
        score_neighbours(problem, child, parents, cache.scores[cache.used[0]])
        cache.used[0] += 1
        cache.used[1] += 1
    return int(slots[slot, 1])
