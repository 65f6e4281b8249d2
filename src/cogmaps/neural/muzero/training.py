"""A run of training: its budget, its learning curve and its checkpoint."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from cogmaps.neural.checkpoint import Checkpoint
from cogmaps.neural.environments import Interface
from cogmaps.neural.muzero.arenas import Arena
from cogmaps.neural.muzero.evaluation import evaluate
from cogmaps.neural.muzero.learning import LOSS_NAMES, Learner
from cogmaps.neural.muzero.networks import new_networks
from cogmaps.neural.muzero.search import MuZero, SearchRules
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.neural.muzero.trainer import MuZeroTrainer
from cogmaps.neural.training_run import TrainingRun, percent_progress

CURVE_POINTS = 50
CURVE_COLUMNS = ("steps", "updates", "mean_return", *LOSS_NAMES)
_STEPS_PER_TEST_GAME = 100  # self-play between the curve's matches, which keeps their cost small


def default_steps(interface: Interface) -> int:
    if interface.kind == "board":
        return 300_000
    return 80_000


def saved_agent(saved: Checkpoint, interface: Interface) -> MuZero:
    settings = MuZeroSettings.from_shared(saved.header["run"])
    networks = saved.restore("networks", new_networks(np.random.default_rng(0), interface, settings))
    rules = replace(SearchRules.of(interface, settings), max_value=saved.header["progress"]["max_value"])
    return MuZero(networks, rules)


class Training:
    """The state of a run, taken from its checkpoint if it has one."""

    def __init__(self, run: TrainingRun, arena: Arena, settings: MuZeroSettings) -> None:
        self.run, self.settings = run, settings
        self.trainer = MuZeroTrainer(arena, settings, run.fresh_rng(0))
        self.curve: list[dict[str, float]] = []
        if run.saved:
            self._resume(run.saved)
        self._returns: list[float] = []  # these two since the curve's last point
        self._losses: list[np.ndarray] = []

    def _resume(self, saved: Checkpoint) -> None:
        trainer, state = self.trainer, saved.header["progress"]
        agent = saved_agent(saved, self.run.interface)
        latest = saved.restore("latest", trainer.learner.latest)
        optimiser = saved.restore("optimiser", trainer.learner.optimiser)
        trainer.learner = jax.device_put(Learner(latest, agent.networks, optimiser))
        trainer.replay.refill(saved.restore("replay", trainer.replay.columns, any_length=True), state["rows"])
        trainer.rules, trainer.n_updates, self.curve = agent.rules, state["updates"], state["curve"]

    def train(self, steps: int | None, minutes: float | None) -> None:
        """Go on until either budget is spent."""

        def fraction_done() -> float:
            return max(self.trainer.n_steps / (steps or np.inf), self.run.seconds / 60 / (minutes or np.inf))

        with percent_progress("Training MuZero") as show:
            fraction = fraction_done() if self.trainer.n_steps else 0.0
            while fraction < 1:
                self._returns.extend(self.trainer.act(self.run.rng, fraction))
                self._losses.extend(self.trainer.learn(self.run.rng, fraction))
                before, fraction = fraction, fraction_done()
                if int(fraction * CURVE_POINTS) > int(before * CURVE_POINTS):
                    self._extend_curve()
                show(fraction)
                self.run.save_if_due(self._snapshot)
        self.run.save(self._snapshot)

    def _extend_curve(self) -> None:
        n_steps = self.trainer.n_steps
        point: dict[str, float] = {"steps": n_steps, "updates": self.trainer.n_updates}
        if self._losses:
            point.update(zip(LOSS_NAMES, np.mean(self._losses, axis=0).tolist(), strict=True))
        if self.run.interface.kind == "board":
            # Self-play is zero-sum, so progress shows only against a fixed opponent.
            last_match = max((row["steps"] for row in self.curve if "mean_return" in row), default=0)
            if n_steps - last_match >= _STEPS_PER_TEST_GAME * self.settings.evaluation_episodes:
                returns = evaluate(
                    self.trainer.agent.act, self.run.identity["env"], self.settings, self.run.fresh_rng(1)
                )
                point["mean_return"] = float(returns.mean())
        elif self._returns:
            point["mean_return"] = float(np.mean(self._returns))
        self.curve.append(point)
        self._returns, self._losses = [], []

    def _snapshot(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        trainer = self.trainer
        latest, average, optimiser = trainer.learner
        return (
            {
                "rows": trainer.replay.n_added,
                "updates": trainer.n_updates,
                "max_value": trainer.rules.max_value,
                "curve": self.curve,
            },
            {
                "networks": average,
                "latest": latest,
                "optimiser": optimiser,
                "replay": trainer.replay.filled(),
            },
        )
