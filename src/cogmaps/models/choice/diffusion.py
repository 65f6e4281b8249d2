"""`+ddm`: a drift diffusion between two options, which gives choices and their times.

The drift is the difference of the two logits divided by `boundary`. With a `deadline`, everything is
conditional on an answer in time. A share of the times are contaminants, which are uniform up to the deadline
or else the run's longest time, as are the times of lapses.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogmaps.compiled.bundles import Bundle, Floats, Floats2, Ints, Ints2, opener
from cogmaps.compiled.elementary import log
from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import LANES, doubles, largest, load, padded, store, where
from cogmaps.compiled.routines import Routine
from cogmaps.errors import InputError
from cogmaps.models.choice.first_passage import chance, chance_by, density
from cogmaps.models.choice.normal import exp
from cogmaps.models.likelihood import Chooser, Likelihood
from cogmaps.models.model import ONES, ChoiceRows, Model, Rule
from cogmaps.models.parameters import Parameter

BOUNDARY = Parameter("boundary", 0.1, 10, log=True, default=1.5, domain=(1e-3, 100))
NON_DECISION_TIME = Parameter("non_decision_time", 0, 3, default=0.3, domain=(0, 60))
STARTING_BIAS = Parameter("starting_bias", 0.05, 0.95, default=0.5, fixed=True, domain=(0.01, 0.99))
CONTAMINANT_SHARE = Parameter(
    "contaminant_share", 1e-3, 0.5, log=True, default=0.02, fixed=True, domain=(0, 1)
)
DEADLINE = Parameter("deadline", 0, 120, default=0.0, never_free=True, domain=(0, 120))  # 0 for none
SETTINGS = (BOUNDARY, NON_DECISION_TIME, STARTING_BIAS, CONTAMINANT_SHARE, DEADLINE)

# Rows of `inputs`: the chosen option's lead in logits, the settings, and what is known of the choice.
_LEAD, _BOUNDARY, _DELAY, _BIAS, _SHARE, _DEADLINE, _TIME, _IS_FIRST, _IS_PAIR, _N_INPUTS = range(10)
_NUDGES = np.array([1e-3, 2e-5, 2e-5, 2e-5, 2e-5])  # for the derivatives by each input but the deadline
_LEAST = 1e-300
_GRACE = 1.05  # clocks and screens lag, so an answer may be logged just after its deadline
_QUICKEST, _SLOWEST, _HALVINGS = 1e-8, 12.0, 36  # in units of the boundary squared


class _Walk(Bundle):
    chooser: Chooser
    pairs: Ints2  # (n_masks, 2): the options on offer; the same one twice unless there are two
    times: Floats  # (n_rows,), NaN where there is none
    longest: float
    input_of_weight: Ints
    varied: Ints  # the inputs that depend on a free weight
    is_usual: int  # they are among the first three
    ones: int  # the output that is 1 everywhere
    options: Ints  # (LANES,) those asked about, on the tile's rows
    rivals: Ints  # the other ones
    features: Floats2  # (n_weights, LANES)
    inputs: Floats2  # (_N_INPUTS, LANES)
    nudges: Floats  # (_N_INPUTS,), added to the inputs
    nudged: Floats2  # (_N_INPUTS, LANES): the losses one nudge up
    slopes: Floats2  # (_N_INPUTS, LANES)
    bends: Floats2  # (_N_INPUTS ** 2, LANES)


_open_walk = opener(_Walk)


@inner
def _gather(walk: _Walk) -> None:
    chooser, inputs, features, rows = walk.chooser, walk.inputs, walk.features, walk.chooser.tile.rows
    for lane in range(LANES):
        mask, option = np.uint64(chooser.mask_of_row[np.uint64(rows[lane])]), walk.options[lane]
        first, second = walk.pairs[mask, 0], walk.pairs[mask, 1]
        walk.rivals[lane], inputs[_TIME, lane] = first + second - option, walk.times[np.uint64(rows[lane])]
        inputs[_IS_FIRST, lane], inputs[_IS_PAIR, lane] = option == first, first != second
    for each in range(_TIME):
        store(inputs, (each, 0), 0.0)
    for k in range(len(features)):
        output, feeds = np.uint64(chooser.output_of_weight[k]), walk.input_of_weight[k]
        if output != walk.ones:
            for lane in range(LANES):
                row = np.uint64(rows[lane])
                rival = chooser.outputs[output, row, np.uint64(walk.rivals[lane])] if feeds == _LEAD else 0.0
                features[k, lane] = chooser.outputs[output, row, np.uint64(walk.options[lane])] - rival
        store(inputs, (feeds, 0), load(inputs, (feeds, 0)) + chooser.weights[k] * load(features, (k, 0)))


@inner
def _input(walk: _Walk, which: int) -> Any:
    return load(walk.inputs, (which, 0)) + walk.nudges[which]


@inner
def _distance(walk: _Walk) -> Any:
    """From the start to the chosen option's bound, as a share of the boundary."""
    return where(_input(walk, _IS_FIRST) > 0.0, 1.0 - _input(walk, _BIAS), _input(walk, _BIAS))


