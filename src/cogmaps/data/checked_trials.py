"""A checked trial table, of any task."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cogmaps.data.options import TableOptions
from cogmaps.data.raw_table import Table
from cogmaps.data.runs import RunRows
from cogmaps.data.sidecars import write_with_sidecar


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Trials that are ready to fit.

    Attributes:
        task: `bandit`, `two-step` or `maze`.
        table: Every input row, sorted by participant, condition and time, under standard column names. The
            index is the row's position in the input, from 0. It carries `options` in its `attrs`.
        coded: The same rows as plain numbers; each task's subclass lists the columns.
        runs: The rows of each participant in each condition.
        notes: Lines that count what is skipped, or say what was assumed.
        sha256: Of the input file; of a folder's files and their names; or of a DataFrame's cells.
        options: What reads `table` again, or a simulated table of the same design.
        coding: The options that turned the input's own headers and codes into those of `table`.
        source_notes: The design in force, where it came from, and the files and sheets that were not read.
            They name the user's files, so unlike `notes` they stay out of a results folder.
        source: The input without its cells, to name a row.
    """

    task: str
    table: pd.DataFrame
    coded: pd.DataFrame
    runs: list[RunRows]
    notes: list[str]
    sha256: str
    options: TableOptions
    coding: TableOptions = field(default_factory=TableOptions, kw_only=True)
    source_notes: list[str] = field(default_factory=list, kw_only=True)
    source: Table | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self.options.attach(self.table)

    @property
    def keys(self) -> list[tuple[str, str]]:
        """The participant and condition of each run."""
        return [(run.participant, run.condition) for run in self.runs]

    @property
    def run_of_row(self) -> np.ndarray:
        """For each row of `table`, its position in `runs`."""
        return np.repeat(np.arange(len(self.runs)), [run.stop - run.start for run in self.runs])

    def place(self, position: int) -> str:
        """What the user calls the row with this index in `table`."""
        assert self.source is not None
        positions = self.source.positions
        return self.source.place(position if positions is None else int(positions.searchsorted(position)))

    def write(self, path: str | Path) -> None:
        """Write the table, in input order, with the files from which `read_trials(path)` gives it back."""
        write_with_sidecar(self.table.sort_index(), self.options, path)

    def __repr__(self) -> str:
        n_participants = len({run.participant for run in self.runs})
        conditions = ", ".join(dict.fromkeys(run.condition for run in self.runs))
        summary = (
            f"Task: {self.task}. Trials: {len(self.table):,}. Participants: {n_participants:,}. "
            f"Conditions: {conditions}."
        )
        return "\n".join([summary, *self.source_notes, *self.notes])

    def _repr_html_(self) -> str:
        from html import escape

        return f"<pre>{escape(repr(self))}</pre>{self.table.to_html(max_rows=10)}"
