"""`simulate`: a model's trials, on a planned design or on a fitted study's."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.api.like import fitted_points, one_fitted_model, open_results
from cogmaps.api.models import ModelSpec, one_model, values_of
from cogmaps.api.options import check_count, table_options
from cogmaps.data.design_line import design_line
from cogmaps.data.limits import MAX_ROWS, check_limit
from cogmaps.data.sidecars import check_table_path, write_with_sidecar
from cogmaps.data.table_reader import read_table
from cogmaps.errors import InputError
from cogmaps.experiments import Design, Experiment, observed, planned
from cogmaps.progress import log, progress
from cogmaps.results.folder import Results
from cogmaps.seeds import stream

PARTICIPANTS = 20
_PREFIX = "simulated-"


def simulate(
    model: ModelSpec | None = None,
    parameters: Mapping[str, Any] | None = None,
    *,
    participants: int | None = None,
    seed: int = 0,
    like: str | Path | Results | None = None,
    rounds: int | None = None,
    trials: int | None = None,
    noise_sd: float | None = None,
    smoothness: float | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A trial table of simulated participants. It carries its design, so `fit` needs no options for it.

    >>> simulate("bmt", {"temperature": 0.1}, participants=2, rounds=3, trials=10).shape[0]
    60

    Args:
        model: By default the first of the task's usual models.
        parameters: A number, or one for each participant. The others take typical values, or the fit's.
        participants: 20 by default; with `like`, those of the fit, and more by going round them again.
        seed: Participant n plays the same whatever the number of participants.
        like: A fit, whose design and estimates each simulated participant takes from a real one.
        rounds: Rounds (9 in a bandit), or episodes in a maze.
        trials: Trials in each round (20 in a bandit).
        noise_sd: Of a bandit's rewards; a hundredth of their range by default, or the fit's.
        smoothness: The length scale of the bandit environments that are drawn; 2 by default.
        split: As for `fit`; `parameters` then names each `NAME[level]`.
        conventions: `"wu2020"` for that paper's choice rule.
        out: A `.csv` or `.parquet` file to write, with its design beside it. It replaces only what an
            earlier simulation wrote.
        **options: The task and its space, as for `read_trials`; an 8x8 grid with rewards 0-100 by default.
            `levels`, such as `{"stakes": [1, 5]}`, gives a planned design the columns that the model reads.
            A bandit also takes `arms`, `means`, `drift`, `reverse_every` and `win_lose`.
    """
    if out is not None:
        _refuse_to_replace_data(Path(out))
    results, given, seed = (
        open_results(like, conventions, split),
        values_of(parameters),
        check_count("seed", seed, 0),
    )
    experiment = simulated_experiment(results, Design(rounds, trials, noise_sd, smoothness), seed, options)
    people: list[list[int]] = [[0]]  # the experiment's runs that each kind of participant plays
    if results:
        built = one_fitted_model(results, experiment, model)
        estimates = fitted_points(results, built, experiment.keys)
        known = pd.Series([who for who, _ in experiment.keys])[~np.isnan(estimates).any(axis=1)]
        people = [runs.tolist() for runs in known.groupby(known, sort=False).groups.values()]
    else:
        built = one_model(experiment, model, conventions, split)
        estimates = built.slot_values({})[None]
        stated = [p for p in built.parameters.values() if p in built.free or p.name == "initial_value"]
        if unset := [f"{p.name}={p.typical:g}" for p in stated if p.name not in given]:
            log.info("Using %s; change them with --set.", ", ".join(unset))
    sizes = {len(value) for value in given.values() if np.ndim(value)}
    count = (
        max(sizes, default=len(people) if results else PARTICIPANTS) if participants is None else participants
    )
    if sizes - {check_count("participants", count)}:
        raise InputError(f"Give each parameter one value, or one for each of the {count} participants.")
    changed = np.broadcast_to(built.slot_values(given), (count, len(built.slots)))
    is_changed = np.isin(built.slots, list(given))

    keys, parts = [], []
    with progress("Simulating", count) as advance:
        for person in range(count):
            for index in people[person % len(people)]:
                (original, condition), name = experiment.keys[index], f"{_PREFIX}{person + 1}"
                rng = stream(seed, "simulate", name, condition)
                stage = experiment.stage(index, rng)
                point = np.where(is_changed, changed[person], estimates[index])
                run = stage.play_with_times(built, point, rng)
                columns = stage.columns(run) | experiment.time_columns(run)
                n_rows = len(next(iter(columns.values())))
                check_limit(
                    "The simulated table", n_rows * count, MAX_ROWS, "rows", "simulate fewer participants"
                )
                keys.append((name, condition))
                parts.append(
                    columns | ({"like_participant": np.full(n_rows, original, object)} if results else {})
                )
            advance(1)
    table = experiment.table(keys, parts)
    if out is not None:
        write_with_sidecar(table, experiment.simulated_options, out)
    return table


def _refuse_to_replace_data(out: Path) -> None:
    check_table_path(out)
    if not out.exists() or not out.stat().st_size:
        return
    with suppress(InputError):
        table = read_table(out, ["participant"])
        table.require("participant")
        if all(name.startswith(_PREFIX) for name in table.ids("participant").labels):
            return
    raise InputError(f"{out} exists and is not a simulated table; move it, or choose another --out.")


def simulated_experiment(
    results: Results | None, design: Design, seed: int, options: Mapping[str, Any], *, is_quiet: bool = False
) -> Experiment:
    """The design of a fit, or the one that the options plan."""
    planning = {field.name: options[field.name] for field in fields(Design) if field.name in options}
    design = replace(design, **planning)
    reading = table_options({name: value for name, value in options.items() if name not in planning})
    if results and reading.given():
        raise InputError(
            f"--like takes the task and its options from the fit; drop {', '.join(reading.given())}."
        )
    experiment = observed(results.trials, design, seed) if results else planned(reading, design, seed)
    design_in_force = design_line(
        experiment.trials.options, {"given": reading}, "as fitted" if results else "by default"
    )
    for note in () if is_quiet else (design_in_force, *experiment.simulation_notes):
        log.info(note)
    return experiment
