"""MuZero's settings, with their defaults and limits. docs/muzero.md explains each."""

from dataclasses import dataclass

from cogmaps.neural.settings import MAX_COUNT
from cogmaps.settings import Settings, fraction, setting


@dataclass(frozen=True, kw_only=True)
class MuZeroSettings(Settings):
    """The defaults are those for Gymnasium environments."""

    hidden_units: int = setting(64, 1, 4096)
    state_size: int = setting(32, 2, 4096)
    channels: int = setting(16, 1, 512)
    bins: int = setting(41, 2, 1001)
    max_value: float = setting(400.0, 1e-3, 10**9)
    dynamics: str = setting("learned", choices=("learned", "frozen"))
    search: str = setting("gumbel", choices=("gumbel", "puct"))
    simulations: int = setting(8, 2, 2000)
    value_scale: float = setting(0.05, 1e-4, 100)
    discount: float = fraction(0.997)
    unroll_steps: int = setting(5, 1, 50)
    return_steps: int = setting(30, 1, 100_000)
    random_moves: float = fraction(0.0)
    parallel_envs: int = setting(32, 1, 4096)
    replay_steps: int = setting(30_000, 100, MAX_COUNT)
    replay_ratio: float = setting(8.0, 0, 1000)
    batch_size: int = setting(128, 1, 16_384)
    learning_rate: float = fraction(2e-3)
    max_episode_steps: int = setting(0, 0, 1_000_000)
    evaluation_episodes: int = setting(100, 2, 10_000)


BOARD_GAME_SETTINGS = MuZeroSettings(
    hidden_units=128,
    state_size=64,
    bins=3,
    max_value=1.0,
    simulations=16,
    value_scale=0.1,
    discount=1.0,
    return_steps=1000,
    random_moves=0.1,
    parallel_envs=64,
    replay_steps=50_000,
    replay_ratio=4.0,
)
