"""Learners that cache values: Q-learning, SARSA, TD(lambda) and the actor-critic."""

from typing import Any, NamedTuple

import numpy as np

from cogmaps.models.parameters import Parameter, one_of, rate
from cogmaps.models.recipe import Params
from cogmaps.models.rules import best_value, softmax, td_error
from cogmaps.models.sequential.custom import REWARD_ERROR, Situation, Step, StepLearner
from cogmaps.models.tabular.shared import DISCOUNT, INITIAL_VALUE, LEARNING_RATE, amount, falling

TRACE = np.dtype([("state", "i8"), ("action", "i8"), ("size", "f8")])
FAINTEST_TRACE, FAINTEST_VALUE = 1e-16, 1e-200  # below these, 0; tinier numbers are slow to work with
TRACES, CUT = one_of("traces", ("kept", "cut")), 1


class CachedValues(NamedTuple):
    """`traces` lists the eligible pairs, at most one for each state, already times their step size."""

    values: np.ndarray
    visits: np.ndarray
    traces: np.ndarray
    n_traces: np.ndarray


def best_future(values: np.ndarray, step: Step, situation: Situation) -> float:
    """max Q(s', .), or 0 after termination."""
    if step.terminated:
        return 0.0
    return best_value(values[step.next_state], situation.available[step.next_state])


def move_value(belief: Any, state: int, action: int, error: float, params: Params) -> float:
    """Q(s, a) += step size * error. Returns the step size."""
    belief.visits[state, action] += 1
    size = falling(params["learning_rate"], belief.visits[state, action])
    belief.values[state, action] += size * error
    return size


class QLearning(StepLearner):
    """Q(s, a) moves from `initial_value` towards r + discount * max Q(s', .).

    Traces fade by discount * trace_decay a step, and a state's are replaced on a visit. If `traces` is "cut",
    an action that is not greedy clears them (Watkins), so that exploration does not spoil earlier values.
    """

    parameters: tuple[Parameter, ...] = (
        DISCOUNT,
        LEARNING_RATE,
        rate("trace_decay", 0.0),
        INITIAL_VALUE,
        TRACES,
    )
    reports_errors = True

    def init(self, n_states: int, n_actions: int, params: Params, situation: Situation) -> CachedValues:
        values, visits = np.zeros((n_states, n_actions)), np.zeros((n_states, n_actions))
        values.fill(params["initial_value"])
        return CachedValues(values, visits, np.zeros(n_states, TRACE), np.zeros(1, np.int64))

    def update(self, belief: CachedValues, step: Step, params: Params, situation: Situation) -> CachedValues:
        if params["trace_decay"] > 0 and params["traces"] == CUT:
            values = belief.values[step.state]
            if values[step.action] < best_value(values, situation.available[step.state]):
                belief.n_traces[0] = 0
        self.learn(belief, step, best_future(belief.values, step, situation), params, situation)
        return belief

    def predict(self, belief: CachedValues, state: int, params: Params) -> np.ndarray:
        return belief.values[state]

    def learn(
        self, belief: CachedValues, step: Step, future: float, params: Params, situation: Situation
    ) -> None:
        error = td_error(belief.values[step.state, step.action], step.reward, params["discount"], future)
        size = move_value(belief, step.state, step.action, error, params)
        situation.errors[REWARD_ERROR] = error
        _spread(belief, step, error, size, params)


def _spread(belief: CachedValues, step: Step, error: float, size: float, params: Params) -> None:
    """Pass an error on to the episode's earlier pairs, and leave this step's trace.

    It does so at a `trace_decay` of 0 too, since under a split the next step may have another.
    """
    traces, kept, fading = belief.traces, 0, params["discount"] * params["trace_decay"]
    if fading > 0:
        for index in range(belief.n_traces[0]):
            state, action, faded = (
                traces[index]["state"],
                traces[index]["action"],
                traces[index]["size"] * fading,
            )
            if state != step.state and faded > FAINTEST_TRACE:
                belief.values[state, action] += faded * error
                traces[kept]["state"], traces[kept]["action"], traces[kept]["size"] = state, action, faded
                kept += 1
    traces[kept]["state"], traces[kept]["action"], traces[kept]["size"] = step.state, step.action, size
    belief.n_traces[0] = 0 if step.ended else kept + 1


