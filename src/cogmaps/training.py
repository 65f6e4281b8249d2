"""Train an agent on a Gymnasium environment, test it, and write the folder."""

import json
import math
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from cogmaps import __version__
from cogmaps.data.agent_checkpoints import FILE_NAME, can_save, load_agent, save_agent
from cogmaps.data.maze_files import read_maze_file
from cogmaps.data.model_files import part_or_name
from cogmaps.errors import InputError
from cogmaps.files import check_output_folder, output_folder, write_csv
from cogmaps.models.tabular import LEARNERS, Agent, Choice, learner_named
from cogmaps.models.tabular.catalogue import Configured, LearnerSpec, agent_name
from cogmaps.models.tabular.model_free import QLearning
from cogmaps.models.tabular.replay import DynaQ
from cogmaps.progress import log, progress
from cogmaps.report.style import save_figure
from cogmaps.report.training_page import learning_figure, training_page
from cogmaps.settings import Settings, known_settings, setting
from cogmaps.simulation.numbering import numberings
from cogmaps.simulation.stepwise import GreedyActor, episodes_of, space_of_env
from cogmaps.simulation.tabular import EPISODE

__all__ = ["load_agent", "train"]

NEURAL_AGENTS = ("world-model", "muzero")
MAZE_ENV = "cogmaps/Maze-v0"
DEFAULT_STEPS, DEFAULT_EPISODE_STEPS = 300_000, 1000
SUMMARY_VERSION = 1
AVERAGED_SHARE, N_SNAPSHOTS = 0.1, 100
# Training begins with random actions, whose costs traces would charge to the good actions before them.
WHILE_EXPLORING: dict[str, Any] = {"traces": "cut"}


@dataclass(frozen=True, kw_only=True)
class Limits(Settings):
    """`max_episode_steps` defaults to the environment's own limit, if it has one."""

    evaluation_episodes: int = setting(1000, 2, 10_000_000)
    max_episode_steps: int = setting(DEFAULT_EPISODE_STEPS, 1)


def train(
    agent: LearnerSpec,
    *,
    env: str | None = None,
    out: Path | str,
    seed: int = 0,
    steps: int | None = None,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    maze: Path | str | None = None,
) -> dict[str, Any]:
    """Train an agent, write its checkpoint, learning curve and summary to `out`, and return the summary.

    Args:
        agent: A name, or your own `StepLearner` or its `file.py:Name`.
        env: A Gymnasium id. Tabular agents need discrete states and actions.
        steps: Steps of training; 300,000 for a tabular agent unless `minutes` is given.
        minutes: A limit on training time. Such a run cannot be repeated exactly.
        settings: Parameters of the learner, of its choice rule and of the test.
        maze: A maze file to train in, in place of `env`.
    """
    chosen: Any = part_or_name(agent) if isinstance(agent, str) else agent
    name = agent_name(chosen, [*LEARNERS, *NEURAL_AGENTS]) if isinstance(chosen, str) else ""
    if maze is not None and env not in (None, MAZE_ENV):
        raise InputError("--maze takes the place of --env; give one of the two.")
    if not (env := MAZE_ENV if maze is not None else env):
        raise InputError("Give --env a Gymnasium id, such as FrozenLake-v1, or give --maze FILE.")
    for option, amount, kinds, low in (
        ("seed", seed, int, -1),
        ("steps", steps, int, 0),
        ("minutes", minutes, float, 0),
    ):
        is_number = isinstance(amount, int | np.integer | kinds) and not isinstance(amount, bool)
        is_valid = option != "seed" if amount is None else is_number and low < amount < math.inf
        if not is_valid:
            wanted = "a number above 0" if kinds is float else f"a whole number of at least {low + 1}"
            raise InputError(f"--{option} is {amount!r}; give {wanted}.")
    if name in NEURAL_AGENTS:
        from cogmaps.neural_training import train_neural

        place = env if maze is None else read_maze_file(maze)
        return train_neural(
            name, env=place, seed=seed, out=out, steps=steps, minutes=minutes, settings=dict(settings or {})
        )

    learner, own_steps = learner_named(chosen), int(steps or DEFAULT_STEPS)
    given = known_settings(settings or {}, [*learner.names(), *Choice.names(), *Limits.names()])
    learner = learner.from_shared((WHILE_EXPLORING if name else {}) | given)
    choice = _choice(learner, given, own_steps)
    check_output_folder(Path(out))
    arguments: dict[str, Any] = {} if maze is None else {"maze": read_maze_file(maze)}
    with _make(env, **arguments) as probe:
        (states, actions), space = numberings(probe), space_of_env(probe)
        own_limit = (probe.spec and probe.spec.max_episode_steps) or DEFAULT_EPISODE_STEPS
    if maze is not None:
        own_limit = max(own_limit, 10 * states.size)
    limits = Limits.from_shared({"max_episode_steps": own_limit} | given)
    arguments["max_episode_steps"] = limits.max_episode_steps
    training_seed, test_seed = np.random.SeedSequence(seed).generate_state(2).tolist()

    player = Agent(learner, states.size, actions.size, choice=choice, seed=seed, space=space)
    started = time.monotonic()
    with _make(env, **arguments) as world:
        curve = _learn(
            player, world, math.inf if minutes and not steps else own_steps, minutes, training_seed
        )
    seconds = time.monotonic() - started
    with _make(env, **arguments) as world:
        tests = _test(player, world, limits.evaluation_episodes, test_seed)

    used = learner.as_dict() | choice.as_dict() | limits.as_dict()
    summary = {
        "format_version": SUMMARY_VERSION,
        "cogmaps_version": __version__,
        "agent": learner.name,
        "env": env,
        "seed": int(seed),
        "mean_return": float(tests["reward"].mean()),
        "sd_return": float(tests["reward"].std(ddof=1)),
        "mean_length": float(tests["steps"].mean()),
        "episodes": len(tests),
        "truncated": float(1 - tests["terminated"].mean()),
        "max_episode_steps": limits.max_episode_steps,
        "steps": int(curve["steps"].iloc[-1]),
        "training_seconds": round(seconds, 1),
        "settings": {key: "inf" if value == math.inf else value for key, value in used.items()},
    }
    _write(Path(out), player, summary, curve)
    return summary


