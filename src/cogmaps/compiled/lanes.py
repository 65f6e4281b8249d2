"""Sixteen numbers at once, for compiled code.

LLVM maps them onto whatever vector registers the processor has (AVX-512, AVX2, NEON), so the hot
loops do not depend on its guesses about what to vectorise. Arithmetic and comparisons work as on
numbers; a scalar operand is spread over the lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from cogmaps.compiled.shortcuts import element_address

LANES = 16
_INDEX = ir.IntType(32)


def padded(count: int) -> int:
    """The least multiple of `LANES` that holds `count`."""
    return -(-count // LANES) * LANES


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.dtype).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, LANES))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, LANES), picks))


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), _INDEX(0))
    return _shuffle(builder, first, empty, [0] * LANES)


def _common(operands: Any) -> Any:
    found = {operand for operand in operands if isinstance(operand, Lanes)}
    return found.pop() if len(found) == 1 else None


def _define(functions: tuple[Any, ...], emit: Callable[..., Any], *, compares: bool = False) -> None:
    class Template(AbstractTemplate):
        def generic(self, operands: Any, keywords: Any) -> Any:
            lanes = _common(operands) if len(operands) == 2 else None
            return lanes and (Lanes(types.boolean) if compares else lanes)(*operands)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, _common(signature.args)) for pair in pairs))

    for function in functions:
        infer_global(function)(Template)
        for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
            lower_builtin(function, *operands)(lower)


FUSED = (
    "contract",
)  # lets a multiply and an add become one instruction; NaN and infinity keep their meaning
_define((operator.add, operator.iadd), lambda builder, a, b: builder.fadd(a, b, flags=FUSED))
_define((operator.sub, operator.isub), lambda builder, a, b: builder.fsub(a, b, flags=FUSED))
_define((operator.mul, operator.imul), lambda builder, a, b: builder.fmul(a, b, flags=FUSED))
_define((operator.truediv,), lambda builder, a, b: builder.fdiv(a, b))
_define((operator.lt,), lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_define((operator.gt,), lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)
_define((operator.eq,), lambda builder, a, b: builder.fcmp_ordered("==", a, b), compares=True)
_define((max,), lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define((min,), lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args[:2]
    assert array_type.layout == "C"
    index = (
        cgutils.unpack_tuple(builder, values[1]) if isinstance(index_type, types.BaseTuple) else values[1:2]
    )
    item = element_address(builder, values[0], index, from_end=False)
    return builder.bitcast(item, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]` and run along the last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4)

    return Lanes(array.dtype)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes, or one number spread over them, from `array[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _spread(context, builder, values[2], lanes, Lanes(array.dtype))
        builder.store(value, _pointer(context, builder, signature, values), align=4)

    return (types.void(array, index, lanes), generate) if _common([lanes, Lanes(array.dtype)]) else None


def _converter(dtype: Any, instruction: str) -> Any:
    @intrinsic
    def convert(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if isinstance(value, Lanes):
                return getattr(builder, instruction)(values[0], context.get_value_type(Lanes(dtype)))
            return _spread(context, builder, values[0], value, Lanes(dtype))

        return Lanes(dtype)(value), generate

    return convert


# Each spreads a number, or converts lanes of the other precision.
singles = _converter(types.float32, "fptrunc")
doubles = _converter(types.float64, "fpext")


@intrinsic
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, `yes` if the condition holds and otherwise `no`."""
    lanes = _common([yes, no])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (
            _spread(context, builder, values[1], yes, lanes),
            _spread(context, builder, values[2], no, lanes),
        )
        return builder.select(values[0], *options)

    return lanes(condition, yes, no), generate


def _reducer(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(_: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = values[0]
            for step in (8, 4, 2, 1):
                swapped = _shuffle(builder, value, value, [lane ^ step for lane in range(LANES)])
                value = combine(builder, value, swapped)
            return builder.extract_element(value, _INDEX(0))

        return lanes.dtype(lanes), generate

    return reduce


total = _reducer(lambda builder, a, b: builder.fadd(a, b))
largest = _reducer(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic(prefer_literal=True)
def registers(_: Any, count: Any, fill: Any) -> Any:
    """`count` (a constant) copies of the lanes `fill`, to index like a list. They stay off the heap."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slots = cgutils.alloca_once(builder, values[1].type, size=max(count.literal_value, 1))
        for slot in range(count.literal_value):
            builder.store(values[1], builder.gep(slots, [_INDEX(slot)]))
        return slots

    return types.CPointer(fill)(count, fill), generate


@intrinsic
def transpose(_: Any, square: Any) -> Any:
    """Swap rows and lanes of `LANES` registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        slots = [builder.gep(values[0], [_INDEX(row)]) for row in range(LANES)]
        rows = [builder.load(slot) for slot in slots]
        for bit in (1, 2, 4, 8):  # swap that bit of the row's number with the same bit of the lane's
            lower = [LANES + lane - bit if lane & bit else lane for lane in range(LANES)]
            upper = [pick + bit for pick in lower]
            rows = [
                _shuffle(builder, rows[row & ~bit], rows[row | bit], upper if row & bit else lower)
                for row in range(LANES)
            ]
        for row, slot in zip(rows, slots, strict=True):
            builder.store(row, slot)

    return types.void(square), generate
