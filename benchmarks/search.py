"""The search where it has most to do, beside an earlier commit and beside cpm-toolbox.

Run: python -m benchmarks.search [PART ...] [--against COMMIT] [--from DIR] [--cpm PYTHON]

Times are CPU seconds of `cogmaps.fit` on one thread, with cross-validation and after compiling. Optima are
compared by the training loss of every fit and fold. For the part `cpm`, give the Python of an environment
in which you ran: pip install "cpm-toolbox[numba]"
"""

import argparse
import json
import logging
import math
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cogmaps
from benchmarks.runner import NOW, ONE_THREAD, chosen_parts, python, source_of, timed

SIGNED_BONUS = {"bounds": {"exploration_bonus": (-5, 5)}}  # the default, which was once positive
MANY_PARAMETERS = (
    "gp-diffusion+repeat+near+start+noise+forget",
    "gp+ard+forget",
    "gp-shepard+noise",
    "gp-matern32+forget+noise+repeat",
)


def measure(request: str) -> None:
    """In a process of its own: fit a small table, which compiles, and then time the large one."""
    small, large, model, options = json.loads(request)
    logging.disable(logging.WARNING)
    reading = options.pop("reading", {})
    cogmaps.fit(small, model, workers=1, **reading, **options)
    table, times = cogmaps.read_trials(large, **reading), []
    while len(times) < 3 and sum(times) < 2:
        results, seconds = timed(lambda: cogmaps.fit(table, model, workers=1, **options))
        times.append(seconds)
    losses = [*results.fits["train_nll"], *results.folds["train_nll"]]
    print(json.dumps({"seconds": min(times), "losses": losses}))


def fitted(source: Path, small: Path, large: Path, model: str, options: dict) -> dict:
    request = json.dumps([str(small), str(large), model, options])
    script = "import sys, benchmarks.search as search; search.measure(sys.argv[1])"
    return json.loads(python("-c", script, request, source=source).output)


def gaps(ours: list[float], theirs: list[float]) -> str:
    gap = np.subtract(ours, theirs)
    return (
        f"of {len(gap)} optima ours are worse by over 0.01 nats in {(gap > 0.01).sum()} (at most "
        f"{max(gap.max(), 0):.4f}), better in {(gap < -0.01).sum()} (at most {max(-gap.min(), 0):.4f})"
    )


def beside(given, label: str, small: Path, large: Path, model: str, options: dict) -> np.ndarray:
    """Print a fit's times then and now, and return them."""
    then, now = (fitted(source, small, large, model, options) for source in (given.earlier, NOW))
    times = np.array([then["seconds"], now["seconds"]])
    print(
        f"{label}: {times[0]:.3f} s then, {times[1]:.3f} s now, {times[0] / times[1]:.1f} times as fast; "
        f"{gaps(now['losses'], then['losses'])}",
        flush=True,
    )
    return times


def rounds(given) -> None:
    """Ten times the rounds, with a fold for each."""
    rng, arms = np.random.default_rng(7), given.folder / "arms.csv"
    arms.write_text("choice,position\n" + "".join(f"arm{index},{index}\n" for index in range(4)))
    for model, learning, counts, design in (
        ("gp", {"length_scale": (0.6, 3)}, (10, 100), {"trials": 15, "grid": (7, 7)}),
        ("bmt+repeat", {"repeat_weight": (0, 2)}, (4, 40), {"trials": 25, "grid": (6, 6)}),
        ("rw+forget", {"learning_rate": (0.2, 0.8)}, (30, 300), {"trials": 12, "options": arms}),
        ("rw", {"learning_rate": (0.2, 0.8)}, (100, 1000), {"trials": 8, "options": arms}),
    ):
        values = {
            name: rng.uniform(*ends, 10) for name, ends in (learning | {"temperature": (0.03, 0.2)}).items()
        }
        options, times = SIGNED_BONUS if model.startswith(("gp", "bmt")) else {}, []
        for count in counts:
            small, large = (given.folder / f"{model}-{count}-{size}.csv" for size in ("small", "large"))
            cogmaps.simulate(model, participants=1, rounds=min(count, 100), out=small, **design)
            cogmaps.simulate(model, values, rounds=count, seed=count + 1, out=large, **design)
            times.append(beside(given, f"{model}, 10 people, {count} rounds", small, large, model, options))
        print("  growth: {:.1f} times then, {:.1f} now".format(*times[1] / times[0]))


