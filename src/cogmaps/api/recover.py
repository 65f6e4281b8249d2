"""`recover`: can this design tell its parameters' values, and its models, apart?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.api.like import filled, open_results
from cogmaps.api.models import ModelSpec
from cogmaps.api.options import check_count, check_figures
from cogmaps.api.planning import (
    MOST_REFITS,
    Batch,
    estimates_within_bounds,
    models_to_simulate,
    population_of,
    values_by_model,
)
from cogmaps.api.simulate import simulated_experiment
from cogmaps.errors import InputError
from cogmaps.experiments import Design, Experiment
from cogmaps.fitting.population import Population
from cogmaps.fitting.recovery import (
    MOST_RUNS,
    confusion_table,
    estimates_table,
    is_settled,
    parameter_table,
    trade_off_table,
)
from cogmaps.fitting.refits import Play, Refit
from cogmaps.fitting.workers import Workers
from cogmaps.models.constraints import Constraints
from cogmaps.models.model import Model
from cogmaps.report.recovery import recovery_answer, recovery_page
from cogmaps.results.folder import Results
from cogmaps.results.simulated import SimulatedResults
from cogmaps.seeds import stream

PLANNED, LEAST_LIKE, MOST_LIKE = 200, 100, 1000  # simulated runs of each model, at first


def recover(
    models: ModelSpec | Iterable[ModelSpec] | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    like: str | Path | Results | None = None,
    spreads: Mapping[str, float] | None = None,
    participants: int | None = None,
    rounds: int | None = None,
    trials: int | None = None,
    noise_sd: float | None = None,
    smoothness: float | None = None,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] = (),
    bounds: Mapping[str, tuple[float, float]] | None = None,
    tie: Mapping[str, str] | None = None,
    priors: Mapping[str, str] | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    out: str | Path | None = None,
    report: bool = True,
    figures: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> SimulatedResults:
    """Simulate each model, fit them all to each simulated run, and compare the answers with the truth.

    The tables are `parameter_recovery`, `estimates`, `trade_offs`, `population` and, with several models,
    `model_recovery`. The design's options are those of `simulate`, and the others those of `fit`.

    >>> recover("rw", participants=20).parameter_recovery["parameter"].tolist()
    ['learning_rate', 'temperature']

    Args:
        models: By default the fit's, or the task's usual ones.
        parameters: The simulated people's medians; typical values by default.
        like: A fit. Each simulated run takes a real one's design and estimates, except for parameters named
            in `parameters` or `spreads`.
        spreads: Standard deviations over people, in log units for parameters on a log scale.
        participants: Simulated runs of each model. By default 200, or as many as the fit has (100 to 1,000),
            doubled until each verdict is settled, up to 1,600.
        figures: `"svg"` or `"pdf"`: also save the report's figures, in `out`.
    """
    results, seed = open_results(like, conventions), check_count("seed", seed, 0)
    check_figures(figures, bool(out and report))
    changes = Constraints(fix or {}, free or (), bounds or {}, tie or {}, priors or {}, split or {})
    experiment = simulated_experiment(results, Design(rounds, trials, noise_sd, smoothness), seed, options)
    built = models_to_simulate(results, experiment, models, conventions, changes)
    if len(built) == 1 and not built[0].free:
        raise InputError(f"{built[0].name} has no free parameter to recover; add a model to compare it with.")
    usual = min(max(len(experiment.keys), LEAST_LIKE), MOST_LIKE) if results else PLANNED
    count = usual if participants is None else participants
    count = check_count("participants", count, 5, MOST_REFITS // len(built) ** 2)
    medians, sds = values_by_model("--set", parameters, built), values_by_model("--spread", spreads, built)
    populations = [population_of(results, *own) for own in zip(built, medians, sds, strict=True)]

    def draw(source: int, first: int, size: int) -> tuple[list[int], np.ndarray, pd.DataFrame]:
        rng = stream(seed, "people", built[source].name, *[first] * bool(first))
        return _people(results, experiment, populations[source], {*medians[source], *sds[source]}, size, rng)

    def play(source: int, person: int, design: int, point: np.ndarray) -> Play:
        name = (built[source].name, person)
        return Play(experiment.stage(design, stream(seed, "stage", *name)), source, point, name)

    stages, truths, drawn = zip(*(draw(source, 0, count) for source in range(len(built))), strict=True)

    def make_play(job: int) -> Play:
        source, person = divmod(job, count)
        return play(source, person, stages[source][person], truths[source][person])

    chosen = {
        "participants": count,
        **asdict(experiment.design),
        "set": medians,
        "spread": sds,
        "conventions": results.run["options"]["conventions"] if results else conventions,
        **vars(changes),
    }
    batch = Batch(
        "recover", built, chosen, results, seed, Workers(workers, scheduler), Path(out) if out else None
    )
    flat = batch.refit(experiment, make_play, count * len(built), "Simulating and refitting")
    refits = [flat[start : start + count] for start in range(0, len(flat), count)]
    notes = [note for own in refits for note in batch.check_refits(own)]
    if results and results.is_hierarchical:
        notes.append(
            "The fit was hierarchical, so parameters are drawn from its group distribution. Simulated runs "
            "are refitted one by one, without pooling."
        )

    def settled(source: int) -> tuple[np.ndarray, list[Refit]]:
        """A model's runs are doubled until its verdicts stand. The added ones get only its own fit."""
        model, points, own = built[source], truths[source], [fits[source] for fits in refits[source]]
        while participants is None and len(own) < MOST_RUNS and not _is_settled(model, points, own):
            first = len(own)
            designs, more, _ = draw(source, first, min(first, MOST_RUNS - first))

            def make_more(job: int, first: int = first, designs: Any = designs, more: Any = more) -> Play:
                return replace(play(source, first + job, designs[job], more[job]), source=0)

            alone = replace(
                batch, models=[model], options={**chosen, "first_run": first, "model": model.name}
            )
            found = alone.refit(experiment, make_more, len(more), f"Simulating more runs of {model.name}")
            points, own = np.vstack([points, more]), own + [fit for (fit,) in found]
        return points, own

    estimates = estimates_table(built, *zip(*map(settled, range(len(built))), strict=True))
    tables = {"parameter_recovery": parameter_table(built, estimates)}
    tables |= {"model_recovery": confusion_table(built, refits)} if len(built) > 1 else {}
    tables |= {"trade_offs": trade_off_table(built, estimates), "estimates": estimates}
    tables |= {"population": pd.concat(drawn, ignore_index=True)}
    return batch.finish(
        experiment,
        recovery_answer(tables, participants is None),
        tables,
        notes,
        recovery_page if report else None,
        figures,
    )


