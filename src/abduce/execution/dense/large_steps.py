"""Large contractions on all cores, without the copies that transposing for `matmul` takes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from abduce.execution.dense.buffers import Buffers
from abduce.execution.dense.contraction import by_matmul
from abduce.execution.dense.step_kernels import dense_step, sparse_step
from abduce.execution.offsets import OffsetTables
from abduce.execution.tensor import Tensor
from abduce.planning.plan import Scope
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.threads import in_parallel, spans

_BLOCK_TERMS = 2**10
_ROW_ENTRIES = 2**7
_LEAST_ROW_ENTRIES = 16
_TERMS_A_TASK = 2**20
_MOST_TASKS = 64
_MATMUL_INTENSITY = 8  # Multiply-adds for each entry moved, above which BLAS repays the copies.


class LargeSteps:
    """Computes the mantissas of contractions. `rank` is the order of axes that results share.

    How a step is cut into tasks depends on its shape alone, so the thread count changes no bit.
    """

    def __init__(self, rank: Mapping[int, int], threads: int, buffers: Buffers) -> None:
        self._rank, self._threads, self._buffers = rank, threads, buffers

    def __call__(self, left: Tensor, right: Tensor, scope: Scope) -> Floats:
        if left.entries.mantissa.size < right.entries.mantissa.size:
            left, right = right, left
        first, second = left.entries.mantissa, right.entries.mantissa
        sizes = left.sizes | right.sizes
        terms, entries = math.prod(sizes.values()), math.prod(sizes[v] for v in scope)
        if terms > _MATMUL_INTENSITY * (first.size + second.size + entries):
            self._buffers.clear()
            return by_matmul(left, right, scope)

        tables = OffsetTables(sizes, left.scope, right.scope, scope)
        summed = sorted(sizes.keys() - scope, key=self._rank.__getitem__)
        operands, out = (np.ravel(first), np.ravel(second)), self._buffers.take(entries)
        tasks = min(-(-terms // _TERMS_A_TASK), _MOST_TASKS)
        row = self._fastest((v for v in scope if v not in right.scope), sizes, _ROW_ENTRIES)
        if (
            math.prod(sizes[v] for v in row) >= _LEAST_ROW_ENTRIES
            and terms <= entries * _BLOCK_TERMS
        ):
            outer, inner = _split(tables, scope, row)
            sums = tables.over(summed)
            self._in_parts(
                lambda rows: sparse_step(*operands, out, rows, sums, inner), outer, tasks
            )
        else:
            block = self._fastest(sizes, sizes, _BLOCK_TERMS) | self._fastest(scope, sizes, 4)
            self._dense(
                operands, out, _split(tables, scope, block), _split(tables, summed, block), tasks
            )
        return out.reshape([sizes[variable] for variable in scope])

    def _dense(
        self,
        operands: tuple[Floats, Floats],
        out: Floats,
        kept: tuple[Ints, Ints],
        summed: tuple[Ints, Ints],
        tasks: int,
    ) -> None:
        (outer_kept, inner_kept), (outer_summed, inner_summed) = kept, summed

        def compute(into: Floats, rows: Ints, blocks: Ints) -> Floats:
            dense_step(*operands, into, rows, blocks, inner_kept, inner_summed)
            return into

        if len(outer_kept) >= min(tasks, 8):
            self._in_parts(lambda rows: compute(out, rows, outer_summed), outer_kept, tasks)
        else:  # A long sum into a small result: each task makes a partial sum.
            parts = self._in_parts(
                lambda blocks: compute(np.empty_like(out), outer_kept, blocks), outer_summed, tasks
            )
            np.sum(parts, axis=0, out=out)

    def _in_parts(
        self, work: Callable[[Ints], Floats | None], table: Ints, tasks: int
    ) -> list[Any]:
        parts = (table[span] for span in spans(len(table), -(-len(table) // tasks)))
        return in_parallel(work, parts, self._threads)

    def _fastest(self, variables: Iterable[int], sizes: Mapping[int, int], least: int) -> set[int]:
        """The variables on the fastest axes, as many as have `least` combinations."""
        chosen, combinations = set(), 1
        for variable in sorted(variables, key=self._rank.__getitem__, reverse=True):
            if combinations >= least:
                break
            chosen.add(variable)
            combinations *= sizes[variable]
        return chosen


def _split(tables: OffsetTables, variables: Sequence[int], inner: set[int]) -> tuple[Ints, Ints]:
    """The tables over the outer and over the inner ones of `variables`."""
    outer = tables.over(variable for variable in variables if variable not in inner)
    return outer, tables.over(variable for variable in variables if variable in inner)
