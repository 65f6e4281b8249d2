"""Judgments of unseen options in the bonus round, against the truth and against a model."""

import numpy as np
import pandas as pd

from cogmaps.analysis.search import with_options
from cogmaps.analysis.summaries import UNIT
from cogmaps.models.bandit import beliefs_after
from cogmaps.models.bandit.events import scale_rewards, unscale_rewards
from cogmaps.models.model import Model
from cogmaps.spaces import Grid


def with_errors(judgments: pd.DataFrame, slider: tuple[float, float] = (1, 100)) -> pd.DataFrame:
    """Add each judgment's absolute `error`, and the `chance_error` of a uniform guess on the slider."""
    truth, (low, high) = judgments["true_displayed"], slider
    nearest = truth.clip(low, high)
    chance = ((nearest - low) ** 2 + (high - nearest) ** 2) / (2 * (high - low)) + (truth - nearest).abs()
    return judgments.assign(error=(judgments["estimate"] - truth).abs(), chance_error=chance)


def with_beliefs(
    judgments: pd.DataFrame,
    bonus_trials: pd.DataFrame,
    model: Model,
    estimates: pd.DataFrame,
    *,
    grid: Grid,
    reward_range: tuple[float, float],
) -> pd.DataFrame:
    """Add `model_mean` and `model_sd`, in units of reward: the beliefs about each judged option.

    The model sees the round's trials up to `after_trial`. `estimates` has one row for each participant
    and condition and a column for each parameter; anyone without a row gets NaN.
    """
    table = with_options(judgments, grid).reset_index(drop=True)
    seen = with_options(bonus_trials, grid).dropna(subset="reward").query("option >= 0").sort_values("trial")
    trial, option = seen["trial"].to_numpy(), seen["option"].to_numpy()
    reward = scale_rewards(seen["reward"].to_numpy(float), reward_range)
    histories = seen.groupby([*UNIT, "round"], observed=True).indices
    names = [name for name in model.parameters if name in estimates]
    parameters = estimates.set_index(UNIT)[names].dropna().to_dict("index")
    judged = table["option"].to_numpy()
    beliefs = np.full((2, len(table)), np.nan)
    for (*unit, round_, after), rows in table.groupby(
        [*UNIT, "round", "after_trial"], observed=True
    ).indices.items():
        if tuple(unit) in parameters and (*unit, round_) in histories:
            past = histories[*unit, round_]
            past = past[trial[past] <= after]
            mean, sd = beliefs_after(model, grid, parameters[tuple(unit)], option[past], reward[past])
            beliefs[:, rows] = np.where(judged[rows] >= 0, [mean[judged[rows]], sd[judged[rows]]], np.nan)
    low, high = reward_range
    return table.assign(
        model_mean=unscale_rewards(beliefs[0], reward_range), model_sd=(high - low) * beliefs[1]
    )


def with_ranks(judgments: pd.DataFrame) -> pd.DataFrame:
    """Add `confidence_rank` and `uncertainty_rank`, within each participant and condition; ties share."""
    people = judgments.groupby(UNIT, observed=True)
    return judgments.assign(
        confidence_rank=people["confidence"].rank(), uncertainty_rank=people["model_sd"].rank()
    )


def fisher_z(correlations: pd.DataFrame) -> pd.DataFrame:
    """Correlations on a scale fit for t tests; a perfect one counts as .999."""
    return correlations.clip(-0.999, 0.999).apply(np.arctanh)
