"""The two matrix products that all of training reduces to, each built on a tile held in registers.

BLAS is not used: a call costs more than a small network's whole product, and the rows to be multiplied are
formed a few at a time, in cache. Widths are multiples of LANES.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mixdata.jit import intrinsic
from mixdata.lanes import address, shuffle
from nnfaithful.training.kernels.compiler import POINTER, at, inner
from nnfaithful.training.kernels.simd import LANES, VECTOR_IR, multiply_add

_INDEX = ir.IntType(64)
_WIDE = LANES // 2  # vectors across a tile: 32 registers come with 8 lanes, and 16 with 4


def _vector_at(context: Any, builder: Any, pointer: Any, offset: Any) -> Any:
    return address(context, builder, POINTER, pointer, offset, LANES)


def _summed(builder: Any, stop: Any, step: int, count: int, factors: Callable[[Any], Any]) -> list[Any]:
    """Emit a loop that keeps `count` running sums of products, whose pairs `factors(index)` gives."""
    sums = [cgutils.alloca_once_value(builder, ir.Constant(VECTOR_IR, None)) for _ in range(count)]
    with cgutils.for_range_slice(builder, _INDEX(0), stop, _INDEX(step)) as (index, _):
        for slot, (a, b) in zip(sums, factors(index), strict=True):
            builder.store(multiply_add(builder, a, b, builder.load(slot)), slot)
    return [builder.load(slot) for slot in sums]


def _lane_totals(builder: Any, vectors: list[Any]) -> Any:
    """One vector whose lane j is the total of vectors[j]."""
    span = 1
    while len(vectors) > 1:
        low = [i - span + LANES if i & span else i for i in range(LANES)]
        halves = (low, [i + span for i in low])
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [builder.fadd(*(shuffle(builder, a, b, half) for half in halves)) for a, b in pairs]
        span *= 2
    return vectors[0]


def _dot_tile(rows: int) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        out, out_stride, a, b, stride, width = args

        def factors(index: Any) -> Any:
            def row(base: Any, number: int) -> Any:
                start = builder.gep(base, [builder.mul(stride, _INDEX(number))])
                return builder.load(_vector_at(context, builder, start, index), align=8)

            left = [row(a, i) for i in range(rows)]
            return ((x, y) for y in (row(b, j) for j in range(LANES)) for x in left)

        sums = _summed(builder, width, LANES, rows * LANES, factors)
        for i in range(rows):
            target = _vector_at(context, builder, out, builder.mul(out_stride, _INDEX(i)))
            builder.store(
                builder.fadd(builder.load(target, align=8), _lane_totals(builder, sums[i::rows])),
                target,
                align=8,
            )
        return context.get_dummy_value()

    signature = types.void(POINTER, types.intp, POINTER, POINTER, types.intp, types.intp)
    return intrinsic(lambda _typing, out, out_stride, a, b, stride, width: (signature, generate))


_dot_three, _dot_one = _dot_tile(3), _dot_tile(1)


@inner
def add_dots(out: Any, out_stride: int, a: Any, a_rows: int, b: Any, stride: int, width: int) -> None:
    """out[i, j] += a[i] . b[j], for `a_rows` rows of a and LANES rows of b."""
    whole = a_rows - a_rows % 3
    for i in range(0, whole, 3):
        _dot_three(at(out, i * out_stride), out_stride, at(a, i * stride), b, stride, width)
    for i in range(whole, a_rows):
        _dot_one(at(out, i * out_stride), out_stride, at(a, i * stride), b, stride, width)


def _mix_tile(rows: int, vectors: int) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        out, x, stride, terms, w, row_step, term_step, sign, keep = args
        columns = [_INDEX(v * LANES) for v in range(vectors)]

        def factors(term: Any) -> Any:
            line = builder.gep(x, [builder.mul(term, stride)])
            values = [builder.load(_vector_at(context, builder, line, column), align=8) for column in columns]
            first = builder.gep(w, [builder.mul(term, term_step)])
            weights = (
                builder.load(builder.gep(first, [builder.mul(row_step, _INDEX(i))])) for i in range(rows)
            )
            return ((weight, value) for weight in weights for value in values)

        sums = iter(_summed(builder, terms, 1, rows * vectors, factors))
        for i in range(rows):
            for column in columns:
                target = _vector_at(
                    context, builder, builder.gep(out, [builder.mul(stride, _INDEX(i))]), column
                )
                old = builder.select(keep, builder.load(target, align=8), ir.Constant(VECTOR_IR, None))
                builder.store(multiply_add(builder, next(sums), sign, old), target, align=8)
        return context.get_dummy_value()

    index = types.intp
    signature = types.void(
        POINTER, POINTER, index, index, POINTER, index, index, types.float64, types.boolean
    )
    return intrinsic(
        lambda _typing, out, x, stride, terms, w, row_step, term_step, sign, keep: (signature, generate)
    )


_mix_block, _mix_row = _mix_tile(4, _WIDE), _mix_tile(1, _WIDE)
_mix_column, _mix_one = _mix_tile(4, 1), _mix_tile(1, 1)
STRIP = _WIDE * LANES


@inner
def mix_rows(
    out: Any,
    rows: int,
    x: Any,
    terms: int,
    stride: int,
    width: int,
    w: Any,
    steps: Any,
    sign: float,
    keep: bool,
) -> None:
    """out[i] = (out[i] if keep) + sign * sum over k of w[i * steps[0] + k * steps[1]] * x[k]."""
    row_step, term_step = steps
    column = 0
    while column < width:
        wide = column + STRIP <= width
        source = at(x, column)
        i = 0
        while i < rows:
            target, weights, tall = at(out, i * stride + column), at(w, i * row_step), i + 4 <= rows
            if wide and tall:
                _mix_block(target, source, stride, terms, weights, row_step, term_step, sign, keep)
            elif wide:
                _mix_row(target, source, stride, terms, weights, row_step, term_step, sign, keep)
            elif tall:
                _mix_column(target, source, stride, terms, weights, row_step, term_step, sign, keep)
            else:
                _mix_one(target, source, stride, terms, weights, row_step, term_step, sign, keep)
            i += 4 if tall else 1
        column += STRIP if wide else LANES
