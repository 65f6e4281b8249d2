"""`regressors`: a model's trial-by-trial quantities as events for a model of brain signals."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaps import __version__
from cogmaps.api.models import ModelSpec
from cogmaps.api.scoring import Scoring, scoring_of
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
from cogmaps.data.scans import Scan, read_scans
from cogmaps.data.table_reader import Source
from cogmaps.errors import InputError, unknown_name
from cogmaps.files import check_output_folder, output_folder, write_csv
from cogmaps.results.events import COLUMNS, Events, sidecar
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
        moments.append(_Moment(header_as_typed(trials, header), onsets, durations, modulators))
    source = {"Estimates": estimates if like is not None else "given", "Software": f"cogmaps {__version__}"}
    events = _events(scoring, _Timeline(moments, run_of_row, is_played), scans, source)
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


class _Moment(NamedTuple):
    """An onset column, with an entry for each row of the clean table."""

    column: str
    onsets: np.ndarray
    durations: np.ndarray
    modulators: dict[str, np.ndarray]


class _Kind(NamedTuple):
    """One trial type in one run. Only a modulator has a `mean`."""

    name: str
    description: str
    moment: _Moment
    rows: np.ndarray
    heights: np.ndarray | float
    mean: float | None = None


def _identifier(text: str) -> str:
    """Analysis programs write contrasts as formulas of these names."""
    name = re.sub(
        "[^A-Za-z0-9]+", "_", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    ).strip("_")
    return name if name[:1].isalpha() else f"event_{name}".rstrip("_")


@dataclass(frozen=True)
class _Timeline:
    """`run_of_row` has each row's participant-condition."""

    moments: list[_Moment]
    run_of_row: np.ndarray
    is_played: np.ndarray

    def kinds(self, rows: np.ndarray, suffix: str) -> Iterator[_Kind]:
        for moment in self.moments:
            timed, column = rows[~np.isnan(moment.onsets[rows])], moment.column
            for ending, what, is_played in (("", "Completed", True), ("_missed", "Missed", False)):
                if len(own := timed[self.is_played[timed] == is_played]):
                    yield _Kind(
                        _identifier(column + ending + suffix),
                        f"{what} trials, at {column}.",
                        moment,
                        own,
                        1.0,
                    )
            for name, values in moment.modulators.items():
                if len(own := rows[~np.isnan(values[rows])]):
                    mean = float(values[own].mean())
                    words = f"{name} at {column}, less its mean of {mean:.6g}."
                    yield _Kind(_identifier(name + suffix), words, moment, own, values[own] - mean, mean)


def _events(scoring: Scoring, timeline: _Timeline, scans: list[Scan], source: dict[str, str]) -> Events:
    keys, model = scoring.experiment.keys, scoring.model
    shares_runs = any(np.ptp(timeline.run_of_row[scan.rows]) for scan in scans)
    tables, sidecars, correlations, problems = {}, {}, [], Counter[str]()
    for scan in scans:
        kinds, parameters = list[_Kind](), {}
        for index in np.unique(timeline.run_of_row[scan.rows]).tolist():
            condition, rows = keys[index][1], scan.rows[timeline.run_of_row[scan.rows] == index]
            parameters[condition] = model.named(scoring.points[index])
            found = list(timeline.kinds(rows, f"_{condition}" * shares_runs))
            flat = [kind.name for kind in found if kind.mean is not None and _is_flat(kind)]
            problems.update(f"{name} does not vary, and is left out," for name in flat)
            kinds += (found := [kind for kind in found if kind.name not in flat])
            modulators = [kind for kind in found if kind.mean is not None]
            correlations += [(scan.name, *pair) for pair in _correlations(modulators)]
            problems.update(_dependences(modulators))
        for name in (name for name, count in Counter(kind.name for kind in kinds).items() if count > 1):
            raise InputError(
                f"Two kinds of event would both be called {name}; rename a column or a condition."
            )
        if not kinds:
            problems["No trial has an onset, so there is no file,"] += 1
            continue
        parts = (
            pd.DataFrame(
                dict(
                    zip(
                        COLUMNS,
                        (k.moment.onsets[k.rows], k.moment.durations[k.rows], k.name, k.heights),
                        strict=True,
                    )
                )
            )
            for k in kinds
        )
        tables[scan.name] = pd.concat(parts).sort_values("onset", kind="stable", ignore_index=True)
        about = {"Name": model.name, "Participant": scan.participant, "Parameters": parameters, **source}
        sidecars[scan.name] = sidecar({kind.name: kind.description for kind in kinds}, about)
    notes = [f"{problem} in {count:,} of {len(scans):,} runs." for problem, count in problems.items()]
    pairs = pd.DataFrame(correlations, columns=["scan", "first", "second", "r"]).astype({"r": float})
    return Events(tables, sidecars, pairs, notes)


def _is_flat(kind: _Kind) -> bool:
    return bool(np.ptp(kind.heights) <= 1e-12 * abs(kind.mean or 0.0))


def _correlations(modulators: list[_Kind]) -> Iterator[tuple[str, str, float]]:
    table = pd.DataFrame({at: pd.Series(kind.heights, kind.rows) for at, kind in enumerate(modulators)})
    matrix = table.corr(min_periods=3).to_numpy()
    for first, second in combinations(range(len(modulators)), 2):
        if not np.isnan(matrix[first, second]):
            yield modulators[first].name, modulators[second].name, matrix[first, second]


def _dependences(modulators: list[_Kind]) -> Iterator[str]:
    """Where a regressor is a weighted sum of the earlier ones at its onset."""
    earlier: dict[str, list[pd.Series]] = {}
    for kind in modulators:
        own = earlier.setdefault(kind.moment.column, [])
        own.append(pd.Series(kind.heights / np.linalg.norm(kind.heights), kind.rows))
        if len(own) > 1 and np.linalg.matrix_rank(pd.concat(own, axis=1).fillna(0.0).to_numpy(), 1e-8) < len(
            own
        ):
            own.pop()
            yield f"{kind.name} is a weighted sum of others at its onset, so no fit can tell them apart,"
