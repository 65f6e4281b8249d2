"""The hot loop: the choice rule's loss, gradient and Hessian in its weights, sixteen choices at a time.

It works in single precision on features from which the chosen option's were subtracted in double
precision, so the options that matter have small numbers. It only steers the search: every loss that
is reported comes from `models.likelihood`.
"""

import functools

import numpy as np

from cogmaps.compiled.bundles import (
    Bundle,
    Floats,
    Floats2,
    Ints,
    Singles2,
    Singles3,
    Singles4,
    aligned_zeros,
    opener,
)
from cogmaps.compiled.elementary import LOG2_E, exp2, log
from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import (
    LANES,
    doubles,
    load,
    padded,
    registers,
    singles,
    store,
    total,
    transpose,
    where,
)
from cogmaps.compiled.routines import Routine
from cogmaps.models.likelihood import (
    Chooser,
    Likelihood,
)

ALL_DATA = -1  # the block to hold out when none is
_PADDING = -2.0
_GRAIN = 65536.0  # adding and subtracting it rounds to 1e-11, so that no product turns subnormal
_LEAST_POWER, _GREATEST_POWER = -50.0, 70.0
_NEGLIGIBLE_LAPSE = 1e-12
_FEW_OPTIONS = 4
_FEW_WEIGHTS = 2  # the sums of more would not fit in the processor's registers


class Softmax(Bundle):
    """Statistics are: the loss; the gradient; the lower triangle of the Hessian; and that of a
    positive semi-definite stand-in for it."""

    routine: int
    chooser: Chooser
    merged_into: Ints
    n_choices: int
    n_options: int
    rows: Ints  # (n_tiles * LANES,) the scored rows, padded with the last
    features: Singles4  # (n_tiles, n_weights, width, LANES), minus the chosen option's
    chosen_features: Singles3  # (n_tiles, n_weights, LANES)
    available: Singles3  # (n_tiles, n_options, LANES); one tile if all always are
    uniform: Singles2  # (n_tiles, LANES)
    block: Singles2
    odds: Singles2  # (n_options, LANES) of the tile in hand
    clipped: Singles3  # (n_clipped, n_options, LANES): its features after clipping
    weights: Floats  # where to evaluate
    by_choice: Singles3  # (n_tiles, n_statistics, LANES)
    by_block: Floats2  # (n_blocks, n_statistics), after `sum_blocks`
    totals: Floats  # (n_statistics,) over the blocks not held out


_open_softmax = opener(Softmax)


