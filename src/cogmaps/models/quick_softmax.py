"""The plain softmax's loss on every row at once, for samplers that need millions of them.

Row by row, each step waits for the one before: the largest logit, the odds, their sum, its logarithm. Here
odds are relative to the chosen option's, and each step is a pass over all rows. It is tested against
`models.likelihood`, which also takes over the rows whose odds overflow.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from cogmaps.compiled.bundles import Bundle, Floats, Floats2, Ints2, Singles2, aligned_zeros
from cogmaps.compiled.elementary import LOG2_E, exp2, log
from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import LANES, doubles, load, padded, singles, store, total, where
from cogmaps.models.model import ChoiceRows

if TYPE_CHECKING:
    from cogmaps.models.likelihood import Chooser

_FEW_OPTIONS = 6  # up to here, lanes run across rows; beyond, across options
_POWER_LIMIT, _MOST_ODDS = 600.0, 1e150
_COARSE_LIMIT = 100.0  # on a power of 2 in single precision


class QuickSoftmax(Bundle):
    """Rows are padded to whole lanes. With many options, the arrays by option are empty."""

    applies: int
    logits: Floats2  # (n_options rounded up to pairs, n_rows)
    is_offered: Floats2  # (n_options, n_rows)
    is_chosen: Floats2
    uniform: Floats  # the chance of the choice in a lapse
    odds: Floats  # summed over options, relative to the chosen one's
    losses: Floats  # infinite where the odds overflow
    block: Singles2  # (1, n_rows); -1 where the row is not scored
    spans: Ints2  # (n_blocks, 2): the rows, in whole lanes, among which a block's lie


def bind_quick_softmax(run: ChoiceRows, chooser: Chooser, *, applies: bool) -> QuickSoftmax:
    n_rows, n_options = len(run.chosen), run.masks.shape[1]
    n_across, length = n_options if n_options <= _FEW_OPTIONS else 0, padded(n_rows)
    is_offered, is_chosen = np.zeros((n_across, length)), np.zeros((n_across, length))
    if n_across:
        is_offered[:, :n_rows] = run.masks[run.mask_of_row].T
        is_chosen[:, :n_rows] = run.chosen == np.arange(n_across)[:, None]
    uniform, odds, losses = aligned_zeros((3, length))
    uniform[:n_rows] = chooser.uniform[run.mask_of_row]
    block, blocks = np.full((1, length), -1, np.float32), run.block[run.scored]
    block[0, run.scored] = blocks
    spans = np.zeros((len(run.folds), 2), np.int64)
    # Of several values for one place, the last stays.
    spans[blocks[::-1], 0], spans[blocks, 1] = run.scored[::-1] // LANES * LANES, run.scored + 1
    return QuickSoftmax(
        block=block,
        spans=spans,
        applies=int(applies),
        logits=aligned_zeros((n_across + n_across % 2, length)),
        is_offered=is_offered,
        is_chosen=is_chosen,
        uniform=uniform,
        odds=odds,
        losses=losses,
    )


@inner
def _odds_across_rows(chooser: Chooser, quick: QuickSoftmax, is_coarse: bool) -> None:
    n_rows = len(chooser.chosen)
    for pair in range(len(quick.logits) // 2):
        left, right = np.uint64(2 * pair), np.uint64(2 * pair + 1)
        for row in range(n_rows):
            left_logit = right_logit = 0.0
            for k in range(len(chooser.weights)):
                output = np.uint64(chooser.output_of_weight[k])
                left_logit += chooser.weights[k] * chooser.outputs[output, row, left]
                right_logit += chooser.weights[k] * chooser.outputs[output, row, right]
            quick.logits[left, row], quick.logits[right, row] = left_logit * LOG2_E, right_logit * LOG2_E
    for first in range(0, len(quick.odds), LANES):
        chosen, summed = doubles(0.0), doubles(0.0)
        for option in range(len(quick.is_chosen)):
            is_chosen = load(quick.is_chosen, (option, first)) > 0.0
            chosen = where(is_chosen, load(quick.logits, (option, first)), chosen)
        for option in range(len(quick.is_chosen)):
            power = load(quick.logits, (option, first)) - chosen
            if is_coarse:
                odds = doubles(exp2(max(min(singles(power), _COARSE_LIMIT), -_COARSE_LIMIT)))
            else:
                odds = exp2(max(min(power, _POWER_LIMIT), -_POWER_LIMIT))
            summed += odds * load(quick.is_offered, (option, first))
        store(quick.odds, first, summed)


@inner
def _odds_across_options(chooser: Chooser, quick: QuickSoftmax, is_coarse: bool) -> None:
    for row in range(len(chooser.chosen)):
        if chooser.chosen[row] < 0:
            continue
        chosen, summed = 0.0, doubles(0.0)
        for k in range(len(chooser.weights)):
            output, option = np.uint64(chooser.output_of_weight[k]), np.uint64(chooser.chosen[row])
            chosen += chooser.weights[k] * chooser.outputs[output, row, option]
        for first in range(0, chooser.masks.shape[1], LANES):
            gap = doubles(-chosen)
            for k in range(len(chooser.weights)):
                gap += chooser.weights[k] * load(chooser.outputs, (chooser.output_of_weight[k], row, first))
            if is_coarse:
                odds = doubles(exp2(max(min(singles(gap) * LOG2_E, _COARSE_LIMIT), -_COARSE_LIMIT)))
            else:
                odds = exp2(max(min(gap * LOG2_E, _POWER_LIMIT), -_POWER_LIMIT))
            summed += odds * load(chooser.masks, (chooser.mask_of_row[row], first))
        quick.odds[row] = total(summed)


@inner
def _fill_odds(chooser: Chooser, quick: QuickSoftmax, is_coarse: bool) -> None:
    if len(quick.logits):
        _odds_across_rows(chooser, quick, is_coarse)
    else:
        _odds_across_options(chooser, quick, is_coarse)


@inner
def fill_losses(chooser: Chooser, quick: QuickSoftmax) -> None:
    """Fill `quick.losses` from the chooser's outputs and weights. A NaN logit counts as an overflow."""
    _fill_odds(chooser, quick, False)
    lapse = chooser.values[-1]
    for first in range(0, len(quick.odds), LANES):
        odds = max(load(quick.odds, first), 1.0)
        p = (1 - lapse) / odds + lapse * load(quick.uniform, first)
        store(quick.losses, first, where(odds < _MOST_ODDS, 0.0 - log(p), math.inf))


@inner
def sum_coarsely(chooser: Chooser, quick: QuickSoftmax, sums: np.ndarray) -> bool:
    """Each block's loss in single precision, to about 1e-6 a row. Say whether no odds overflowed."""
    _fill_odds(chooser, quick, True)
    lapse, is_sound = chooser.values[-1], True
    most_odds = 2.0 ** (_COARSE_LIMIT - 1) if lapse < 1e-12 else math.inf  # a lapse hides larger ones
    for block in range(len(quick.spans)):
        summed = singles(0.0)
        for first in range(quick.spans[block, 0], quick.spans[block, 1], LANES):
            odds = max(singles(load(quick.odds, first)), 1.0)
            p = (1 - lapse) / odds + lapse * singles(load(quick.uniform, first))
            losses = where(odds < most_odds, 0.0 - log(p), math.inf)
            summed += where(load(quick.block, (0, first)) == block, losses, 0.0)
        sums[block] = total(summed)
        is_sound &= sums[block] < math.inf
    return is_sound
