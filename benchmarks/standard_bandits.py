"""The standard bandit models: their speed beside L-BFGS on a Python loop, and their optima beside DE's.

Run: python -m benchmarks.standard_bandits [speed] [optima] [--from DIR] [--fits N]
DIR holds hBayesDM's example files, from commons/extdata in its repository; without it, all people are
simulated. Times are CPU seconds on one thread, after compiling.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cogmaps
from benchmarks import plain_bandit
from benchmarks.runner import chosen_parts
from cogmaps.api.models import build_models
from cogmaps.data.trials import read_trials
from cogmaps.experiments import observed
from cogmaps.fitting.evolution import evolve
from cogmaps.fitting.individual import fit_run
from cogmaps.models.likelihood import Likelihood

TIMED = (
    "wsls",
    "rw",
    "rw+dual",
    "kalman",
    "rw+dual+decay",
    "rw+decay+kernel",
    "kalman+forget",
    "kalman+decay",
    "rw+dual+decay+initial",
    "rw+dual+kernel",
)
COMPARED = ("wsls", "rw+dual", "rw+decay", "rw+kernel", "kalman", "kalman+forget", "rw+dual+decay+kernel")
EXAMPLE_FILES = ("bandit2arm", "bandit4arm", "bandit4arm2", "igt", "prl")
N_PEOPLE, N_BY_LOOP = 100, 4


def simulated(count, **design):
    return cogmaps.read_trials(plain_bandit.simulated_people(count, **design), reward_range=(0, 1))


def example_file(folder, name):
    table = pd.read_csv(folder / f"{name}_exampleData.txt", sep="\t")
    reward = table["outcome"] if "outcome" in table else table["gain"] - table["loss"].abs()
    tidy = {"participant": table["subjID"], "trial": table.groupby("subjID").cumcount() + 1}
    tidy |= {"choice": table["choice"], "reward": reward}
    return cogmaps.read_trials(pd.DataFrame(tidy), reward_range=(reward.min(), reward.max()))


def speed():
    table = simulated(N_PEOPLE, seed=10)
    print(f"{N_PEOPLE} simulated people, 200 trials, two arms, five folds")
    for name in TIMED:
        cogmaps.fit(table[table["participant"] == table["participant"].iloc[0]], name, workers=1)
        started = time.process_time()
        results = cogmaps.fit(table, name, workers=1)
        seconds = time.process_time() - started
        print(f"{name:22} {len(results.models[0].free)} parameters {seconds:6.2f} s", flush=True)

    experiment, rng, gaps = observed(results.trials), np.random.default_rng(0), []
    started = time.process_time()
    for index in range(N_BY_LOOP):
        run = experiment.run(index)
        trials = pd.DataFrame({"choice": run.events.choice, "reward": run.events.reward + 0.5})
        theirs = plain_bandit.training_losses(trials, run.block, rng)
        ours = (each[each["participant"] == run.participant] for each in (results.fits, results.folds))
        gaps += list(np.concatenate([each["train_nll"] for each in ours]) - theirs)
    by_loop = (time.process_time() - started) * N_PEOPLE / N_BY_LOOP
    print(
        f"The last by ten-start L-BFGS on a Python loop, scaled up from {N_BY_LOOP} people: {by_loop:.0f} s, "
        f"{by_loop / seconds:.0f} times ours. Our loss minus its: {min(gaps):.3f} to {max(gaps):.3f}"
    )


def gap_to_evolution(experiment, name, index, rng):
    """Our training loss minus DE's, with one fold held out or none, as drawn."""
    (model,), run = build_models(experiment, name), experiment.run(index % len(experiment.keys))
    (fit,), likelihood = fit_run(run, [model]), Likelihood(model, run)
    row = int(rng.integers(len(fit.points)))
    theirs = evolve(likelihood, row - 1 if row else None, rng, tol=1e-3, polish=False)
    is_trained = np.arange(len(run.folds)) != row - 1
    return fit.train_nll[row] - likelihood.block_losses(theirs)[0, is_trained].sum()


def optima(folder, n_fits):
    groups = {
        "simulated": [simulated(n_fits // 2, n_arms=arms, seed=arms + 10) for arms in (2, 4)],
        "near-greedy": [simulated(n_fits, n_arms=3, temperatures=(0.015, 0.06), lapse=0.04, seed=13)],
    }
    if folder:
        groups["hBayesDM"] = [example_file(folder, name) for name in EXAMPLE_FILES]
    rng, rows = np.random.default_rng(0), []
    for group, tables in groups.items():
        experiments = [observed(read_trials(table)) for table in tables]
        for name in COMPARED:
            for fit in range(n_fits):
                index, which = divmod(fit, len(experiments))
                rows.append((group, name, gap_to_evolution(experiments[which], name, index, rng)))
    gaps = pd.DataFrame(rows, columns=["people", "model", "gap"])
    gaps = gaps.assign(ours_worse=gaps["gap"] > 0.1, de_worse=gaps["gap"] < -0.1)
    print("Fits in which one search's training loss is more than 0.1 nats above the other's")
    for key in ("model", "people"):
        counts = {name: (name, "sum") for name in ("ours_worse", "de_worse")}
        print(
            gaps.groupby(key, sort=False).agg(fits=("gap", "size"), **counts, worst=("gap", "max")).round(3)
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--from", dest="folder", type=Path)
    parser.add_argument("--fits", type=int, default=30, help="for each model and kind of people")
    chosen, given = chosen_parts(__doc__, ("speed", "optima"), parser)
    logging.getLogger("cogmaps").setLevel("ERROR")
    if "speed" in chosen:
        speed()
    if "optima" in chosen:
        optima(given.folder, given.fits)
