"""Learning curves, search distances and repeat rates: people beside their fitted models."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cogmaps.analysis.fitted_study import FittedRun, FittedStudy
from cogmaps.analysis.verdicts import PEOPLE, VERDICTS, Measure, share, verdict_table
from cogmaps.experiments.bandit import BanditExperiment
from cogmaps.experiments.bandit_payoffs import positions_in_round
from cogmaps.models.bandit.events import scale_rewards, unscale_rewards
from cogmaps.models.likelihood import Likelihood
from cogmaps.spaces import Arms, Space

MEASURES = ("reward", "distance", "repeat")
ROUNDS_A_CELL, _ROUNDS_IN_PYTHON = 10_000, 500
_MOST_REPLAYS = 100  # by then a model's curve has a tenth of the noise of the data's
_REWARD_TOLERANCE = 0.05  # of the range
_MOST_WORK = 3e8  # options times squared trials, summed over a cell's rounds


def predictive_checks(study: FittedStudy[BanditExperiment]) -> dict[str, pd.DataFrame]:
    """Mean reward, distance from the last choice and repeat rate at each trial of a round.

    Each context counts as a round, and repeats count only where the offers allow one. Where the
    payoffs are known, each fitted model replays its participant's own rounds freely.
    Otherwise it predicts one step ahead from their real history, which gives no rewards.
    """
    experiment, conditions = study.experiment, pd.Series(study.conditions)
    plays_freely = experiment.rewards.are_known
    curves = study.of_each_run(partial(_curves, repeats=_repeats(study)), plays=plays_freely)
    names, (low, high) = [PEOPLE, *study.model_names], experiment.trials.reward_range
    parts = [
        _summary([curves[number] for number in numbers], names).assign(condition=condition)
        for condition, numbers in conditions.groupby(conditions, sort=False).indices.items()
    ]
    table = pd.concat(parts, ignore_index=True).assign(method="simulated" if plays_freely else "one step")
    is_reward = table["measure"] == "reward"
    table.loc[is_reward, "mean"] = unscale_rewards(table["mean"][is_reward].to_numpy(), (low, high))
    table.loc[is_reward, "se"] *= high - low
    return {
        "checks/curves": table[["condition", "model", "measure", "trial", "mean", "se", "n", "method"]],
        VERDICTS: _verdicts(curves, study.conditions, study.model_names, experiment.trials.reward_range),
    }


def _repeats(study: FittedStudy[BanditExperiment]) -> dict[str, list[int]]:
    """For each condition, how often each model replays a run."""
    experiment, n_rounds = study.experiment, Counter[str]()
    for index, condition in zip(study.indices, study.conditions, strict=True):
        n_rounds[condition] += experiment.coded["round_start"][experiment.rows(index)].sum()
    first = experiment.run(0)
    affordable = _MOST_WORK / (first.masks.shape[1] * first.events.longest_round**2)
    wanted = [
        min(ROUNDS_A_CELL if model.is_compiled else _ROUNDS_IN_PYTHON, affordable) for model in study.models
    ]
    return {
        condition: [min(math.ceil(rounds / count), _MOST_REPLAYS) for rounds in wanted]
        for condition, count in n_rounds.items()
    }


def _verdicts(
    curves: Sequence[np.ndarray], conditions: list[str], models: list[str], reward_range: tuple[float, float]
) -> pd.DataFrame:
    low, high = reward_range
    measures = (
        Measure("mean reward early in a round", _REWARD_TOLERANCE * (high - low)),
        Measure("mean reward late in a round", _REWARD_TOLERANCE * (high - low)),
        Measure("distance from the last choice"),
        share("repeat rate"),
    )
    values = []
    for curve in curves:
        rewards, distances, repeats = curve.swapaxes(0, 1)
        early, late = np.array_split(unscale_rewards(rewards, reward_range), 2, axis=1)
        values.append(np.column_stack([_mean(part, axis=1) for part in (early, late, distances, repeats)]))
    return verdict_table(np.array(values), conditions, models, measures)


def _curves(fitted: FittedRun, repeats: Mapping[str, Sequence[int]]) -> np.ndarray:
    """`(1 + n_models, n_measures, longest round)`: one participant's means, and their fitted models'."""
    run, events, stage = fitted.run, fitted.run.events, fitted.stage
    rows, trial = np.arange(len(run.chosen)), positions_in_round(events.round_start)
    last = np.maximum.accumulate(np.where(events.choice >= 0, rows, -1))
    last = np.append(-1, last[:-1]).clip(0)  # the row of the choice before; only scored rows use it
    distances = None if type(events.spaces[0]) is Arms else _distance_tables(events.spaces)
    blank = np.full(len(rows), np.nan)

    def measure(choices: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Means over whole runs, which lie one after another."""
        choice = choices.reshape(-1, len(rows))
        moved = blank[None] if distances is None else distances[events.space, choice[:, last], choice]
        parts = rewards.reshape(choice.shape), moved, choice == choice[:, last]
        return np.array([part.mean(axis=0) for part in parts])

    measured = [measure(events.choice, events.reward)]
    for (model, point, rng), count in zip(fitted.players(), repeats[run.condition], strict=True):
        if stage:
            plays = stage.plays(model, point, rng, count)
            measured.append(measure(plays.choices, scale_rewards(plays.rewards, stage.script.reward_range)))
            continue
        chances, previous = Likelihood(model, run).probabilities(point), events.choice[last]
        reach = blank[:, None] if distances is None else distances[events.space, previous, : chances.shape[1]]
        measured.append(np.array([blank, (chances * reach).sum(axis=1), chances[rows, previous]]))
    values = np.array(measured)
    values[:, 1:, run.chosen < 0] = np.nan
    # By the offers and not by the last choice, so that people and models are measured on the same trials.
    on_offer = run.masks[run.mask_of_row]
    values[:, 2, ~(on_offer & on_offer[last]).any(axis=1)] = np.nan
    by_round = np.full((*values.shape[:2], events.round_start.sum(), trial.max() + 1), np.nan)
    by_round[:, :, np.cumsum(events.round_start) - 1, trial] = values
    return _mean(by_round, axis=2)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is not NaN, without NumPy's warning when that is nothing."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count, count, np.nan)


def _summary(curves: Sequence[np.ndarray], names: Sequence[str]) -> pd.DataFrame:
    """Each participant counts once in the mean and its standard error."""
    people = np.full(
        (len(curves), len(names), len(MEASURES), max(curve.shape[2] for curve in curves)), np.nan
    )
    for padded, curve in zip(people, curves, strict=True):
        padded[:, :, : curve.shape[2]] = curve
    mean, n = _mean(people, axis=0), (~np.isnan(people)).sum(axis=0)
    se = np.sqrt(_mean(np.square(people - mean), axis=0) / np.where(n > 1, n - 1, np.nan))
    index = pd.MultiIndex.from_product(
        [names, MEASURES, range(1, mean.shape[2] + 1)], names=["model", "measure", "trial"]
    )
    return (
        pd.DataFrame({"mean": mean.ravel(), "se": se.ravel(), "n": n.ravel()}, index)
        .query("n > 0")
        .reset_index()
    )


@functools.lru_cache(maxsize=4)
def _distance_tables(spaces: Sequence[Space]) -> np.ndarray:
    """`(n_spaces, n_options, n_options)`, padded with zeros."""
    most = max(space.n_options for space in spaces)
    return np.array([np.pad(space.distances, (0, most - space.n_options)) for space in spaces])
