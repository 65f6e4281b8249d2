"""V: a variational autoencoder, which turns a frame into a short code z."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from scipy.ndimage import gaussian_filter

from cogmaps.neural.environments import FRAME_SIDE, Interface
from cogmaps.neural.layers import (
    Weights,
    as_floats,
    convolve,
    descend,
    encode,
    mlp,
    new_encoder,
    new_layer,
    new_mlp,
)
from cogmaps.neural.world_model.settings import WorldModelSettings


def new_vision(rng: np.random.Generator, interface: Interface, settings: WorldModelSettings) -> Weights:
    channels = [settings.channels * factor for factor in (1, 2, 4)] if interface.has_large_frames else []
    # The decoder mirrors the encoder. Each of its convolutions gives 2x2 pixels for every one it reads.
    depths = [*reversed(channels), interface.shape[-1]]
    n_outputs = (FRAME_SIDE // 2 ** len(channels)) ** 2 * depths[0] if channels else np.prod(interface.shape)
    vision = {
        "encoder": new_encoder(
            rng, interface.shape, channels, (settings.vision_units, 2 * settings.latent_size), 2
        ),
        "decoder": new_mlp(rng, settings.latent_size, settings.vision_units, int(n_outputs)),
        "enlargers": [new_layer(rng, 3, 3, depths[i], 4 * depths[i + 1]) for i in range(len(channels))],
    }
    if not channels:
        # Dense layers know nothing of which pixels are neighbours. Starting from smooth weights gives nearby
        # positions similar codes, which a linear controller can read.
        first, last = vision["encoder"]["dense"][0], vision["decoder"][-1]
        first["w"], last["w"] = (
            _smoothed(first["w"], interface.shape),
            _smoothed(last["w"].T, interface.shape).T,
        )
    return vision


def _smoothed(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Blur each column of (n_pixels, n_units) weights as a picture, keeping their overall size."""
    blurred = gaussian_filter(weights.reshape(*shape, -1), max(shape[:2]) / 5, mode="constant", axes=(0, 1))
    return blurred.reshape(weights.shape) * (weights.std() / blurred.std())


@jax.jit
def see(vision: Weights, frames: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each frame's code."""
    mean, spread = jnp.split(encode(vision["encoder"], as_floats(frames)), 2, axis=-1)
    return mean, jax.nn.softplus(spread - 2) + 1e-4


@jax.jit
def _pixel_logits(vision: Weights, codes: Array) -> Array:
    x, n = mlp(vision["decoder"], codes), len(codes)
    for remaining, layer in zip(range(len(vision["enlargers"]), 0, -1), vision["enlargers"], strict=True):
        side = FRAME_SIDE // 2**remaining
        x = convolve(layer, jax.nn.relu(x).reshape(n, side, side, -1))
        x = x.reshape(n, side, side, 2, 2, -1).swapaxes(2, 3)
    return x.reshape(n, -1)


def picture(vision: Weights, codes: Array | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The frames that the codes stand for, as bytes."""
    brightness = (1 + np.tanh(np.asarray(_pixel_logits(vision, codes)) / 2)) / 2
    return (255 * brightness).round().astype(np.uint8).reshape(-1, *shape)


@jax.jit
def update_vision(
    vision: Weights,
    optimiser: Weights,
    frames: Array,
    background: Array,
    salience: Array,
    noise: Array,
    rate: Array,
) -> tuple[Weights, Weights, Array]:
    """Lower the reconstruction error plus the code's divergence from a standard normal.

    Pixels weigh more where they differ from the mean frame, `background`: otherwise a small ball is not
    worth encoding.
    """
    pixels = as_floats(frames).reshape(len(frames), -1)
    weights = 1 + salience * jnp.abs(pixels - background.ravel())

    def loss(vision: Weights) -> Array:
        mean, sd = see(vision, frames)
        errors = optax.sigmoid_binary_cross_entropy(_pixel_logits(vision, mean + sd * noise), pixels)
        divergence = (mean**2 + sd**2 - 1) / 2 - jnp.log(sd)
        return ((weights * errors).sum() + divergence.sum()) / len(frames)

    value, gradients = jax.value_and_grad(loss)(vision)
    return *descend(vision, optimiser, gradients, rate), value
