"""Named arrays and numbers that compiled code reaches through one address.

A compiled learner, the search and a user's Python callback then share one calling form, whatever
arrays each needs, and passing a bundle from function to function costs one register.
"""

import ctypes
import functools
import struct
from collections import namedtuple
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from cogmaps.compiled.shortcuts import DATA, ITEM_SIZE, N_ITEMS, SHAPE, STRIDES
from cogmaps.compiled.translation import compiled_as

Floats: TypeAlias = Annotated[np.ndarray, "float64", 1]
Floats2: TypeAlias = Annotated[np.ndarray, "float64", 2]
Floats3: TypeAlias = Annotated[np.ndarray, "float64", 3]
Floats4: TypeAlias = Annotated[np.ndarray, "float64", 4]
Singles2: TypeAlias = Annotated[np.ndarray, "float32", 2]
Singles3: TypeAlias = Annotated[np.ndarray, "float32", 3]
Singles4: TypeAlias = Annotated[np.ndarray, "float32", 4]
Ints: TypeAlias = Annotated[np.ndarray, "int64", 1]
Ints2: TypeAlias = Annotated[np.ndarray, "int64", 2]
Ints3: TypeAlias = Annotated[np.ndarray, "int64", 3]
Flags: TypeAlias = Annotated[np.ndarray, "bool", 1]
Flags2: TypeAlias = Annotated[np.ndarray, "bool", 2]
Flags3: TypeAlias = Annotated[np.ndarray, "bool", 3]
ReadOnly2: TypeAlias = Annotated[np.ndarray, "float64", 2, "read-only"]

