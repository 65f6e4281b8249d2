"""C: a linear map from the code and the memory's state to an action, and the dream in which it evolves.

Nothing here can reach an environment.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from cogmaps.neural.layers import Weights
from cogmaps.neural.world_model.curiosity import Landmarks, bonus_at
from cogmaps.neural.world_model.memory import blank_state, forecast, from_target, remember, sample_code
from cogmaps.neural.world_model.offers import expected_offers

_LARGEST_FULL_COVARIANCE = 1000  # weights
_VARIANCE_FLOOR = 0.005


def control(controller: Array, code: Array, state: Array, legal: Array | None, is_continuous: bool) -> Array:
    """tanh(W [z, h] + b), or its largest legal entry as a one-hot. The last row of `controller` is b."""
    drive = jnp.concatenate([code, state], axis=-1) @ controller[:-1] + controller[-1]
    if legal is not None:
        drive = jnp.where(legal, drive, -jnp.inf)
    return jnp.tanh(drive) if is_continuous else jax.nn.one_hot(drive.argmax(axis=-1), drive.shape[-1])


class DreamWorld(NamedTuple):
    """What a dream is made of. Only the memory is always there."""

    memory: Weights
    usual_change: Any = None  # of measurements; see `memory.as_target`
    offers: Weights | None = None  # if some actions can be illegal
    landmarks: Landmarks | None = None  # if rare places earn a bonus


class Dreams(NamedTuple):
    returns: Any  # (n_controllers,): the mean sum of rewards, each weighted by the chance of getting so far
    scores: Any  # the same with the bonus for curiosity, and discounted
    codes: Any  # (n_steps, n_dreams, latent_size), of the first controller
    alive: Any  # (n_steps, n_dreams): the chance that its episode still runs


@partial(jax.jit, static_argnames=("n_steps", "is_continuous"))
def dream(
    world: DreamWorld,
    controllers: Array,
    first_codes: Array,
    key: Array,
    temperature: Array,
    discount: Array,
    *,
    n_steps: int,
    is_continuous: bool,
) -> Dreams:
    """Let every controller play from every first code, all meeting the same noise."""
    n_dreams, latent_size = first_codes.shape
    batch = (len(controllers), n_dreams)

    def step(carried: tuple[Array, ...], key: Array) -> tuple[tuple[Array, ...], tuple[Array, Array]]:
        code, state, alive, patience, returns, scores = carried
        legal = None if world.offers is None else expected_offers(world.offers, code)
        action = jax.vmap(partial(control, is_continuous=is_continuous))(controllers, code, state, legal)
        state = remember(world.memory, state, code, action)
        ahead = forecast(world.memory, state, latent_size)
        keys = jax.random.split(key)
        gumbel = jax.random.gumbel(keys[0], ahead.logits.shape[1:])
        normal = jax.random.normal(keys[1], first_codes.shape)
        target = sample_code(ahead, temperature, *jax.lax.optimization_barrier((gumbel, normal)))
        code = from_target(code, target, world.usual_change)
        returns += alive * ahead.reward
        bonus = 0 if world.landmarks is None else bonus_at(world.landmarks, code)
        scores += patience * alive * (ahead.reward + bonus)
        still_alive = alive * jax.nn.sigmoid(-ahead.end_logit)
        return (code, state, still_alive, patience * discount, returns, scores), (code[0], alive[0])

    start: tuple[Array, ...] = (
        jnp.broadcast_to(first_codes, (*batch, latent_size)),
        jnp.asarray(blank_state(world.memory, *batch)),
        jnp.ones(batch),
        jnp.ones(()),
        jnp.zeros(batch),
        jnp.zeros(batch),
    )
    (*_, returns, scores), (codes, alive) = jax.lax.scan(step, start, jax.random.split(key, n_steps))
    return Dreams(returns.mean(axis=1), scores.mean(axis=1), codes, alive)


class Evolution:
    """CMA-ES over a controller's weights, starting from `controller`.

    Its `inputs`, a sample of [z, h], are strongly correlated. The search runs in coordinates that whiten
    them, which CMA-ES would otherwise be slow to find.
    """

    def __init__(
        self, controller: np.ndarray, inputs: np.ndarray, sd: float, population: int, rng: np.random.Generator
    ) -> None:
        import cma

        self._origin = controller
        variances, directions = np.linalg.eigh(np.cov(inputs.T, bias=True))
        whitening = directions / np.sqrt(variances + _VARIANCE_FLOOR)
        self._basis = np.block(
            [[whitening, np.zeros((len(whitening), 1))], [-inputs.mean(axis=0) @ whitening, 1]]
        )
        options = {
            "popsize": population,
            "CMA_diagonal": controller.size > _LARGEST_FULL_COVARIANCE,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leaves NumPy's global generator alone
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(controller.size), sd, options)

    def propose(self) -> np.ndarray:
        """The next generation of controllers."""
        self._candidates = self._strategy.ask()
        return self._controllers(self._candidates)

    def select(self, scores: np.ndarray) -> None:
        """Breed from those of the proposed controllers that score highest."""
        self._strategy.tell(self._candidates, (-scores).tolist())

    @property
    def controller(self) -> np.ndarray:
        """The population's centre, which is less swayed by lucky dreams than its best member."""
        return self._controllers([self._strategy.mean])[0]

    def _controllers(self, points: list[np.ndarray]) -> np.ndarray:
        return (self._origin + self._basis @ np.reshape(points, (-1, *self._origin.shape))).astype(np.float32)
