"""Maze experiments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cogmaps.data.limits import check_limit
from cogmaps.data.maze_layouts import aligned, read_layouts
from cogmaps.data.maze_table import MazeTrials
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.errors import InputError
from cogmaps.experiments.base import Design, Stage
from cogmaps.experiments.maze_worlds import default_layouts, world_of_layouts, world_of_steps
from cogmaps.experiments.sequential import SequentialExperiment, refuse_conventions
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.recipe import Recipe
from cogmaps.models.sequential import readout
from cogmaps.models.sequential.events import StepEvents, maze_run
from cogmaps.models.sequential.maze_models import maze_model
from cogmaps.simulation.maze import Script, World, play
from cogmaps.spaces import Places

EPISODES = 60
STEPS_PER_STATE = 5  # a planned episode's limit, within which a random walk often finds a goal
MAX_STEPS = 1_000_000  # that one simulated participant could take


def episode_starts(steps: StepEvents) -> np.ndarray:
    """The rows that do not carry on from the one before."""
    return np.flatnonzero(np.append(True, steps.ended[:-1])[: len(steps.ended)])


@dataclass(frozen=True)
class MazeStage(Stage):
    """`states`, `actions` and `mazes` are the ids behind the numbers."""

    world: World
    script: Script
    states: tuple[str, ...]
    actions: tuple[str, ...]
    mazes: tuple[str, ...]
    has_forced: bool

    def play(self, model: Model, point: np.ndarray, rng: np.random.Generator) -> ChoiceRows:
        return play(model, point, self.world, self.script, rng)

    def columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        events, states = run.events, np.array(self.states, object)
        episode = np.cumsum(events.ended) - events.ended
        columns = {
            "episode": episode + 1,
            "step": np.arange(len(episode)) - episode_starts(events)[episode] + 1,
            "state": states[events.state],
            "action": np.array(self.actions, object)[events.action],
            "next_state": states[events.next_state],
            "reward": events.reward,
        }
        if self.mazes != ("",):
            columns["maze"] = np.array(self.mazes, object)[events.layout]
        return (
            columns
            | events.columns.shown()
            | ({"forced": (~events.free).astype(np.int64)} if self.has_forced else {})
        )


class MazeExperiment(SequentialExperiment):
    """`steps` holds everyone's steps, without the rows that have no action."""

    default_models = ("q-learning", "successor", "planner")
    design_options = ("rounds", "trials")
    own_columns = ("episode",)
    trials: MazeTrials

    def __init__(
        self, trials: MazeTrials, design: Design | None = None, seed: int = 0, *, is_planned: bool = False
    ) -> None:
        super().__init__(trials, design, seed, is_planned=is_planned)
        self.is_played = self.coded["action"] >= 0
        self._played_before = np.append(0, np.cumsum(self.is_played))
        self.steps = self._read_steps()
        if trials.layouts:
            self.world, self._is_repaid = world_of_layouts(trials.layouts, self.steps)
        else:
            space = Places(len(trials.states), len(trials.actions), (trials.states, trials.actions))
            self.world, self._is_repaid = world_of_steps(self.steps, [space] * len(trials.mazes)), False

    def _read_steps(self) -> StepEvents:
        state, action, target, layout = (
            self.coded[name][self.is_played].astype(np.int64)
            for name in ("state", "action", "next_state", "maze")
        )
        episode = np.cumsum(self.coded["episode_start"])[self.is_played]
        is_last = np.append(episode[1:] != episode[:-1], True)
        if self.trials.layouts:
            terminated = np.array([each.task.terminal for each in self.trials.layouts])[layout, target]
        else:
            is_left, lengths = (
                np.zeros((len(self.trials.mazes), len(self.trials.states)), bool),
                np.bincount(episode),
            )
            is_left[layout, state] = True
            is_timed_out = (lengths[episode] == lengths.max()) & is_left[layout, target]
            terminated = (is_last & ~is_timed_out) | (is_left.sum(axis=0)[target] == 0)
        ended = is_last | terminated | (target != np.roll(state, -1))  # a step without an action can move
        reward, free = (
            self.coded["reward"][self.is_played].astype(float),
            ~self.coded["forced"][self.is_played],
        )
        return StepEvents(state, action, target, reward, terminated, ended, free, layout)

    @classmethod
    def planned(cls, options: TableOptions, design: Design, seed: int) -> Self:
        """The layouts take turns in order, with an equal share of the episodes each."""
        layouts = read_layouts(options.maze) if options.maze else default_layouts()
        rows: list[tuple] = []
        for name, layout in zip(layouts, aligned(layouts), strict=True):
            if not layout.starts:
                raise InputError(f"The maze {name} has no start; mark one with S, or in a start column.")
            task, state = layout.without_bumps().task, layout.starts[0]
            action = task.available[state].argmax()
            outcome = state, action, task.probabilities[state, action].argmax()
            ids = layout.labels[state], layout.actions[action], layout.labels[task.successors[outcome]]
            rows.append(("template", len(rows), 1, *ids, task.rewards[outcome], name))
        names = ["participant", "episode", "step", "state", "action", "next_state", "reward", "maze"]
        template = pd.DataFrame(rows, columns=names).drop(columns=["maze"] if len(rows) == 1 else [])
        trials = read_trials(template, replace(options, maze=layouts, columns={}))
        assert isinstance(trials, MazeTrials)
        n_open = max(int((~layout.walls).sum()) for layout in layouts.values())
        episodes, limit = (
            design.rounds or max(EPISODES, len(layouts)),
            design.trials or STEPS_PER_STATE * n_open,
        )
        return cls(trials, replace(design, rounds=episodes, trials=limit), seed, is_planned=True)

    def model(self, recipe: Recipe, conventions: str | None = None) -> Model:
        refuse_conventions(conventions)
        return maze_model(recipe, self.world.structure, np.abs(self.world.reward).max())

    def fitting_notes(self, models: Sequence[Model]) -> list[str]:
        notes, available = [], self.world.structure.available[0]
        if not self.trials.layouts and not available[available.any(axis=1)].all():
            notes.append("Without --maze, the actions on offer in a state are those that anyone took there.")
        return notes

    def _own_steps(self, index: int) -> StepEvents:
        rows = self.rows(index)
        return self.steps.take(slice(self._played_before[rows.start], self._played_before[rows.stop]))

    def run(self, index: int) -> ChoiceRows:
        columns = self.trial_columns.observed(self.played_rows(index))
        return maze_run(self._own_steps(index), self.world.structure, *self.keys[index], columns)

    def regressors(self, likelihood: Likelihood, point: np.ndarray) -> dict[str, np.ndarray]:
        """Values before each step, and the errors that followed it, in the rewards' own units."""
        return self.on_table_rows(likelihood.run, readout.regressors(likelihood, point))

    @cached_property
    def _longest_episode(self) -> int:
        return int(np.diff(episode_starts(self.steps), append=len(self.steps.state)).max())

    def stage(self, index: int, rng: np.random.Generator) -> MazeStage:
        steps, trials = self._own_steps(index), self.trials
        first = episode_starts(steps)
        end = np.append(first[1:], len(steps.state))[: len(first)]
        if self.design.rounds and len(first):  # stretched or squeezed, which keeps the order of the layouts
            check_limit("A simulated run", self.design.rounds, MAX_STEPS, "episodes", "lower --rounds")
            picks = np.arange(self.design.rounds) * len(first) // self.design.rounds
            first, end = first[picks], end[picks]
        free_rows = np.append(np.flatnonzero(steps.free), len(steps.free))
        led = np.column_stack([first, np.minimum(free_rows[np.searchsorted(free_rows, first)], end)])
        # An episode that was cut off, or led throughout, has a length of its own.
        is_led = led[:, 1] == end
        limit = np.where(steps.terminated[end - 1], self._longest_episode, end - first)
        most_steps = np.where(is_led, end - first, self.design.trials or limit)
        check_limit(
            "A simulated run", most_steps.sum(), MAX_STEPS, "possible steps", "lower --rounds or --trials"
        )
        layout, start = steps.layout[first], steps.state[first]
        if self.is_planned and trials.layouts:
            start = np.array([rng.choice(trials.layouts[number].starts) for number in layout], np.int64)
        numbered = {"episode": np.arange(len(first)) + 1} if self.design.rounds else {}
        columns = self.trial_columns.simulated(self.played_rows(index)[first], rng, None, **numbered)
        script = Script(layout, start, most_steps, led, steps, columns)
        return MazeStage(self.world, script, trials.states, trials.actions, trials.mazes, self._has_forced)

    @cached_property
    def _has_forced(self) -> bool:
        return not self.steps.free.all()

    @property
    def simulation_notes(self) -> list[str]:
        notes = []
        if not self.trials.layouts:
            notes.append("Without --maze, simulated steps draw their outcomes from those in the table.")
        if self.trial_columns.of_table.columns and not self.is_planned:
            notes.append("A simulated episode keeps the columns of the first step of the one it stands for.")
        if self._is_repaid:
            notes.append(
                "The table's rewards are not the layouts', so simulated steps pay the table's means."
            )
        if (self.steps.free[:-1] & ~self.steps.ended[:-1] & ~self.steps.free[1:]).any():
            notes.append(
                "Only the forced steps that begin an episode are replayed; later ones are chosen freely."
            )
        return notes
