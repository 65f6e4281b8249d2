"""Pearson's and Kendall's correlations with Bayes factors."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from cogmaps.errors import InputError
from cogmaps.stats import samples
from cogmaps.stats.exact_p import MOST_PERMUTED, Method, concordance_p, uses_exact_p
from cogmaps.stats.quadrature import log_integral, sided_log_bf
from cogmaps.stats.result import Result

Ties = Literal["correct", "ignore"]


def pearson(
    x: ArrayLike, y: ArrayLike, *, alternative: samples.Alternative = "two-sided", prior_width: float = 1 / 3
) -> Result:
    """Pearson's r, with the exact Bayes factor of Ly, Verhagen and Wagenmakers (2016).

    The prior is Beta(1 / `prior_width`, 1 / `prior_width`), stretched to [-1, 1]; a width of 1 is uniform.

    >>> pearson([1, 2, 3, 4, 5, 6, 7, 8], [2, 1, 4, 3, 7, 5, 8, 9])
    r(6) = .92, p = .001, BF10 = 8.65
    """
    x, y = _varying_pairs(x, y, alternative)
    samples.require_positive("prior_width", prior_width)
    r, p = map(float, stats.pearsonr(x, y, alternative=alternative))
    n, shape = len(x), 1 / prior_width
    # At exactly 1 the integral can diverge; no data are more precise than their last digit.
    fisher_z = np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15))

    def one_sided(sign: int) -> float:
        def log_integrand(zeta: np.ndarray) -> np.ndarray:
            """Likelihood ratio times prior, over zeta = artanh(rho)."""
            observed = sign * fisher_z
            log_gap = _log_cosh(zeta - observed) - _log_cosh(zeta) - _log_cosh(observed)  # ln(1 - rho r)
            series = _hypergeometric(n, 1 - np.exp(log_gap) / 2) / _hypergeometric(n, np.array(0.5))
            log_ratio = -(n - 1) * _log_cosh(zeta) - (n - 1.5) * log_gap + np.log(series)
            return log_ratio + np.log(2) - 2 * shape * _log_cosh(zeta) - special.betaln(0.5, shape)

        return log_integral(log_integrand, 0, 40)

    return Result("r", r, p, "r", r, sided_log_bf(one_sided, alternative), n, n - 2, alternative=alternative)


def kendall(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: samples.Alternative = "two-sided",
    method: Method = "auto",
    ties: Ties = "correct",
) -> Result:
    """Kendall's tau-b, with the Bayes factor of van Doorn, Ly, Marsman and Wagenmakers (2018).

    The prior on tau is the one that a uniform prior on a normal correlation implies. The published
    form ignores ties, which overstates the evidence, so it is corrected unless `ties="ignore"`.
    By default p is exact for fewer than 50 pairs, or 10 with ties.

    >>> kendall([1, 2, 3, 4, 5, 6, 7, 8], [2, 1, 4, 3, 7, 5, 8, 9])
    τ = .79, p = .006, BF10 = 9.58
    """
    x, y = map(samples.levels, _varying_pairs(x, y, alternative))
    if ties not in ("correct", "ignore"):
        raise InputError(f"ties is {ties!r}. Use 'correct' or 'ignore'.")
    n, counts = len(x), [np.unique(values, return_counts=True)[1].astype(float) for values in (x, y)]
    has_ties = min(map(len, counts)) < n
    exact = uses_exact_p(method, n, most=MOST_PERMUTED) if has_ties else uses_exact_p(method, n)
    by = "exact" if exact and not has_ties else "asymptotic"
    tau, p = map(float, stats.kendalltau(x, y, alternative=alternative, method=by))
    if exact and has_ties:
        p = concordance_p(x, y, alternative)
    if ties == "correct":
        deviate, informative = tau * _deviate_per_tau(*counts), n * (_signal_kept(x) * _signal_kept(y)) ** 2
    else:
        deviate, informative = tau * _deviate_per_tau(np.ones(n), np.ones(n)), n
    log_bf = _kendall_log_bf(deviate, informative, alternative)
    return Result("τ", tau, p, "τ", tau, log_bf, n, alternative=alternative)


def _kendall_log_bf(deviate: float, n: float, alternative: str) -> float:
    """The log Bayes factor when Kendall's standardised statistic is N(1.5 tau sqrt(n), 1)."""

    def one_sided(sign: int) -> float:
        def log_integrand(true_tau: np.ndarray) -> np.ndarray:
            shift = 1.5 * true_tau * np.sqrt(n)
            return shift * (sign * deviate - shift / 2) + np.log(np.pi / 2 * np.cos(np.pi * true_tau / 2))

        return log_integral(log_integrand, 0, 1)

    return sided_log_bf(one_sided, alternative)


def _deviate_per_tau(x_ties: np.ndarray, y_ties: np.ndarray) -> float:
    """What turns tau-b into a normal deviate under independence, given how often each value occurs."""
    n = x_ties.sum()
    pairs, triples = n * (n - 1), n * (n - 1) * (n - 2)
    unequal_pairs = np.prod([pairs - t @ (t - 1) for t in (x_ties, y_ties)])
    unequal_triples = np.prod([triples - t @ ((t - 1) * (t - 2)) for t in (x_ties, y_ties)])
    variance = unequal_pairs / (2 * pairs) + unequal_triples / (9 * triples)
    return float(np.sqrt(unequal_pairs / variance) / 2)


def _signal_kept(values: np.ndarray) -> float:
    """How well the ranks follow a normal variable behind them, relative to ranks without ties."""
    places = np.arange(1, len(values) + 1)
    latent = special.ndtri((places - 3 / 8) / (len(values) + 1 / 4))
    tied, untied = np.corrcoef([latent, np.sort(stats.rankdata(values)), places])[0, 1:]
    return float(tied / untied)


def _varying_pairs(x: ArrayLike, y: ArrayLike, alternative: str) -> tuple[np.ndarray, np.ndarray]:
    samples.signs(alternative)
    first, second = samples.pairs(x, y, at_least=3)
    samples.require_variation("x", first)
    samples.require_variation("y", second)
    return first, second


def _log_cosh(value: np.ndarray) -> np.ndarray:
    return np.logaddexp(value, -value) - np.log(2)


def _hypergeometric(n: int, z: np.ndarray) -> np.ndarray:
    """2F1(1/2, 1/2; n - 1/2; z). SciPy's overflows near z = 1 for large n, where the series is short."""
    if n < 30:
        return special.hyp2f1(0.5, 0.5, n - 0.5, z)
    k = np.arange(40)
    return np.polynomial.polynomial.polyval(
        z, np.r_[1, np.cumprod((k + 0.5) ** 2 / ((k + n - 0.5) * (k + 1)))]
    )
