"""The schedule: rounds of exploring and then training vision, memory and the controller in turn.

The first round explores at random. Each round but the last evolves a curious controller, which explores in
the next. The last evolves one for reward alone.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from cogmaps.errors import InputError
from cogmaps.neural.environments import Adapter, MakeEnv
from cogmaps.neural.training_run import TrainingRun, finite, percent_progress
from cogmaps.neural.world_model.experience import Experience, guided_episodes, random_episodes
from cogmaps.neural.world_model.learner import TrainingStep, WorldModelTrainer
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.progress import log

DEFAULT_STEPS = 30_000
MAX_FRAME_BYTES = 2**32
CURVE_POINTS = 100  # a stage, in each round
CURVE_COLUMNS = ("stage", "step", "value", "round")
_EXPLORATION_SHARE = 0.2  # of a round's time, at most
# The part of a round's time in which each stage runs.
_WINDOWS = {"vision": (0, 0.4), "memory": (0.4, 0.75), "controller": (0.75, 1)}


class Training:
    """The state of a run, taken from its checkpoint if it has one."""

    def __init__(self, run: TrainingRun, make_env: MakeEnv, settings: WorldModelSettings) -> None:
        self.run, self.make_env, self.settings = run, make_env, settings
        self.learner = learner = WorldModelTrainer(run.interface, settings, run.fresh_rng(0))
        learner.rng = run.rng
        # For each round begun: its rows of experience, and each stage's updates or generations.
        self.rounds: list[dict[str, int]] = []
        self.curve: list[dict[str, Any]] = []
        if saved := run.saved:
            learner.networks = saved.restore("networks", learner.networks)
            learner.optimisers = saved.restore("optimisers", learner.optimisers)
            learner.experience = saved.restore("experience", learner.experience, any_length=True)
            self.rounds, self.curve = saved.header["progress"]["rounds"], saved.header["progress"]["curve"]
        self._episodes: list[Experience] = []  # not yet joined to the learner's experience

    @property
    def done(self) -> dict[str, int]:
        """Each stage's updates or generations, over all rounds."""
        stages = [stage for stage in _WINDOWS if stage != "vision" or not self.run.interface.has_measurements]
        return {stage: sum(counts[stage] for counts in self.rounds) for stage in stages}

    def explorations(self) -> list[dict[str, Any]]:
        """For each round, the real steps taken, and the episodes played in them."""
        experience, found, first = self.learner.experience, [], 0
        for counts in self.rounds:
            own = Experience(*(column[first : first + counts["rows"]] for column in experience))
            first += counts["rows"]
            found.append(
                {
                    "steps": own.n_steps,
                    "episodes": int((~own.has_step).sum()),
                    "terminated": int(own.terminated.sum()),
                    "reward": float(own.rewards.sum(dtype=float)),
                }
            )
        return found

    def train(self, steps: int, minutes: float | None) -> None:
        frames, n_rounds = self.learner.experience.frames, self.settings.rounds
        max_steps = MAX_FRAME_BYTES // (frames.itemsize * np.prod(frames.shape[1:]))
        if steps > max_steps:
            raise InputError(
                f"The frames of {steps:,} steps would pass 4 GiB; give --steps {max_steps} or less."
            )
        if steps < n_rounds:
            raise InputError(f"{n_rounds} rounds need a step each; give more --steps, or --set rounds=1.")
        if self.settings.observations == "rendered":
            log.info("The agent sees the pictures that the environment renders, not its own observations.")
        for index in range(max(len(self.rounds) - 1, 0), n_rounds):
            if index == len(self.rounds):
                self.rounds.append({"rows": 0, **dict.fromkeys(_WINDOWS, 0)})
            self._round(steps * (index + 1) // n_rounds, minutes, is_last=index == n_rounds - 1)

    def _round(self, steps_by_its_end: int, minutes: float | None, is_last: bool) -> None:
        settings, learner = self.settings, self.learner
        self._explore(steps_by_its_end, minutes)
        if is_last and not learner.experience.tells_good_from_bad:
            log.warning(
                "In %s steps of exploring, no action led to more reward than another, so the dream has "
                "nothing to teach; try more --steps, or more rounds (--set rounds=%d).",
                f"{learner.experience.n_steps:,}",
                max(4, 2 * settings.rounds),
            )
        if not learner.interface.has_measurements:
            self._stage("vision", settings.vision_updates, minutes, learner.vision_stage)
        self._stage("memory", settings.memory_updates, minutes, learner.memory_stage)
        if not self.rounds[-1]["controller"]:  # the last one was made for other codes and other aims
            learner.forget_controller()
        evolve = partial(learner.controller_stage, 0.0 if is_last else settings.curiosity)
        self._stage("controller", settings.generations, minutes, evolve)

    def _time_spent(self, minutes: float) -> float:
        """The fraction of this round's time that has passed."""
        return self.run.seconds / 60 / minutes * self.settings.rounds - (len(self.rounds) - 1)

    def _label(self, stage: str) -> str:
        place = f"round {len(self.rounds)} of {self.settings.rounds}, " if self.settings.rounds > 1 else ""
        return f"World model, {place}{stage}"

    def _play(self, env: Adapter, n_steps: int) -> Iterator[Experience]:
        settings, rng = self.settings, self.run.rng
        if len(self.rounds) == 1:
            return random_episodes(env, n_steps, settings.persistence, rng)
        agent = self.learner.agent
        return guided_episodes(env, n_steps, agent, settings.random_moves, settings.persistence, rng)

    def _explore(self, steps: int, minutes: float | None) -> None:
        counts = self.rounds[-1]
        if any(counts[stage] for stage in _WINDOWS):
            return
        n_before = n_steps = self.learner.experience.n_steps
        with self.make_env() as env, percent_progress(self._label("exploration")) as show:
            for episode in self._play(env, steps - n_steps):
                self._episodes.append(episode)
                n_steps += episode.n_steps
                counts["rows"] += len(episode.frames)
                show((n_steps - n_before) / (steps - n_before))
                self.run.save_if_due(self._snapshot)
                if minutes and self._time_spent(minutes) >= _EXPLORATION_SHARE:
                    break
        self.run.save(self._snapshot)

    def _stage(
        self, name: str, planned: int, minutes: float | None, begin: Callable[[], TrainingStep]
    ) -> None:
        (start, end), counts = _WINDOWS[name], self.rounds[-1]

        def fraction_done() -> float:
            by_time = (self._time_spent(minutes) - start) / (end - start) if minutes else 0
            return max(counts[name] / planned, by_time) if counts[name] else 0

        if planned == 0 or fraction_done() >= 1:
            return
        step, fraction, values = begin(), fraction_done(), []
        with percent_progress(self._label(name)) as show:
            while fraction < 1:
                values.append(finite(step(fraction)))
                counts[name] += 1
                before, fraction = fraction, fraction_done()
                if int(fraction * CURVE_POINTS) > int(before * CURVE_POINTS):
                    point = (name, self.done[name], float(np.mean(values)), len(self.rounds))
                    self.curve.append(dict(zip(CURVE_COLUMNS, point, strict=True)))
                    values = []
                show(fraction)
                self.run.save_if_due(self._snapshot)
        self.run.save(self._snapshot)

    def _snapshot(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        learner = self.learner
        if self._episodes:
            learner.experience, self._episodes = Experience.join([learner.experience, *self._episodes]), []
        return (
            {"rounds": self.rounds, "curve": self.curve},
            {
                "networks": learner.networks,
                "optimisers": learner.optimisers,
                "experience": learner.experience,
            },
        )
