"""Names for the array types that the package passes around."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_FLOATS_A_LINE = 8

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    """The same array, made read-only."""
    array.setflags(write=False)
    return array


def aligned_floats(count: int) -> Floats:
    """Uninitialised floats that start on a cache line, so that no vector straddles two."""
    spare = np.empty(count + _FLOATS_A_LINE)
    start = -spare.ctypes.data // spare.itemsize % _FLOATS_A_LINE
    return spare[start : start + count]
