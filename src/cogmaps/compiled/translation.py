"""Plain Python as Numba functions: a copy of a method, and of everything that it refers to.

The originals are left alone, so the same code still runs in Python. An object, a class or a module becomes
a module of its translated attributes, which Numba resolves while it compiles. That is how `self.helper()`
and `self.constant` work.
"""

import dis
import enum
import functools
import hashlib
import sys
import uuid
from collections.abc import Callable, Iterable
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np

from cogmaps.compiled.linking import Method, linked

_F = TypeVar("_F", bound=Callable[..., Any])
_LEFT_TO_NUMBA = {*sys.stdlib_module_names, "numba", "numpy", "pandas", "scipy"}
_CONSTANTS = bool | int | float | complex | str | bytes | np.generic | np.dtype | enum.Enum | None
# Inlining lets the compiler drop reference counts. "afn" turns x ** -0.5 into a square root; NaN still holds.
OPTIONS: Any = {"forceinline": True, "fastmath": {"afn"}}


class BadResult(Exception):
    """A method gave what a loop cannot use. The message follows the part's name."""


def compiled_as(replacement: Any) -> Callable[[_F], _F]:
    """Mark a Python function whose place compiled code gives to another, already written for Numba."""

    def mark(function: _F) -> _F:
        vars(function)["compiled_as"] = replacement
        return function

    return mark


def sums_in_any_order(function: _F) -> _F:
    """Let compiled code reorder a function's sums, so that it can add several numbers at once."""
    vars(function)["numba_options"] = {"fastmath": {"reassoc", "nsz", "contract"}}
    return function