def _choice(learner: Configured, given: Mapping[str, Any], steps: int) -> Choice:
    """Setting epsilon or an inverse temperature replaces the usual rule: nothing else then explores."""
    usual = {} if given.keys() & {"epsilon", "inverse_temperature"} else learner.usual_choice.as_dict()
    return Choice.from_shared({**usual, "decay_steps": steps, **given})


def _make(env: str, **arguments: Any) -> gymnasium.Env:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # an outdated id is refused just after
            return gymnasium.make(env, disable_env_checker=True, **arguments)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"Cannot make the environment {env!r}: {cause}. Give --env a Gymnasium id."
        ) from error


class _LateAverage:
    """The mean of cached values over the end of training (Polyak and Juditsky, 1992).

    A rate of 1 / sqrt(n) learns quickly, but leaves enough noise to swap two actions of similar value.
    """

    def __init__(self, agent: Agent) -> None:
        is_noisy = (
            isinstance(agent.learner.learner, QLearning | DynaQ)
            and agent.learner.as_dict().get("learning_rate", 0) is None
        )
        self.agent, self.due = agent, 1 - AVERAGED_SHARE if is_noisy else math.inf
        self.total, self.count = 0.0, 0

    def note(self, share_done: float) -> None:
        if share_done >= self.due:
            self.total, self.count = self.total + self.agent.beliefs.values, self.count + 1
            self.due = share_done + AVERAGED_SHARE / N_SNAPSHOTS

    def adopt(self) -> None:
        if self.count:
            self.agent.beliefs.values[:] = self.total / self.count


def _learn(agent: Agent, env: gymnasium.Env, steps: float, minutes: float | None, seed: int) -> pd.DataFrame:
    rows: list[tuple] = []
    done, started, share, average = 0, 0.0, 0.0, _LateAverage(agent)
    with progress("Training, in percent", 100) as advance:
        for length, total, _, terminated in episodes_of(agent, env, steps=steps, seed=seed):
            done += length
            started = started or time.monotonic()  # after the first episode, which may have had to compile
            rows.append((len(rows) + 1, done, total, length, int(terminated)))
            elapsed = (time.monotonic() - started) / (60 * minutes) if minutes else 0.0
            advance(100 * (min(max(done / steps, elapsed), 1) - share))
            share = min(max(done / steps, elapsed), 1)
            average.note(share)
            if minutes:  # exploration falls with the budget that is running out sooner
                agent.steps = int(share * agent.choice.decay_steps)
            if elapsed >= 1:
                break
    average.adopt()
    return pd.DataFrame(rows, columns=["episode", "steps", "return", "length", "terminated"])


def _test(agent: Agent, env: gymnasium.Env, n_episodes: int, seed: int) -> np.ndarray:
    actor, found = GreedyActor(agent.values, np.random.default_rng(seed)), []
    with progress("Testing", n_episodes) as advance:
        for episode in islice(episodes_of(actor, env, seed=seed + 1), n_episodes):
            found.append(episode)
            advance(1)
    return np.array(found, EPISODE)


def _write(out: Path, agent: Agent, summary: dict[str, Any], curve: pd.DataFrame) -> None:
    figure = learning_figure(summary, curve)
    values = pd.DataFrame(agent.values).add_prefix("action_").rename_axis("state").reset_index()
    with output_folder(out, "train") as staging:
        if can_save(agent):
            save_agent(agent, staging / FILE_NAME)
        else:
            log.info("No checkpoint is written, since the belief is not made of arrays, numbers and tuples.")
        write_csv(curve, staging / "learning_curve.csv")
        write_csv(values, staging / "values.csv")
        save_figure(figure, staging / "learning_curve.png")
        (staging / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        (staging / "report.html").write_text(training_page(summary, figure), encoding="utf-8")
