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
import pandas as pd

from benchmarks.neural import CATCH, main, run, timed_training

TIC_TAC_TOE, CONNECT_FOUR = "pgx:tic_tac_toe", "pgx:connect_four"
N_GAMES = 500
TEN_MINUTES_OF_MOVES = 3_600_000  # of Connect Four, on the machine in docs/performance.md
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


def perfect_moves(rng: np.random.Generator, observations: np.ndarray) -> np.ndarray:
    """A random one of the best moves."""
    boards = (observations[..., 0].astype(int) - observations[..., 1]).reshape(-1, 9)
    values = np.array([move_values(tuple(board)) for board in boards.tolist()])
    return (values + rng.random(values.shape) / 2).argmax(axis=1)


def match(player: Any, opponent: Any, env: str, rng: np.random.Generator, n_games: int = N_GAMES) -> str:
    """The player's wins, draws and losses."""
    from cogmaps.neural.muzero.evaluation import evaluate, outcomes
    from cogmaps.neural.muzero.settings import default_settings

    settings = replace(default_settings(env), evaluation_episodes=n_games)
    return "-".join(map(str, outcomes(evaluate(player, env, settings, rng, opponent)).values()))


def matches(env: str, folder: Path) -> dict[str, str]:
    """Of the trained networks, and of untrained ones with the same search."""
    from cogmaps.neural.muzero.arenas import open_arena
    from cogmaps.neural.muzero.networks import new_networks
    from cogmaps.neural.muzero.opponents import random_opponent, tree_search_opponent
    from cogmaps.neural.muzero.settings import default_settings
    from cogmaps.neural_training import load_agent

    rng, settings = np.random.default_rng(0), default_settings(env)
    trained: Any = load_agent(folder)
    with open_arena(env, settings.parallel_envs, settings.max_episode_steps, rng) as arena:
        untrained = replace(trained, networks=new_networks(rng, arena.interface, settings))
    opponents = {"random": random_opponent(rng), "100 rollouts": tree_search_opponent(rng, 100)}
    if env == TIC_TAC_TOE:
        opponents["perfect"] = lambda arena: perfect_moves(rng, arena.observations)
    return {
        f"{label} v {name}": match(agent.act, opponent, env, rng)
        for label, agent in (("trained", trained), ("untrained", untrained))
        for name, opponent in opponents.items()
    }


def check_the_opponent(seeds: list[int]) -> None:
    """Tree search should beat random moves and, with enough rollouts, never lose tic-tac-toe."""
    from cogmaps.neural.muzero.exploration import random_actions
    from cogmaps.neural.muzero.opponents import tree_search_opponent

    rng = np.random.default_rng(seeds[0])
    players = {
        "random": lambda _, legal: random_actions(rng, legal),
        "perfect": lambda observations, _: perfect_moves(rng, observations),
    }
    for env, name, rollouts in ((TIC_TAC_TOE, "perfect", 5000), (CONNECT_FOUR, "random", 100)):
        result = match(players[name], tree_search_opponent(rng, rollouts), env, rng, n_games=128)
        print(env, f"{name} v {rollouts} rollouts", result, flush=True)


def measure(env: str, seed: int, steps: int | None = None, **settings: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        summary = timed_training("muzero", folder, env=env, seed=seed, steps=steps, settings=settings)
        found = {name: summary[name] for name in ("mean_return", "steps", "updates", "cpu_seconds")}
        if env in (TIC_TAC_TOE, CONNECT_FOUR):
            found |= matches(env, Path(folder))
        else:  # a late collapse would leave the final test below this
            curve = pd.read_csv(Path(folder, "learning_curve.csv"))
            found["best_while_training"] = round(curve["mean_return"].rolling(5, 1).mean().max(), 2)
    return found


def large_games(seeds: list[int]) -> None:
    """A few updates, to show that they run."""
    for game in ("go_9x9", "chess", "shogi"):
        run(measure, f"pgx:{game}", seeds[:1], steps=256, evaluation_episodes=2, parallel_envs=8)


PARTS: dict[str, Callable[[list[int]], None]] = {
    "cartpole": partial(run, measure, "CartPole-v1"),
    "cartpole-frozen": partial(run, measure, "CartPole-v1", dynamics="frozen"),
    "acrobot": partial(run, measure, "Acrobot-v1"),
    "catch": lambda seeds: run(measure, CATCH, seeds[:1]),
    "tic-tac-toe": lambda seeds: run(measure, TIC_TAC_TOE, seeds[:1]),
    "connect-four": lambda seeds: run(measure, CONNECT_FOUR, seeds[:1], steps=TEN_MINUTES_OF_MOVES),
    "opponent": check_the_opponent,
    "large-games": large_games,
}

if __name__ == "__main__":
    main(__doc__, PARTS)
