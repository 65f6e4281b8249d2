"""Refining a fit whose loss may be a step function, as under a greedy rule. There is no slope to follow."""

import numpy as np

from cogmaps.fitting.folds import best_rows, training_losses, without_each
from cogmaps.fitting.search import find_optima
from cogmaps.fitting.search.plan import scanned_parameters
from cogmaps.models.likelihood import Likelihood

_ROUNDS, _JUMPS_A_DIMENSION = 12, 60
_SHORTEST, _LONGEST = 2e-4, 0.3  # of a parameter's range
_NOTABLE = 0.01  # nats


def find_optima_on_steps(
    likelihood: Likelihood,
    *,
    cross_validate: bool,
    known: np.ndarray | None,
    reaches: np.ndarray | None = None,
) -> np.ndarray:
    """Like `find_optima`, followed by jumps of every length from the best points. Each serves every fold."""
    model, scanned = likelihood.model, scanned_parameters(likelihood.model)
    # A user's rule is most often smooth, and a few fruitless rounds show it.
    effort, patience = (3, _ROUNDS) if model.rule else (1, 2)
    points = find_optima(
        likelihood, cross_validate=cross_validate, effort=effort, known=known, reaches=reaches
    )
    if not scanned:
        return points
    least = training_losses(likelihood, points) + model.penalty(points)
    before = least.copy()
    rng, count = np.random.default_rng(0), _JUMPS_A_DIMENSION * len(scanned)  # the same jumps for everyone
    for done in range(_ROUNDS):
        if done == patience and (least > before - _NOTABLE).all():
            break
        tried = points[np.arange(count) * len(points) // count]
        lengths = _SHORTEST * (_LONGEST / _SHORTEST) ** rng.random((len(scanned), count))
        for parameter, jumps in zip(scanned, lengths * rng.standard_normal(lengths.shape), strict=True):
            is_its = np.array(model.slots) == parameter.name
            low, high = parameter.to_search(parameter.low), parameter.to_search(parameter.high)
            moved = parameter.to_search(tried[:, is_its.argmax()]) + (high - low) * jumps
            tried[:, is_its] = parameter.from_search(moved.clip(low, high))[:, None]
        losses = without_each(likelihood.block_losses(tried).T)[: len(points)] + model.penalty(tried)
        is_better = losses.min(axis=1) < least - 1e-9
        points[is_better], least[is_better] = (
            tried[losses.argmin(axis=1)[is_better]],
            losses.min(axis=1)[is_better],
        )
    if (least < before - _NOTABLE).any():  # the weights have yet to follow
        return best_rows(
            likelihood, [find_optima(likelihood, cross_validate=cross_validate, known=points), points]
        )
    return points
