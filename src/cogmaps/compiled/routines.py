"""Routines: `(bundle address, start, stop)` functions, compiled or Python, that compiled code can call."""

import ctypes
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from cogmaps.compiled.bundles import Bundle
from cogmaps.compiled.cache import DiskCache
from cogmaps.compiled.jit import cached
from cogmaps.compiled.linking import Outermost

_C_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_SIGNATURE = types.void(types.int64, types.int64, types.int64)
_compiling = threading.RLock()


class Routine:
    """Decorate a function `(address, start, stop)` to compile it on first use.

    Calling it from Python with a bundle releases the GIL. Unless it `allocates`, it counts no references.
    """

    def __init__(
        self, function: Callable[[int, int, int], None], variant: str = "", *, allocates: bool = False
    ) -> None:
        function.__qualname__ += variant
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.elsewhere: Future[None] | None = None  # its turn in a second process
        self._function, self._options = function, {"error_model": "numpy", "_nrt": allocates}

    @property
    def is_missing(self) -> bool:
        """Whether nobody has compiled it, or is about to."""
        return "_compiled" not in vars(self) and not (
            self.elsewhere or DiskCache(self.name).holds(_SIGNATURE)
        )

    @functools.cached_property
    def address(self) -> int:
        with _compiling:
            if "_compiled" not in vars(self):
                if (turn := self.elsewhere) and not turn.cancel():
                    wait([turn])
                compiled = cached(
                    CFunc(self._function, (_SIGNATURE.args, types.void), {}, self._options, Outermost)
                )
                compiled.compile()
                self._compiled = compiled
        return int(self._compiled.address)

    def __call__(self, bundle: Bundle, start: int = 0, stop: int = 0) -> None:
        _C_ROUTINE(self.address)(bundle.address, start, stop)


class Call:
    """A compiled routine with its bundle, ready for `call(function, argument, start, stop)`.

    An exception cannot cross compiled code. After one, calls do nothing, and `check` raises it.
    """

    def __init__(self, routine: Routine, bundle: Bundle, check: Callable[[], Any] = lambda: None) -> None:
        self.bundle, self.check = bundle, check
        self.addresses = (routine.address, bundle.address)

    def __call__(self, start: int, stop: int) -> None:
        _C_ROUTINE(self.addresses[0])(self.addresses[1], start, stop)
        self.check()


class PythonCall(Call):
    """The same for a Python function `(start, stop)`."""

    def __init__(self, function: Callable[[int, int], None]) -> None:
        failures: list[BaseException] = []  # not `self`, whose cycle would keep large arrays alive

        def guarded(_: int, start: int, stop: int) -> None:
            try:
                if not failures:
                    function(start, stop)
            except BaseException as error:
                failures.append(error)

        def check() -> None:
            if failures:
                raise failures[0]

        self._callback, self.check = _C_ROUTINE(guarded), check
        self.addresses = (ctypes.c_void_p.from_buffer(self._callback).value or 0, 0)


@intrinsic
def call(_: Any, function: Any, argument: Any, start: Any, stop: Any) -> Any:
    """Call the routine at address `function` from compiled code."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        routine_type = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 3)
        builder.call(builder.inttoptr(values[0], routine_type.as_pointer()), values[1:])

    return types.void(types.int64, types.int64, types.int64, types.int64), generate
