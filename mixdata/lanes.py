"""A numba type for several numbers that the processor handles at once.

LLVM maps it to whatever vector registers exist. Every lane gets plain IEEE arithmetic, so a value does
not depend on its lane or on the processor. `where`, `sqrt`, `larger` and `smaller` also take scalars,
which lets one formula serve both.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mixdata.jit import intrinsic

INT32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, scalar: Any, width: int) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(name=f"Lanes({scalar} x {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.scalar).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def shuffle(builder: Any, left: Any, right: Any, picks: Any) -> Any:
    """The elements `picks` of two LLVM vectors laid end to end."""
    picks = list(picks)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(INT32, len(picks)), picks))


def spread(builder: Any, value: Any, width: int) -> Any:
    """An LLVM scalar in every lane."""
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, value, INT32(0)), empty, [0] * width)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call an external function, such as one of LLVM's own."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _as(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """`value` as type `wanted`; a scalar is repeated in every lane."""
    if isinstance(given, Lanes):
        return value
    if not isinstance(wanted, Lanes):
        return context.cast(builder, value, given, wanted)
    return spread(builder, context.cast(builder, value, given, wanted.scalar), wanted.width)


def _common(*operands: Any) -> Any:
    """The type in which operands are combined: that of the lanes among them, or else of the first."""
    return next((operand for operand in operands if isinstance(operand, Lanes)), operands[0])


def _define(operation: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    @type_callable(operation)
    def infer(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            lanes = {operand for operand in (left, right) if isinstance(operand, Lanes)}
            if len(lanes) != 1:
                return None
            return Lanes(types.boolean, lanes.pop().width) if compares else lanes.pop()

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _common(*signature.args)
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_as(context, builder, *operand, lanes) for operand in operands))

    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *operands)(lower)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_define(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    result = _common(chosen, otherwise)
    if isinstance(condition, Lanes) and not isinstance(result, Lanes):
        result = Lanes(result, condition.width)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (_as(context, builder, values[k], signature.args[k], result) for k in (1, 2))
        return builder.select(values[0], *options)

    return result(condition, chosen, otherwise), lower


def _extreme(comparison: str) -> Any:
    def choose(_: Any, left: Any, right: Any) -> Any:
        result = _common(left, right)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            a, b = (_as(context, builder, values[k], signature.args[k], result) for k in (0, 1))
            return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

        return result(left, right), lower

    return intrinsic(choose)


larger, smaller = _extreme(">"), _extreme("<")


def _elementwise(name: str) -> Any:
    def apply(_: Any, value: Any) -> Any:
        many = isinstance(value, Lanes)
        suffix = f"v{value.width}f{value.scalar.bitwidth}" if many else f"f{value.bitwidth}"

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return call(builder, f"llvm.{name}.{suffix}", values[0].type, values[0])

        return value(value), lower

    return intrinsic(apply)


sqrt, absolute, rint = _elementwise("sqrt"), _elementwise("fabs"), _elementwise("rint")


def _conversion(scalar: Any, emit: Callable[..., Any]) -> Any:
    def convert(_: Any, value: Any) -> Any:
        result = Lanes(scalar, value.width)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, values[0], context.get_value_type(result))

        return result(value), lower

    return intrinsic(convert)


widen = _conversion(types.float64, ir.IRBuilder.fpext)
narrow = _conversion(types.float32, ir.IRBuilder.fptrunc)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of all lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for level in range(lanes.width.bit_length() - 1):
            partners = (lane ^ 2**level for lane in range(lanes.width))
            vector = builder.fadd(vector, shuffle(builder, vector, vector, partners))
        return builder.extract_element(vector, INT32(0))

    return lanes.scalar(lanes), lower


def address(context: Any, builder: Any, kind: Any, base: Any, offset: Any, count: int) -> Any:
    """An LLVM pointer to `count` elements, `offset` elements into a contiguous array or past a pointer."""
    data = base if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, base).data
    element = context.get_data_type(kind.dtype)
    target = element if count == 1 else ir.VectorType(element, count)
    return builder.bitcast(builder.gep(data, [offset]), target.as_pointer())


def makers(width: int) -> tuple[Any, Any]:
    """`load` and `repeat`, with which kernels make lanes of this width."""

    def load(_: Any, base: Any, offset: Any) -> Any:
        """The elements from flat index `offset`. Bounds are not checked."""

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(address(context, builder, base, values[0], values[1], width), align=4)

        return Lanes(base.dtype, width)(base, types.intp), lower

    def repeat(_: Any, value: Any) -> Any:
        """`value` in every lane."""

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return spread(builder, values[0], width)

        return Lanes(value, width)(value), lower

    return intrinsic(load), intrinsic(repeat)


@intrinsic
def store(_: Any, base: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], address(context, builder, base, values[0], values[1], lanes.width), align=4)

    fits = isinstance(lanes, Lanes) and lanes.scalar == base.dtype
    return (types.void(base, types.intp, lanes), lower) if fits else None
