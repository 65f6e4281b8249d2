"""Finding and checking a column that a model reads, or that a parameter is split by."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cogmaps.data.cells import NO_LEVEL, id_key
from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import refuse_rows
from cogmaps.data.headers import its_columns, name_key
from cogmaps.data.options import TableOptions
from cogmaps.data.response_times import time_roles
from cogmaps.data.trials import roles_of
from cogmaps.errors import InputError

# Any other role may tell of the choice or the reward that a model is about to predict.
KNOWN_IN_ADVANCE = (
    *("participant", "condition", "round", "episode", "trial", "forced", "context", "graph", "maze"),
    *("start_x", "start_y", "start_choice", "state1", "left1"),
)
CONDITION_WITHOUT_ROLE = "condition_unused"


def with_conditions_together(options: TableOptions, split: Mapping[str, str] | None) -> TableOptions:
    """Conditions that a parameter is split by are one run of learning, so they lose their role."""
    header = name_key(options.columns.get("condition", "condition"))
    if header not in (name_key(str(column)) for column in (split or {}).values()):
        return options
    return replace(options, columns={**options.columns, "condition": "none"})


def find_header(trials: Trials, name: str) -> str:
    """The clean table's name for a column that the user calls `name`."""
    headers = {name_key(str(header)): str(header) for header in trials.table}
    headers |= {name_key(own): role for role, own in trials.coding.columns.items() if role in trials.table}
    header = name if name in trials.table else headers.get(name_key(name))
    if header == "condition":
        return headers.get(name_key(CONDITION_WITHOUT_ROLE), header)
    roles = [role for role in roles_of(trials.task) if role not in KNOWN_IN_ADVANCE]
    hidden = {*roles, *(f"{role}_as_given" for role in roles), "loss_as_given", *trials.options.feedback}
    timing = set(map(name_key, (*time_roles(trials.task), *time_roles("bandit"))))
    hidden |= {str(each) for each in trials.table if name_key(str(each)) in timing}
    if header is None:
        others = its_columns(str(each) for each in trials.table if each not in hidden)
        raise InputError(f"The table has no column {name!r} for the model to read. {others}")
    if header in hidden:
        raise InputError(
            f"A model cannot read the column {name!r}, since as the {header.removesuffix('_as_given')} it "
            "tells what is about to be predicted. Learners are given earlier choices and rewards already."
        )
    return header


def read_cells(
    trials: Trials, header: str, is_needed: np.ndarray, stretch: np.ndarray, *, may_mix: bool
) -> pd.Series:
    """Floats or texts. A row that is not needed takes the cell of the next one that is, or else of the last.

    Args:
        stretch: A number for each row's stretch of learning, within which the next is looked for. A stretch
            is set up from its first row, even if that trial was missed.
        may_mix: Whether a few words among numbers are levels too, and not slips.
    """
    column = trials.table[header]

    def refuse(is_wrong: pd.Series, problem: str) -> None:
        refuse_rows(trials, np.flatnonzero(is_wrong.to_numpy(bool) & is_needed), header, problem)

    if pd.api.types.is_numeric_dtype(column):
        cells = column.astype(float).replace([np.inf, -np.inf], np.nan)
    else:
        cells = column.astype("string")
        cells = cells.mask(cells.str.lower().isin(NO_LEVEL))
    refuse(
        cells.isna(),
        "is a gap in a column that the model reads; fill it in, or leave the row out with --where",
    )
    cells = cells.where(is_needed).groupby(stretch).bfill().ffill().bfill()
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    counts = cells.value_counts()
    numbers = pd.to_numeric(counts.index.to_series(), errors="coerce").astype(float)
    if np.isfinite(numbers).all() and numbers.is_unique:
        return cells.map(numbers).astype(float)
    if not may_mix and counts[numbers.notna()].sum() > counts.sum() / 2:
        refuse(cells.map(numbers).isna(), "is not a number, as the others are; correct it")
    usual: dict[str, str] = {}
    for label in counts.index:
        if usual.setdefault(id_key(label), label) != label:
            refuse(cells == label, f"is nearly {usual[id_key(label)]!r}; spell them alike")
    return cells
