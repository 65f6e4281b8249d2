"""How often a two-step trial's first choice is repeated, by what came before it."""

from typing import NamedTuple

import numpy as np

from cogmaps.models.sequential.events import StepEvents
from cogmaps.models.sequential.two_step_models import Variant


class StayAnalysis(NamedTuple):
    """It crosses the last trial's reward with a `factor` of two `levels`."""

    factor: str
    levels: tuple[str, str]

    @property
    def cells(self) -> tuple[str, ...]:
        return tuple(f"{outcome}_{level}" for outcome in ("rewarded", "unrewarded") for level in self.levels)

    @property
    def terms(self) -> tuple[str, ...]:
        """Those of the regression."""
        return "intercept", "reward", self.factor, "interaction"


BY_TRANSITION = StayAnalysis("transition", ("common", "rare"))
BY_START = StayAnalysis("start", ("same", "different"))


def stay_analysis(variant: Variant) -> StayAnalysis:
    """Where no transition is rare, it is a change of start state that tells planning from habit."""
    return BY_START if variant.is_certain and variant.n_starts > 1 else BY_TRANSITION


def stay_counts(events: StepEvents, trial: np.ndarray, variant: Variant) -> np.ndarray:
    """`(2, 4)`: stays, then pairs, in each of the analysis's cells. A pair is two trials numbered one apart.

    First choices are numbered by where they lead, so a stay from another start heads for the same state.
    """
    choice, reward, is_pair = events.action[::2], events.reward[1:-1:2], np.diff(trial) == 1
    low, high = variant.reward_range
    if stay_analysis(variant) is BY_START:
        to_beat, is_second_level = variant.neutral_reward, np.diff(events.state[::2]) != 0
    else:
        to_beat = 0 if low < 0 < high else low  # a small loss is no reward
        is_second_level = (events.state[1::2] - 1 != choice)[:-1]
    is_unrewarded = reward <= (to_beat - low) / (high - low)
    cell, stays = (2 * is_unrewarded + is_second_level)[is_pair], (choice[1:] == choice[:-1])[is_pair]
    return np.array([np.bincount(cell, stays, 4), np.bincount(cell, minlength=4)])


def stay_probabilities(counts: np.ndarray) -> np.ndarray:
    """From counts `(..., 2, 4)`; NaN for a cell without pairs."""
    return counts[..., 0, :] / np.where(counts[..., 1, :] > 0, counts[..., 1, :], np.nan)
