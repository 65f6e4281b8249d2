"""What fitting, scoring and simulation need from a task, whichever it is."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from cogmaps.data.checked_trials import Trials
from cogmaps.data.options import TableOptions, flag
from cogmaps.data.response_times import ResponseTimes, read_response_times, sharp_end
from cogmaps.errors import InputError
from cogmaps.experiments.column_store import ColumnPlan, ColumnStore
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.recipe import Part, Recipe
from cogmaps.models.trial_columns import columns_of

_COUNTS = ("rounds", "trials", "arms", "reverse_every")
_ONLY_PLANNED = {"levels": "columns", "variant": "task", "arms": "options"}  # and what each sets


class ShownSetting(NamedTuple):
    value: float
    evidence: str


@dataclass(frozen=True)
class Design:
    """A study to simulate. `None` means the task's default, or what the observed study had.

    Attributes:
        rounds: Rounds, or episodes in a maze.
        trials: Trials in each round.
        noise_sd: Of a bandit's rewards.
        smoothness: The length scale of the bandit environments that are drawn.
        levels: The values of each column that models read, which a planned design has equally often.
        variant: Of a planned two-step task: `daw2011` or `kool2016`.
        arms: The number of a bandit's unrelated arms.
        means: Their mean rewards at the start of a round, in an order that is drawn.
        drift: The SD of the step that each mean reward takes between trials.
        reverse_every: The trials after which the best option and the worst swap.
        win_lose: Every reward is an end of the range, and the mean sets the chance of a win.
    """

    rounds: int | None = None
    trials: int | None = None
    noise_sd: float | None = None
    smoothness: float | None = None
    levels: Mapping[str, Any] | None = None
    variant: str | None = None
    arms: int | None = None
    means: Any = None
    drift: float | None = None
    reverse_every: int | None = None
    win_lose: bool | None = None

    def __post_init__(self) -> None:
        if self.levels is not None:
            object.__setattr__(self, "levels", _listed_levels(self.levels))
        if self.means is not None:
            object.__setattr__(self, "means", _listed_means(self.means))
        if self.win_lose not in (None, True, False):
            raise InputError(f"win_lose takes true or false, not {self.win_lose!r}.")
        object.__setattr__(self, "win_lose", bool(self.win_lose) or None)
        for name in (*_COUNTS, "noise_sd", "smoothness", "drift"):
            value, least = getattr(self, name), 0 if name in ("noise_sd", "drift") else 1e-9
            is_count = name in _COUNTS
            kind = (int, np.integer) if is_count else (int, float, np.number)
            if value is not None and not (isinstance(value, kind) and least <= value < 1e9):
                raise InputError(f"{flag(name)} takes a positive {'whole ' * is_count}number, not {value!r}.")


def _listed_means(given: Any) -> tuple[float, ...]:
    items = given.split(",") if isinstance(given, str) else np.ravel(given)
    means = pd.to_numeric(pd.Series(items), errors="coerce").astype(float)
    if len(means) < 2 or not np.isfinite(means).all():
        raise InputError(f"--means takes a number for each arm, such as 0.8,0.2, not {given!r}.")
    return tuple(means.tolist())


def _listed_levels(given: Any) -> dict[str, list[str]]:
    listed = {}
    for name, levels in given.items() if isinstance(given, Mapping) else [("", "")]:
        items = levels.split(",") if isinstance(levels, str) else np.ravel(levels)
        listed[str(name)] = [str(item).strip() for item in items]
        if not (listed[str(name)] and all(listed[str(name)])):
            raise InputError(
                f"--levels takes a column and its values, such as stakes=low,high, not {given!r}."
            )
    return listed


class Stage(ABC):
    """What one participant meets in one condition. Small enough to send to a worker."""

    @abstractmethod
    def play(self, model: Model, point: np.ndarray, rng: np.random.Generator) -> ChoiceRows:
        """A simulated run of the model at these slot values, ready to fit."""

    def play_with_times(self, model: Model, point: np.ndarray, rng: np.random.Generator) -> ChoiceRows:
        """The same, with response times if the model gives any."""
        run = self.play(model, point, rng)
        if not model.has_times:
            return run
        from cogmaps.models.choice.diffusion import with_drawn_times

        return with_drawn_times(model, run, point, rng)

    @abstractmethod
    def columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        """The trial table's columns for a run played here, without participant and condition."""


