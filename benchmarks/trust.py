"""Recovery, power, and what pooling gains. `benchmarks.groups` has the rest of the group model.

python -m benchmarks.trust [pooling] [power] [wu2020] [--from DIR]
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cogmaps
from benchmarks.runner import chosen_parts
from cogmaps.api.models import one_model
from cogmaps.data import wu2020
from cogmaps.data.options import TableOptions
from cogmaps.experiments import Design, planned
from cogmaps.fitting.population import Population

STUDIES: dict[str, dict[str, Any]] = {
    "gp": {"task": "bandit", "rounds": 3},
    "hybrid": {"task": "two-step"},
}


def population(model: str) -> Population:
    """The default one. It is normal on the search scale and cut to the bounds, unlike the group model."""
    experiment = planned(TableOptions(task=STUDIES[model]["task"]), Design())
    return Population.of(one_model(experiment, model, None), {}, {})


def simulate(people: Population, standard: np.ndarray, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials, and the true values by participant."""
    model, points = people.model, people.points(standard)
    truth = {p.name: points[:, model.slots.index(p.name)] for p in model.free}
    table = cogmaps.simulate(model.name, truth, seed=seed, **STUDIES[model.name])
    return table, pd.DataFrame(truth, index=table["participant"].unique())


def pooling(n_groups: int = 3, size: int = 30) -> None:
    """Error against maximum likelihood's, on the search scale, and how often 95% intervals hold the truth."""
    for name in STUDIES:
        people, rows = population(name), []
        for seed in range(n_groups):
            standard = np.random.default_rng(seed).standard_normal((size, len(people.centre)))
            table, truth = simulate(people, standard, seed)
            plain, pooled = (cogmaps.fit(table, name, hierarchical=choice) for choice in (False, True))
            alone, together = (
                each.fits.set_index("participant").loc[truth.index] for each in (plain, pooled)
            )
            means = pooled.tables["group_means"].set_index("parameter")
            for p in people.model.free:
                true, median = truth[p.name], people.medians[p.name]
                errors = [
                    np.mean((p.to_search(own[p.name]) - p.to_search(true)) ** 2) for own in (alone, together)
                ]
                covered = true.between(together[f"{p.name}_low"], together[f"{p.name}_high"]).mean()
                rows.append(
                    (p.name, *errors, covered, means["low"][p.name] <= median <= means["high"][p.name])
                )
        found = pd.DataFrame(rows, columns=["parameter", "plain", "pooled", "coverage", "mean_coverage"])
        summary = found.groupby("parameter", sort=False).mean()
        summary[["plain", "pooled"]] **= 0.5
        print(
            f"\n{name}: {n_groups} groups of {size}; root mean squared error and coverage\n{summary.round(3)}"
        )
        print(f"coverage {found['coverage'].mean():.3f}; of means {found['mean_coverage'].mean():.3f}")


def power() -> None:
    """With no effect, the power column is a two-sided false-positive rate too."""
    for name, parameter in (("gp", "length_scale"), ("hybrid", "model_based_weight")):
        for within in (False, True):
            ask = partial(cogmaps.power, name, participants=[10, 30], within=within, **STUDIES[name])
            table = timed(f"\npower, {name}, {within=}", partial(ask, difference={parameter: 0})).power
            print(table.round(3).to_string(index=False))


def published(source: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wu2020.load(source).write(Path(scratch))
        trials, folder = Path(scratch, "trials.csv"), Path(scratch, "fit")
        cogmaps.fit(trials, "gp,bmt", out=folder, report=False)
        found = timed(
            "recover --like",
            partial(cogmaps.recover, like=folder, participants=258, out=Path(scratch, "recovery")),
        )
        print(found, found.model_recovery.round(3), found.trade_offs.round(2), sep="\n")
    print(cogmaps.recover("hybrid", task="two-step", fix={"model_based_weight": 1}))


def timed(label: str, work: Callable[[], Any]) -> Any:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{label}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    return result


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--from", dest="source", type=Path, help="a folder with the published files")
    parts: dict[str, Callable[[], None]] = {
        "pooling": pooling,
        "power": power,
        "wu2020": lambda: published(arguments.source),
    }
    logging.getLogger("cogmaps").setLevel(logging.WARNING)
    chosen, arguments = chosen_parts(__doc__, parts, parser)
    for name in chosen:
        timed(f"{name} took", parts[name])


if __name__ == "__main__":
    main()
