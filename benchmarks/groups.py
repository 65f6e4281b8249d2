"""The group model: its speed beside Stan's, its calibration, and what it finds in published data.

python -m benchmarks.groups [stan] [wu2020] [meder] [scale] [calibration] [reliability]

`stan` needs CmdStan, named by $CMDSTAN, and a compiler. The published data are in ../shared, or in
$COGMAPS_SHARED.
"""

import argparse
import json
import logging
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cogmaps
from benchmarks.runner import chosen_parts
from benchmarks.trust import timed
from cogmaps.api.hierarchical import checked_question
from cogmaps.api.models import one_model
from cogmaps.data import wu2020
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.experiments import Design, observed, planned
from cogmaps.fitting.hierarchical.pooling import PooledFit, Pooler
from cogmaps.fitting.hierarchical.scale import latent_of, natural, points_of
from cogmaps.fitting.hierarchical.tables import Summary
from cogmaps.fitting.individual import fit_run
from cogmaps.models.constraints import with_pooled_bounds
from cogmaps.models.model import Model
from cogmaps.stats.convergence import convergence

SHARED = Path(os.environ.get("COGMAPS_SHARED", Path(__file__).parents[2] / "shared"))
TWO_STEP = "datasets/feherdasilva2020_twostep/magic_carpet.csv"
POSITIVE_BONUS = {"exploration_bonus": (np.exp(-5), np.exp(5))}
BANDIT = {"grid": 4, "noise_sd": 10.0}


def pool(
    table: Any, name: str, seed: int = 0, formulas: tuple[str, ...] = (), **options: Any
) -> tuple[Model, PooledFit, float]:
    """A hierarchical fit without the held-out folds, and the CPU seconds of its sampling."""
    experiment = observed(read_trials(table, TableOptions(**options)), seed=seed)
    model, runs = (
        with_pooled_bounds(one_model(experiment, name, None)),
        list(map(experiment.run, range(len(experiment.keys)))),
    )
    design = checked_question(experiment, [model], None, formulas, None, False, None).designs[name]
    separate, started = [fit_run(run, [model], cross_validate=False)[0] for run in runs], time.process_time()
    return model, Pooler(runs, seed).fit(model, design, separate), time.process_time() - started


def against_reference(model: Model, pooled: PooledFit, shared: Path = SHARED) -> pd.DataFrame:
    """By parameter: the mean's and the spread's distance from Stan's in its SDs; people's relative widths."""
    group, person = (
        pd.read_csv(shared / f"stan-reference/two_step_{name}.csv") for name in ("group", "person")
    )
    draws, rows = np.concatenate(pooled.posterior.level_draws), {}
    for axis, parameter in enumerate(model.free):
        theirs = group[(group["parameter"] == parameter.name) & (group["scale"] == "z")].set_index("quantity")
        ours = {"mean": draws[:, axis].mean(), "spread": np.exp(draws[:, len(model.free) + axis]).mean()}
        rows[parameter.name] = {
            name: (ours[name] - theirs["mean"][name]) / theirs["sd"][name] for name in ours
        }
        people = person[(person["parameter"] == parameter.name) & (person["scale"] == "natural")]
        widths = np.diff(pooled.intervals[:, :, model.slots.index(parameter.name)])[:, 0]
        rows[parameter.name]["width"] = np.mean(widths / (people["high"] - people["low"]))
    return pd.DataFrame(rows).T


