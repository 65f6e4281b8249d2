"""Fitting models to one run."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cogmaps.errors import InputError, unknown_name
from cogmaps.fitting.failures import failure_text
from cogmaps.fitting.folds import best_rows, fold_losses
from cogmaps.fitting.nested import special_cases
from cogmaps.fitting.search import find_optima
from cogmaps.fitting.steps import find_optima_on_steps
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import ChoiceRows, Model

OPTIMIZERS = ("newton", "de")
_RUGGED_ROWS, _MOST_EFFORT = 8000, 6


@dataclass(frozen=True)
class RunFit:
    """Row 0 is the fit to all the data; row f is the fit with the run's f-th fold held out.

    Attributes:
        folds: The labels of the folds; none if the run is too short to cross-validate.
        points: `(1 + n_folds, n_slots)` slot values; no rows if nothing could be fitted.
        train_nll: For each row, the loss of the choices that it was fitted to.
        test_nll: For each fold, the loss of the choices that were held out.
        failure: Why the fit failed, if it did.
        joint_train_nll: With `joint_test_nll`, the same for choices and their times, if the model has times.
        reaches: `(n_free, 2)`, whether each 95% profile interval reaches the bounds; no rows unless asked.
    """

    n_choices: int
    chance_nll: float
    folds: np.ndarray
    points: np.ndarray
    train_nll: np.ndarray
    test_nll: np.ndarray
    failure: str = ""
    joint_train_nll: np.ndarray = field(default_factory=lambda: np.zeros(0))
    joint_test_nll: np.ndarray = field(default_factory=lambda: np.zeros(0))
    reaches: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def at(cls, likelihood: Likelihood, points: np.ndarray) -> "RunFit":
        """Score the points with the model's own likelihood."""
        run, joint = likelihood.run, {}
        if likelihood.model.has_times:
            joint["joint_train_nll"], joint["joint_test_nll"] = _train_and_test(likelihood, points)
        folds = np.array(run.folds[: len(points) - 1], dtype=np.int64)
        losses = _train_and_test(likelihood.of_choices, points)
        return cls(len(run.scored), run.chance_nll, folds, points, *losses, "", **joint)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "RunFit":
        fields: dict[str, Any] = {k: np.array(v) if isinstance(v, list) else v for k, v in saved.items()}
        return cls(**fields)

    @classmethod
    def empty(cls, run: ChoiceRows, failure: str = "") -> "RunFit":
        nothing = np.zeros(0)
        return cls(len(run.scored), run.chance_nll, nothing, nothing, nothing, nothing, failure)


def _train_and_test(likelihood: Likelihood, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    train, test = fold_losses(likelihood, points)
    if not np.isfinite(train + test).all():
        raise InputError("The likelihood is not finite; look for extreme rewards, features or bounds.")
    return train, test[1:]


def _effort(model: Model, run: ChoiceRows) -> int:
    """Many shallow minima need a closer search. Long runs get less of it, since it costs more there."""
    return min(max(_RUGGED_ROWS // len(run.chosen), 2), _MOST_EFFORT) if model.is_rugged else 1


@dataclass
class _Fitter:
    """It remembers its fits, since a nested model is often asked for by itself too."""

    run: ChoiceRows
    optimizer: str
    seed: int
    cross_validate: bool
    profiled: Container[str]  # the models whose intervals are wanted
    done: list[tuple[object, RunFit]] = field(default_factory=list)

    def fit(self, model: Model) -> RunFit:
        identity = (
            model.name,
            model.sources,
            model.weights,
            model.clipping,
            model.rule,
            model.parameters,
            model.ties,
        )
        for other, fit in self.done:
            if other == identity:
                return fit
        likelihood = Likelihood(model, self.run)
        rivals = [case.embed(self.fit(case.model).points) for case in special_cases(model)]
        known = best_rows(likelihood, rivals) if rivals else None
        is_profiled = model.name in self.profiled and not any(parameter.prior for parameter in model.free)
        reaches = np.zeros((len(model.free), 2), bool) if is_profiled else None
        if self.optimizer == "de":
            from cogmaps.fitting.evolution import evolve_optima

            points = evolve_optima(likelihood, cross_validate=self.cross_validate, seed=self.seed)
        elif model.has_steps:
            points = find_optima_on_steps(
                likelihood, cross_validate=self.cross_validate, known=known, reaches=reaches
            )
        else:
            effort = _effort(model, self.run)
            points = find_optima(
                likelihood, cross_validate=self.cross_validate, effort=effort, known=known, reaches=reaches
            )
        fit = RunFit.at(likelihood, points if known is None else best_rows(likelihood, [points, known]))
        fit = fit if reaches is None else replace(fit, reaches=reaches)
        self.done.append((identity, fit))
        return fit


def fit_run(
    run: ChoiceRows,
    models: Sequence[Model],
    *,
    optimizer: str = "newton",
    seed: int = 0,
    cross_validate: bool = True,
    intervals: bool = False,
) -> list[RunFit]:
    """Fit each model. A failure is recorded, not raised, so that it costs nobody else's fit.

    `intervals` asks for `RunFit.reaches`, which the tuned search can give where there are no priors.
    """
    if optimizer not in OPTIMIZERS:
        raise unknown_name("optimizer", optimizer, OPTIMIZERS)
    if not len(run.scored):
        return [RunFit.empty(run) for _ in models]
    fits, cross_validate = [], cross_validate and len(run.folds) > 1
    profiled = [model.name for model in models if intervals and optimizer != "de"]
    fitter = _Fitter(run, optimizer, seed, cross_validate, profiled)
    for model in models:
        try:
            fits.append(fitter.fit(model))
        except Exception as error:
            fits.append(RunFit.empty(run, failure_text(model, error)))
    return fits
