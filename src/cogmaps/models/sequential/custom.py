"""What every learner of the two-step task, a maze or a Gymnasium environment is, ours or a user's."""

from typing import Any, NamedTuple

import numpy as np

from cogmaps.models.recipe import Params, Part
from cogmaps.spaces import Places

REWARD_ERROR, STATE_ERROR = range(2)


class Step(NamedTuple):
    """One move. After a `terminated` one the future is worth 0; `ended` also covers an episode cut short."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    ended: bool


class StepHistory(NamedTuple):
    """What a `Term` is given in the two-step task or a maze. The arrays have all the run's earlier steps.

    Attributes:
        choices: The action of each step, forced or free.
        rewards: What it paid, in the rewards' own units.
        states: Where it was taken.
        next_states: Where it led.
        state: Where the coming choice is made.
        episode_start: The position in those arrays at which this episode, or two-step trial, begins.
    """

    choices: np.ndarray
    rewards: np.ndarray
    states: np.ndarray
    next_states: np.ndarray
    state: int
    episode_start: int


class Situation(NamedTuple):
    """What a method is given if it has a last argument called `situation`.

    Attributes:
        available: `(n_states, n_actions)`: what was on offer in each state when it was last seen; every
            action until then.
        rng: The learner's random numbers. One that uses them can be simulated and trained, but not fitted.
        errors: The step's errors of reward and of state, for a learner that `reports_errors` to fill in.
        wants_errors: False in a fit, where nobody reads them.
        is_free: Whether the step's action was chosen, not forced.
        most_steps: How many steps to leave room for.
        paying: `(n_states, n_actions)`, False where a pair is sure never to pay. It is for saving memory.
        true_available: What is on offer now, even in states not seen, for a learner that is told so.
        true_rewards: `(n_states,)`, the mean reward on arrival, likewise.
        space: The step's layout: its ids, coordinates, goals and moves.
    """

    available: np.ndarray
    rng: np.random.Generator
    errors: np.ndarray
    wants_errors: bool
    is_free: bool
    most_steps: int
    paying: np.ndarray
    true_available: np.ndarray
    true_rewards: np.ndarray
    space: Places


class StepLearner(Part):
    """Steps in, action values out. A belief is an array, a number or a tuple of them.

    States and actions are numbered from 0. In the two-step task, state 0 is the first stage, 1 and 2 are
    the second, 3 is the end, any further start states follow, and `params` holds `transition_probability`.

    Only `init`, `update` and `predict` are needed. The first five methods may take a `Situation`.

    Attributes:
        reports_errors: It fills in `situation.errors`. Otherwise the reward's is the TD error of its values.
    """

    reports_errors = False

    def init(self, n_states: int, n_actions: int, params: Params, *situation: Any) -> Any:
        """The belief before the first step. Beliefs persist across trials and episodes."""
        raise NotImplementedError("define init(self, n_states, n_actions, params)")

    def update(self, belief: Any, step: Step, params: Params, *situation: Any) -> Any:
        """The belief after a step. It may be the old one, changed in place."""
        raise NotImplementedError("define update(self, belief, step, params)")

    def predict(self, belief: Any, state: int, params: Params, *situation: Any) -> Any:
        """The value of each action in a state, `(n_actions,)`."""
        raise NotImplementedError("define predict(self, belief, state, params)")

    def after_next_choice(
        self, belief: Any, step: Step, next_action: int, params: Params, *situation: Any
    ) -> Any:
        """The belief once the action after a step is known too. A step that ended has no such action."""
        return belief

    def replay_at_rest(self, belief: Any, replays: int, params: Params, *situation: Any) -> Any:
        """The belief after `Agent.rest`."""
        return belief

    def shown_reward(self, belief: Any, state: int, reward: float) -> Any:
        """The belief after `Agent.place` has shown what a state pays."""
        return belief

    def told_task(self, belief: Any, task: Any) -> Any:
        """The belief after `Agent.know` has handed over a task's true tables."""
        return belief

    def learned_tables(self, belief: Any, available: np.ndarray, params: Params) -> dict[str, Any]:
        """What `Agent.tables` shows besides the values."""
        return {}

    def check_room(self, paying: np.ndarray, most_steps: int) -> None:
        """Refuse a task for which the belief would be too large."""
