"""What a two-step table may say of its first stage: the state that a trial starts in, and what was left."""

import numpy as np

from cogmaps.data.cells import Ids
from cogmaps.data.headers import listing
from cogmaps.data.limits import check_limit
from cogmaps.data.options import TableOptions
from cogmaps.data.raw_table import Table

MOST_START_STATES = 16


def start_states(table: Table, options: TableOptions) -> Ids:
    """Each row's start state, among those of the trials that have a first choice."""
    if "state1" not in table:
        return Ids(("0",), np.zeros(len(table), np.int64))
    (chosen,) = table.optional_ids("choice1", missing=options.missed, any_spelling=True)
    (ids,) = table.optional_ids("state1")
    is_played = chosen.codes >= 0
    remedy = "give --column state1=none if it is not the state in which a trial starts"
    table.refuse(is_played & (ids.codes < 0), "state1", f"is no start state; fill it in, or {remedy}")
    used = tuple(ids.labels[code] for code in np.unique(ids.codes[is_played]))
    check_limit(f"The column {table.headers['state1']}", len(used), MOST_START_STATES, "values", remedy)
    return Ids(used, ids.among(used))


def left_choices(table: Table, options: TableOptions, choice1: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Which first choice was on the left, in the clean coding of `choice1`; NaN where that is not known."""
    chosen, left = table.optional_ids("choice1", "left1", missing=options.missed, any_spelling=True)
    is_known = (choice1 >= 0) & (left.codes >= 0)
    for rows in (start == each for each in np.unique(start[is_known])):
        offered = np.unique(chosen.codes[rows & (choice1 >= 0)])
        if len(offered) == 1:  # nobody chose the other
            offered = np.append(offered, np.setdiff1d(left.codes[rows & is_known], offered)[:1])
        table.refuse(
            rows & is_known & ~np.isin(left.codes, offered),
            "left1",
            f"is not one of the first choices ({listing([left.labels[code] for code in offered])}); code "
            "the option on the left as choice1 is coded, or give --column left1=none",
        )
    return np.where(is_known, np.where(chosen.codes == left.codes, choice1, 1 - choice1), np.nan)
