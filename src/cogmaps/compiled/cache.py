"""Compiled code on disk. A cache that is read-only, full or damaged costs time and nothing else."""

import functools
import hashlib
import os
import pickle
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import numba
import numpy as np
import platformdirs
from llvmlite.binding import address_of_symbol
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_COMPILED_FOLDERS = ("compiled", "models", "simulation", "fitting/search", "fitting/network")
_CHECKSUM_BYTES = 32


@functools.cache
def _build_digest() -> str:
    """A hash of every source that holds compiled code or its constants, and of the tools' versions."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {np.__version__}".encode())
    for path in sorted(path for folder in _COMPILED_FOLDERS for path in (package / folder).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("cogmaps") / "compiled"
    return Path(root, _build_digest())


def can_save() -> bool:
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    return os.access(cache_folder(), os.W_OK)


def _symbols_needed(library: Any) -> list[str]:
    """What compiled code uses of Numba, Python and the C library."""
    module = library._final_module
    declared = (each.name for each in (*module.functions, *module.global_variables) if each.is_declaration)
    return [name for name in declared if not name.startswith("llvm.")]


def _provide(symbols: list[str], context: Any) -> None:
    """Set up no more of Numba than loaded code needs. All of it would add a fifth to a small fit's time."""
    if not all(map(address_of_symbol, symbols)):
        rtsys.initialize(context)
    if not all(map(address_of_symbol, symbols)):
        context.refresh()


class DiskCache(NullCache):
    """Takes the place of Numba's cache, which misses changes in other files and trusts what it reads.

    `name` must tell the function from every other, with whatever it depends on outside this package.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def _path(self, signature: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()  # nodes of a cluster share a home but not their instructions
        key = hashlib.sha256(repr((self.name, signature, processor)).encode())
        return cache_folder() / key.hexdigest()[:32]

    def holds(self, signature: Any) -> bool:
        return os.access(self._path(signature, cpu_target.target_context.codegen()), os.R_OK)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() != checksum:
                return None
            needed, parts = pickle.loads(payload)
            _provide(needed, context)
            result = CompileResult._rebuild(context, *parts)
        except Exception:
            return None
        # A user's named tuple comes back as a copy of its class, which no later call would match.
        arguments = getattr(signature, "args", signature)
        return result._replace(signature=result.signature.replace(args=tuple(arguments)))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        path = self._path(signature, result.codegen)
        staged = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(Exception):
            payload = cloudpickle.dumps((_symbols_needed(result.library), result._reduce()))
            path.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(hashlib.sha256(payload).digest() + payload)
            staged.replace(path)
        with suppress(OSError):
            staged.unlink()
