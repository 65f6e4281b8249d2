"""An agent's latent states along walks: those that it has, and those that it imagines.

Each function gives the parts of the state by name, as `(n_imagined + 1, n_steps + 1, n_walks, n_units)`.
Entry [k, t] has seen the observations up to time t, and has then been told only the next k actions.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from cogmaps.neural.layers import Weights
from cogmaps.neural.muzero.networks import imagine, represent
from cogmaps.neural.world_model.memory import blank_state, forecast, from_target, remember, sample_code
from cogmaps.neural.world_model.vision import see


def _coming(actions: Array, n_imagined: int) -> Array:
    """Entry [k, t] is action t + k; past a walk's end it is arbitrary."""
    times = jnp.arange(n_imagined)[:, None] + jnp.arange(len(actions) + 1)
    return actions[times.clip(max=len(actions) - 1)]


@partial(jax.jit, static_argnames="n_imagined")
def muzero_latents(
    networks: Weights, observations: Array, actions: Array, n_imagined: int
) -> dict[str, Array]:
    def step(states: Array, action: Array) -> tuple[Array, Array]:
        states = imagine(networks, states, action)[1]
        return states, states

    real = jax.lax.map(partial(represent, networks), observations)
    _, imagined = jax.lax.scan(step, real, _coming(actions, n_imagined))
    return {"state": jnp.concatenate([real[None], imagined])}


@partial(jax.jit, static_argnames="n_imagined")
def world_model_latents(
    networks: Weights, observations: Array, actions: Array, n_imagined: int
) -> dict[str, Array]:
    """The code z and the memory h, as the controller reads them. The dream runs without noise."""
    memory, moves = networks["memory"], jax.nn.one_hot(actions, networks["controller"].shape[1])

    def watch(state: Array, seen: tuple[Array, Array]) -> tuple[Array, Array]:
        return remember(memory, state, *seen), state

    def dream(now: Any, move: Array) -> tuple[Any, Any]:
        code, state = now
        state = remember(memory, state, code, move)
        quiet = jnp.zeros_like(code)
        ahead = forecast(memory, state, code.shape[-1])
        target = sample_code(ahead, jnp.ones(()), quiet[..., None, :], quiet)
        code = from_target(code, target, networks["vision"].get("usual_change"))
        return (code, state), (code, state)

    codes = jax.lax.map(lambda frames: see(networks["vision"], frames)[0], observations)
    last, earlier = jax.lax.scan(
        watch, jnp.asarray(blank_state(memory, actions.shape[1])), (codes[:-1], moves)
    )
    states = jnp.concatenate([earlier, last[None]])
    _, (later_codes, later_states) = jax.lax.scan(dream, (codes, states), _coming(moves, n_imagined))
    return {
        "code": jnp.concatenate([codes[None], later_codes]),
        "memory": jnp.concatenate([states[None], later_states]),
    }
