"""Fresh episodes, played without exploration."""

import itertools
from collections.abc import Callable

import numpy as np

from cogmaps.neural.muzero.arenas import Player, is_board_game, open_arena, random_player
from cogmaps.neural.muzero.settings import MuZeroSettings


def evaluate(
    player: Player,
    env: str,
    settings: MuZeroSettings,
    rng: np.random.Generator,
    opponent: Player | None = None,
    advance: Callable[[float], None] = lambda n_episodes: None,
) -> np.ndarray:
    """Each episode's return.

    In a board game that is 1, 0 or -1 against `opponent` (by default random moves), and `player` moves first
    in every other game. A game cut off after `max_episode_steps` moves counts as a draw.
    """
    n_episodes, size = settings.evaluation_episodes, settings.parallel_envs
    is_game = is_board_game(env)
    is_cut_off = is_game and settings.max_episode_steps > 0
    seats = [(player, 1), (opponent or random_player(rng), -1)] if is_game else [(player, 1)]
    returns = np.zeros(n_episodes)
    for first in range(len(seats)):
        episodes = np.arange(first, n_episodes, len(seats))
        # Batches have the training's size, so that the search is compiled only once.
        for batch in np.split(episodes, range(size, len(episodes), size)):
            is_playing = np.arange(size) < len(batch)
            with open_arena(env, size, settings.max_episode_steps, rng) as arena:
                for turn in range(settings.max_episode_steps) if is_cut_off else itertools.count():
                    mover, sign = seats[(first + turn) % len(seats)]
                    rewards, terminated, truncated = arena.step(mover(arena.observations, arena.legal))
                    returns[batch] += (sign * rewards * is_playing)[: len(batch)]
                    advance((is_playing & (terminated | truncated)).sum())
                    is_playing &= ~(terminated | truncated)
                    if not is_playing.any():
                        break
    return returns
