"""Bayesian linear regression with effects that vary by group."""

import warnings
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.errors import InputError, require_extra
from cogmaps.stats import samples
from cogmaps.stats.convergence import convergence
from cogmaps.stats.regression_design import design_matrices, design_of_new_rows

LARGEST_GOOD_R_HAT = 1.01


@dataclass(frozen=True, repr=False)
class Regression:
    """The posterior of a mixed regression.

    Attributes:
        summary: One row for each coefficient, group SD `sd(...)`, correlation `cor(...)` and the
            residual SD `sigma`, with `mean`, `sd`, `hpd_low`, `hpd_high`, `r_hat` and `ess`.
        draws: The draws of all chains, one column for each row of `summary`.
        divergences: How many transitions diverged after warm-up.
        n: The number of observations.
        n_groups: The number of groups.
    """

    summary: pd.DataFrame
    draws: pd.DataFrame
    divergences: int
    n: int
    n_groups: int
    _design: Any = field(compare=False)
    _mass: float

    @property
    def r_hat(self) -> float:
        """The largest R-hat."""
        return float(self.summary["r_hat"].max(skipna=False))

    @property
    def converged(self) -> bool:
        """Whether every R-hat is under 1.01 and nothing diverged."""
        return self.r_hat < LARGEST_GOOD_R_HAT and self.divergences == 0

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """The population's expected outcome for each row: `mean`, `hpd_low` and `hpd_high`."""
        design = design_of_new_rows(self._design, data)
        values = self.draws[list(design.columns)].to_numpy() @ design.to_numpy(float).T
        low, high = _hpd(values, self._mass)
        return pd.DataFrame({"mean": values.mean(axis=0), "hpd_low": low, "hpd_high": high}, index=data.index)

    def __repr__(self) -> str:
        return (
            f"{self.summary.to_string(float_format='{:.4g}'.format)}\n"
            f"{self.n} observations in {self.n_groups} groups; {self._mass:.0%} HPD; "
            f"largest R-hat {self.r_hat:.3f}; {self.divergences} divergences"
        )


def mixed_regression(
    formula: str,
    data: pd.DataFrame,
    *,
    coefficient_sd: float | None = None,
    group_sd: float | None = None,
    chains: int = 4,
    draws: int = 1000,
    warmup: int = 1000,
    target_accept: float = 0.9,
    mass: float = 0.95,
    seed: int = 0,
) -> Regression:
    """Fit a Gaussian model such as `y ~ x * task + (1 + x | participant)` with NUTS.

    It needs the `bayes` extra, and warns when the chains have not converged.

    Args:
        formula: The outcome, population terms and one `(terms | group)`. Nothing is centred or
            scaled, and a factor's reference is its first level in sorted or categorical order.
        data: One row for each observation.
        coefficient_sd: The SD of a zero-mean normal prior on every coefficient, the intercept
            included. By default the prior is flat.
        group_sd: The scale of a half-normal prior on the group SDs. By default it is half
            Student's t (3 degrees of freedom), scaled to the outcome and each predictor.
        chains: How many chains to run.
        draws: Draws kept from each.
        warmup: Draws that each spends adapting first.
        target_accept: NUTS's acceptance rate; raise it if transitions diverge.
        mass: The probability inside each highest-posterior-density interval.
        seed: The same seed gives the same draws.
    """
    require_extra("bayes", "numpyro")
    from cogmaps.stats.regression_sampler import sample_posterior

    for name, scale in {"coefficient_sd": coefficient_sd, "group_sd": group_sd}.items():
        if scale is not None:
            samples.require_positive(name, scale)
    if chains < 1 or draws < 10 or warmup < 10 or not (0 < mass < 1 and 0 < target_accept < 1):
        raise InputError(
            "Give at least 1 chain, 10 draws and 10 warmup, and mass and target_accept in (0, 1)."
        )
    outcome, population, varying, groups = design_matrices(formula, data)
    posterior, divergences = sample_posterior(
        outcome,
        population.to_numpy(float),
        varying.to_numpy(float),
        groups,
        priors=(coefficient_sd, group_sd),
        chains=chains,
        draws=draws,
        warmup=warmup,
        target_accept=target_accept,
        seed=seed,
    )
    names = [*population.columns, *(f"sd({name})" for name in varying.columns)]
    names += [*(f"cor({a}, {b})" for a, b in combinations(varying.columns, 2)), "sigma"]
    result = Regression(
        _summarise(posterior, names, mass),
        pd.DataFrame(np.concatenate(posterior), columns=names),
        divergences,
        len(outcome),
        int(groups.max()) + 1,
        population.model_spec,
        mass,
    )
    if not result.converged:
        warnings.warn(
            f"The chains have not converged (largest R-hat {result.r_hat:.3f}, {divergences} divergences); "
            "raise draws or target_accept, centre the predictors, or let fewer terms vary by group.",
            RuntimeWarning,
            stacklevel=2,
        )
    return result


def _summarise(posterior: np.ndarray, names: list[str], mass: float) -> pd.DataFrame:
    """Summarise `(n_chains, n_draws, n_parameters)`; R-hat and ESS follow Vehtari et al. (2021)."""
    pooled = np.concatenate(posterior)
    low, high = _hpd(pooled, mass)
    columns = {
        "mean": pooled.mean(axis=0),
        "sd": pooled.std(axis=0, ddof=1),
        "hpd_low": low,
        "hpd_high": high,
    }
    return pd.DataFrame(columns | convergence(posterior)._asdict(), index=names)


def _hpd(draws: np.ndarray, mass: float) -> np.ndarray:
    from numpyro.diagnostics import hpdi

    return hpdi(draws, mass)
