"""Each block's loss near one point, as a cubic in the free parameters.

Leaving out one block of many moves the optimum very little, so a few passes over the data serve every fold.
"""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np

from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import Model

_FIRST_STEP, _LONGEST_STEP = 1e-4, 1e-2  # of a parameter's range
_STEP_IN_ERRORS = 0.1  # standard errors: far above rounding, and about as far as a fold moves
_CLEAR_OF_ZERO = 30  # steps
_NEWTON_STEPS, _CONVERGED = 8, 1e-8  # nats of predicted gain
_DAMPING = 1e-9  # nats for each squared step, so that rounding does not steer on a plateau


def n_passes(model: Model) -> int:
    """What a `Cubic` costs."""
    return math.comb(len(model.free) + 3, 3) + 2 * len(model.free)


@functools.cache
def _lattice(size: int) -> tuple[np.ndarray, np.ndarray]:
    """As many points as a cubic has terms, and the map from its values there to its symmetric tensor."""
    terms = list(itertools.combinations_with_replacement(range(size + 1), 3))
    points = np.array([np.bincount(term, minlength=size + 1) for term in terms], float)
    points[:, 0] = 1.0
    term_of = np.zeros((size + 1,) * 3, np.int64)
    for index, term in enumerate(terms):
        for order in itertools.permutations(term):
            term_of[order] = index
    products = points[:, terms].prod(axis=2) * np.bincount(term_of.ravel())
    return points[:, 1:], np.linalg.inv(products)[term_of]


class Cubic:
    """A loss is C[z, z, z], where z is 1 and then the offsets from the centre, in steps along each axis.

    Attributes:
        blocks: `(n_blocks, size + 1, size + 1, size + 1)`, each block's C.
        prior: The C of minus the log prior.
    """

    def __init__(self, likelihood: Likelihood, centre: np.ndarray) -> None:
        self._model, self._centre = likelihood.model, centre
        self._axes = [parameter for parameter in self._model.free if not parameter.integer]
        self._slots = [np.flatnonzero(np.array(self._model.slots) == p.name) for p in self._axes]
        self._origin, size = self._positions(centre[None])[0], len(self._axes)
        self._steps = self._fitting_steps(likelihood)
        # A rate trades off against the temperature along a valley that is straight only on a log scale.
        for axis, (parameter, value) in enumerate(zip(self._axes, self._origin, strict=True)):
            if parameter.low == 0 and value > _CLEAR_OF_ZERO * abs(self._steps[axis]):
                self._axes[axis] = replace(parameter, low=1e-9 * value, log=True)
                self._origin[axis], self._steps[axis] = math.log(value), self._steps[axis] / value
        self._low, self._high = np.sort((self._bounds() - self._origin) / self._steps, axis=0)

        offsets, to_tensor = _lattice(size)
        points = self.points(offsets)
        losses = np.column_stack([likelihood.block_losses(points), self._model.penalty(points)])
        tensors = np.tensordot(losses - losses[0], to_tensor, (0, 3))
        tensors[:, 0, 0, 0] = losses[0]
        self.blocks, self.prior = tensors[:-1], tensors[-1]

    def _bounds(self) -> np.ndarray:
        return np.array([p.to_search(np.array([p.low, p.high])) for p in self._axes]).T

    def _fitting_steps(self, likelihood: Likelihood) -> np.ndarray:
        """Along each axis, away from the nearer bound, a step that suits the loss's curvature."""
        (low, high), size = self._bounds(), len(self._axes)
        self._steps = _FIRST_STEP * np.where(self._origin > (low + high) / 2, low - high, high - low)
        probes = self.points(np.vstack([np.zeros(size), np.eye(size), 2 * np.eye(size)]))
        losses = likelihood.block_losses(probes).sum(axis=1) + self._model.penalty(probes)
        errors = np.abs(losses[0] - 2 * losses[1 : 1 + size] + losses[1 + size :]) ** 0.5  # in a first step
        return self._steps / np.fmax(errors / _STEP_IN_ERRORS, _FIRST_STEP / _LONGEST_STEP)

    def _positions(self, points: np.ndarray) -> np.ndarray:
        pairs = zip(self._axes, self._slots, strict=True)
        return np.column_stack([p.to_search(np.maximum(points[:, slots[0]], p.low)) for p, slots in pairs])

    def offsets(self, points: np.ndarray) -> np.ndarray:
        """`(n, size)`, from slot values."""
        return (self._positions(points) - self._origin) / self._steps

    def points(self, offsets: np.ndarray) -> np.ndarray:
        """Slot values, from offsets."""
        points, positions = np.tile(self._centre, (len(offsets), 1)), self._origin + offsets * self._steps
        for axis, (parameter, slots) in enumerate(zip(self._axes, self._slots, strict=True)):
            points[:, slots] = parameter.from_search(positions[:, axis, None])
        return points

    def minima(self, tensors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The offsets of each tensor's minimum within the bounds, and whether Newton's method found one."""
        offsets, identity = np.zeros((len(tensors), len(self._axes))), np.eye(len(self._axes))
        for _ in range(_NEWTON_STEPS):
            _, slopes, bends = evaluate(tensors, offsets)
            is_free = np.where(slopes > 0, offsets > self._low, offsets < self._high)
            bends = np.where(is_free[:, None] & is_free[:, :, None], bends + _DAMPING * identity, identity)
            steps = np.linalg.solve(bends, (slopes * is_free)[..., None])[..., 0]
            offsets = (offsets - steps).clip(self._low, self._high)
            has_converged = np.abs(steps * slopes).sum(axis=1) < _CONVERGED
            if has_converged.all():
                break
        return offsets, has_converged & (np.linalg.eigvalsh(np.nan_to_num(bends))[:, 0] > 0)


def evaluate(tensors: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tensor's value, gradient and Hessian, at its own offsets."""
    z = np.column_stack([np.ones(len(offsets)), offsets])
    matrices = np.einsum("nijk,nk->nij", tensors, z)
    vectors = np.einsum("nij,nj->ni", matrices, z)
    return np.einsum("ni,ni->n", vectors, z), 3 * vectors[:, 1:], 6 * matrices[:, 1:, 1:]
