"""Two-sided tests of thousands of simulated studies at once. Each row is a study, and NaN a missing value.

They give SciPy's large-sample p values, in less time than it takes to import `scipy.stats`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

_VALUES_AT_ONCE = 8000  # so that they stay in the processor's cache


class Findings(NamedTuple):
    """For each study, a statistic with the sign of the effect, and p; NaN if there can be no test."""

    statistic: np.ndarray
    p: np.ndarray


def share_significant(
    test: Callable[[np.ndarray, np.ndarray], Findings],
    x: np.ndarray,
    y: np.ndarray,
    alpha: float,
    direction: float,
) -> float:
    """Only the studies in the true direction count, unless that is 0."""
    count, step = 0, max(_VALUES_AT_ONCE // x.shape[1], 1)
    for first in range(0, len(x), step):
        found = test(x[first : first + step], y[first : first + step])
        count += int(((found.p < alpha) & (np.sign(found.statistic) * direction >= 0)).sum())
    return count / len(x)


def ranks(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from 1. Ties share their mean rank, and NaN stays.

    >>> ranks(np.array([5, np.nan, 2, 5])).tolist()
    [2.5, nan, 1.0, 2.5]
    """
    size, flat = values.shape[-1], values.ravel()
    order = (values.reshape(-1, size).argsort() + np.arange(0, len(flat), size)[:, None]).ravel()
    ordered, is_new = flat[order], np.ones(len(flat) + 1, bool)
    is_new[1:-1] = ordered[1:] != ordered[:-1]
    is_new[::size] = True
    edges = np.flatnonzero(is_new)
    n_tied, found = np.diff(edges), np.empty(len(flat))
    found[order] = np.repeat(edges[:-1] % size + (n_tied + 1) / 2, n_tied)
    found[np.isnan(flat)] = np.nan
    return found.reshape(values.shape)


def _count(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(values), axis=1)


def _by_t(t: np.ndarray, df: np.ndarray | int) -> Findings:
    return Findings(t, 2 * stdtr(df, -np.abs(t)))


def _variance_of_mean(values: np.ndarray) -> np.ndarray:
    return np.nanvar(values, axis=1, ddof=1) / _count(values)


def welch(x: np.ndarray, y: np.ndarray) -> Findings:
    of_x, of_y = _variance_of_mean(x), _variance_of_mean(y)
    df = (of_x + of_y) ** 2 / (of_x**2 / (_count(x) - 1) + of_y**2 / (_count(y) - 1))
    t = (np.nanmean(x, axis=1) - np.nanmean(y, axis=1)) / np.sqrt(of_x + of_y)
    return _by_t(t, np.nan_to_num(df, nan=1))  # without any variance, df makes no difference


def paired_t(x: np.ndarray, y: np.ndarray) -> Findings:
    differences = x - y
    t = np.nanmean(differences, axis=1) / np.sqrt(_variance_of_mean(differences))
    return _by_t(t, _count(differences) - 1)


def mann_whitney(x: np.ndarray, y: np.ndarray) -> Findings:
    """Corrected for ties and for continuity."""
    n_x, n_y = _count(x), _count(y)
    n = n_x + n_y
    centred = ranks(np.hstack([x, y])) - (n[:, None] + 1) / 2
    centred[np.isnan(centred)] = 0
    excess = centred[:, : x.shape[1]].sum(axis=1)
    sd = np.sqrt(n_x * n_y / (n * (n - 1)) * np.square(centred).sum(axis=1))
    return Findings(excess, np.minimum(2 * ndtr((0.5 - np.abs(excess)) / sd), 1))


def wilcoxon(x: np.ndarray, y: np.ndarray) -> Findings:
    """Zero differences are dropped. Corrected for ties, but not for continuity."""
    differences = np.where(x == y, np.nan, x - y)
    signed = np.sign(differences) * ranks(np.abs(differences))
    z = np.nansum(signed, axis=1) / np.sqrt(np.nansum(signed**2, axis=1))
    return Findings(z, 2 * ndtr(-np.abs(z)))


def pearson(x: np.ndarray, y: np.ndarray) -> Findings:
    """A missing value leaves its study without a test."""
    x, y, df = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True), x.shape[1] - 2
    r = ((x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))).clip(-1, 1)
    return _by_t(r * np.sqrt(df / (1 - r * r)), df)


def spearman(x: np.ndarray, y: np.ndarray) -> Findings:
    return pearson(ranks(x), ranks(y))
