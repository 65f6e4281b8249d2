"""Distances between the places of a maze, and how well other distances agree with them.

Pairs are in the order of `scipy.spatial.distance.pdist`.
"""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from cogmaps.results.maps import dissimilarity
from cogmaps.tasks.maze import Maze

SUCCESSOR_DISCOUNT = 0.95


def places_of(maze: Maze) -> np.ndarray:
    """The states in which an agent can come to act: those within reach, other than goals."""
    task = maze.task
    return np.flatnonzero(np.isfinite(task.steps_from(task.starts)) & ~task.terminal)


def positions_of(maze: Maze) -> np.ndarray | None:
    """x and y of every state, with a drawing's first row at the top. A graph may have none."""
    if maze.shape is None:
        return maze.positions
    rows, columns = np.divmod(np.arange(len(maze.labels)), maze.shape[1])
    return np.column_stack([columns, -rows]).astype(float)


def maze_distances(maze: Maze, places: np.ndarray) -> pd.DataFrame:
    """A row for each pair of `places`; NaN where the maze does not define a distance.

    >>> maze = Maze.from_text("S#.G\\n...#")
    >>> maze_distances(maze, places_of(maze)).iloc[:1, :5]
      first second  path  straight_line  goal
    0   0,0    0,2   4.0            2.0   4.0
    """
    task, (first, second) = maze.task, places[np.array(np.triu_indices(len(places), 1))]
    moves, labels, positions = task.transition_matrix(), np.array(maze.labels, object), positions_of(maze)
    # An episode ends at a goal, so no path passes through one. One-way moves count in both directions.
    is_place = np.isin(np.arange(task.n_states), places_of(maze))
    paths = shortest_path(moves.toarray() * np.outer(is_place, is_place), directed=False, unweighted=True)
    successors = np.linalg.inv(np.eye(task.n_states) - SUCCESSOR_DISCOUNT * moves.toarray())
    to_goal = task.steps_to(task.space.goals) if task.terminal.any() else np.full(task.n_states, np.inf)  # type: ignore[union-attr]
    to_goal[np.isinf(to_goal)] = np.nan
    offsets = np.full((len(first), 2), np.nan) if positions is None else positions[second] - positions[first]
    return pd.DataFrame(
        {
            "first": labels[first],
            "second": labels[second],
            "path": np.where(np.isinf(paths), np.nan, paths)[first, second],
            "straight_line": np.hypot(*offsets.T),
            "goal": np.abs(to_goal[first] - to_goal[second]),
            "successor": dissimilarity("successors", successors, None)[first, second],
        }
    )


def displacements(positions: np.ndarray) -> np.ndarray:
    """A number for each pair, shared by the pairs that lie as far apart and in the same direction."""
    first, second = np.triu_indices(len(positions), 1)
    offsets = (positions[second] - positions[first]).round(9) @ (1, 1j)
    # Either place may come first, and squaring a complex number forgets its sign.
    return np.unique((offsets**2).round(9), return_inverse=True)[1]


def rank_agreement(one: np.ndarray, other: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Spearman's correlation; NaN if either does not vary. Rows with NaN are left out.

    With `groups`, it compares rows only within a group, and pools the groups in which `other` varies.

    >>> rank_agreement(np.array([1, 2, 3, 4]), np.array([2, 1, 4, 3]), groups=np.array([0, 0, 1, 1]))
    -1.0
    """
    rows = pd.DataFrame({"one": one, "other": other, "group": 0 if groups is None else groups}).dropna()
    values = rows[["one", "other"]]
    # Rounding error must not put equal distances in order.
    by_group = (values / values.abs().max().replace(0, 1)).round(9).groupby(rows["group"])
    ranks = (by_group.rank() - 0.5) / by_group.transform("count") - 0.5
    x, y = ranks[by_group["other"].transform("nunique") > 1].to_numpy().T
    size = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / size) if size > 0 else np.nan
