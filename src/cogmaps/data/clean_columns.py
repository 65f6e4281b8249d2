"""Columns of the clean table that are read later, such as times and onsets, under the user's own headers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from cogmaps.data.cells import Column
from cogmaps.data.checked_trials import Trials
from cogmaps.data.headers import one_column
from cogmaps.errors import InputError


def header_as_typed(trials: Trials, name: str) -> str:
    return (trials.source and trials.source.headers.get(name)) or name


def typed_headers(trials: Trials) -> dict[str, str]:
    """The user's header for each of the clean table's columns."""
    return {str(name): header_as_typed(trials, str(name)) for name in trials.table}


def column_called(trials: Trials, wanted: str, flag: str) -> str:
    """The clean table's name for the column that an option names."""
    return one_column(typed_headers(trials), str(wanted).strip(), "The table", flag)


def column_numbers(trials: Trials, name: str, is_needed: np.ndarray) -> np.ndarray:
    """By the reader's own rules, and with its messages."""
    assert trials.source is not None
    cells, order = trials.table[name], np.argsort(trials.table.index)
    if cells.dtype.kind in "if":
        return cells.to_numpy(float)
    column = Column.encode(pa.chunked_array([pa.array(cells.iloc[order].astype("string"))]), False)
    table = replace(trials.source, columns={name: column}, lacking={})
    numbers = np.empty(len(cells))
    numbers[order] = table.numbers(name, where=is_needed[order])
    return numbers


def refuse_rows(trials: Trials, rows: np.ndarray, name: str, problem: str) -> None:
    """Name the first of these positions in the clean table, if there is one."""
    if len(rows):
        row = rows[trials.table.index[rows].argmin()]
        cell = trials.table[name].iloc[row]
        shown = "an empty cell" if pd.isna(cell) else repr(str(cell)[:40])
        others = f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
        place, column = trials.place(trials.table.index[row]), header_as_typed(trials, name)
        raise InputError(f"{place}, column {column}: {shown} {problem}{others}.")
