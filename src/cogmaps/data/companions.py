"""What a report analyses of the tables beside a study's trials.

It is kept in the results folder, which gets shared, so nothing else may come along.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from cogmaps.data.cells import Ids, compact
from cogmaps.data.checked_trials import Trials
from cogmaps.data.raw_table import Table
from cogmaps.data.table_reader import read_table
from cogmaps.errors import InputError
from cogmaps.progress import log

NUMBERS = {
    "bonus_trials": ("round", "trial", "x", "y", "reward"),
    "judgments": ("round", "after_trial", "x", "y", "estimate", "confidence", "true_displayed"),
    "training": ("trial", "correct"),
    "participants": (),
}
PARTICIPANTS_LABELS = ("environment_type", "first_condition")
REPORTED_COLUMNS = ("task_order", "environment_type", "keys")  # of the trials themselves


def read_companions(folder: Path, trials: Trials) -> dict[str, pd.DataFrame]:
    """The analysed columns of each such table in `folder`, for the people and conditions in `trials`."""
    found = {}
    for name in NUMBERS if trials.task == "bandit" else ():
        path = folder / f"{name}.csv"
        try:
            if path.is_file():
                found[name] = _analysed(path, trials)
        except InputError as error:
            log.info("The report leaves out %s. %s", path.name, error)
    return found


def _analysed(path: Path, trials: Trials) -> pd.DataFrame:
    labels = PARTICIPANTS_LABELS if path.stem == "participants" else ("condition",)
    own_headers = {role: header for role, header in trials.coding.columns.items() if role == "participant"}
    table = read_table(path, ("participant", *labels, *NUMBERS[path.stem]), own_headers, strict=False)
    people = {run.participant for run in trials.runs}
    (listed,) = table.optional_ids("participant", known=people)
    table.refuse_respelled("participant", listed, people, "the trials")
    if (is_absent := listed.among(people) < 0).all():
        raise InputError("It has none of the participants.")
    table = table.without(is_absent)
    conditions = {run.condition for run in trials.runs}
    if "condition" in labels and "condition" in table:
        (named,) = table.optional_ids("condition", known=conditions)
        table.refuse_respelled("condition", named, conditions, "the trials")
        # If none is fitted, the trials were not divided by this column.
        if not (is_unfitted := named.among(conditions) < 0).all():
            table = table.without(is_unfitted)

    columns: dict[str, np.ndarray | Ids] = {"participant": table.ids("participant")}
    for role in (role for role in labels if role in table):
        (ids,) = table.optional_ids(role, known=conditions)
        table.refuse_respelled(role, ids, conditions, "the trials")
        columns[role] = ids
    columns |= {role: _numbers(table, role) for role in NUMBERS[path.stem] if role in table}
    return table.frame(columns)[list(columns)].reset_index(drop=True)


def _numbers(table: Table, role: str) -> np.ndarray:
    """A column with text becomes the word `text`, for the report to name without holding what it says."""
    try:
        return compact(table.numbers(role))
    except InputError as error:
        log.info("The report leaves out a column. %s", error)
        return np.full(len(table), "text", object)