class Sarsa(QLearning):
    """Q(s, a) moves towards r + discount * Q(s', a'), for the action a' that is taken next.

    Where an episode is cut off, a' is the best action.
    """

    parameters = QLearning.parameters[:-1]

    def update(self, belief: CachedValues, step: Step, params: Params, situation: Situation) -> CachedValues:
        if step.ended:
            self.learn(belief, step, best_future(belief.values, step, situation), params, situation)
        return belief

    def after_next_choice(
        self, belief: CachedValues, step: Step, next_action: int, params: Params, situation: Situation
    ) -> CachedValues:
        self.learn(belief, step, belief.values[step.next_state, next_action], params, situation)
        return belief


class DualQLearning(QLearning):
    """The step size is `gain_rate` after a positive error, and otherwise `loss_rate`.

    After each update, every other pair's value moves towards `initial_value` by `decay`.
    """

    parameters = (*QLearning.parameters, rate("gain_rate", 0.5), rate("loss_rate", 0.5), rate("decay", 0.0))

    def learn(
        self, belief: CachedValues, step: Step, future: float, params: Params, situation: Situation
    ) -> None:
        values = belief.values
        error = td_error(values[step.state, step.action], step.reward, params["discount"], future)
        change = (params["gain_rate"] if error > 0 else params["loss_rate"]) * error
        learned, situation.errors[REWARD_ERROR] = values[step.state, step.action] + change, error
        _spread(belief, step, change, 1.0, params)
        if params["decay"] > 0:
            _fade(values.ravel(), params["initial_value"], 1 - params["decay"])
        values[step.state, step.action] = learned


def _fade(values: np.ndarray, towards: float, kept: float) -> None:
    for pair in range(len(values)):
        gap = kept * (values[pair] - towards)
        values[pair] = towards + (gap if abs(gap) > FAINTEST_VALUE else 0.0)


class DualSarsa(DualQLearning, Sarsa):
    """The same, with SARSA's target."""


class ImmediateReward(QLearning):
    """The Rescorla-Wagner rule with each state-action pair as a cue: it predicts the next reward only."""

    parameters = (LEARNING_RATE, INITIAL_VALUE)

    def update(self, belief: CachedValues, step: Step, params: Params, situation: Situation) -> CachedValues:
        situation.errors[REWARD_ERROR] = error = step.reward - belief.values[step.state, step.action]
        move_value(belief, step.state, step.action, error, params)
        return belief


class ActorAndCritic(NamedTuple):
    values: np.ndarray  # the actor's preferences
    critic: np.ndarray  # the states' values
    chances: np.ndarray  # (n_actions,) scratch


class ActorCritic(StepLearner):
    """A TD critic, and preferences h(b) += actor_rate * error * (1[b = a] - softmax(h)(b))."""

    parameters = (DISCOUNT, rate("learning_rate", 0.1), amount("actor_rate", 0.1))
    reports_errors = True

    def init(self, n_states: int, n_actions: int, params: Params) -> ActorAndCritic:
        return ActorAndCritic(np.zeros((n_states, n_actions)), np.zeros(n_states), np.zeros(n_actions))

    def update(
        self, belief: ActorAndCritic, step: Step, params: Params, situation: Situation
    ) -> ActorAndCritic:
        preferences, critic, chances = belief.values[step.state], belief.critic, belief.chances
        future = 0.0 if step.terminated else critic[step.next_state]
        error = td_error(critic[step.state], step.reward, params["discount"], future)
        critic[step.state] += params["learning_rate"] * error
        softmax(preferences, situation.available[step.state], 1.0, chances)
        for action in range(len(preferences)):
            preferences[action] += params["actor_rate"] * error * ((action == step.action) - chances[action])
        situation.errors[REWARD_ERROR] = error
        return belief

    def predict(self, belief: ActorAndCritic, state: int, params: Params) -> np.ndarray:
        return belief.values[state]

    def learned_tables(self, belief: ActorAndCritic, available: np.ndarray, params: Params) -> dict[str, Any]:
        return {"state_values": belief.critic}
