"""The losses of a fit's points. Row 0 is fitted to all the data, and row f leaves out the f-th block."""

import numpy as np

from cogmaps.fitting.cubic import Cubic, evaluate, n_passes
from cogmaps.models.likelihood import Likelihood

_EXACT_ENOUGH = 1e-5  # nats where it is checked, so that the rest are well within 1e-4
_ROWS_AT_ONCE = 64  # each has a loss for every block
_WORTH_A_CUBIC = 5e5  # as `work` counts


def without_each(by_block: np.ndarray) -> np.ndarray:
    """The sum over the first axis, and then that sum without each block in turn."""
    total = by_block.sum(axis=0)
    return np.concatenate([total[None], total - by_block])


def work(likelihood: Likelihood) -> int:
    """What a pass for each fold costs. A row's upkeep is about that of eight options, and a rule is dear."""
    run, price = likelihood.run, 10 if likelihood.model.rule else 1
    return len(run.folds) * len(run.chosen) * (run.masks.shape[1] + 8) * price


def _computed(likelihood: Likelihood, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    losses = np.zeros((2, len(rows)))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(first, first + _ROWS_AT_ONCE)
        by_block = likelihood.block_losses(points[rows[some]])
        is_held_out = rows[some, None] - 1 == np.arange(by_block.shape[1])
        losses[:, some] = by_block.sum(axis=1, where=~is_held_out), by_block.sum(axis=1, where=is_held_out)
    return losses


def checked_losses(
    likelihood: Likelihood, cubic: Cubic, points: np.ndarray, rows: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The training and held-out losses of some rows, `(2, n)`, and where the cubic misses them.

    It is worst far from its centre. So the outermost points on each side of each axis are computed in full,
    moving inwards until it is right there. The rest are read from it.
    """
    offsets, blocks = cubic.offsets(points[rows]), cubic.blocks
    own = blocks[rows - 1] * (rows > 0)[:, None, None, None]
    losses = np.array([evaluate(tensors, offsets)[0] for tensors in (blocks.sum(axis=0) - own, own)])
    sides, is_missed = np.vstack([offsets.T, -offsets.T]), np.zeros(len(rows), bool)
    is_computed = np.zeros(len(rows), bool)
    while len(sides) and not is_missed.all():
        outermost = np.where(is_missed, -np.inf, sides).argmax(axis=1)
        new = np.unique(outermost[~is_computed[outermost]])
        found = _computed(likelihood, points, rows[new])
        is_missed[new] = ~(np.abs(found - losses[:, new]) < tolerance).all(axis=0)
        losses[:, new], is_computed[new] = found, True
        sides = sides[is_missed[outermost]]
    return losses, is_missed


def fold_losses(likelihood: Likelihood, points: np.ndarray) -> np.ndarray:
    """`(2, n_points)`: each row's loss on what it is fitted to, and on the block that it leaves out."""
    model, rows = likelihood.model, np.arange(len(points))
    if len(points) <= 2 * n_passes(model) or work(likelihood) <= _WORTH_A_CUBIC or not model.is_smooth:
        return _computed(likelihood, points, rows)
    cubic, losses = Cubic(likelihood, points[0]), np.zeros((2, len(points)))
    is_covered = np.isclose(cubic.points(cubic.offsets(points)), points, 1e-10, 0).all(axis=1)
    losses[:, is_covered] = checked_losses(likelihood, cubic, points, rows[is_covered], _EXACT_ENOUGH)[0]
    losses[:, ~is_covered] = _computed(likelihood, points, rows[~is_covered])  # another whole number, say
    return losses


def training_losses(likelihood: Likelihood, points: np.ndarray) -> np.ndarray:
    return fold_losses(likelihood, points)[0]


def best_rows(likelihood: Likelihood, rivals: list[np.ndarray]) -> np.ndarray:
    """For all the data and for each fold, the row of whichever rival fits it best."""
    if len(rivals) == 1:
        return rivals[0]
    best = np.argmin([training_losses(likelihood, points) for points in rivals], axis=0)
    return np.array(rivals)[best, np.arange(len(best))]
