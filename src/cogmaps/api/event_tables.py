"""From regressors and their onsets to each scanner run's table of events."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogmaps.api.scoring import Scoring
from cogmaps.data.scans import Scan
from cogmaps.errors import InputError
from cogmaps.results.events import COLUMNS, Events, sidecar


class Moment(NamedTuple):
    """An onset column, with an entry for each row of the clean table."""

    column: str
    onsets: np.ndarray
    durations: np.ndarray
    modulators: dict[str, np.ndarray]


class _Kind(NamedTuple):
    """One trial type in one run. Only a modulator has a `mean`."""

    name: str
    description: str
    moment: Moment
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
class Timeline:
    """`run_of_row` has each row's participant-condition."""

    moments: list[Moment]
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


def events_of(scoring: Scoring, timeline: Timeline, scans: list[Scan], source: dict[str, str]) -> Events:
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
        tables[scan.name] = pd.concat(map(_rows_of, kinds)).sort_values(
            "onset", kind="stable", ignore_index=True
        )
        about = {"Name": model.name, "Participant": scan.participant, "Parameters": parameters, **source}
        sidecars[scan.name] = sidecar({kind.name: kind.description for kind in kinds}, about)
    notes = [f"{problem} in {count:,} of {len(scans):,} runs." for problem, count in problems.items()]
    pairs = pd.DataFrame(correlations, columns=["scan", "first", "second", "r"]).astype({"r": float})
    return Events(tables, sidecars, pairs, notes)


def _rows_of(kind: _Kind) -> pd.DataFrame:
    values = kind.moment.onsets[kind.rows], kind.moment.durations[kind.rows], kind.name, kind.heights
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))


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
