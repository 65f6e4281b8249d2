"""The loop: search and act, store, learn from replay."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from cogmaps.neural.environments import Interface
from cogmaps.neural.layers import annealed, new_optimiser
from cogmaps.neural.muzero.arenas import Arena, random_player
from cogmaps.neural.muzero.evaluation import evaluate
from cogmaps.neural.muzero.learning import LOSS_NAMES, update
from cogmaps.neural.muzero.networks import new_networks
from cogmaps.neural.muzero.replay import Replay
from cogmaps.neural.muzero.search import MuZero, SearchRules
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.neural.training_run import TrainingRun, finite, percent_progress
from cogmaps.progress import log

CURVE_POINTS = 50
CURVE_COLUMNS = ("steps", "updates", "mean_return", *LOSS_NAMES)
_STEPS_PER_TEST_GAME = 100  # self-play between the curve's matches, which keeps their cost small


def default_steps(interface: Interface) -> int:
    if interface.kind == "board":
        return 300_000
    return 80_000


class Training:
    """The state of a run, taken from its checkpoint if it has one."""

    def __init__(self, run: TrainingRun, arena: Arena, settings: MuZeroSettings) -> None:
        self.run, self.arena, self.settings = run, arena, settings
        self.rules = SearchRules.of(arena.interface, settings)
        self.networks = new_networks(run.fresh_rng(0), arena.interface, settings)
        self.optimiser = new_optimiser(self.networks)
        self.replay = Replay(
            arena.observations,
            arena.interface.n_actions,
            settings.replay_steps,
            self.rules.discount,
            settings.return_steps,
        )
        self.n_updates = 0
        self.curve: list[dict[str, float]] = []
        if saved := run.saved:
            self.networks = saved.restore("networks", self.networks)
            self.optimiser = saved.restore("optimiser", self.optimiser)
            state = saved.header["progress"]
            self.replay.refill(saved.restore("replay", self.replay.columns, any_length=True), state["rows"])
            self.n_updates, self.curve = state["updates"], state["curve"]
        self.networks = jax.device_put(self.networks)
        self._running_returns = np.zeros(settings.parallel_envs)
        self._returns: list[float] = []  # these two since the curve's last point
        self._losses: list[np.ndarray] = []
        self._has_warned = False

    @property
    def agent(self) -> MuZero:
        return MuZero(self.networks, self.rules)

    @property
    def n_steps(self) -> int:
        return self.replay.n_added * self.replay.n_envs

    def train(self, steps: int | None, minutes: float | None) -> None:
        """Go on until either budget is spent."""

        def fraction_done() -> float:
            return max(self.n_steps / (steps or np.inf), self.run.seconds / 60 / (minutes or np.inf))

        with percent_progress("Training MuZero") as show:
            fraction = fraction_done() if self.n_steps else 0.0
            while fraction < 1:
                self._act()
                self._learn(annealed(self.settings.learning_rate, fraction))
                before, fraction = fraction, fraction_done()
                if int(fraction * CURVE_POINTS) > int(before * CURVE_POINTS):
                    self._extend_curve()
                show(fraction)
                self.run.save_if_due(self._snapshot)
        self.run.save(self._snapshot)

    def _act(self) -> None:
        rng, observations, legal = self.run.rng, self.arena.observations, self.arena.legal
        plan = self.agent.plan(observations, legal, explore=rng)
        is_random = rng.random(len(legal)) < self.settings.random_moves
        actions = np.where(is_random, random_player(rng)(observations, legal), plan.action)
        rewards, terminated, truncated = self.arena.step(actions)
        self.replay.add(
            plan.value,
            observation=observations,
            policy=plan.policy,
            action=actions,
            reward=rewards,
            terminated=terminated,
            truncated=truncated,
        )
        self._running_returns += rewards
        self._returns.extend(self._running_returns[terminated | truncated])
        self._running_returns[terminated | truncated] = 0

    def _learn(self, rate: float) -> None:
        settings = self.settings
        while (self.n_updates + 1) * settings.batch_size <= self.n_steps * settings.replay_ratio:
            batch = self.replay.sample(self.run.rng, settings.batch_size, settings.unroll_steps)
            self.networks, self.optimiser, losses = update(
                self.networks,
                self.optimiser,
                batch,
                rate,
                max_value=settings.max_value,
                freeze_dynamics=settings.dynamics == "frozen",
            )
            self._losses.append(np.asarray(losses))
            finite(self._losses[-1].sum())
            self.n_updates += 1
            if not self._has_warned and np.abs(batch.values).max() > 1.5 * settings.max_value:
                self._has_warned = True
                log.warning(
                    "Some returns are far beyond max_value (%g) and are clipped; raise it.",
                    settings.max_value,
                )

    def _extend_curve(self) -> None:
        point: dict[str, float] = {"steps": self.n_steps, "updates": self.n_updates}
        if self._losses:
            point.update(zip(LOSS_NAMES, np.mean(self._losses, axis=0).tolist(), strict=True))
        if self.arena.interface.kind == "board":
            # Self-play is zero-sum, so progress shows only against a fixed opponent.
            last_match = max((row["steps"] for row in self.curve if "mean_return" in row), default=0)
            if self.n_steps - last_match >= _STEPS_PER_TEST_GAME * self.settings.evaluation_episodes:
                returns = evaluate(
                    self.agent.act, self.run.identity["env"], self.settings, self.run.fresh_rng(1)
                )
                point["mean_return"] = float(returns.mean())
        elif self._returns:
            point["mean_return"] = float(np.mean(self._returns))
        self.curve.append(point)
        self._returns, self._losses = [], []

    def _snapshot(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        return (
            {"rows": self.replay.n_added, "updates": self.n_updates, "curve": self.curve},
            {"networks": self.networks, "optimiser": self.optimiser, "replay": self.replay.filled()},
        )
