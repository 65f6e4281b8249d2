"""The choice rules: speed and optima of `rw+ddm`, what times add, model recovery, and Wu et al. (2020).

Run as `python -m benchmarks.choice_rules [PART ...]`. Times are CPU seconds on one thread, after compiling.
"""

import argparse
import logging
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import expit

import cogmaps
from benchmarks.runner import chosen_parts
from cogmaps.api.models import build_models
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.data.wu2020 import load
from cogmaps.experiments import observed
from cogmaps.fitting.comparison import comparison_table
from cogmaps.fitting.folds import training_losses
from cogmaps.fitting.search import find_optima
from cogmaps.fitting.steps import find_optima_on_steps
from cogmaps.models.likelihood import Likelihood
from tests.choice_reference import play_diffusions

PEOPLE, TRIALS, STARTS, FOLDS = 100, 300, 10, 5
DESIGN = {"reward_range": (0, 1), "workers": 1}
RANGES = {
    "learning_rate": (0.1, 0.7),
    "temperature": (0.15, 0.6),
    "boundary": (0.8, 2.2),
    "non_decision_time": (0.15, 0.6),
}
LAPSE, CONTAMINANTS = 0.00064, 0.02
# Of the learning rate, the log temperature, the log boundary and the non-decision time, as in cogmaps.
BOUNDS = [(0, 1), (-5, 5), (np.log(0.1), np.log(10)), (0, 3)]


class OwnSoftmax(cogmaps.ChoiceRule):
    parameters = (cogmaps.Parameter("temperature", 0.01, 5, log=True), cogmaps.Parameter("bonus", -1, 1))

    def log_probabilities(self, values, sd, params):
        logits = (values + params["bonus"] * sd) / params["temperature"]
        logits -= logits.max()
        return logits - np.log(np.exp(logits).sum())