def _is_settled(model: Model, truths: np.ndarray, refits: Sequence[Refit]) -> bool:
    table = parameter_table([model], estimates_table([model], [truths], [refits]))
    return bool(is_settled(table["verdict"]).all())


def _people(
    results: Results | None,
    experiment: Experiment,
    population: Population,
    named: set[str],
    count: int,
    rng: np.random.Generator,
) -> tuple[list[int], np.ndarray, pd.DataFrame]:
    """Each simulated run's design and slot values, and the table of the parameters that were drawn."""
    model, table = population.model, population.table()
    points = population.points(rng.standard_normal((count, len(model.free))))
    if results is None:
        return [0] * count, points, table
    estimates = filled(estimates_within_bounds(results, model))
    estimates = estimates.iloc[np.resize(rng.permutation(len(estimates)), count)]
    # Estimates that are shrunken, or all alike as a flat likelihood leaves them, could not show recovery.
    usable = [] if results.is_hierarchical else [name for name in estimates if estimates[name].nunique() > 1]
    taken = [name for name in usable if name not in named]
    for name in taken:
        points[:, np.array(model.slots) == name] = estimates[[name]].to_numpy()
    numbers = {key: index for index, key in enumerate(experiment.keys)}
    return [numbers[key] for key in estimates.index], points, table[~table["parameter"].isin(taken)]
