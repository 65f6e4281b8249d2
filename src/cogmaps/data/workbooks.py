"""The header and cells of the one worksheet that holds a workbook's table."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cogmaps.data import limits
from cogmaps.data.headers import Roles, listing
from cogmaps.data.sheets import HEADER_WITHIN_ROWS, Sheet, best_row, check_sheet_size
from cogmaps.errors import InputError
from cogmaps.progress import progress

ENOUGH_COLUMNS = 4  # fewer in common say little: a summary has participant, round and reward too


class _Heading(NamedTuple):
    """A worksheet's likeliest header: how well it fits, its row from 0, and its number of filled cells."""

    fit: tuple[int, int]
    title: str
    at: int
    width: int
    n_rows: int


def workbook_sheet(path: Path, roles: Roles) -> Sheet:
    megabytes = path.stat().st_size / 1e6
    limits.check_limit(str(path), megabytes, limits.MAX_WORKBOOK_MEGABYTES, "MB", "save it as CSV")
    with _opened(path, data_only=True) as book:
        headings = [_heading(worksheet, roles) for worksheet in book.worksheets]
        table = _the_table(path, headings)
        rows, blanks = _rows(path, book[table.title], table)
    if blanks:
        _refuse_unsaved_formulas(path, table.title, blanks)
    width = max(map(len, rows))
    check_sheet_size(path, len(rows), width)
    header, *body = (row + [""] * (width - len(row)) for row in rows)
    cells = [pa.chunked_array([[row[i] for row in body]], pa.string()) for i in range(width)]
    others = [heading.title for heading in headings if heading is not table and any(heading.fit)]
    notes = [f"Of {path.name}, sheet {table.title} is read, and not: {listing(others)}."] if others else []
    return Sheet(str(path), header, cells, np.arange(len(body)) + table.at + 2, "", True, notes)


@contextmanager
def _opened(path: Path, *, data_only: bool) -> Iterator[Any]:
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # on styles and extensions, which do not touch values
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book,
        ):
            yield book
    except (InputError, OSError):
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or openpyxl layer
        raise InputError(
            f"{path} is not a workbook that can be read; save it again as xlsx or CSV."
        ) from error


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _heading(worksheet: Any, roles: Roles) -> _Heading:
    n_rows = worksheet.max_row or 1
    worksheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    top = [list(map(_text, row)) for row in islice(worksheet.values, HEADER_WITHIN_ROWS)]
    fit, at = best_row(top, roles)
    return _Heading(fit, worksheet.title, at, sum(map(bool, top[at])) if top else 0, n_rows)


def _the_table(path: Path, headings: list[_Heading]) -> _Heading:
    best = max(headings, key=lambda heading: heading.fit)
    if not any(best.fit):
        raise InputError(f"{path} is empty; save the table again.")
    enough_names = max(min(best.fit[0] - 1, ENOUGH_COLUMNS), 1)
    rivals = [
        each.title
        for each in headings
        if each.fit == best.fit or each.fit[0] >= enough_names or each.width == best.width >= ENOUGH_COLUMNS
    ]
    if len(rivals) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table ({listing(rivals)}); save the one you want "
            "as its own file, or each as a file in one folder."
        )
    return best


def _rows(path: Path, worksheet: Any, table: _Heading) -> tuple[list[list[str]], set[tuple[int, int]]]:
    """The rows from the header on, and the cells that are stored without any value."""
    from openpyxl.cell.read_only import EMPTY_CELL

    rows: list[list[str]] = []
    blanks = set()
    with progress(f"Reading {path.name}", table.n_rows) as advance:
        for row in islice(worksheet.rows, table.at, None):
            rows.append([_text(cell.value) for cell in row])
            for cell in row:
                if cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n":
                    blanks.add((cell.row, cell.column))
            advance(1)
    return rows, blanks


def _refuse_unsaved_formulas(path: Path, title: str, blanks: set[tuple[int, int]]) -> None:
    """A program that writes formulas leaves their values for a spreadsheet to compute."""
    with _opened(path, data_only=False) as book:
        book[title].reset_dimensions()
        for row in book[title].iter_rows(max_row=max(blanks)[0]):
            for cell in row:
                if cell.data_type == "f" and (cell.row, cell.column) in blanks:
                    raise InputError(
                        f"{path}, row {cell.row}, column {cell.column_letter}: this is a formula with no "
                        "saved value; open the workbook in Excel or LibreOffice, and save it again."
                    )
