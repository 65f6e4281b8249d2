"""The statistics of `cogmaps.stats`, under the names and definitions that the paper prints."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import rankdata

from cogmaps import stats
from cogmaps.papers.claims import Values

# How far the paper's sampled Bayes factors may lie from the exact ones.
ANOVA_ERROR, RANK_ERROR = 0.05, 0.25


def pooled_d(x: ArrayLike, y: ArrayLike) -> float:
    """The d of a paired test: unsigned, and over the samples' pooled SD, not that of the differences."""
    both = np.array([x, y], dtype=float)
    return float(abs(np.subtract(*both.mean(axis=1))) / np.sqrt(both.var(axis=1, ddof=1).mean()))


def paper_z(test: stats.Result) -> tuple[float, float]:
    """Z and r of a signed-rank test. Z is the normal quantile of the two-sided p, not of half of it."""
    z = float(ndtri(test.p))
    return z, z / test.n**0.5


def one_sample(x: pd.Series, mu: float) -> Values:
    return _t(stats.ttest(x, mu=mu)) | {"mean": x.mean(), "mu": mu}


def two_sample(x: pd.Series, y: pd.Series) -> Values:
    return _t(stats.ttest(x, y))


def paired(x: pd.Series, y: pd.Series) -> Values:
    return _t(stats.ttest(x, y, paired=True)) | {"d": pooled_d(x, y)}


def pearson(x: ArrayLike, y: ArrayLike) -> Values:
    test = stats.pearson(x, y)
    return {"r": test.statistic, "p": test.p, **_evidence(test), "n": test.n}


def kendall(x: ArrayLike, y: ArrayLike) -> Values:
    """The paper's Bayes factor takes no account of ties. Where that matters, `BF_standard` does."""
    standard = stats.kendall(x, y)
    test = stats.kendall(rankdata(x), rankdata(y), ties="ignore")  # the paper lets rounding error break ties
    corrected = {f"{name}_standard": value for name, value in _evidence(standard).items()}
    matters = abs(test.log_bf10 - standard.log_bf10) > 0.01
    return {
        "tau": test.statistic,
        "p": test.p,
        **_evidence(test),
        **(corrected if matters else {}),
        "n": test.n,
    }


def signed_rank(x: pd.Series, y: pd.Series) -> Values:
    test = stats.wilcoxon(x, y, method="normal")
    z, r = paper_z(test)
    assert test.z is not None
    return {
        "Z": z,
        "p": test.p,
        "r": r,
        "V": test.statistic,
        "Z_standard": test.z,
        **_evidence(test),
        "n": test.n,
    }


def anova_effect(anova: stats.Anova, effect: str) -> Values:
    """The paper's Bayes factor for a main effect sets it alone against the null model."""
    test = replace(anova[effect], log_bf10=anova.model_log_bf10.get(effect, anova[effect].log_bf10))
    assert isinstance(test.df, tuple)
    df1, df2 = test.df
    return {
        "F": test.statistic,
        "df1": df1,
        "df2": df2,
        "p": test.p,
        "eta2": test.effect_size,
        **_evidence(test),
    }


def _t(test: stats.Result) -> Values:
    assert isinstance(test.df, int)
    return {"t": test.statistic, "df": test.df, "p": test.p, "d": abs(test.effect_size), **_evidence(test)}


def _evidence(test: stats.Result) -> Values:
    return {"BF": test.bf10} | ({"log10BF": test.log_bf10 / np.log(10)} if np.isinf(test.bf10) else {})
