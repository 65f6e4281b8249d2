"""The list of local minima, through which problems share their descents.

Folds have most of their data in common, so a minimum of one lies close to a minimum of each other. It is
looked for once, and the others start from there.
"""

import numpy as np

from cogmaps.compiled.jit import inner
from cogmaps.compiled.routines import Routine
from cogmaps.fitting.search.descent import HOPELESS, NEW, descend_from
from cogmaps.fitting.search.newton import evaluate
from cogmaps.fitting.search.scan import ROUGH, best_basin, find_candidates
from cogmaps.fitting.search.softmax import ALL_DATA, sum_blocks
from cogmaps.fitting.search.state import Minima, Search, copy, move_to, open_search, solve

NOTABLE = 2e-3  # nats
FOLLOW, EXPLORE = range(2)
_MAX_MINIMA = 48
_PROMISING = 2.5  # nats above a problem's best from which a start may still end below it
_FLAT = 1e-3
_MAX_SWEEPS = 3


@inner
def losses_at(search: Search, position: np.ndarray, weights: np.ndarray, losses: np.ndarray) -> None:
    """Every problem's loss at one solution."""
    newton = search.newton
    move_to(search, position)
    copy(weights, newton.weights)
    loss = evaluate(newton, np.int64(ALL_DATA), 0.0) + search.position_penalty[0]
    sum_blocks(newton.softmax)
    for problem in range(len(losses)):
        losses[problem] = loss - (newton.softmax.by_block[problem - 1, 0] if problem else 0.0)


@inner
def _explore(search: Search, problem: int, position: np.ndarray, weights: np.ndarray) -> bool:
    """Descend, and list the minimum if it is new. False if the descent was given up."""
    found, minima = search.descent, search.minima
    ending, index = descend_from(search, problem, position, weights), minima.count[0]
    if ending == NEW and index < len(minima.finder):
        minima.count[0], minima.finder[index] = index + 1, problem
        minima.losses[index, problem] = found.loss[0]
        copy(found.centre, minima.positions[index, problem])
        copy(found.weights, minima.weights[index])
        losses_at(search, found.centre, found.weights, minima.prospects[index])
        minima.prospects[index, problem] = np.inf
    return ending != HOPELESS


@inner
def _follow_others(search: Search, problem: int) -> None:
    """Descend from each minimum that another problem found and that could be this one's lowest."""
    found, minima = search.descent, search.minima
    while True:
        index = 0
        for other in range(minima.count[0]):
            index = other if minima.prospects[other, problem] < minima.prospects[index, problem] else index
        if not minima.prospects[index, problem] < search.best_loss[problem] + _PROMISING:
            return
        minima.prospects[index, problem] = np.inf
        position = minima.positions[index, minima.finder[index]]
        if descend_from(search, problem, position, minima.weights[index]) == NEW:
            minima.losses[index, problem] = found.loss[0]
            copy(found.centre, minima.positions[index, problem])


@inner
def _move_along(search: Search, problem: int, axis: int, step: int) -> None:
    copy(search.best_position[problem], search.position)
    search.position[axis] = search.plan.lines[axis, step]


@inner
def _sweep_axis(search: Search, problem: int, axis: int) -> None:
    """`trail` gets the loss and the weights at each step of the line."""
    line, starts, trail = search.plan.lines[axis], search.newton.plan.starts, search.trail
    for step in range(len(line)):
        _move_along(search, problem, axis, step)
        move_to(search, search.position)
        trail[step, 1] = np.inf
        for attempt in range(min(len(starts), 2)):
            weights = starts[step % len(starts)] if attempt else search.best_weights[problem]
            loss = solve(search, problem, weights, ROUGH)
            if loss < trail[step, 1]:
                trail[step, 1] = loss
                copy(search.newton.weights, trail[step, 2:])
    for step in range(len(line)):
        before, after, loss = max(step - 1, 0), min(step + 1, len(line) - 1), trail[step, 1]
        is_dip = loss <= trail[after, 1] and (step == 0 or loss < trail[before, 1] - _FLAT)
        is_beside_best = line[before] <= search.best_position[problem, axis] <= line[after]
        if is_dip and loss <= search.best_loss[problem] + (0.0 if is_beside_best else _PROMISING):
            _move_along(search, problem, axis, step)
            _explore(search, problem, search.position, trail[step, 2:])


@inner
def _sweep(search: Search, problem: int) -> None:
    """Try each dimension's whole range from the lowest minimum, unless another problem has done so.

    A scan in several dimensions is coarse enough to miss a dip beside a plateau, or a basin of the weights.
    """
    minima = search.minima
    for _ in range(_MAX_SWEEPS):
        is_swept = False
        for index in range(minima.count[0]):
            if minima.losses[index, problem] < search.best_loss[problem] + NOTABLE:
                is_swept |= minima.is_swept[index]
                minima.is_swept[index] = True
        if is_swept:
            return
        before = search.best_loss[problem]
        for axis in search.plan.continuous:
            _sweep_axis(search, problem, axis)
        if search.best_loss[problem] > before - NOTABLE:
            return


@Routine
def seek_minima(address: int, problem: int, stage: int) -> None:
    """`FOLLOW` the others. To `EXPLORE`, also descend from the lowest candidate and those that nobody has."""
    search = open_search(address)
    _follow_others(search, problem)
    if stage == FOLLOW:
        return
    for candidate in range(find_candidates(search, problem)):
        point = search.candidates[candidate]
        if candidate == 0 or not search.is_explored[point]:
            weights = search.weights[point, best_basin(search, point, problem), problem]
            search.is_explored[point] |= _explore(search, problem, search.plan.points[point], weights)
    if len(search.plan.continuous) > 1:
        _sweep(search, problem)


def no_minima(n_problems: int, n_dimensions: int, n_weights: int) -> Minima:
    losses, prospects = np.full((2, _MAX_MINIMA, n_problems), np.inf)
    return Minima(
        count=np.zeros(1, np.int64),
        finder=np.zeros(_MAX_MINIMA, np.int64),
        positions=np.zeros((_MAX_MINIMA, n_problems, n_dimensions)),
        weights=np.zeros((_MAX_MINIMA, n_weights)),
        losses=losses,
        prospects=prospects,
        is_swept=np.zeros(_MAX_MINIMA, bool),
    )
