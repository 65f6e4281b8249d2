"""Refining the scanned parameters by a quasi-Newton method, with the weights at their best throughout.

A small step along each axis gives the slope of every choice's loss. Their sum is the gradient, and the sum
of their products estimates the curvature (Berndt, Hall, Hall and Hausman, 1974), which the last steps then
correct. So a round costs one belief pass for each axis, and one for the step.
"""

import math

import numpy as np

from cogmaps.compiled.jit import inner
from cogmaps.compiled.lanes import LANES, doubles, load, store, total, where
from cogmaps.compiled.routines import Routine, call
from cogmaps.fitting.search.quadratic import bind_quadratic, minimise
from cogmaps.fitting.search.scan import FINE
from cogmaps.fitting.search.state import Descent, Search, copy, move_to, open_search, solve

HOPELESS, NEW = -2, -1  # how a descent ended, unless in a known minimum
_MAX_ROUNDS, _MAX_TRIES = 40, 6
_WORTH_A_ROUND = 3e-4  # nats
_LEAST_DAMPING = 1e-3  # nats for each squared unit: keeps rounding noise from steering on a plateau
_SAME_MINIMUM = 0.03  # nats
USUAL_PATIENCE = 1.0  # nats
_MEMORY = 2  # steps that correct the curvature
_REACH = 3.0  # of a step, in units
_WIDEST_PROBE = 0.02  # units
_PROBE_IN_ERRORS = 0.03  # standard errors: far above single precision's noise, and still nearly linear


@inner
def _unit(search: Search, axis: int) -> float:
    """The distance between landmarks around the centre."""
    line, index = search.plan.lines[axis], 1
    while index < len(line) - 1 and line[index] < search.descent.centre[axis]:
        index += 1
    return line[index] - line[index - 1]


@inner
def _keep_choice_losses(search: Search, problem: int, row: int) -> None:
    """Each training choice's loss after a solve, allowing for the weights' last, untaken step."""
    softmax, step = search.newton.softmax, search.newton.quadratic.step
    for tile in range(len(softmax.block)):
        losses, block = (
            doubles(load(softmax.by_choice, (tile, 0, 0))),
            doubles(load(softmax.block, (tile, 0))),
        )
        for k in range(len(step)):
            losses += step[k] * doubles(load(softmax.by_choice, (tile, 1 + k, 0)))
        losses = where(block < 0.0, 0.0, where(block == problem - 1, 0.0, losses))
        store(search.descent.choice_losses, (row, tile, 0), losses)


@inner
def _settle(search: Search, problem: int) -> None:
    """Make the point that was just solved the centre."""
    own, newton = search.descent, search.newton
    copy(search.position, own.centre)
    for k in range(len(own.weights)):
        own.weights[k] = newton.weights[k] + newton.quadratic.step[k]
    _keep_choice_losses(search, problem, len(own.centre))


@inner
def _measure(search: Search, problem: int, loss: float) -> None:
    """The gradient and the curvature at the centre."""
    plan, own = search.plan, search.descent
    size, gradient, curvature = len(own.centre), own.quadratic.gradient, own.curvature
    for axis in plan.continuous:
        own.units[axis] = _unit(search, axis)
        probe = min(_WIDEST_PROBE * own.units[axis], _PROBE_IN_ERRORS / math.sqrt(curvature[axis, axis]))
        probe = max(probe, 0.01 * _WIDEST_PROBE * own.units[axis])
        own.probes[axis] = probe if own.centre[axis] + probe <= plan.high[axis] else -probe
        copy(own.centre, search.position)
        search.position[axis] += own.probes[axis]
        move_to(search, search.position)
        gradient[axis] = (solve(search, problem, own.weights, FINE) - loss) / own.probes[axis]
        _keep_choice_losses(search, problem, axis)
    for axis in plan.continuous:
        for other in plan.continuous:
            products = doubles(0.0)
            for tile in range(own.choice_losses.shape[1]):
                before = load(own.choice_losses, (size, tile, 0))
                products += (load(own.choice_losses, (axis, tile, 0)) - before) * (
                    load(own.choice_losses, (other, tile, 0)) - before
                )
            curvature[axis, other] = total(products) / (own.probes[axis] * own.probes[other])
        gradient[axis] -= 0.5 * own.probes[axis] * curvature[axis, axis]
        curvature[axis, axis] += _LEAST_DAMPING / own.units[axis] ** 2


@inner
def _correct(search: Search, step: np.ndarray, change: np.ndarray) -> None:
    """The BFGS update: make the curvature agree with the change in the gradient over a step."""
    own, expected, found = search.descent, 0.0, 0.0
    for axis in range(len(step)):
        own.scratch[axis] = 0.0
        for other in range(len(step)):
            own.scratch[axis] += own.curvature[axis, other] * step[other]
        expected += step[axis] * own.scratch[axis]
        found += step[axis] * change[axis]
    if not expected > 0:
        return
    share = 1.0 if found > 0.2 * expected else 0.8 * expected / (expected - found)  # Powell's, to stay convex
    found = share * found + (1 - share) * expected
    for axis in range(len(step)):
        for other in range(len(step)):
            first = share * change[axis] + (1 - share) * own.scratch[axis]
            second = share * change[other] + (1 - share) * own.scratch[other]
            own.curvature[axis, other] += (
                first * second / found - own.scratch[axis] * own.scratch[other] / expected
            )


