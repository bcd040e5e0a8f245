"""Which directions the cases can tell."""

import numpy as np

from abduce.runtime.arrays import Bools


def compelled(arcs: Bools, known: Bools) -> Bools:
    """The arcs that point the same way in every equivalent graph, by Meek's four rules.

    Matrices are indexed by (child, parent). The directions in `known` are taken as given.
    """
    apart = ~(arcs | arcs.T | np.eye(len(arcs), dtype=bool))
    fixed = arcs & known
    for child, parent in np.argwhere(arcs):
        fixed[child, parent] |= (arcs[child] & apart[parent]).any()
    while True:
        loose = arcs & ~fixed
        either_way = loose | loose.T
        forced = [
            (c, p) for c, p in np.argwhere(loose) if _is_forced(c, p, fixed, either_way, apart)
        ]
        if not forced:
            return fixed
        fixed[tuple(np.transpose(forced))] = True


def _is_forced(child: int, parent: int, fixed: Bools, either_way: Bools, apart: Bools) -> bool:
    """Whether turning an arc round would make a new collider or a cycle."""
    beside = either_way[parent] & fixed[child]
    return bool(
        (fixed[parent] & apart[child]).any()
        or (fixed[:, parent] & fixed[child]).any()
        or apart[np.ix_(beside, beside)].any()
        or fixed[np.ix_(fixed[child] & ~apart[parent], either_way[parent] & apart[child])].any()
    )
