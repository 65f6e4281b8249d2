"""The Gaussian process learner, updated by one column of its Cholesky factor for each observation.

It is the one learner that is a fused loop, since it dominates the commonest fit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cogmaps.compiled.bundles import Floats, Floats2, Ints, Ints2, aligned_zeros, opener
from cogmaps.compiled.elementary import sqrt
from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import LANES, load, store
from cogmaps.compiled.program import Program
from cogmaps.compiled.routines import Call, Routine
from cogmaps.errors import InputError
from cogmaps.models.bandit.covariances import Covariance, bind_covariance, ensure_row, prepare
from cogmaps.models.bandit.events import BanditEvents, BanditRows
from cogmaps.models.bandit.loops import KernelSource
from cogmaps.models.model import ChoiceRows, Source
from cogmaps.models.parameters import Parameter
from cogmaps.models.trial_columns import Split

MOST_OBSERVATIONS = 10_000  # in a round, since the time grows with their square
NOISE_VARIANCE = Parameter(
    "noise_variance",
    1e-6,
    10,
    log=True,
    default=1e-4,
    fixed=True,
    landmarks=(1e-5, 1e-4, 3e-4, *np.geomspace(1e-3, 10, 14)),
    domain=(1e-10, 1e8),
)
# On a log scale, since even 1e-4 adds as much variance as the default noise does.
FORGETTING = Parameter(
    "forgetting",
    1e-7,
    1,
    log=True,
    default=0.0,
    fixed=True,
    landmarks=(1e-6, 1e-5, 1e-4, 3e-4, 1e-3, *np.linspace(0.05, 1, 14) ** 2),
    domain=(0, 1),
)


class _Posterior(BanditRows):
    """The posterior covariance is the prior's minus `factor[:n].T @ diag(fading[:n]) @ factor[:n]`."""

    prior: Covariance
    values: Floats  # the kernel's parameters, noise_variance, forgetting and initial_value
    slots: Floats  # the model's values, from which each round takes those
    slot_of: Ints2  # (n_rows, n_values); one row if no parameter is split
    setting: Ints  # for each row, a number that stands for its space and the columns that the kernel reads
    midpoint: float
    span: float
    factor: Floats2  # (most observations in a round, width)
    fading: Floats  # how much of each observation's effect is not yet forgotten
    loadings: Floats  # scratch, for each observation
    n_observations: Ints  # (1,)
    mean: Floats  # (width,) measured from the initial value
    variance: Floats  # (width,) of the latent function


_open_posterior = opener(_Posterior)


@inner
def _observe(gp: _Posterior, row: int, option: int, reward: float, origin: float, kept: float) -> None:
    """Write the belief for `row` after one more observation, and then forget all but the share `kept`."""
    noise, count = gp.values[-3], gp.n_observations[0]
    scale = 1 / math.sqrt(max(gp.variance[option], 0.0) + noise)
    surprise = (reward - origin - gp.mean[option]) * scale
    ensure_row(gp.prior, gp.space[row], option)
    for earlier in range(count):
        gp.loadings[earlier] = gp.fading[earlier] * gp.factor[earlier, np.uint64(option)]
        gp.fading[earlier] *= kept * kept
    for tile in range(0, len(gp.variance), LANES):
        column = load(gp.prior.rows, (option, tile))
        for earlier in range(count):
            column -= gp.loadings[earlier] * load(gp.factor, (earlier, tile))
        column *= scale
        store(gp.factor, (count, tile), column)
        mean = load(gp.mean, tile) + surprise * column
        variance = load(gp.variance, tile) - column * column
        if kept < 1:  # the function drifts towards a fresh draw from the prior
            mean *= kept
            variance += (load(gp.prior.diagonal, tile) - variance) * (1 - kept * kept)
        store(gp.mean, tile, mean)
        store(gp.variance, tile, variance)
        store(gp.out, (0, row, tile), mean + origin)
        store(gp.out, (1, row, tile), sqrt(max(variance, 0.0) + noise))
    gp.fading[count], gp.n_observations[0] = kept * kept, count + 1


