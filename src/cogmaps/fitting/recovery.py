"""From true and refitted values to the tables of parameter and model recovery."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cogmaps.fitting.refits import Refit
from cogmaps.models.model import Model
from cogmaps.models.parameters import Parameter
from cogmaps.stats.many_studies import ranks

GOOD, ROUGH = 0.8, 0.5  # rank correlations
MOST_RUNS = 1600  # of a model, unless the user asks for more
GRADES = ("unrecoverable", "rough", "good")
_TIE, _RESAMPLES, _AT_ONCE = 1e-9, 400, 20
_MEASURES = ["rank_correlation", "low", "high", "correlation", "bias", "rmse", "at_bound", "verdict"]


def estimates_table(
    models: Sequence[Model], truths: Sequence[np.ndarray], refits: Sequence[Sequence[Refit]]
) -> pd.DataFrame:
    """Each free parameter of each simulated run, true and as its own model recovers it.

    For each model, `truths` is `(n_runs, n_slots)`, and `refits` has its own fit to each of those runs.
    """
    rows = [
        (model.name, number, name, point[model.slots.index(name)], estimate)
        for source, model in enumerate(models)
        for number, (point, fit) in enumerate(zip(truths[source], refits[source], strict=True), 1)
        for name, estimate in fit.estimates.items()
        if name not in fit.unmet
    ]
    return pd.DataFrame(rows, columns=["model", "simulation", "parameter", "true", "recovered"])


def _positions(estimates: pd.DataFrame, model: Model, parameter: Parameter) -> pd.DataFrame:
    own = estimates[(estimates["model"] == model.name) & (estimates["parameter"] == parameter.name)]
    positions = {name: parameter.to_search(own[name].to_numpy()) for name in ("true", "recovered")}
    return pd.DataFrame(positions, own["simulation"])


def _correlations(pairs: np.ndarray) -> np.ndarray:
    """Of `(..., n, 2)` values; 0 if either never varies, since it then tells nothing of the other."""
    centred = pairs - pairs.mean(axis=-2, keepdims=True)
    scale = np.where(
        np.ptp(pairs, axis=-2).all(axis=-1), np.linalg.norm(centred, axis=-2).prod(axis=-1), np.inf
    )
    return (centred.prod(axis=-1).sum(axis=-1) / scale).round(12)


def _rank_correlations(pairs: np.ndarray) -> np.ndarray:
    return _correlations(ranks(pairs.swapaxes(-1, -2)).swapaxes(-1, -2))


def rank_interval(pairs: np.ndarray) -> tuple[float, float, float]:
    """The rank correlation of `(n, 2)` values and its 95% interval, rounded outwards to two decimals.

    A few wild estimates move it more than Bonett and Wright's (2000) formula allows, and the bootstrap is
    too narrow in small samples. So the interval spans both.
    """
    n, rank, rng = len(pairs), float(_rank_correlations(pairs)), np.random.default_rng(0)
    if n < 4:
        return rank, -1.0, 1.0
    resampled = [_rank_correlations(rng.choice(pairs, (_AT_ONCE, n))) for _ in range(_RESAMPLES // _AT_ONCE)]
    one_swap = 1 - 12 / (n * (n**2 - 1))  # the largest value short of 1, where z is infinite
    z, margin = np.arctanh(np.clip(rank, -one_swap, one_swap)), 1.96 * math.sqrt((1 + rank**2 / 2) / (n - 3))
    ends = [*np.quantile(resampled, [0.025, 0.975]), np.tanh(z - margin), np.tanh(z + margin)]
    return rank, math.floor(100 * min(ends)) / 100, math.ceil(100 * max(ends)) / 100


def verdict(low: float, high: float) -> str:
    """The grades that an interval allows."""
    grades = GRADES[(low >= ROUGH) + (low >= GOOD) : 1 + (high >= ROUGH) + (high >= GOOD)]
    return "undecided" if len(grades) == len(GRADES) else " or ".join(grades)


def is_settled(verdicts: pd.Series) -> pd.Series:
    """Whether more simulated runs would leave each as it is."""
    return verdicts.isin([*GRADES, "not varied"])


def parameter_table(models: Sequence[Model], estimates: pd.DataFrame) -> pd.DataFrame:
    """`parameter_recovery.csv`. Correlation, bias and error are on the search scale."""
    rows = []
    for model in models:
        for parameter in model.free:
            own, scale = _positions(estimates, model, parameter), "log" if parameter.is_log else "natural"
            rows.append((model.name, parameter.name, len(own), scale, *_measures(parameter, own)))
    return pd.DataFrame(rows, columns=["model", "parameter", "n", "scale", *_MEASURES])


def _measures(parameter: Parameter, own: pd.DataFrame) -> tuple[float | str, ...]:
    true, recovered = own["true"], own["recovered"]
    at_bound = parameter.at_bound(parameter.from_search(recovered.to_numpy())).mean()
    errors = (recovered - true).mean(), math.sqrt(((recovered - true) ** 2).mean()), at_bound
    if true.nunique() < 2:
        return *[math.nan] * 4, *errors, "not varied"
    rank, low, high = rank_interval(own.to_numpy())
    return rank, low, high, float(_correlations(own.to_numpy())), *errors, verdict(low, high)


def trade_off_table(models: Sequence[Model], estimates: pd.DataFrame) -> pd.DataFrame:
    """`trade_offs.csv`: the rank correlation between the errors of each pair of a model's parameters."""
    rows = []
    for model in models:
        errors = {p.name: _positions(estimates, model, p).diff(axis=1)["recovered"] for p in model.free}
        for a, b in combinations(errors, 2):
            pairs = pd.concat([errors[a], errors[b]], axis=1, join="inner").to_numpy()
            if len(pairs):  # nobody may have met both of two levels
                rows.append((model.name, a, b, float(_rank_correlations(pairs))))
    return pd.DataFrame(rows, columns=["model", "parameter", "other", "error_correlation"])


def held_out_gains(refits: Sequence[Sequence[Refit]]) -> np.ndarray:
    """`(n_runs, n_models)`; NaN where there is none."""
    return np.array([[fit.gain for fit in fits] for fits in refits])


def confusion_table(models: Sequence[Model], refits: Sequence[Sequence[Sequence[Refit]]]) -> pd.DataFrame:
    """`model_recovery.csv`: which model predicts each simulated model's held-out choices best.

    `confusion` is P(best | simulated), with ties shared. `inversion` is P(simulated | best) if the models are
    equally common.
    """
    shares, counts = [], []
    for own in refits:
        gains = held_out_gains(own)
        gains = gains[~np.isnan(gains).any(axis=1)]
        is_best = gains >= gains.max(axis=1, keepdims=True) - _TIE
        shares.append((is_best / is_best.sum(axis=1, keepdims=True)).mean(axis=0))
        counts.append(len(gains))
    names, confusion = [model.name for model in models], np.array(shares)
    wins = confusion.sum(axis=0)
    return pd.DataFrame(
        {
            "simulated": np.repeat(names, len(names)),
            "best": names * len(names),
            "n": np.repeat(counts, len(names)),
            "confusion": confusion.ravel(),
            "inversion": (confusion / np.where(wins > 0, wins, np.nan)).ravel(),
        }
    )
