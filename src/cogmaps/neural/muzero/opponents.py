"""Opponents for board games. Unlike MuZero, they know the rules and see the true position."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import numpy as np
from jax import Array

from cogmaps.neural.layers import new_key
from cogmaps.neural.muzero.exploration import random_actions

# From a `BoardArena` to a move in each of its games.
Opponent = Callable[[Any], np.ndarray]


def random_opponent(rng: np.random.Generator) -> Opponent:
    return lambda arena: random_actions(rng, arena.legal)


def tree_search_opponent(rng: np.random.Generator, rollouts: int) -> Opponent:
    """Plain UCT (Kocsis and Szepesvári, 2006). Each rollout adds a node and plays on at random."""
    return lambda arena: _search(arena.game, arena.positions, rollouts, rng)


@partial(jax.jit, static_argnums=0)
def _play_out(game: Any, key: Array, positions: Any, moves: Array) -> tuple[Any, Array]:
    """The positions after `moves`, and how one random game from each ends for the player who moved."""

    def random_move(carried: tuple[Array, Any]) -> tuple[Array, Any]:
        key, now = carried
        key, chance = jax.random.split(key)
        n_legal = now.legal_action_mask.cumsum()
        return key, game.step(now, (n_legal > jax.random.uniform(chance) * n_legal[-1]).argmax())

    def one_game(key: Array, position: Any, move: Array) -> tuple[Any, Array]:
        after = game.step(position, move)
        _, end = jax.lax.while_loop(lambda carried: ~carried[1].terminated, random_move, (key, after))
        return after, end.rewards[position.current_player]

    return jax.vmap(one_game)(jax.random.split(key, len(moves)), positions, moves)


def _upper_bound_moves(
    rng: np.random.Generator, visits: np.ndarray, totals: np.ndarray, legal: np.ndarray
) -> np.ndarray:
    """An untried move if there is one; otherwise the largest mean outcome + √(2 ln N / n)."""
    n = np.maximum(visits, 1)
    bounds = totals / n + np.sqrt(2 * np.log(np.maximum(visits.sum(axis=1, keepdims=True), 1)) / n)
    scores = np.where(visits == 0, 100, bounds) + 1e-9 * rng.random(visits.shape)
    return np.where(legal, scores, -np.inf).argmax(axis=1)


def _search(game: Any, roots: Any, rollouts: int, rng: np.random.Generator) -> np.ndarray:
    """One tree for each game. mctx could hold them, but its time grows as the square of `rollouts`."""
    n_games, n_moves = roots.legal_action_mask.shape
    games = np.arange(n_games)
    # Node 0 is the root, and rollout i adds node i. A move whose child is 0 is untried or ends the game.
    nodes = jax.tree.map(lambda part: np.repeat(np.asarray(part)[None], rollouts + 1, axis=0), roots)
    children, visits, totals = np.zeros((3, rollouts + 1, n_games, n_moves), np.int32)
    for new_node in range(1, rollouts + 1):
        node, move, depth = np.zeros((3, n_games), np.int32)
        path, walking = [], games
        while len(walking):
            at = (node[walking], walking)
            move[walking] = _upper_bound_moves(rng, visits[at], totals[at], nodes.legal_action_mask[at])
            path.append((*at, move[walking]))
            child = children[path[-1]]
            walking = walking[child > 0]
            node[walking], depth[walking] = child[child > 0], len(path)

        leaves = jax.tree.map(itemgetter((node, games)), nodes)
        after, outcomes = jax.device_get(_play_out(game, new_key(rng), leaves, move))
        for stored, part in zip(jax.tree.leaves(nodes), jax.tree.leaves(after), strict=True):
            stored[new_node] = part
        children[node, games, move] = np.where(after.terminated, 0, new_node)
        # The players alternate, so an outcome changes its sign at every level.
        for_root = outcomes.astype(np.int32) * (-1) ** depth
        for level, edges in enumerate(path):
            visits[edges] += 1
            totals[edges] += for_root[edges[1]] * (-1) ** level

    # The most visited move; the mean outcome, which lies in [-1, 1], only breaks ties.
    return (visits[0] + totals[0] / np.maximum(visits[0], 1) / 3).argmax(axis=1)