@Routine
def _fill(address: int, start: int, stop: int) -> None:
    gp = _open_posterior(address)
    for row in range(start, stop):
        if gp.round_start[row]:
            for index in range(len(gp.values)):
                gp.values[index] = gp.slots[gp.slot_of[min(row, len(gp.slot_of) - 1), index]]
        origin = (gp.values[-1] - gp.midpoint) / gp.span
        if gp.round_start[row]:
            prepare(gp.prior, gp.space[row], row, gp.setting[row])
            gp.n_observations[0] = 0
            for tile in range(0, len(gp.variance), LANES):
                store(gp.mean, tile, 0.0)
                store(gp.variance, tile, load(gp.prior.diagonal, tile))
                store(gp.out, (0, row, tile), origin)
                store(gp.out, (1, row, tile), sqrt(load(gp.prior.diagonal, tile) + gp.values[-3]))
            continue
        count = gp.n_observations[0]
        for place in range(gp.unchosen.shape[1]):
            if not math.isnan(gp.unchosen[row - 1, place]):
                _observe(gp, row, gp.offered[row - 1, place], gp.unchosen[row - 1, place], origin, 1.0)
        option, reward = gp.choice[row - 1], gp.reward[row - 1]
        if option >= 0 and not math.isnan(reward):
            _observe(gp, row, option, reward, origin, 1 - gp.values[-2])
        elif gp.n_observations[0] == count:
            for tile in range(0, len(gp.variance), LANES):
                store(gp.out, (0, row, tile), load(gp.out, (0, row - 1, tile)))
                store(gp.out, (1, row, tile), load(gp.out, (1, row - 1, tile)))


def _most_observations(events: BanditEvents) -> int:
    most = events.longest_round * max(events.unchosen.shape[1], 1)
    if most > MOST_OBSERVATIONS:
        raise InputError(
            f"With feedback on unchosen options a round has up to {most:,} rewards, and a Gaussian process "
            f"takes {MOST_OBSERVATIONS:,}; choose another model."
        )
    return most


@dataclass(frozen=True)
class GaussianProcess(Source):
    """Posterior mean and predictive SD (noise included), under a prior whose mean is `initial_value`.

    Attributes:
        shape: The covariance function, a `Shape`.
        kernel_parameters: Its parameters; Shepard's exponent comes last.
        kernel: A user's covariance function.
        splits: Of its parameters, by columns that hold for a whole round.
    """

    shape: int
    kernel_parameters: tuple[Parameter, ...]
    initial_value: Parameter
    reward_range: tuple[float, float]
    kernel: KernelSource | None = None
    splits: Mapping[str, Split] = field(default_factory=dict)
    outputs = ("mean", "sd")

    @cached_property
    def _unsplit(self) -> tuple[Parameter, ...]:
        return (*self.kernel_parameters, NOISE_VARIANCE, FORGETTING, self.initial_value)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:  # type: ignore[override]
        return tuple(
            level
            for p in self._unsplit
            for level in (self.splits[p.name].levels_of(p) if p.name in self.splits else (p,))
        )

    @property
    def columns(self) -> dict[str, bool]:
        read = self.kernel.read if self.kernel else ()
        return dict.fromkeys([*read, *(split.column for split in self.splits.values())], True)

    def split(self, splits: Mapping[str, Split]) -> "GaussianProcess":
        return replace(self, splits={p.name: splits[p.name] for p in self._unsplit if p.name in splits})

    def _slot_of(self, events: BanditEvents) -> np.ndarray:
        if not self.splits:
            return np.arange(len(self._unsplit))[None]
        slot_of, first = np.zeros((len(events.space), len(self._unsplit)), np.int64), 0
        for index, split in enumerate(self.splits.get(parameter.name) for parameter in self._unsplit):
            slot_of[:, index] = first + (split.level_of_row(events.columns) if split else 0)
            first += len(split.labels) if split else 1
        return slot_of

    def _setting(self, events: BanditEvents) -> np.ndarray:
        if not (self.kernel and self.kernel.read) or events.columns.is_made_up:
            return events.space
        rows = np.column_stack([events.space, *(events.columns[name] for name in self.kernel.read)])
        return np.unique(rows, axis=0, return_inverse=True)[1].ravel()

    @property
    def program(self) -> Program | None:  # type: ignore[override]
        return self.kernel.program if self.kernel else None

    def bind(self, run: ChoiceRows, values: np.ndarray, out: np.ndarray) -> Call:
        width, (low, high) = out.shape[2], self.reward_range
        slots, values = values, np.zeros(len(self._unsplit))
        prior = bind_covariance(self.shape, run.events.spaces, values[:-3])
        most = _most_observations(run.events)
        posterior = _Posterior(
            run.events,
            values=values,
            slots=slots,
            slot_of=self._slot_of(run.events),
            setting=self._setting(run.events),
            out=out,
            prior=prior,
            midpoint=(low + high) / 2,
            span=high - low,
            factor=aligned_zeros((most, width)),
            fading=np.zeros(most),
            loadings=np.zeros(most),
            n_observations=np.zeros(1, dtype=np.int64),
            mean=aligned_zeros((width,)),
            variance=aligned_zeros((width,)),
        )
        if self.kernel is None:
            return Call(_fill, posterior)
        kernel = self.kernel.bind(run, values[:-3], prior.rows)
        prior.kernel[:] = kernel.addresses
        return Call(_fill, posterior, lambda: kernel.check())  # the closure keeps the kernel's memory
