"""Two-step experiments."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cogmaps.data.checked_trials import Trials
from cogmaps.data.limits import check_limit
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments.base import Design, ShownSetting, Stage
from cogmaps.experiments.sequential import SequentialExperiment, refuse_conventions
from cogmaps.experiments.stays import stay_analysis, stay_counts, stay_probabilities
from cogmaps.experiments.two_step_payoffs import recorded_payoffs
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.recipe import Recipe
from cogmaps.models.sequential.two_step_models import (
    BASED_BETA,
    DAW2011,
    FREE_BETA,
    MODELS,
    TRANSITION,
    WEIGHT,
    Variant,
    two_step_events,
    two_step_model,
    two_step_run,
)
from cogmaps.models.trial_columns import NO_COLUMNS, TrialColumns
from cogmaps.simulation.two_step_runs import plays
from cogmaps.tasks.two_step import DRIFT, GRADED_DRIFT, HIGHEST, LOWEST, drifting_payoffs

TRIALS = {"daw2011": 201, "kool2016": 125}  # of each planned variant
MAX_TRIALS, KOOL2016_POINTS = 100_000, (-4, 5)
_ROLES = ("choice1", "state", "choice2", "reward", "state1")


@dataclass(frozen=True)
class TwoStepStage(Stage):
    """
    Attributes:
        trial: The numbers of the trials that are completed, and `state1` their start states.
        common: The chance of a common transition, if the model's own is a belief that is estimated.
        payoffs: `(n_trials, 2 states, 2 actions)`, mean rewards from 0 to 1. Without them, each play draws
            its own, in steps of SD `drift` or else the usual.
    """

    trial: np.ndarray
    common: float
    trial_columns: TrialColumns = NO_COLUMNS
    variant: Variant = DAW2011
    state1: np.ndarray | None = None
    payoffs: np.ndarray | None = None
    drift: float | None = None

    def play(self, model: Model, point: np.ndarray, rng: np.random.Generator) -> ChoiceRows:
        return next(self.plays(model, point, rng, 1))

    def plays(
        self, model: Model, point: np.ndarray, rng: np.random.Generator, count: int
    ) -> Iterator[ChoiceRows]:
        """Each run takes the place of the one before."""
        is_known = model.parameters[TRANSITION.name].fixed
        common = model.named(point)[TRANSITION.name] if is_known else self.common
        payoffs = [self._drawn_payoffs(rng) if self.payoffs is None else self.payoffs for _ in range(count)]
        design = self.trial_columns, self.variant, 0 if self.state1 is None else self.state1
        return plays(model, np.tile(point, (count, 1)), np.array(payoffs), float(common), rng, *design)

    def _drawn_payoffs(self, rng: np.random.Generator) -> np.ndarray:
        payoffs = drifting_payoffs(self.trial, rng, is_graded=self.variant.is_graded, drift=self.drift)
        if not (self.variant.is_graded and self.variant.is_whole):
            return payoffs
        low, high = self.variant.reward_range
        return (np.rint(low + (high - low) * payoffs) - low) / (high - low)

    def columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        events, (low, high) = run.events, self.variant.reward_range
        reward = low * (1 - events.reward[1::2]) + high * events.reward[1::2]
        columns = {
            "trial": self.trial,
            "state1": self.state1,
            "choice1": events.action[::2],
            "state": events.state[1::2] - 1,
            "choice2": events.action[1::2] if self.variant.has_choice2 else None,
            "reward": np.rint(reward).astype(np.int64) if self.variant.is_whole else reward.clip(low, high),
        }
        return {name: own for name, own in columns.items() if own is not None} | self.trial_columns.shown()


def _template(name: str, reward_range: tuple[float, float]) -> pd.DataFrame:
    """A few trials, from which `TwoStepExperiment` reads the variant back."""
    trial, (low, high) = np.arange(10), reward_range
    choice1 = trial % 2
    table = pd.DataFrame({"participant": "template", "trial": trial, "choice1": choice1, "left1": choice1})
    if name == "daw2011":  # seven common transitions in ten
        return table.assign(state=(trial + (trial >= 7)) % 2, choice2=choice1, reward=low)
    between = low + 1 if high - low >= 2 else (low + high) / 2
    return table.assign(state1=trial // 5, state=choice1, reward=between)


def _could_have_chance(is_common: np.ndarray, chance: float) -> bool:
    """Whether the share of common transitions is within four standard errors of it, or within 0.02."""
    return abs(is_common.mean() - chance) <= max(4 * math.sqrt(chance * (1 - chance) / len(is_common)), 0.02)


class TwoStepExperiment(SequentialExperiment):
    default_models = MODELS
    design_options = ("trials", "drift", "variant")
    own_columns = ("trial", "state1", "left1")

    def __init__(
        self, trials: Trials, design: Design | None = None, seed: int = 0, *, is_planned: bool = False
    ) -> None:
        super().__init__(trials, design, seed, is_planned=is_planned)
        self.is_played = self.coded["complete"]

    @classmethod
    def planned(cls, options: TableOptions, design: Design, seed: int) -> Self:
        name = str(design.variant or "daw2011").strip().lower()
        if name not in TRIALS:
            raise unknown_name("--variant", name, TRIALS)
        if name == "kool2016":
            options = replace(options, reward_range=options.reward_range or KOOL2016_POINTS)
        template = _template(name, options.reward_range or (0, 1))
        trials = read_trials(template.rename(columns=options.columns), options)
        return cls(trials, replace(design, trials=design.trials or TRIALS[name]), seed, is_planned=True)

    @cached_property
    def variant(self) -> Variant:
        table, scaled = self.trials.table, self.coded["reward"][self.is_played]
        low, high = self.trials.options.reward_range or DAW2011.reward_range
        return Variant(
            n_starts=int(self.coded["state1"].max()) + 1,
            has_choice2="choice2" in table,
            is_certain="state1" in table and self.common_share == 1,
            is_graded=bool(((scaled > 0) & (scaled < 1)).any()),
            is_whole=not (np.append(table["reward"].dropna(), [low, high]) % 1).any(),
            reward_range=(low, high),
            stated_common=self.trials.options.transition_probability,
        )

    def model(self, recipe: Recipe, conventions: str | None = None) -> Model:
        refuse_conventions(conventions)
        if "side" in recipe.parts[1:] and "left1" not in self.trials.table:
            raise InputError(
                "+side needs to know which first choice was on the left; add a column left1, coded as "
                "choice1 is, or name yours with --column left1=NAME."
            )
        return two_step_model(recipe, self.variant)

    def trial_numbers(self, index: int) -> np.ndarray:
        """The numbers of a run's complete trials."""
        return self.trials.table["trial"].iloc[self.played_rows(index)].to_numpy(np.int64)

    def run(self, index: int) -> ChoiceRows:
        rows = self.played_rows(index)
        complete, columns = (self.coded[role][rows] for role in _ROLES), self.trial_columns.observed(rows)
        run = two_step_run(
            two_step_events(*complete), *self.keys[index], columns=columns, variant=self.variant
        )
        return self.with_times(run, rows)

    def time_columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        if run.times is None:
            return {}
        return {"rt1": run.times[::2]} | ({"rt2": run.times[1::2]} if self.variant.has_choice2 else {})

    @cached_property
    def _is_common(self) -> np.ndarray:
        """For each complete trial, whether its transition was the common one."""
        return (self.coded["choice1"] == self.coded["state"])[self.is_played]

    @cached_property
    def common_share(self) -> float:
        """The share of transitions that were common, over everyone."""
        return float(self._is_common.mean())

    def shown_setting(self, name: str) -> ShownSetting | None:
        if name != TRANSITION.name or self.variant.is_certain:
            return super().shown_setting(name)
        is_common = self._is_common
        conditions = self.trials.table["condition"].to_numpy(object)[self.is_played]
        for condition, own in pd.Series(is_common).groupby(conditions):
            if not _could_have_chance(own.to_numpy(), self.common_share):
                raise InputError(
                    f"{own.mean():.0%} of transitions are common in condition {condition}, but "
                    f"{self.common_share:.0%} overall; fit each condition apart, with --where, or give "
                    f"--fix {name}=VALUE."
                )
        if _could_have_chance(is_common, self.variant.common):
            return None
        round_chance = round(self.common_share * 20) / 20
        chance = round_chance if _could_have_chance(is_common, round_chance) else round(self.common_share, 2)
        return ShownSetting(chance, f"{self.common_share:.0%} of transitions are common")

    def regressors(self, likelihood: Likelihood, point: np.ndarray) -> dict[str, np.ndarray]:
        """Values before each choice, and the errors that followed it. Rewards run from 0 to 1."""
        model, run = likelihood.model, likelihood.run
        losses, outputs = likelihood.row_losses(point), likelihood.outputs(point)
        named, trials = model.on_rows(point, run), np.arange(len(run.chosen) // 2)
        choice1, choice2 = run.events.action[::2], run.events.action[1::2]

        base, second = outputs[model.outputs[0]][::2], outputs["second"][1::2]
        planned, weight = base, np.zeros(len(run.chosen))
        if is_hybrid := model.outputs[0] == "cached":
            if model.outputs[1] == "planned":
                planned, weight = base + outputs["planned"][::2], named[WEIGHT.name]
            else:
                # A rule without a temperature holds the model-free weight at 1.
                both = named[BASED_BETA.name] + named.get(FREE_BETA.name, 1.0)
                planned = outputs["model_based"][::2]
                weight = np.divide(named[BASED_BETA.name], both, out=weight + 0.5, where=both != 0)
        first, value2 = base + weight[::2, None] * (planned - base), second[trials, choice2]
        columns = {
            "nll": losses[::2] + (losses[1::2] if self.variant.has_choice2 else 0),
            "nll1": losses[::2],
            "nll2": losses[1::2],
            "value1": first[trials, choice1],
            "value1_unchosen": first[trials, 1 - choice1],
            "value2": value2,
            "value2_unchosen": second[trials, 1 - choice2],
            "reward_prediction_error1": value2 - base[trials, choice1],
            "reward_prediction_error2": run.events.reward[1::2] - value2,
        }
        if not self.variant.has_choice2:
            del columns["nll2"], columns["value2_unchosen"]
        if is_hybrid:
            columns["model_free_value1"] = base[trials, choice1]
            columns["model_based_value1"] = planned[trials, choice1]
            columns["model_based_error1"] = value2 - planned[trials, choice1]
        common = named[TRANSITION.name][::2]
        columns["state_prediction_error"] = np.where(
            run.events.state[1::2] - 1 == choice1, 1 - common, common
        )
        return self.on_table_rows(run, columns)

    @cached_property
    def _recorded_payoffs(self) -> tuple[np.ndarray | None, str]:
        """They do not serve a run of another length, and give way to `--drift`."""
        is_as_observed = self.design.trials is None and self.design.drift is None
        return recorded_payoffs(self.trials, self.variant) if is_as_observed else (None, "")

    @property
    def _drift(self) -> float:
        """As a share of the rewards' range."""
        low, high = self.variant.reward_range
        usual = GRADED_DRIFT if self.variant.is_graded else DRIFT
        return usual if self.design.drift is None else self.design.drift / (high - low)

    def _own_payoffs(self, index: int) -> np.ndarray | None:
        recorded, rows = self._recorded_payoffs[0], self.played_rows(index)
        return None if recorded is None or np.isnan(recorded[rows]).any() else recorded[rows]

    @property
    def simulation_notes(self) -> list[str]:
        (low, high), count = self.variant.reward_range, len(self.keys)
        if self.variant.is_graded:
            what, walk = (
                "rewards",
                f"from {low:g} to {high:g} in steps of SD {self._drift * (high - low):.3g}",
            )
        else:
            what, walk = (
                "reward probabilities",
                f"from {LOWEST:g} to {HIGHEST:g} in steps of SD {self._drift:.3g}",
            )
        n_drawn = sum(self._own_payoffs(index) is None for index in range(count))
        if n_drawn == count:
            return [f"Simulated {what} drift {walk}. {self._recorded_payoffs[1]}".strip()]
        gaps = f" In {n_drawn:,} of {count:,} runs those have gaps, so they drift {walk}." if n_drawn else ""
        return [f"Simulated {what} are each participant's own, from the table.{gaps}"]

    def stage(self, index: int, rng: np.random.Generator) -> TwoStepStage:
        rows, store, count = self.played_rows(index), self.trial_columns, self.design.trials
        if count is None:
            trial, state1, columns = (
                self.trial_numbers(index),
                self.coded["state1"][rows],
                store.observed(rows),
            )
        else:
            check_limit("A simulated run", count, MAX_TRIALS, "trials", "lower --trials")
            trial, state1 = np.arange(1, count + 1), rng.integers(self.variant.n_starts, size=count)
            reads_sides = any(column.header == "left1" for column in store.of_table.columns)
            left1 = rng.integers(2 if reads_sides else 1, size=count)
            columns = store.simulated(np.resize(rows, count), rng, trial=trial, state1=state1, left1=left1)
        starts = state1 if "state1" in self.trials.table else None
        payoffs = self._own_payoffs(index)
        return TwoStepStage(trial, self.common_share, columns, self.variant, starts, payoffs, self._drift)

    def summaries(self) -> dict[str, pd.DataFrame]:
        runs, cells = range(len(self.keys)), stay_analysis(self.variant).cells
        counts = np.array(
            [stay_counts(self.run(i).events, self.trial_numbers(i), self.variant) for i in runs]
        )
        table = pd.DataFrame(self.keys, columns=["participant", "condition"])
        table[list(cells)] = stay_probabilities(counts)
        table[[f"n_{cell}" for cell in cells]] = counts[:, 1].astype(np.int64)
        return {"stay": table}
