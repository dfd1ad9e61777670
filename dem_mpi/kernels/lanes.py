"""The sixteen lanes of a step, and the ways to reach memory that only these kernels need."""

from typing import Any

from llvmlite import ir
from numba import types

from mixdata.jit import intrinsic
from mixdata.lanes import INT32, Lanes, address, call, makers

WIDTH = 16
FLOATS = Lanes(types.float32, WIDTH)
load, repeat = makers(WIDTH)


@intrinsic
def store_where(_: Any, array: Any, offset: Any, lanes: Any, mask: Any) -> Any:
    """Store the int32 lanes that `mask` picks side by side, and return how many they are."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = address(context, builder, array, values[0], values[1], 1)
        call(builder, f"llvm.masked.compressstore.v{WIDTH}i32", ir.VoidType(), values[2], target, values[3])
        picked = builder.ctpop(builder.bitcast(values[3], ir.IntType(WIDTH)))
        return builder.zext(picked, context.get_value_type(types.intp))

    return types.intp(array, types.intp, lanes, mask), lower


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line at flat index `offset`, which may lie outside the array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = builder.bitcast(
            address(context, builder, array, values[0], values[1], 1), ir.IntType(8).as_pointer()
        )
        call(builder, "llvm.prefetch.p0", ir.VoidType(), target, INT32(0), INT32(3), INT32(1))

    return types.void(array, types.intp), lower
