"""Hybrids: two learners see the same moves, and their values are mixed."""

import math
from typing import Any, NamedTuple

import numpy as np

from cogmaps.models.parameters import rate
from cogmaps.models.recipe import Params
from cogmaps.models.sequential.custom import STATE_ERROR, Situation, Step, StepLearner
from cogmaps.models.tabular.planning import Planner
from cogmaps.models.tabular.shared import amount


class Mixed(NamedTuple):
    """`free_episodes` counts the finished episodes whose last move was chosen freely."""

    values: np.ndarray
    planned: Any
    cached: Any
    free_episodes: np.ndarray


class Hybrid(StepLearner):
    """Q = w Q_planner + (1 - w) Q_habit, where w = model_based_weight * exp(-weight_decay * free episodes).

    This is the mixture of Gläscher et al. (2010). Its reward error is the habit's, and its state error the
    planner's.
    """

    reports_errors = True

    def __init__(self, planner: Planner, habit: Any) -> None:
        self.planner, self.habit = planner, habit
        own = (rate("model_based_weight", 0.5), amount("weight_decay", 0.0))
        self.parameters = tuple({p.name: p for p in (*planner.parameters, *habit.parameters, *own)}.values())

    def check_room(self, paying: np.ndarray, most_steps: int) -> None:
        self.habit.check_room(paying, most_steps)

    def init(self, n_states: int, n_actions: int, params: Params, situation: Situation) -> Mixed:
        planned = self.planner.init(n_states, n_actions, params, situation)
        cached = self.habit.init(n_states, n_actions, params, situation)
        return Mixed(np.zeros((n_states, n_actions)), planned, cached, np.zeros(1, np.int64))

    def update(self, belief: Mixed, step: Step, params: Params, situation: Situation) -> Mixed:
        self.planner.update(belief.planned, step, params, situation)
        state_error = situation.errors[STATE_ERROR]
        self.habit.update(belief.cached, step, params, situation)
        situation.errors[STATE_ERROR] = state_error
        if step.ended and situation.is_free:
            belief.free_episodes[0] += 1
        return belief

    def after_next_choice(
        self, belief: Mixed, step: Step, next_action: int, params: Params, situation: Situation
    ) -> Mixed:
        state_error = situation.errors[STATE_ERROR]
        self.habit.after_next_choice(belief.cached, step, next_action, params, situation)
        situation.errors[STATE_ERROR] = state_error
        return belief

    def parts(
        self, belief: Mixed, state: int, params: Params, situation: Situation
    ) -> tuple[np.ndarray, np.ndarray]:
        """The habit's values, and what planning adds to them at a `model_based_weight` of 1."""
        planned = self.planner.predict(belief.planned, state, params, situation)
        cached, added = self.habit.predict(belief.cached, state, params), belief.values[state]
        left = math.exp(-params["weight_decay"] * belief.free_episodes[0])
        for action in range(len(added)):
            added[action] = left * (planned[action] - cached[action])
        return cached, added

    def predict(self, belief: Mixed, state: int, params: Params, situation: Situation) -> Any:
        cached, values = self.parts(belief, state, params, situation)
        for action in range(len(values)):
            values[action] = cached[action] + params["model_based_weight"] * values[action]
        return values

    def shown_reward(self, belief: Mixed, state: int, reward: float) -> Mixed:
        self.planner.shown_reward(belief.planned, state, reward)
        self.habit.shown_reward(belief.cached, state, reward)
        return belief

    def told_task(self, belief: Mixed, task: Any) -> Mixed:
        self.planner.told_task(belief.planned, task)
        self.habit.told_task(belief.cached, task)
        return belief

    def learned_tables(self, belief: Mixed, available: np.ndarray, params: Params) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for kind, part, own in (
            ("planned", self.planner, belief.planned),
            ("cached", self.habit, belief.cached),
        ):
            tables = {"values": own.values} | part.learned_tables(own, available, params)
            found |= {f"{kind}_{name}": table for name, table in tables.items()}
        return found


class HybridInParts(Hybrid):
    """For fits, which solve for `model_based_weight` as the weight of the second part."""

    predict = Hybrid.parts
