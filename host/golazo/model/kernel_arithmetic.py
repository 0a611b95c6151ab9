"""Faster machine code for three of Numba's operators, with equal results for finite values."""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.cpython.numbers import int_floordiv_impl, real_mod_impl
from numba.extending import lower_builtin


@lower_builtin(operator.mul, numba.complex128, numba.complex128)  # type: ignore[untyped-decorator]
@lower_builtin(operator.imul, numba.complex128, numba.complex128)  # type: ignore[untyped-decorator]
def _lower_complex_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit (a + bi)(c + di) inline, since kernels use complex numbers as 2D vectors.

    Numba's own product also recovers infinite results from NaN, which makes it too large to be inlined. It
    converts a real factor to a complex one, so the terms with a constant zero are omitted.
    """
    a, b, c, d = (builder.extract_value(argument, part) for argument in arguments for part in (0, 1))
    real = builder.fsub(_multiply(builder, a, c, -0.0), _multiply(builder, b, d, 0.0))
    imaginary = builder.fadd(_multiply(builder, a, d, -0.0), _multiply(builder, b, c, -0.0))
    return builder.insert_value(builder.insert_value(arguments[0], real, 0), imaginary, 1)


def _multiply(builder: Any, left: Any, right: Any, identity: float) -> Any:
    """Emit `left * right`, or the sum's `identity` if the optimizer finds that a factor is always zero."""
    function_type = ir.FunctionType(ir.IntType(1), [ir.DoubleType()])
    is_constant = cgutils.get_or_insert_function(builder.module, function_type, "llvm.is.constant.f64")
    is_left_zero, is_right_zero = (
        builder.and_(builder.call(is_constant, [factor]), builder.fcmp_ordered("==", factor, factor.type(0)))
        for factor in (left, right)
    )
    is_zero = builder.or_(is_left_zero, is_right_zero)
    return builder.select(is_zero, left.type(identity), builder.fmul(left, right))


@lower_builtin(operator.mod, numba.float64, numba.float64)  # type: ignore[untyped-decorator]
def _lower_float_modulo(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Skip the call of `fmod` if the dividend is already in range, as most angles are."""
    dividend, divisor = arguments
    result = cgutils.alloca_once_value(builder, dividend)
    is_positive = builder.fcmp_ordered(">", dividend, dividend.type(0))
    is_in_range = builder.and_(is_positive, builder.fcmp_ordered("<", dividend, divisor))
    with builder.if_then(builder.not_(is_in_range), likely=False):
        builder.store(real_mod_impl(context, builder, signature, arguments), result)
    return builder.load(result)


@lower_builtin(operator.floordiv, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _lower_floor_division(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Divide by a positive divisor without a remainder or a branch on the sign: `x // d == ~(~x // d)`."""
    dividend, divisor = arguments
    result = cgutils.alloca_once(builder, dividend.type)
    with builder.if_else(builder.icmp_signed(">", divisor, divisor.type(0)), likely=True) as (fast, general):
        with fast:
            sign_mask = builder.ashr(dividend, dividend.type(dividend.type.width - 1))
            quotient = builder.udiv(builder.xor(dividend, sign_mask), divisor)
            builder.store(builder.xor(quotient, sign_mask), result)
        with general:
            builder.store(int_floordiv_impl(context, builder, signature, arguments), result)
    return builder.load(result)
