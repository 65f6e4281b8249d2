"""`--like`: taking the design, models and parameters from a fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.api.models import ModelSpec, build_model, recipes
from cogmaps.api.options import take_options
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Experiment, observed
from cogmaps.models.constraints import Constraints, with_pooled_bounds
from cogmaps.models.model import Model
from cogmaps.results.folder import Results


def opened(results: str | Path | Results) -> Results:
    return results if isinstance(results, Results) else Results.read(results)


def open_results(
    like: str | Path | Results | None, conventions: str | None = None, split: Any = None
) -> Results | None:
    results = None if like is None else opened(like)
    if results and conventions and conventions != (results.run["options"]["conventions"] or "default"):
        raise InputError("--like takes the conventions from the fit; drop --conventions.")
    if results and split and split != results.run["options"].get("split"):
        raise InputError("--like takes the splits from the fit; drop --split.")
    return results


def fitted_models(results: Results, experiment: Experiment, models: Any = None) -> list[Model]:
    """Some or all of a fit's models, under its options.

    A results folder never runs code, so a user's own model has to be given again.
    """
    stored, options = results.run["models"], results.run["options"]
    at_hand = {model.name.lower(): model for model in results.models}
    wanted, names = (
        recipes(list(stored) if models is None else models),
        {name.lower(): name for name in stored},
    )
    for recipe in wanted:
        if recipe.name.lower() not in names:
            raise unknown_name("model of this fit", recipe.name, stored)
        name = names[recipe.name.lower()]
        if stored[name]["is_users"] and not at_hand and all(isinstance(part, str) for part in recipe.parts):
            raise InputError(
                f"{name} is your own code, which a results folder never runs; name it as file.py:Name."
            )
    constraints = take_options(Constraints, dict(options))
    # In another table, text must keep the codes that it was fitted with.
    if results.run.get("trial_columns") and experiment.trials is not results.trials:
        experiment.trial_columns.fitted = observed(results.trials).trial_columns
    models = [
        at_hand.get(recipe.name.lower())
        or constraints.constrain(
            build_model(experiment, recipe, options["conventions"]),
            experiment.trial_columns.split,
        )
        for recipe in wanted
    ]
    if results.run.get("group_model") and not at_hand:  # which format 1 lacks, so it keeps its bounds
        models = list(map(with_pooled_bounds, models))
    for split in (split for model in models for split in model.splits.values()):
        experiment.trial_columns.split(split.column)  # refuses a level that has no estimate
    experiment.provide_for(models)
    return models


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

    Someone who never met a level of a split has NaN for it.
    """
    own = results.fits[results.fits["model"] == model.name].dropna(subset="train_nll")
    own = own.set_index(["participant", "condition"]).dropna(axis=1, how="all")
    return own[[parameter.name for parameter in model.free if parameter.name in own]]


def filled(estimates: pd.DataFrame) -> pd.DataFrame:
    """A level that someone never met gets the median of everyone's estimates."""
    return estimates.fillna(estimates.median())


def fitted_points(
    results: Results, model: Model, keys: Sequence[tuple[str, str]], changed: Mapping[str, Any] | None = None
) -> np.ndarray:
    """`(n_keys, n_slots)` slot values at each key's estimates; a row of NaN where the fit has none."""
    estimates = filled(fitted_estimates(results, model))
    points = np.full((len(keys), len(model.slots)), np.nan)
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