@inner
def _chance_of_choice(walk: _Walk) -> tuple[Any, Any]:
    """Given an answer in time; and the chance of that."""
    lead, distance, deadline = _input(walk, _LEAD), _distance(walk), _input(walk, _DEADLINE)
    if not largest(deadline) > 0.0:
        return chance(lead, distance), doubles(1.0)
    boundary = _input(walk, _BOUNDARY)
    limit = where(deadline > 0.0, (deadline - _input(walk, _DELAY)) / (boundary * boundary), 1e3)
    own = chance_by(limit, lead, distance) + 1e-200
    either = own + chance_by(limit, 0.0 - lead, 1.0 - distance) + 1e-200
    return own / either, either


@inner
def _mixture(walk: _Walk) -> tuple[Any, Any, Any]:
    """What multiplies the diffusion's density; what multiplies its chance of the choice; and the rest."""
    deadline, share, lapse = _input(walk, _DEADLINE), _input(walk, _SHARE), walk.chooser.values[-1]
    is_timed = _input(walk, _TIME) > 0.0
    uniform = where(is_timed, 1.0 / where(deadline > 0.0, deadline, walk.longest), 1.0)
    share = where(is_timed, share, 1.0)
    return (1 - lapse) * (1.0 - share), (1 - lapse) * share * uniform, 0.5 * lapse * uniform


@inner
def _deciding(walk: _Walk) -> tuple[Any, Any]:
    """The time spent on deciding, in units of the boundary squared; and those units in a second."""
    rate = 1.0 / (_input(walk, _BOUNDARY) * _input(walk, _BOUNDARY))
    return where(_input(walk, _TIME) > 0.0, _input(walk, _TIME) - _input(walk, _DELAY), 1.0) * rate, rate


@inner
def _loss(walk: _Walk) -> Any:
    (choice, in_time), (time, rate) = _chance_of_choice(walk), _deciding(walk)
    timely, stray, guess = _mixture(walk)
    p = (
        timely * density(time, _input(walk, _LEAD), _distance(walk))[0] * rate / in_time
        + stray * choice
        + guess
    )
    return where(_input(walk, _IS_PAIR) > 0.0, 0.0 - log(max(p, _LEAST)), 0.0)


@inner
def _set_bend(walk: _Walk, first: int, second: int, bend: Any) -> None:
    store(walk.bends, (first * _N_INPUTS + second, 0), bend)
    store(walk.bends, (second * _N_INPUTS + first, 0), bend)


@inner
def _usual_loss(walk: _Walk) -> Any:
    """`_loss` without a deadline, with its derivatives by the lead, the boundary and the delay.

    This takes a fifth of the time of `_differences`.
    """
    lead, distance, nudge = _input(walk, _LEAD), _distance(walk), _NUDGES[_LEAD]
    (time, rate), (timely, stray, guess) = _deciding(walk), _mixture(walk)
    found, rise, bend = density(time, lead, distance)
    choice, above, below = (
        chance(lead, distance),
        chance(lead + nudge, distance),
        chance(lead - nudge, distance),
    )
    p = max(timely * found * rate + stray * choice + guess, _LEAST)
    inverse = where(_input(walk, _IS_PAIR) > 0.0, 1.0 / p, 0.0)
    timely, stray = timely * found * rate * inverse, stray * inverse

    # Derivatives of the time, and then of the log density.
    widening = -2.0 * rate * _input(walk, _BOUNDARY)
    times = doubles(0.0), time * widening, 0.0 - rate
    logs = distance - lead * time, widening + rise * times[1], rise * times[2]
    log_bends = (
        (0.0 - time, doubles(0.0), doubles(0.0)),
        (0.0 - lead * times[1], bend * times[1] * times[1] + (2.0 + 6.0 * rise * time) * rate, doubles(0.0)),
        (lead * rate, bend * times[1] * times[2] - rise * rate * widening, bend * rate * rate),
    )
    gains = timely * logs[0] + stray * (above - below) * (0.5 / nudge), timely * logs[1], timely * logs[2]
    for first in range(3):
        store(walk.slopes, (first, 0), 0.0 - gains[first])
        for second in range(first + 1):
            curve = timely * (log_bends[first][second] + logs[first] * logs[second])
            if first == _LEAD:
                curve += stray * (above + below - 2.0 * choice) * nudge**-2
            _set_bend(walk, first, second, gains[first] * gains[second] - curve)
    return where(_input(walk, _IS_PAIR) > 0.0, 0.0 - log(p), 0.0)