@functools.cache
def _pass(n_weights: int, n_clipped: int) -> Routine:
    """The loop for one number of weights, so that its sums stay in registers."""
    n_pairs = n_weights * (n_weights + 1) // 2
    n_statistics = 1 + n_weights + 2 * n_pairs
    n_early = n_weights if n_clipped or n_weights <= _FEW_WEIGHTS + 1 else _FEW_WEIGHTS

    def softmax_pass(address: int, held_out: int, _: int) -> None:
        s = _open_softmax(address)
        zero, lapse, limits = singles(0.0), s.chooser.values[-1], s.chooser.clipping
        # With a lapse, a probability too small to hold is as good as zero. Without, shift the logits.
        is_shifted = n_clipped == 0 and lapse < _NEGLIGIBLE_LAPSE
        weights, x, offset = (
            registers(n_weights, zero),
            registers(n_weights, zero),
            registers(n_weights, zero),
        )
        first, second = registers(n_weights, zero), registers(n_pairs, zero)
        sums = registers(n_statistics, doubles(0.0))
        for k in range(n_weights):
            weights[k] = singles(s.weights[k] * LOG2_E)
        for tile in range(len(s.features)):
            mask, shift, odds_sum = min(tile, len(s.available) - 1), zero, zero
            for option in range(s.n_options if is_shifted else 0):
                power = zero
                for k in range(n_weights):
                    power += weights[k] * load(s.features, (tile, k, option, 0))
                shift = max(shift, power * load(s.available, (mask, option, 0)))

            chosen_power = zero
            for k in range(n_clipped):
                chosen_power += weights[k] * load(s.chosen_features, (tile, k, 0))
            ceiling = zero if n_clipped == 0 else weights[0] * limits.ceiling
            for k in range(n_clipped):  # how far flooring moves the chosen option's features
                raw = load(s.chosen_features, (tile, k, 0))
                above = where(chosen_power > ceiling, raw - (0.0 if k else limits.ceiling), zero)
                offset[k] = where(chosen_power < 0.0, raw - (0.0 if k else limits.floor), above)

            for k in range(n_weights):
                first[k] = zero
            for pair in range(n_pairs):
                second[pair] = zero
            for option in range(s.n_options):
                value = zero
                for k in range(n_weights):
                    x[k] = load(s.features, (tile, k, option, 0))
                for k in range(n_clipped):
                    value += weights[k] * (x[k] + load(s.chosen_features, (tile, k, 0)))
                for k in range(n_clipped):
                    floored = offset[k] - load(s.chosen_features, (tile, k, 0))
                    above = where(value > ceiling, floored + (0.0 if k else limits.ceiling), x[k] + offset[k])
                    x[k] = where(value < 0.0, floored + (0.0 if k else limits.floor), above)
                power = zero - shift
                for k in range(n_weights):
                    power += weights[k] * x[k]
                store(s.odds, (option, 0), min(max(power, _LEAST_POWER), _GREATEST_POWER))
                for k in range(n_clipped):
                    store(s.clipped, (k, option, 0), x[k])
            # In short loops, and two at a time, the processor has other work while each step finishes.
            for option in range(0, s.n_options, 2):
                following = min(option + 1, s.n_options - 1)
                left, right = exp2(load(s.odds, (option, 0))), exp2(load(s.odds, (following, 0)))
                store(s.odds, (option, 0), left)
                store(s.odds, (following, 0), right)
            for option in range(s.n_options):
                odds = load(s.odds, (option, 0)) * load(s.available, (mask, option, 0))
                odds_sum += odds
                if n_early < n_weights:
                    store(s.odds, (option, 0), odds)
                for k in range(n_early):
                    x[k] = (
                        load(s.clipped, (k, option, 0))
                        if k < n_clipped
                        else load(s.features, (tile, k, option, 0))
                    )
                    weighted = odds * x[k]
                    first[k] += weighted
                    for other in range(n_early):
                        if other <= k:
                            second[k * (k + 1) // 2 + other] += weighted * x[other]
            for k in range(n_early, n_weights):  # each further weight gets a loop of its own
                summed = zero
                for other in range(n_weights):
                    x[other] = zero
                for option in range(s.n_options):
                    weighted = load(s.odds, (option, 0)) * load(s.features, (tile, k, option, 0))
                    summed += weighted
                    for other in range(n_weights):
                        if other <= k:
                            x[other] += weighted * load(s.features, (tile, other, option, 0))
                first[k] = summed
                for other in range(n_weights):
                    if other <= k:
                        second[k * (k + 1) // 2 + other] = x[other]

            share = 1.0 / odds_sum
            p = share * (1 - lapse) + load(s.uniform, (tile, 0)) * lapse
            unlapsed = share * (1 - lapse) / p  # the chance that the choice came from the softmax
            if n_clipped:
                clipped = min(max(p, limits.least_probability), 1 - limits.least_probability)
                p, unlapsed = clipped, where(clipped == p, unlapsed, zero)
            store(s.by_choice, (tile, 0, 0), shift * (1 / LOG2_E) - log(p))
            for k in range(n_weights):
                first[k] *= share
                store(s.by_choice, (tile, 1 + k, 0), unlapsed * first[k])
                for other in range(n_weights):
                    if other <= k:
                        pair, product = k * (k + 1) // 2 + other, first[k] * first[other]
                        spread = unlapsed * (second[pair] * share - product)
                        exact = spread - unlapsed * (1.0 - unlapsed) * product
                        store(s.by_choice, (tile, 1 + n_weights + pair, 0), exact)
                        store(s.by_choice, (tile, 1 + n_weights + n_pairs + pair, 0), spread)
            block = load(s.block, (tile, 0))
            counts = where(block == held_out, zero, where(block < 0.0, zero, 1.0))
            for statistic in range(n_statistics):
                sums[statistic] += doubles(counts * load(s.by_choice, (tile, statistic, 0)))
        for statistic in range(n_statistics):
            s.totals[statistic] = total(sums[statistic])

    return Routine(softmax_pass, f"_{n_weights}_{n_clipped}")


@inner
def _pack_few(s: Softmax, output: int, k: int, is_first: bool) -> None:
    """One number at a time, which is quicker than turning a square that is nearly all padding."""
    outputs, chosen = s.chooser.outputs, s.chooser.chosen
    for tile in range(len(s.features)):
        for lane in range(LANES):
            row = np.uint64(s.rows[tile * LANES + lane])
            origin = _GRAIN - outputs[output, row, np.uint64(chosen[row])]
            s.chosen_features[tile, k, lane] = _GRAIN - origin
            for option in range(_FEW_OPTIONS):
                value = np.float32(outputs[output, row, option] + origin - _GRAIN)
                s.features[tile, k, option, lane] = (
                    value if is_first else value + s.features[tile, k, option, lane]
                )


@inner
def _pack_many(s: Softmax, output: int, k: int, is_first: bool) -> None:
    outputs, chosen = s.chooser.outputs, s.chooser.chosen
    square, origins = registers(LANES, singles(0.0)), registers(LANES, 0.0)
    for tile in range(len(s.features)):
        for lane in range(LANES):
            row = np.uint64(s.rows[tile * LANES + lane])
            origins[lane] = _GRAIN - outputs[output, row, np.uint64(chosen[row])]
            s.chosen_features[tile, k, lane] = _GRAIN - origins[lane]
        for first in range(0, s.features.shape[2], LANES):
            for lane in range(LANES):
                values = load(outputs, (output, s.rows[tile * LANES + lane], first))
                square[lane] = singles(values + origins[lane] - _GRAIN)
            transpose(square)
            for lane in range(LANES):
                index = (tile, k, first + lane, 0)
                store(s.features, index, square[lane] if is_first else square[lane] + load(s.features, index))


@inner
def pack_features(s: Softmax) -> None:
    """Copy the outputs that changed from the sources' layout, a row for each choice, to ours."""
    chooser = s.chooser
    for k in range(len(s.weights)):
        is_stale, is_first = False, True
        for part in range(len(s.merged_into)):
            is_stale |= s.merged_into[part] == k and chooser.is_new[chooser.output_of_weight[part]]
        for part in range(len(s.merged_into)):
            if is_stale and s.merged_into[part] == k:
                if s.n_options <= _FEW_OPTIONS:
                    _pack_few(s, chooser.output_of_weight[part], k, is_first)
                else:
                    _pack_many(s, chooser.output_of_weight[part], k, is_first)
                is_first = False
    for output in range(len(chooser.is_new)):
        chooser.is_new[output] = False


@inner
def sum_blocks(s: Softmax) -> None:
    """Add up the last pass's statistics within each block."""
    for block in range(len(s.by_block)):
        for statistic in range(len(s.totals)):
            s.by_block[block, statistic] = 0.0
    for tile in range(len(s.block)):
        blocks, last = load(s.block, (tile, 0)), -1.0
        for lane in range(min(LANES, s.n_choices - tile * LANES)):
            block = s.block[tile, lane]
            if block != last:  # a block's rows are consecutive
                last = block
                for statistic in range(len(s.totals)):
                    part = where(blocks == block, load(s.by_choice, (tile, statistic, 0)), 0.0)
                    s.by_block[int(block), statistic] += total(part)


def bind_softmax(likelihood: Likelihood, merged_into: np.ndarray) -> Softmax:
    run, chooser = likelihood.run, likelihood.chooser
    n_choices, n_options, n_weights = len(run.scored), run.masks.shape[1], merged_into.max(initial=-1) + 1
    n_tiles, n_statistics = padded(n_choices) // LANES, (n_weights + 1) ** 2
    rows, block = np.full(n_tiles * LANES, run.scored[-1]), np.full(n_tiles * LANES, _PADDING, np.float32)
    by_block = run.scored[np.argsort(run.block[run.scored], kind="stable")]  # as `sum_blocks` needs them
    rows[:n_choices], block[:n_choices] = by_block, run.block[by_block]
    masks = run.mask_of_row[rows].reshape(n_tiles, LANES)
    is_open = run.masks.all()
    available = aligned_zeros((1 if is_open else n_tiles, n_options, LANES), np.float32)
    available[:] = 1 if is_open else run.masks[masks].transpose(0, 2, 1)
    chooser.is_new[:] = True
    if likelihood.model.rule:
        from cogmaps.fitting.search.rule_pass import rule_pass as routine
    else:
        routine = _pass(int(n_weights), likelihood.model.clipping.n_weights)
    return Softmax(
        routine=routine.address,
        chooser=chooser,
        merged_into=merged_into,
        n_choices=n_choices,
        n_options=n_options,
        rows=rows,
        features=aligned_zeros((n_tiles, n_weights, padded(n_options), LANES), np.float32),
        chosen_features=np.zeros((n_tiles, n_weights, LANES), np.float32),
        available=available,
        uniform=chooser.uniform[masks].astype(np.float32),
        block=block.reshape(n_tiles, LANES),
        odds=aligned_zeros((n_options, LANES), np.float32),
        clipped=aligned_zeros((likelihood.model.clipping.n_weights, n_options, LANES), np.float32),
        weights=np.zeros(n_weights),
        by_choice=aligned_zeros((n_tiles, n_statistics, LANES), np.float32),
        by_block=np.zeros((len(run.folds), n_statistics)),
        totals=np.zeros(n_statistics),
    )
