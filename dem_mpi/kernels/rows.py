"""Moving between rows of eight float32, one a sphere, and eight columns of sixteen lanes.

A contact reads two spheres from anywhere in memory, so a sphere's values share a row that loads at once.
The arithmetic wants one quantity in all lanes. Three rounds of shuffles turn either into the other.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from dem_mpi.kernels.lanes import FLOATS, WIDTH
from mixdata.jit import intrinsic
from mixdata.lanes import INT32, address, shuffle

ROW = 8
_COLUMNS = types.UniTuple(FLOATS, ROW)


def _to_columns(builder: Any, vectors: list[Any]) -> list[Any]:
    for _ in range(3):
        couples = list(zip(vectors[::2], vectors[1::2], strict=True))
        vectors = [shuffle(builder, a, b, range(odd, 2 * WIDTH, 2)) for odd in (0, 1) for a, b in couples]
    return vectors


def _to_rows(builder: Any, vectors: list[Any]) -> list[Any]:
    zips = [[start + k // 2 + WIDTH * (k % 2) for k in range(WIDTH)] for start in (0, ROW)]
    for _ in range(3):
        couples = zip(vectors[: ROW // 2], vectors[ROW // 2 :], strict=True)
        vectors = [shuffle(builder, a, b, picks) for a, b in couples for picks in zips]
    return vectors


def _signs(builder: Any, signs: Any, count: int) -> Any:
    vector = ir.Constant(ir.VectorType(ir.FloatType(), count), ir.Undefined)
    for k in range(count):
        sign = builder.fptrunc(builder.extract_value(signs, k % ROW), ir.FloatType())
        vector = builder.insert_element(vector, sign, INT32(k))
    return vector


def _indexed_row(context: Any, builder: Any, signature: Any, values: Any, place: int) -> Any:
    """A pointer to row `members.flat[offset + place]`, for the arguments (rows, members, offset, ...)."""
    rows, members, offset = values[:3]
    slot = address(context, builder, signature.args[1], members, builder.add(offset, offset.type(place)), 1)
    start = builder.mul(builder.zext(builder.load(slot), offset.type), offset.type(ROW))
    return address(context, builder, signature.args[0], rows, start, ROW)


def _consecutive_rows(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    rows, first = values[:2]
    start = builder.mul(first, first.type(ROW))
    offsets = (builder.add(start, first.type(k * WIDTH)) for k in range(ROW))
    return [address(context, builder, signature.args[0], rows, offset, WIDTH) for offset in offsets]


@intrinsic
def load_rows(_: Any, rows: Any, first: Any) -> Any:
    """The columns of `rows[first:first + 16]`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [builder.load(at, align=4) for at in _consecutive_rows(context, builder, signature, values)]
        return context.make_tuple(builder, _COLUMNS, _to_columns(builder, vectors))

    return _COLUMNS(rows, types.intp), lower


@intrinsic
def store_rows(_: Any, rows: Any, first: Any, columns: Any) -> Any:
    """The reverse of `load_rows`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _to_rows(builder, cgutils.unpack_tuple(builder, values[2]))
        for vector, at in zip(vectors, _consecutive_rows(context, builder, signature, values), strict=True):
            builder.store(vector, at, align=4)

    return types.void(rows, types.intp, _COLUMNS), lower


@intrinsic
def gather_pairs(_: Any, rows: Any, members: Any, offset: Any, signs: Any) -> Any:
    """The columns of `rows[second] + signs * rows[first]` for sixteen pairs.

    From flat index `offset`, `members` lists sixteen first members and then their second members.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def two_rows(place: int) -> Any:
            pointers = (_indexed_row(context, builder, signature, values, place + k) for k in (0, 1))
            low, high = (builder.load(pointer, align=4) for pointer in pointers)
            return shuffle(builder, low, high, range(WIDTH))

        factor = _signs(builder, values[3], WIDTH)
        vectors = [
            builder.fadd(two_rows(WIDTH + k), builder.fmul(factor, two_rows(k))) for k in range(0, WIDTH, 2)
        ]
        return context.make_tuple(builder, _COLUMNS, _to_columns(builder, vectors))

    return _COLUMNS(rows, members, types.intp, signs), lower


@intrinsic
def scatter_pairs(_: Any, rows: Any, members: Any, offset: Any, signs: Any, columns: Any) -> Any:
    """Add each pair's values to `rows[second]` and, times `signs`, to `rows[first]`, in pair order."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor = _signs(builder, values[3], ROW)
        vectors = _to_rows(builder, cgutils.unpack_tuple(builder, values[4]))
        for pair in range(WIDTH):
            start = ROW * (pair % 2)
            row = shuffle(builder, vectors[pair // 2], vectors[pair // 2], range(start, start + ROW))
            for place, change in ((pair, builder.fmul(factor, row)), (WIDTH + pair, row)):
                at = _indexed_row(context, builder, signature, values, place)
                builder.store(builder.fadd(builder.load(at, align=4), change), at, align=4)

    return types.void(rows, members, types.intp, signs, _COLUMNS), lower