@inner
def _nudged_loss(walk: _Walk, first: int, steps: float, second: int, other_steps: float) -> Any:
    walk.nudges[second] = other_steps * _NUDGES[second]
    walk.nudges[first] = steps * _NUDGES[first]
    loss = _loss(walk)
    walk.nudges[first] = walk.nudges[second] = 0.0
    return loss


@inner
def _differences(walk: _Walk, loss: Any) -> None:
    """The derivatives by any inputs."""
    for first in walk.varied:
        above, below = _nudged_loss(walk, first, 1.0, first, 0.0), _nudged_loss(walk, first, -1.0, first, 0.0)
        store(walk.nudged, (first, 0), above)
        store(walk.slopes, (first, 0), (above - below) * (0.5 / _NUDGES[first]))
        _set_bend(walk, first, first, (above + below - 2.0 * loss) * _NUDGES[first] ** -2)
        for second in walk.varied:
            if second < first:
                both = _nudged_loss(walk, first, 1.0, second, 1.0)
                bend = both - above - load(walk.nudged, (second, 0)) + loss
                _set_bend(walk, first, second, bend * (1 / (_NUDGES[first] * _NUDGES[second])))


@Routine
def _losses(address: int, with_derivatives: int, _: int) -> None:
    walk = _open_walk(address)
    tile = walk.chooser.tile
    for lane in range(LANES):
        walk.options[lane] = walk.chooser.chosen[np.uint64(tile.rows[lane])]
    _gather(walk)
    if with_derivatives and walk.is_usual and not largest(_input(walk, _DEADLINE)) > 0.0:
        store(tile.losses, 0, _usual_loss(walk))
    else:
        store(tile.losses, 0, _loss(walk))
        if with_derivatives:
            _differences(walk, load(tile.losses, 0))
    if not with_derivatives:
        return
    for k in tile.free:  # each input is linear in its weights
        feature, first = load(walk.features, (k, 0)), walk.input_of_weight[k]
        store(tile.slopes, (k, 0), feature * load(walk.slopes, (first, 0)))
        for other in tile.free:
            if other <= k:
                bend = load(walk.bends, (first * _N_INPUTS + walk.input_of_weight[other], 0))
                store(tile.bends, (k, other, 0), bend * feature * load(walk.features, (other, 0)))


@Routine
def _odds(address: int, row: int, seed: int) -> None:
    walk = _open_walk(address)
    chooser, mask = walk.chooser, walk.chooser.mask_of_row[row]
    for option in range(len(chooser.odds)):
        chooser.odds[option] = chooser.masks[mask, option] * chooser.uniform[mask]
    if walk.pairs[mask, 0] != walk.pairs[mask, 1]:
        for lane in range(LANES):
            chooser.tile.rows[lane], walk.options[lane] = row, walk.pairs[mask, lane % 2]
        _gather(walk)
        store(chooser.tile.losses, 0, _chance_of_choice(walk)[0])
        for side in range(2):
            chooser.odds[walk.pairs[mask, side]] = chooser.tile.losses[side]


class _Draws(Bundle):
    walk: _Walk
    rows: Ints  # padded to whole lanes
    quantiles: Floats2  # (n_draws, len(rows)); they become times


_open_draws = opener(_Draws)


@Routine
def _invert(address: int, start: int, stop: int) -> None:
    """The times at which the chosen bound has had these shares of its arrivals, by bisection."""
    draws = _open_draws(address)
    walk, tile = draws.walk, draws.walk.chooser.tile
    for first in range(0, len(draws.rows), LANES):
        for lane in range(LANES):
            tile.rows[lane] = draws.rows[first + lane]
            walk.options[lane] = walk.chooser.chosen[tile.rows[lane]]
        _gather(walk)
        speed, distance = max(_input(walk, _LEAD), 0.0 - _input(walk, _LEAD)), _distance(walk)
        delay, deadline = _input(walk, _DELAY), _input(walk, _DEADLINE)
        unit = _input(walk, _BOUNDARY) * _input(walk, _BOUNDARY)
        limit = where(deadline > 0.0, min((deadline - delay) / unit, _SLOWEST), _SLOWEST)
        in_time = chance_by(limit, speed, distance)
        for draw in range(len(draws.quantiles)):
            wanted = load(draws.quantiles, (draw, first)) * in_time
            low, high = log(doubles(_QUICKEST)), log(max(limit, _QUICKEST))
            for _ in range(_HALVINGS):
                middle = 0.5 * (low + high)
                is_short = chance_by(exp(middle), speed, distance) < wanted
                low, high = where(is_short, middle, low), where(is_short, high, middle)
            store(draws.quantiles, (draw, first), delay + unit * exp(low))


