"""Large contractions on all cores, without the copies that transposing for `matmul` takes."""

import math

import numpy as np

from abduce.execution.dense.contraction import by_matmul
from abduce.execution.offsets import OffsetTables
from abduce.execution.tensor import Tensor
from abduce.planning.plan import Scope
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import kernel
from abduce.runtime.threads import in_parallel, spans

_BLOCK_TERMS = 2**10
_TERMS_A_TASK = 2**21
_MATMUL_INTENSITY = 8  # Multiply-adds for each entry moved, above which BLAS repays the copies.


class LargeSteps:
    """Computes the mantissas of contractions. `rank` is the order of axes that results share."""

    def __init__(self, rank: dict[int, int], threads: int) -> None:
        self._rank = rank
        self._threads = threads

    def __call__(self, left: Tensor, right: Tensor, scope: Scope) -> Floats:
        sizes = left.sizes | right.sizes
        terms, entries = math.prod(sizes.values()), math.prod(sizes[v] for v in scope)
        first, second = left.entries.mantissa, right.entries.mantissa
        if terms > _MATMUL_INTENSITY * (first.size + second.size + entries):
            return by_matmul(left, right, scope)

        # The fastest axes make a block that stays in cache; the loops over blocks go outside.
        block, block_terms = set(), 1
        for variable in sorted(sizes, key=self._rank.__getitem__, reverse=True):
            if block_terms >= _BLOCK_TERMS:
                break
            block.add(variable)
            block_terms *= sizes[variable]
        summed = sorted(sizes.keys() - scope, key=self._rank.__getitem__)
        tables = OffsetTables(left.scope, right.scope, sizes)
        outer_kept, inner_kept, outer_summed, inner_summed = (
            tables.over(variable for variable in group if (variable in block) == inside)
            for group in (scope, summed)
            for inside in (False, True)
        )
        operands = np.ravel(first), np.ravel(second), inner_kept, inner_summed
        out = np.empty((outer_kept.shape[1], inner_kept.shape[1]))
        tasks = -(-terms // _TERMS_A_TASK)

        def fill(rows: slice) -> None:
            _contract(*operands, outer_kept[:, rows].copy(), outer_summed, out[rows])

        def partial_sum(part: slice) -> Floats:
            partial = np.empty_like(out)
            _contract(*operands, outer_kept, outer_summed[:, part].copy(), partial)
            return partial

        # How the work is cut depends on its shape alone, so the thread count changes no bit.
        if len(out) >= min(tasks, 8):
            in_parallel(fill, spans(len(out), -(-len(out) // tasks)), self._threads)
        else:
            parts = spans(outer_summed.shape[1], -(-outer_summed.shape[1] // min(tasks, 64)))
            out = np.sum(in_parallel(partial_sum, parts, self._threads), axis=0)
        return out.reshape([sizes[variable] for variable in scope])


@kernel
def _contract(
    left: Floats,
    right: Floats,
    inner_kept: Ints,
    inner_summed: Ints,
    outer_kept: Ints,
    outer_summed: Ints,
    out: Floats,
) -> None:
    width, depth = inner_kept.shape[1], inner_summed.shape[1]
    for row in range(len(out)):
        for entry in range(width):
            out[row, entry] = 0.0
        for block in range(outer_summed.shape[1]):
            left_base = outer_kept[0, row] + outer_summed[0, block]
            right_base = outer_kept[1, row] + outer_summed[1, block]
            for term in range(depth):
                a, b = left_base + inner_summed[0, term], right_base + inner_summed[1, term]
                for entry in range(width):
                    product = left[a + inner_kept[0, entry]] * right[b + inner_kept[1, entry]]
                    out[row, entry] += product
