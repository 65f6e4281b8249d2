"""`fit`: from a trial table to results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaps import __version__
from cogmaps.api.models import ModelSpec, build_models, refuse_unfittable, take_network, with_shown_settings
from cogmaps.api.options import check_count, table_options
from cogmaps.api.records import describe_model, plain_options, work_identity
from cogmaps.api.report import add_checks, side_tables, write_results
from cogmaps.data.checked_trials import Trials
from cogmaps.data.table_reader import Source
from cogmaps.data.trial_columns import with_conditions_together
from cogmaps.data.trials import read_trials
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Experiment, observed
from cogmaps.files import check_output_folder, check_replaceable
from cogmaps.fitting.checkpoint import Checkpoint, clear_checkpoints
from cogmaps.fitting.comparison import comparison_table
from cogmaps.fitting.first_run import compiling_search
from cogmaps.fitting.individual import OPTIMIZERS, RunFit, fit_run
from cogmaps.fitting.tables import KEYS, fit_tables
from cogmaps.fitting.workers import Workers, run_jobs
from cogmaps.models.constraints import Constraints, with_pooled_bounds
from cogmaps.models.likelihood import check_size
from cogmaps.progress import log
from cogmaps.results.folder import MAIN_TABLES, Results

_NAMED = 5  # participants that a note lists


def fit(
    table: Source | Trials,
    models: ModelSpec | Iterable[ModelSpec] | None = None,
    *,
    out: str | Path | None = None,
    report: bool = True,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] = (),
    bounds: Mapping[str, tuple[float, float]] | None = None,
    tie: Mapping[str, str] | None = None,
    priors: Mapping[str, str] | None = None,
    split: Mapping[str, str] | None = None,
    hierarchical: bool = False,
    group: str | None = None,
    people: Source | None = None,
    formula: str | Sequence[str] = (),
    correlate: bool = False,
    max_sweeps: int | None = None,
    conventions: str | None = None,
    optimizer: str = "newton",
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Results:
    """Fit models to each participant in each condition, cross-validate them and compare them.

    >>> import cogmaps
    >>> results = cogmaps.fit(cogmaps.simulate("gp", participants=4), ["gp", "bmt"])
    >>> results.comparison["n_best"].tolist()
    [4, 0]

    Args:
        table: A file, a folder of files or a DataFrame, with one row for each trial.
        models: Names such as `"gp+repeat"`, `"file.py:Name"`, or your own classes. By default the task's
            usual models. `"network"` adds a neural network to them, as a yardstick.
        out: A results folder to write. Long runs save their work there as they go, and resume.
        report: Whether that folder gets predictive checks and `report.html`.
        fix: Values to hold parameters at. Here and below, `"MODEL:NAME"` names one model's parameter.
        free: Parameters to estimate that are fixed by default, such as `lapse`.
        bounds: New `(low, high)` bounds.
        tie: Parameters that take another's value.
        priors: Priors such as `"beta(2, 2)"`, which make the fit a maximum a posteriori.
        split: For a parameter, the trial column for each of whose levels it takes a value, `NAME[level]`.
        hierarchical: Pool over participants. `fits` gains 95% intervals, and `tables` gains `group_means`,
            `group_effects` and more. `group`, `formula` and `correlate` imply it.
        group: The column that puts participants into groups.
        people: A table with a row for each participant, whose columns `group` and `formula` may name.
        formula: Predictors of every parameter, as `"age + group * condition"`, or of one, as
            `"temperature ~ age"`; or a list of such formulas.
        correlate: Let people's values of different parameters correlate.
        max_sweeps: Where sampling stops if it has not settled; 4,000 by default.
        conventions: `"wu2020"` for that paper's exact likelihood.
        optimizer: `"newton"`, the tuned search, or `"de"`, SciPy's differential evolution.
        seed: Of the simulated checks, the network, `hierarchical` and `"de"`; the search needs none.
        workers: Cores to use; all by default. The results do not depend on it.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`.
        **options: How to read the table; see `read_trials`.
    """
    out = None if out is None else Path(out)
    constraints = Constraints(fix or {}, free or (), bounds or {}, tie or {}, priors or {}, split or {})
    seed, pool = check_count("seed", seed, 0), Workers(workers, scheduler)
    if optimizer not in OPTIMIZERS:
        raise unknown_name("optimizer", optimizer, OPTIMIZERS)
    formulas: list[Any] = (
        list(formula) if isinstance(formula, list | tuple) else [formula] * (formula is not None)
    )
    hierarchical = bool(hierarchical or formulas or correlate or group is not None or people is not None)
    if max_sweeps is not None and not hierarchical:
        raise InputError("--max-sweeps applies to a group model; add --hierarchical, or drop it.")
    if out:
        check_output_folder(out)
        written = [*(f"{name}.csv" for name in MAIN_TABLES), "run.json", *["report.html"] * bool(report)]
        check_replaceable(out, "fit", written)
    trials = read_trials(table, with_conditions_together(table_options(options), constraints.split))
    experiment = observed(trials, seed=seed)
    models, has_network = take_network(models)
    built = build_models(experiment, models, conventions, constraints)
    built, shown, setting_notes = with_shown_settings(experiment, built)
    constraints = replace(constraints, fix={**constraints.fix, **shown})  # so the folder keeps its meaning
    built = list(map(with_pooled_bounds, built)) if hierarchical else built
    refuse_unfittable(built)
    _refuse_too_long(experiment)
    if has_network:
        from cogmaps.api import network

        network.refuse_too_large(experiment)
    if hierarchical:
        from cogmaps.api import hierarchical as pooling  # a plain fit need not wait for its imports

        question = pooling.checked_question(
            experiment, built, people, formulas, group, bool(correlate), max_sweeps
        )
    remarks = trials.notes + experiment.fitting_notes(built) + experiment.time_notes + setting_notes
    for note in trials.source_notes + remarks:
        log.info(note)

    settings = {"conventions": conventions, "optimizer": optimizer, **vars(constraints)}
    identity = out and (work_identity(experiment, built), settings, seed)

    def checkpoints(step: object, decode: Callable[[Any], Any]) -> Checkpoint | None:
        return Checkpoint(out, "fit", (identity, step), decode) if out else None

    # A user's model cannot be rebuilt from the folder, so its checks cannot wait for `cogmaps report`.
    has_checks = bool(out and (report or any(model.users_parts for model in built)))
    with compiling_search(pool, built, experiment.run(0)):
        separate: Sequence[Sequence[RunFit]] = run_jobs(
            partial(fit_run, models=built, optimizer=optimizer, seed=seed, intervals=has_checks),
            experiment.run,
            len(experiment.keys),
            label="Fitting",
            workers=pool,
            releases_gil=optimizer != "de" and all(model.is_compiled for model in built),
            checkpoint=checkpoints("separate", lambda saved: list(map(RunFit.from_json, saved))),
        )
    fitted = separate
    tables: dict[str, pd.DataFrame] = {}
    draws, doubts, group_record = dict[str, pd.DataFrame](), list[str](), None
    if hierarchical:
        found = pooling.pool_models(experiment, question, built, fitted, seed, pool.cores, checkpoints)
        fitted, intervals, tables, draws, sampling, doubts = found
        fits, folds = fit_tables(experiment, built, fitted, intervals)
        fits, group_record = question.with_predictors(fits), question.record | {"sampling": sampling}
    else:
        fits, folds = fit_tables(experiment, built, fitted)
    failures = (
        fits[KEYS].assign(reason=[each.failure for row in fitted for each in row]).query("reason != ''")
    )
    notes = _notes(fits, failures) + doubts
    for note in notes:
        log.info(note)
    run = {
        "cogmaps_version": __version__,
        "command": "fit",
        "task": trials.task,
        "input_sha256": trials.sha256,
        "input_coding": trials.coding.given(),
        "seed": seed,
        "options": {
            "models": [model.name for model in built],
            "hierarchical": hierarchical,
            "group": group,
            "formula": formulas,
            "correlate": bool(correlate),
            **settings,
            **plain_options(trials),
        },
        "models": {model.name: describe_model(model) for model in built},
        "trial_columns": experiment.headers_read,
        "group_model": group_record,
        "notes": remarks + notes,
    }
    tables |= {"failures": failures.reset_index(drop=True)} if len(failures) else {}
    results = Results(fits, folds, comparison_table(fits), trials, run, tables, built, draws)
    if has_network:
        results = network.with_network(results, experiment, fitted, workers, checkpoints("network", list))
    if out:
        results = replace(results, tables={**results.tables, **side_tables(table, experiment)})
        if has_checks:
            results = add_checks(results, experiment, built, pool, separate)
        write_results(results, out, report=report)
        clear_checkpoints(out, "fit")
    return results


def _refuse_too_long(experiment: Experiment) -> None:
    lengths = [run.stop - run.start for run in experiment.trials.runs]
    check_size(experiment.run(lengths.index(max(lengths))))


def _notes(fits: pd.DataFrame, failures: pd.DataFrame) -> list[str]:
    if not fits["n_choices"].any():
        raise InputError(
            "No choice can be scored: each needs an earlier observation in its round. Check the columns."
        )
    notes = []
    for (model, reason), own in failures.groupby(["model", "reason"], sort=False):
        if not fits.loc[fits["model"] == model, "train_nll"].notna().any():
            raise InputError(str(reason))
        notes.append(f"The fit of {model} failed for {_named(own)}. {reason}")
    short = fits.drop(failures.index).query("cv_nll.isna()").drop_duplicates(KEYS[:2])
    if len(short):
        notes.append(f"Too few choices to cross-validate, so no held-out score: {_named(short)}.")
    return notes[:_NAMED] + notes[_NAMED:][-1:]


def _named(rows: pd.DataFrame) -> str:
    names = [
        who if condition == "all" else f"{who} ({condition})" for who, condition in rows[KEYS[:2]].to_numpy()
    ]
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return f"participant{'s' * (len(names) > 1)} {', '.join(names[:_NAMED])}{more}"
