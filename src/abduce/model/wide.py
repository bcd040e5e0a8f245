"""Arrays of non-negative numbers that neither underflow nor overflow.

A thousand findings can have a probability of 1e-2000, and two entries of one factor can differ by
as much. So each array carries a power of two beside its floats: one for the whole array where that
is enough, which costs nothing, and otherwise one for each entry. Scaling by two is exact, so
unlike logarithms this loses no precision.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abduce.runtime.arrays import Floats, Ints

Axes = int | tuple[int, ...] | None

# Mantissas stay between 2**-_REACH and 2**_REACH, which leaves a float room for any sum.
_REACH = 940
_EXPONENT_OF_ZERO = -(2**29)


class Wide:
    """The numbers `mantissa * 2**exponent`.

    `low` and `high` bound the base-2 logarithms of the mantissas that are not zero. Arithmetic
    only adds these bounds up, and looks at the entries when they no longer prove it safe.

    >>> tiny = Wide.of([1e-300, 3e-300])
    >>> (tiny * tiny * tiny).normalised().floats().round(4)
    array([0.0357, 0.9643])
    """

    __slots__ = ("exponent", "high", "low", "mantissa")

    def __init__(self, mantissa: Floats, exponent: int | Ints, low: float, high: float) -> None:
        self.mantissa = mantissa
        self.exponent = exponent
        self.low = low
        self.high = high

    @classmethod
    def of(cls, values: ArrayLike) -> "Wide":
        """Ordinary floats, which are not copied."""
        mantissa = np.asarray(values, dtype=np.float64)
        measured = cls(mantissa, 0, *_bounds(mantissa))
        return measured if measured.high < _REACH else measured.tightened()

    @classmethod
    def assembled(cls, shape: Sequence[int], pieces: Iterable[tuple[Any, "Wide"]]) -> "Wide":
        """An array that is filled by putting each piece at its index."""
        mantissa = np.empty(shape)
        exponent: int | Ints | None = None
        low, high = math.inf, -math.inf
        for index, piece in pieces:
            mantissa[index] = piece.mantissa
            low, high = min(low, piece.low), max(high, piece.high)
            if exponent is None:
                exponent = piece.exponent if piece.shares_exponent else 0
            if isinstance(exponent, int):
                if piece.shares_exponent and piece.exponent == exponent:
                    continue
                exponent = np.full(shape, exponent, dtype=np.int32)
            exponent[index] = piece.exponent
        return cls(mantissa, 0 if exponent is None else exponent, low, high)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mantissa.shape

    @property
    def shares_exponent(self) -> bool:
        return isinstance(self.exponent, int)

    def floats(self) -> Floats:
        """The nearest ordinary floats: zero or infinite where out of their range."""
        if self.shares_exponent and self.exponent == 0:
            return self.mantissa
        with np.errstate(over="ignore"):
            return np.asarray(np.ldexp(self.mantissa, self.exponent))

    def log(self) -> Floats:
        """Natural logarithms; minus infinity for zeros."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.mantissa) + self.exponent * math.log(2))

    def rearranged(self, move: Callable[[NDArray[Any]], Any]) -> "Wide":
        """The entries after `move`, which may index, transpose or reshape but not compute."""
        exponent = self.exponent
        if not isinstance(exponent, int):
            exponent = np.asarray(move(exponent))
        return Wide(np.asarray(move(self.mantissa)), exponent, self.low, self.high)

    def __mul__(self, other: "Wide") -> "Wide":
        left, right = multipliable(self, other)
        mantissa = np.asarray(left.mantissa * right.mantissa)
        exponent = left.exponent + right.exponent
        if not isinstance(exponent, int):
            exponent = np.broadcast_to(exponent, mantissa.shape)
        return Wide(mantissa, exponent, left.low + right.low, left.high + right.high)

    def __add__(self, other: "Wide") -> "Wide":
        left, right = self._split(), other._split()
        top = np.maximum(left.exponent, right.exponent)
        total = np.ldexp(left.mantissa, left.exponent - top)
        total = total + np.ldexp(right.mantissa, right.exponent - top)
        return Wide(np.asarray(total), np.asarray(top), -1, 1)

    def sum(self, axes: Axes = None, keepdims: bool = False) -> "Wide":
        return self._reduced(np.add, axes, keepdims)

    def max(self, axes: Axes = None, keepdims: bool = False) -> "Wide":
        return self._reduced(np.maximum, axes, keepdims)

    def normalised(self, axes: Axes = None) -> "Wide":
        """Scaled to sum to one along `axes`. Entries that sum to zero stay zero."""
        total = self.sum(axes, keepdims=True)
        divisor = np.where(total.mantissa > 0, total.mantissa, 1.0)
        if self.shares_exponent and self.low - total.high > -_REACH:
            return Wide(np.asarray(self.mantissa / divisor), 0, self.low - total.high, 0)
        numerator, denominator = self._split(), Wide(divisor, total.exponent, 0, 0)._split()
        exponent = np.asarray(numerator.exponent - denominator.exponent)
        return Wide(np.asarray(numerator.mantissa / denominator.mantissa), exponent, -1, 1)

    def tightened(self) -> "Wide":
        """The same numbers, such that any two arrays in this form can be multiplied."""
        if self.shares_exponent:
            low, high = _bounds(self.mantissa)
            if low >= -_REACH / 2 and high <= _REACH / 2:
                return Wide(self.mantissa, self.exponent, low, high)
            if high - low < _REACH:
                shift = round((low + high) / 2)
                mantissa = np.asarray(np.ldexp(self.mantissa, -shift))
                return Wide(mantissa, self.exponent + shift, low - shift, high - shift)
        split = self._split()
        high = int(np.max(split.exponent))
        low = int(np.min(split.exponent, where=split.mantissa > 0, initial=high)) - 1
        if high - low >= _REACH:
            return split
        shift = (low + high) // 2 if high > _EXPONENT_OF_ZERO else 0
        mantissa = np.asarray(np.ldexp(split.mantissa, split.exponent - shift))
        return Wide(mantissa, shift, (low - high) / 2, (high - low + 1) / 2)

    def _split(self) -> "Wide":
        """The same numbers with an exponent each, and mantissas between a half and one."""
        mantissa, exponent = np.frexp(self.mantissa)
        exponent = np.where(mantissa > 0, exponent + self.exponent, _EXPONENT_OF_ZERO)
        return Wide(np.asarray(mantissa), exponent, -1, 0)

    def _reduced(self, operation: np.ufunc, axes: Axes, keepdims: bool) -> "Wide":
        if self.shares_exponent:
            aligned = self
        else:
            split = self._split()
            top = np.max(split.exponent, axis=axes, keepdims=True)
            exponent = np.asarray(top if keepdims else np.squeeze(top, axes))
            # What this shift rounds to zero is too small to change the result.
            aligned = Wide(np.ldexp(split.mantissa, split.exponent - top), exponent, -1, 0)
        mantissa = np.asarray(operation.reduce(aligned.mantissa, axis=axes, keepdims=keepdims))
        growth = math.log2(self.mantissa.size / mantissa.size)
        return Wide(mantissa, aligned.exponent, aligned.low, aligned.high + growth)


def multipliable(left: Wide, right: Wide) -> tuple[Wide, Wide]:
    """The two arrays in a form in which no product of their mantissas leaves a float's range."""
    if left.low + right.low >= -_REACH and left.high + right.high <= _REACH:
        return left, right
    return left.tightened(), right.tightened()


def _bounds(values: Floats) -> tuple[float, float]:
    """Base-2 logarithms of the least and the greatest entry that is not zero."""
    greatest = values.max()
    if greatest == 0:
        return 0, 0
    least = values.min() or values.min(where=values > 0, initial=greatest)
    return math.log2(least), math.log2(greatest)