@dataclass(frozen=True)
class Diffusion(Rule):
    has_times = True

    def bind(self, model: Model, run: ChoiceRows, chooser: Chooser) -> tuple[_Walk, Routine, Routine]:
        refuse_more_than_pairs(model, run)
        first = run.masks.argmax(axis=1)
        last = run.masks.shape[1] - 1 - run.masks[:, ::-1].argmax(axis=1)
        times = np.full(len(run.chosen), np.nan) if run.times is None else run.times
        names = ["", *(setting.name for setting in SETTINGS)]
        input_of_weight = np.array([names.index(weight.feeds) for weight in model.weights], np.int64)
        varied = np.unique(input_of_weight[chooser.tile.free])
        walk = _Walk(
            chooser=chooser,
            pairs=np.column_stack([first, np.where(run.masks.sum(axis=1) == 2, last, first)]),
            times=times,
            longest=np.nanmax(times[run.scored], initial=1e-3),
            input_of_weight=input_of_weight,
            varied=varied,
            is_usual=int(varied.max(initial=0) <= _DELAY),
            ones=model.outputs.index(ONES),
            rivals=np.zeros(LANES, np.int64),
            options=np.zeros(LANES, np.int64),
            features=np.ones((len(model.weights), LANES)),
            inputs=np.zeros((_N_INPUTS, LANES)),
            nudges=np.zeros(_N_INPUTS),
            nudged=np.zeros((_N_INPUTS, LANES)),
            slopes=np.zeros((_N_INPUTS, LANES)),
            bends=np.zeros((_N_INPUTS**2, LANES)),
        )
        return walk, _losses, _odds


def refuse_more_than_pairs(model: Model, run: ChoiceRows) -> None:
    masks = run.mask_of_row[run.scored] if len(run.scored) else run.mask_of_row
    if (most := run.masks.sum(axis=1)[masks].max(initial=0)) > 2:
        raise InputError(
            f"{model.name} decides between two options, but a trial has {most} on offer. If only two were "
            "shown, name them with --offered; otherwise drop +ddm."
        )


def refuse_late_times(model: Model, runs: Iterable[ChoiceRows], point: np.ndarray) -> None:
    if not any(value for name, value in model.named(point).items() if name.startswith(DEADLINE.name)):
        return
    for run in runs:
        assert run.times is not None
        deadline = model.on_rows(point, run)[DEADLINE.name]
        for row in np.flatnonzero((run.chosen >= 0) & (deadline > 0) & (run.times > _GRACE * deadline))[:1]:
            raise InputError(
                f"Participant {run.participant} answered after {run.times[row]:g} s, beyond the deadline of "
                f"{deadline[row]:g} s; correct deadline, or empty the time or the choice of such trials."
            )


def draw_times(
    model: Model, run: ChoiceRows, point: np.ndarray, rng: np.random.Generator, count: int = 1
) -> np.ndarray:
    """`(count, n_rows)` seconds, given each scored choice and the rows before it; NaN on other rows."""
    likelihood, times = Likelihood(model, replace(run, times=None)), np.full((count, len(run.chosen)), np.nan)
    rows = run.scored[run.masks.sum(axis=1)[run.mask_of_row[run.scored]] == 2]
    if not len(rows):
        return times
    chances = np.exp(-likelihood.row_losses(point)[rows])
    named = {name: values[rows] for name, values in model.on_rows(point, run).items()}
    deadline = named[DEADLINE.name]
    if ((deadline > 0) & (deadline <= named[NON_DECISION_TIME.name])).any():
        raise InputError("non_decision_time leaves no time before the deadline; change one of them.")
    draws = _Draws(
        walk=likelihood.rule_bundle,
        rows=np.resize(rows, padded(len(rows))),
        quantiles=rng.random((count, padded(len(rows)))),
    )
    _invert(draws)
    decided = draws.quantiles[:, : len(rows)]
    lapsed = 0.5 * named.get("lapse", 0.0) / chances
    is_stray = rng.random(decided.shape) < lapsed + (1 - lapsed) * named[CONTAMINANT_SHARE.name]
    longest = np.where(deadline > 0, deadline, decided.max(axis=1, keepdims=True))
    times[:, rows] = np.where(is_stray, longest * (1 - rng.random(decided.shape)), decided)
    return times


def with_drawn_times(
    model: Model, run: ChoiceRows, point: np.ndarray, rng: np.random.Generator
) -> ChoiceRows:
    """A simulated run with its times, to a tenth of a millisecond, if the model gives any."""
    if not model.has_times:
        return run
    return replace(run, times=np.maximum(draw_times(model, run, point, rng)[0].round(4), 1e-4))
