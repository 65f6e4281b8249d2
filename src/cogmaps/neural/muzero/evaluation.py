"""Fresh episodes, played without exploration."""

import itertools
from collections.abc import Callable

import numpy as np

from cogmaps.neural.muzero.arenas import Player, open_arena
from cogmaps.neural.muzero.opponents import Opponent, random_opponent
from cogmaps.neural.muzero.settings import MuZeroSettings, is_board_game


def evaluate(
    player: Player,
    env: str,
    settings: MuZeroSettings,
    rng: np.random.Generator,
    opponent: Opponent | None = None,
    advance: Callable[[float], None] = lambda n_episodes: None,
) -> np.ndarray:
    """Each episode's return.

    In a board game that is 1, 0 or -1 against `opponent` (by default random moves), and `player` moves first
    in every other game. A game cut off after `max_episode_steps` moves counts as a draw.
    """
    n_episodes, size = settings.evaluation_episodes, settings.parallel_envs
    is_game = is_board_game(env)
    is_cut_off = is_game and settings.max_episode_steps > 0
    seats = [(lambda arena: player(arena.observations, arena.legal), 1)]
    if is_game:
        seats.append((opponent or random_opponent(rng), -1))
    returns = np.zeros(n_episodes)
    for first in range(len(seats)):
        episodes = np.arange(first, n_episodes, len(seats))
        # Batches have the training's size, so that the search is compiled only once.
        for batch in np.split(episodes, range(size, len(episodes), size)):
            is_playing = np.arange(size) < len(batch)
            with open_arena(env, size, settings.max_episode_steps, rng) as arena:
                for turn in range(settings.max_episode_steps) if is_cut_off else itertools.count():
                    mover, sign = seats[(first + turn) % len(seats)]
                    rewards, terminated, truncated = arena.step(mover(arena))
                    returns[batch] += (sign * rewards * is_playing)[: len(batch)]
                    advance((is_playing & (terminated | truncated)).sum())
                    is_playing &= ~(terminated | truncated)
                    if not is_playing.any():
                        break
    return returns


def outcomes(returns: np.ndarray) -> dict[str, int]:
    """A match's results, counted."""
    games = {"wins": returns > 0, "draws": returns == 0, "losses": returns < 0}
    return {name: int(is_such.sum()) for name, is_such in games.items()}
