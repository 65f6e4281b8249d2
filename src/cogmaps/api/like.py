"""`--like`: taking the design, models and parameters from a fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.api.models import ModelSpec, fitted_models
from cogmaps.errors import InputError
from cogmaps.experiments import Experiment
from cogmaps.models.model import Model
from cogmaps.results.folder import Results


def open_results(
    like: str | Path | Results | None, conventions: str | None = None, split: Any = None
) -> Results | None:
    results = like if like is None or isinstance(like, Results) else Results.read(like)
    if results and conventions and conventions != (results.run["options"]["conventions"] or "default"):
        raise InputError("--like takes the conventions from the fit; drop --conventions.")
    if results and split and split != results.run["options"].get("split"):
        raise InputError("--like takes the splits from the fit; drop --split.")
    return results


def one_fitted_model(results: Results, experiment: Experiment, model: ModelSpec | None) -> Model:
    names = list(results.run["models"])
    if model is None and len(names) > 1:
        raise InputError(f"The fit has several models; choose one of {', '.join(names)} with --model.")
    found = fitted_models(results, experiment, model)
    if len(found) > 1:
        raise InputError("--model takes one model.")
    return found[0]


def fitted_estimates(results: Results, model: Model) -> pd.DataFrame:
    """The fit's estimates of the model's free parameters, indexed by the participant-conditions that it has.

    Someone who never met a level of a split has no estimate for it, and gets the median of everyone's.
    """
    own = results.fits[results.fits["model"] == model.name].dropna(subset="train_nll")
    own = own.set_index(["participant", "condition"]).dropna(axis=1, how="all")
    estimates = own[[parameter.name for parameter in model.free if parameter.name in own]]
    return estimates.fillna(estimates.median())


def fitted_points(
    results: Results, model: Model, keys: Sequence[tuple[str, str]], changed: Mapping[str, Any] | None = None
) -> np.ndarray:
    """`(n_keys, n_slots)` slot values at each key's estimates; a row of NaN where the fit has none."""
    estimates, points = fitted_estimates(results, model), np.full((len(keys), len(model.slots)), np.nan)
    row = estimates.index.get_indexer(pd.MultiIndex.from_tuples(keys))
    if (row >= 0).any():
        values = {str(name): column.to_numpy()[row[row >= 0]] for name, column in estimates.items()}
        points[row >= 0] = model.slot_values(values | dict(changed or {}))
    return points


def group_points(
    results: Results, model: Model, keys: Sequence[tuple[str, str]], changed: Mapping[str, Any]
) -> np.ndarray:
    """The same, with the median of everyone's estimates in each key's condition."""
    fits = results.fits[(results.fits["model"] == model.name) & results.fits["train_nll"].notna()]
    points, conditions = np.full((len(keys), len(model.slots)), np.nan), np.array([key[1] for key in keys])
    for condition, own in fits.groupby("condition"):
        medians = {
            p.name: (own if own[p.name].notna().any() else fits)[p.name].quantile(
                0.5, "lower" if p.integer else "linear"
            )
            for p in model.free
        }
        points[conditions == condition] = model.slot_values(medians | dict(changed))
    return points
