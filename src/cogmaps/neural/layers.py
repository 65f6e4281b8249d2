"""Network parts as plain functions of nested arrays. Images are (batch, height, width, channels)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

Weights = Any  # nested lists and dicts of arrays

_ADAM = optax.chain(optax.clip_by_global_norm(5.0), optax.scale_by_adam())
_MUON_DECAY = 0.1  # its steps never shrink, so without decay the weights would grow for ever


def new_layer(rng: np.random.Generator, *shape: int, gain: float = 1.0) -> Weights:
    """A dense layer (inputs, outputs) or a convolution (height, width, inputs, outputs)."""
    sd = gain / np.sqrt(np.prod(shape[:-1]))
    return {"w": rng.normal(0, sd, shape).astype(np.float32), "b": np.zeros(shape[-1], np.float32)}


def new_mlp(rng: np.random.Generator, *sizes: int, last_gain: float = 1.0) -> Weights:
    """Dense layers between consecutive `sizes`."""
    *hidden, last = pairwise(sizes)
    return [*(new_layer(rng, *shape, gain=2**0.5) for shape in hidden), new_layer(rng, *last, gain=last_gain)]


def dense(layer: Weights, x: Array) -> Array:
    return x @ layer["w"] + layer["b"]


def mlp(layers: Weights, x: Array) -> Array:
    for layer in layers[:-1]:
        x = jax.nn.relu(dense(layer, x))
    return dense(layers[-1], x)


def convolve(layer: Weights, x: Array, stride: int = 1) -> Array:
    axes = ("NHWC", "HWIO", "NHWC")
    return (
        jax.lax.conv_general_dilated(x, layer["w"], (stride, stride), "SAME", None, None, axes) + layer["b"]
    )


def new_encoder(
    rng: np.random.Generator, shape: Sequence[int], channels: Sequence[int], sizes: Sequence[int], stride: int
) -> Weights:
    """Convolutions with the given `channels` (there may be none), then dense layers of the given `sizes`."""
    convolutions = []
    for n_channels in channels:
        height, width, depth = shape
        convolutions.append(new_layer(rng, stride + 2, stride + 2, depth, n_channels, gain=2**0.5))
        shape = (-(-height // stride), -(-width // stride), n_channels)
    return {"convolutions": convolutions, "dense": new_mlp(rng, int(np.prod(shape)), *sizes)}


def encode(encoder: Weights, x: Array) -> Array:
    for layer in encoder["convolutions"]:
        x = jax.nn.relu(convolve(layer, x, stride=len(layer["w"]) - 2))
    return mlp(encoder["dense"], x.reshape(len(x), -1))


def as_floats(observations: Array) -> Array:
    """Bytes become fractions; other numbers are squashed by sign(x) log(1 + |x|), whatever their unit."""
    x = observations.astype(jnp.float32)
    if observations.dtype == jnp.uint8:
        return x / 255
    return x if observations.dtype == jnp.bool_ else jnp.sign(x) * jnp.log1p(jnp.abs(x))


new_optimiser = jax.jit(_ADAM.init)


def descend(
    weights: Weights, optimiser: Weights, gradients: Weights, rate: Array, *, orthogonal: bool = False
) -> tuple[Weights, Weights]:
    """One step of Adam, with the gradient's length capped. If `orthogonal`, matrices step as in Muon."""
    steps, optimiser = _ADAM.update(gradients, optimiser)
    if orthogonal:
        steps = jax.tree.map(
            lambda step, weight: orthogonalise(step) + _MUON_DECAY * weight if step.ndim == 2 else step,
            steps,
            weights,
        )
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, steps), optimiser


def orthogonalise(step: Array) -> Array:
    """Even out a matrix's singular values, so that rare directions are learned as fast as common ones.

    This is Muon's Newton-Schulz iteration (Jordan et al., 2024). The result is as large as Adam's steps.
    """
    if len(step) > step.shape[1]:
        return orthogonalise(step.T).T

    def even_out(_: int, x: Array) -> Array:
        gram = x @ x.T
        return 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x

    evened = jax.lax.fori_loop(0, 5, even_out, step / (jnp.linalg.norm(step) + 1e-8))
    return 0.2 * step.shape[1] ** 0.5 * evened


def annealed(rate: float, fraction_done: float) -> float:
    """A learning rate that holds for half of the training, then falls in a line to a tenth."""
    return rate * min(1.0, 1.9 - 1.8 * fraction_done)


def new_key(rng: np.random.Generator) -> np.ndarray:
    """A JAX random key, drawn from a NumPy generator so that a run has one source of chance."""
    return rng.integers(2**32, size=2, dtype=np.uint32)
