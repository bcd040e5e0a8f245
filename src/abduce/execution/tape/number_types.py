"""The two kinds of number that a kernel can work in, each as a vector with a lane for a case.

Their methods write the LLVM instructions behind the operations of `lanes`.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

Builder = Any
Value = Any

_FRACTION_BITS, _BIAS = 52, 1023
_EXPONENT_OF_ZERO = -(2**40)
_HEADROOM = 64  # Bits by which a float is raised first, so that none is subnormal.
_MOST_PLAIN_EXPONENT = 900  # Sums of such numbers are still finite.


class PlainLanes(types.Type):  # type: ignore[misc]
    """Ordinary floats."""

    words = 1
    """The floats of memory that one number takes."""

    def __init__(self, width: int) -> None:
        self.width, self.floats = width, ir.VectorType(ir.DoubleType(), width)
        super().__init__(name=f"{type(self).__name__}{width}")

    @property
    def layout(self) -> Any:
        return self.floats

    def of(self, builder: Builder, floats: Value) -> Value:
        return floats

    def plain(self, builder: Builder, number: Value) -> Value:
        return number

    def log(self, builder: Builder, number: Value) -> Value:
        return self._call(builder, "log", number)

    def stored(self, builder: Builder, number: Value) -> Value:
        """The form in which a number may be multiplied."""
        return number

    def where(self, builder: Builder, condition: Value, number: Value) -> Value:
        return builder.select(condition, number, self.floats(0))

    def add(self, builder: Builder, a: Value, b: Value) -> Value:
        return builder.fadd(a, b)

    def multiply_add(self, builder: Builder, a: Value, b: Value, total: Value) -> Value:
        return self._call(builder, "fmuladd", a, b, total)

    def ratio(self, builder: Builder, a: Value, b: Value) -> Value:
        return builder.select(self._is_positive(builder, b), builder.fdiv(a, b), self.floats(0))

    def _is_positive(self, builder: Builder, floats: Value) -> Value:
        return builder.fcmp_ordered(">", floats, self.floats(0))

    def _call(self, builder: Builder, name: str, *floats: Value) -> Value:
        kind = ir.FunctionType(self.floats, [self.floats] * len(floats))
        name = f"llvm.{name}.v{self.width}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), floats)


class WideLanes(PlainLanes):
    """A float times a power of two, which never underflows. A stored float is 0, or from 1 to 2."""

    words = 2

    def __init__(self, width: int) -> None:
        self._ints = ir.VectorType(ir.IntType(64), width)
        super().__init__(width)

    @property
    def layout(self) -> Any:
        return ir.LiteralStructType([self.floats, self._ints])

    def of(self, builder: Builder, floats: Value) -> Value:
        raised = builder.fmul(floats, self.floats(2.0**_HEADROOM))
        return self.stored(builder, self._joined(builder, raised, self._ints(-_HEADROOM)))

    def plain(self, builder: Builder, number: Value) -> Value:
        mantissa, exponent = cgutils.unpack_tuple(builder, self.stored(builder, number), 2)
        exponent = self._extreme(builder, "<", exponent, self._ints(_MOST_PLAIN_EXPONENT))
        return self._scaled(builder, mantissa, exponent)

    def log(self, builder: Builder, number: Value) -> Value:
        mantissa, exponent = cgutils.unpack_tuple(builder, number, 2)
        power, rest = builder.sitofp(exponent, self.floats), super().log(builder, mantissa)
        return super().multiply_add(builder, power, self.floats(math.log(2)), rest)

    def stored(self, builder: Builder, number: Value) -> Value:
        mantissa, exponent = cgutils.unpack_tuple(builder, number, 2)
        bits = builder.lshr(builder.bitcast(mantissa, self._ints), self._ints(_FRACTION_BITS))
        excess = builder.sub(bits, self._ints(_BIAS))
        parts = self._scaled(builder, mantissa, builder.neg(excess)), builder.add(exponent, excess)
        is_positive = self._is_positive(builder, mantissa)
        return self.where(builder, is_positive, self._joined(builder, *parts))

    def where(self, builder: Builder, condition: Value, number: Value) -> Value:
        mantissa, exponent = cgutils.unpack_tuple(builder, number, 2)
        exponent = builder.select(condition, exponent, self._ints(_EXPONENT_OF_ZERO))
        return self._joined(builder, super().where(builder, condition, mantissa), exponent)

    def add(self, builder: Builder, a: Value, b: Value) -> Value:
        parts = [cgutils.unpack_tuple(builder, number, 2) for number in (a, b)]
        top = self._extreme(builder, ">", parts[0][1], parts[1][1])
        aligned = (self._scaled(builder, floats, builder.sub(own, top)) for floats, own in parts)
        return self._joined(builder, builder.fadd(*aligned), top)

    def multiply_add(self, builder: Builder, a: Value, b: Value, total: Value) -> Value:
        (x, i), (y, j) = (cgutils.unpack_tuple(builder, number, 2) for number in (a, b))
        product = self._joined(builder, builder.fmul(x, y), builder.add(i, j))
        return self.add(builder, product, total)

    def ratio(self, builder: Builder, a: Value, b: Value) -> Value:
        (x, i), (y, j) = (cgutils.unpack_tuple(builder, number, 2) for number in (a, b))
        quotient = self._joined(builder, super().ratio(builder, x, y), builder.sub(i, j))
        return self.stored(builder, quotient)

    def _scaled(self, builder: Builder, floats: Value, exponent: Value) -> Value:
        """The floats times two to these powers, which are at most 1023. Far below, it is zero."""
        biased = builder.add(exponent, self._ints(_BIAS))
        bits = self._extreme(builder, ">", biased, self._ints(0))
        power = builder.bitcast(builder.shl(bits, self._ints(_FRACTION_BITS)), self.floats)
        return builder.fmul(floats, power)

    def _extreme(self, builder: Builder, comparison: str, a: Value, b: Value) -> Value:
        return builder.select(builder.icmp_signed(comparison, a, b), a, b)

    def _joined(self, builder: Builder, mantissa: Value, exponent: Value) -> Value:
        return cgutils.make_anonymous_struct(builder, [mantissa, exponent])


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: PlainLanes) -> None:
        super().__init__(manager, lanes, lanes.layout)


register_model(PlainLanes)(_Model)
register_model(WideLanes)(_Model)
