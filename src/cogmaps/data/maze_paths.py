"""Placing a table's steps in its layouts, which every step has to be possible in."""

import re
from collections.abc import Sequence

import numpy as np

from cogmaps.data.cells import Ids
from cogmaps.data.headers import listing
from cogmaps.data.raw_table import Table
from cogmaps.tasks.maze import Maze

ROW_AND_COLUMN = re.compile(r"[(\[]?\s*([0-9]+)\s*[,;_ -]\s*([0-9]+)\s*[)\]]?")
_CELL_NAMES = 'cells are "row,column", or row * n_columns + column, counting from 0 at the top left'


def state_numbers(table: Table, role: str, ids: Ids, layout: Maze) -> Ids:
    """A column of states, on the layout's numbering."""
    numbers = {label: number for number, label in enumerate(layout.labels)}
    spellings = list(ids.labels)
    if layout.shape:
        numbers |= {str(number): number for number in range(len(layout.labels))}
        found = map(ROW_AND_COLUMN.fullmatch, spellings)
        spellings = [
            ",".join(pair.groups()) if pair else id_ for pair, id_ in zip(found, spellings, strict=True)
        ]
    codes = np.array([*(numbers.get(spelling, -1) for spelling in spellings), -1])[ids.codes]
    known = _CELL_NAMES if layout.shape else f"it has {listing(layout.labels, 6)}"
    table.refuse((ids.codes >= 0) & (codes < 0), role, f"is not in the maze ({known}); correct it or --maze")
    return Ids(layout.labels, codes)


def action_numbers(
    table: Table, action: Ids, state: Ids, next_state: Ids, maze: np.ndarray, layouts: Sequence[Maze]
) -> Ids:
    """The actions on the layouts' numbering.

    In a drawing, an action with another name (`2`, `north`) is the direction that it moved in. In a graph
    whose moves have no names, the action is the move that the step made.
    """
    names, is_drawing = layouts[0].actions, layouts[0].shape is not None
    has_action = action.codes >= 0
    is_offered = np.zeros((len(table), len(names)), bool)
    explains = np.zeros_like(is_offered)  # whether each action could have led to the row's next state
    for number, task in enumerate(layout.task for layout in layouts):
        rows = np.flatnonzero(has_action & (maze == number))
        here = state.codes[rows]
        is_offered[rows] = task.available[here]
        for outcome in range(task.successors.shape[2]):
            arrives = task.successors[here, :, outcome] == next_state.codes[rows, None]
            explains[rows] |= arrives & (task.probabilities[here, :, outcome] > 0)
    explains &= is_offered
    remedy = "correct it, or check --maze" + (f" ({_CELL_NAMES})" if is_drawing else "")
    table.refuse(
        has_action & ~is_offered.any(axis=1), "state", f"is a wall, or a goal that ends the episode; {remedy}"
    )

    by_name = {name.casefold(): number for number, name in enumerate(names)}
    by_name |= {name: number for number, name in enumerate(names)}
    meaning = np.array([*(by_name.get(id_, by_name.get(id_.casefold(), -1)) for id_ in action.labels), -1])
    if is_drawing:
        for code in np.flatnonzero(meaning[:-1] < 0):
            votes = explains[action.codes == code].sum(axis=0)
            meaning[code] = votes.argmax() if np.count_nonzero(votes == votes.max()) == 1 else -1
    codes = meaning[action.codes]
    if (meaning[:-1] < 0).any() and _are_plain_corridors(layouts):
        codes = np.where(has_action, explains.argmax(axis=1), -1)
    else:
        table.refuse(
            has_action & (codes < 0),
            "action",
            f"is not an action of the maze ({listing(names)}); correct it, or name the layouts' moves in an "
            "action column",
        )
        is_barred = has_action & ~is_offered[np.arange(len(table)), codes]
        table.refuse(is_barred, "action", f"is not on offer in this state; {remedy}")
    is_impossible = has_action & ~explains[np.arange(len(table)), codes]
    table.refuse(is_impossible, "next_state", f"is not where this action leads in the maze; {remedy}")
    return Ids(names, codes)


def _are_plain_corridors(layouts: Sequence[Maze]) -> bool:
    """Whether moves are only numbered, and a number stands for the same one target in every layout."""
    first = layouts[0]
    if first.actions != tuple(map(str, range(len(first.actions)))):
        return False
    if any(layout.targets.shape[2] > 1 for layout in layouts):
        return False
    targets = np.ma.array(
        [maze.targets for maze in layouts], mask=[maze.probabilities == 0 for maze in layouts]
    )
    return not targets.ptp(axis=0).filled(0).any()
