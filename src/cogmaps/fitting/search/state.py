"""What the outer search keeps, and the two moves that all its stages are made of."""

import math

import numpy as np

from cogmaps.compiled.bundles import Bundle, Flags, Floats, Floats2, Floats3, Floats4, Ints, Ints2, opener
from cogmaps.compiled.jit import inner
from cogmaps.compiled.routines import Routine, call
from cogmaps.fitting.search.newton import Newton, descend, penalty
from cogmaps.fitting.search.plan import ScanPlan
from cogmaps.fitting.search.quadratic import Quadratic
from cogmaps.fitting.search.softmax import pack_features
from cogmaps.models.likelihood import refresh


class Descent(Bundle):
    """The local search under way."""

    routine: int
    centre: Floats  # (n_dimensions,)
    weights: Floats  # the best ones there
    loss: Floats  # (1,)
    ending: Ints  # (1,) the number of the known minimum that it led to, or else NEW or HOPELESS
    patience: Floats  # (1,) it gives up this many nats above the best, after several times the predicted gain
    units: Floats  # (n_dimensions,) the distance between landmarks there
    probes: Floats  # (n_dimensions,) the small steps that measure slopes
    choice_losses: Floats3  # (n_dimensions + 1, n_tiles, LANES): after each probe, and at the centre
    curvature: Floats2
    steps: Floats2  # (any, n_dimensions): the last few
    changes: Floats2  # in the gradient, over each of them
    quadratic: Quadratic  # its bounds are those of a step
    scratch: Floats


class Minima(Bundle):
    """The distinct local minima so far. Each lies in a slightly different place for each problem."""

    count: Ints  # (1,)
    finder: Ints  # (any,) the problem that came to it first
    positions: Floats3  # (any, n_problems, n_dimensions)
    weights: Floats2  # the finder's
    losses: Floats2  # (any, n_problems); infinite until the problem has descended into it
    prospects: Floats2  # (any, n_problems): the loss at the finder's solution; infinite once tried
    is_swept: Flags  # (any,)


class Search(Bundle):
    """Problem 0 is all the data; problem f holds out block f - 1."""

    plan: ScanPlan
    newton: Newton
    move_routine: int
    minima_routine: int  # 0 unless there is a list of minima to keep
    is_open: Flags  # (n_problems,) those that are being searched
    position: Floats  # (n_dimensions,) where beliefs are wanted
    position_penalty: Floats  # (1,) minus its log prior
    # The scan's findings, for each point, basin of the weights and problem.
    n_basins: Ints
    losses: Floats3
    weights: Floats4
    profile: Floats2  # (n_points, n_problems): the least loss over basins
    status: Ints2  # (n_points, n_problems): ESTIMATED, WANTED or SOLVED
    candidates: Ints  # scan points to refine from, best first
    # The best so far, for each problem.
    best_loss: Floats
    best_position: Floats2
    best_weights: Floats2
    descent: Descent
    minima: Minima
    is_explored: Flags  # (n_points,) a descent from there ended in one of the minima
    trail: Floats2  # (any, 2 + n_weights): position, loss and weights along a line
    shared_losses: Floats  # (n_problems,) at one problem's solution


ESTIMATED, WANTED, SOLVED = range(3)
open_search = opener(Search)


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inner
def move_to(search: Search, position: np.ndarray) -> None:
    """Compute the beliefs at a position."""
    copy(position, search.position)
    call(search.move_routine, search.address, 0, 0)


@Routine
def move(address: int, start: int, stop: int) -> None:
    search = open_search(address)
    plan, softmax, position = search.plan, search.newton.softmax, search.position
    search.position_penalty[0] = 0.0
    for axis in range(len(position)):
        value = math.exp(position[axis]) if plan.is_log[axis] else position[axis]
        search.position_penalty[0] += penalty(plan.priors, axis, value)[0]
        for slot in range(len(plan.fixed_values)):
            if plan.dimension_of_slot[slot] == axis:
                softmax.chooser.values[slot] = value
    refresh(softmax.chooser)
    pack_features(softmax)


@inner
def solve(search: Search, problem: int, start: np.ndarray, tolerance: float) -> float:
    """A problem's least loss at the current position, from these weights; they end in `newton.weights`."""
    copy(start, search.newton.weights)
    loss = descend(search.newton, problem - 1, tolerance, np.int64(0)) + search.position_penalty[0]
    if loss < search.best_loss[problem]:
        search.best_loss[problem] = loss
        copy(search.position, search.best_position[problem])
        copy(search.newton.weights, search.best_weights[problem])
    return loss
