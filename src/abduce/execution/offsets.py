"""Where the entries that a contraction pairs up lie in its two operands."""

from collections.abc import Iterable, Mapping

import numpy as np

from abduce.planning.plan import Scope
from abduce.runtime.arrays import Ints
from abduce.runtime.jit import kernel


class OffsetTables:
    """Offsets into two C-ordered arrays, for any group of their variables."""

    def __init__(self, left: Scope, right: Scope, sizes: Mapping[int, int]) -> None:
        self._sizes = sizes
        self._left, self._right = self._strides(left), self._strides(right)

    def over(self, variables: Iterable[int]) -> Ints:
        """Two rows of offsets, with a column for each combination of states, in C order."""
        axes = [(self._sizes[v], self._left.get(v, 0), self._right.get(v, 0)) for v in variables]
        count = 1
        for size, _, _ in axes:
            count *= size
        offsets = np.empty((2, count), dtype=np.uint64)
        _fill(offsets, np.array(axes[::-1], dtype=np.int64).reshape(-1, 3))
        return offsets

    def _strides(self, scope: Scope) -> dict[int, int]:
        strides, stride = {}, 1
        for variable in reversed(scope):
            strides[variable] = stride
            stride *= self._sizes[variable]
        return strides


@kernel
def _fill(offsets: Ints, axes: Ints) -> None:
    for operand in range(2):
        offsets[operand, 0] = 0
        filled = 1
        for axis in range(len(axes)):
            stride = np.uint64(axes[axis, 1 + operand])
            for position in range(filled * (axes[axis, 0] - 1)):
                offsets[operand, filled + position] = offsets[operand, position] + stride
            filled *= axes[axis, 0]
