"""A vector of numbers, one for each of several cases, for use inside kernels.

Numba's vectoriser is unreliable on indexed loads, so these spell the SIMD out. LLVM splits a
vector that is wider than the machine's. No index is checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from abduce.execution.tape.number_types import PlainLanes, WideLanes

Lanes = Any
"""A value of one of the `number_types`. It exists only in compiled code."""

Shape = tuple[float, ...]
"""A tuple with an item for each lane, whose type tells the compiler what numbers to work in."""

_Typed = tuple[Any, Callable[..., Any]]
_INT32 = ir.IntType(32)


def shape_of(lanes: int, is_wide: bool = False) -> Shape:
    return (0.0 if is_wide else 0,) * lanes


def _instruction(define: Callable[..., _Typed]) -> Callable[..., Lanes]:
    return intrinsic(define)  # type: ignore[no-any-return]


def _applying(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, args: method(builder, *args)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index], inbounds=True), pointee.as_pointer())


def _broadcast(builder: Any, scalar: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, width), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, width), None))


@_instruction
def zeros(_: Any, shape: Any) -> _Typed:
    kind = (WideLanes if isinstance(shape[0], types.Float) else PlainLanes)(len(shape))
    return kind(shape), _applying(lambda builder, _: kind.of(builder, kind.floats(0)))


@_instruction
def filled(_: Any, value: Any, like: Any) -> _Typed:
    """`value` in every lane."""

    def generate(builder: Any, scalar: Any, _: Any) -> Any:
        return like.of(builder, _broadcast(builder, scalar, like.width))

    return like(types.float64, like), _applying(generate)


@_instruction
def converted(_: Any, floats: Any, like: Any) -> _Typed:
    """Plain floats as the kind of number that `like` is."""
    return like(floats, like), _applying(lambda builder, given, _: like.of(builder, given))


@_instruction
def plain(_: Any, lanes: Any) -> _Typed:
    """The nearest plain floats."""
    return PlainLanes(lanes.width)(lanes), _applying(lanes.plain)


@_instruction
def logarithm(_: Any, lanes: Any) -> _Typed:
    """Natural logarithms, as plain floats."""
    return PlainLanes(lanes.width)(lanes), _applying(lanes.log)


@_instruction
def load(_: Any, array: Any, index: Any, like: Any) -> _Typed:
    """The numbers from number `index` onwards, counting through a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.mul(args[1], args[1].type(like.words))
        return builder.load(_address(context, builder, array, args[0], place, like.layout), align=8)

    return like(array, types.int64, like), generate


@_instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> _Typed:
    """Write the numbers from number `index` onwards."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.mul(args[1], args[1].type(lanes.words))
        address = _address(context, builder, array, args[0], place, lanes.layout)
        builder.store(lanes.stored(builder, args[2]), address, align=8)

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
        return lanes.where(builder, allowed, args[3])

    return lanes(codes, types.int64, types.int64, lanes), generate


@_instruction
def add(_: Any, a: Any, b: Any) -> _Typed:
    return a(a, b), _applying(a.add)


@_instruction
def multiply_add(_: Any, a: Any, b: Any, total: Any) -> _Typed:
    """`a * b + total`, as one instruction where the machine has it."""
    return a(a, b, total), _applying(a.multiply_add)


@_instruction
def ratio(_: Any, a: Any, b: Any) -> _Typed:
    """`a / b`, or zero where `b` is."""
    return a(a, b), _applying(a.ratio)
