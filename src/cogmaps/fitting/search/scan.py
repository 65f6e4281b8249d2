"""The global stage: one belief pass at each scan point serves every fold."""

import math

import numpy as np

from cogmaps.compiled.jit import inner
from cogmaps.fitting.search.newton import MAX_BASINS, descend, newton_step
from cogmaps.fitting.search.softmax import ALL_DATA, sum_blocks
from cogmaps.fitting.search.state import ESTIMATED, SOLVED, WANTED, Search, copy, move_to, solve

ROUGH, FINE = 0.02, 3e-4  # nats of predicted gain at which Newton's method stops
_TRUSTED_GAIN = 1.0  # a fold's one-step estimate is not believed beyond this
_CONTENDER = 15.0  # nats from the best within which that matters
_FLAT = 1e-4
_HOPELESS = 60.0  # nats above a point's best basin at which another is dropped


@inner
def _estimate_folds(search: Search, point: int, basin: int, loss: float) -> None:
    """A fold is all the data minus a block, so one Newton step from the last pass estimates its minimum."""
    newton, n_problems = search.newton, len(search.best_loss)
    sum_blocks(newton.softmax)
    loss += newton_step(newton, np.int64(ALL_DATA)) + search.position_penalty[0]
    doubts = search.profile[point]  # free until the scan of this point ends
    for problem in range(n_problems):
        doubts[problem] = gain = newton_step(newton, problem - 1)
        held_out = newton.softmax.by_block[problem - 1, 0] if problem else 0.0
        search.losses[point, basin, problem] = loss - held_out - gain
        length = 1.0 if gain < _TRUSTED_GAIN else 0.0
        for k in range(len(newton.weights)):
            search.weights[point, basin, problem, k] = newton.weights[k] + length * newton.quadratic.step[k]
    for problem in range(1, n_problems):
        if doubts[problem] >= _TRUSTED_GAIN:
            search.losses[point, basin, problem] += 0.5 * doubts[problem]
            if (
                search.losses[point, basin, problem] - doubts[problem]
                < search.best_loss[problem] + _CONTENDER
            ):
                weights = search.weights[point, basin, problem]
                search.losses[point, basin, problem] = solve(search, problem, weights, ROUGH)
                copy(newton.weights, weights)


@inner
def _update_profile(search: Search, point: int, problem: int) -> None:
    least = math.inf
    for basin in range(search.n_basins[point]):
        least = min(least, search.losses[point, basin, problem])
    search.profile[point, problem] = least


@inner
def scan(search: Search) -> None:
    """Follow each basin of the weights across the scan points, now and then looking for new ones."""
    plan, newton = search.plan, search.newton
    starts = newton.plan.starts
    for point in range(len(plan.points)):
        move_to(search, plan.points[point])
        previous, count, least = plan.previous[point], np.int64(0), math.inf
        n_warm = search.n_basins[previous] if previous >= 0 else 0
        for start in range(n_warm + (len(starts) if plan.restarts[point] else 0)):
            copy(
                search.weights[previous, start, 0] if start < n_warm else starts[start - n_warm],
                newton.weights,
            )
            loss = descend(newton, np.int64(ALL_DATA), ROUGH, count)
            basin = int(count)
            if count == MAX_BASINS:  # it can only take the worst one's place
                basin = 0
                for other in range(count):
                    basin = other if newton.basin_losses[other] > newton.basin_losses[basin] else basin
            if not loss < (least + _HOPELESS if basin == count else newton.basin_losses[basin]):
                continue
            count, least = count + (basin == count), min(least, loss)
            newton.basin_losses[basin] = loss
            copy(newton.weights, newton.basins[basin])
            for k in range(len(newton.weights)):
                copy(newton.quadratic.hessian[k], newton.basin_hessians[basin, k])
            _estimate_folds(search, point, basin, loss)
        search.n_basins[point] = count
        for problem in range(len(search.best_loss)):
            _update_profile(search, point, problem)


@inner
def find_candidates(search: Search, problem: int) -> int:
    """List the lowest local minima of a problem's profile in `candidates`, and count them."""
    plan, profile, count = search.plan, search.profile, 0
    least = math.inf
    for point in range(len(plan.points)):
        least = min(least, profile[point, problem])
    for point in range(len(plan.points)):
        loss = profile[point, problem]
        is_minimum = loss < least + plan.window
        for other in plan.neighbours[point]:
            if other >= 0 and loss > least:  # on a plateau only the first point counts
                is_minimum &= loss < profile[other, problem] + (_FLAT if other > point else -_FLAT)
        place = count
        while place > 0 and loss < profile[search.candidates[place - 1], problem]:
            place -= 1
        if is_minimum and place < plan.max_candidates:
            count = min(count + 1, plan.max_candidates)
            for later in range(count - 1, place, -1):
                search.candidates[later] = search.candidates[later - 1]
            search.candidates[place] = point
    return count


@inner
def confirm_candidates(search: Search) -> None:
    """Replace estimates by solutions at the candidates, and beside them on a line, until none changes."""
    plan, status, n_problems = search.plan, search.status, len(search.best_loss)
    is_settled = False
    while not is_settled:
        is_settled = True
        for problem in range(n_problems):
            for candidate in range(find_candidates(search, problem) if search.is_open[problem] else 0):
                point, reach = search.candidates[candidate], len(plan.low) == 1
                for near in range(max(point - reach, 0), min(point + reach + 1, len(plan.points))):
                    if status[near, problem] == ESTIMATED:
                        status[near, problem], is_settled = WANTED, False
        for point in range(len(plan.points)):
            has_moved = False
            for problem in range(n_problems):
                if status[point, problem] != WANTED:
                    continue
                if not has_moved:
                    move_to(search, plan.points[point])
                has_moved, status[point, problem] = True, SOLVED
                for basin in range(search.n_basins[point]):
                    if search.losses[point, basin, problem] < search.profile[point, problem] + plan.window:
                        weights = search.weights[point, basin, problem]
                        search.losses[point, basin, problem] = solve(search, problem, weights, FINE)
                        copy(search.newton.weights, weights)
                _update_profile(search, point, problem)


@inner
def best_basin(search: Search, point: int, problem: int) -> int:
    """The basin with the least loss at a scan point."""
    for basin in range(search.n_basins[point]):
        if search.losses[point, basin, problem] == search.profile[point, problem]:
            return basin
    return 0
