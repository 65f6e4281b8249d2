"""Opponents for board games. Unlike MuZero, they know the rules and see the true position."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import mctx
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
    return lambda arena: np.asarray(_search(arena.game, rollouts, new_key(rng), arena.positions))


def _random_outcome(game: Any, key: Array, position: Any) -> Array:
    """The end of one random game, for the player about to move."""

    def move(carried: tuple[Array, Any, Array]) -> tuple[Array, Any, Array]:
        key, now, _ = carried
        key, chance = jax.random.split(key)
        n_legal = now.legal_action_mask.cumsum()
        after = game.step(now, (n_legal > jax.random.uniform(chance) * n_legal[-1]).argmax())
        return key, after, after.rewards[position.current_player]

    return jax.lax.while_loop(lambda carried: ~carried[1].terminated, move, (key, position, 0.0))[2]


def _upper_bound_move(key: Array, tree: mctx.Tree, node: Array, _depth: Array | int = 0) -> Array:
    """An untried move if there is one; otherwise the largest mean outcome + √(2 ln N / n)."""
    visits = tree.children_visits[node]
    bounds = tree.qvalues(node) + jnp.sqrt(2 * jnp.log(tree.node_visits[node]) / jnp.maximum(visits, 1))
    scores = jnp.where(visits == 0, 100 + jax.random.uniform(key, visits.shape), bounds)
    return (scores + tree.children_prior_logits[node]).argmax()


@partial(jax.jit, static_argnums=(0, 1))
def _search(game: Any, rollouts: int, key: Array, positions: Any) -> Array:
    def only_legal(positions: Any) -> Array:
        return jnp.where(positions.legal_action_mask, 0, -jnp.inf)

    def step(_: None, key: Array, moves: Array, before: Any) -> tuple[mctx.RecurrentFnOutput, Any]:
        after = jax.vmap(game.step)(before, moves)
        output = mctx.RecurrentFnOutput(
            reward=after.rewards[jnp.arange(len(moves)), before.current_player],
            discount=jnp.where(after.terminated, 0.0, -1.0),
            prior_logits=only_legal(after),
            value=jax.vmap(partial(_random_outcome, game))(jax.random.split(key, len(moves)), after),
        )
        return output, after

    unknown = jnp.zeros(len(positions.terminated))
    tree = mctx.search(
        None,
        key,
        root=mctx.RootFnOutput(prior_logits=only_legal(positions), value=unknown, embedding=positions),
        recurrent_fn=step,
        root_action_selection_fn=_upper_bound_move,
        interior_action_selection_fn=_upper_bound_move,
        num_simulations=rollouts,
    )
    # The most visited move; the mean outcome, which lies in [-1, 1], only breaks ties.
    root = tree.summary()
    return (root.visit_counts + root.qvalues / 3).argmax(axis=1)
