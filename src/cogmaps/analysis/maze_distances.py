"""Distances between the places of a maze, and how well other distances agree with them.

Pairs are in the order of `scipy.spatial.distance.pdist`.
"""

from collections.abc import Callable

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


def agreement_with(reference: np.ndarray, groups: np.ndarray | None = None) -> Callable[[np.ndarray], float]:
    """A function that gives Spearman's correlation of distances with `reference`; NaN if either is constant.

    Rows where `reference` is NaN are left out. With `groups`, rows are compared only within a group, and
    the groups in which `reference` varies are pooled.

    >>> agreement_with(np.array([2, 1, 4, 3]), groups=np.array([0, 0, 1, 1]))(np.array([1, 2, 3, 4]))
    -1.0
    """
    rows = np.flatnonzero(~np.isnan(reference))
    codes = np.zeros(len(rows), int) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    theirs = _ranks_within(reference[rows], codes)
    varies = np.bincount(codes, theirs != 0)[codes] > 0
    rows, codes, theirs = rows[varies], codes[varies], theirs[varies]

    def agreement(distances: np.ndarray) -> float:
        ours = _ranks_within(distances[rows], codes)
        size = np.sqrt((ours @ ours) * (theirs @ theirs))
        return float(ours @ theirs / size) if size > 0 else np.nan

    return agreement


def _ranks_within(distances: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each distance's rank in its group, as a fraction that is centred on 0."""
    # Nine digits are kept, so that rounding error cannot put equal distances in order.
    digits = np.round(1e9 * distances / (distances.max(initial=0) or 1))
    ranks, sizes = pd.Series(2e9 * groups + digits).rank().to_numpy(), np.bincount(groups)[groups]
    return (ranks - np.bincount(groups, ranks)[groups] / sizes) / sizes
