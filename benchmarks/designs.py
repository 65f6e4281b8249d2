"""Bandit designs: how often changing payoffs are found, what they do to recovery, and the time of a fit.

python -m benchmarks.designs [estimates] [recovery] [speed] [--restless FILE]
"""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cogmaps
from benchmarks.runner import chosen_parts, least_seconds
from cogmaps.data.bandit import BanditTrials
from cogmaps.data.trials import read_trials
from cogmaps.experiments.bandit_payoffs import TableRewards
from cogmaps.experiments.payoff_processes import Drift

WINS = {"win_lose": True, "rounds": 1, "trials": 200}
RESTLESS = {"arms": 4, "noise_sd": 4, "rounds": 1, "trials": 300}
STUDIES: dict[str, dict[str, Any]] = {
    "steady chances of 0.7 and 0.3": {"means": [0.7, 0.3], **WINS},
    "four steady chances": {"arms": 4, **WINS},
    "four steady arms in points": RESTLESS,
    "chances that drift by 0.025": {"arms": 4, "drift": 0.025, **WINS},
    "chances that drift by 0.01": {"arms": 4, "drift": 0.01, **WINS},
    "points that drift by 2.8": {"drift": 2.8, **RESTLESS},
    "0.7 and 0.3, reversed every 40": {"means": [0.7, 0.3], "reverse_every": 40, **WINS},
}
TIMED: dict[str, dict[str, Any]] = {
    "four arms": {"arms": 4},
    "two of six on offer": {"arms": 6, "offered": 2},
    "three contexts": {"arms": 4, "levels": {"context": "a,b,c"}},
    "full feedback": {"arms": 4, "feedback": "all"},
}


def estimates(n_studies: int = 20) -> None:
    """Simulated studies of 10 people."""
    for name, design in STUDIES.items():
        tables = (
            cogmaps.simulate("rw", {"temperature": 0.15}, participants=10, seed=100 + seed, **design)
            for seed in range(n_studies)
        )
        found = [change for table in tables if (change := TableRewards(read_trials(table)).change())]
        steps = [each.step_sd for each in found if isinstance(each, Drift)]
        gaps = [each.trials_between for each in found if not isinstance(each, Drift)]
        print(
            f"{name}: drift in {len(steps)} of {n_studies} (median step {np.median(steps or [0]):.3g}), "
            f"reversals in {len(gaps)} (median gap {np.median(gaps or [0]):.0f})"
        )


def recovery(restless: Path | None) -> None:
    """Like a restless study: with its drift, and as if all the spread of an option's rewards were noise."""
    if restless is None:
        print("Give --restless FILE for the recovery.")
        return
    columns = {"participant": "subjID", "reward": "outcome"}
    fit = cogmaps.fit(restless, "rw+forget", columns=columns, reward_range=(0, 100), workers=1)
    assert isinstance(fit.trials, BanditTrials)
    designs: dict[str, dict[str, Any]] = {
        "steady": {"drift": 0, "noise_sd": TableRewards(fit.trials).repeat_noise},
        "estimated drift": {},
    }
    for name, design in designs.items():
        table = cogmaps.recover(like=fit, participants=300, workers=1, **design).parameter_recovery
        print(f"{name}:\n{table[['parameter', 'rank_correlation', 'verdict']].to_string(index=False)}")


def speed() -> None:
    """CPU time to fit and cross-validate `rw+repeat` for 100 simulated people of 200 trials."""
    for name, design in TIMED.items():
        table = cogmaps.simulate("rw+repeat", participants=100, **WINS, **design)
        print(f"{name}: {least_seconds(partial(cogmaps.fit, table, 'rw+repeat', workers=1)):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--restless", type=Path, help="hBayesDM's bandit4arm2_exampleData.txt")
    logging.disable(logging.INFO)
    parts = {"estimates": estimates, "recovery": lambda: recovery(arguments.restless), "speed": speed}
    chosen, arguments = chosen_parts(__doc__, parts, parser)
    for part in chosen:
        parts[part]()
