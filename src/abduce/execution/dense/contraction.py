"""Multiplying two tensors and eliminating variables, by the quickest means for their shapes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from abduce.execution.dense.buffers import Buffers
from abduce.execution.tensor import Tensor
from abduce.model.wide import Wide, multipliable
from abduce.planning.plan import Scope
from abduce.runtime.arrays import Floats

LargeStep = Callable[[Tensor, Tensor, Scope], Floats]

_EINSUM_TERMS = 2**10
_LARGE_TERMS = 2**14
_PIECE_TERMS = 2**16


@dataclass(frozen=True)
class Contractor:
    """Contracts tensors.

    Attributes:
        maximised: The variables to maximise over, after summing over the others.
        large_step: Computes the mantissas of large sums, where NumPy alone is too slow.
        buffers: The arrays that `large_step` reuses. Other large steps need their room.
    """

    maximised: frozenset[int] = frozenset()
    large_step: LargeStep | None = None
    buffers: Buffers = field(default_factory=Buffers)

    def __call__(self, left: Tensor, right: Tensor, scope: Scope) -> Tensor:
        """The product over `scope`, all of whose variables are in one of the two."""
        first, second = multipliable(left.entries, right.entries)
        sizes = left.sizes | right.sizes
        if first is not left.entries:
            left, right = Tensor(left.scope, first), Tensor(right.scope, second)
        maxima = (
            tuple(self.maximised.intersection(sizes).difference(scope)) if self.maximised else ()
        )
        if not (first.shares_exponent and second.shares_exponent):
            return self._in_pieces(left, right, scope, sizes)
        if maxima:
            if math.prod(sizes[variable] for variable in maxima + scope) > _PIECE_TERMS:
                return self._in_pieces(left, right, scope, sizes)
            sums = self(left, right, maxima + scope).entries
            best = sums.max(tuple(range(len(maxima))))
            self.buffers.give_back(sums.mantissa)
            return Tensor(scope, best)
        terms = math.prod(sizes.values())
        if terms <= _EINSUM_TERMS:
            mantissa = _by_einsum(left, right, scope, sizes)
        elif self.large_step is None or terms < _LARGE_TERMS:
            mantissa = by_matmul(left, right, scope)
        else:
            mantissa = self.large_step(left, right, scope)
        high = first.high + second.high + math.log2(terms / mantissa.size)
        exponent = first.exponent + second.exponent
        return Tensor(scope, Wide(mantissa, exponent, first.low + second.low, high))

    def _in_pieces(
        self, left: Tensor, right: Tensor, scope: Scope, sizes: Mapping[int, int]
    ) -> Tensor:
        """Write the products out and reduce them, a few thousand at a time."""
        self.buffers.clear()
        gone = [variable for variable in sizes if variable not in scope]
        axes = (*scope, *sorted(gone, key=lambda variable: variable not in self.maximised))
        split, terms = 0, math.prod(sizes.values())
        while terms > _PIECE_TERMS and split < len(axes) - 1:
            terms //= sizes[axes[split]]
            split += 1
        outer = axes[:split]
        if not outer:
            products = left.spread_over(axes) * right.spread_over(axes)
            return Tensor(scope, self._reduced(products, axes, scope))

        def piece(states: tuple[int, ...]) -> Wide:
            fixed = dict(zip(outer, states, strict=True))
            return self(left.indexed(fixed), right.indexed(fixed), scope[split:]).entries

        shape = [sizes[variable] for variable in axes[: max(split, len(scope))]]
        places = product(*map(range, shape[:split]))
        whole = Wide.assembled(shape, ((place, piece(place)) for place in places))
        return Tensor(scope, self._reduced(whole, axes[: len(shape)], scope))

    def _reduced(self, entries: Wide, axes: Scope, scope: Scope) -> Wide:
        """Reduce the axes that are not in `scope`: they come last, the summed ones at the end."""
        gone = [axis for axis, variable in enumerate(axes) if variable not in scope]
        if summed := tuple(axis for axis in gone if axes[axis] not in self.maximised):
            entries = entries.sum(summed)
        if maximised := tuple(axis for axis in gone if axes[axis] in self.maximised):
            entries = entries.max(maximised)
        return entries


def _by_einsum(left: Tensor, right: Tensor, scope: Scope, sizes: Mapping[int, int]) -> Floats:
    letter = dict(zip(sizes, range(len(sizes)), strict=True)).__getitem__
    operands: list[Any] = [left.entries.mantissa, list(map(letter, left.scope))]
    operands += [right.entries.mantissa, list(map(letter, right.scope))]
    return np.asarray(np.einsum(*operands, list(map(letter, scope))))


def by_matmul(left: Tensor, right: Tensor, scope: Scope) -> Floats:
    """The mantissas of a contraction, as a stack of matrix products."""
    sizes = left.sizes | right.sizes
    stacked = [v for v in scope if v in left.scope and v in right.scope]
    rows = [v for v in scope if v not in right.scope]
    columns = [v for v in scope if v not in left.scope]
    summed = [v for v in left.scope if v in right.scope and v not in scope]

    def matrices(tensor: Tensor, *groups: list[int]) -> Floats:
        axes = [tensor.scope.index(variable) for group in groups for variable in group]
        private = [axis for axis in range(len(tensor.scope)) if axis not in axes]
        array = tensor.entries.mantissa.transpose(private + axes)
        if private:
            array = array.sum(axis=tuple(range(len(private))))
        return array.reshape([math.prod(sizes[v] for v in group) for group in groups])

    first, second = matrices(left, stacked, rows, summed), matrices(right, stacked, summed, columns)
    made = stacked + rows + columns
    result = (first @ second if summed else first * second).reshape([sizes[v] for v in made])
    return result.transpose([made.index(variable) for variable in scope])
