"""Where the entries that a contraction pairs up lie in its arrays."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from abduce.planning.plan import Scope
from abduce.runtime.arrays import Ints
from abduce.runtime.jit import kernel


class OffsetTables:
    """Offsets into some C-ordered arrays, for any group of their variables."""

    def __init__(self, sizes: Mapping[int, int], *scopes: Scope) -> None:
        self._sizes = sizes
        self._strides = list(map(self._strides_of, scopes))

    def over(self, variables: Iterable[int]) -> Ints:
        """A row for each combination of states, in C order, with its offset in each array."""
        axes = [
            [self._sizes[v], *(stride.get(v, 0) for stride in self._strides)] for v in variables
        ]
        arrays = len(self._strides)
        offsets = np.empty((math.prod(axis[0] for axis in axes), arrays), dtype=np.uint64)
        _fill(offsets, np.array(axes[::-1], dtype=np.int64).reshape(-1, 1 + arrays))
        return offsets

    def _strides_of(self, scope: Scope) -> dict[int, int]:
        strides, stride = {}, 1
        for variable in reversed(scope):
            strides[variable] = stride
            stride *= self._sizes[variable]
        return strides


@kernel
def _fill(offsets: Ints, axes: Ints) -> None:
    for array in range(offsets.shape[1]):
        offsets[0, array] = 0
        filled = 1
        for axis in range(len(axes)):
            stride = np.uint64(axes[axis, 1 + array])
            for position in range(filled * (axes[axis, 0] - 1)):
                offsets[filled + position, array] = offsets[position, array] + stride
            filled *= axes[axis, 0]
