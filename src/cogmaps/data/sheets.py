"""The header and the cells of one source, and how a DataFrame or Parquet file gives them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cogmaps.data import limits
from cogmaps.data.headers import Roles
from cogmaps.errors import InputError

HEADER_WITHIN_ROWS = 50
SURE_HEADER = 5  # known names in one row
SPLIT_IT = "split it by participant"


@dataclass(frozen=True)
class Sheet:
    """The cells of one source, below its header.

    Attributes:
        rows: What the user calls each row: its number in a spreadsheet, or its label in a DataFrame.
        separator: That of a text file, else empty.
        is_protected: Whether `files.protect` may have been applied to the cells.
        notes: Lines on what else the source holds.
    """

    name: str
    header: list[str]
    cells: list[pa.ChunkedArray]
    rows: np.ndarray | pd.Index
    separator: str = ""
    is_protected: bool = False
    notes: Sequence[str] = ()
    is_json: bool = False


def frame_sheet(frame: pd.DataFrame, name: str) -> Sheet:
    check_sheet_size(name, *frame.shape)
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    columns = [*map(frame.index.get_level_values, levels), *(column for _, column in frame.items())]
    header = [str(label) for label in (*levels, *frame.columns)]
    return Sheet(name, header, [_cells(column) for column in columns], frame.index)


def check_sheet_size(name: object, n_rows: int, n_columns: int) -> None:
    limits.check_limit(str(name), n_rows, limits.MAX_ROWS, "rows", SPLIT_IT)
    limits.check_limit(str(name), n_columns, limits.MAX_COLUMNS, "columns", "keep one row per trial")


def _cells(column: pd.Series | pd.Index) -> pa.ChunkedArray:
    is_plain = column.dtype.kind in "biuf" or isinstance(column.dtype, pd.StringDtype)
    try:
        cells = pa.array(column if is_plain else column.astype("string"), from_pandas=True)
    except (pa.ArrowException, UnicodeError):  # Arrow lacks sparse and big-endian numbers, and raw bytes
        texts = ("" if value is None or value is pd.NA else str(value) for value in column)
        cells = pa.array([text.encode(errors="backslashreplace") for text in texts]).cast(pa.string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def best_row(rows: Iterable[Sequence[str]], roles: Roles) -> tuple[tuple[int, int], int]:
    """How well the likeliest header fits, and where it is."""
    fits = []
    for row in rows:
        fits.append(roles.fit(row))
        if fits[-1][0] >= SURE_HEADER:
            break
    return (max(fits), fits.index(max(fits))) if fits else ((0, 0), 0)


def parquet_sheet(path: Path) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as file:
            parquet = ParquetFile(file)
            check_sheet_size(path, parquet.metadata.num_rows, parquet.metadata.num_columns)
            frame = parquet.read().to_pandas(integer_object_nulls=True)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a Parquet file that can be read; save it again.") from error
    sheet = frame_sheet(frame, str(path))
    return Sheet(sheet.name, sheet.header, sheet.cells, np.arange(len(frame)) + 1)
