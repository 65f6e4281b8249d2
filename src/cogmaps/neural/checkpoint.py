"""Checkpoints: NumPy arrays and a JSON header in one zip file, so that loading runs no code."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np

from cogmaps.errors import InputError
from cogmaps.files import output_file
from cogmaps.neural.muzero.upgrade import upgrade_muzero
from cogmaps.neural.world_model.upgrade import upgrade_world_model

FILE_NAME = "checkpoint.npz"
FORMAT_VERSION = 3
_FORMAT = "cogmaps-neural"
_HEADER_KEYS = {"run", "interface", "seconds", "rng", "progress"}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def restore(self, name: str, template: Any, *, any_length: bool = False) -> Any:
        """The saved tree `name`, whose arrays must match the template's in type and shape."""
        wanted, first = _named_leaves({name: template}), int(any_length)
        for key, leaf in wanted.items():
            saved = self.arrays.get(key)
            if saved is None or saved.shape[first:] != leaf.shape[first:] or saved.dtype != leaf.dtype:
                raise _damaged(self.path)
        return jax.tree.unflatten(jax.tree.structure(template), [self.arrays[key] for key in wanted])


def _named_leaves(trees: Mapping[str, Any]) -> dict[str, Any]:
    leaves = jax.tree_util.tree_leaves_with_path(dict(trees))
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged or is not a neural agent's checkpoint; "
        "restore a copy, or delete it to train from the start."
    )


def save_checkpoint(path: Path, header: Mapping[str, Any], trees: Mapping[str, Any]) -> None:
    """Replace the file in one move, so that a kill leaves the previous checkpoint whole."""
    text = json.dumps({"format": _FORMAT, "format_version": FORMAT_VERSION, **header})
    with output_file(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **_named_leaves(trees))


def load_checkpoint(path: Path) -> Checkpoint:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = {name: np.asarray(archive[name]) for name in archive.files}
            header = json.loads(arrays.pop("header").tobytes())
            is_ours, is_newer = header["format"] == _FORMAT, header["format_version"] > FORMAT_VERSION
        except (
            zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError
        ) as error:  # fmt: skip
            raise _damaged(path) from error
    if is_ours and is_newer:
        raise InputError(f"{path} was written by a newer cogmaps; upgrade cogmaps to open it.")
    if not is_ours or not header.keys() >= _HEADER_KEYS:
        raise _damaged(path)
    if header["format_version"] < 3 and "experience.actions" in arrays:
        upgrade_world_model(header, arrays)
    if header["format_version"] < 3 and "replay.action" in arrays:
        upgrade_muzero(header, arrays)
    return Checkpoint(path, header, arrays)
