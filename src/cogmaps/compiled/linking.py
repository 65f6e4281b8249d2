"""Numba's pipeline, less the work that our code does not need. It takes under half the usual time.

Numba optimises each function and makes machine code of it, and then does both again inside every caller.
Here that is left to the outermost one. Code that allocates nothing also skips the steps for arrays, closures
and references, and LLVM's search for loops to vectorise, since its hot loops are written with `lanes`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import models, register_model

from cogmaps.compiled.shortcuts import ShortLowering, remembering_types

_ONLY_IF_IT_ALLOCATES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,  # it notes where to let go of each variable
)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Numba also sets LLVM up for each function that is only declared."""
        defined = [function for function in module.functions if not function.is_declaration]
        module.data_layout = self._codegen._data_layout
        super()._optimize_functions(SimpleNamespace(functions=defined))


class _CountingReferences(_Library):
    def _optimize_final_module(self) -> None:
        """First let LLVM see which arrays nobody owns, or it tries to pair thousands of their counts."""
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, self._codegen._pass_builder())
        super()._optimize_final_module()


class _VectorisedByHand(_Library):
    def _optimize_final_module(self) -> None:
        """Loops of a known length have been unrolled already, function by function."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_interleaving = tuning.loop_unrolling = False
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


class _LinkedOnly(_Library):
    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Outermost(Compiler):
    """The pipeline of a function that becomes machine code."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        state = self.state
        state.typingctx = state.targetctx.typing_context = remembering_types(state.typingctx)
        state.library = self._kind_of_library()(state.targetctx.codegen(), "cogmaps")
        state.library.enable_object_caching()

    def _kind_of_library(self) -> Any:
        return _CountingReferences if self.state.flags.nrt else _VectorisedByHand

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (ShortLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if self.state.flags.nrt or step not in _ONLY_IF_IT_ALLOCATES
        ]
        return [pipeline]


class _Inner(Outermost):
    def _kind_of_library(self) -> Any:
        return _LinkedOnly


def linked(function: Callable[..., Any], **options: Any) -> Any:
    """A Numba function that Python cannot call."""
    options |= {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(pipeline_class=_Inner, **options)(function)
    resolve = compiled.get_call_template

    def without_constants(arguments: Any, keywords: Any) -> Any:
        """Otherwise it is compiled again for each whole number that it is called with."""
        constants = types.IntegerLiteral | types.BooleanLiteral
        return resolve(
            [each.literal_type if isinstance(each, constants) else each for each in arguments], keywords
        )

    compiled.get_call_template = without_constants
    return compiled


class _MethodType(types.Callable, types.Dummy):
    def __init__(self, function: Any, owner: Any) -> None:
        self._function, self._owner = function, owner
        super().__init__(f"method({function.py_func.__qualname__} of {owner})")

    @property
    def key(self) -> Any:
        return self._function, self._owner

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        unbound = types.Dispatcher(self._function).get_call_type(context, (self._owner, *arguments), keywords)
        return unbound.as_method()

    def get_call_signatures(self) -> Any:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return types.Dispatcher(self._function).get_impl_key(signature)


register_model(_MethodType)(models.OpaqueModel)


@dataclass(frozen=True)
class Method:
    """A linked function with a module as its `self`. Unlike a wrapper, it costs no compiling."""

    function: Any
    owner: Any

    @property
    def _numba_type_(self) -> Any:
        return _MethodType(self.function, types.Module(self.owner))
