"""The three networks, and the bins in which they express rewards and values."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from cogmaps.neural.environments import Interface
from cogmaps.neural.layers import Weights, as_floats, encode, mlp, new_encoder, new_mlp
from cogmaps.neural.muzero.settings import MuZeroSettings

_SLOPE = 0.001  # of the linear term in `squash`
_LARGEST_DENSE_BOARD = 16  # cells


def new_networks(rng: np.random.Generator, interface: Interface, settings: MuZeroSettings) -> Weights:
    hidden, n_state, width = (settings.hidden_units,) * 2, settings.state_size, settings.channels
    channels: tuple[int, ...] = ()
    stride = 1
    if width and interface.has_large_frames:
        channels, stride = (width, 2 * width, 2 * width), 2
    elif width and interface.kind == "board" and np.prod(interface.shape[:2]) > _LARGEST_DENSE_BOARD:
        channels = (width, width)
    encoder_sizes = (settings.encoder_units or settings.hidden_units, settings.hidden_units, n_state)
    return {
        "representation": new_encoder(rng, interface.shape, channels, encoder_sizes, stride),
        "dynamics": {
            "action": rng.normal(size=(interface.n_actions, settings.hidden_units)).astype(np.float32),
            # At first, actions change nothing and pay nothing, so early searches favour none by accident.
            "layers": new_mlp(rng, n_state, *hidden, n_state + settings.bins, last_gain=0),
        },
        "prediction": new_mlp(rng, n_state, *hidden, interface.n_actions + settings.bins, last_gain=0.1),
    }


def represent(networks: Weights, observations: Array) -> Array:
    """s = h(observation)."""
    return _to_unit_range(encode(networks["representation"], as_floats(observations)))


def imagine(networks: Weights, states: Array, actions: Array) -> tuple[Array, Array]:
    """(reward logits, next state) = g(s, a). A row of "action" is the first layer's response to a one-hot."""
    first, *rest = networks["dynamics"]["layers"]
    hidden = jax.nn.relu(states @ first["w"] + first["b"] + networks["dynamics"]["action"][actions])
    changes, reward_logits = jnp.split(mlp(rest, hidden), [states.shape[-1]], axis=-1)
    return reward_logits, _to_unit_range(states + changes)


def predict(networks: Weights, states: Array) -> tuple[Array, Array]:
    """(policy logits, value logits) = f(s)."""
    n_actions = len(networks["dynamics"]["action"])
    policy_logits, value_logits = jnp.split(mlp(networks["prediction"], states), [n_actions], axis=-1)
    return policy_logits, value_logits


def _to_unit_range(states: Array) -> Array:
    low, high = states.min(axis=-1, keepdims=True), states.max(axis=-1, keepdims=True)
    return (states - low) / (high - low + 1e-6)


def squash(x: Array | float) -> Array:
    return jnp.sign(x) * (jnp.sqrt(jnp.abs(x) + 1) - 1) + _SLOPE * x


def unsquash(y: Array) -> Array:
    # The root of the quadratic, in the form that keeps its precision in 32 bits.
    c = jnp.abs(y) + 1 + _SLOPE
    return jnp.sign(y) * ((2 * c / (jnp.sqrt(1 + 4 * _SLOPE * c) + 1)) ** 2 - 1)


def to_bins(x: Array, n_bins: int, max_value: Array | float) -> Array:
    """Share each number between its two nearest bins, evenly spaced after `squash`."""
    position = (jnp.clip(squash(x) / squash(max_value), -1, 1) + 1) / 2 * (n_bins - 1)
    return jax.nn.relu(1 - jnp.abs(position[..., None] - jnp.arange(n_bins)))


def from_bins(logits: Array, max_value: Array | float) -> Array:
    return unsquash(jax.nn.softmax(logits) @ jnp.linspace(-1, 1, logits.shape[-1]) * squash(max_value))
