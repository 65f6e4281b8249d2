"""A tabular agent on disk: NumPy arrays and a JSON header in one .npz file, read without pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cogmaps.data.model_files import part_or_name
from cogmaps.errors import InputError
from cogmaps.files import output_file
from cogmaps.models.tabular import Agent, Choice, learner_named
from cogmaps.models.tabular.catalogue import LearnerSpec
from cogmaps.spaces import Places

FILE_NAME = "agent.npz"
FORMAT_VERSION = 3


def _parts(belief: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(belief, tuple):
        for name, part in zip(getattr(belief, "_fields", range(len(belief))), belief, strict=True):
            yield from _parts(part, f"{path}.{name}")
    else:
        yield path, belief


def can_save(agent: Agent) -> bool:
    """Whether its belief is made of arrays, numbers and tuples alone."""
    kinds = np.ndarray | np.generic | int | float
    parts = (part for _, part in _parts(agent.beliefs, ""))
    return all(isinstance(part, kinds) and not np.asarray(part).dtype.hasobject for part in parts)


def save_agent(agent: Agent, path: Path | str) -> None:
    """Write all that an agent needs to go on from here."""
    if not can_save(agent):
        raise InputError(f"The belief of {agent.learner.name} cannot be saved; make it of arrays and tuples.")
    header = {
        "format_version": FORMAT_VERSION,
        "agent": agent.learner.name,
        "is_users": agent.learner.source.program.is_users,
        "settings": agent.learner.as_dict(),
        "choice": agent.choice.as_dict(),
        "steps": agent.steps,
        "generators": [each.bit_generator.state for each in (agent.stream, agent.luck)],
    }
    arrays: dict[str, Any] = {"available": agent.available, **dict(_parts(agent.beliefs, "beliefs"))}
    arrays |= {f"space.{name}": getattr(agent.space, name) for name in sorted(agent.learner.source.tables)}
    with output_file(Path(path)) as staged, staged.open("wb") as file:
        np.savez_compressed(file, header=json.dumps(header, default=np.ndarray.tolist), **arrays)


def load_agent(path: Path | str, learner: LearnerSpec | None = None) -> Agent:
    """The tabular agent in a checkpoint, or in the folder that `cogmaps train` wrote.

    Args:
        learner: Your own class, or its `file.py:Name`, if it was trained. A checkpoint never runs code.
    """
    path = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"{path} does not exist; give the folder in which a tabular agent was trained.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as opened:
            saved = dict(opened)
        header = json.loads(saved["header"].item())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {header['format_version']}, and this cogmaps reads up to "
                f"{FORMAT_VERSION}; upgrade cogmaps."
            )
        if header.get("is_users") and learner is None:
            raise InputError(f"{path} holds your own {header['agent']}; give load_agent that class too.")
        own: Any = part_or_name(learner) if isinstance(learner, str) else learner
        configured = learner_named(own if header.get("is_users") else header["agent"], **header["settings"])
        size = saved["available"].shape
        agent = Agent(configured, *size, choice=Choice(**header["choice"]), space=_space(size, saved))
        if header["format_version"] < 2:
            header, saved = _from_format_1(header, saved, agent)
        if header["format_version"] < 3:
            saved = _from_format_2(saved, agent)
        agent.beliefs = _restored(
            agent.beliefs, "beliefs", saved, is_users=configured.source.program.is_users
        )
        agent.available[:], agent.steps = saved["available"], int(header["steps"])
        agent.stream.bit_generator.state, agent.luck.bit_generator.state = header["generators"]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not a tabular agent's checkpoint; train it again."
        ) from error
    return agent


def _space(size: tuple[int, int], saved: Mapping[str, np.ndarray]) -> Places:
    """The layout that the agent was last in, with the tables that its learner reads."""
    tables: dict[str, Any] = {
        name.removeprefix("space."): saved[name] for name in saved if name.startswith("space.")
    }
    state_ids, action_ids = (list(tables.pop(name, ())) for name in ("state_ids", "action_ids"))
    return Places(*size, (state_ids, action_ids), **tables)


def _restored(fresh: Any, path: str, saved: Mapping[str, np.ndarray], *, is_users: bool) -> Any:
    """A belief of the same form as a fresh one."""
    if isinstance(fresh, tuple):
        names = getattr(fresh, "_fields", range(len(fresh)))
        parts = (
            _restored(part, f"{path}.{name}", saved, is_users=is_users)
            for name, part in zip(names, fresh, strict=True)
        )
        return getattr(fresh, "_make", tuple)(parts)
    stored = saved[path]
    if not isinstance(fresh, np.ndarray):
        return stored.item()
    if not (is_users or path.endswith(".links") or stored.shape == fresh.shape):  # ours check no indices
        raise ValueError(f"{path} has another shape.")
    return np.array(stored, None if is_users else fresh.dtype, order="C")


def _from_format_1(header: dict[str, Any], saved: dict[str, Any], fresh: Agent) -> tuple[Any, Any]:
    """It had no scratch arrays, kept no notes on a plan, and held a successor matrix whole."""
    arrays = {name: np.asarray(part) for name, part in _parts(fresh.beliefs, "beliefs")} | saved
    for path in [name.rpartition(".")[0] for name in saved if name.endswith(".staleness")]:
        least = min(saved[f"{path}.model.pairs"]["reward"].min(), 0.0)
        arrays |= {f"{path}.notes": np.array([np.inf, 0.0, least]), f"{path}.offered": saved["available"]}
    for path in [name.rpartition(".")[0] for name in saved if name.endswith(".successors")]:
        rewards = saved[f"{path}.model.pairs"]["reward"]
        arrays[f"{path}.rewards"], arrays[f"{path}.row_of"] = rewards.ravel(), arrays[f"{path}.column_of"]
        arrays[f"{path}.extents"] = np.array([rewards.size, 0, rewards.size])
    empty = {"bit_generator": "SFC64", "has_uint32": 0, "uinteger": 0}
    generators = [empty | {"state": {"state": saved[name]}} for name in ("stream", "luck")]
    return header | {"generators": generators}, arrays


def _from_format_2(saved: dict[str, Any], fresh: Agent) -> dict[str, Any]:
    """A plan's notes did not end with its discount, which in an agent never changes."""
    return saved | {
        name: np.append(saved[name], part[-1])
        for name, part in _parts(fresh.beliefs, "beliefs")
        if name.endswith(".notes") and (np.shape(saved[name]), np.shape(part)) == ((3,), (4,))
    }
