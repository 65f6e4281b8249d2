"""The two ways into a translated loop: a function for Python, and a routine for compiled code."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cogmaps.compiled.bundles import Bundle, Floats, Ints, opener
from cogmaps.compiled.jit import cached
from cogmaps.compiled.linking import Outermost
from cogmaps.compiled.ownership import shelving
from cogmaps.compiled.routines import Routine

RELEASE = -1  # as a routine's `start`


class Replay(Bundle):
    run: int  # the address of the loop's own bundle
    values: Floats  # the model's slots for this part
    slot_of: Ints  # for each parameter; -1 if it is constant
    settings: Floats  # the parameters' values
    shelf: Ints
    status: Ints  # whether the shelf holds a belief; the `stop` of a call that failed, or 0


_open_replay = opener(Replay)


def _reader(record: Any) -> Any:
    """A function from the settings to a record on the stack, which the compiler keeps in registers."""

    @intrinsic
    def read(_: Any, settings: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            numbers, double = context.make_array(settings)(context, builder, values[0]).data, ir.DoubleType()
            words = cgutils.alloca_once(builder, double, size=len(record))
            for index, (_, kind) in enumerate(record.members[:-1]):
                number = builder.load(cgutils.gep(builder, numbers, index))
                if kind == types.int64:
                    rint = builder.module.declare_intrinsic(
                        "llvm.rint", [double], ir.FunctionType(double, [double])
                    )
                    number = builder.bitcast(
                        builder.fptosi(builder.call(rint, [number]), ir.IntType(64)), double
                    )
                builder.store(number, cgutils.gep(builder, words, index))
            return builder.bitcast(words, context.get_value_type(record))

        return record(settings), generate

    return read


def for_python(name: str, part: Any, record: Any, loop: Any) -> Any:
    """`f(settings, *arguments)`, or `f(*arguments)` for a loop without a part. `name` keys the cache."""
    read = _reader(record)

    def with_part(settings: np.ndarray, *arguments: Any) -> Any:
        return loop(part, read(settings), *arguments)

    def alone(*arguments: Any) -> Any:
        return loop(*arguments)

    function: Any = alone if part is None else with_part
    function.__qualname__ += name
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cached(numba.njit(pipeline_class=Outermost, **options)(function))


def for_compiled_code(
    run_class: type[Bundle], name: str, part: Any, record: Any, begin: Any, advance: Any
) -> Routine:
    """A routine on a `Replay`. It keeps the belief between calls, and lets go of it at `RELEASE`."""
    open_run, read = opener(run_class), _reader(record)

    def replay(address: int, start: int, stop: int) -> None:
        own = _open_replay(address)
        if own.status[0] and start <= 0:
            take(own.shelf)
            own.status[0] = False
        if start in (RELEASE, stop) or own.status[1]:
            return
        for index in range(len(own.slot_of)):
            if own.slot_of[index] >= 0:
                own.settings[index] = own.values[own.slot_of[index]]
        params, run = read(own.settings), open_run(own.run)
        own.status[0] = False
        try:
            belief = take(own.shelf) if start else begin(part, params, run)
            put(own.shelf, advance(part, params, run, belief, start, stop))
            own.status[0] = True
        except Exception:
            own.status[1] = stop

    def belief_type(context: Any) -> Any:
        """Worked out only if `replay` has to be compiled. `advance` may widen what `begin` gives."""
        given = types.Module(part), record, run_class._numba_type_
        first = context.resolve_function_type(types.Dispatcher(begin), given, {}).return_type
        rows = (types.int64, types.int64)
        return context.resolve_function_type(
            types.Dispatcher(advance), (*given, first, *rows), {}
        ).return_type

    put, take = shelving(belief_type)
    return Routine(replay, name, allocates=True)
