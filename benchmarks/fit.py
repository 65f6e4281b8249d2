"""Speed and quality of bandit fits on Wu et al. 2020, beside SciPy's differential evolution."""

import argparse
import os
import tempfile
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads: one thread for all

import numpy as np
from scipy.optimize import differential_evolution

import cogmaps
from benchmarks.floor import bare_passes
from benchmarks.numpy_likelihood import NumpyLikelihood
from benchmarks.runner import chosen_parts, command
from cogmaps.api.models import build_models
from cogmaps.data import wu2020
from cogmaps.data.trials import read_trials
from cogmaps.experiments import observed
from cogmaps.fitting.evolution import evolve
from cogmaps.fitting.individual import RunFit, fit_run
from cogmaps.fitting.search import find_optima
from cogmaps.models.likelihood import Likelihood

PAIR = "gp,bmt"
NEW_MODELS = (
    "gp-shepard,gp-exponential,gp-matern32,gp-matern52,gp-diffusion,gp-sr,knn,dnn,rw,gp+ard,gp+forget,"
    "gp+initial,rw+initial,"
    "gp+repeat+near+start,bmt+forget+repeat,gp-diffusion+repeat+near+start+noise+initial+forget"
)


def seconds(work, repeats=3):
    """The least wall time of a few calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def gaps_line(gaps):
    gaps = np.array(gaps)
    return (
        f"within 0.01 nats {np.mean(gaps <= 0.01):.2%}, within 0.1 {np.mean(gaps <= 0.1):.2%}, "
        f"worst {max(gaps.max(), 0):.3f} (of {gaps.size})"
    )


class Benchmark:
    def __init__(self, source, folder, n_folds):
        wu2020.load(source).write(folder)
        self.folder, self.table, self.n_folds = folder, folder / "trials.csv", n_folds
        self.trials = read_trials(self.table)
        self.experiment = observed(self.trials)
        self.runs = [self.experiment.run(index) for index in range(len(self.experiment.keys))]
        self.baseline = None

    def fit_seconds(self, models, workers=1, trials=None, repeats=3):
        trials = trials or self.trials
        fit_run(observed(trials).run(0), build_models(observed(trials), models))  # loads the compiled code
        return seconds(lambda: cogmaps.fit(trials, models, workers=workers), repeats)

    def sample(self, count):
        rng = np.random.default_rng(0)
        return [(self.runs[rng.integers(len(self.runs))], int(rng.integers(9))) for _ in range(count)]

    def speed(self):
        """Differential evolution has SciPy's default settings; its time is extrapolated from a sample."""
        totals, gaps = {"NumPy": 0.0, "compiled": 0.0}, {"ours": [], "NumPy": [], "compiled": []}
        for model in build_models(self.experiment, PAIR):
            for seed, (run, fold) in enumerate(self.sample(self.n_folds)):
                likelihood, is_kept = Likelihood(model, run), np.arange(9) != fold
                choices, rewards = (a.reshape(9, 20)[is_kept] for a in (run.events.choice, run.events.reward))
                plain = NumpyLikelihood(model.name, self.trials.spaces[0].features, choices, rewards)
                losses = {"ours": fit_run(run, [model])[0].train_nll[1 + fold]}
                started = time.perf_counter()
                found = differential_evolution(plain, [(-5, 5)] * 3, rng=seed)
                totals["NumPy"] += time.perf_counter() - started
                started = time.perf_counter()
                point = evolve(likelihood, fold, np.random.default_rng(seed))
                totals["compiled"] += time.perf_counter() - started
                losses["NumPy"] = likelihood.block_losses(model.points_at(found.x))[0, is_kept].sum()
                losses["compiled"] = likelihood.block_losses(point)[0, is_kept].sum()
                assert abs(losses["NumPy"] - found.fun) < 1e-4, "the baseline computes another likelihood"
                for name, loss in losses.items():
                    gaps[name].append(loss - min(losses.values()))
        one, two = self.fit_seconds(PAIR), self.fit_seconds(PAIR, workers=2)
        print(f"ours, one thread: {one:.2f} s; above the best of the three: {gaps_line(gaps['ours'])}")
        for name, total in totals.items():
            whole = total / self.n_folds * 9 * len(self.runs)
            print(f"DE, {name}: {whole:.0f} s, {whole / one:.0f} times ours; {gaps_line(gaps[name])}")
        self.baseline = totals["NumPy"] / self.n_folds * 9 * len(self.runs)
        same = cogmaps.fit(self.trials, PAIR, workers=1).folds.equals(
            cogmaps.fit(self.trials, PAIR, workers=2).folds
        )
        print(f"two workers: {two:.2f} s, {one / two:.2f} times one; identical numbers: {same}")

    def floor(self):
        """One belief pass and one softmax pass at each scan point."""
        models = build_models(self.experiment, PAIR)
        least = sum(seconds(bare_passes(model, run)) for model in models for run in self.runs)
        ours = self.fit_seconds(PAIR)
        print(f"floor: {least:.2f} s; the fit takes {ours / least:.1f} times that")

    def process(self):
        """The whole process, start-up included."""
        fit = ("fit", self.table, "--models", PAIR, "--no-report", "--out", self.folder / "out")
        one, two = (min(command(*fit, "--workers", count) for _ in range(3)).wall for count in (1, 2))
        ratio = f", {self.baseline / one:.0f} times as fast as DE on NumPy" if self.baseline else ""
        print(f"fit --no-report, one worker: {one:.2f} s{ratio}; two workers: {two:.2f} s")

    def models(self):
        plain = self.fit_seconds("gp")
        for name in ("gp+repeat+near+start", "gp-shepard"):
            took = self.fit_seconds(name, repeats=2)
            print(f"{name}: {took:.2f} s, {took / plain:.1f} times gp ({plain:.2f} s)")

    def grids(self):
        for side, n_trials in ((8, 25), (15, 25), (30, 25), (30, 50), (30, 100)):
            trials = read_trials(
                cogmaps.simulate(participants=4, rounds=5, trials=n_trials, grid=(side, side))
            )
            took = self.fit_seconds("gp", trials=trials) / 4
            unit = 1e9 * took / (side**2 * n_trials**2)
            print(
                f"{side}x{side}, 5 rounds of {n_trials}: {took:.3f} s each, {unit:.0f} ns / option trials^2"
            )

    def quality(self):
        """Against eight times the scan points and more starts; and against differential evolution."""
        for model in build_models(self.experiment, PAIR):
            gaps = []
            for run in self.runs:
                likelihood = Likelihood(model, run)
                ours, dense = (
                    RunFit.at(likelihood, find_optima(likelihood, effort=e)).train_nll for e in (1, 8)
                )
                gaps.extend((ours - dense)[1:])
            print(f"{model.name} against the dense search: {gaps_line(gaps)}")
        for model in build_models(self.experiment, NEW_MODELS):
            gaps = []
            for seed, (run, fold) in enumerate(self.sample(self.n_folds)):
                likelihood = Likelihood(model, run)
                point = evolve(likelihood, fold, np.random.default_rng(seed), tol=1e-3)
                theirs = likelihood.block_losses(point)[0, np.arange(9) != fold].sum()
                gaps.append(fit_run(run, [model])[0].train_nll[1 + fold] - theirs)
            print(f"{model.name} against DE: {gaps_line(gaps)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--from", dest="source", type=Path, help="the authors' files; downloaded by default")
    parser.add_argument("--folds", type=int, default=100, help="folds sampled for differential evolution")
    parts, given = chosen_parts(__doc__, ("speed", "floor", "process", "models", "grids", "quality"), parser)
    cogmaps.progress.log.setLevel("ERROR")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(given.source, Path(scratch), given.folds)
        for part in parts:
            print(f"== {part}", flush=True)
            getattr(benchmark, part)()
