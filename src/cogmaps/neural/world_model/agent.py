"""The finished agent, in the real environment."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
from jax import Array

from cogmaps.neural.environments import Interface, MakeEnv, new_seed
from cogmaps.neural.layers import Weights
from cogmaps.neural.world_model.controller import control
from cogmaps.neural.world_model.memory import blank_state, new_memory, remember
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.neural.world_model.vision import code_size, new_vision, see

_PARALLEL_ENVS = 25
FILMED_EPISODES, FILMED_STEPS = 4, 100


def new_networks(rng: np.random.Generator, interface: Interface, settings: WorldModelSettings) -> Weights:
    n_latent = code_size(interface, settings)
    n_inputs = n_latent + settings.memory_units + 1
    return {
        "vision": new_vision(rng, interface, settings),
        "memory": new_memory(rng, n_latent, interface.n_actions, settings),
        "controller": np.zeros((n_inputs, interface.n_actions), np.float32),
    }


@partial(jax.jit, static_argnums=4)
def _respond(
    networks: Weights, frames: Array, state: Array, legal: Array | None, is_continuous: bool
) -> tuple[Array, Array]:
    code, _ = see(networks["vision"], frames)
    action = control(networks["controller"], code, state, legal, is_continuous)
    return action if is_continuous else action.argmax(axis=-1), remember(
        networks["memory"], state, code, action
    )


@jax.jit
def _witness(networks: Weights, frames: Array, state: Array, actions: Array) -> Array:
    return remember(networks["memory"], state, see(networks["vision"], frames)[0], actions)


@dataclass(frozen=True)
class WorldModel:
    """An agent: its vision, memory and controller."""

    networks: Weights
    interface: Interface

    def act(
        self, frames: np.ndarray, state: np.ndarray | None = None, legal: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Actions for a batch of frames, and the state to pass in next. An episode starts with None.

        `legal`, `(batch, n_actions)`, marks the actions on offer; all by default.
        """
        if state is None:
            state = blank_state(self.networks["memory"], len(frames))
        actions, following = _respond(self.networks, frames, state, legal, self.interface.is_continuous)
        return np.asarray(actions), np.asarray(following)

    def witness(self, frames: np.ndarray, state: np.ndarray | None, actions: np.ndarray) -> np.ndarray:
        """The next state after `actions` that another chose: `(batch, n_actions)`, one-hot or continuous."""
        if state is None:
            state = blank_state(self.networks["memory"], len(frames))
        return np.asarray(_witness(self.networks, frames, state, actions.astype(np.float32)))


def evaluate(
    agent: WorldModel,
    make_env: MakeEnv,
    n_episodes: int,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda n_episodes: None,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The returns of fresh episodes, and the opening frames of the first few."""
    returns = np.zeros(n_episodes)
    films: list[list[np.ndarray]] = []
    with ExitStack() as opened:
        envs = [opened.enter_context(make_env()) for _ in range(min(_PARALLEL_ENVS, n_episodes))]
        for first in range(0, n_episodes, len(envs)):
            frames, state = np.stack([env.reset(seed=new_seed(rng))[0] for env in envs]), None
            playing = list(range(min(len(envs), n_episodes - first)))
            if first == 0:
                films = [[frame.copy()] for frame in frames[:FILMED_EPISODES]]
            while playing:
                actions, state = agent.act(frames, state, np.stack([env.legal for env in envs]))
                for i in list(playing):
                    frames[i], reward, terminated, truncated, _ = envs[i].step(actions[i])
                    returns[first + i] += reward
                    if first + i < len(films) and len(films[i]) <= FILMED_STEPS:
                        films[i].append(frames[i].copy())
                    if terminated or truncated:
                        playing.remove(i)
                        advance(1)
    return returns, [np.stack(film) for film in films]
