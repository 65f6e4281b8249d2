"""A bandit model playing rounds, through the same sources and choice rule as its likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from cogmaps.compiled.bundles import Bundle, Flags, Floats, Floats2, Ints, Ints2, opener
from cogmaps.compiled.jit import inner
from cogmaps.compiled.routines import Routine, call
from cogmaps.models.bandit.events import BanditEvents, no_feedback, no_offers
from cogmaps.models.likelihood import Chooser, Likelihood, draw_choice, set_weights
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.trial_columns import NO_COLUMNS, TrialColumns
from cogmaps.spaces import Space

FREE, MISSED = -2, -1  # in `Script.choice`, beside the numbers of imposed options
_CELLS_AT_ONCE = 120_000  # trials times options: setting up for fewer takes longer than playing them


@dataclass(frozen=True)
class Script:
    """What a player will meet, with one entry for each trial.

    Attributes:
        choice: `FREE`, `MISSED`, or an option that is imposed.
        noise: Added to the mean reward; NaN withholds the reward.
        round_start: True on a round's first trial.
        start: Where the cursor begins, or -1.
        space: Index into `spaces`.
        environment: Row of `payoffs`.
        payoffs: `(n_environments, n_options)` mean rewards.
        outcomes: The losing and the winning reward, if those are all there is. Then `noise` holds uniform
            draws, and the chance of a win is whatever gives the mean reward.
        offered: As in `BanditEvents`.
        unchosen_noise: The `noise` of each option on offer, if it is not chosen; no places if none is shown.
    """

    choice: np.ndarray
    noise: np.ndarray
    round_start: np.ndarray
    start: np.ndarray
    space: np.ndarray
    environment: np.ndarray
    payoffs: np.ndarray
    spaces: Sequence[Space]
    reward_range: tuple[float, float]
    outcomes: tuple[float, float] | None = None
    columns: TrialColumns = NO_COLUMNS
    offered: np.ndarray = field(default_factory=no_offers, kw_only=True)
    unchosen_noise: np.ndarray = field(default_factory=no_feedback, kw_only=True)


@dataclass(frozen=True)
class Plays:
    """Options chosen (-1 if missed) and the rewards they brought, on the rewards' own scale.

    `unchosen` has the rewards that were shown for the other options on offer, and otherwise NaN.
    """

    choices: np.ndarray
    rewards: np.ndarray
    unchosen: np.ndarray = field(default_factory=no_feedback, kw_only=True)


class _Game(Bundle):
    chooser: Chooser
    points: Floats2  # slot values for each round
    round_start: Flags
    environment: Ints
    payoffs: Floats2
    noise: Floats
    outcomes: Floats  # empty unless rewards are wins and losses
    midpoint: float
    span: float
    paid: Floats
    draws: Floats
    choice: Ints
    reward: Floats  # `paid`, scaled
    offered: Ints2
    unchosen_noise: Floats2
    unchosen_paid: Floats2
    unchosen: Floats2  # `unchosen_paid`, scaled


_open_game = opener(_Game)


@inner
def _guess(chooser: Chooser, row: int, uniform_draw: float) -> int:
    """Any option on offer."""
    mask = chooser.mask_of_row[row]
    to_skip = int(uniform_draw * round(1 / chooser.uniform[mask]))
    for option in range(chooser.masks.shape[1]):
        to_skip -= int(chooser.masks[mask, option])
        if to_skip < 0:
            break
    return option


@inner
def _pay(game: _Game, row: int, option: int, noise: float) -> float:
    mean = game.payoffs[game.environment[row], option]
    if len(game.outcomes) and not np.isnan(noise):
        loss, win = game.outcomes[0], game.outcomes[1]
        return win if noise * (win - loss) < mean - loss else loss
    return mean + noise


@Routine
def _play(address: int, start: int, stop: int) -> None:
    game = _open_game(address)
    chooser, n_rounds, has_observed = game.chooser, 0, False
    for row in range(start, stop):
        if game.round_start[row]:
            for slot in range(len(chooser.values)):
                chooser.values[slot] = game.points[n_rounds, slot]
            set_weights(chooser)
            n_rounds, has_observed = n_rounds + 1, False
        if game.choice[row] == FREE and has_observed:
            game.choice[row] = draw_choice(chooser, row, game.draws[row])
        else:
            for source in range(len(chooser.sources)):
                call(chooser.sources[source, 0], chooser.sources[source, 1], row, row + 1)
            if game.choice[row] == FREE:  # the likelihood says nothing before the first observation
                game.choice[row] = _guess(chooser, row, game.draws[row])
        if game.choice[row] >= 0:
            game.paid[row] = _pay(game, row, game.choice[row], game.noise[row])
            game.reward[row] = (game.paid[row] - game.midpoint) / game.span
            has_observed |= not np.isnan(game.noise[row])
            for place in range(game.unchosen.shape[1]):
                option = game.offered[row, place]
                if option >= 0 and option != game.choice[row]:
                    game.unchosen_paid[row, place] = _pay(game, row, option, game.unchosen_noise[row, place])
                    game.unchosen[row, place] = (game.unchosen_paid[row, place] - game.midpoint) / game.span


def play(model: Model, script: Script, points: np.ndarray, draws: np.ndarray) -> Plays:
    """Play a script, with slot values `(n_rounds, n_slots)` and one uniform draw for each trial."""
    choice, n_options = np.array(script.choice, np.int64), max(space.n_options for space in script.spaces)
    unchosen_paid = np.full(script.unchosen_noise.shape, np.nan)
    firsts = [*script.round_start.nonzero()[0].tolist(), len(choice)]
    by_round = np.empty((len(firsts) - 1, len(model.slots)))
    by_round[:] = points
    low, high = script.reward_range
    payoffs, paid = np.ascontiguousarray(script.payoffs), np.full(len(choice), np.nan)
    step = max(1, _CELLS_AT_ONCE // (n_options * max(end - first for first, end in pairwise(firsts))))
    for first_round in range(0, len(by_round), step):
        rows = slice(firsts[first_round], firsts[min(first_round + step, len(by_round))])
        size = rows.stop - rows.start
        events = BanditEvents(
            choice[rows],
            np.full(size, np.nan),
            script.round_start[rows],
            script.start[rows],
            script.space[rows],
            script.spaces,
            script.columns.take(rows),
            offered=script.offered[rows],
            unchosen=unchosen_paid[rows].copy(),
        )
        unscored = np.full(size, -1)
        likelihood = Likelihood(model, ChoiceRows(events, unscored, *events.masks(), unscored))
        game = _Game(
            chooser=likelihood.chooser,
            points=by_round[first_round:],
            round_start=events.round_start,
            environment=script.environment[rows],
            payoffs=payoffs,
            noise=script.noise[rows],
            outcomes=np.array(script.outcomes or (), dtype=float),
            midpoint=(low + high) / 2,
            span=high - low,
            paid=paid[rows],
            draws=draws[rows],
            choice=events.choice,
            reward=events.reward,
            offered=events.offered,
            unchosen_noise=script.unchosen_noise[rows],
            unchosen_paid=unchosen_paid[rows],
            unchosen=events.unchosen,
        )
        likelihood.execute(_play, game, 0, size)
    return Plays(choice, paid, unchosen=unchosen_paid)


def play_rounds(
    model: Model,
    space: Space,
    payoffs: np.ndarray,
    parameters: Mapping[str, Any],
    *,
    n_trials: int,
    reward_range: tuple[float, float],
    noise_sd: float = 0.0,
    rng: np.random.Generator,
) -> Plays:
    """Play one round on each row of `payoffs`; the result's arrays are `(n_rounds, n_trials)`.

    `parameters` (a mapping or DataFrame) holds numbers, or one value for each round.
    """
    payoffs = np.asarray(payoffs, dtype=float)
    if payoffs.ndim != 2 or payoffs.shape[1] != space.n_options:
        raise ValueError(f"payoffs must be (n_rounds, {space.n_options}), not {payoffs.shape}.")
    size = len(payoffs) * n_trials
    script = Script(
        choice=np.full(size, FREE),
        noise=noise_sd * rng.standard_normal(size),
        round_start=np.arange(size) % n_trials == 0,
        start=rng.integers(space.n_options, size=size),
        space=np.zeros(size, dtype=np.int64),
        environment=np.arange(size) // n_trials,
        payoffs=payoffs,
        spaces=(space,),
        reward_range=reward_range,
    )
    plays = play(model, script, model.slot_values(dict(parameters.items())), rng.random(size))
    return Plays(plays.choices.reshape(-1, n_trials), plays.rewards.reshape(-1, n_trials))