def simulated(stray_share: float = 0.0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People's true values, and their trials from a walk in small steps that shares no code with cogmaps."""
    rng, people = np.random.default_rng(7), [f"simulated-{number:03}" for number in range(PEOPLE)]
    truth = pd.DataFrame({name: rng.uniform(*ends, PEOPLE) for name, ends in RANGES.items()}, people)
    table = play_diffusions(truth, TRIALS, rng)
    is_stray = rng.random(len(table)) < stray_share
    return truth, table.assign(rt=table["rt"].mask(is_stray, rng.uniform(0, 4, len(table))))


def numpy_losses(x: np.ndarray, choice: np.ndarray, reward: np.ndarray, rt: np.ndarray) -> np.ndarray:
    """The joint loss of each trial but the first, with no loop over trials."""
    rate, temperature, boundary, delay = x[0], np.exp(x[1]), np.exp(x[2]), x[3]
    values = []
    for arm in (0, 1):
        learned = lfilter([rate], [1, rate - 1], reward[choice == arm] - 0.5)
        values.append(np.append(0, learned)[np.cumsum(choice == arm)[:-1]])
    lead = np.where(choice[1:] == 0, 1, -1) * (values[0] - values[1]) / temperature
    t = np.maximum(rt[1:] - delay, 1e-9) / boundary**2
    images, waves = 0.5 + 2 * np.arange(-2, 2)[:, None], np.array([[1], [3], [5]])
    early = (images * np.exp(-(images**2) / (2 * t))).sum(axis=0) / np.sqrt(2 * np.pi * t**3)
    late = np.pi * (waves * np.sin(waves * np.pi / 2) * np.exp(-((waves * np.pi) ** 2) * t / 2)).sum(axis=0)
    density = np.where(t < 0.25, early, late) * np.exp(lead / 2 - lead**2 * t / 2) / boundary**2
    uniform = 1 / rt[1:].max()
    joint = (1 - CONTAMINANTS) * density + CONTAMINANTS * expit(lead) * uniform
    return -np.log((1 - LAPSE) * joint + LAPSE * uniform / 2)


def lab_script(trials: pd.DataFrame, rng: np.random.Generator) -> list[float]:
    """The least loss on all trials and without each fold, by L-BFGS-B from ten plausible starts."""
    data = [trials[name].to_numpy() for name in ("choice", "reward", "rt")]
    block = np.arange(TRIALS - 1) * FOLDS // (TRIALS - 1)
    low, high = [0, -3, -0.5, 0], [1, 1, 1, np.quantile(data[2], 0.1)]
    return [
        min(
            minimize(
                lambda x, is_trained: numpy_losses(x, *data) @ is_trained,
                rng.uniform(low, high),
                (block != held_out,),
                "L-BFGS-B",
                bounds=BOUNDS,
            ).fun
            for _ in range(STARTS)
        )
        for held_out in range(-1, FOLDS)
    ]


def speed(options: argparse.Namespace) -> None:
    _, table = simulated(stray_share=0.02)
    cogmaps.fit(table[table["participant"] == "simulated-000"], "rw+ddm", **DESIGN)
    started = time.process_time()
    results = cogmaps.fit(table, "rw+ddm", **DESIGN)
    ours, rng, gaps = time.process_time() - started, np.random.default_rng(0), []
    print(f"rw+ddm, {PEOPLE} people x {TRIALS} trials, with cross-validation: {ours:.2f} s")
    both, started = pd.concat([results.fits, results.folds]), time.process_time()
    for person, trials in list(table.groupby("participant"))[: options.slow]:
        gaps += [both.loc[both["participant"] == person, "joint_train_nll"] - lab_script(trials, rng)]
    theirs, gap = (time.process_time() - started) * PEOPLE / options.slow, np.concatenate(gaps)
    print(f"  L-BFGS-B on NumPy, from {options.slow} people: {theirs:.0f} s, {theirs / ours:.0f} times ours")
    print(
        f"  Our loss minus theirs in {len(gap)} fits: {gap.min():.3f} to {gap.max():.4f} nats; "
        f"{(gap > 0.01).sum()} worse and {(gap < -0.01).sum()} better by 0.01"
    )


def parameters(options: argparse.Namespace) -> None:
    for stray_share in (0.0, 0.02):
        truth, table = simulated(stray_share)
        fits = cogmaps.fit(table, ["rw", "rw+ddm"], **DESIGN).fits.set_index(["model", "participant"])
        errors = (fits.loc["rw+ddm", truth.columns] / truth - 1).abs().median()
        print(f"With {stray_share:.0%} stray times, median errors:", errors.map("{:.1%}".format).to_dict())
        for model in ("rw", "rw+ddm"):
            found, true = fits.loc[model, "learning_rate"], truth["learning_rate"]
            error, rmse = (found - true).abs().median(), np.sqrt(((found - true) ** 2).mean())
            print(f"  learning_rate, {model}: median error {error:.3f}, RMSE {rmse:.3f}")


def hierarchical(options: argparse.Namespace) -> None:
    truth, table = simulated()
    started = time.process_time()
    fits = cogmaps.fit(table, "rw+ddm", hierarchical=True, **DESIGN).fits.set_index("participant")
    print(f"rw+ddm, hierarchical: {time.process_time() - started:.1f} s")
    for name, true in truth.items():
        error, covered = (
            (fits[name] / true - 1).abs().median(),
            true.between(fits[f"{name}_low"], fits[f"{name}_high"]),
        )
        print(f"  {name}: median error {error:.1%}, 95% intervals cover {covered.mean():.0%}")


def models(options: argparse.Namespace) -> None:
    medians = {"error_sd": 0.5, "temperature": 0.1, "thompson_scale": 0.2, "exploration_bonus": 0.05}
    found = cogmaps.recover(
        "bmt,bmt+thompson,bmt+epsilon",
        medians,
        spreads={"exploration_bonus": 0.03},
        **{
            "arms": 4,
            "rounds": 30,
            "trials": 10,
            "noise_sd": 10,
            "participants": 100,
            "seed": 1,
            "workers": 1,
        },
    )
    print(found.tables["model_recovery"].pivot(index="simulated", columns="best", values="confusion"))


def costs(options: argparse.Namespace) -> None:
    bandit = cogmaps.simulate("bmt+thompson", arms=4, rounds=30, trials=10, noise_sd=10, participants=20)
    two_step = cogmaps.simulate("hybrid+ddm", task="two-step", participants=20)
    jobs = [(bandit, model) for model in ("bmt", "bmt+thompson", "bmt+epsilon", "bmt" + OwnSoftmax())]
    for table, model in (*jobs, (two_step, "hybrid"), (two_step, "hybrid+ddm")):
        cogmaps.fit(table[table["participant"] == "simulated-1"], model, workers=1)
        started = time.process_time()
        name = cogmaps.fit(table, model, workers=1).models[0].name
        print(f"{name}: {(time.process_time() - started) / 20 * 1000:.0f} ms a person")


def steps(options: argparse.Namespace) -> None:
    """How far a greedy fit lies above one that also starts from a scan of four times the points."""
    design = TableOptions(grid="8x8", reward_range=(0, 100))
    experiment = observed(read_trials(load(options.data / "wu2020" / "data").trials, design))
    for model in build_models(experiment, "bmt+epsilon,gp+epsilon"):
        gaps = []
        for index in range(0, len(experiment.keys), 13):
            likelihood = Likelihood(model, experiment.run(index))
            ours, closer = (
                training_losses(
                    likelihood, find_optima_on_steps(likelihood, cross_validate=True, known=known)
                )
                for known in (None, find_optima(likelihood, effort=12))
            )
            gaps += np.maximum(ours - closer, 0).tolist()
        print(f"{model.name}, {len(gaps)} fits: {np.mean(gaps):.2f} nats on average, at most {max(gaps):.1f}")


def wu2020(options: argparse.Namespace) -> None:
    trials, fits = load(options.data / "wu2020" / "data").trials, []
    for model in ("gp", "gp+thompson", "gp+epsilon"):
        cogmaps.fit(cogmaps.simulate(model, participants=1, rounds=2), model)
        started = time.process_time()
        fits.append(cogmaps.fit(trials, model, grid="8x8", reward_range=(0, 100), workers=1).fits)
        print(f"{model}: {time.process_time() - started:.1f} s")
        print(f"  At a bound: {(fits[-1]['at_bound'] != '').mean():.0%}")
    print(comparison_table(pd.concat(fits)).to_string())


def main() -> None:
    parts = {part.__name__: part for part in (speed, parameters, hierarchical, models, costs, steps, wu2020)}
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("COGMAPS_SHARED", "../shared")))
    parser.add_argument("--slow", type=int, default=20, help="participants that the lab's script fits")
    chosen, options = chosen_parts(__doc__, parts, parser)
    logging.disable(logging.INFO)
    for name in chosen:
        parts[name](options)


if __name__ == "__main__":
    main()
