"""A vector of floats, one for each of several cases, for use inside kernels.

Numba's vectoriser is unreliable on indexed loads, so these spell the SIMD out. LLVM splits a
vector that is wider than the machine's. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Lanes = Any
"""A value of `LanesType`. It exists only in compiled code."""

_Typed = tuple[Any, Callable[..., Any]]
_DOUBLE, _INT32 = ir.DoubleType(), ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes{width}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(_DOUBLE, lanes.width))


register_model(LanesType)(_LanesModel)


def _instruction(define: Callable[..., _Typed]) -> Callable[..., Lanes]:
    return intrinsic(define)  # type: ignore[no-any-return]


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index], inbounds=True), pointee.as_pointer())


def _broadcast(builder: Any, scalar: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, width), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, width), None))


@_instruction
def zeros(_: Any, shape: Any) -> _Typed:
    """A zero for each item of the tuple `shape`, whose length is known when compiling."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(ir.VectorType(_DOUBLE, len(shape)), None)

    return LanesType(len(shape))(shape), generate


@_instruction
def filled(_: Any, value: Any, like: Any) -> _Typed:
    """`value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, args[0], like.width)

    return like(types.float64, like), generate


@_instruction
def load(_: Any, array: Any, index: Any, like: Any) -> _Typed:
    """The floats from `index` onwards, counting through a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], args[2].type)
        return builder.load(address, align=8)

    return like(array, types.int64, like), generate


@_instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> _Typed:
    """Write the floats from `index` onwards."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], args[2].type)
        builder.store(args[2], address, align=8)

    return types.void(array, types.int64, lanes), generate


@_instruction
def where_allowed(_: Any, codes: Any, index: Any, state: Any, lanes: Any) -> _Typed:
    """`lanes` where the codes from `index` onwards are `state` or blank, and zero elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = context.get_value_type(codes.dtype)
        vector = ir.VectorType(code, lanes.width)
        seen = builder.load(_address(context, builder, codes, args[0], args[1], vector), align=1)
        wanted = _broadcast(builder, builder.trunc(args[2], code), lanes.width)
        is_blank = builder.icmp_signed("<", seen, ir.Constant(vector, None))
        allowed = builder.or_(builder.icmp_signed("==", seen, wanted), is_blank)
        return builder.select(allowed, args[3], ir.Constant(args[3].type, None))

    return lanes(codes, types.int64, types.int64, lanes), generate


@_instruction
def multiply_add(_: Any, a: Any, b: Any, total: Any) -> _Typed:
    """`a * b + total`, as one instruction where the machine has it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 3)
        name = f"llvm.fmuladd.v{a.width}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return a(a, b, total), generate


def _define_operator(function: Callable[[Any, Any], Any], opcode: str) -> None:
    @_instruction
    def apply(_: Any, a: Any, b: Any) -> _Typed:
        return a(a, b), lambda context, builder, signature, args: getattr(builder, opcode)(*args)

    def choose(a: Any, b: Any) -> Callable[..., Lanes] | None:
        return (lambda a, b: apply(a, b)) if isinstance(a, LanesType) and a == b else None

    overload(function, strict=False)(choose)


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
