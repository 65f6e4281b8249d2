"""What happened in a bandit run, as its learners and terms read it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cogmaps.compiled.bundles import Bundle, Flags, Floats, Floats2, Floats3, Ints, Ints2
from cogmaps.models.model import ChoiceRows, consecutive_blocks
from cogmaps.models.trial_columns import NO_COLUMNS, TrialColumns
from cogmaps.spaces import Space


def no_offers() -> np.ndarray:
    return np.zeros((0, 0), np.int64)


def no_feedback() -> np.ndarray:
    return np.zeros((0, 0))


@dataclass(frozen=True)
class BanditEvents:
    """One entry for each trial. Simulation fills `choice` and the rewards in as it goes.

    Each context's trials follow each other as a round of their own, so learners need not know of contexts.

    Attributes:
        choice: The option's number in its space; -1 if there was no choice.
        reward: (reward - midpoint) / (high - low); NaN if there was none.
        round_start: True on a round's first trial.
        start: Where the cursor began, or -1.
        space: The trial's index into `spaces`.
        columns: The trials' other columns that models read.
        offered: `(n_rows, n_places)`, the options on offer, with -1 for an empty place; no places if all are.
        unchosen: The rewards shown for the unchosen ones of `offered`, else NaN; no places if none are.
        time: Each trial's position in the run as it was played; None if that is its position here.
    """

    choice: np.ndarray
    reward: np.ndarray
    round_start: np.ndarray
    start: np.ndarray
    space: np.ndarray
    spaces: Sequence[Space]
    columns: TrialColumns = NO_COLUMNS
    offered: np.ndarray = field(default_factory=no_offers, kw_only=True)
    unchosen: np.ndarray = field(default_factory=no_feedback, kw_only=True)
    time: np.ndarray | None = field(default=None, kw_only=True)

    def in_time(self, values: np.ndarray) -> np.ndarray:
        """Something of each trial, in the order in which they were played."""
        return values if self.time is None else values[np.argsort(self.time)]

    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """As `ChoiceRows` has them: what can be chosen, and which mask each row has."""
        masks = _option_masks(tuple(self.spaces))
        if not self.offered.size:
            return masks, self.space
        rows, places = np.nonzero(self.offered >= 0)
        masks = masks[self.space]  # which a missed trial that lists nothing keeps
        masks[rows] = False
        masks[rows, self.offered[rows, places]] = True
        return masks, np.arange(len(masks))

    @property
    def longest_round(self) -> int:
        return int(np.bincount(self.round_start.cumsum()).max())


class BanditRows(Bundle):
    """The events, and the outputs to fill, as every bandit loop reads them."""

    out: Floats3
    choice: Ints
    reward: Floats
    round_start: Flags
    space: Ints
    cells: Floats2
    offered: Ints2
    unchosen: Floats2

    def __init__(self, events: BanditEvents, **fields: object) -> None:
        super().__init__(**vars(events) | {"cells": events.columns.cells} | fields)


def scale_rewards(rewards: np.ndarray, reward_range: tuple[float, float]) -> np.ndarray:
    """Rewards as learners see them: the nominal range becomes [-1/2, 1/2]."""
    low, high = reward_range
    return (np.asarray(rewards, dtype=float) - (low + high) / 2) / (high - low)


def unscale_rewards(scaled: np.ndarray, reward_range: tuple[float, float]) -> np.ndarray:
    """Back in the rewards' own units."""
    low, high = reward_range
    return (low + high) / 2 + (high - low) * scaled


@functools.lru_cache(maxsize=8)
def _option_masks(spaces: tuple[Space, ...]) -> np.ndarray:
    sizes = np.array([space.n_options for space in spaces])
    return np.arange(sizes.max()) < sizes[:, None]


def bandit_run(
    events: BanditEvents, rounds: np.ndarray, forced: np.ndarray, participant: str = "", condition: str = ""
) -> ChoiceRows:
    """Decide what is scored and held out. A free choice is scored once its round holds an observation."""
    is_observed = (events.choice >= 0) & ~np.isnan(events.reward)
    seen_before = is_observed.cumsum() - is_observed
    seen_in_round = seen_before - np.maximum.accumulate(np.where(events.round_start, seen_before, 0))
    masks, mask_of_row = events.masks()
    has_alternative = masks.sum(axis=1)[mask_of_row] > 1
    is_scored = (events.choice >= 0) & ~forced & (seen_in_round > 0) & has_alternative
    labels = tuple(sorted(set(rounds[is_scored].tolist())))
    if len(labels) > 1:
        block, folds = np.where(is_scored, np.array(labels).searchsorted(rounds), -1), labels
    else:
        block, folds = consecutive_blocks(events.in_time(is_scored))
        block = block if events.time is None else block[events.time]
    chosen = np.where(is_scored, events.choice, -1)
    return ChoiceRows(events, chosen, masks, mask_of_row, block, folds, participant, condition)


def history_run(
    space: Space, options: Sequence[int], rewards: Sequence[float], start: int = -1
) -> ChoiceRows:
    """A round with these observations (rewards already scaled), and one more trial still to choose."""
    choice, n_rows = np.array([*options, -1], dtype=np.int64), len(options) + 1
    if len(rewards) != len(options) or ((choice[:-1] < 0) | (choice[:-1] >= space.n_options)).any():
        raise ValueError(f"Give one reward for each option, and options from 0 to {space.n_options - 1}.")
    zeros = np.zeros(n_rows, dtype=np.int64)
    reward = np.array([*rewards, np.nan], dtype=float)
    events = BanditEvents(choice, reward, np.arange(n_rows) == 0, zeros + start, zeros, (space,))
    return bandit_run(events, zeros, zeros.astype(bool))
