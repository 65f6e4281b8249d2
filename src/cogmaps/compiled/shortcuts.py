"""Shorter ways through Numba for arithmetic, indexing and `range`, which are nearly all of our compiled code.

Compiling takes time in proportion to the instructions that Numba writes for LLVM. Its own ways are general,
and write several times as many. These change how long compiling takes, and not what the code does.
"""

import copy
import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.extending import models, register_model

# The members of Numba's structs for an array, and for an iterator over a range.
N_ITEMS, ITEM_SIZE, DATA, SHAPE, STRIDES = range(2, 7)
_NEXT, _STEP, _LEFT = 0, 2, 3
_ZERO, _ONE = ir.IntType(64)(0), ir.IntType(64)(1)
_COMMON = {bool, len, max, min, range, *filter(callable, vars(operator).values())}
_signatures: dict[Any, Any] = {}


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Float | types.Boolean)


def _is_element(array: Any, index: Any) -> bool:
    """Whether the index picks one number of a contiguous array."""
    indices = index if isinstance(index, types.BaseTuple) else [index]
    return (
        type(array) is types.Array
        and (array.layout, array.aligned, array.ndim) == ("C", True, len(indices))
        and array.ndim > 0
        and _is_number(array.dtype)
        and all(types.unliteral(each) == types.intp for each in indices)
    )


def element_address(builder: Any, array: Any, places: list[Any], *, from_end: bool) -> Any:
    """Of a contiguous array's element. With `from_end`, negative places count back, as in Python."""
    offset = None
    for axis, place in enumerate(places):
        length = builder.extract_value(array, (SHAPE, axis))
        if from_end:
            place = builder.select(cgutils.is_neg_int(builder, place), builder.add(length, place), place)
        offset = builder.add(builder.mul(offset, length), place) if axis else place
    return builder.gep(builder.extract_value(array, DATA), [offset])


class _Remembering(types.Function):
    """It remembers its result types. Numba would try dozens of candidates again for every `+` and `[]`."""

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        if not keywords and (known := _signatures.get((self, *arguments))):
            return known
        signature = super().get_call_type(context, arguments, keywords)
        # Otherwise it is written in Python, and compiled with each caller's options.
        if not keywords and self.get_impl_key(signature) is self.typing_key:
            _signatures[self, *arguments] = signature
        return signature


register_model(_Remembering)(models.OpaqueModel)


@functools.cache
def remembering_types(typing_context: Any) -> Any:
    """A copy of Numba's typing context, in which operators and the commonest functions are `_Remembering`."""

    def resolve_value_type(value: Any) -> Any:
        kind = typing_context.resolve_value_type(value)
        if type(kind) is types.Function and value in _COMMON:
            return _Remembering(kind.templates)
        return kind

    changed = copy.copy(typing_context)
    changed.resolve_value_type = resolve_value_type
    return changed


class _Lower(Lower):
    """Numba's writer of instructions. Whatever has no short way here is left to it."""

    def init(self) -> None:
        super().init()
        self._counting_up: dict[
            Any, tuple[Any, Any]
        ] = {}  # the start and stop of each `range` without a step

    def _struct(self, kind: Any, members: dict[int, Any]) -> Any:
        struct = ir.Constant(self.context.get_value_type(kind), None)
        for place, value in members.items():
            struct = self.builder.insert_value(struct, value, place)
        return struct

    def lower_expr(self, result: Any, expression: Any) -> Any:
        step, builder = expression.op, self.builder
        if step == "call" and result == types.range_state64_type:
            is_range = getattr(self.typeof(expression.func.name), "typing_key", None) is range
            if is_range and len(expression.args) < 3 and not expression.vararg:
                start, stop = [_ZERO, *(self._cast_var(each, types.int64) for each in expression.args)][-2:]
                made = self._struct(result, dict(enumerate((start, stop, _ONE))))
                self._counting_up[made] = start, stop
                return made
        elif step == "getiter" and (ends := self._counting_up.get(self.loadvar(expression.value.name))):
            first, count = ends[0], builder.sub(ends[1], ends[0])
            next_one, left = (cgutils.alloca_once_value(builder, each) for each in (first, count))
            return self._struct(result, {_NEXT: next_one, _STEP: _ONE, _LEFT: left})
        elif step == "iternext" and self.typeof(expression.value.name) == types.range_iter64_type:
            return self._next_of_range(result, self.loadvar(expression.value.name))
        elif step in ("pair_first", "pair_second") and _is_number(result):
            return builder.extract_value(self.loadvar(expression.value.name), int(step == "pair_second"))
        return super().lower_expr(result, expression)

    def _next_of_range(self, result: Any, iterator: Any) -> Any:
        builder = self.builder
        next_one, step, left = (builder.extract_value(iterator, each) for each in (_NEXT, _STEP, _LEFT))
        value, count = builder.load(next_one), builder.load(left)
        is_valid = builder.icmp_signed(">", count, _ZERO)
        with builder.if_then(is_valid):
            builder.store(builder.sub(count, _ONE, flags=["nsw"]), left)
            builder.store(builder.add(value, step), next_one)
        return self._struct(result, {0: value, 1: is_valid})

    def _element(self, array: Any, index: Any) -> Any:
        """The element's address; None for any other kind of indexing."""
        index_kind = self.typeof(index.name)
        if self.context.enable_boundscheck or not _is_element(self.typeof(array.name), index_kind):
            return None
        given = self.loadvar(index.name)
        places = (
            cgutils.unpack_tuple(self.builder, given) if isinstance(index_kind, types.BaseTuple) else [given]
        )
        return element_address(self.builder, self.loadvar(array.name), places, from_end=True)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if not (address := self._element(array, index)):
            return super().lower_getitem(result, expression, array, index, signature)
        kind = self.typeof(array.name).dtype
        return self.context.cast(
            self.builder, self.context.unpack_value(self.builder, kind, address), kind, result
        )

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if not (_is_number(self.typeof(value.name)) and (address := self._element(array, index))):
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, kind, self._cast_var(value, kind), address)

    def delvar(self, name: str) -> None:
        if self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo():
            super().delvar(name)


@register_pass(mutates_CFG=True, analysis_only=False)
class ShortLowering(NativeLowering):
    _name = "cogmaps_lowering"
    lowering_class = _Lower
