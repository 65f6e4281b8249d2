"""Learners that plan on their model, and the successor representation in closed form."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from cogmaps.models.parameters import one_of, rate
from cogmaps.models.recipe import Params
from cogmaps.models.rules import see, td_error
from cogmaps.models.sequential.custom import REWARD_ERROR, STATE_ERROR, Situation, Step
from cogmaps.models.tabular.mending import mend
from cogmaps.models.tabular.plans import (
    DISCOUNT_USED,
    LEAST_REWARD,
    PRIOR_RETURN,
    STALENESS,
    Plan,
    action_value,
    best_worth,
    tolerance_at,
)
from cogmaps.models.tabular.shared import INITIAL_VALUE, amount
from cogmaps.models.tabular.successor_matrix import successor_matrix
from cogmaps.models.tabular.world_model import (
    PRIORS,
    UNIFORM,
    ModelLearner,
    learn_model,
    new_model,
    transition_table,
)

UNDISCOUNTED_SWEEPS, MOST_SWEEPS = 1000, 100_000
BY_STATE = 1


def _notice_discount(plan: Plan, discount: float) -> None:
    """It changes within a run if it is split by a trial column."""
    if plan.notes[DISCOUNT_USED] != discount:
        plan.notes[DISCOUNT_USED], plan.notes[STALENESS] = discount, math.inf


class Planner(ModelLearner):
    """Q(s, a) = R + discount * sum of T(s' | s, a) max Q(s', .). An untried pair is worth `initial_value`.

    `reward_model` is "action" for R(s, a), or "state" for R(s'), the reward on arrival.

    With a `prior` of "first", a pair's first outcome sets T and R. With "none" they start at 0, so unfamiliar
    links are weak. With "uniform", T starts spread over all states, which takes the place of `initial_value`.

    A new outcome that changes a value brings a new plan before the next choice. Smaller changes are backed up
    locally until they sum to `replan_after`, as a share of a value; 0 keeps the plan exact.
    """

    parameters = (
        *ModelLearner.parameters,
        one_of("reward_model", ("action", "state")),
        one_of("prior", PRIORS),
        amount("replan_after", 0.25),
        INITIAL_VALUE,
    )
    has_habits = False

    def init(self, n_states: int, n_actions: int, params: Params, situation: Situation) -> Plan:
        by_state = params["reward_model"] == BY_STATE
        plan = Plan(
            values=np.zeros((n_states, n_actions)),
            worth=np.zeros(n_states),
            best=np.zeros(n_states, np.int64),
            offered=situation.available.copy(),
            policy=np.zeros((n_states if self.has_habits else 0, n_actions)),
            notes=np.zeros(4),
            queue=np.zeros(n_states, np.int64),
            is_queued=np.zeros(n_states, np.bool_),
            model=new_model(n_states, n_actions, situation.most_steps, params["prior"], by_state),
        )
        plan.policy.fill(1 / n_actions)
        plan.notes[DISCOUNT_USED] = params["discount"]
        if params["initial_value"] != 0 and params["prior"] != UNIFORM:
            plan.notes[PRIOR_RETURN], plan.notes[STALENESS] = params["initial_value"], math.inf
            plan.notes[LEAST_REWARD] = min(params["initial_value"], 0.0)
        return plan

    def update(self, plan: Plan, step: Step, params: Params, situation: Situation) -> Plan:
        _notice_discount(plan, params["discount"])
        self.look(plan, step.state, params, situation)
        self.look(plan, step.next_state, params, situation)
        if situation.wants_errors:
            if params["replan_after"] == 0 and plan.notes[STALENESS] > 0:
                self.plan_afresh(plan, params["discount"])
            value = action_value(plan, step.state, step.action, params["discount"])
            future = 0.0 if step.terminated else plan.worth[step.next_state]
            situation.errors[REWARD_ERROR] = td_error(value, step.reward, params["discount"], future)
        reward_error, situation.errors[STATE_ERROR] = learn_model(plan.model, step, params)
        if reward_error != 0 or situation.errors[STATE_ERROR] != 0:
            plan.notes[LEAST_REWARD] = min(plan.notes[LEAST_REWARD], step.reward)
            if reward_error != 0 and plan.model.rewards_by_state:
                plan.notes[STALENESS] = math.inf
            self.reconsider(plan, step.state, situation.errors[STATE_ERROR], params)
        return plan

    def predict(self, plan: Plan, state: int, params: Params, situation: Situation) -> np.ndarray:
        _notice_discount(plan, params["discount"])
        self.look(plan, state, params, situation)
        if plan.notes[STALENESS] > params["replan_after"]:
            self.plan_afresh(plan, params["discount"])
        for action in range(plan.values.shape[1]):
            plan.values[state, action] = action_value(plan, state, action, params["discount"])
        return plan.values[state]

    def look(self, plan: Plan, state: int, params: Params, situation: Situation) -> None:
        """Notice a change in what a state offers."""
        has_changed = False
        for action in range(plan.offered.shape[1]):
            has_changed |= plan.offered[state, action] != situation.available[state, action]
        if has_changed:
            see(plan.offered, situation.available, state)
            self.reconsider(plan, state, 1.0, params)

    def reconsider(self, plan: Plan, state: int, surprise: float, params: Params) -> None:
        """Follow up a change to one state's actions, exactly or by noting how stale it leaves the plan."""
        discount, model = params["discount"], plan.model
        is_local = not (model.rewards_by_state or model.prior == UNIFORM or self.has_habits)
        if is_local and discount < 1 and params["replan_after"] == 0 and plan.notes[STALENESS] == 0:
            mend(plan, state, state + 1, discount)
            return
        # If this state keeps its value, the plan is still exact. Undiscounted, a loop can keep a false one.
        change = self.back_up(plan, state, discount)
        if change > 0 and surprise == 1:
            change = math.inf
        plan.notes[STALENESS] += max(change, surprise) if discount == 1 else change

    def back_up(self, plan: Plan, state: int, discount: float) -> float:
        """Set V(s) from the other states' values. Returns its relative change."""
        before = plan.worth[state]
        after, plan.best[state] = self.worth_of(plan, state, discount)
        plan.worth[state] = after
        return 0.0 if after == before else abs(after - before) / max(abs(after), abs(before))

    def worth_of(self, plan: Plan, state: int, discount: float) -> tuple[float, int]:
        return best_worth(plan, state, discount)

    def plan_afresh(self, plan: Plan, discount: float) -> None:
        """Value iteration. It starts from 0, so that a plan depends on the model alone."""
        n_states, states, tolerance = len(plan.worth), plan.model.states, tolerance_at(discount)
        horizon = 2 * math.log(tolerance) / math.log(discount) if 0 < discount < 1 else UNDISCOUNTED_SWEEPS
        plan.worth.fill(0.0)
        for sweep in range(n_states + int(min(horizon, MOST_SWEEPS)) + 1):
            if plan.model.prior == UNIFORM:
                plan.notes[PRIOR_RETURN] = 0.0
                for state in range(n_states):
                    plan.notes[PRIOR_RETURN] += (
                        states[state]["reward"] + discount * plan.worth[state]
                    ) / n_states
            change = 0.0
            for index in range(n_states):
                change = max(
                    change, self.back_up(plan, index if sweep % 2 else n_states - 1 - index, discount)
                )
            if change <= tolerance:
                break
        plan.notes[STALENESS] = 0.0

    def revalue(self, plan: Plan) -> None:
        plan.notes[STALENESS] = math.inf
        plan.notes[LEAST_REWARD] = min(plan.model.pairs["reward"].min(), plan.notes[PRIOR_RETURN], 0.0)

    def told_task(self, plan: Plan, task: Any) -> Plan:
        plan.offered[:] = task.available
        return super().told_task(plan, task)

    def learned_tables(self, plan: Plan, available: np.ndarray, params: Params) -> dict[str, Any]:
        return super().learned_tables(plan, available, params) | {"state_values": plan.worth}


class EpisodicPlanner(Planner):
    """It brings max Q(s', .) up to date between episodes only."""

    def update(self, plan: Plan, step: Step, params: Params, situation: Situation) -> Plan:
        super().update(plan, step, params, situation)
        plan.notes[STALENESS] = math.inf if step.ended else 0.0
        return plan

    def reconsider(self, plan: Plan, state: int, surprise: float, params: Params) -> None:
        pass

    def plan_afresh(self, plan: Plan, discount: float) -> None:
        if discount < 1:
            mend(plan, 0, len(plan.worth), discount)
            plan.notes[STALENESS] = 0.0
        else:
            super().plan_afresh(plan, discount)


class Forward(Planner):
    """The FORWARD learner of Gläscher et al. (2010), with a uniform prior and rewards by state.

    It knows what every state offers, and so which states are ends.
    """

    is_told_rewards = False

    def update(self, plan: Plan, step: Step, params: Params, situation: Situation) -> Plan:
        unending = Step(step.state, step.action, step.reward, step.next_state, False, step.ended)
        return super().update(plan, unending, params, situation)

    def look(self, plan: Plan, state: int, params: Params, situation: Situation) -> None:
        for each in range(len(plan.offered)):
            for action in range(plan.offered.shape[1]):
                if plan.offered[each, action] != situation.true_available[each, action]:
                    plan.offered[each, action] = situation.true_available[each, action]
                    plan.notes[STALENESS] = math.inf
            if self.is_told_rewards and plan.model.states[each]["reward"] != situation.true_rewards[each]:
                plan.model.states[each]["reward"] = situation.true_rewards[each]
                plan.notes[STALENESS] = math.inf


class ToldForward(Forward):
    """It knows what each state pays too."""

    is_told_rewards = True


class ClosedFormSuccessor(Planner):
    """M = (I - discount P)^-1 and V = M R, for the learned model under the agent's own habits.

    A state's habit starts uniform, and moves by `policy_rate` towards each action taken there. V comes by
    iteration, which needs no dense matrix; `learned_tables` solves for M.
    """

    parameters = (*Planner.parameters, rate("policy_rate", 0.1))
    has_habits = True

    def update(self, plan: Plan, step: Step, params: Params, situation: Situation) -> Plan:
        super().update(plan, step, params, situation)
        habit = plan.policy[step.state]
        for action in range(len(habit)):
            habit[action] += params["policy_rate"] * ((action == step.action) - habit[action])
        self.reconsider(plan, step.state, 0.0, params)
        return plan

    def worth_of(self, plan: Plan, state: int, discount: float) -> tuple[float, int]:
        expected, total = 0.0, 0.0
        for action in range(plan.offered.shape[1]):
            if plan.offered[state, action]:
                expected += plan.policy[state, action] * action_value(plan, state, action, discount)
                total += plan.policy[state, action]
        return (expected / total, -1) if total > 0 else best_worth(plan, state, discount)

    def learned_tables(self, plan: Plan, available: np.ndarray, params: Params) -> dict[str, Any]:
        policy = plan.policy * available
        policy /= np.maximum(policy.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        choosing = sparse.block_diag(list(policy[:, None]), format="csr")
        walk = choosing @ transition_table(plan.model, continuing_only=True)
        found = {"policy": policy, "successors": successor_matrix(walk, params["discount"])}
        return super().learned_tables(plan, available, params) | found
