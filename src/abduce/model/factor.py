"""A table of non-negative numbers over named variables, and the operations on it."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import count, islice, product
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abduce.errors import AbduceError, listing, mend
from abduce.model.matching import matcher_for
from abduce.model.text import MOST_ROWS, aligned
from abduce.model.variable import distinct_names
from abduce.model.wide import Wide, multipliable
from abduce.runtime.arrays import Floats, frozen
from abduce.runtime.display import Displayable

_MOST_LABELS = 52  # What `einsum` can tell apart.
_MATMUL_FROM = 2**13  # Entries from which `einsum` gains by looking for a matrix product.
_WHOLE_AXIS = slice(None)


class Factor(Displayable):
    """A number for each combination of some variables' states. Operations return new factors.

    However many factors are multiplied, the entries neither underflow nor overflow.

    >>> rain = Factor({"rain": ["no", "yes"]}, [0.8, 0.2])
    >>> wet = Factor({"rain": ["no", "yes"], "wet": ["no", "yes"]}, [[0.9, 0.1], [0, 1]])
    >>> (rain * wet).restrict({"wet": "yes"}).normalise()
    Factor over rain
      rain  value
      no    0.285714
      yes   0.714286
    """

    __slots__ = ("_axes", "_entries")

    def __init__(self, axes: Mapping[str, Iterable[object]], values: ArrayLike) -> None:
        """`axes` gives each variable's states, in the order of the axes of `values`."""
        if not isinstance(axes, Mapping):
            raise AbduceError("a factor's axes are a mapping from each variable to its states")
        self._axes = {str(k): distinct_names(states, f"{k}: state") for k, states in axes.items()}
        about = f"the factor over {listing(self._axes)}"
        try:
            array = np.array(values, dtype=np.float64, order="C")
        except (TypeError, ValueError):
            raise AbduceError(f"{about} must hold only numbers, in equal rows") from None
        shape = tuple(map(len, self._axes.values()))
        if array.shape != shape or array.size == 0:
            raise AbduceError(f"{about} needs the shape {shape} and a state, not {array.shape}")
        if not (array.min() >= 0 and array.max() < math.inf):
            raise AbduceError(f"{about} must hold finite numbers that are not negative")
        self._entries = Wide.of(array)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._axes)

    @property
    def values(self) -> Floats:
        """The entries, read-only, with an axis for each variable."""
        return frozen(self._entries.floats().view())

    @property
    def log_values(self) -> Floats:
        """The entries' natural logarithms, which stay finite where `values` rounds to zero."""
        return self._entries.log()

    @property
    def size(self) -> int:
        return self._entries.mantissa.size

    @property
    def log_total(self) -> float:
        """The natural logarithm of the sum of the entries."""
        total = self._entries.sum() if self._axes else self._entries
        mantissa = total.mantissa.item()
        return math.log(mantissa) + int(total.exponent) * math.log(2) if mantissa else -math.inf

    def states(self, variable: str) -> tuple[str, ...]:
        if variable not in self._axes:
            hint = mend(str(variable), self._axes)
            raise AbduceError(f"no variable {variable!r} in this factor; {hint}")
        return self._axes[variable]

    def restrict(self, observed: Mapping[str, object]) -> "Factor":
        """The entries that agree with `observed`, whose variables go. Others are ignored."""
        seen = {name: matcher_for(s) for name, s in self._axes.items() if name in observed}
        return restricted_to_codes(
            self, {name: seen[name].state_code(observed[name], name) for name in seen}
        )

    def multiply(self, other: "Factor") -> "Factor":
        """The product, over the variables of both."""
        return self.contract(other)

    __mul__ = multiply

    def contract(self, other: "Factor", *variables: str) -> "Factor":
        """The same as `(self * other).sum_out(*variables)`, without building the product."""
        axes = dict(self._axes)
        for name, states in other._axes.items():
            if axes.setdefault(name, states) != states:
                raise AbduceError(f"the two factors give {name} different states")
        left, right = multipliable(self._entries, other._entries)
        if not (left.shares_exponent and right.shares_exponent and len(axes) <= _MOST_LABELS):
            whole = unchecked_factor(axes, self._spread_over(axes) * other._spread_over(axes))
            return whole.sum_out(*variables) if variables else whole
        label = dict(zip(axes, count())).__getitem__
        high = left.high + right.high
        for name in set(variables):
            high += math.log2(len(axes.pop(name) if name in axes else self.states(name)))
        operands: list[Any] = [left.mantissa, [*range(len(self._axes))]]
        operands += right.mantissa, [*map(label, other._axes)], [*map(label, axes)]
        large = left.mantissa.size + right.mantissa.size >= _MATMUL_FROM
        mantissa = np.einsum(*operands, optimize=large)
        exponent = left.exponent + right.exponent
        return unchecked_factor(
            axes, Wide(np.asarray(mantissa), exponent, left.low + right.low, high)
        )

    def sum_out(self, *variables: str) -> "Factor":
        """The sums over the states of these variables."""
        return self._without(variables, self._entries.sum)

    def max_out(self, *variables: str) -> "Factor":
        """The maxima over the states of these variables."""
        return self._without(variables, self._entries.max)

    def normalise(self, *variables: str) -> "Factor":
        """Scaled so that the entries sum to one: all of them, or over just these variables.

        The latter is their distribution given the others, and zero where those are impossible.
        """
        if not self._entries.mantissa.any():
            raise AbduceError("a factor that is zero everywhere cannot be normalised")
        return unchecked_factor(
            self._axes, self._entries.normalised(self._positions(variables) or None)
        )

    def transpose(self, *variables: str) -> "Factor":
        """The same factor with its axes in this order."""
        axes = {name: self.states(name) for name in variables}
        if len(axes) != len(self._axes):
            raise AbduceError(f"name each of the variables {listing(self._axes)}")
        return unchecked_factor(axes, self._spread_over(axes))

    def to_dict(self) -> dict[str, Any]:
        """The factor as plain data, ready for JSON."""
        return {"states": dict(self._axes), "values": self.values.tolist()}

    def __repr__(self) -> str:
        return self.text(MOST_ROWS)

    def text(self, most: int | None = None) -> str:
        """A line for each entry, or for the first `most`."""
        entries = zip(product(*self._axes.values()), self.values.flat, strict=True)
        rows = [(*states, f"{value:.6g}") for states, value in islice(entries, most)]
        text = aligned(rows, header=(*self._axes, "value"), most=None)
        rest = f"\n  ... and {self.size - len(rows):,} more" if len(rows) < self.size else ""
        return f"Factor over {listing(self._axes) or 'no variable'}\n{text}{rest}"

    def _spread_over(self, axes: Mapping[str, tuple[str, ...]]) -> Wide:
        """The entries with one axis for each of `axes`, of length 1 for those they lack."""
        own = list(self._axes)
        if own == list(axes):
            return self._entries
        order = [own.index(name) for name in axes if name in self._axes]
        shape = [len(states) if name in self._axes else 1 for name, states in axes.items()]
        return self._entries.rearranged(lambda array: array.transpose(order).reshape(shape))

    def _without(
        self, variables: tuple[str, ...], reduce: Callable[[tuple[int, ...]], Wide]
    ) -> "Factor":
        axes = {name: states for name, states in self._axes.items() if name not in variables}
        return unchecked_factor(axes, reduce(self._positions(variables)))

    def _positions(self, variables: tuple[str, ...]) -> tuple[int, ...]:
        for name in variables:
            self.states(name)
        return tuple(axis for axis, name in enumerate(self._axes) if name in variables)


def unchecked_factor(axes: dict[str, tuple[str, ...]], entries: Wide) -> Factor:
    """A factor of parts that were checked already."""
    factor = Factor.__new__(Factor)
    factor._axes, factor._entries = axes, entries
    return factor


def restricted_to_codes(factor: Factor, codes: Mapping[str, int]) -> Factor:
    """Like `Factor.restrict`, given the positions of states that were matched already."""
    if codes.keys().isdisjoint(factor._axes.keys()):
        return factor
    axes, index = dict(factor._axes), []
    for name in factor._axes:
        index.append(codes.get(name, _WHOLE_AXIS))
        if name in codes:
            del axes[name]
    return unchecked_factor(axes, factor._entries.rearranged(itemgetter(tuple(index))))


def entries_of(factor: Factor) -> Wide:
    """The entries at their full range."""
    return factor._entries
