"""`regressors`: a model's trial-by-trial quantities as events for a model of brain signals."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cogmaps import __version__
from cogmaps.api.event_tables import Moment, Timeline, events_of
from cogmaps.api.models import ModelSpec
from cogmaps.api.scoring import scoring_of
from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import (
    column_called,
    column_numbers,
    header_as_typed,
    refuse_rows,
    typed_headers,
)
from cogmaps.data.headers import columns_called, name_key
from cogmaps.data.onsets import Clock
from cogmaps.data.scans import read_scans
from cogmaps.data.table_reader import Source
from cogmaps.errors import InputError, unknown_name
from cogmaps.files import check_output_folder, output_folder, write_csv
from cogmaps.results.events import Events
from cogmaps.results.folder import Results

_Named = str | Sequence[str] | Mapping[str, Any]


def regressors(
    table: Source | Trials,
    model: ModelSpec | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    onset: _Named,
    like: str | Path | Results | None = None,
    names: str | Sequence[str] | None = None,
    duration: float | _Named = 0,
    estimates: str = "own",
    run: str | None = None,
    session: str | None = None,
    label: str | None = None,
    start: str | None = None,
    milliseconds: bool = False,
    out: str | Path | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    **options: Any,
) -> Events:
    """BIDS events for each participant and scanner run: centred modulators, plain events and missed trials.

    Args:
        table: The trials, with their onsets. `model`, `parameters`, `like`, `split`, `conventions` and
            `**options` are as for `score`.
        onset: The column of onsets, or one for each regressor, as `{"prediction_error": "feedback"}`.
        names: The regressors: columns that `score` adds, or numeric ones of the table. By default, those that
            `onset` names, and with an onset column for all, the prediction errors.
        duration: Seconds or a column; or one for each onset column, as `{"feedback": 1.5}`.
        estimates: Each participant's `own`, or the `group`'s median in each condition.
        run: The column that numbers the scanner runs; by default `run`, if there is one, or else `none`.
        session: Likewise, for sessions.
        label: The task's label in file names; `condition` gives each condition its own.
        start: The column with the time of each run's first volume, if onsets do not count from it.
        milliseconds: The columns of times are in milliseconds, not seconds.
        out: A folder for the events files, their sidecars, `correlations.csv` and `report.html`.
    """
    if out is not None:
        check_output_folder(Path(out))
    scoring = scoring_of(table, model, parameters, like, split, conventions, options, estimates)
    experiment, trials = scoring.experiment, scoring.experiment.trials
    run_of_row = trials.run_of_row
    is_known = np.isin(run_of_row, scoring.known)
    is_played = is_known & experiment.is_played
    by_column = _modulators(trials, scoring.columns(), is_played, onset, names)
    scans = read_scans(trials, np.flatnonzero(is_known), session, run, label)
    clock = Clock(trials, scans, run_of_row, milliseconds, start and column_called(trials, start, "--start"))
    lengths = _by_name("--duration", duration)
    lengths = {key and column_called(trials, key, "--duration"): value for key, value in lengths.items()}
    for header in lengths.keys() - {"", *by_column}:
        raise InputError(f"--duration names {header_as_typed(trials, header)}, which is no --onset column.")
    moments = []
    for header, modulators in by_column.items():
        has_value = np.isfinite([*modulators.values()]).reshape(-1, len(is_played)).sum(axis=0) > 0
        onsets = clock.onsets(header, has_value)
        durations = clock.durations(lengths.get(header, lengths.get("", 0)), is_played & ~np.isnan(onsets))
        moments.append(Moment(header_as_typed(trials, header), onsets, durations, modulators))
    source = {"Estimates": estimates if like is not None else "given", "Software": f"cogmaps {__version__}"}
    events = events_of(scoring, Timeline(moments, run_of_row, is_played), scans, source)
    if out is not None:
        from cogmaps.report.events import events_page

        with output_folder(Path(out), "regressors") as staging:
            events.write_into(staging)
            write_csv(events.correlations, staging / "correlations.csv")
            (staging / "report.html").write_text(events_page(events, scoring.model.name), "utf-8")
    return events


def _by_name(flag: str, given: Any) -> dict[str, Any]:
    """From VALUE and NAME=VALUE items. A value for all has the empty name."""
    if isinstance(given, Mapping):
        return dict(given)
    found: dict[str, Any] = {}
    for item in [given] if np.ndim(given) == 0 else given:
        name, _, value = (part.strip() for part in str(item).rpartition("="))
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} has two values for {name or 'everything'}; give NAME=VALUE for each.")
    return found


def _modulators(
    trials: Trials, scored: dict[str, np.ndarray], is_played: np.ndarray, onset: _Named, names: Any
) -> dict[str, dict[str, np.ndarray]]:
    """The regressors at each onset column."""
    onsets = _by_name("--onset", onset)
    for_all = onsets.pop("", None)
    if names is None:
        listed = [name for name in scored if "error" in name and for_all is not None]
    else:
        listed = [part.strip() for item in np.ravel(names) for part in str(item).split(",") if part.strip()]
    own_names = {name_key(name): name for name in scored}
    onsets = {own_names.get(name_key(name), name): column for name, column in onsets.items()}
    wanted = dict.fromkeys((own_names.get(name_key(name), name) for name in listed), for_all) | onsets
    if not wanted:
        raise InputError(f"Name the regressors with --regressors; this model has {', '.join(scored)}.")
    found: dict[str, dict[str, np.ndarray]] = (
        {column_called(trials, for_all, "--onset"): {}} if for_all else {}
    )
    for name, column in wanted.items():
        if name in scored:
            values = scored[name]
        elif columns_called(typed_headers(trials), name):
            header = column_called(trials, name, "--regressors")
            values = column_numbers(trials, header, is_played)
            refuse_rows(
                trials, np.flatnonzero(is_played & np.isinf(values)), header, "is infinite; correct it"
            )
        else:
            raise unknown_name("regressor", name, scored)
        if column is None:
            raise InputError(f"{name} has no onset; add --onset {name}=COLUMN.")
        found.setdefault(column_called(trials, column, "--onset"), {})[name] = np.where(
            is_played, values, np.nan
        )
    return found