@inner
def _plan_step(search: Search, damping: float) -> float:
    """Put the best step within reach and bounds in `quadratic.step`, and return its predicted gain."""
    plan, own, q = search.plan, search.descent, search.descent.quadratic
    for axis in range(len(own.centre)):
        copy(own.curvature[axis], q.hessian[axis])
        own.scratch[axis] = 0.0
    for axis in plan.continuous:
        q.hessian[axis, axis] += damping / own.units[axis] ** 2
        q.low[axis] = max(plan.low[axis] - own.centre[axis], -_REACH * own.units[axis])
        q.high[axis] = min(plan.high[axis] - own.centre[axis], _REACH * own.units[axis])
    return minimise(q, own.scratch)


@inner
def _known_minimum(search: Search, problem: int, loss: float, gain: float) -> int:
    """One of the problem's minima that the quadratic leads to, and whose loss it foresees; else `NEW`."""
    own, minima = search.descent, search.minima
    for index in range(minima.count[0]):
        change = 0.0
        for axis in range(len(own.centre)):
            gap = minima.positions[index, problem, axis] - own.centre[axis]
            change += gap * own.quadratic.gradient[axis]
            for other in range(len(own.centre)):
                other_gap = minima.positions[index, problem, other] - own.centre[other]
                change += 0.5 * gap * other_gap * own.curvature[axis, other]
        margin, known = _SAME_MINIMUM + 0.1 * gain, minima.losses[index, problem]
        if known < loss + _WORTH_A_ROUND and change + gain < margin and abs(loss + change - known) < margin:
            return index
    return NEW


@inner
def _take_step(search: Search, problem: int, loss: float, damping: float) -> tuple[float, float]:
    """Try ever more damped steps until one gains. Return its loss, and the damping for the next round."""
    plan, own, reached = search.plan, search.descent, loss
    for _ in range(_MAX_TRIES):
        predicted, squared_length = _plan_step(search, damping), 0.0
        copy(own.centre, search.position)
        for axis in plan.continuous:
            moved = own.centre[axis] + own.quadratic.step[axis]
            search.position[axis] = min(max(moved, plan.low[axis]), plan.high[axis])
            squared_length += (own.quadratic.step[axis] / own.units[axis]) ** 2
        move_to(search, search.position)
        reached = solve(search, problem, own.weights, FINE)
        if reached < loss or predicted < 0.3 * _WORTH_A_ROUND:
            return reached, damping * (0.2 if loss - reached > 0.5 * predicted else 0.7)
        # The curvature that the quadratic lacked, within safe limits.
        damping = max(2 * damping, 2 * min(reached - loss + predicted, 4 * predicted) / squared_length)
    return reached, damping


@Routine
def _descend(address: int, problem: int, _: int) -> None:
    search = open_search(address)
    plan, own, gradient = search.plan, search.descent, search.descent.quadratic.gradient
    move_to(search, own.centre)
    loss, damping, n_slow = solve(search, problem, own.weights, FINE), 0.0, 0
    _settle(search, problem)
    own.ending[0] = NEW
    for axis in plan.continuous:
        own.curvature[axis, axis] = 0.0
    for count in range(_MAX_ROUNDS if len(plan.continuous) else 0):
        _measure(search, problem, loss)
        for axis in plan.continuous:
            own.changes[(count - 1) % _MEMORY, axis] += gradient[axis]
        for earlier in range(max(count - _MEMORY, 0), count):
            _correct(search, own.steps[earlier % _MEMORY], own.changes[earlier % _MEMORY])
        possible = _plan_step(search, 0.0)
        own.ending[0] = _known_minimum(search, problem, loss, possible)
        if count and loss - 4 * possible - own.patience[0] > search.best_loss[problem]:
            own.ending[0] = HOPELESS
        if own.ending[0] != NEW or possible < _WORTH_A_ROUND:
            break
        reached, damping = _take_step(search, problem, loss, damping)
        gained = loss - reached
        if not gained > 0:
            break
        for axis in plan.continuous:
            own.steps[count % _MEMORY, axis] = search.position[axis] - own.centre[axis]
            own.changes[count % _MEMORY, axis] = -gradient[axis]
        _settle(search, problem)
        loss, n_slow = reached, n_slow + 1 if gained < _WORTH_A_ROUND else 0
        # After a small step that went as foreseen, what is left is far smaller.
        if n_slow == 2 or (possible < 10 * _WORTH_A_ROUND and 0.7 < gained / possible < 1.2):
            break
    own.loss[0] = loss


@inner
def descend_from(search: Search, problem: int, position: np.ndarray, weights: np.ndarray) -> int:
    """Leave the lowest point near these in `search.descent`, and say how the descent ended."""
    copy(position, search.descent.centre)
    copy(weights, search.descent.weights)
    call(search.descent.routine, search.address, problem, 0)
    return search.descent.ending[0]


def bind_descent(n_dimensions: int, n_weights: int, n_tiles: int) -> Descent:
    centre, units, probes, scratch, low, high = np.zeros((6, n_dimensions))
    steps, changes = np.zeros((2, _MEMORY, n_dimensions))
    return Descent(
        routine=_descend.address,
        centre=centre,
        weights=np.zeros(n_weights),
        loss=np.zeros(1),
        ending=np.zeros(1, np.int64),
        patience=np.full(1, USUAL_PATIENCE),
        units=units,
        probes=probes,
        choice_losses=np.zeros((n_dimensions + 1, n_tiles, LANES)),
        curvature=np.zeros((n_dimensions, n_dimensions)),
        steps=steps,
        changes=changes,
        quadratic=bind_quadratic(low, high, np.full(n_dimensions, -1)),
        scratch=scratch,
    )
