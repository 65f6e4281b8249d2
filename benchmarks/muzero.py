"""Train MuZero with its defaults, beside its controls, and print returns and CPU time.

Run `python -m benchmarks.muzero [PART ...]`; with no part it runs them all.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.neural import CATCH, main, run, timed_training

N_GAMES = 500
LINES = np.array([[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]])


@cache
def move_values(board: tuple[int, ...]) -> tuple[float, ...]:
    """Tic-tac-toe by minimax. The mover's marks are 1, the other's -1; a taken cell is worth -inf."""

    def value(cell: int) -> float:
        after = np.array(board)
        after[cell] = 1
        if (after[LINES] == 1).all(axis=1).any():
            return 1
        return 0 if after.all() else -max(move_values(tuple((-after).tolist())))

    return tuple(-np.inf if mark else value(cell) for cell, mark in enumerate(board))


def perfect_player(rng: np.random.Generator, observations: np.ndarray, _: np.ndarray) -> np.ndarray:
    """A random one of the best moves."""
    boards = (observations[..., 0].astype(int) - observations[..., 1]).reshape(-1, 9)
    values = np.array([move_values(tuple(board)) for board in boards.tolist()])
    return (values + rng.random(values.shape) / 2).argmax(axis=1)


def matches(env: str, folder: Path) -> dict[str, str]:
    """Wins, draws and losses of the trained networks, and of untrained ones with the same search."""
    from cogmaps.neural.muzero.arenas import open_arena
    from cogmaps.neural.muzero.evaluation import evaluate
    from cogmaps.neural.muzero.networks import new_networks
    from cogmaps.neural.muzero.settings import BOARD_GAME_SETTINGS
    from cogmaps.neural_training import load_agent

    rng, settings = np.random.default_rng(0), replace(BOARD_GAME_SETTINGS, evaluation_episodes=N_GAMES)
    trained: Any = load_agent(folder)
    with open_arena(env, settings.parallel_envs, settings.max_episode_steps, rng) as arena:
        untrained = replace(trained, networks=new_networks(rng, arena.interface, settings))
    opponents = {"random": None, **({"perfect": partial(perfect_player, rng)} if "tic" in env else {})}
    found = {}
    for label, agent in (("trained", trained), ("untrained", untrained)):
        for name, opponent in opponents.items():
            outcomes = evaluate(agent.act, env, settings, rng, opponent)
            found[f"{label} v {name}"] = "-".join(str((outcomes == end).sum()) for end in (1, 0, -1))
    return found


def measure(env: str, seed: int, steps: int | None = None, **settings: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        summary = timed_training("muzero", folder, env=env, seed=seed, steps=steps, settings=settings)
        found = {name: summary[name] for name in ("mean_return", "steps", "updates", "cpu_seconds")}
        if env.startswith("pgx:") and steps is None:
            found |= matches(env, Path(folder))
    return found


def large_games(seeds: list[int]) -> None:
    """A few updates, to show that they run."""
    for game in ("go_9x9", "chess", "shogi"):
        run(measure, f"pgx:{game}", seeds[:1], steps=256, evaluation_episodes=2, parallel_envs=8)


PARTS: dict[str, Callable[[list[int]], None]] = {
    "cartpole": partial(run, measure, "CartPole-v1"),
    "cartpole-frozen": partial(run, measure, "CartPole-v1", dynamics="frozen"),
    "muzero-catch": lambda seeds: run(measure, CATCH, seeds[:1]),
    "tic-tac-toe": lambda seeds: run(measure, "pgx:tic_tac_toe", seeds[:1]),
    "connect-four": lambda seeds: run(measure, "pgx:connect_four", seeds[:1]),
    "large-games": large_games,
}

if __name__ == "__main__":
    main(__doc__, PARTS)
