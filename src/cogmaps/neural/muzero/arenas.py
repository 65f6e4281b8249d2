"""Where MuZero plays: a batch of Gymnasium environments, or of pgx board games."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from cogmaps.errors import InputError, unknown_name
from cogmaps.neural.environments import Interface, make_env, new_seed
from cogmaps.neural.layers import new_key
from cogmaps.neural.muzero.settings import GAME_PREFIX, is_board_game

# pgx's games for two players who take turns, see the whole board and roll no dice.
BOARD_GAMES = (
    "tic_tac_toe", "connect_four", "hex", "othello", "go_9x9", "go_19x19",
    "gardner_chess", "chess", "animal_shogi", "shogi",
)  # fmt: skip

# From a batch of observations and their legal actions, to one action each.
Player = Callable[[np.ndarray, np.ndarray], np.ndarray]
Outcome = tuple[np.ndarray, np.ndarray, np.ndarray]


class Arena(Protocol):
    interface: Interface
    observations: np.ndarray
    legal: np.ndarray

    def step(self, actions: np.ndarray) -> Outcome:
        """(rewards of those who acted, terminated, truncated). Finished episodes start again."""

    def close(self) -> None: ...


class GymArena:
    def __init__(self, name: str, size: int, max_episode_steps: int, rng: np.random.Generator) -> None:
        with ExitStack() as opened:
            self._envs = [opened.enter_context(make_env(name, max_episode_steps)) for _ in range(size)]
            self.interface = self._envs[0].interface
            if self.interface.is_continuous:
                raise InputError(
                    f"{name} has continuous actions, and muzero needs discrete ones; wrap it in "
                    "gymnasium.wrappers.DiscretizeAction, or use world-model if it shows images."
                )
            self.observations = np.stack([env.reset(seed=new_seed(rng))[0] for env in self._envs])
            self._opened = opened.pop_all()
        self.legal = np.stack([env.legal for env in self._envs])

    def step(self, actions: np.ndarray) -> Outcome:
        steps = []
        for env, action in zip(self._envs, actions, strict=True):
            observation, reward, terminated, truncated, _ = env.step(action)
            steps.append(
                (env.reset()[0] if terminated or truncated else observation, reward, terminated, truncated)
            )
        self.observations, rewards, terminations, truncations = map(np.array, zip(*steps, strict=True))
        self.legal = np.stack([env.legal for env in self._envs])
        return rewards, terminations, truncations

    def close(self) -> None:
        self._opened.close()


@cache
def _rules(game: str) -> tuple[Any, Any, Any]:
    import pgx

    rules = pgx.make(game)

    def step(state: Any, start: Any, action: Any) -> tuple[Any, Any, Any]:
        after = rules.step(state, action)
        following = jax.tree.map(partial(jnp.where, after.terminated), start, after)
        return following, after.rewards[state.current_player], after.terminated

    return rules, jax.jit(jax.vmap(rules.init)), jax.jit(jax.vmap(step))


class BoardArena:
    """Observations and rewards are those of the player whose move it is. `game` and `positions` are pgx's."""

    def __init__(self, game: str, size: int, rng: np.random.Generator) -> None:
        if game not in BOARD_GAMES:
            raise unknown_name("two-player board game", game, BOARD_GAMES)
        self.game, begin, self._step = _rules(game)
        self._start = begin(np.stack([new_key(rng) for _ in range(size)]))
        self._show(self._start)
        self.interface = Interface("board", self.observations.shape[1:], self.legal.shape[1])

    def _show(self, state: Any) -> None:
        self.positions = state
        self.observations, self.legal = np.asarray(state.observation), np.asarray(state.legal_action_mask)

    def step(self, actions: np.ndarray) -> Outcome:
        state, rewards, terminated = self._step(self.positions, self._start, actions.astype(np.int32))
        self._show(state)
        return np.asarray(rewards), np.asarray(terminated), np.zeros(len(actions), bool)

    def close(self) -> None:
        pass


def open_arena(name: str, size: int, max_episode_steps: int, rng: np.random.Generator) -> "closing[Arena]":
    if is_board_game(name):
        return closing(BoardArena(name.removeprefix(GAME_PREFIX), size, rng))
    return closing(GymArena(name, size, max_episode_steps, rng))
