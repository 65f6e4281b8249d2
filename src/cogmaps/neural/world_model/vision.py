"""V: a variational autoencoder, which turns a frame or a vector of categories into a short code z.

Measurements are a short code already, and are only standardised.
"""

from math import isqrt

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from scipy.ndimage import gaussian_filter

from cogmaps.neural.environments import Interface
from cogmaps.neural.layers import (
    Weights,
    convolve,
    descend,
    encode,
    mlp,
    new_encoder,
    new_layer,
    new_mlp,
)
from cogmaps.neural.world_model.settings import WorldModelSettings

# The noise on a measurement, as a share of its usual change in a step. Without any, the memory of a
# deterministic world would spend itself on ever finer precision.
_MEASUREMENT_NOISE = 0.03


def code_size(interface: Interface, settings: WorldModelSettings) -> int:
    return interface.shape[0] if interface.has_measurements else settings.latent_size


def new_vision(rng: np.random.Generator, interface: Interface, settings: WorldModelSettings) -> Weights:
    if interface.has_measurements:
        ones = np.ones(interface.shape, np.float32)
        return {"mean": 0 * ones, "sd": ones, "usual_change": ones}
    channels = [settings.channels * factor for factor in (1, 2, 4)] if interface.has_large_frames else []
    # The decoder mirrors the encoder. Each of its convolutions gives 2x2 pixels for every one it reads.
    depths = [*reversed(channels), interface.shape[-1]]
    n_outputs = np.prod(interface.shape[:-1]) // 4 ** len(channels) * depths[0]
    vision = {
        "encoder": new_encoder(
            rng, interface.shape, channels, (settings.vision_units, 2 * settings.latent_size), 2
        ),
        "decoder": new_mlp(rng, settings.latent_size, settings.vision_units, int(n_outputs)),
        "enlargers": [new_layer(rng, 3, 3, depths[i], 4 * depths[i + 1]) for i in range(len(channels))],
    }
    if interface.kind == "frame" and not channels:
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


def standardising_vision(measurements: np.ndarray, has_step: np.ndarray) -> Weights:
    """Each measurement's mean and SD, and the root mean square of its change in a step, in those SDs."""
    values = measurements.astype(float)
    sd = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    changes = np.diff(values, axis=0)[has_step[:-1]] / sd
    usual_change = np.sqrt(np.mean(changes**2, axis=0)).clip(min=1e-3)
    found = {"mean": values.mean(axis=0), "sd": sd, "usual_change": usual_change}
    return {name: array.astype(np.float32) for name, array in found.items()}


def _fractions(frames: Array) -> Array:
    """Pixels are bytes; categories are zeros and ones already."""
    return frames / 255 if frames.dtype == jnp.uint8 else frames


@jax.jit
def see(vision: Weights, frames: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each frame's code."""
    if "encoder" not in vision:
        mean = (frames - vision["mean"]) / vision["sd"]
        return mean, jnp.broadcast_to(_MEASUREMENT_NOISE * vision["usual_change"], mean.shape)
    mean, spread = jnp.split(encode(vision["encoder"], _fractions(frames)), 2, axis=-1)
    return mean, jax.nn.softplus(spread - 2) + 1e-4


@jax.jit
def _pixel_logits(vision: Weights, codes: Array) -> Array:
    x, n = mlp(vision["decoder"], codes), len(codes)
    for layer in vision["enlargers"]:
        side = isqrt(x.size // n // layer["w"].shape[2])
        x = convolve(layer, jax.nn.relu(x).reshape(n, side, side, -1))
        x = x.reshape(n, side, side, 2, 2, -1).swapaxes(2, 3)
    return x.reshape(n, -1)


def picture(vision: Weights, codes: Array | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """What the codes stand for: frames as bytes, the chances of categories, or measurements."""
    if "decoder" not in vision:
        return np.asarray(vision["mean"] + vision["sd"] * codes)
    brightness = (1 + np.tanh(np.asarray(_pixel_logits(vision, codes)) / 2)) / 2
    if len(shape) == 1:
        return brightness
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
    pixels = _fractions(frames).reshape(len(frames), -1)
    weights = 1 + salience * jnp.abs(pixels - background.ravel())

    def loss(vision: Weights) -> Array:
        mean, sd = see(vision, frames)
        errors = optax.sigmoid_binary_cross_entropy(_pixel_logits(vision, mean + sd * noise), pixels)
        divergence = (mean**2 + sd**2 - 1) / 2 - jnp.log(sd)
        return ((weights * errors).sum() + divergence.sum()) / len(frames)

    value, gradients = jax.value_and_grad(loss)(vision)
    return *descend(vision, optimiser, gradients, rate), value
