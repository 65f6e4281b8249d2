"""The hierarchical fit of one model, from each run's separate fit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from cogmaps.errors import InputError
from cogmaps.fitting.checkpoint import Checkpoint
from cogmaps.fitting.hierarchical.design import GroupDesign
from cogmaps.fitting.hierarchical.sampler import MAX_SWEEPS, Posterior, Sampler, SamplingStage
from cogmaps.fitting.hierarchical.scale import latent_of, points_of
from cogmaps.fitting.hierarchical.scoring import RunsFailed
from cogmaps.fitting.individual import RunFit
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import ChoiceRows, Model

# Gives a step's checkpoint, from the step's identity and a function that decodes its results.
Checkpoints = Callable[[object, Callable[[Any], Any]], Checkpoint | None]


@dataclass(frozen=True)
class PooledFit:
    """
    Attributes:
        fits: Each run's posterior medians, scored.
        intervals: `(n_runs, 2, n_slots)`; NaN where there is no fit.
        design: Of the runs that have a fit, to which the rest refers too.
        separate: `(n_fitted, n_slots)`, their separate estimates.
        latent_draws: `(n_draws, n_fitted, n_free)`.
    """

    fits: list[RunFit]
    intervals: np.ndarray
    design: GroupDesign
    separate: np.ndarray
    latent_draws: np.ndarray
    posterior: Posterior


@dataclass(frozen=True)
class Pooler:
    """Fits models to the runs of a study together. `show` is told how far it has come."""

    runs: Sequence[ChoiceRows]
    seed: int = 0
    cores: int = 1
    max_sweeps: int = MAX_SWEEPS
    checkpoints: Checkpoints = lambda *_: None
    show: Callable[[str], None] = lambda _: None

    def fit(self, model: Model, design: GroupDesign, separate: Sequence[RunFit]) -> PooledFit:
        """Runs without a separate fit are left out. If one fails later, the rest start again without it."""
        fits = list(separate)
        while True:
            fitted = [index for index, fit in enumerate(fits) if len(fit.points)]
            if not fitted:
                raise InputError(next(fit.failure for fit in fits if fit.failure))
            try:
                return self._fit(model, design.of_runs(fitted), fits, fitted)
            except RunsFailed as failed:
                for number, reason in failed.args[0].items():
                    fits[fitted[number]] = RunFit.empty(self.runs[fitted[number]], reason)

    def _fit(self, model: Model, design: GroupDesign, fits: list[RunFit], fitted: list[int]) -> PooledFit:
        likelihoods = [Likelihood(model, self.runs[index]) for index in fitted]
        # A run that lacks a fold trains on all its data there.
        rows, own_points = (
            np.arange(max(len(fits[index].points) for index in fitted)),
            [fits[i].points for i in fitted],
        )
        separate = np.stack([own[np.where(rows < len(own), rows, 0)] for own in own_points], axis=1)
        cores = self.cores if model.is_compiled else 1
        question = design.runs.to_csv(), design.terms, design.correlate, design.group
        checkpoint = self.checkpoints((model.name, question, self.max_sweeps), SamplingStage.unpacked)
        with ThreadPoolExecutor(cores) as threads:
            identity = self.seed, model.name
            sampler = Sampler(design.model, likelihoods, identity, self.max_sweeps, threads, cores, self.show)
            posterior = sampler.sample(latent_of(model, separate), checkpoint)

        draws, fold_medians = (
            own.reshape(len(own), *design.model.shape)[:, design.person, design.visit]
            for own in (posterior.latent_draws, posterior.fold_medians)
        )
        low, median, high = np.quantile(draws, [0.025, 0.5, 0.975], axis=0).astype(float)
        intervals, pooled = np.full((len(fits), 2, len(model.slots)), np.nan), list(fits)
        intervals[fitted] = points_of(model, np.stack([low, high], axis=1))
        points = points_of(model, np.concatenate([median[None], fold_medians]))
        for number, index in enumerate(fitted):
            pooled[index] = RunFit.at(likelihoods[number], points[: len(fits[index].points), number])
        return PooledFit(pooled, intervals, design, separate[0], draws, posterior)
