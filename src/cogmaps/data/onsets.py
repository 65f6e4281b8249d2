"""The times of events in a scan, from the user's own columns, in seconds from its first volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import column_called, column_numbers, header_as_typed, refuse_rows
from cogmaps.data.scans import Scan
from cogmaps.errors import InputError

# In the wrong unit, any median from 0.1 to 50 seconds falls outside.
LEAST_INTERVAL, GREATEST_INTERVAL = 0.05, 100.0
LATEST_START = 3600.0
_FROM_THE_START = "count them from each run's first volume, or name the column with that time as --start"


@dataclass(frozen=True)
class Clock:
    """
    Attributes:
        condition_of: A number for the condition of each row of the clean table.
        start: The column with the time of each scan's first volume, if times do not count from it.
    """

    trials: Trials
    scans: Sequence[Scan]
    condition_of: np.ndarray
    is_in_milliseconds: bool
    start: str | None

    def onsets(self, header: str, is_needed: np.ndarray) -> np.ndarray:
        """NaN where a row that is not needed has none."""
        onsets = self._seconds(header, is_needed, "onset")
        if self.start:
            onsets = (onsets - self._seconds(self.start, ~np.isnan(onsets), "start")).round(6)
        timed = [(scan, rows) for scan in self.scans if len(rows := scan.rows[~np.isnan(onsets[scan.rows])])]
        self._refuse_disorder(header, onsets, [rows for _, rows in timed])
        for scan, rows in timed:
            if len(rows) > 1:
                self._check_unit(
                    header, scan, float(np.median(np.diff(np.sort(onsets[rows])))), "between trials"
                )
        self._refuse_other_clocks(
            header, [(scan, onsets[rows].min(), onsets[rows].max()) for scan, rows in timed]
        )
        return onsets

    def durations(self, given: Any, is_needed: np.ndarray) -> np.ndarray:
        """From a number of seconds, or a column; 0 where a row that is not needed has none."""
        try:
            seconds = float(given)
        except (TypeError, ValueError):
            header = column_called(self.trials, given, "--duration")
        else:
            if not 0 <= seconds < GREATEST_INTERVAL:
                raise InputError(f"--duration takes seconds, from 0 to {GREATEST_INTERVAL:g}, not {given}.")
            return np.full(len(is_needed), seconds)
        durations = self._seconds(header, is_needed, "duration")
        refuse_rows(
            self.trials, np.flatnonzero(is_needed & (durations < 0)), header, "is negative; correct it"
        )
        for scan in self.scans:
            if len(rows := scan.rows[is_needed[scan.rows] & (durations[scan.rows] > 0)]):
                self._check_unit(header, scan, float(np.median(durations[rows])), "of an event", least=0.01)
        return np.where(durations > 0, durations, 0.0)

    def _seconds(self, header: str, is_needed: np.ndarray, what: str) -> np.ndarray:
        numbers = column_numbers(self.trials, header, is_needed)
        problem = f"is no {what}, and this trial needs one; fill it in"
        refuse_rows(self.trials, np.flatnonzero(is_needed & ~np.isfinite(numbers)), header, problem)
        return np.where(np.isfinite(numbers), numbers, np.nan) / (1000 if self.is_in_milliseconds else 1)

    def _refuse_disorder(self, header: str, onsets: np.ndarray, timed: list[np.ndarray]) -> None:
        early, mixed = [np.zeros(0, int)], [np.zeros(0, int)]
        for rows in timed:
            early.append(rows[1:][(np.diff(onsets[rows]) <= 0) & (np.diff(self.condition_of[rows]) == 0)])
            if np.ptp(self.condition_of[rows]):  # only the table's own order says that they share a clock
                typed = rows[self.trials.table.index[rows].argsort()]
                mixed.append(typed[1:][np.diff(onsets[typed]) <= 0])
        remedy = (
            "correct it, empty it if the event was left out, or if a new scanner run begins give --run COLUMN"
        )
        refuse_rows(self.trials, np.concatenate(early), header, f"is not after the trial before; {remedy}")
        remedy = (
            "if conditions were scanned apart, give --label condition or --session condition; if they share "
            "a run, sort the rows by time"
        )
        refuse_rows(self.trials, np.concatenate(mixed), header, f"is not after the row before; {remedy}")

    def _check_unit(
        self, header: str, scan: Scan, median: float, of: str, least: float = LEAST_INTERVAL
    ) -> None:
        if least < median < GREATEST_INTERVAL:
            return
        if self.is_in_milliseconds:
            remedy = "drop --milliseconds if all times are seconds, or convert this column"
        else:
            remedy = "give --milliseconds if all times are such, or convert this column"
        raise InputError(
            f"Column {header_as_typed(self.trials, header)} makes the median time {of} {median:.4g} seconds "
            f"in {scan.name}; {remedy}."
        )

    def _refuse_other_clocks(self, header: str, spans: list[tuple[Scan, float, float]]) -> None:
        name, series = header_as_typed(self.trials, header), dict[str, list[tuple[float, float]]]()
        for scan, first, last in spans:
            if abs(first) > LATEST_START:
                raise InputError(
                    f"In {scan.name}, the onsets in {name} begin at {first:,.0f} s; {_FROM_THE_START}."
                )
            series.setdefault(scan.series, []).append((first, last))
        for entities, own in series.items():
            lasting = sorted(span for span in own if span[1] > span[0])
            if len(lasting) > 1 and all(earlier[1] < later[0] for earlier, later in pairwise(lasting)):
                raise InputError(
                    f"In {entities}, the onsets in {name} carry on from one run to the next; "
                    f"{_FROM_THE_START}. If it was all one scan, give --run none."
                )