class Experiment(ABC):
    """A task's observed trials or planned design, as numbered participant-conditions.

    Attributes:
        trials: The observed trials; for a planned design, a template that holds its options.
        default_models: The usual ones for the task and its options.
        design_options: The fields of `Design` that the task takes, beyond `levels`.
        own_columns: Those that a planned design fills by itself, so that models can read them.
        roles_from_levels: The task's roles that `--levels` may fill.
        keys: The participant and condition of each number.
        is_played: The table's rows that models choose on or learn from.
        times: The observed response times, once a model needs them.
    """

    default_models: tuple[str, ...]
    design_options: ClassVar[tuple[str, ...]]
    own_columns: ClassVar[tuple[str, ...]]
    roles_from_levels: ClassVar[tuple[str, ...]] = ()
    is_played: np.ndarray
    times: ResponseTimes | None = None

    def __init__(
        self, trials: Trials, design: Design | None = None, seed: int = 0, *, is_planned: bool = False
    ) -> None:
        self.trials, self.design, self.seed, self.is_planned = trials, design or Design(), seed, is_planned
        self._refuse_other_options()
        self.keys = trials.keys
        self.coded = {str(name): column.to_numpy() for name, column in trials.coded.items()}

    def _refuse_other_options(self) -> None:
        for name in (option.name for option in fields(Design)):
            if getattr(self.design, name) in (None, {}):
                continue
            if name not in (*self.design_options, "levels"):
                raise InputError(
                    f"{flag(name)} does not apply to --task {self.trials.task}, which takes "
                    f"{', '.join(map(flag, self.design_options))}; drop it, or check --task."
                )
            if name in _ONLY_PLANNED and not self.is_planned:
                raise InputError(f"--like takes the {_ONLY_PLANNED[name]} from the fit; drop {flag(name)}.")

    @classmethod
    @abstractmethod
    def planned(cls, options: TableOptions, design: Design, seed: int) -> Self:
        """A design without data: it has one key, and each call of `stage` draws another participant's."""

    @abstractmethod
    def model(self, recipe: Recipe, conventions: str | None = None) -> Model:
        """Build a model for this task."""

    @property
    def stretch_of_row(self) -> np.ndarray:
        """A number for each of the table's rows, which those that learn from each other share."""
        return self.trials.run_of_row

    @cached_property
    def trial_columns(self) -> ColumnStore:
        plan = ColumnPlan(self.design.levels or {}, self.own_columns, self.roles_from_levels)
        return ColumnStore(
            self.trials, self.is_played, self.stretch_of_row, plan if self.is_planned else None
        )

    def with_examples(self, recipe: Recipe) -> Recipe:
        """The recipe, with real cells for its parts to be tried out on."""
        parts = list(recipe.parts)
        for index, part in enumerate(parts):
            if isinstance(part, Part) and (names := columns_of(part)):
                parts[index] = copy.copy(part)
                vars(parts[index])["example_trial"] = {
                    name: self.trial_columns.example(name) for name in names
                }
        return Recipe(tuple(parts))

    def provide_for(self, models: Sequence[Model]) -> None:
        """From now on, runs and stages carry the columns that these models read, and any times."""
        for model in models:
            for name, is_by_round in model.columns.items():
                self.trial_columns.declare(name, may_mix=True)
                self.trial_columns.by_round |= {name} if is_by_round else set()
            self.trial_columns.splits |= {split.column: split for split in model.splits.values()}
        if timed := [model for model in models if model.has_times]:
            self._provide_times(timed)

    def _provide_times(self, models: Sequence[Model]) -> None:
        from cogmaps.models.choice.diffusion import refuse_late_times, refuse_more_than_pairs

        if self.is_planned:
            return
        for index in range(len(self.keys)):
            refuse_more_than_pairs(models[0], self.run(index))
        self.times = self.times or read_response_times(self.trials, self.is_played)
        for model in models:
            refuse_late_times(model, map(self.run, range(len(self.keys))), model.slot_values({}))

    def shown_setting(self, name: str) -> ShownSetting | None:
        """The value of a fixed parameter, if the table shows that its default does not describe the study."""
        if name == "deadline" and self.times and (end := sharp_end(self.times.seconds)):
            return ShownSetting(end, f"The response times stop sharply at {end:g} s")
        return None

    @property
    def time_notes(self) -> list[str]:
        return self.times.notes if self.times else []

    @property
    def headers_read(self) -> list[str]:
        """The table's other columns that models read, times included."""
        columns = self.trial_columns.of_table.columns
        return [*(column.header for column in columns), *(self.times.headers if self.times else ())]

    def with_times(self, run: ChoiceRows, rows: slice | np.ndarray) -> ChoiceRows:
        """An observed run, with the times of these rows of the table if a model needs them."""
        return replace(run, times=self.times.seconds[rows].ravel()) if self.times else run

    def time_columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        """The trial table's columns for the times of a simulated run, if it has any."""
        return {}

    @abstractmethod
    def run(self, index: int) -> ChoiceRows:
        """The observed run."""

    @abstractmethod
    def regressors(self, likelihood: Likelihood, point: np.ndarray) -> dict[str, np.ndarray]:
        """`nll`, beliefs and prediction errors, with one entry for each of the run's rows in the table."""

    @abstractmethod
    def stage(self, index: int, rng: np.random.Generator) -> Stage:
        """The design that this participant met; with `design.rounds` or `design.trials`, one like it."""

    @property
    def simulated_options(self) -> TableOptions:
        """What reads a table simulated from these stages."""
        return self.trials.options

    @property
    def simulation_notes(self) -> list[str]:
        """Lines on what simulation has to assume."""
        return []

    def fitting_notes(self, models: Sequence[Model]) -> list[str]:
        """Lines on what fitting these models has to assume."""
        return []

    def summaries(self) -> dict[str, pd.DataFrame]:
        """Quick tables of the observed behaviour that every results folder gets, by name."""
        return {}

    def rows(self, index: int) -> slice:
        """Where the run lies in `trials.table` and `coded`."""
        run = self.trials.runs[index]
        return slice(run.start, run.stop)

    def played_rows(self, index: int) -> np.ndarray:
        """Those of its rows that are played."""
        return self.rows(index).start + np.flatnonzero(self.is_played[self.rows(index)])

    def table(self, keys: Sequence[tuple[str, str]], parts: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
        """One trial table, carrying its options, from what `Stage.columns` gave for each key."""
        lengths = [len(next(iter(part.values()))) for part in parts]
        participants, conditions = (
            np.repeat(np.array(names, object), lengths) for names in zip(*keys, strict=True)
        )
        named = {"participant": participants} | (
            {} if set(conditions) == {"all"} else {"condition": conditions}
        )
        frame = pd.DataFrame(
            named | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        )
        return self.simulated_options.attach(frame)
