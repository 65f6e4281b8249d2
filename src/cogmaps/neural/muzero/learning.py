"""Unrolled training: the model must predict rewards, values, the search's policy and its own states."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from cogmaps.neural.layers import Weights, descend
from cogmaps.neural.muzero.networks import from_bins, imagine, predict, represent, to_bins
from cogmaps.neural.muzero.replay import Batch

LOSS_NAMES = ("reward_loss", "value_loss", "policy_loss", "consistency_loss")
_AVERAGED_UPDATES = 50


class Learner(NamedTuple):
    """The weights that descend, and their running average, which gives value targets and is the agent."""

    latest: Weights
    average: Weights
    optimiser: Weights


def value_targets(networks: Weights, batch: Batch, max_value: Array) -> Array:
    """Stored rewards, and then what `networks` now make of the rest of the episode."""
    _, states = imagine(networks, represent(networks, batch.tail_observations), batch.tail_actions)
    return batch.returns + batch.tail_weights * from_bins(predict(networks, states)[1], max_value)


def inconsistency(networks: Weights, imagined: Array, batch: Batch) -> Array:
    """How far imagined states are from those of the real observations, as a share of their variance."""
    later = batch.observations[1:]
    seen = jax.lax.stop_gradient(represent(networks, later.reshape(-1, *later.shape[2:])))
    errors = ((imagined - seen.reshape(imagined.shape)) ** 2).sum(axis=-1)
    return (errors * batch.is_real[1:]).mean() / (seen.var(axis=0).sum() + 1e-4)


def losses(networks: Weights, batch: Batch, values: Array, max_value: Array, consistency: float) -> Array:
    """The terms in `LOSS_NAMES`, each a mean over the unrolled steps."""

    def step(states: Array, actions: Array) -> tuple[Array, Any]:
        reward_logits, states = imagine(networks, states, actions)
        return optax.scale_gradient(states, 0.5), (reward_logits, states)

    def binned_loss(logits: Array, targets: Array, mask: Array) -> Array:
        return (
            mask * optax.softmax_cross_entropy(logits, to_bins(targets, logits.shape[-1], max_value))
        ).mean()

    first = represent(networks, batch.observations[0])
    _, (reward_logits, later) = jax.lax.scan(step, first, batch.actions)
    policy_logits, value_logits = predict(networks, jnp.concatenate([first[None], later]))
    is_known = batch.is_real | batch.is_over
    return jnp.stack(
        [
            binned_loss(reward_logits, batch.rewards, is_known[:-1]),
            binned_loss(value_logits, values, is_known),
            optax.softmax_cross_entropy(policy_logits, batch.policies).mean(),
            consistency * inconsistency(networks, later, batch) if consistency else 0.0,
        ]
    )


@partial(jax.jit, static_argnames=("consistency", "orthogonal"))
def update(
    learner: Learner,
    batch: Batch,
    rate: Array,
    max_value: Array,
    *,
    consistency: float,
    freeze_dynamics: bool,
    orthogonal: bool,
) -> tuple[Learner, Array]:
    values = value_targets(learner.average, batch, max_value)

    def total(networks: Weights) -> tuple[Array, Array]:
        parts = losses(networks, batch, values, max_value, consistency)
        return parts.sum(), parts

    gradients, parts = jax.grad(total, has_aux=True)(learner.latest)
    latest, optimiser = descend(learner.latest, learner.optimiser, gradients, rate, orthogonal=orthogonal)
    latest["dynamics"] = jax.tree.map(
        partial(jnp.where, freeze_dynamics), learner.latest["dynamics"], latest["dynamics"]
    )
    average = jax.tree.map(lambda old, new: old + (new - old) / _AVERAGED_UPDATES, learner.average, latest)
    return Learner(latest, average, optimiser), parts
