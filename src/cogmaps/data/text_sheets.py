"""The header and cells of delimited text."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cogmaps.data.headers import Roles
from cogmaps.data.sheets import HEADER_WITHIN_ROWS, Sheet, best_row, check_sheet_size
from cogmaps.errors import InputError

SEPARATORS = (",", ";", "\t", "|")
BLOCK_BYTES = 1 << 22
GORILLA_LAST_ROW = "END OF FILE"
_PADDING = re.compile(rb'("[^"]*")|^ +| +(?=\r?$)|( ) +', re.MULTILINE)


def text_sheet(path: Path, content: bytes, roles: Roles) -> Sheet:
    """`content` is the file's text as UTF-8."""
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK_BYTES))  # logs hold whole JSON objects in a cell
    try:
        separator, at = _separator_and_header(path, _top_lines(content), roles)
        if separator == " " and _is_aligned(_top_lines(content)[at:]):
            content = _unpadded(content)
        return _sheet(path, content, separator, at)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f'{path} has a quote that is never closed, or a huge cell; save it again as "CSV UTF-8" or xlsx.'
        ) from error


def _top_lines(content: bytes) -> list[str]:
    return list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), HEADER_WITHIN_ROWS + 1))


def _separator_and_header(path: Path, lines: list[str], roles: Roles) -> tuple[str, int]:
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    candidates = [mark for mark in SEPARATORS if counts[mark]] or [","]
    if max(counts.values()) <= len(lines) / 2 or roles.fit(lines[0].split())[0] > 1:
        candidates.append(" ")
    best = {mark: best_row(csv.reader(lines, delimiter=mark), roles) for mark in candidates}
    separator = max(best, key=lambda mark: best[mark][0])
    fit, at = best[separator]
    if not any(fit):
        raise InputError(f"{path} is empty; save the table again.")
    return separator, at


def _unpadded(content: bytes) -> bytes:
    return _PADDING.sub(rb"\1\2", content)


def _is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces line the columns up. Otherwise two spaces stand round an empty cell."""
    padded = "".join(lines).encode()
    header, *rows = filter(None, csv.reader(_top_lines(_unpadded(padded)), delimiter=" "))
    has_no_gaps = _unpadded(padded) != padded and all(len(row) >= len(header) for row in rows)
    return has_no_gaps or "  " in lines[0].rstrip()


def _sheet(path: Path, content: bytes, separator: str, at: int) -> Sheet:
    lines = _top_lines(content)
    reader = csv.reader(lines, delimiter=separator)
    header, n_lines_above = next(islice(reader, at, None)), reader.line_num
    top = [row for row in reader if "".join(row).strip()]
    if not top:
        raise InputError(f"{path} has a header but no rows below it.")
    width = len(top[0])
    # Only one of the two ends with a separator.
    is_padded = not "".join(
        [*header[width:], *(cell for row in top for cell in row[len(header) : width])]
    ).strip()
    # R's write.table gives row names no header. With commas, an unquoted decimal comma would look the same.
    may_have_row_names = width == len(header) + 1 and (separator != "," or lines[n_lines_above][0] == '"')
    if is_padded:
        header = (header + [""] * width)[:width]
    elif may_have_row_names:
        cells, rows = _cells(path, content, separator, width, n_lines_above)
        if pc.count_distinct(cells[0]).as_py() == len(rows):
            return Sheet(str(path), header, cells[1:], rows - (n_lines_above - at - 1), separator, True)
    cells, rows = _cells(path, content, separator, len(header), n_lines_above)
    return Sheet(str(path), header, cells, rows - (n_lines_above - at - 1), separator, is_protected=True)


def _cells(
    path: Path, content: bytes, separator: str, width: int, n_lines_above: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    check_sheet_size(path, 0, width)
    blank: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def sort_out(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip().strip('"') not in ("", GORILLA_LAST_ROW):
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    block_size = min(BLOCK_BYTES, len(content) + 1)
    names = [str(position) for position in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            # Only a single thread knows the numbers of rows.
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=block_size, skip_rows=n_lines_above, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=sort_out,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        remedy = (
            f"put quotes round any cell that holds a {separator!r}, such as a number with a decimal comma"
            if row.actual_columns > width and separator == ","
            else "give it one cell for each column, even if empty, or delete it"
        )
        raise InputError(
            f"{path}, row {row.number}: {row.text[:60]!r} has {row.actual_columns} cell(s) where the header "
            f"has {width}; {remedy}."
        ) from error
    check_sheet_size(path, cells.num_rows, 0)
    first = n_lines_above + 1
    rows = np.arange(first, first + cells.num_rows + len(blank), dtype=np.int32)
    return cells.columns, np.delete(rows, [number - first for number in blank])
