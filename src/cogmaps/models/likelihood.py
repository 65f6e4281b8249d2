"""The choice rule in double precision: the one definition behind scores, reported fits and simulation."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from cogmaps.compiled.bundles import (
    Bundle,
    Flags,
    Floats,
    Floats2,
    Floats3,
    Ints,
    Ints2,
    aligned_zeros,
    opener,
)
from cogmaps.compiled.elementary import LOG2_E, exp2
from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import LANES, doubles, largest, load, padded, store, total, where
from cogmaps.compiled.routines import Call, Routine, call
from cogmaps.errors import InputError
from cogmaps.models.choice.tile import EXACT, NO_TILE, Tile, fill_odds, has_rule, score_tile
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.models.quick_softmax import QuickSoftmax, bind_quick_softmax, fill_losses, sum_coarsely

MAX_CELLS = 20_000_000  # rows times options of one run: 160 MB for each output


class _Clipping(Bundle):
    n_weights: int
    floor: float
    ceiling: float
    least_probability: float


class Chooser(Bundle):
    """A model bound to a run."""

    values: Floats  # (n_slots,) natural units: the sources', one for each weight, the lapse
    filled_at: Floats  # (n_slots,) the values that `outputs` were computed from
    sources: Ints2  # (n_sources, 7): routine, bundle, first and end slot and output, reads_outputs
    is_filled: Flags  # (n_sources,)
    outputs: Floats3  # (n_outputs, n_rows, width)
    is_new: Flags  # (n_outputs,) set when recomputed, for whoever keeps a copy
    output_of_weight: Ints
    scale_of_weight: Ints  # the weight that multiplies this one, or -1
    is_reciprocal: Flags
    weights: Floats
    clipping: _Clipping
    masks: Floats2  # (n_masks, width), 1 where available
    uniform: Floats  # (n_masks,), 1 / n_available
    mask_of_row: Ints
    chosen: Ints
    block: Ints
    logits: Floats  # (width,) scratch
    odds: Floats  # (width,) scratch: exp(logit - largest logit)
    losses: Floats  # (n_rows,)
    tile: Tile  # for a built-in rule other than the softmax


@inner
def refresh(chooser: Chooser) -> None:
    """Recompute the outputs of the sources whose parameters changed."""
    has_changed = False
    for source in range(len(chooser.sources)):
        stale = not chooser.is_filled[source] or (has_changed and chooser.sources[source, 6] > 0)
        for slot in range(chooser.sources[source, 2], chooser.sources[source, 3]):
            stale |= chooser.filled_at[slot] != chooser.values[slot]
            chooser.filled_at[slot] = chooser.values[slot]
        if stale:
            call(chooser.sources[source, 0], chooser.sources[source, 1], 0, len(chooser.chosen))
            chooser.is_filled[source] = has_changed = True
            for output in range(chooser.sources[source, 4], chooser.sources[source, 5]):
                chooser.is_new[output] = True


@inner
def set_weights(chooser: Chooser) -> None:
    first = len(chooser.values) - 1 - len(chooser.weights)
    for k in range(len(chooser.weights)):
        value, scale = chooser.values[first + k], chooser.scale_of_weight[k]
        chooser.weights[k] = 1 / value if chooser.is_reciprocal[k] else value
        if scale >= 0:
            chooser.weights[k] *= chooser.weights[scale]


@inner
def softmax_row(chooser: Chooser, row: int) -> tuple[float, float]:
    """Fill `logits` and `odds` for a row. Return the largest logit and the sum of the odds."""
    mask, top = chooser.mask_of_row[row], doubles(-1e300)
    for tile in range(0, len(chooser.logits), LANES):
        logit = doubles(0.0)
        for k in range(len(chooser.weights)):
            logit += chooser.weights[k] * load(chooser.outputs, (chooser.output_of_weight[k], row, tile))
            if k + 1 == chooser.clipping.n_weights:
                scale, limits = chooser.weights[0], chooser.clipping
                logit = where(logit < 0.0, limits.floor * scale, min(logit, limits.ceiling * scale))
        logit = where(load(chooser.masks, (mask, tile)) > 0.0, logit, -1e300)
        store(chooser.logits, tile, logit)
        top = max(top, logit)
    peak, summed = largest(top), doubles(0.0)
    for tile in range(0, len(chooser.logits), LANES):
        odds = exp2(max((load(chooser.logits, tile) - peak) * LOG2_E, -900.0))
        odds *= load(chooser.masks, (mask, tile))
        store(chooser.odds, tile, odds)
        summed += odds
    return peak, total(summed)


@inner
def odds_of_row(chooser: Chooser, row: int, seed: int) -> float:
    """Fill `odds` under the model's rule, and return their sum. `seed` is as for `fill_odds`."""
    if has_rule(chooser.tile):
        fill_odds(chooser.tile, row, seed)
        return 1.0
    return softmax_row(chooser, row)[1]


