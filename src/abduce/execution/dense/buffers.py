"""Reusing large arrays, since the system takes about as long to clear one as we do to fill it."""

import numpy as np

from abduce.runtime.arrays import Floats


class Buffers:
    """Keeps the arrays that were freed last, for as long as no other size is asked for.

    So it never holds more than was in use a moment before, and adds nothing to the peak.
    """

    def __init__(self) -> None:
        self._lent: dict[int, Floats] = {}
        self._spare: list[Floats] = []

    def take(self, size: int) -> Floats:
        """An array of this size, with any content."""
        fitting = [position for position, array in enumerate(self._spare) if array.size == size]
        if fitting:
            array = self._spare.pop(fitting[-1])
        else:
            self.clear()
            array = np.empty(size)
        self._lent[id(array)] = array
        return array

    def give_back(self, view: Floats) -> None:
        """Say that nothing will read `view` again. Arrays from elsewhere are ignored."""
        if (array := self._lent.pop(id(view.base), None)) is not None:
            self._spare.append(array)

    def clear(self) -> None:
        self._spare.clear()