class Translation:
    """
    Args:
        root: A function, or an object.
        names: The object's attributes that compiled code will ask for.
        checks_indices: Whether an index out of range raises `IndexError`.

    Attributes:
        root: Its translation, which is compiled when first called.
        digest: A hash of all the code and constants behind it.
        names: Every global, attribute and string in that code.
        files: The files of that code.
    """

    def __init__(self, root: Any, names: Iterable[str] = (), *, checks_indices: bool = False) -> None:
        self.names, self.files = set(names), set[str]()
        self._checks_indices, self._hash = checks_indices, hashlib.sha256(bytes(checks_indices))
        self._done: dict[Any, tuple[Any, Any]] = {}  # it holds the originals too, so that no id is used again
        self._objects: list[tuple[Any, ModuleType]] = []
        self._copies: list[FunctionType] = []
        self._original = root
        self.root = self._translate(root)
        while missing := self._missing_attributes():
            for original, namespace, name in missing:
                setattr(namespace, name, self._named(name, getattr(original, name)))
        self.digest = self._hash.hexdigest()[:24]
        for copy in self._copies:  # two versions of a class may be loaded at once, and must share no symbol
            copy.__qualname__ += f"_{self.digest}"

    def _missing_attributes(self) -> list[tuple[Any, ModuleType, str]]:
        return [
            (original, namespace, name)
            for original, namespace in self._objects
            for name in sorted(self.names)
            if name not in vars(namespace) and hasattr(original, name)
        ]

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _named(self, name: str, value: Any) -> Any:
        self._note(name)
        return self._translate(value)

    def _translate(self, value: Any) -> Any:
        if isinstance(value, _CONSTANTS | np.ndarray | tuple):
            self._note_constant(value)
            return value
        if isinstance(value, MethodType) and not _is_left_to_numba(value):
            return Method(self._function(value.__func__, value.__self__), self._translate(value.__self__))
        if hasattr(value, "py_func") and not value.__module__.startswith("cogmaps."):
            value = value.py_func  # a user's own @njit: its code counts, and its indices are checked
        if isinstance(value, FunctionType) and hasattr(value, "compiled_as"):
            return value.compiled_as
        if isinstance(value, FunctionType) and not _is_left_to_numba(value):
            return self._function(value) if self._is_own_copy_needed(value) else self._shared(value)
        self._note(getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", ()))
        is_made_in_numba = isinstance(value, type) and issubclass(value, tuple | enum.Enum | BaseException)
        if is_made_in_numba or _is_left_to_numba(value):
            if self._checks_indices and type(value).__module__.startswith("numba."):
                self._note(uuid.uuid4())  # such as a user's @vectorize, whose code cannot be followed
            self._note(list(value) if isinstance(value, enum.EnumType) else _defaults(value))
            return value
        if id(value) not in self._done:
            self._done[id(value)] = value, ModuleType(f"object_{len(self._objects)}")
            self._objects.append(self._done[id(value)])
        self._note(self._done[id(value)][1].__name__)
        return self._done[id(value)][1]

    def _is_own_copy_needed(self, function: FunctionType) -> bool:
        is_ours = function.__module__.startswith("cogmaps.") and not function.__closure__
        return self._checks_indices or function is self._original or not is_ours

    def _shared(self, function: FunctionType) -> Any:
        shared = translated(function)
        self.names |= shared.names
        self._note(shared.digest)
        return shared.root

    def _note_constant(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            self._note(value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest())
        elif isinstance(value, tuple):
            self._note(len(value), getattr(value, "_fields", ()))
            for item in value:
                self._note_constant(item)
        else:
            self._note(value if isinstance(value, _CONSTANTS) else type(value).__name__)

    def _function(self, function: Any, owner: Any = None) -> Any:
        key = id(function), id(owner)
        if key in self._done:
            self._note(self._done[key][1].__qualname__)
            return self._done[key][1]
        code, inherited = _without_super(function, owner)
        # Numba imports the module of what it loads from the cache, and a user's file may not be one.
        scope = {"__name__": __name__, "__builtins__": function.__builtins__}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy: Any = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
        copy.__qualname__, copy.__kwdefaults__ = (
            f"{copy.__name__}_{len(self._copies)}",
            function.__kwdefaults__,
        )
        options = OPTIONS | {"boundscheck": self._checks_indices} | getattr(function, "numba_options", {})
        self._done[key] = function, linked(copy, **options)
        self._copies.append(copy)
        self.files.add(code.co_filename)

        self._note_constant((function.__defaults__, tuple((function.__kwdefaults__ or {}).items())))
        for name in self._read(code):
            if name in inherited or name in function.__globals__:
                scope[name] = self._named(name, inherited.get(name, function.__globals__.get(name)))
        for name, cell, original in zip(code.co_freevars, cells, function.__closure__ or (), strict=True):
            cell.cell_contents = None if name == "__class__" else self._named(name, original.cell_contents)
        return self._done[key][1]

    def _read(self, code: CodeType) -> list[str]:
        """Note a function's code, inner functions included, and give the globals that it may use."""
        self._note(code.co_code, code.co_names, code.co_varnames, code.co_argcount, code.co_exceptiontable)
        self.names.update(code.co_names)
        names = list(code.co_names)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                names += self._read(constant)
            else:
                self._note(constant)
                self.names.update([constant] if isinstance(constant, str) else [])
        return names


# This package's own functions are compiled once for all that call them.
translated = functools.cache(Translation)


def _defaults(value: Any) -> str:
    return repr(getattr(value, "_field_defaults", ""))


def _is_left_to_numba(value: Any) -> bool:
    """Whether it comes from a library. Numba has its own versions of many, and refuses the rest."""
    if isinstance(value, ModuleType):
        home = value.__name__
    else:
        home = (
            value.__module__
            if isinstance(value, type | FunctionType | MethodType)
            else type(value).__module__
        )
    return str(home).partition(".")[0] in _LEFT_TO_NUMBA


def _without_super(function: FunctionType, owner: Any) -> tuple[CodeType, dict[str, Any]]:
    """Numba knows no `super()`. So each `super().name` becomes a new global, which holds that attribute."""
    code, inherited = function.__code__, {}
    if owner is None or "super" not in code.co_names or "__class__" not in code.co_freevars:
        return code, {}
    parent = super((function.__closure__ or ())[code.co_freevars.index("__class__")].cell_contents, owner)
    instructions, patched, names = list(dis.get_instructions(code)), bytearray(code.co_code), code.co_names
    for index, first in enumerate(instructions):
        if (first.opname, first.argval) == ("LOAD_GLOBAL", "super"):
            loads = ("LOAD_METHOD", "LOAD_ATTR", "LOAD_SUPER_ATTR")
            last = next(at for at in range(index, len(instructions)) if instructions[at].opname in loads)
            load, start, stop = (
                instructions[last],
                instructions[index + 1].offset,
                instructions[last + 1].offset,
            )
            is_called = load.opname == "LOAD_METHOD" or (
                load.opname == "LOAD_SUPER_ATTR" and (load.arg or 0) % 2
            )
            patched[first.offset + 1] = 2 * len(names) + is_called
            patched[start:stop] = bytes([dis.opmap["NOP"], 0]) * ((stop - start) // 2)
            names += (f"super.{load.argval}",)
            inherited[names[-1]] = getattr(parent, load.argval)
    return code.replace(co_code=bytes(patched), co_names=names), inherited
