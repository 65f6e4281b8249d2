"""Which rows of a table belong to each scanner run, and what BIDS calls that run."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import column_called, refuse_rows, typed_headers
from cogmaps.data.headers import NO_COLUMN, columns_called
from cogmaps.errors import InputError

BY_CONDITION = "condition"
_RUN = re.compile(r"(?i)(?:run)?[-_ ]?([0-9]+)(?:\.0+)?")


@dataclass(frozen=True)
class Scan:
    """
    Attributes:
        series: The file name's entities before the run, such as `sub-07_task-bandit`.
        run: Its index, or empty.
        rows: Positions in the clean table, by condition and then in time.
    """

    participant: str
    series: str
    run: str
    rows: np.ndarray

    @property
    def name(self) -> str:
        return f"{self.series}_run-{self.run}" if self.run else self.series


def read_scans(
    trials: Trials, rows: np.ndarray, session: str | None, run: str | None, label: str | None
) -> list[Scan]:
    """These rows by scan. Columns called `session` and `run` serve unless others, or `none`, are named."""
    keys = pd.DataFrame(trials.keys, columns=["id", "condition"]).iloc[trials.run_of_row[rows]].set_axis(rows)
    task = keys["condition"] if label == BY_CONDITION else pd.Series(label or trials.task, rows)
    series = _entity("sub", keys["id"], "participant")
    if header := _optional_column(trials, session, "session"):
        series += "_" + _entity("ses", _filled_cells(trials, header, rows, "session"), "session")
    series += "_" + _entity("task", task, "task label")
    index = pd.Series("", rows)
    if header := _optional_column(trials, run, "run"):
        cells = _filled_cells(trials, header, rows, "run")
        index = cells.map({cell: found[1] for cell in cells.unique() if (found := _RUN.fullmatch(cell))})
        remedy = "number the runs, name another column with --run, or give --run none"
        refuse_rows(trials, rows[index.isna()], header, f"is not the number of a scanner run; {remedy}")
        index = index.groupby([series, index.str.lstrip("0")]).transform("first")  # 01 is 1
    return [
        Scan(own["id"].iloc[0], str(key[0]), str(key[1]), own.index.to_numpy())
        for key, own in keys.groupby([series, index], sort=False)
    ]


def _optional_column(trials: Trials, given: str | None, usual: str) -> str | None:
    is_absent = (
        not columns_called(typed_headers(trials), usual) if given is None else given.lower() == NO_COLUMN
    )
    if is_absent:
        return None
    return column_called(trials, given or usual, f"--{usual}")


def _filled_cells(trials: Trials, header: str, rows: np.ndarray, what: str) -> pd.Series:
    cells = trials.table[header].iloc[rows].set_axis(rows)
    refuse_rows(trials, rows[cells.isna()], header, f"is no {what}; fill it in, or give --{what} none")
    return cells.map(
        {cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells.unique()}
    )


def _entity(key: str, ids: pd.Series, what: str) -> pd.Series:
    """BIDS labels keep letters and digits alone. Some disks take `a` and `A` for one name."""
    entities, owners = {}, dict[str, str]()
    for id_ in ids.unique():
        label = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", str(id_).removeprefix(f"{key}-")))
        if not 0 < len(label) <= 64:
            raise InputError(
                f"The {what} {str(id_)[:70]!r} needs 1 to 64 of A-Z and 0-9 for BIDS; rename it."
            )
        if owners.setdefault(label.lower(), id_) != id_:
            raise InputError(
                f"BIDS keeps only letters and digits, so {owners[label.lower()]!r} and {id_!r} would both be "
                f"{key}-{label}; rename one {what}."
            )
        entities[id_] = f"{key}-{label}"
    return ids.map(entities).astype(object)
