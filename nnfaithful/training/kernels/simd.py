"""The lanes of training: as many doubles as the processor's registers hold, and their exponential."""

import math
from typing import Any

from llvmlite import binding, ir
from numba import config

from mixdata.jit import inline, intrinsic
from mixdata.lanes import call, larger, makers, smaller, spread

_CHOSEN = vars(config)["CPU_FEATURES"]  # None unless the user has told numba which processor to compile for
LANES = 8 if "+avx512f" in (binding.get_host_cpu_features().flatten() if _CHOSEN is None else _CHOSEN) else 4
VECTOR_IR = ir.VectorType(ir.DoubleType(), LANES)
_WORDS_IR = ir.VectorType(ir.IntType(64), LANES)
load, repeat = makers(LANES)


def multiply_add(builder: Any, *operands: Any) -> Any:
    """a * b + c, of LLVM vectors, LLVM scalars and Python floats."""
    values = [ir.DoubleType()(value) if isinstance(value, float) else value for value in operands]
    vectors = [value if value.type == VECTOR_IR else spread(builder, value, LANES) for value in values]
    return call(builder, f"llvm.fmuladd.v{LANES}f64", VECTOR_IR, *vectors)


@inline
def clip(x: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""
    return smaller(high, larger(low, x))


def _emit_exp(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (x,) = values
    rounder = 1.5 * 2.0**52 + 1023  # adding it leaves round(x / ln 2), biased as an exponent, in the low bits
    biased = multiply_add(builder, x, 1 / math.log(2), rounder)
    twos = builder.fsub(biased, ir.Constant(VECTOR_IR, [rounder] * LANES))
    rest = multiply_add(builder, twos, -0.6931471803691238, x)  # ln 2 in two parts, the first exact
    rest = multiply_add(builder, twos, -1.9082149292705877e-10, rest)
    square = builder.fmul(rest, rest)
    even, odd = 1 / math.factorial(12), 1 / math.factorial(13)  # two chains halve the series' latency
    for power in range(10, 0, -2):
        even = multiply_add(builder, even, square, 1 / math.factorial(power))
        odd = multiply_add(builder, odd, square, 1 / math.factorial(power + 1))
    series = multiply_add(builder, multiply_add(builder, odd, rest, even), square, rest)
    exponent = builder.shl(builder.bitcast(biased, _WORDS_IR), ir.Constant(_WORDS_IR, [52] * LANES))
    scale = builder.bitcast(exponent, VECTOR_IR)
    return multiply_add(builder, series, scale, scale)


@intrinsic
def _exp_in_range(_: Any, x: Any) -> Any:
    return x(x), _emit_exp


@inline
def exp(x: Any) -> Any:
    """Correct to the last place or so; it saturates where a double would overflow."""
    return _exp_in_range(clip(x, -708.0, 709.0))
