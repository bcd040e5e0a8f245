"""The loops of a large contraction.

Each table has a row of offsets (into `left`, `right` and `out`) for each combination of some
variables: kept or summed, and outer or inner. Four entries are summed side by side, so that no
addition waits for the last. Where fewer than four are left, the last one is simply repeated.
"""

import numpy as np

from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

_LEFT, _RIGHT, _OUT = range(3)

Four = tuple[int, int, int, int]


@inlined
def _four(table: Ints, first: int, column: int, base: int) -> Four:
    last = len(table) - 1
    return (
        base + table[np.uint64(first), column],
        base + table[np.uint64(min(first + 1, last)), column],
        base + table[np.uint64(min(first + 2, last)), column],
        base + table[np.uint64(min(first + 3, last)), column],
    )


@kernel
def dense_step(
    left: Floats,
    right: Floats,
    out: Floats,
    outer_kept: Ints,
    outer_summed: Ints,
    inner_kept: Ints,
    inner_summed: Ints,
) -> None:
    """Any contraction. The inner variables make a block that stays in cache."""
    for row in range(len(outer_kept)):
        for block in range(len(outer_summed)):
            left_base = outer_kept[row, _LEFT] + outer_summed[block, _LEFT]
            right_base = outer_kept[row, _RIGHT] + outer_summed[block, _RIGHT]
            for first in range(0, len(inner_kept), 4):
                a = _four(inner_kept, first, _LEFT, left_base)
                b = _four(inner_kept, first, _RIGHT, right_base)
                to = _four(inner_kept, first, _OUT, outer_kept[row, _OUT])
                w = x = y = z = 0.0
                if block:
                    w, x, y, z = out[to[0]], out[to[1]], out[to[2]], out[to[3]]
                for term in range(len(inner_summed)):
                    i, j = inner_summed[term, _LEFT], inner_summed[term, _RIGHT]
                    w += left[a[0] + i] * right[b[0] + j]
                    x += left[a[1] + i] * right[b[1] + j]
                    y += left[a[2] + i] * right[b[2] + j]
                    z += left[a[3] + i] * right[b[3] + j]
                out[to[0]], out[to[1]], out[to[2]], out[to[3]] = w, x, y, z


@kernel
def sparse_step(
    left: Floats, right: Floats, out: Floats, outer_kept: Ints, summed: Ints, inner_kept: Ints
) -> None:
    """For a `right` that lacks the inner variables: only its entries that are not zero are used."""
    weights, places = np.empty(len(summed)), np.empty(len(summed), np.uint64)
    for row in range(len(outer_kept)):
        count = 0
        for term in range(len(summed)):
            weights[count] = right[outer_kept[row, _RIGHT] + summed[term, _RIGHT]]
            places[count] = summed[term, _LEFT]
            count += weights[count] != 0
        for first in range(0, len(inner_kept), 4):
            a = _four(inner_kept, first, _LEFT, outer_kept[row, _LEFT])
            to = _four(inner_kept, first, _OUT, outer_kept[row, _OUT])
            w = x = y = z = 0.0
            for term in range(count):
                weight, i = weights[term], places[term]
                w += left[a[0] + i] * weight
                x += left[a[1] + i] * weight
                y += left[a[2] + i] * weight
                z += left[a[3] + i] * weight
            out[to[0]], out[to[1]], out[to[2]], out[to[3]] = w, x, y, z
