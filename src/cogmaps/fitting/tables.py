"""From runs' fits to the tables of a results folder."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaps.experiments import Experiment
from cogmaps.fitting.individual import RunFit
from cogmaps.fitting.unmet import unmet_levels
from cogmaps.models.model import Model

KEYS = ["participant", "condition", "model"]
SCORES = ["cv_nll", "r2", "aic", "bic", "at_bound"]
JOINT = ["joint_train_nll", "joint_cv_nll", "joint_test_nll"]  # of choices and their times
OWN_COLUMNS = (*KEYS, *SCORES, *JOINT, "n_choices", "train_nll", "fold", "test_nll")


def parameter_columns(model: Model, points: np.ndarray) -> dict[str, np.ndarray]:
    """Every parameter that is free, tied or set by the user, from `(n, n_slots)` slot values."""
    return {name: points[:, model.slots.index(model.resolve(name))] for name in model.reported}


def fit_tables(
    experiment: Experiment,
    models: Sequence[Model],
    fits: Sequence[Sequence[RunFit]],
    intervals: Mapping[str, np.ndarray] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`fits.csv` and `folds.csv`, from each run's fit of each model.

    A hierarchical fit gives `intervals`: for each pooled model, `(n_keys, 2, n_slots)` slot values.
    """
    whole, folded = [], []
    names = pd.DataFrame(experiment.keys, columns=KEYS[:2])
    for column, model in enumerate(models):
        own = [row[column] for row in fits]
        # A group model estimates a level that someone never met from the other people.
        unmet = _unmet_by_run(experiment, model) if intervals is None else {}
        whole.append(names.assign(model=model.name, **_summary(model, own, intervals, unmet)))
        run_of_fold = names.index.repeat([len(fit.folds) for fit in own])
        points = np.concatenate([np.reshape(fit.points, (-1, len(model.slots)))[1:] for fit in own])
        folded.append(
            names.loc[run_of_fold].assign(
                model=model.name,
                fold=np.concatenate([fit.folds for fit in own]).astype(np.int64),
                train_nll=np.concatenate([fit.train_nll[1:] for fit in own]),
                test_nll=np.concatenate([fit.test_nll for fit in own]),
                **_without_unmet(parameter_columns(model, points), unmet, run_of_fold.to_numpy()),
            )
        )
        if model.has_times:
            whole[-1]["joint_train_nll"] = [
                fit.joint_train_nll[0] if len(fit.points) else np.nan for fit in own
            ]
            whole[-1]["joint_cv_nll"] = [
                fit.joint_test_nll.sum() if len(fit.folds) else np.nan for fit in own
            ]
            folded[-1]["joint_train_nll"] = np.concatenate([fit.joint_train_nll[1:] for fit in own])
            folded[-1]["joint_test_nll"] = np.concatenate([fit.joint_test_nll for fit in own])
    table, folds = (
        pd.concat(parts).sort_index(kind="stable").reset_index(drop=True) for parts in (whole, folded)
    )
    return _ending_with(table, [*SCORES, *JOINT]), _ending_with(folds, JOINT)


def _ending_with(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    last = [name for name in names if name in table]
    return table[[*table.columns.drop(last), *last]]


def _unmet_by_run(experiment: Experiment, model: Model) -> dict[str, np.ndarray]:
    """For each of `unmet_levels`, whether each run lacks it."""
    is_unmet: dict[str, np.ndarray] = {}
    for index in range(len(experiment.keys)) if model.splits else ():
        for name in unmet_levels(model, experiment.trial_columns.observed(experiment.played_rows(index))):
            is_unmet.setdefault(name, np.zeros(len(experiment.keys), bool))[index] = True
    return is_unmet


def _without_unmet(
    values: dict[str, np.ndarray], unmet: Mapping[str, np.ndarray], run_of_row: np.ndarray
) -> dict[str, np.ndarray]:
    return {
        name: np.where(unmet[name][run_of_row], np.nan, own) if name in unmet else own
        for name, own in values.items()
    }


def _summary(
    model: Model,
    fits: Sequence[RunFit],
    intervals: Mapping[str, np.ndarray] | None,
    unmet: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    missing = np.full(len(model.slots), np.nan)
    points = np.array([fit.points[0] if len(fit.points) else missing for fit in fits])
    n_choices = np.array([fit.n_choices for fit in fits])
    train_nll = np.array([fit.train_nll[0] if len(fit.points) else np.nan for fit in fits])
    cv_nll = np.array([np.sum(fit.test_nll) if len(fit.folds) else np.nan for fit in fits])
    chance_nll = np.array([fit.chance_nll or np.nan for fit in fits])
    values = _without_unmet(parameter_columns(model, points), unmet, np.arange(len(fits)))
    if intervals and model.name in intervals:
        low, high = (parameter_columns(model, intervals[model.name][:, end]) for end in (0, 1))
        values |= {
            f"{p.name}_{end}": ends[p.name]
            for p in model.free
            for end, ends in (("low", low), ("high", high))
        }
    # AIC and BIC count parameters that were free to fit the data, which a prior takes away.
    # They also need the choices' own maximum, which a fit to their times does not seek.
    has_criteria = (
        intervals is None and not model.has_times and not any(parameter.prior for parameter in model.free)
    )
    deviance = 2 * train_nll if has_criteria else np.nan * train_nll
    count = len(model.free) - sum(unmet[p.name] for p in model.free if p.name in unmet)
    bound = [np.where(p.at_bound(values[p.name]), p.name, "") for p in model.free]
    return {
        "n_choices": n_choices,
        "train_nll": train_nll,
        **values,
        "cv_nll": cv_nll,
        "r2": 1 - cv_nll / chance_nll,
        "aic": deviance + 2 * count,
        "bic": deviance + count * np.log(np.maximum(n_choices, 1)),
        "at_bound": np.array(
            [";".join(filter(None, row)) for row in zip(*bound, [""] * len(fits), strict=True)]
        ),
    }