def _stan_draws(build: Path, model: Model) -> tuple[np.ndarray, float]:
    """One chain of 700 means and spreads after 200 of warm-up, and the CPU seconds without compiling."""
    program = build / "two_step"
    if not program.exists():
        shutil.copy(SHARED / "stan-reference/two_step.stan", build)
        subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], "STANCFLAGS=--O1", program], check=True)
    trials = pd.read_csv(SHARED / TWO_STEP).dropna(subset="reward")
    count, names = (
        trials["participant"].nunique(),
        {"a": "choice1", "s": "state", "b": "choice2", "r": "reward"},
    )
    data = {name: trials[column].to_numpy(int).reshape(count, -1).tolist() for name, column in names.items()}
    bounds = {"lo": [p.low for p in model.free], "hi": [p.high for p in model.free]}
    (build / "data.json").write_text(
        json.dumps(data | bounds | {"N": count, "T": len(trials) // count, "K": 7})
    )
    arguments = "sample num_warmup=200 num_samples=700 random seed=1 data file=data.json output file=out.csv"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, *arguments.split()], cwd=build, check=True, capture_output=True)
    chain = pd.read_csv(build / "out.csv", comment="#").filter(regex=r"^(mu|sigma)\.")
    return chain.to_numpy()[None], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def stan(build: Path | None) -> None:
    """Effective draws of the worst group mean or spread for each CPU second, warm-up included."""
    pool(cogmaps.simulate("hybrid", task="two-step", participants=3, trials=20), "hybrid")  # compiles
    rates = []
    for seed in range(3):
        model, pooled, seconds = pool(SHARED / TWO_STEP, "hybrid", seed, task="two-step")
        ess, found = convergence(pooled.posterior.level_draws).ess.min(), against_reference(model, pooled)
        rates.append(ess / seconds)
        print(
            f"cogmaps, seed {seed}: {ess:.0f} draws in {seconds:.1f} s; means and spreads within "
            f"{found[['mean', 'spread']].abs().max(axis=None):.2f} SD; people's intervals "
            f"{found['width'].min():.3f} to {found['width'].max():.3f} as wide"
        )
    with tempfile.TemporaryDirectory() as scratch:
        draws, seconds = _stan_draws((build or Path(scratch)).absolute(), model)
    ess = convergence(draws).ess.min()
    print(
        f"Stan: {ess:.0f} draws in {seconds:.1f} s;",
        f"cogmaps is {np.mean(rates) * seconds / ess:.1f} times as fast",
    )


def wu() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wu2020.load(SHARED / "wu2020/data").write(Path(scratch))
        fit = partial(cogmaps.fit, Path(scratch, "trials.csv"), "gp", workers=1)
        plain, pooled = timed("plain", fit), timed("hierarchical", partial(fit, hierarchical=True))
    print("held-out R2:", *(each.comparison["mean_r2"].round(4).tolist() for each in (plain, pooled)))
    print(pooled.run["group_model"]["sampling"], *pooled.findings, *pooled.run["notes"], sep="\n")


def meder() -> None:
    trials, options = SHARED / "datasets/meder2025_grid/trials.csv", {"grid": "8x8", "reward_range": (0, 50)}
    cases = {"patients, with a positive bonus": (["group!=PNP"], POSITIVE_BONUS), "everyone": ([], {})}
    for label, (where, bounds) in cases.items():
        results = timed(
            label,
            partial(
                cogmaps.fit, trials, "gp", group="group", where=where, bounds=bounds, workers=1, **options
            ),
        )
        print(results.tables["group_differences"].round(3).to_string(), *results.findings, sep="\n")


def simulated_study(seed: int, latent: np.ndarray, people: pd.DataFrame, trials: int) -> pd.DataFrame:
    """The trials of `rw` on four arms, from `(n_people, n_visits, 2)` latent values."""
    model = bandit_model()
    points = points_of(model, latent.reshape(-1, 2))
    truth = {p.name: points[:, model.slots.index(p.name)] for p in model.free}
    table = cogmaps.simulate("rw", truth, rounds=3, trials=trials, seed=seed, **BANDIT)
    person, visit = np.divmod(pd.factorize(table["participant"])[0], latent.shape[1])
    table["participant"], table["condition"] = [f"simulated-{number}" for number in person], visit + 1
    for name in people:
        table[name] = people[name].to_numpy()[person]
    return table


def bandit_model() -> Model:
    return with_pooled_bounds(one_model(planned(TableOptions(grid=4), Design()), "rw", None))


def two_visits(rng: np.random.Generator, count: int, reliability: float) -> np.ndarray:
    """`(count, 2, 2)` standard normal values of two parameters."""
    lasting, passing = rng.standard_normal((count, 1, 2)), rng.standard_normal((count, 2, 2))
    return np.sqrt(reliability) * lasting + np.sqrt(1 - reliability) * passing


CENTRE, SPREAD = np.array([0.0, 0.0]), np.array([0.8, 0.12])  # temperatures around 0.08


