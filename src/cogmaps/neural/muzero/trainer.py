"""An agent in training: it searches and acts, stores the step, and learns from replay."""

from dataclasses import replace

import jax
import numpy as np

from cogmaps.neural.layers import annealed, new_optimiser
from cogmaps.neural.muzero.arenas import Arena
from cogmaps.neural.muzero.exploration import RandomRuns, random_actions
from cogmaps.neural.muzero.learning import Learner, update
from cogmaps.neural.muzero.networks import new_networks
from cogmaps.neural.muzero.replay import Replay
from cogmaps.neural.muzero.search import MuZero, SearchRules
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.neural.training_run import finite


class MuZeroTrainer:
    """Call `act` and `learn` in turn, with the share of the budget that is spent. `rng` draws the weights."""

    def __init__(self, arena: Arena, settings: MuZeroSettings, rng: np.random.Generator) -> None:
        self.settings = settings
        self.rules = SearchRules.of(arena.interface, settings)
        networks = jax.device_put(new_networks(rng, arena.interface, settings))
        self.learner = Learner(networks, networks, new_optimiser(networks))
        self.enter(arena)

    def enter(self, arena: Arena) -> None:
        """Go on in `arena` with the same networks and an empty replay."""
        settings, n_envs = self.settings, len(arena.observations)
        self.arena, self.n_updates = arena, 0
        self.replay = Replay(
            arena.observations,
            arena.interface.n_actions,
            settings.replay_steps,
            self.rules.discount,
            settings.return_steps,
        )
        self._runs = RandomRuns(n_envs)
        self._returns, self._recent_rewards = np.zeros((2, n_envs))

    @property
    def agent(self) -> MuZero:
        return MuZero(self.learner.average, self.rules)

    @property
    def n_steps(self) -> int:
        return self.replay.n_added * self.replay.n_envs

    def act(self, rng: np.random.Generator, fraction_done: float, *, explore: bool = True) -> np.ndarray:
        """Take a step in every environment, and give the returns of the episodes that end."""
        settings, observations, legal = self.settings, self.arena.observations, self.arena.legal
        if explore:
            plan = MuZero(self.learner.latest, self.rules).plan(observations, legal, explore=rng)
            is_random = rng.random(len(legal)) < settings.random_moves
            actions = np.where(is_random, random_actions(rng, legal), plan.action)
            actions = self._runs.override(
                rng, actions, legal, settings.random_runs * max(1 - 3 * fraction_done, 0)
            )
        else:
            plan = self.agent.plan(observations, legal)
            actions = plan.action
        rewards, terminated, truncated = self.arena.step(actions)
        self.replay.add(
            observation=observations,
            policy=plan.policy,
            action=actions,
            reward=rewards,
            terminated=terminated,
            truncated=truncated,
        )
        has_ended = terminated | truncated
        self._runs.stop(has_ended)
        if self.arena.interface.kind != "board":
            self._widen_bins(rewards, terminated)
        self._returns += rewards
        finished = self._returns[has_ended]
        self._returns[has_ended] = 0
        return finished

    def _widen_bins(self, rewards: np.ndarray, terminated: np.ndarray) -> None:
        """A discounted sum of past rewards is about as large as one of future rewards, and known sooner."""
        self._recent_rewards = self.settings.discount * self._recent_rewards + np.abs(rewards)
        needed = 2 * float(self._recent_rewards.max())
        self.rules = replace(self.rules, max_value=max(self.rules.max_value, needed))
        self._recent_rewards[terminated] = 0

    def learn(self, rng: np.random.Generator, fraction_done: float) -> list[np.ndarray]:
        """Make the updates that are due, and give the losses of each."""
        settings, all_losses = self.settings, []
        while (self.n_updates + 1) * settings.batch_size <= self.n_steps * settings.replay_ratio:
            self.learner, losses = update(
                self.learner,
                self.replay.sample(
                    rng, settings.batch_size, settings.unroll_steps, shows_later=settings.consistency > 0
                ),
                annealed(settings.learning_rate, fraction_done),
                self.rules.max_value,
                consistency=settings.consistency,
                freeze_dynamics=settings.dynamics == "frozen",
                orthogonal=settings.optimiser == "muon",
            )
            all_losses.append(np.asarray(losses))
            finite(all_losses[-1].sum())
            self.n_updates += 1
        return all_losses
