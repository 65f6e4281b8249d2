"""Random-effects model comparison (Stephan et al. 2009; Rigoux et al. 2014)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cogmaps.errors import InputError

_NEGLIGIBLE_TAIL = 1e-30
_QUADRATURE_POINTS = 2001
_MAX_STEPS = 1000


@dataclass(frozen=True)
class ModelComparison:
    """How common each model is in the population. Arrays follow the order of the models.

    Attributes:
        alpha: The Dirichlet posterior over model frequencies.
        frequency: Its mean.
        xp: Exceedance probability: that the model is the most frequent.
        bor: Bayesian omnibus risk: the probability that all models are equally frequent.
        pxp: Protected exceedance probability, `(1 - bor) * xp + bor / n_models`.
        attribution: `(n_participants, n_models)`, the probability that a participant used a model.
    """

    alpha: np.ndarray
    frequency: np.ndarray
    xp: np.ndarray
    bor: float
    pxp: np.ndarray
    attribution: np.ndarray

    def __str__(self) -> str:
        return f"pxp = [{', '.join(f'{value:.3f}' for value in self.pxp)}], BOR = {self.bor:.3f}"


def compare_models(log_evidence: ArrayLike) -> ModelComparison:
    """Compare models from their log evidence, `(n_participants, n_models)`; higher is better.

    The prior over frequencies is uniform. Nothing is sampled, so the result is repeatable.

    >>> print(compare_models([[-10, -14], [-12, -19], [-9, -8], [-11, -16], [-7, -13]]))
    pxp = [0.806, 0.194], BOR = 0.346
    """
    evidence = _checked(log_evidence)
    n_models = evidence.shape[1]
    # A participant's offset cancels from every result, and would cost precision.
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    alpha = _posterior(evidence)
    free_energy, attribution = _free_energy(evidence, alpha)
    equal_frequencies = np.log(np.exp(evidence).mean(axis=1)).sum()
    bor = float(special.expit(equal_frequencies - free_energy))
    xp = _exceedance(alpha)
    return ModelComparison(alpha, alpha / alpha.sum(), xp, bor, (1 - bor) * xp + bor / n_models, attribution)


def _checked(log_evidence: ArrayLike) -> np.ndarray:
    try:
        evidence = np.asarray(log_evidence, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("log_evidence must be a table of numbers, participants by models.") from error
    if evidence.ndim != 2 or evidence.size == 0:
        raise InputError(f"log_evidence must be participants by models, but its shape is {evidence.shape}.")
    if not np.isfinite(evidence).all():
        row, column = np.argwhere(~np.isfinite(evidence))[0]
        raise InputError(
            f"log_evidence[{row}, {column}] is {evidence[row, column]}; "
            "keep only participants with a finite score for every model."
        )
    return evidence


def _free_energy(evidence: np.ndarray, alpha: np.ndarray) -> tuple[float, np.ndarray]:
    """The variational bound under Dirichlet(alpha), and the attributions that attain it."""
    log_frequency = special.digamma(alpha) - special.digamma(alpha.sum())
    joint = np.exp(evidence + log_frequency)
    marginal = joint.sum(axis=1, keepdims=True)
    log_normaliser = special.gammaln(alpha).sum() - special.gammaln(alpha.sum())
    divergence = (alpha - 1) @ log_frequency - log_normaliser - special.gammaln(len(alpha))
    return float(np.log(marginal).sum() - divergence), joint / marginal


def _posterior(evidence: np.ndarray) -> np.ndarray:
    """Solve `alpha = 1 + summed attributions`.

    Iterating that equation takes steps in proportion to the sample when models are alike, so a
    Newton step replaces it whenever that does not lower the bound.
    """
    n_participants, n_models = evidence.shape
    alpha = np.full(n_models, 1 + n_participants / n_models)
    for _ in range(_MAX_STEPS):
        bound, attribution = _free_energy(evidence, alpha)
        counts = attribution.sum(axis=0)
        slope = (np.diag(counts) - attribution.T @ attribution) * special.zeta(2, alpha)  # trigamma
        step = np.linalg.solve(np.eye(n_models) - slope, 1 + counts - alpha)
        if np.abs(step).max() < 1e-9 * n_participants:
            return alpha + step
        proposals = (alpha + step / 2**halvings for halvings in range(12))
        floor = bound - 1e-11 * n_participants
        improved = (new for new in proposals if new.min() > 0.9 and _free_energy(evidence, new)[0] >= floor)
        alpha = next(improved, 1 + counts)
    return alpha


def _exceedance(alpha: np.ndarray) -> np.ndarray:
    """The chance that each of independent Gamma(alpha) variables is the largest, integrated over log x."""
    if len(alpha) == 2:  # the first one's share of their sum has a beta distribution
        return special.betainc(alpha[::-1], alpha, 0.5)
    low = special.gammaincinv(alpha.max(), _NEGLIGIBLE_TAIL)
    high = special.gammainccinv(alpha.max(), _NEGLIGIBLE_TAIL)
    x = np.geomspace(low, high, _QUADRATURE_POINTS)[:, None]
    log_below = np.log(special.gammainc(alpha, x))
    log_density = alpha * np.log(x) - x - special.gammaln(alpha)
    mass = np.exp(log_density + log_below.sum(axis=1, keepdims=True) - log_below).sum(axis=0)
    return mass / mass.sum()
