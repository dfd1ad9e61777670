"""How the kernels are compiled, and the few operations that numba lacks."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils

from mixdata import jit
from mixdata.jit import OPTIONS, intrinsic
from mixdata.lanes import address, call

POINTER = types.CPointer(types.float64)


def _once(kernel: Any) -> Any:
    """Keep numba from compiling another version of a kernel for each constant that it is called with."""

    def plain(kind: Any) -> Any:
        return types.Tuple([*map(plain, kind)]) if type(kind) is types.Tuple else types.unliteral(kind)

    template = kernel.get_call_template
    kernel.get_call_template = lambda args, named: template(tuple(map(plain, args)), named)
    return kernel


def inner(function: Any) -> Any:
    """Compile a function that only other kernels call."""
    options: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True}
    return _once(njit(**options)(function))


def entry(function: Any) -> Any:
    """Compile and cache a function that Python calls. It keeps the interpreter lock, to notice Ctrl-C."""
    return _once(jit.kernel(function, nogil=False))


@intrinsic
def at(_typing: Any, base: Any, offset: Any) -> Any:
    """A pointer `offset` numbers into a contiguous array, or past another pointer."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return address(context, builder, base, args[0], args[1], 1)

    return POINTER(base, types.intp), generate


@intrinsic
def allow_interrupt(_typing: Any) -> Any:
    """Run Python's signal handlers, and leave with their exception if one raises, as Ctrl-C's does."""

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        failed = call(builder, "PyErr_CheckSignals", ir.IntType(32))
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.void(), generate
