"""The World Model's settings, with their defaults and limits. docs/world-model.md explains each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cogmaps.errors import InputError
from cogmaps.neural.environments import FRAME_SIDE, LARGEST_SMALL_FRAME, Adapter, make_env, needs_rendering
from cogmaps.neural.settings import MAX_COUNT, with_changes
from cogmaps.settings import Settings, fraction, setting
from cogmaps.tasks.environment import MazeEnv

_LARGEST_CODE = 512


@dataclass(frozen=True, kw_only=True)
class WorldModelSettings(Settings):
    """The defaults are those for an environment whose own observations are small frames."""

    observations: str = setting("own", choices=("own", "rendered"))
    frame_side: int = setting(FRAME_SIDE, 8, 128)
    rounds: int = setting(1, 1, 1000)
    persistence: float = fraction(0.5)
    random_moves: float = fraction(0.2)
    curiosity: float = setting(1.0, 0, 1000)
    latent_size: int = setting(8, 1, _LARGEST_CODE)
    vision_units: int = setting(128, 1, 4096)
    channels: int = setting(16, 1, 256)
    salience: float = setting(10.0, 0, 1000)
    vision_updates: int = setting(5000, 0, MAX_COUNT)
    memory_units: int = setting(64, 1, 2048)
    mixtures: int = setting(5, 1, 50)
    sequence_steps: int = setting(64, 1, 2000)
    memory_updates: int = setting(5000, 0, MAX_COUNT)
    batch_size: int = setting(32, 1, 16_384)
    learning_rate: float = fraction(6e-3)
    temperature: float = setting(1.0, 1e-3, 10)
    population: int = setting(32, 4, 4096)
    dreams: int = setting(64, 1, 4096)
    dream_steps: int = setting(0, 0, 2000)
    discount: float = fraction(1.0)
    generations: int = setting(300, 0, MAX_COUNT)
    mutation_sd: float = setting(0.5, 1e-6, 100)
    max_episode_steps: int = setting(0, 0, 1_000_000)
    evaluation_episodes: int = setting(100, 2, 10_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.frame_side % 8:  # three convolutions each halve it
            raise InputError(f"frame_side must be a multiple of 8, not {self.frame_side}.")

    def make_env(self, name: str) -> Adapter:
        """The environment as an agent with these settings sees it."""
        rendered = self.observations == "rendered"
        return make_env(name, self.max_episode_steps, rendered=rendered, frame_side=self.frame_side)


_FOR_MAZES_AND_RENDERINGS = WorldModelSettings(
    rounds=3,
    salience=60.0,
    vision_updates=1500,
    mixtures=2,
    sequence_steps=16,
    memory_updates=1500,
    temperature=0.3,
    dreams=32,
    dream_steps=32,
    discount=0.97,
    generations=100,
)
_FOR_MEASUREMENTS = WorldModelSettings(
    rounds=4,
    memory_units=32,
    mixtures=2,
    sequence_steps=16,
    memory_updates=1500,
    population=24,
    dreams=16,
    dream_steps=128,
    generations=40,
)


def settings_for(name: str, changes: Mapping[str, Any], is_timed: bool) -> WorldModelSettings:
    """The defaults that suit the environment, with a user's `changes`.

    In a run that `is_timed`, the clock ends each stage whose count the user did not set.
    """
    view = WorldModelSettings(observations="rendered" if needs_rendering(name) else "own")
    is_rendered = with_changes(view, changes).observations == "rendered"
    view = replace(view, frame_side=LARGEST_SMALL_FRAME if is_rendered else FRAME_SIDE)
    with with_changes(view, changes).make_env(name) as env:
        interface, is_maze = env.interface, isinstance(env.unwrapped, MazeEnv)
    if interface.has_measurements:
        if interface.shape[0] > _LARGEST_CODE:
            raise InputError(
                f"{name} shows {interface.shape[0]:,} numbers, and world-model takes {_LARGEST_CODE}; "
                "wrap it so that it shows fewer, or try --set observations=rendered."
            )
        defaults = _FOR_MEASUREMENTS
    elif interface.is_categorical:  # often tasks of chance, whose odds a cold dream would distort
        defaults = replace(_FOR_MAZES_AND_RENDERINGS, temperature=1.0)
    elif is_rendered or is_maze:
        defaults = _FOR_MAZES_AND_RENDERINGS
    else:
        defaults = WorldModelSettings()
    defaults = replace(defaults, observations=view.observations, frame_side=view.frame_side)
    if interface.has_large_frames:
        defaults = replace(defaults, latent_size=32, memory_units=128, learning_rate=1e-3)
    if is_timed:
        defaults = replace(
            defaults, vision_updates=MAX_COUNT, memory_updates=MAX_COUNT, generations=MAX_COUNT
        )
    return with_changes(defaults, changes)
