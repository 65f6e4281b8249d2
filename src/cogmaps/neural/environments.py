"""Gymnasium environments as the networks see them."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from PIL import Image

from cogmaps.errors import InputError
from cogmaps.simulation.numbering import Numbering

LARGEST_SMALL_FRAME = 24  # pixels a side; larger frames get convolutions
FRAME_SIDE = 64  # and are resized to this, unless another side is asked for
DEFAULT_EPISODE_STEPS = 1000

MakeEnv = Callable[[], "Adapter"]


@dataclass(frozen=True)
class Interface:
    """What an agent needs to know of its environment.

    `kind` is "vector", "frame" (bytes, channels last) or "board". `n_actions` counts the discrete
    actions or, if `is_continuous`, the numbers in one action, each in [-1, 1]. A vector `is_categorical`
    if it is all zeros and ones that stand for categories, such as the cells of a maze.
    """

    kind: str
    shape: tuple[int, ...]
    n_actions: int
    is_continuous: bool = False
    is_categorical: bool = False

    @property
    def has_measurements(self) -> bool:
        """Whether observations are quantities, such as positions and speeds."""
        return self.kind == "vector" and not self.is_categorical

    @property
    def has_large_frames(self) -> bool:
        return self.kind == "frame" and max(self.shape[:2]) > LARGEST_SMALL_FRAME


class Adapter(gym.Wrapper):
    """Gives any supported environment the observations and actions that its `interface` describes.

    `legal`, `(n_actions,)`, marks the actions on offer now: all, unless `info["action_mask"]` says otherwise.
    """

    def __init__(self, env: gym.Env, name: str, frame_side: int = FRAME_SIDE) -> None:
        super().__init__(env)
        self.name, self._frame_side = name, frame_side
        seen, actions = env.observation_space, env.action_space
        if isinstance(actions, spaces.Discrete):
            n_actions = int(actions.n)
        elif isinstance(actions, spaces.Box) and actions.is_bounded() and actions.dtype.kind == "f":
            n_actions = actions.low.size
        else:
            raise InputError(
                f"{name} has actions of the form {_one_line(actions)}; wrap it so that they are Discrete "
                "or, for world-model, a bounded Box of floats."
            )
        if not _has_fixed_size(seen):
            raise InputError(
                f"{name} has observations of the form {_one_line(seen)}; "
                "wrap it so that they have a fixed size."
            )
        is_frame = isinstance(seen, spaces.Box) and _is_picture(seen)
        self._convert = self._frame if is_frame else self._vector
        shape = self._convert(seen.sample()).shape
        self.interface = Interface(
            "frame" if is_frame else "vector",
            shape,
            n_actions,
            is_continuous=isinstance(actions, spaces.Box),
            is_categorical=_is_categorical(seen),
        )
        self._actions = Numbering(actions, "actions") if isinstance(actions, spaces.Discrete) else None
        self.legal = self._everything = np.ones(n_actions, bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.legal = self._legal(info)
        return self._convert(observation), info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        space: Any = self.env.action_space
        if self.interface.is_continuous:
            fraction = (np.reshape(action, space.shape) + 1) / 2
            action = (space.low + fraction * (space.high - space.low)).astype(space.dtype)
            action = action.clip(space.low, space.high)
        else:
            action = int(action) + int(space.start)
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not np.isfinite(float(reward)):
            raise InputError(f"{self.name} gave the reward {reward}; make every reward a finite number.")
        self.legal = self._everything if terminated or truncated else self._legal(info)
        return self._convert(observation), float(reward), bool(terminated), bool(truncated), info

    def _legal(self, info: dict[str, Any]) -> np.ndarray:
        offered = self._actions.offered(info) if self._actions else None
        if offered is None:
            return self._everything
        if not offered.any():
            raise InputError(f"{self.name} gave an action_mask that offers nothing; end the episode there.")
        return offered.copy()  # some environments write every mask in the same array

    def _vector(self, observation: Any) -> np.ndarray:
        vector = np.asarray(spaces.flatten(self.env.observation_space, observation), np.float32)
        if not np.isfinite(vector).all():
            raise InputError(f"{self.name} gave an observation with NaN or infinity; make it finite.")
        return vector

    def _frame(self, observation: np.ndarray) -> np.ndarray:
        space: Any = self.env.observation_space
        low, high = float(space.low.min()), float(space.high.max())
        frame = np.atleast_3d(observation)
        if frame.dtype != np.uint8 or (low, high) != (0, 255):
            frame = ((frame - low) * (255 / (high - low))).round().clip(0, 255).astype(np.uint8)
        if frame.ndim == 4:  # a stack of colour frames
            frame = np.concatenate(frame, axis=-1)
        elif _has_channels_first(frame.shape):
            frame = np.moveaxis(frame, 0, -1)
        if max(frame.shape[:2]) <= LARGEST_SMALL_FRAME:
            return frame.copy()  # some environments draw every frame in the same array
        planes = (Image.fromarray(plane) for plane in np.moveaxis(frame, -1, 0))
        return np.dstack(
            [np.asarray(plane.resize((self._frame_side,) * 2, Image.Resampling.BOX)) for plane in planes]
        )


def _has_fixed_size(space: gym.Space) -> bool:
    try:
        return space.is_np_flattenable
    except NotImplementedError:  # a kind of space that Gymnasium does not know
        return False


def _is_categorical(space: gym.Space) -> bool:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return all(map(_is_categorical, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    return shape[0] <= 4 < shape[2]


def _is_picture(space: spaces.Box) -> bool:
    """A table of measurements may have a picture's shape, but rounding it to bytes would ruin it."""
    low, high, shape = np.unique(space.low), np.unique(space.high), space.shape
    if len(low) != 1 or len(high) != 1 or not 0 < float(high[0]) - float(low[0]) <= 255:
        return False
    if len(shape) == 4 or (len(shape) == 3 and _has_channels_first(shape)):
        shape = shape[1:]
    return len(shape) in (2, 3) and min(shape[:2]) >= 4


