"""Bandit experiments."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Self

import numpy as np

from cogmaps.data.bandit import BanditTrials
from cogmaps.data.headers import name_key
from cogmaps.data.limits import MAX_TRIALS_PER_ROUND, check_limit
from cogmaps.data.options import TableOptions
from cogmaps.errors import InputError
from cogmaps.experiments.bandit_payoffs import positions_in_round, visits_of
from cogmaps.experiments.bandit_plans import ROUNDS, default_trials, random_offers, template_trials
from cogmaps.experiments.bandit_rewards import SimulatedRewards
from cogmaps.experiments.bandit_stages import BanditStage
from cogmaps.experiments.base import Design, Experiment
from cogmaps.models.bandit import bandit_model
from cogmaps.models.bandit.events import BanditEvents, bandit_run, scale_rewards, unscale_rewards
from cogmaps.models.likelihood import MAX_CELLS, Likelihood
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.recipe import Recipe
from cogmaps.simulation.bandit import FREE, MISSED, Script
from cogmaps.spaces import Arms, Graph, Space

_USUAL_MODELS: dict[type[Space], tuple[str, ...]] = {Graph: ("gp-diffusion", "bmt"), Arms: ("bmt", "rw")}


def learning_order(
    round_start: np.ndarray, context: np.ndarray | None
) -> tuple[np.ndarray | None, np.ndarray]:
    """An order that keeps each context of a round together (None without any), and where each begins."""
    if context is None:
        return None, round_start
    visits = visits_of(round_start, context)
    order = np.argsort(visits, kind="stable")
    return order, np.diff(visits[order], prepend=-1) > 0


class BanditExperiment(Experiment):
    """
    Attributes:
        rewards: Where simulated ones come from.
    """

    design_options = (
        *("rounds", "trials", "noise_sd", "smoothness"),
        *("arms", "means", "drift", "reverse_every", "win_lose"),
    )
    own_columns, roles_from_levels = ("round", "trial"), ("context",)
    trials: BanditTrials

    def __init__(
        self, trials: BanditTrials, design: Design | None = None, seed: int = 0, *, is_planned: bool = False
    ) -> None:
        super().__init__(trials, design, seed, is_planned=is_planned)
        self.is_played = self.coded["choice"] >= 0
        self._rewards = scale_rewards(self.coded["reward"], trials.reward_range)
        self._rounds = trials.table["round"].to_numpy(np.int64)
        self._offered, self._unchosen = trials.offered, scale_rewards(trials.unchosen, trials.reward_range)
        self.rewards = SimulatedRewards(trials, self.design, seed, is_planned)
        self.default_models = _USUAL_MODELS.get(type(trials.spaces[0]), ("gp", "bmt"))
        self._refuse_huge_design()

    def _refuse_huge_design(self) -> None:
        """What `fit` would refuse is not simulated."""
        rounds, trials = self.design.rounds or 1, self.design.trials or 1
        check_limit("A simulated round", trials, MAX_TRIALS_PER_ROUND, "trials", "lower --trials")
        most = MAX_CELLS // max(space.n_options for space in self.trials.spaces)
        check_limit("A simulated run", rounds * trials, most, "trials", "lower --rounds or --trials")

    @classmethod
    def planned(cls, options: TableOptions, design: Design, seed: int) -> Self:
        template = template_trials(options, design)
        rounds, trials = design.rounds or ROUNDS, design.trials or default_trials(template)
        return cls(template, replace(design, rounds=rounds, trials=trials), seed, is_planned=True)

    @cached_property
    def _has_starts(self) -> bool:
        if self.is_planned:
            return not (self.trials.options.offered or self.design.arms or self.design.means)
        return bool((self.coded["start"] >= 0).any())

    def model(self, recipe: Recipe, conventions: str | None = None) -> Model:
        for term in (term for term in ("start", "straight") if term in recipe.parts and not self._has_starts):
            raise InputError(
                self.trials.start_problem
                or f"+{term} needs the columns start_x and start_y (start_choice beside choice); name yours "
                "with --column, or drop the term."
            )
        spaces, reward_range = self.trials.spaces, self.trials.reward_range
        return bandit_model(recipe, spaces, reward_range=reward_range, conventions=conventions)

    @property
    def stretch_of_row(self) -> np.ndarray:
        return visits_of(self.coded["round_start"], self.coded.get("context"))

    def provide_for(self, models: Sequence[Model]) -> None:
        super().provide_for(models)
        if self._plans_contexts:
            self.trial_columns.declare("context", may_mix=True)
            self.trial_columns.by_round.discard("context")  # each context is a round to a learner
        for name in sorted(self.trial_columns.by_round):
            visits, played = self.stretch_of_row, np.flatnonzero(self.is_played)
            played = played[np.argsort(visits[played], kind="stable")]
            is_same_round = np.diff(visits[played]) == 0
            changes = played[1:][is_same_round & (np.diff(self.trial_columns.of_table[name][played]) != 0)]
            if len(changes):
                raise InputError(
                    f"{self.trials.place(self.trials.table.index[changes[0]])}: {name} changes within a "
                    "round, but what depends on it here has to hold for a whole round; use another column, "
                    "or split another parameter."
                )

    @property
    def _plans_contexts(self) -> bool:
        return "context" in map(name_key, self.design.levels or ())

    def fitting_notes(self, models: Sequence[Model]) -> list[str]:
        initial = (
            model.parameters.get("initial_value")
            for model in models
            if "reward_origin" not in model.parameters
        )
        values = dict.fromkeys(f"{each.typical:g}" for each in initial if each and each.fixed)
        return (
            [f"Untried options start at a reward of {' or '.join(values)} (initial_value)."] if values else []
        )

    def run(self, index: int) -> ChoiceRows:
        span, coded = self.rows(index), self.coded
        time, round_start = learning_order(coded["round_start"][span], self._contexts(span))
        rows = span if time is None else span.start + time
        events = BanditEvents(
            coded["choice"][rows],
            self._rewards[rows],
            round_start,
            coded["start"][rows],
            coded["space"][rows],
            self.trials.spaces,
            self.trial_columns.observed(rows),
            offered=self._offered[rows],
            unchosen=self._unchosen[rows],
            time=time,
        )
        run = bandit_run(events, self._rounds[rows], coded["forced"][rows], *self.keys[index])
        return self.with_times(run, rows)

    def time_columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        return {} if run.times is None else {"rt": run.events.in_time(run.times)}

    def _contexts(self, rows: slice | np.ndarray) -> np.ndarray | None:
        return self.coded["context"][rows] if "context" in self.coded else None

    def regressors(self, likelihood: Likelihood, point: np.ndarray) -> dict[str, np.ndarray]:
        """Beliefs about the chosen option, before its reward, in the rewards' own units."""
        events, (low, high) = likelihood.run.events, self.trials.reward_range
        columns = {"nll": likelihood.row_losses(point)}
        chosen = {
            name: np.where(events.choice >= 0, table[np.arange(len(table)), events.choice], np.nan)
            for name, table in likelihood.outputs(point).items()
        }
        if "mean" in chosen:
            columns["expected_reward"] = unscale_rewards(chosen["mean"], (low, high))
            columns["prediction_error"] = (high - low) * (events.reward - chosen["mean"])
        if "sd" in chosen:
            columns["uncertainty"] = (high - low) * chosen["sd"]
        return {name: events.in_time(values) for name, values in columns.items()}

    def stage(self, index: int, rng: np.random.Generator) -> BanditStage:
        rows = np.arange(self.rows(index).start, self.rows(index).stop)
        rounds, is_first = self._rounds[rows], self.coded["round_start"][rows]
        is_resized = bool(self.design.rounds or self.design.trials)
        if is_resized:
            rows, rounds, is_first = self._resized(rows, is_first, rng)
        space, choice, start = (self.coded[name][rows] for name in ("space", "choice", "start"))
        n_options = np.array([each.n_options for each in self.trials.spaces])[space]
        if self.is_planned and self._has_starts:
            start = rng.integers(n_options)
        trial = self._trial_numbers(rows, is_first, is_resized)
        numbered = {"round": rounds, "trial": trial} if is_resized else {}
        columns = self.trial_columns.simulated(rows, rng, np.cumsum(is_first) - 1, **numbered)
        context = self._contexts(rows)
        if self._plans_contexts:
            context = np.unique(columns["context"], return_inverse=True)[1]
        environment, payoff_row = self._environments(rows, visits_of(is_first, context), trial, rng)
        used, payoff_row = np.unique(payoff_row, return_inverse=True)
        offered, is_shown = self._offers(rows, n_options, rng)
        known = {"round": rounds, "trial": trial, "environment": environment + 1}
        if "context" in self.coded:
            known["context"] = self.trials.table["context"].iloc[rows].to_numpy(object)
        time, round_start = learning_order(is_first, context)
        order = slice(None) if time is None else time
        script = Script(
            choice=np.where(choice < 0, MISSED, np.where(self.coded["forced"][rows], choice, FREE))[order],
            noise=0 * self._rewards[rows][order],
            round_start=round_start,
            start=start[order],
            space=space[order],
            environment=payoff_row[order],
            payoffs=self.rewards.worlds.payoffs[used],
            spaces=self.trials.spaces,
            reward_range=self.trials.reward_range,
            outcomes=self.rewards.outcomes,
            columns=columns.take(order),
            offered=offered[order],
            unchosen_noise=np.where(is_shown, 0.0, np.nan)[order],
        )
        return BanditStage(
            script=script,
            time=time,
            known={name: values[order] for name, values in known.items()},
            origin=self.trials.origin,
            noise_sd=self.rewards.noise_sd,
            has_starts=self._has_starts,
            has_forced=self._has_forced,
            offer_names=tuple(self.trials.options.offered),
            feedback_names=tuple(self.trials.options.feedback),
        )

    def _trial_numbers(self, rows: np.ndarray, is_first: np.ndarray, is_resized: bool) -> np.ndarray:
        """From 1 in each round, unless the listed payoffs go by the table's own numbers."""
        position, worlds = positions_in_round(is_first), self.rewards.worlds
        if worlds.is_drawn or not worlds.schedule:
            return position + 1
        own = self.trials.table["trial"].to_numpy()[rows]
        return own[np.arange(len(rows)) - position] + position if is_resized else own

    def _environments(
        self, rows: np.ndarray, visit: np.ndarray, trial: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's environment, and its row of the payoffs."""
        worlds = self.rewards.worlds
        if worlds.is_drawn:
            firsts = rows[np.unique(visit, return_index=True)[1]]
            environment = worlds.pick(self.rewards.kind_of_row[firsts], rng)[visit]
        else:
            environment = worlds.environment_of(np.maximum(self.coded["environment"][rows], 0))
        if not worlds.schedule:
            return environment, environment
        stretch = worlds.schedule.stretch(environment, trial)
        for beyond in trial[(stretch < 0) & self.is_played[rows]][:1]:
            raise InputError(f"--environments has no mean_reward for trial {beyond}; lower --trials.")
        return environment, np.maximum(stretch, 0)

    def _offers(
        self, rows: np.ndarray, n_options: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The options on offer, and whether each one's reward is shown if it is not chosen."""
        options, offered = self.trials.options, self._offered[rows]
        if self.is_planned:
            every = np.arange(len(options.feedback))
            offered = np.where(every < n_options[:, None], every, -1)
            if options.offered:
                offered = random_offers(n_options, len(options.offered), rng)
            return offered, np.ones((len(rows), len(options.feedback)), bool)
        is_shown = ~np.isnan(self._unchosen[rows])
        was_chosen = offered[:, : is_shown.shape[1]] == self.coded["choice"][rows, None]
        return offered, is_shown | (was_chosen & is_shown.any(axis=1, keepdims=True))

    @cached_property
    def _has_forced(self) -> bool:
        return bool(self.coded["forced"].any())

    def _resized(
        self, rows: np.ndarray, is_first: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows of the table that make up a design of another size: rounds are redrawn, cut or lengthened."""
        edges = [*is_first.nonzero()[0].tolist(), len(rows)]
        order = rng.permutation(len(edges) - 1).tolist()
        count = self.design.rounds or len(order)
        distinct = [self._resized_round(rows[edges[pick] : edges[pick + 1]]) for pick in order[:count]]
        rounds = list(islice(cycle(distinct), count))
        numbers = np.arange(1, count + 1).repeat([len(each) for each in rounds])
        return np.concatenate(rounds), numbers, np.concatenate([[True], numbers[1:] > numbers[:-1]])

    def _resized_round(self, rows: np.ndarray) -> np.ndarray:
        """A round is lengthened by going through its free trials again."""
        length = self.design.trials or len(rows)
        if length <= len(rows):
            return rows[:length]
        free = rows[~self.coded["forced"][rows]]
        repeated = free if len(free) else rows
        return np.concatenate([rows, repeated[np.arange(length - len(rows)) % len(repeated)]])

    @cached_property
    def simulated_options(self) -> TableOptions:
        is_noisy = self.rewards.noise_sd > 0.05 * np.ptp(self.trials.reward_range)
        trust = is_noisy or self.trials.options.trust_rewards
        return replace(
            self.trials.options, environments=self.rewards.worlds.frame(), trust_rewards=bool(trust)
        )

    @property
    def simulation_notes(self) -> list[str]:
        return self.rewards.notes