def scale() -> None:
    for count in (250, 2000):
        rng = np.random.default_rng(0)
        people = pd.DataFrame({"age": rng.normal(40, 10, count)})
        table = simulated_study(0, CENTRE + SPREAD * [0, 1] * rng.standard_normal((count, 1, 2)), people, 30)
        results = timed(
            f"{count} people",
            partial(cogmaps.fit, table, "rw", formula="age", fix={"learning_rate": 0.5}, workers=1),
        )
        print(results.run["group_model"]["sampling"], results.run["notes"])


def _checks(seed: int) -> Iterator[tuple[str, bool]]:
    """One study of 22 and 10 people, the latter twice as varied, at two visits. Only age has an effect."""
    rng, count, slopes = np.random.default_rng(seed), 32, np.array([0.03, 0.0])
    people = pd.DataFrame({"age": rng.normal(40, 10, count), "arm": ["a"] * 22 + ["b"] * 10})
    effects = SPREAD * np.where(people["arm"] == "a", 0.8, 1.6)[:, None, None] * two_visits(rng, count, 0.5)
    latent = CENTRE + slopes * (people["age"] - people["age"].mean()).to_numpy()[:, None, None] + effects
    model, pooled, _ = pool(simulated_study(seed, latent, people, 30), "rw", seed, ("age + arm * condition",))
    tables, truth = Summary(model, pooled).tables, points_of(model, latent.reshape(-1, 2))
    for axis, parameter in enumerate(model.free):
        slot, own = model.slots.index(parameter.name), f"parameter == '{parameter.name}'"
        for (low, high), true in zip(pooled.intervals[..., slot], truth[:, slot], strict=True):
            yield "intervals cover people", low <= true <= high
        for row in tables["group_means"].query(own).itertuples():
            yield "intervals cover means", row.low <= natural(parameter, CENTRE[axis]) <= row.high
        for row in tables["group_effects"].query(own).itertuples():
            yield "results in doubt", bool(row.doubt)
            if row.kind == "slope":
                yield "intervals cover slopes", row.low <= slopes[axis] <= row.high
            if row.kind != "intercept" and not (row.kind == "slope" and slopes[axis]):
                yield f"false positives, {row.kind}", row.p < 0.05
    for row in tables["group_correlations"].itertuples():
        yield "intervals cover correlations", row.low <= 0.5 <= row.high


def calibration(n_studies: int) -> None:
    found = pd.DataFrame(
        [check for seed in range(n_studies) for check in _checks(seed)], columns=["check", "rate"]
    )
    summary = found.groupby("check")["rate"].agg(["mean", "size"])
    print(summary.assign(error_at_5_percent=np.sqrt(0.05 * 0.95 / summary["size"])).round(3))


def planted_reliability(seed: int, count: int) -> tuple[float, pd.Series]:
    """The separate estimates' correlation and the model's row, for a temperature whose reliability is 0.8."""
    latent = CENTRE + SPREAD * two_visits(np.random.default_rng(seed), count, 0.8)
    model, pooled, _ = pool(simulated_study(seed, latent, pd.DataFrame(), 20), "rw", seed)
    separate = pd.DataFrame(latent_of(model, pooled.separate)[:, 1].reshape(-1, 2))
    return separate.corr("spearman").iloc[0, 1], Summary(model, pooled).tables["group_correlations"].iloc[1]


def reliability() -> None:
    for seed in range(3):
        separate, row = planted_reliability(seed, 60)
        print(
            f"separate fits {separate:.2f}; in the model {row.estimate:.2f}",
            f"({row.low:.2f} to {row.high:.2f}) {row.doubt}",
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=29, help="for the calibration")
    parser.add_argument("--build", type=Path, help="a folder that keeps the compiled Stan program")
    parts: dict[str, Callable[[], None]] = {
        "wu2020": wu,
        "meder": meder,
        "scale": scale,
        "calibration": lambda: calibration(arguments.studies),
        "reliability": reliability,
        "stan": lambda: stan(arguments.build),
    }
    logging.getLogger("cogmaps").setLevel(logging.WARNING)
    chosen, arguments = chosen_parts(__doc__, parts, parser)
    for name in chosen:
        timed(f"{name} took", parts[name])


if __name__ == "__main__":
    main()
