"""The schedule: explore at random, then train vision, memory and the controller in turn."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cogmaps.errors import InputError
from cogmaps.neural.environments import MakeEnv
from cogmaps.neural.training_run import TrainingRun, finite, percent_progress
from cogmaps.neural.world_model.experience import Experience, random_episodes
from cogmaps.neural.world_model.learner import TrainingStep, WorldModelTrainer
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.progress import log

DEFAULT_STEPS = 30_000
MAX_FRAME_BYTES = 2**32
CURVE_POINTS = 100  # a stage
CURVE_COLUMNS = ("stage", "step", "value")
_EXPLORATION_SHARE = 0.2  # of a time budget, at most
# The part of a time budget in which each stage runs.
_WINDOWS = {"vision": (0, 0.4), "memory": (0.4, 0.75), "controller": (0.75, 1)}


class Training:
    """The state of a run, taken from its checkpoint if it has one."""

    def __init__(self, run: TrainingRun, make_env: MakeEnv, settings: WorldModelSettings) -> None:
        self.run, self.make_env, self.settings = run, make_env, settings
        self.learner = learner = WorldModelTrainer(run.interface, settings, run.fresh_rng(0))
        learner.rng = run.rng
        self.done = dict.fromkeys(_WINDOWS, 0)  # updates, updates and generations
        self.curve: list[dict[str, Any]] = []
        if saved := run.saved:
            learner.networks = saved.restore("networks", learner.networks)
            learner.optimisers = saved.restore("optimisers", learner.optimisers)
            learner.experience = saved.restore("experience", learner.experience, any_length=True)
            self.done, self.curve = saved.header["progress"]["done"], saved.header["progress"]["curve"]
        self._episodes: list[Experience] = []  # not yet joined to the learner's experience

    def train(self, steps: int, minutes: float | None) -> None:
        settings, learner = self.settings, self.learner
        max_steps = MAX_FRAME_BYTES // np.prod(self.run.interface.shape)
        if steps > max_steps:
            raise InputError(
                f"The frames of {steps:,} steps would pass 4 GiB; give --steps {max_steps} or less."
            )
        self._explore(steps, minutes)
        if not learner.experience.rewards.any():
            log.warning("Random play met no reward, so the dream holds none; try more --steps.")
        self._stage("vision", settings.vision_updates, minutes, learner.vision_stage)
        self._stage("memory", settings.memory_updates, minutes, learner.memory_stage)
        self._stage("controller", settings.generations, minutes, learner.controller_stage)

    def _explore(self, steps: int, minutes: float | None) -> None:
        if any(self.done.values()):
            return
        n_steps = self.learner.experience.n_steps
        with self.make_env() as env, percent_progress("World model, exploration") as show:
            for episode in random_episodes(env, steps - n_steps, self.settings.persistence, self.run.rng):
                self._episodes.append(episode)
                n_steps += episode.n_steps
                show(n_steps / steps)
                self.run.save_if_due(self._snapshot)
                if minutes and self.run.seconds >= 60 * minutes * _EXPLORATION_SHARE:
                    break
        self.run.save(self._snapshot)

    def _stage(
        self, name: str, planned: int, minutes: float | None, begin: Callable[[], TrainingStep]
    ) -> None:
        start, end = _WINDOWS[name]

        def fraction_done() -> float:
            by_time = (self.run.seconds / 60 / minutes - start) / (end - start) if minutes else 0
            return max(self.done[name] / planned, by_time) if self.done[name] else 0

        if planned == 0 or fraction_done() >= 1:
            return
        step, fraction, values = begin(), fraction_done(), []
        with percent_progress(f"World model, {name}") as show:
            while fraction < 1:
                values.append(finite(step(fraction)))
                self.done[name] += 1
                before, fraction = fraction, fraction_done()
                if int(fraction * CURVE_POINTS) > int(before * CURVE_POINTS):
                    self.curve.append(
                        {"stage": name, "step": self.done[name], "value": float(np.mean(values))}
                    )
                    values = []
                show(fraction)
                self.run.save_if_due(self._snapshot)
        self.run.save(self._snapshot)

    def _snapshot(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        learner = self.learner
        if self._episodes:
            learner.experience, self._episodes = Experience.join([learner.experience, *self._episodes]), []
        return (
            {"done": self.done, "curve": self.curve},
            {
                "networks": learner.networks,
                "optimisers": learner.optimisers,
                "experience": learner.experience,
            },
        )
