"""M: a recurrent network that predicts the next code as a mixture of Gaussians, the reward and the ending."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from cogmaps.neural.layers import Weights, dense, descend, mlp, new_layer, new_mlp
from cogmaps.neural.world_model.settings import WorldModelSettings


class Forecast(NamedTuple):
    """Each dimension of the next code has a mixture of its own."""

    logits: Array  # (..., mixtures, latent_size), as are the next two
    means: Array
    sds: Array
    reward: Array
    end_logit: Array


class Sequences(NamedTuple):
    codes: Any  # (steps, batch, latent_size), as are the targets
    targets: Any  # the next codes or, for measurements, their changes
    actions: Any  # (steps, batch, n_actions)
    rewards: Any  # (steps, batch), as are the rest
    terminated: Any
    mask: Any


def new_memory(
    rng: np.random.Generator, n_latent: int, n_actions: int, settings: WorldModelSettings
) -> Weights:
    n_units = settings.memory_units
    return {
        "input": new_layer(rng, n_latent + n_actions, 3 * n_units),
        "recurrent": new_layer(rng, n_units, 3 * n_units),
        "mixture": new_mlp(rng, n_units, n_units, 3 * settings.mixtures * n_latent, last_gain=0.3),
        "outcome": new_mlp(rng, n_units, n_units, 2, last_gain=0.3),
    }


def blank_state(memory: Weights, *batch: int) -> np.ndarray:
    return np.zeros((*batch, len(memory["recurrent"]["w"])), np.float32)


def remember(memory: Weights, state: Array, code: Array, action: Array) -> Array:
    """The state h after taking `action` on seeing `code`: one step of a gated recurrent unit."""
    seen = jnp.split(dense(memory["input"], jnp.concatenate([code, action], axis=-1)), 3, axis=-1)
    held = jnp.split(dense(memory["recurrent"], state), 3, axis=-1)
    reset, keep = jax.nn.sigmoid(seen[0] + held[0]), jax.nn.sigmoid(seen[1] + held[1])
    return keep * state + (1 - keep) * jnp.tanh(seen[2] + reset * held[2])


@jax.jit
def recall(memory: Weights, batch: Sequences) -> Array:
    """The state after each step, (steps, batch, memory_units)."""

    def step(state: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        state = remember(memory, state, *inputs)
        return state, state

    blank = jnp.asarray(blank_state(memory, batch.mask.shape[1]))
    return jax.lax.scan(step, blank, (batch.codes, batch.actions))[1]


def forecast(memory: Weights, state: Array, latent_size: int) -> Forecast:
    mixture = mlp(memory["mixture"], state).reshape(*state.shape[:-1], -1, latent_size)
    logits, means, log_sds = jnp.split(mixture, 3, axis=-2)
    outcome = mlp(memory["outcome"], state)
    return Forecast(logits, means, jnp.exp(log_sds.clip(-7, 3)), outcome[..., 0], outcome[..., 1])


def as_target(code: Any, following: Any, usual_change: Any) -> Any:
    """What the mixtures predict. Measurements move little in a step, so for them it is the change."""
    return following if usual_change is None else (following - code) / usual_change


def from_target(code: Any, target: Any, usual_change: Any) -> Any:
    return target if usual_change is None else code + target * usual_change


def log_density(ahead: Forecast, code: Array) -> Array:
    components = jax.scipy.stats.norm.logpdf(code[..., None, :], ahead.means, ahead.sds)
    return jax.nn.logsumexp(jax.nn.log_softmax(ahead.logits, axis=-2) + components, axis=-2).sum(axis=-1)


def sample_code(ahead: Forecast, temperature: Array, gumbel: Array, normal: Array) -> Array:
    """Draw from the mixtures, with logits divided by the temperature and variances multiplied by it."""
    scores = ahead.logits / temperature + gumbel
    is_chosen = scores == scores.max(axis=-2, keepdims=True)
    draws = ahead.means + ahead.sds * jnp.sqrt(temperature) * normal[..., None, :]
    return jnp.where(is_chosen, draws, -jnp.inf).max(axis=-2)


@jax.jit
def update_memory(
    memory: Weights, optimiser: Weights, batch: Sequences, rate: Array
) -> tuple[Weights, Weights, Array]:
    def loss(memory: Weights) -> Array:
        ahead = forecast(memory, recall(memory, batch), batch.codes.shape[-1])
        reward_errors = (ahead.reward - batch.rewards) ** 2
        end_errors = optax.sigmoid_binary_cross_entropy(ahead.end_logit, batch.terminated)
        errors = reward_errors + end_errors - log_density(ahead, batch.targets)
        return (errors * batch.mask).sum() / batch.mask.sum()

    value, gradients = jax.value_and_grad(loss)(memory)
    return *descend(memory, optimiser, gradients, rate), value
