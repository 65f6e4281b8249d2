"""The rounds that one simulated bandit participant plays, and the table that they make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cogmaps.data.feedback import ROLE as UNCHOSEN_REWARD
from cogmaps.experiments.bandit_worlds import option_columns
from cogmaps.experiments.base import Stage
from cogmaps.models.bandit.events import BanditEvents, bandit_run, scale_rewards, unscale_rewards
from cogmaps.models.model import ChoiceRows, Model
from cogmaps.simulation.bandit import Plays, Script, play
from cogmaps.spaces import Graph


def _repeated(script: Script, count: int) -> Script:
    rows = np.tile(np.arange(len(script.choice)), count)
    by_trial = (
        "choice",
        "noise",
        "round_start",
        "start",
        "space",
        "environment",
        "offered",
        "unchosen_noise",
    )
    repeated = {name: getattr(script, name)[rows] for name in by_trial}
    return replace(script, columns=script.columns.take(rows), **repeated)


@dataclass(frozen=True)
class BanditStage(Stage):
    """
    Attributes:
        script: Its noise is 0, or NaN where the reward is withheld; `play` draws the real noise.
        time: As in `BanditEvents`.
        known: The table's columns that do not depend on play, in the script's order: at least `round`,
            `trial` and `environment`.
        offer_names: The table's columns of the options on offer, and `feedback_names` those of their rewards.
    """

    script: Script
    time: np.ndarray | None
    known: Mapping[str, np.ndarray]
    origin: int
    noise_sd: float
    has_starts: bool
    has_forced: bool
    offer_names: tuple[str, ...]
    feedback_names: tuple[str, ...]

    def _noise(self, blank: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.script.outcomes:
            return blank + rng.random(blank.shape)
        return blank + self.noise_sd * rng.standard_normal(blank.shape)

    def plays(self, model: Model, point: np.ndarray, rng: np.random.Generator, count: int) -> Plays:
        """`count` runs, one after another."""
        script = self.script if count == 1 else _repeated(self.script, count)
        noise, unchosen_noise = self._noise(script.noise, rng), self._noise(script.unchosen_noise, rng)
        noisy = replace(script, noise=noise, unchosen_noise=unchosen_noise)
        return play(model, noisy, point, rng.random(len(noise)))

    def play(self, model: Model, point: np.ndarray, rng: np.random.Generator) -> ChoiceRows:
        script, plays = self.script, self.plays(model, point, rng, 1)
        events = BanditEvents(
            plays.choices,
            scale_rewards(plays.rewards, script.reward_range),
            script.round_start,
            script.start,
            script.space,
            script.spaces,
            script.columns,
            offered=script.offered,
            unchosen=scale_rewards(plays.unchosen, script.reward_range),
            time=self.time,
        )
        return bandit_run(events, self.known["round"], script.choice >= 0)

    def columns(self, run: ChoiceRows) -> dict[str, np.ndarray]:
        script, events, first = self.script, run.events, self.script.spaces[0]
        columns = {name: self.known[name] for name in ("round", "trial", "context") if name in self.known}
        for name, option in zip(self.offer_names, script.offered.T, strict=False):
            columns[name] = self._named(option)["choice"]
        columns |= self._named(events.choice) | {"reward": self._unscaled(events.reward)}
        if self.feedback_names:
            is_chosen = script.offered == events.choice[:, None]
            shown = self._unscaled(np.where(is_chosen, events.reward[:, None], events.unchosen))
            columns |= dict(zip(self.feedback_names, shown.T, strict=True))
        elif events.unchosen.size:
            columns[UNCHOSEN_REWARD] = self._unscaled(np.fmax.reduce(events.unchosen, axis=1))
        if self.has_forced:
            columns["forced"] = (script.choice >= 0).astype(np.int64)
        if self.has_starts:
            columns |= {f"start_{name}": values for name, values in self._named(script.start).items()}
        if isinstance(first, Graph) and first.name:
            names = np.array([getattr(graph, "name", "") for graph in script.spaces], object)
            columns["graph"] = names[script.space]
        columns |= {**self.known, **script.columns.shown()}
        return {name: events.in_time(values) for name, values in columns.items()}

    def _named(self, option: np.ndarray) -> dict[str, np.ndarray]:
        return option_columns(self.script.spaces, self.origin, self.script.space, option)

    def _unscaled(self, rewards: np.ndarray) -> np.ndarray:
        """Rounded far below any noise, to hide the floating-point error of scaling there and back."""
        low, high = self.script.reward_range
        return np.round(unscale_rewards(rewards, (low, high)), 10 - int(np.log10(high - low)))
