"""The default representation, D = (I - W)^-1, kept up to date as the rows of W change."""

import math
from typing import NamedTuple

import numpy as np

from cogmaps.compiled.translation import sums_in_any_order

LEAST_PRECISION = 1e-4
DIVERGED = -1.0
_LEAST_PIVOT = 1e-9


class DefaultRepresentation(NamedTuple):
    """
    Attributes:
        weights: W, `(n_states, n_states)`, which is never negative.
        matrix: D.
        precision: `(1,)`. Lowering a weight subtracts nearly equal numbers, so this falls from 1 by the same
            factor. Below `LEAST_PRECISION`, D has to be built again. It is `DIVERGED` if D is infinite.
        onward: `(n_states,)` scratch.
    """

    weights: np.ndarray
    matrix: np.ndarray
    precision: np.ndarray
    onward: np.ndarray


def new_representation(n_states: int) -> DefaultRepresentation:
    """One that is still to be built."""
    shape = (n_states, n_states)
    return DefaultRepresentation(np.zeros(shape), np.zeros(shape), np.zeros(1), np.zeros(n_states))


def clear(default: DefaultRepresentation) -> None:
    """W = 0, so D = I."""
    default.weights.fill(0.0)
    default.matrix.fill(0.0)
    default.precision[0] = 1.0
    for state in range(len(default.matrix)):
        default.matrix[state, state] = 1.0


def set_row(default: DefaultRepresentation, state: int, row: np.ndarray) -> None:
    """Replace W(state, .), and correct D by the Sherman-Morrison identity."""
    weights, matrix, precision, onward = default
    kept, has_changed = 1.0, False
    onward.fill(0.0)
    for other in range(len(row)):
        change = row[other] - weights[state, other]
        if change != 0:
            kept = min(kept, row[other] / weights[state, other]) if change < 0 else kept
            weights[state, other], has_changed = row[other], True
            _add(onward, change, matrix[other])
    precision[0] *= kept
    pivot = 1 - onward[state]
    if not _LEAST_PIVOT < pivot < math.inf:
        precision[0] = DIVERGED
    elif has_changed and precision[0] > LEAST_PRECISION:
        first, stop = _extent(onward)  # short while little of the maze is known
        for origin in range(len(row)):
            if matrix[origin, state] != 0:
                _add(matrix[origin, first:stop], matrix[origin, state] / pivot, onward[first:stop])


def _extent(values: np.ndarray) -> tuple[int, int]:
    """The range that holds all but its zeros."""
    first, stop = 0, len(values)
    while first < stop and values[first] == 0:
        first += 1
    while first < stop and values[stop - 1] == 0:
        stop -= 1
    return first, stop


def _add(target: np.ndarray, scale: float, values: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += scale * values[index]


@sums_in_any_order
def times(default: DefaultRepresentation, state: int, vector: np.ndarray) -> float:
    """(D vector)(state)."""
    total = 0.0
    for other in range(len(vector)):
        total += default.matrix[state, other] * vector[other]
    return total
