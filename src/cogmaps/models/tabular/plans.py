"""A plan: the value of each state under a learned model."""

from typing import NamedTuple

import numpy as np

from cogmaps.models.rules import as_index
from cogmaps.models.tabular.world_model import WorldModel

STALENESS, PRIOR_RETURN, LEAST_REWARD, DISCOUNT_USED = range(4)


class Plan(NamedTuple):
    """
    Attributes:
        values: Q, filled in as states are asked about.
        worth: V.
        best: The action behind V.
        offered: The actions that V counts on.
        policy: Habits, for a learner that follows them rather than the best action.
        notes: STALENESS sums the relative changes of value since the plan was exact. PRIOR_RETURN is what an
            outcome drawn from the prior is worth. LEAST_REWARD is at most 0. DISCOUNT_USED is the plan's.
        queue: A ring of states to back up, which `is_queued` marks.
    """

    values: np.ndarray
    worth: np.ndarray
    best: np.ndarray
    offered: np.ndarray
    policy: np.ndarray
    notes: np.ndarray
    queue: np.ndarray
    is_queued: np.ndarray
    model: WorldModel


def tolerance_at(discount: float) -> float:
    """The change of a value that counts as none. It is relative, since a far goal's value is tiny."""
    return 1e-13 * max(1 - discount, 0.01)


def look_ahead(plan: Plan, state: int, action: int, discount: float) -> tuple[float, float]:
    """Q(s, a) = first + second * V(s): the outcomes that lead elsewhere, and those that stay."""
    model, pair = plan.model, plan.model.pairs[state, action]
    value, staying, index = (
        pair["reward"] + pair["unassigned"] * plan.notes[PRIOR_RETURN],
        0.0,
        pair["first_out"],
    )
    while index >= 0:
        link = model.links[index]
        if model.rewards_by_state:
            value += link["weight"] * model.states[link["successor"]]["reward"]
        weight = 0.0 if link["ends"] else discount * link["weight"]
        if link["successor"] == state:
            staying += weight
        else:
            value += weight * plan.worth[as_index(link["successor"])]
        index = link["next_out"]
    return value, staying


def action_value(plan: Plan, state: int, action: int, discount: float) -> float:
    """Q(s, a) = R(s, a) + sum of T(s' | s, a) [R(s') + discount V(s')]."""
    value, staying = look_ahead(plan, state, action, discount)
    return value + staying * plan.worth[state]


def best_worth(plan: Plan, state: int, discount: float) -> tuple[float, int]:
    """V(s) given the other states' values, and the action that earns it."""
    worth, best = 0.0, -1
    for action in range(plan.offered.shape[1]):
        if plan.offered[state, action]:
            value, staying = look_ahead(plan, state, action, discount)
            if staying > 0:
                value = value / (1 - staying) if staying < 1 else value + plan.worth[state]
            if best < 0 or value > worth:
                worth, best = value, action
    return worth, best
