"""What every predictive check starts from: each participant's run, beside their fitted models."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from cogmaps.experiments import Experiment
from cogmaps.fitting.workers import Workers, run_jobs
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.seeds import stream

TaskExperiment = TypeVar("TaskExperiment", bound=Experiment)
Found = TypeVar("Found")


@dataclass(frozen=True)
class FittedRun:
    """One participant in one condition. Small enough to send to a worker.

    Attributes:
        stage: The task's `Stage` with the design that they met, if the models are to play it.
        points: Each model's slot values at their estimates.
        n_people: How many are checked in this condition.
    """

    run: ChoiceRows
    stage: Any
    models: Sequence[Model]
    points: Sequence[np.ndarray]
    n_people: int
    seed: int

    def players(self, purpose: str = "check") -> Iterator[tuple[Model, np.ndarray, np.random.Generator]]:
        """Each model, with its estimates and a random stream of its own."""
        for model, point in zip(self.models, self.points, strict=True):
            yield (
                model,
                point,
                stream(self.seed, purpose, self.run.participant, self.run.condition, model.name),
            )


@dataclass(frozen=True)
class FittedStudy(Generic[TaskExperiment]):
    """`points` holds each model's `(n_keys, n_slots)` estimates, NaN where there are none."""

    experiment: TaskExperiment
    models: Sequence[Model]
    points: Sequence[np.ndarray]
    seed: int
    workers: Workers

    @cached_property
    def indices(self) -> list[int]:
        """The runs that are checked: those with estimates for every model."""
        return np.flatnonzero(~np.isnan(np.hstack(self.points)).any(axis=1)).tolist()

    @property
    def conditions(self) -> list[str]:
        """That of each checked run."""
        return [self.experiment.keys[index][1] for index in self.indices]

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]

    def of_each_run(
        self, work: Callable[[FittedRun], Found], *, plays: bool = True, label: str = "Checking predictions"
    ) -> list[Found]:
        """What `work` finds in each checked run. Unless the models play, it gets no stage."""
        experiment, n_people = self.experiment, Counter(self.conditions)

        def make_job(number: int) -> FittedRun:
            index = self.indices[number]
            participant, condition = experiment.keys[index]
            rng = stream(self.seed, "check", participant, condition)
            stage = experiment.stage(index, rng) if plays else None
            points = [own[index] for own in self.points]
            return FittedRun(
                experiment.run(index), stage, self.models, points, n_people[condition], self.seed
            )

        is_compiled = all(model.is_compiled for model in self.models)
        return run_jobs(
            work, make_job, len(self.indices), label=label, workers=self.workers, releases_gil=is_compiled
        )
