"""Running the chains in stages until they have settled, and then a short chain without each fold."""

import base64
import io
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from cogmaps.fitting.checkpoint import Checkpoint
from cogmaps.fitting.hierarchical.chains import LONG_SWEEPS, Chains
from cogmaps.fitting.hierarchical.folds import fold_medians
from cogmaps.fitting.hierarchical.group_model import GroupModel, Level
from cogmaps.fitting.hierarchical.scoring import Scorer
from cogmaps.fitting.hierarchical.settling import has_settled
from cogmaps.fitting.hierarchical.start import first_state
from cogmaps.fitting.hierarchical.tuning import Lessons
from cogmaps.models.likelihood import Likelihood
from cogmaps.progress import log
from cogmaps.seeds import stream

MAX_SWEEPS, LEAST_SWEEPS = 4000, 50
_WARM_UP, _WARM_UP_SHARE = 24, 1 / 8  # sweeps, or that share of them all if it is more
_KEPT_IN_A_STAGE = 25  # draws of everyone's values, from each chain
_REMEMBERED = 399  # of those draws, for tuning
_FEW_RUNS = 64  # up to here, eight chains cost little more than four
_FOLDS_AT_ONCE = 10
_LEAST_FOLD_SWEEPS = (28, 140)  # with many runs, whose errors cancel, and with few


@dataclass(frozen=True)
class SamplingStage:
    """`(n_chains, n_sweeps, n_unknowns)` draws of the level, some of everyone's values, and their last."""

    level_draws: np.ndarray
    latent_draws: np.ndarray
    latent: np.ndarray
    lessons: Lessons
    fold_medians: np.ndarray | None = None  # only the last stage has them

    def packed(self) -> str:
        arrays: dict[str, Any] = {
            name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        np.savez(buffer := io.BytesIO(), **arrays, **vars(self.lessons))
        return base64.b64encode(buffer.getvalue()).decode()

    @classmethod
    def unpacked(cls, text: str) -> "SamplingStage":
        arrays = dict(np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))
        lessons = Lessons(*(arrays.pop(field.name) for field in fields(Lessons)))
        return cls(lessons=lessons, **arrays)


class Posterior(NamedTuple):
    """Draws after the warm-up, and `(n_folds, n_people, n_entries)` medians without each fold."""

    level_draws: np.ndarray  # (n_chains, n_draws, n_unknowns)
    latent_draws: np.ndarray  # (n_kept, n_people, n_entries)
    fold_medians: np.ndarray
    n_sweeps: int


