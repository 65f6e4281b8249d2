"""Simulating a run and fitting it again: the unit of work of recovery and power analyses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cogmaps.experiments import Stage
from cogmaps.fitting.failures import failure_text
from cogmaps.fitting.individual import RunFit, fit_run
from cogmaps.fitting.unmet import unmet_levels
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.seeds import stream


@dataclass(frozen=True)
class Play:
    """The `source`-th model plays `stage` at the slot values `point`, with the random stream `name`."""

    stage: Stage
    source: int
    point: np.ndarray
    name: tuple[object, ...]


@dataclass(frozen=True)
class Refit:
    """One model's fit to a simulated run: its estimates by name, and its held-out gain over chance.

    The estimates of `unmet` levels of a split mean nothing.
    """

    estimates: dict[str, float] = field(default_factory=dict)
    gain: float = math.nan
    failure: str = ""
    unmet: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, model: Model, fit: RunFit, run: ChoiceRows) -> "Refit":
        if not len(fit.points):
            return cls(failure=fit.failure or "No choice can be scored in this design; add trials.")
        estimates = {p.name: float(fit.points[0, model.slots.index(p.name)]) for p in model.free}
        gain = fit.chance_nll - float(fit.test_nll.sum()) if len(fit.folds) else math.nan
        return cls(estimates, gain, unmet=unmet_levels(model, run.events.columns))


def refits_from_json(saved: list[dict[str, Any]]) -> list[Refit]:
    return [Refit(**each) for each in saved]


def simulate_run(play: Play, models: Sequence[Model], seed: int) -> ChoiceRows | Refit:
    """The run, or else a fit that says why there is none."""
    source = models[play.source]
    try:
        return play.stage.play_with_times(source, play.point, stream(seed, "play", *play.name))
    except Exception as error:
        return Refit(failure=failure_text(source, error))


def refit_run(run: ChoiceRows | Refit, models: Sequence[Model]) -> list[Refit]:
    """Fit every model, with cross-validation if there are several to compare."""
    if isinstance(run, Refit):
        return [run] * len(models)
    fits = fit_run(run, models, cross_validate=len(models) > 1)
    return [Refit.of(model, fit, run) for model, fit in zip(models, fits, strict=True)]
