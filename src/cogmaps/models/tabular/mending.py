"""Keeping a plan exact after a small change, by policy iteration on the states that the change can reach.

Where outcomes are random, the best actions form loops, around which backing up converges slowly. So the
values of those actions are solved for, by Gaussian elimination. Its rows stay short, because the states are
in order of their distance from the change.
"""

from typing import NamedTuple

import numpy as np

from cogmaps.models.rules import as_index
from cogmaps.models.tabular.plans import (
    LEAST_REWARD,
    PRIOR_RETURN,
    Plan,
    best_worth,
    tolerance_at,
)
from cogmaps.models.tabular.shared import not_inlined

_BETTER = 1e-13  # the share by which another action must beat the best, so that rounding decides nothing
_TERMS_A_STATE, _WORK_A_STATE = 32, 1000  # on average; beyond them, backing up is quicker


class _Equations(NamedTuple):
    """The i-th queued state is worth a constant, plus weights on the worth of later ones.

    Attributes:
        place: Each queued state's place in the queue.
        starts: Where each equation's terms start, in `columns` and `weights`.
        row: The equation in hand, with a weight for every place.
    """

    place: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    row: np.ndarray


def mend(plan: Plan, first: int, stop: int, discount: float) -> None:
    """Make a plan exact again after changes to the actions of a range of states, at a discount below 1."""
    length = 0
    for state in range(first, stop):
        worth, plan.best[state] = best_worth(plan, state, discount)
        if abs(worth - plan.worth[state]) > tolerance_at(discount) * abs(worth):
            length = _enqueue(plan, state, 0, length)
    if length:
        _iterate_policy(plan, length, discount)


@not_inlined
def _iterate_policy(plan: Plan, length: int, discount: float) -> None:
    n_states = len(plan.worth)
    room = (_TERMS_A_STATE + 1) * n_states
    whole, real = np.empty(2 * n_states + 1 + room, np.int64), np.empty(n_states + room)
    equations = _Equations(
        place=whole[:n_states],
        starts=whole[n_states : 2 * n_states + 1],
        columns=whole[2 * n_states + 1 :],
        weights=real[n_states:],
        row=real[:n_states],
    )
    n_rounds = 0
    while length:
        length, n_rounds = _queue_dependants(plan, length, equations), n_rounds + 1
        if n_rounds > n_states or not _eliminate(plan, length, discount, equations):
            _settle_from_below(plan, length, discount)
            return
        _substitute_back(plan, length, equations)
        length = _queue_improved(plan, length, discount)


def _queue_dependants(plan: Plan, length: int, equations: _Equations) -> int:
    """Add every state whose best action can lead to a queued one. Returns the queue's new length."""
    place = 0
    while place < length:
        state = as_index(plan.queue[place])
        equations.place[state], equations.row[place] = place, 0.0
        index = plan.model.states[state]["first_in"]
        while index >= 0:
            link = plan.model.links[as_index(index)]
            if plan.best[as_index(link["state"])] == link["action"] and not link["ends"]:
                length = _enqueue(plan, link["state"], 0, length)
            index = link["next_in"]
        place += 1
    return length


def _eliminate(plan: Plan, length: int, discount: float, equations: _Equations) -> bool:
    """Write the queued states' equations, with the constants in `worth`. False if they grow too long."""
    row, n_terms, work = equations.row, 0, 0
    equations.starts[0] = 0
    for place in range(length):
        state = as_index(plan.queue[place])
        constant, first, last, index = 0.0, place, place, -1
        if plan.best[state] >= 0:
            pair = plan.model.pairs[state, as_index(plan.best[state])]
            constant, index = (
                pair["reward"] + pair["unassigned"] * plan.notes[PRIOR_RETURN],
                pair["first_out"],
            )
        while index >= 0:
            link = plan.model.links[as_index(index)]
            successor, weight = (
                as_index(link["successor"]),
                0.0 if link["ends"] else discount * link["weight"],
            )
            if plan.is_queued[successor] and weight > 0:
                column = equations.place[successor]
                row[as_index(column)] += weight
                first, last = min(first, column), max(last, column)
            else:
                constant += weight * plan.worth[successor]
            index = link["next_out"]

        for earlier in range(as_index(first), as_index(place)):
            weight, row[earlier] = row[earlier], 0.0
            if weight > 0:
                constant += weight * plan.worth[as_index(plan.queue[earlier])]
                for term in range(as_index(equations.starts[earlier]), equations.starts[earlier + 1]):
                    row[as_index(equations.columns[term])] += weight * equations.weights[term]
                    last, work = max(last, equations.columns[term]), work + 1

        scale, row[place] = 1 / (1 - row[place]), 0.0
        for later in range(as_index(place + 1), as_index(last + 1)):
            if row[later] > 0:
                equations.columns[n_terms], equations.weights[n_terms] = later, scale * row[later]
                row[later], n_terms = 0.0, n_terms + 1
        plan.worth[state], equations.starts[place + 1] = scale * constant, n_terms
        work += last - first
        if n_terms > _TERMS_A_STATE * length or work > _WORK_A_STATE * length:
            return False
    return True


def _substitute_back(plan: Plan, length: int, equations: _Equations) -> None:
    for place in range(length - 1, -1, -1):
        worth = plan.worth[plan.queue[place]]
        for term in range(as_index(equations.starts[place]), equations.starts[place + 1]):
            worth += (
                equations.weights[term] * plan.worth[as_index(plan.queue[as_index(equations.columns[term])])]
            )
        plan.worth[plan.queue[place]] = worth


def _queue_improved(plan: Plan, length: int, discount: float) -> int:
    """Of the queued states and their predecessors, leave in the queue those with a new best action."""
    n_checked, n_improved = length, 0
    for place in range(length):
        index = plan.model.states[as_index(plan.queue[place])]["first_in"]
        while index >= 0:
            link = plan.model.links[as_index(index)]
            n_checked, index = _enqueue(plan, link["state"], 0, n_checked), link["next_in"]
    for place in range(n_checked):
        state = as_index(plan.queue[place])
        worth, best = best_worth(plan, state, discount)
        plan.is_queued[state] = False
        if best != plan.best[state] and worth > plan.worth[state] + _BETTER * abs(worth):
            plan.worth[state], plan.best[state] = worth, best
            n_improved = _enqueue(plan, state, 0, n_improved)
    return n_improved


def _settle_from_below(plan: Plan, length: int, discount: float) -> None:
    """Start the queued states from a lower bound. Back them up, and the predecessors of any that rise."""
    for place in range(length):
        plan.worth[plan.queue[place]] = plan.notes[LEAST_REWARD] / (1 - discount)
    head, tolerance = 0, tolerance_at(discount)
    while length:
        state = plan.queue[head]
        head, length = (head + 1 if head + 1 < len(plan.queue) else 0), length - 1
        worth, plan.best[state] = best_worth(plan, state, discount)
        if worth > plan.worth[state] + tolerance * abs(worth):  # values only rise from here, so this ends
            plan.worth[state], index = worth, plan.model.states[state]["first_in"]
            while index >= 0:
                length = _enqueue(plan, plan.model.links[index]["state"], head, length)
                index = plan.model.links[index]["next_in"]
        plan.is_queued[state] = False


def _enqueue(plan: Plan, state: int, head: int, length: int) -> int:
    """Returns the queue's new length."""
    if plan.is_queued[state]:
        return length
    place = head + length
    plan.queue[place - len(plan.queue) if place >= len(plan.queue) else place] = state
    plan.is_queued[state] = True
    return length + 1
