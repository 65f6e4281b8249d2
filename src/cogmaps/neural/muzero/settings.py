"""MuZero's settings, with their defaults and limits. docs/muzero.md explains each."""

from dataclasses import dataclass, replace

from cogmaps.neural.settings import MAX_COUNT
from cogmaps.settings import Settings, fraction, setting

GAME_PREFIX = "pgx:"


@dataclass(frozen=True, kw_only=True)
class MuZeroSettings(Settings):
    """The defaults are those for Gymnasium environments."""

    hidden_units: int = setting(64, 1, 4096)
    encoder_units: int = setting(0, 0, 4096)
    state_size: int = setting(32, 2, 4096)
    channels: int = setting(16, 0, 512)
    bins: int = setting(41, 2, 1001)
    max_value: float = setting(0.01, 1e-3, 10**9)
    dynamics: str = setting("learned", choices=("learned", "frozen"))
    search: str = setting("gumbel", choices=("gumbel", "puct"))
    simulations: int = setting(8, 2, 2000)
    value_scale: float = setting(0.05, 1e-4, 100)
    discount: float = fraction(0.99)
    unroll_steps: int = setting(3, 1, 50)
    return_steps: int = setting(10, 1, 100_000)
    consistency: float = setting(1.0, 0, 1000)
    random_moves: float = fraction(0.0)
    random_runs: float = fraction(1.0)
    parallel_envs: int = setting(16, 1, 4096)
    replay_steps: int = setting(30_000, 100, MAX_COUNT)
    replay_ratio: float = setting(8.0, 0, 1000)
    batch_size: int = setting(128, 1, 16_384)
    optimiser: str = setting("adam", choices=("adam", "muon"))
    learning_rate: float = fraction(2e-3)
    max_episode_steps: int = setting(0, 0, 1_000_000)
    evaluation_episodes: int = setting(100, 2, 10_000)
    opponent_rollouts: int = setting(0, 0, 10_000)


BOARD_GAME_SETTINGS = MuZeroSettings(
    hidden_units=128,
    state_size=64,
    bins=3,
    max_value=1.0,
    simulations=16,
    value_scale=0.1,
    discount=1.0,
    unroll_steps=5,
    return_steps=1000,
    random_moves=0.1,
    random_runs=0.0,
    consistency=0.0,
    parallel_envs=64,
    replay_steps=50_000,
    replay_ratio=4.0,
)

# Dense networks and a short search make many more games in the same time, which is worth more here.
CONNECT_FOUR_SETTINGS = replace(
    BOARD_GAME_SETTINGS,
    hidden_units=160,
    encoder_units=512,
    channels=0,
    simulations=8,
    unroll_steps=2,
    return_steps=5,
    parallel_envs=128,
    replay_steps=200_000,
    replay_ratio=2.0,
    batch_size=1024,
    optimiser="muon",
    learning_rate=0.015,
)


def default_settings(env: str) -> MuZeroSettings:
    if env == "pgx:connect_four":
        return CONNECT_FOUR_SETTINGS
    return BOARD_GAME_SETTINGS if is_board_game(env) else MuZeroSettings()


def is_board_game(env: str) -> bool:
    return env.startswith(GAME_PREFIX)
