"""Counting 64 bits at once, for use inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORD = 64


def _define_add_bits(_: Any, sums: Any, at: Any, word: Any) -> tuple[Any, Any]:
    """Add a word's bits, lowest first, to the bytes of a C-ordered array from `at` onwards."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.IntType(8), WORD)
        data = context.make_array(sums)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())
        bits = builder.zext(builder.bitcast(args[2], ir.VectorType(ir.IntType(1), WORD)), vector)
        builder.store(builder.add(builder.load(address, align=1), bits), address, align=1)

    return types.void(sums, types.int64, types.uint64), generate


add_bits = intrinsic(_define_add_bits)
