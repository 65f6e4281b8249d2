"""The World Model's settings, with their defaults and limits. docs/world-model.md explains each."""

from dataclasses import dataclass

from cogmaps.neural.settings import MAX_COUNT
from cogmaps.settings import Settings, fraction, setting


@dataclass(frozen=True, kw_only=True)
class WorldModelSettings(Settings):
    """The defaults are those for small frames."""

    persistence: float = fraction(0.5)
    latent_size: int = setting(8, 1, 512)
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
    generations: int = setting(300, 0, MAX_COUNT)
    mutation_sd: float = setting(0.5, 1e-6, 100)
    max_episode_steps: int = setting(0, 0, 1_000_000)
    evaluation_episodes: int = setting(100, 2, 10_000)


LARGE_FRAME_SETTINGS = WorldModelSettings(latent_size=32, memory_units=128, learning_rate=1e-3)
