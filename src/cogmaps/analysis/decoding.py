"""Linear decoders of where an agent is, from patterns of activity `(n_samples, n_units)`."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

SHRINKAGE = 0.01  # of the mean variance of a unit
N_FOLDS = 10
_MOST_UNITS = 1024
_PENALTIES = np.logspace(-4, 3, 15)  # in units of the patterns' mean squared singular value


def place_means(patterns: np.ndarray, places: np.ndarray, n_places: int) -> np.ndarray:
    """Each place's mean pattern, `(n_places, n_units)`; 0 for a place without samples."""
    members = sparse.csr_array(
        (np.ones(len(places)), (places, np.arange(len(places)))), (n_places, len(places))
    )
    return members @ patterns / np.maximum(members.sum(axis=1), 1)[:, None]


def place_decoder(patterns: np.ndarray, places: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Fit linear discriminant analysis with equal priors. It gives a function from patterns to places."""
    known, codes = np.unique(places, return_inverse=True)
    means = place_means(patterns, codes, len(known))
    if patterns.shape[1] > max(_MOST_UNITS, len(known)):
        # A large frame's covariance would be huge, so keep only the directions of the places' means.
        basis = np.linalg.qr(means.T)[0]
        decode = place_decoder(patterns @ basis, places)
        return lambda new: decode(new @ basis)
    residuals, centre = patterns - means[codes], means.mean(axis=0)
    floor = SHRINKAGE * patterns.var(axis=0, dtype=float).mean() or 1.0
    covariance = residuals.T @ residuals / len(codes) + floor * np.eye(len(centre))
    weights = np.linalg.solve(covariance, (means - centre).T)
    offsets = ((means + centre).T * weights).sum(axis=0) / 2
    return lambda new: known[(new @ weights - offsets).argmax(axis=1)]


def held_out_r2(means: np.ndarray, positions: np.ndarray, rng: np.random.Generator) -> float:
    """The share of the positions' variance that ridge regression predicts, for places left out of its fit."""
    folds, predicted = rng.permutation(len(means)) % N_FOLDS, np.empty(positions.shape)
    for fold in np.unique(folds):
        is_out = folds == fold
        predicted[is_out] = _ridge(means[~is_out], positions[~is_out], means[is_out])
    return float(1 - ((predicted - positions) ** 2).sum() / ((positions - positions.mean(axis=0)) ** 2).sum())


def _ridge(inputs: np.ndarray, targets: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Predict for `new`, with the penalty that has the least leave-one-out error among `inputs`."""
    centre, level = inputs.mean(axis=0), targets.mean(axis=0)
    left, sizes, right = np.linalg.svd(inputs - centre, full_matrices=False)
    projected = left.T @ (targets - level)

    def error(penalty: float) -> float:
        kept = sizes**2 / (sizes**2 + penalty)
        residuals = targets - level - (left * kept) @ projected
        leverages = 1 / len(inputs) + left**2 @ kept
        return ((residuals / (1 - leverages)[:, None]) ** 2).sum()

    penalty = min(_PENALTIES * (np.mean(sizes**2) or 1.0), key=error)
    return level + ((new - centre) @ right.T * (sizes / (sizes**2 + penalty))) @ projected