def planner(given) -> None:
    """The exact planner in a 20 by 20 maze with a wall, where one move in five slips sideways."""
    from benchmarks.maze_recovery import large_mazes

    maze = large_mazes()["slippery"][1].with_goal((2, 2))
    values = {"discount": 0.93, "learning_rate": 0.3, "inverse_temperature": 40}
    small, large = given.folder / "short.csv", given.folder / "long.csv"
    for path, count in ((small, 1), (large, 20)):
        design = {"task": "maze", "maze": maze, "participants": 1, "rounds": count, "trials": 200}
        table = cogmaps.simulate("planner", values, seed=3, out=path, **design)
    beside(given, f"planner, {len(table)} steps", small, large, "planner", {})


def parameters(given) -> None:
    """Models with several parameters in the learner, on every 13th participant of Wu et al. (2020)."""
    from cogmaps.data import wu2020

    wu2020.load(given.source).write(given.folder / "wu2020")
    table = pd.read_csv(given.folder / "wu2020" / "trials.csv", dtype={"participant": str})
    small, large = given.folder / "few.csv", given.folder / "sample.csv"
    table[:40].to_csv(small, index=False)
    table[table["participant"].isin(table["participant"].unique()[3::13])].to_csv(large, index=False)
    reading = {"reading": {"grid": "8x8", "reward_range": (0, 100)}}
    for model in MANY_PARAMETERS:
        beside(given, model, small, large, model, SIGNED_BONUS | reading)


def cpm(given) -> None:
    """The same delta rule, bounds and likelihood. Ours is cross-validated too, and theirs is not."""
    if not given.cpm:
        return print("skipped, without --cpm")
    rng, path, arms, betas = (
        np.random.default_rng(5),
        given.folder / "two.csv",
        given.folder / "pair.csv",
        (0.01, 50),
    )
    arms.write_text("choice,position\n0,0\n1,1\n")
    for n_people, n_trials in ((100, 200), (20, 2000)):
        rate, beta, people = (
            rng.uniform(0.1, 0.8, n_people),
            rng.uniform(2, 12, n_people),
            np.arange(n_people),
        )
        values, trials = np.full((n_people, 2), 0.5), []
        for trial in range(n_trials):  # the better arm changes every 40 trials
            choice = (beta[:, None] * values + rng.gumbel(size=values.shape)).argmax(axis=1)
            reward = rng.random(n_people) < np.where(choice == trial // 40 % 2, 0.75, 0.25)
            values[people, choice] += rate * (reward - values[people, choice])
            columns = {"participant": people, "trial": trial + 1, "choice": choice, "reward": reward * 1}
            trials.append(pd.DataFrame(columns))
        pd.concat(trials).sort_values(["participant", "trial"]).to_csv(path, index=False)

        options = {"fix": {"lapse": 0}, "bounds": {"temperature": (1 / betas[1], 1 / betas[0])}}
        reading = {"reading": {"options": str(arms), "reward_range": (0, 1)}}
        ours = fitted(NOW, path, path, "rw", options | reading)
        script = [given.cpm, Path(__file__).with_name("cpm_fit.py"), path, *map(str, betas)]
        done = subprocess.run(script, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
        theirs = json.loads(done.stdout.splitlines()[-1])
        losses = np.subtract(theirs["losses"], math.log(2))  # we do not score the first choice
        print(
            f"{n_people} people, {n_trials} trials: cpm-toolbox {theirs['seconds']:.2f} s, ours "
            f"{ours['seconds']:.3f} s, {theirs['seconds'] / ours['seconds']:.1f} times as fast; "
            f"{gaps(ours['losses'][:n_people], losses)}",
            flush=True,
        )


PARTS = {"rounds": rounds, "planner": planner, "parameters": parameters, "cpm": cpm}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--against", default="baafff0", metavar="COMMIT")
    parser.add_argument("--from", dest="source", type=Path, help="Wu et al.'s files; downloaded by default")
    parser.add_argument("--cpm", metavar="PYTHON", help="an interpreter that has cpm-toolbox and Numba")
    parts, given = chosen_parts(__doc__, PARTS, parser)
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, source_of(given.against) as given.earlier:
        given.folder = Path(scratch)
        for part in parts:
            print(f"== {part}", flush=True)
            PARTS[part](given)