@inner
def probability(chooser: Chooser, row: int, option: int, sum_of_odds: float) -> float:
    """The probability of an option, once `odds` are filled."""
    lapse, mask = chooser.values[-1], chooser.mask_of_row[row]
    guess = chooser.masks[mask, option] * chooser.uniform[mask]
    return (1 - lapse) * chooser.odds[option] / sum_of_odds + lapse * guess


@inner
def draw_choice(chooser: Chooser, row: int, uniform_draw: float) -> int:
    """Bring every source up to a row and sample its choice. Call `set_weights` first."""
    for source in range(len(chooser.sources)):
        call(chooser.sources[source, 0], chooser.sources[source, 1], row, row + 1)
    sum_of_odds = odds_of_row(chooser, row, int(uniform_draw * 2.0**53))
    choice = 0
    for option in range(len(chooser.odds)):
        if chooser.masks[chooser.mask_of_row[row], option] > 0:
            choice = option
            uniform_draw -= probability(chooser, row, option, sum_of_odds)
            if uniform_draw < 0:
                break
    return choice


class _Scoring(Bundle):
    chooser: Chooser
    quick: QuickSoftmax
    is_coarse: int
    scored: Ints
    points: Floats2  # (n_points, n_slots)
    block_losses: Floats2  # (n_points, n_blocks)


_open_scoring = opener(_Scoring)


@inner
def _row_loss(chooser: Chooser, row: int) -> float:
    option = chooser.chosen[row]
    peak, sum_of_odds = softmax_row(chooser, row)
    p = probability(chooser, row, option, sum_of_odds)
    p = min(max(p, chooser.clipping.least_probability), 1 - chooser.clipping.least_probability)
    # Without a lapse p can underflow; the logits cannot.
    return math.log(sum_of_odds) + peak - chooser.logits[option] if p < 1e-200 else -math.log(p)


@inner
def _fill_rule_losses(chooser: Chooser, scored: np.ndarray) -> None:
    tile = chooser.tile
    for first in range(0, len(scored), LANES):
        for lane in range(LANES):
            tile.rows[lane] = scored[min(first + lane, len(scored) - 1)]
        score_tile(tile, 0)
        for lane in range(LANES):
            chooser.losses[tile.rows[lane]] = tile.losses[lane]


@Routine
def _score(address: int, start: int, stop: int) -> None:
    scoring = _open_scoring(address)
    chooser, quick, is_by_rule = scoring.chooser, scoring.quick, has_rule(scoring.chooser.tile)
    for point in range(start, stop):
        for slot in range(len(chooser.values)):
            chooser.values[slot] = scoring.points[point, slot]
        refresh(chooser)
        set_weights(chooser)
        if scoring.is_coarse and quick.applies and sum_coarsely(chooser, quick, scoring.block_losses[point]):
            continue
        if quick.applies:
            fill_losses(chooser, quick)
        if is_by_rule:
            _fill_rule_losses(chooser, scoring.scored)
        for block in range(scoring.block_losses.shape[1]):
            scoring.block_losses[point, block] = 0.0
        block, summed = 0, 0.0  # a register is far quicker to add to than memory
        for row in range(len(chooser.chosen)):
            if chooser.chosen[row] >= 0:
                loss = quick.losses[row] if quick.applies else math.inf
                if loss == math.inf:
                    loss = chooser.losses[row] if is_by_rule else _row_loss(chooser, row)
                chooser.losses[row] = loss
                if chooser.block[row] != block:
                    scoring.block_losses[point, block] += summed
                    block, summed = chooser.block[row], 0.0
                summed += loss
        if summed != 0:
            scoring.block_losses[point, block] += summed


@functools.lru_cache(maxsize=64)
def _choice_rule(model: Model) -> dict[str, Any]:
    names = [weight.parameter for weight in model.weights]
    scales = [names.index(weight.scaled_by) if weight.scaled_by else -1 for weight in model.weights]
    return {
        "clipping": _Clipping(**model.clipping._asdict()),
        "output_of_weight": np.array([model.outputs.index(w.output) for w in model.weights], dtype=np.int64),
        "scale_of_weight": np.array(scales, dtype=np.int64),
        "is_reciprocal": np.array([weight.reciprocal for weight in model.weights], dtype=bool),
    }


def check_size(run: ChoiceRows) -> None:
    """Refuse a run whose beliefs would not fit in memory."""
    if len(run.chosen) * run.masks.shape[1] > MAX_CELLS:
        raise InputError(
            f"Participant {run.participant} has {len(run.chosen):,} trials of {run.masks.shape[1]:,} "
            f"options; the limit on their product is {MAX_CELLS:,}. Split the rounds into conditions."
        )