def _one_line(value: object) -> str:
    return " ".join(str(value).split())


def make_env(
    name: str, max_episode_steps: int = 0, *, rendered: bool = False, frame_side: int | None = None
) -> Adapter:
    """The environment with this Gymnasium id. A limit of 0 keeps its own, or sets one if it has none.

    With `rendered`, the picture that it draws for people replaces its own observation. Frames over 24
    pixels a side are resized to `frame_side`: by default 24 if rendered, and otherwise 64.
    """
    if rendered and not _can_render(name):
        raise InputError(
            f"{name} does not render pictures (it has no render mode rgb_array); use its own observations."
        )
    env = _make(name, max_episode_steps, rendered)
    if env.spec is None or env.spec.max_episode_steps is None:
        env = gym.wrappers.TimeLimit(env, DEFAULT_EPISODE_STEPS)
    return Adapter(env, name, frame_side or (LARGEST_SMALL_FRAME if rendered else FRAME_SIDE))


def needs_rendering(name: str) -> bool:
    """Whether networks can read the environment's pictures but not its observations, which may hold text."""
    with _make(name) as env:
        space = env.observation_space
    return not _has_fixed_size(space) and _can_render(name)


def _can_render(name: str) -> bool:
    with _make(name) as env:
        modes = env.metadata.get("render_modes", ())
    return "rgb_array" in modes


def _make(name: str, max_episode_steps: int = 0, rendered: bool = False) -> gym.Env:
    options: dict[str, Any] = {"render_mode": "rgb_array"} if rendered else {}
    try:
        # An outdated id would get a warning as well as its error.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            env = gym.make(name, max_episode_steps or None, disable_env_checker=True, **options)
        return gym.wrappers.AddRenderObservation(env) if rendered else env
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        raise InputError(f"{name} needs a package that is not installed: {_one_line(error)}") from error
    except (gym.error.Error, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot make the environment {name!r}: {_one_line(error)} "
            "Give --env a Gymnasium id, such as cogmaps/Catch-v0."
        ) from error


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
