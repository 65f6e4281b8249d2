"""The whole search for one run and model. It is compiled, and releases the GIL."""

import numpy as np

from cogmaps.compiled.jit import inner
from cogmaps.compiled.routines import Routine, call
from cogmaps.fitting.folds import training_losses
from cogmaps.fitting.search.descent import USUAL_PATIENCE, bind_descent, descend_from
from cogmaps.fitting.search.intervals import reached_bounds
from cogmaps.fitting.search.line import MAX_TRAIL, refine_on_line
from cogmaps.fitting.search.many_folds import has_many_folds, settle_folds
from cogmaps.fitting.search.minima import EXPLORE, FOLLOW, NOTABLE, losses_at, no_minima, seek_minima
from cogmaps.fitting.search.newton import MAX_BASINS, bind_newton
from cogmaps.fitting.search.plan import scan_plan, search_coordinates, slot_values, weight_plan
from cogmaps.fitting.search.scan import confirm_candidates, find_candidates, scan
from cogmaps.fitting.search.softmax import bind_softmax
from cogmaps.fitting.search.state import Search, copy, move, move_to, open_search, solve
from cogmaps.models.likelihood import Likelihood

_FINAL = 2e-6  # nats


@inner
def _refine(search: Search, problem: int) -> None:
    """Descend from the scan's candidates. With one dimension, only problem 0 ever lists its minima."""
    is_line = len(search.plan.low) == 1
    if is_line:
        for candidate in range(find_candidates(search, problem)):
            refine_on_line(search, problem, search.candidates[candidate])
    if search.minima_routine and (problem == 0 or not is_line):
        call(search.minima_routine, search.address, problem, np.int64(EXPLORE))


@inner
def _share(search: Search, source: int, n_problems: int) -> None:
    """Refine from one problem's solution every problem for which it beats the best so far."""
    position, weights = search.best_position[source], search.best_weights[source]
    losses_at(search, position, weights, search.shared_losses)
    for problem in range(n_problems):
        if search.shared_losses[problem] < search.best_loss[problem] - NOTABLE:
            search.is_open[problem] = True
            descend_from(search, problem, position, weights)


@Routine
def _search(address: int, is_scanned: int, n_problems: int) -> None:
    """Solve those of the first problems that are open."""
    search = open_search(address)
    plan, is_open = search.plan, search.is_open
    if not is_scanned:
        copy(plan.fixed_values, search.newton.softmax.chooser.values)
        scan(search)
    confirm_candidates(search)
    for problem in range(n_problems):
        if is_open[problem] and len(plan.continuous):
            _refine(search, problem)
    for problem in range(n_problems):
        if is_open[problem] and search.minima_routine and len(plan.low) > 1:
            call(search.minima_routine, address, problem, np.int64(FOLLOW))
    for problem in range(n_problems):
        if is_open[problem]:
            _share(search, problem, n_problems)
    for problem in range(n_problems):
        if is_open[problem]:
            move_to(search, search.best_position[problem])
            search.best_loss[problem] = np.inf
            solve(search, problem, search.best_weights[problem], _FINAL)


def find_optima(
    likelihood: Likelihood,
    *,
    cross_validate: bool = True,
    effort: int = 1,
    known: np.ndarray | None = None,
    reaches: np.ndarray | None = None,
) -> np.ndarray:
    """Slot values, `(1 + n_folds, n_slots)`: the optimum on all the data, then with each fold held out.

    Args:
        likelihood: A model bound to a run with at least one scored choice.
        cross_validate: False gives the first row alone.
        effort: How many times more points to scan, with more starts and candidates too.
        known: Good points, shaped like the result, to refine from wherever the scan finds none better.
        reaches: An array to fill with `reached_bounds`.
    """
    model = likelihood.model
    weights, plan = weight_plan(model, effort), scan_plan(model, effort)
    n_problems = 1 + len(likelihood.run.folds) * cross_validate
    (n_points, n_dimensions), n_weights = plan.points.shape, len(weights.low)
    best_loss = np.full(n_problems, np.inf)
    best_position, best_weights = np.zeros((n_problems, n_dimensions)), np.zeros((n_problems, n_weights))
    if known is not None:
        # Understated, so that `_share` takes one that is still the best for a find, and refines it.
        best_loss[:] = training_losses(likelihood, known) + model.penalty(known) + 2 * NOTABLE
        best_position[:], best_weights[:] = search_coordinates(model, known)
    softmax = bind_softmax(likelihood, weights.merged_into)
    is_in_two_stages = cross_validate and has_many_folds(likelihood)
    lists_minima = len(plan.continuous) and (n_dimensions > 1 or is_in_two_stages)
    search = Search(
        plan=plan,
        newton=bind_newton(softmax, weights),
        move_routine=move.address,
        minima_routine=seek_minima.address if lists_minima else 0,
        is_open=np.ones(n_problems, bool),
        position=np.zeros(n_dimensions),
        position_penalty=np.zeros(1),
        n_basins=np.zeros(n_points, dtype=np.int64),
        losses=np.zeros((n_points, MAX_BASINS, n_problems)),
        weights=np.zeros((n_points, MAX_BASINS, n_problems, n_weights)),
        profile=np.zeros((n_points, n_problems)),
        status=np.zeros((n_points, n_problems), dtype=np.int64),
        candidates=np.zeros(plan.max_candidates, dtype=np.int64),
        best_loss=best_loss,
        best_position=best_position,
        best_weights=best_weights,
        descent=bind_descent(n_dimensions, n_weights, len(softmax.block)),
        minima=no_minima(n_problems, n_dimensions, n_weights),
        is_explored=np.zeros(n_points, bool),
        trail=np.zeros((MAX_TRAIL, 2 + n_weights)),
        shared_losses=np.zeros(n_problems),
    )
    if is_in_two_stages:
        # Problem 0 goes first, and follows up even the minima that only a fold could want.
        search.is_open[1:], search.descent.patience[0] = False, plan.window
        likelihood.execute(_search, search, 0, 1)
        search.descent.patience[0] = USUAL_PATIENCE
        settle_folds(likelihood, search)
    likelihood.execute(_search, search, is_in_two_stages, n_problems)
    points = slot_values(model, best_position, best_weights)
    if reaches is not None:
        reaches[:] = reached_bounds(likelihood, search)
    return points