class Likelihood:
    """A model's likelihood of one run. Points are slot values: see `Model.slot_values`."""

    def __init__(self, model: Model, run: ChoiceRows) -> None:
        check_size(run)
        self.model, self.run = model, run
        n_rows, (n_masks, n_options) = len(run.chosen), run.masks.shape
        values = np.zeros(len(model.slots))
        outputs = aligned_zeros((len(model.outputs), n_rows, padded(n_options)))
        self._calls, sources, slot, output = [], [], 0, 0
        for source in model.sources:
            end_slot, end_output = slot + len(source.parameters), output + len(source.outputs)
            out = outputs[0 if source.reads_outputs else output : end_output]
            self._calls.append(source.bind(run, values[slot:end_slot], out))
            spans = slot, end_slot, output, end_output
            sources.append((*self._calls[-1].addresses, *spans, source.reads_outputs))
            slot, output = end_slot, end_output
        masks = np.zeros((n_masks, padded(n_options)))
        masks[:, :n_options] = run.masks
        tile = Tile([model.is_free(weight.parameter) for weight in model.weights]) if model.rule else NO_TILE
        self.chooser = Chooser(
            values=values,
            filled_at=values.copy(),
            sources=np.array(sources, dtype=np.int64).reshape(-1, 7),
            is_filled=np.zeros(len(sources), dtype=bool),
            outputs=outputs,
            is_new=np.ones(len(outputs), dtype=bool),
            weights=np.zeros(len(model.weights)),
            masks=masks,
            uniform=1 / np.maximum(masks.sum(axis=1), 1),
            mask_of_row=run.mask_of_row,
            chosen=run.chosen,
            block=run.block,
            logits=np.zeros(padded(n_options)),
            odds=np.zeros(padded(n_options)),
            losses=np.full(n_rows, np.nan),
            tile=tile,
            **_choice_rule(model),
        )
        if model.rule:
            self.rule_bundle, losses, odds = model.rule.bind(model, run, self.chooser)
            tile.addresses[:] = self.rule_bundle.address, losses.address, odds.address

    @functools.cached_property
    def _quick(self) -> QuickSoftmax:
        """A simulation never needs it."""
        return bind_quick_softmax(
            self.run, self.chooser, applies=not (self.model.rule or any(self.model.clipping))
        )

    @property
    def of_choices(self) -> "Likelihood":
        """The likelihood of the choices alone, without their times."""
        is_joint = self.model.has_times and self.run.times is not None
        return Likelihood(self.model, replace(self.run, times=None)) if is_joint else self

    def execute(self, routine: Routine, bundle: Bundle, start: int = 0, stop: int = 0) -> None:
        """Run a routine that calls the sources, and raise what any of them raised meanwhile."""
        routine(bundle, start, stop)
        self._check()

    def _check(self) -> None:
        for source_call in self._calls:
            source_call.check()

    def scorer(self, points: np.ndarray, losses: np.ndarray, *, coarse: bool = False) -> Call:
        """A call `(start, stop)` that writes `block_losses` of those rows of `points` into `losses`.

        A `coarse` one may work in single precision, which is quicker and ample for a sampler.
        """
        self.model.refuse_sampling()
        scoring = _Scoring(
            chooser=self.chooser,
            quick=self._quick,
            is_coarse=int(coarse),
            scored=self.run.scored,
            points=points,
            block_losses=losses,
        )
        return Call(_score, scoring, self._check)

    def block_losses(self, points: np.ndarray) -> np.ndarray:
        """The loss that is fitted, `(n_points, n_folds)`: each fold's negative log likelihood at each point.

        Beliefs are reused between neighbouring points that share the learner's parameters.
        """
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, len(self.model.slots))
        losses = np.zeros((len(points), len(self.run.folds)))
        self.scorer(points, losses)(0, len(points))
        return losses

    def row_losses(self, point: np.ndarray) -> np.ndarray:
        """Each row's negative log likelihood; NaN where it is not scored."""
        self.block_losses(point)
        return self.chooser.losses.copy()

    def outputs(self, point: np.ndarray) -> dict[str, np.ndarray]:
        """Each source output, `(n_rows, n_options)`, before the row's choice."""
        self.block_losses(point)
        unpadded = self.chooser.outputs[:, :, : self.run.masks.shape[1]].copy()
        return dict(zip(self.model.outputs, unpadded, strict=True))

    def probabilities(self, point: np.ndarray) -> np.ndarray:
        """`(n_rows, n_options)`: what simulation samples from, given the run's earlier rows."""
        self.block_losses(point)
        table = _Probabilities(
            chooser=self.chooser, out=np.zeros((len(self.run.chosen), self.run.masks.shape[1]))
        )
        _tabulate(table)
        return table.out


class _Probabilities(Bundle):
    chooser: Chooser
    out: Floats2


_open_probabilities = opener(_Probabilities)


@Routine
def _tabulate(address: int, start: int, stop: int) -> None:
    table = _open_probabilities(address)
    for row in range(len(table.out)):
        sum_of_odds = odds_of_row(table.chooser, row, EXACT)
        for option in range(table.out.shape[1]):
            table.out[row, option] = probability(table.chooser, row, option, sum_of_odds)
