"""Which rows of a table are its trials: those that `--where` keeps, without instructions and pauses."""

import operator
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogmaps.data.cells import WHOLE_DECIMAL, id_key, natural_key
from cogmaps.data.headers import listing
from cogmaps.data.jspsych import is_counted_by_screen, other_screens
from cogmaps.data.options import CONDITION
from cogmaps.data.raw_table import Table
from cogmaps.errors import InputError

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBERED = ("trial", "step")


def keep_where(table: Table, conditions: Sequence[str]) -> Table:
    """The rows that meet every condition, such as `phase=main`, `participant!=3,7` or `round>1`."""
    is_kept = np.ones(len(table), bool)
    for condition in conditions:
        is_kept &= _meets(table, condition)
    if not is_kept.any():
        raise InputError(f"No row of {table.name} meets --where {' and '.join(conditions)}; check it.")
    return table.without(~is_kept, "Left out by --where")


def _meets(table: Table, condition: str) -> np.ndarray:
    found = CONDITION.fullmatch(condition)
    assert found
    name, relation, wanted = table.column_called(found[1], f"--where {condition}"), found[2], found[3]
    if relation in _COMPARISONS:
        return _COMPARISONS[relation](table.numbers(name), float(wanted))
    table.require(name)
    column = table.columns[name]
    texts = column.texts.to_pylist()
    keys = np.array([_value_key(text) for text in texts], object)
    is_named = np.zeros(len(texts), bool)
    for value in [wanted] if _value_key(wanted) in keys else wanted.split(","):
        is_value = keys == _value_key(value)
        if not is_value.any():  # a slip in what to leave out would go unnoticed
            raise InputError(
                f"--where {condition}: no row of {table.name} has {value.strip()!r} in that column; its "
                f"values are: {listing(sorted({*texts} - {''}, key=natural_key))}."
            )
        is_named |= is_value
    return (~is_named if relation == "!=" else is_named)[column.codes]


def _value_key(text: str) -> str:
    return WHOLE_DECIMAL.sub(r"\1", id_key(text))


def keep_trials(table: Table, times: Sequence[str], responses: Sequence[str], *, is_chosen: bool) -> Table:
    """Without the rows that experiment software logs between trials. None of them has a reward.

    Such a row has no place in time, or has no response either and shares its trial with another row.
    `is_chosen` says that the rows have passed `--where`.
    """
    if "reward" not in table or table.lacking.keys() & {"reward", *times}:
        return table  # the task's reader names what is missing
    is_unpaid = table.columns["reward"].is_empty()
    if not is_unpaid.any() or is_unpaid.all():
        return table
    is_blank = is_unpaid.copy()
    for role in (role for role in responses if role in table):
        is_blank &= table.columns[role].is_empty()
    is_other = np.zeros(len(table), bool)
    for role in (role for role in times if role in table):
        column = table.columns[role]
        # Gorilla writes BEGIN TASK for a trial's number.
        is_other |= is_unpaid & (~column.matches(r"\d") if role in _NUMBERED else column.is_empty())
    if "participant" in table:
        is_other |= is_blank & ~table.columns["participant"].matches("(?s).")
    if times[-1] in table and (is_blank & ~is_other).any():
        keys = [table.columns[role].codes for role in ("participant", "condition", *times) if role in table]
        order = np.argsort(is_blank | is_other, kind="stable")
        is_other[order] |= (
            is_blank[order]
            & pd.DataFrame(dict(enumerate(key[order] for key in keys))).duplicated().to_numpy()
        )
    if is_counted_by_screen(table, times[-1]):
        is_other |= other_screens(table, is_unpaid & ~is_other, is_blank, is_chosen=is_chosen)
    return table.without(is_other, "Skipped, as not trials")