@dataclass(frozen=True)
class Sampler:
    """
    Attributes:
        identity: It names the random streams, after the seed.
        show: It is told how many sweeps have been made, now and then.
    """

    model: GroupModel
    likelihoods: Sequence[Likelihood]
    identity: tuple[int, str]
    max_sweeps: int
    threads: Executor
    n_threads: int
    show: Callable[[str], None]

    def sample(self, peaks: np.ndarray, checkpoint: Checkpoint | None) -> Posterior:
        """Chains start around `peaks`, the separate latent estimates: `(1 + n_folds, n_runs, n_free)`."""
        saved, stages = checkpoint.load() if checkpoint else {}, list[SamplingStage]()
        while len(stages) in saved:
            stages.append(saved[len(stages)])
        if stages:
            log.info("Sampling %s: resuming after %d sweeps.", self.identity[1], _count(stages))
        scorer = self._scorer(np.full(8 if self._is_small else 4, -1))
        while not (stages and stages[-1].fold_medians is not None):
            stages.append(self._next_stage(stages, scorer, peaks))
            if checkpoint:
                checkpoint.add({len(stages) - 1: stages[-1].packed()})
        assert stages[-1].fold_medians is not None
        latent = np.concatenate([stage.latent_draws for stage in _after_warm_up(stages)])
        return Posterior(
            _level_draws(_after_warm_up(stages)), latent, stages[-1].fold_medians, _count(stages)
        )

    @property
    def _is_small(self) -> bool:
        return len(self.likelihoods) <= _FEW_RUNS

    def _scorer(self, held_out: np.ndarray) -> Scorer:
        return Scorer(self.likelihoods, self.model.run, held_out, self.threads, self.n_threads)

    def _next_stage(self, stages: list[SamplingStage], scorer: Scorer, peaks: np.ndarray) -> SamplingStage:
        model, done, rng = self.model, _count(stages), stream(*self.identity, "pool", len(stages))
        if stages:
            level = Level(model, stages[-1].level_draws[:, -1])
            latent, lessons = stages[-1].latent, stages[-1].lessons
            kept = np.concatenate([stage.latent_draws for stage in stages[len(stages) // 3 :]])
            kept = kept[np.linspace(0, len(kept) - 1, min(len(kept), _REMEMBERED)).astype(int)].astype(float)
            tuning = lessons.tuning(model, _level_draws(stages)[:, done // 3 :], kept)
        else:
            level, latent = first_state(model, peaks[0], np.linspace(0.4, 1, scorer.n_chains))
            lessons = Lessons.first(model)
            tuning = lessons.first_tuning()
        chains = Chains(level, latent, tuning, scorer, rng)
        length = self._stage_length(done, chains)
        level_draws, latent_draws = [], []
        for sweep in range(length):
            chains.sweep(done + sweep)
            level_draws.append(chains.level.unknowns)
            if sweep % -(-length // _KEPT_IN_A_STAGE) == 0:
                latent_draws.append(chains.latent.astype(np.float32))
            self.show(f"sweep {done + sweep + 1:,}")
        scorer.check()
        stage = SamplingStage(
            np.stack(level_draws, 1),
            np.concatenate(latent_draws),
            chains.latent,
            lessons.after(chains, length),
        )
        done, draws = done + length, _level_draws(_after_warm_up([*stages, stage]))
        if done < self.max_sweeps and (done < LEAST_SWEEPS or not has_settled(model, draws, done)):
            return stage
        medians = self._fold_medians(chains, peaks[1:], max(done // 8, _LEAST_FOLD_SWEEPS[self._is_small]))
        return replace(stage, fold_medians=medians)

    def _stage_length(self, done: int, chains: Chains) -> int:
        """Early stages are short, since tuning gains most then. Each has enough attempts to fit the sites."""
        n_free = self.model.shape[2]
        per_sweep = len(chains.latent) * (1.5 if chains.tuning.sweeps is LONG_SWEEPS else 1)
        least = max((n_free + 1) * (n_free + 2) * (1.5 if done < _WARM_UP else 3) / per_sweep, 4)
        wanted = min(max(least, min(done, 16), done / 6), 250)
        return round(wanted if done + wanted + least < self.max_sweeps else max(self.max_sweeps - done, 4))

    def _fold_medians(self, finished: Chains, peaks: np.ndarray, n_sweeps: int) -> np.ndarray:
        rng, medians = stream(*self.identity, "folds"), [np.zeros((0, *finished.latent.shape[1:]))]
        for first in range(0, len(peaks), _FOLDS_AT_ONCE):
            folds = np.arange(first, min(first + _FOLDS_AT_ONCE, len(peaks)))

            def show(text: str, folds: np.ndarray = folds) -> None:
                self.show(f"folds {folds[0] + 1} to {folds[-1] + 1}, {text}")

            medians.append(fold_medians(finished, self._scorer(folds), peaks[folds], n_sweeps, rng, show))
        return np.concatenate(medians)


def _count(stages: Sequence[SamplingStage]) -> int:
    return sum(stage.level_draws.shape[1] for stage in stages)


def _level_draws(stages: Sequence[SamplingStage]) -> np.ndarray:
    return np.concatenate([stage.level_draws for stage in stages], axis=1)


def _after_warm_up(stages: Sequence[SamplingStage]) -> Sequence[SamplingStage]:
    """The last stage at least."""
    ends = np.cumsum([stage.level_draws.shape[1] for stage in stages])
    last_of_warm_up = int(np.searchsorted(ends, max(_WARM_UP, _WARM_UP_SHARE * ends[-1])))
    return stages[min(last_of_warm_up + 1, len(stages) - 1) :]