_WORD = ir.IntType(64)
_CACHE_LINE = 64
_PAST_HEADERS = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_int64))  # memory, as words
# A bit generator's capsule points to these, as NumPy's C interface documents.
_GENERATOR_PARTS = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Bundle:
    """Subclass it, and annotate fields as `int`, `float`, `Generator`, a bundle or an array type above.

    Fields cannot be rebound, but compiled code and Python both see changes inside the arrays.
    """

    address: int
    _numba_type_: Any
    _Handle: Any

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = _BundleType(cls)
        cls._Handle = namedtuple(f"{cls.__module__}.{cls.__name__}".replace(".", "_"), "address")  # type: ignore[misc]
        typeof_impl.register(cls._Handle, lambda *_: cls._numba_type_)

    @functools.cached_property
    def handle(self) -> Any:
        """It stands for the bundle in a call from Python, and Numba finds its type far sooner."""
        return self._Handle(self.address)

    def __init__(self, **fields: Any) -> None:
        words: list[Any] = []
        bundle: type = type(self)
        kinds, packer = _packing(bundle)
        for name, kind in kinds:
            value = fields[name]
            if type(kind) is tuple:
                if value.dtype != kind[0] or value.ndim != kind[1] or not value.flags.c_contiguous:
                    raise TypeError(f"{type(self).__name__}.{name} must be a contiguous array of {kind}.")
                words.append(_PAST_HEADERS[id(value) // 8])  # `_address_of`, without the call
                words += value.shape
            elif kind is int or kind is float:
                words.append(kind(value))
            elif kind is np.random.Generator:
                words.append(_capsule_pointer(value.bit_generator.capsule, b"BitGenerator"))
            else:
                words.append(value.address)
        table = np.empty(len(words), np.int64)
        packer.pack_into(table.data, 0, *words)
        vars(self).update(fields, _table=table, address=_address_of(table))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A bundle's fields cannot be rebound.")

    def __reduce__(self) -> Any:
        raise TypeError("A bundle holds addresses, so it cannot be copied or sent to another process.")


def _address_of(array: np.ndarray) -> int:
    """`array.ctypes.data`, in a tenth of the time: in NumPy's C struct it follows the object's header."""
    return _PAST_HEADERS[id(array) // 8]


@functools.cache
def _layout(bundle: type) -> dict[str, tuple[int, Any]]:
    """Each field's first word in the table, and its kind."""
    layout, position = {}, 0
    for name, hint in get_type_hints(bundle, include_extras=True).items():
        if name not in Bundle.__annotations__:
            dtype, ndim, *marks = getattr(hint, "__metadata__", (None, 0))
            layout[name] = (position, (np.dtype(dtype), ndim, bool(marks)) if ndim else hint)
            position += 1 + ndim
    return layout


@functools.cache
def _packing(bundle: type) -> tuple[list[tuple[str, Any]], struct.Struct]:
    """The fields with their kinds, and the format of the table."""
    kinds = [(name, kind) for name, (_, kind) in _layout(bundle).items()]
    codes = (
        "q" * (1 + kind[1]) if type(kind) is tuple else "d" if kind is float else "q" for _, kind in kinds
    )
    return kinds, struct.Struct("".join(codes))


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no wide load straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    return np.ndarray(shape, dtype, memory, -_address_of(memory) % _CACHE_LINE)


@compiled_as(np.empty)
def unwritten(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array whose entries are written before they are read. From Python, where it may be saved, zeros."""
    return aligned_zeros(shape, dtype)


class _BundleType(types.Type):
    def __init__(self, bundle: type) -> None:
        self.bundle = bundle
        super().__init__(f"{bundle.__module__}.{bundle.__name__}")


@register_model(_BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _WORD)


@unbox(_BundleType)
def _from_python(numba_type: Any, bundle: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(bundle, "address")
    value = context.pyapi.long_as_longlong(address)
    context.pyapi.decref(address)
    return NativeValue(value)


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, tuple):
        return types.Array(from_dtype(kind[0]), kind[1], "C", readonly=kind[2])
    if kind is np.random.Generator:
        return typeof(np.random.default_rng(0))
    return {int: types.int64, float: types.float64}.get(kind) or _BundleType(kind)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, owner: Any, name: str) -> Any:
        field = _layout(owner.bundle).get(name)
        return types.int64 if name == "address" else field and _numba_type(field[1])


@lower_getattr_generic(_BundleType)
def _read_field(context: Any, builder: Any, owner: Any, address: Any, name: str) -> Any:
    if name == "address":
        return address
    position, kind = _layout(owner.bundle)[name]

    own_table = builder.inttoptr(address, _WORD.as_pointer())

    def word(offset: int, table: Any = own_table, start: int = position) -> Any:
        loaded = builder.load(builder.gep(table, [_WORD(start + offset)]))
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if kind is np.random.Generator:  # made from its addresses, which is far quicker than Numba's own way
        generator = cgutils.create_struct_proxy(_numba_type(kind))(context, builder)
        bits = cgutils.create_struct_proxy(typeof(np.random.SFC64(0)))(context, builder)
        for offset, part in enumerate(_GENERATOR_PARTS):
            setattr(bits, part, word(offset, builder.inttoptr(word(0), own_table.type), 0))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()
    if not isinstance(kind, tuple):
        return builder.bitcast(word(0), ir.DoubleType()) if kind is float else word(0)
    # Numba's own way to make an array takes three times the instructions, and so the time to compile.
    array = ir.Constant(context.get_value_type(_numba_type(kind)), None)
    size, count = _WORD(kind[0].itemsize), None
    array = builder.insert_value(array, size, ITEM_SIZE)
    array = builder.insert_value(array, builder.inttoptr(word(0), array.type.elements[DATA]), DATA)
    for axis in reversed(range(kind[1])):
        length = word(1 + axis)
        array = builder.insert_value(array, length, (SHAPE, axis))
        array = builder.insert_value(array, builder.mul(count, size) if count else size, (STRIDES, axis))
        count = builder.mul(count, length) if count else length
    return builder.insert_value(array, count, N_ITEMS)


def opener(bundle: type[Bundle]) -> Any:
    """A function for compiled code that turns an address into this kind of bundle."""

    @intrinsic
    def open_bundle(_: Any, address: Any) -> Any:
        return _BundleType(bundle)(types.int64), lambda context, builder, signature, values: values[0]

    return open_bundle
