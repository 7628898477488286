"""A vector of 32 floats for kernels, since numba does not vectorise the chart's loops by itself.

LLVM splits the vector into whatever registers the processor has. A scalar operand stands for 32 copies.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
MANTISSA_BITS = 23
SMALLEST_EXPONENT = -60.0
# numba gives its fastmath flags to operations that have none, and reassociation would undo rounding tricks.
FUSE_ONLY = ["contract"]


class Lanes(types.Type):
    """The numba type of the vector."""


lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    def vector(value: Any, kind: Any) -> Any:
        if kind == lanes:
            return value
        scalar = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, INTEGERS(0))

    return [vector(value, kind) for value, kind in zip(values, signature.args, strict=True)]


def _lowered(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *_vectors(context, builder, signature, values))


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda context: lambda a, b: lanes if lanes in (a, b) else None)
    lowered = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FUSE_ONLY))
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *kinds)(lowered)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), FLOATS.as_pointer())


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _polynomial(builder: Any, x: Any, function: Any, degree: int, domain: tuple[float, float]) -> Any:
    fit = np.polynomial.Chebyshev.interpolate(function, degree, domain).convert(kind=np.polynomial.Polynomial)
    highest, *rest = fit.coef.astype(np.float32)[::-1].tolist()
    value = FLOATS(highest)
    for coefficient in rest:
        value = builder.fadd(builder.fmul(value, x, flags=FUSE_ONLY), FLOATS(coefficient), flags=FUSE_ONLY)
    return value


def _exp2(builder: Any, x: Any) -> Any:
    x = _greater(builder, x, FLOATS(SMALLEST_EXPONENT))
    rounder = FLOATS(1.5 * 2**MANTISSA_BITS)  # Adding this leaves the nearest integer in the low bits.
    whole = builder.fadd(x, rounder, flags=FUSE_ONLY)
    fraction = builder.fsub(x, builder.fsub(whole, rounder, flags=FUSE_ONLY), flags=FUSE_ONLY)
    power = _polynomial(builder, fraction, np.exp2, 4, (-0.5, 0.5))
    exponent = builder.shl(builder.bitcast(whole, INTEGERS), INTEGERS(MANTISSA_BITS))
    return builder.bitcast(builder.add(builder.bitcast(power, INTEGERS), exponent), FLOATS)


def _log2(builder: Any, x: Any) -> Any:
    low = np.float32(0.5**0.5)  # x is split as 2^exponent times a number from √½ to √2.
    bits = builder.bitcast(x, INTEGERS)
    exponent = builder.ashr(builder.sub(bits, INTEGERS(int(low.view(np.int32)))), INTEGERS(MANTISSA_BITS))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, INTEGERS(MANTISSA_BITS))), FLOATS)
    offset = builder.fsub(mantissa, FLOATS(1.0))
    fraction = _polynomial(builder, offset, lambda t: np.log2(1 + t), 5, (float(low) - 1, 2 * float(low) - 1))
    return builder.fadd(fraction, builder.sitofp(exponent, FLOATS))


def _total(builder: Any, x: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), FLOATS])
    reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
    return builder.call(reduce, [ir.FloatType()(0), x], fastmath=["reassoc"])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """array[index : index + WIDTH], of a flat float32 array."""
    return lanes(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def splat(typing: Any, x: Any) -> Any:
    return lanes(x), _lowered(lambda builder, x: x)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return lanes(a, b), _lowered(_greater)


@intrinsic
def zero_below(typing: Any, x: Any, least: Any) -> Any:
    return lanes(x, least), _lowered(lambda b, x, least: b.select(b.fcmp_ordered(">", x, least), x, FLOATS(0.0)))


@intrinsic
def exp2(typing: Any, x: Any) -> Any:
    """2^x to five digits, for x below 127. It is never less than 2^SMALLEST_EXPONENT."""
    return lanes(x), _lowered(_exp2)


@intrinsic
def log2(typing: Any, x: Any) -> Any:
    """The logarithm to 2e-5, of a positive x."""
    return lanes(x), _lowered(_log2)


@intrinsic
def total(typing: Any, x: Any) -> Any:
    return types.float32(x), _lowered(_total)


@intrinsic
def first(typing: Any, x: Any) -> Any:
    return types.float32(x), _lowered(lambda builder, x: builder.extract_element(x, ir.IntType(32)(0)))
