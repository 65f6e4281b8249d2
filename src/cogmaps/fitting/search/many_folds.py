"""With many folds, most have their optimum right beside a minimum of all the data, and need no search.

A cubic of each block's loss is made there, and each fold minimises the sum of those that it keeps.
"""

import numpy as np

from cogmaps.fitting.cubic import Cubic, n_passes
from cogmaps.fitting.folds import checked_losses, without_each, work
from cogmaps.fitting.search.minima import NOTABLE
from cogmaps.fitting.search.plan import search_coordinates, slot_values
from cogmaps.fitting.search.state import Search
from cogmaps.models.likelihood import Likelihood

_MANY_FOLDS = 16
_WORTH_A_CUBIC = 2e5  # as `work` counts
_PASSES_FOR_A_FOLD = 8  # at the least, in a search of its own
_TRUSTED_MISS = 1e-3  # nats
_WITHIN_REACH = 1.5  # nats above a fold's best from which another minimum may still end below it
_ALIKE = 0.05  # nats


def has_many_folds(likelihood: Likelihood) -> bool:
    model, n_folds = likelihood.model, len(likelihood.run.folds)
    return (
        n_folds >= _MANY_FOLDS
        and work(likelihood) > _WORTH_A_CUBIC
        and n_passes(model) < _PASSES_FOR_A_FOLD * n_folds
        and model.is_smooth
    )


def _optima_beside(likelihood: Likelihood, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each problem's optimum near a point; its loss there, or infinity if in doubt; and at the point."""
    model, cubic = likelihood.model, Cubic(likelihood, centre)
    tensors = without_each(cubic.blocks) + cubic.prior
    offsets, is_found = cubic.minima(tensors)
    points, rows = model.snap(cubic.points(offsets)), np.flatnonzero(is_found)
    (training, _), is_missed = checked_losses(likelihood, cubic, points, rows, _TRUSTED_MISS)
    losses = np.full(len(points), np.inf)
    losses[rows] = np.where(is_missed, np.inf, training + model.penalty(points[rows]))
    return points, losses, tensors[:, 0, 0, 0]


def _scan_disagrees(search: Search, losses: np.ndarray) -> np.ndarray:
    """The problems that the scan saw do better, or do well where problem 0 had no reason to look."""
    is_basin = np.arange(search.losses.shape[1]) < search.n_basins[:, None]
    scanned, least = search.losses[is_basin], search.profile.min(axis=0)
    is_seen = (search.losses[..., 0] == search.profile[:, :1])[is_basin]
    is_seen &= scanned[:, 0] <= least[0] + (search.plan.window if len(search.plan.continuous) else 0.0)
    looks_elsewhere = (scanned[~is_seen] < least + _WITHIN_REACH).any(axis=0)
    return looks_elsewhere | (least < losses - _ALIKE) | (search.best_loss < losses - NOTABLE)


def settle_folds(likelihood: Likelihood, search: Search) -> None:
    """Once problem 0 is solved, solve the folds that are in no doubt, and leave the others open."""
    model, minima = likelihood.model, search.minima
    best = slot_values(model, search.best_position[:1], search.best_weights[:1])[0]
    points, losses, at_best = _optima_beside(likelihood, best)
    count = minima.count[0]
    centres = slot_values(model, minima.positions[:count, 0], minima.weights[:count])
    is_open = np.isinf(losses)
    for centre, prospects in zip(centres, minima.prospects, strict=False):
        if (np.abs(prospects - at_best)[1:] < _ALIKE).all():
            continue  # the best one, or one that predicts the same
        is_tempted = ~is_open & (prospects < losses + _WITHIN_REACH)
        if is_tempted.sum() * _PASSES_FOR_A_FOLD > n_passes(model):
            others, other_losses, _ = _optima_beside(likelihood, centre)
            is_better = other_losses < losses
            points[is_better], losses[is_better] = others[is_better], other_losses[is_better]
            is_tempted &= np.isinf(other_losses)
        is_open |= is_tempted
    is_open |= _scan_disagrees(search, losses)
    search.is_open[0], search.is_open[1:] = False, is_open[1:]
    rows = np.flatnonzero(~is_open[1:]) + 1
    search.best_loss[rows] = losses[rows]
    search.best_position[rows], search.best_weights[rows] = search_coordinates(model, points[rows])
