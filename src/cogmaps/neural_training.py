"""Train MuZero or a World Model into a folder, and load it again."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cogmaps import __version__
from cogmaps.data.maze_layouts import from_plain, to_plain
from cogmaps.errors import InputError, require_extra
from cogmaps.files import check_output_folder, output_folder, write_csv
from cogmaps.neural.environments import Interface, make_env
from cogmaps.neural.mazes import register_maze
from cogmaps.neural.muzero.settings import MuZeroSettings, default_settings, is_board_game
from cogmaps.neural.settings import with_changes
from cogmaps.neural.walks import maze_in
from cogmaps.neural.world_model.settings import WorldModelSettings, settings_for
from cogmaps.progress import log, progress
from cogmaps.report.muzero_page import SearchTree, muzero_page
from cogmaps.report.neural_parts import Page
from cogmaps.report.page import render_page
from cogmaps.report.style import save_figure
from cogmaps.report.world_model_dreams import frame_sections, vector_sections
from cogmaps.report.world_model_page import world_model_page
from cogmaps.settings import Settings
from cogmaps.tasks.maze import Maze

if TYPE_CHECKING:
    from cogmaps.neural.muzero.search import MuZero
    from cogmaps.neural.training_run import TrainingRun
    from cogmaps.neural.world_model.agent import WorldModel
    from cogmaps.results.latent_map import LatentMap

__all__ = ["latent_map", "load_agent", "make_env", "train_neural"]

SUMMARY_VERSION = 1
_EVALUATION, _ILLUSTRATION = 2, 3  # random streams
_Results = tuple[dict[str, Any], pd.DataFrame, Page]  # the summary, the learning curve and their page


def train_neural(
    agent: str,
    *,
    env: str | Maze,
    out: Path | str,
    seed: int = 0,
    steps: int | None = None,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Train "muzero" or "world-model" on `env`, write the results to `out`, and return the summary.

    `steps` counts real steps and `minutes` is training time on the clock. If `out` holds the checkpoint
    of the same run, training resumes from it. `cogmaps.training.train` checks the arguments and calls this.
    """
    _require_extra()
    check_output_folder(Path(out))
    name, maze = (env, None) if isinstance(env, str) else (register_maze(env, agent), env)
    request = _Request(agent, name, maze, int(seed), Path(out), steps and int(steps), minutes, settings or {})
    summary, curve, page = {"muzero": _train_muzero, "world-model": _train_world_model}[agent](request)
    with output_folder(request.out, "train") as staging:
        page = _with_map(page, request, staging)
        html = render_page(page.title, page.answer, page.sections)
        save_figure(page.learning_curve, staging / "learning_curve.png")
        write_csv(curve, staging / "learning_curve.csv")
        (staging / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        (staging / "report.html").write_text(html, encoding="utf-8")
    return summary


def load_agent(path: Path | str) -> MuZero | WorldModel:
    """The agent in a checkpoint, or in the folder that holds one. Its `act` takes a batch of observations."""
    _require_extra()
    from cogmaps.neural.checkpoint import FILE_NAME, load_checkpoint
    from cogmaps.neural.muzero.training import saved_agent
    from cogmaps.neural.world_model import agent as world_model

    saved = load_checkpoint(Path(path, FILE_NAME) if Path(path).is_dir() else Path(path))
    run, described, rng = saved.header["run"], saved.header["interface"], np.random.default_rng(0)
    interface = Interface(**{**described, "shape": tuple(described["shape"])})

    if run["agent"] == "muzero":
        return saved_agent(saved, interface)
    template = world_model.new_networks(rng, interface, WorldModelSettings.from_shared(run))
    return world_model.WorldModel(saved.restore("networks", template), interface)


def latent_map(path: Path | str, *, seed: int = 0) -> LatentMap:
    """What an agent that was trained in a maze holds of its layout, beside untrained networks.

    Args:
        path: The agent's checkpoint, or the folder that holds it.
        seed: Of the test walks and the untrained networks. The training report uses 0.
    """
    agent = load_agent(path)
    from cogmaps.api.latent_map import map_in_networks
    from cogmaps.neural.checkpoint import FILE_NAME, load_checkpoint
    from cogmaps.neural.latents import muzero_latents, world_model_latents
    from cogmaps.neural.muzero import networks as muzero
    from cogmaps.neural.world_model import agent as world_model

    header = load_checkpoint(Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)).header
    run = header["run"]
    # Without its MODULE: prefix, an id in a file cannot make us import anything.
    name = run["env"].rpartition(":")[2]
    if "maze" in run:
        name = register_maze(from_plain({name: run["maze"]})[name], run["agent"])
    if not _is_maze(name):
        raise InputError(
            f"{run['env']} is not a known maze; train with --maze FILE, or import what registers it."
        )
    parts: dict[str, Any] = {
        "muzero": (muzero_latents, muzero.new_networks, MuZeroSettings),
        "world-model": (world_model_latents, world_model.new_networks, WorldModelSettings),
    }
    latents, new, kind = parts[run["agent"]]
    with closing(make_env(name)) as env:
        if env.interface.shape != tuple(header["interface"]["shape"]):
            raise InputError(
                f"{name} does not show what the agent was trained on, so it cannot be tested there."
            )
        untrained = partial(new, interface=env.interface, settings=kind.from_shared(run))
        return map_in_networks(env, latents, agent.networks, untrained, seed)


def _is_maze(name: str) -> bool:
    try:
        with closing(make_env(name)) as env:
            return maze_in(env) is not None
    except InputError:  # a board game, say
        return False


def _with_map(page: Page, request: _Request, folder: Path) -> Page:
    """After training in a maze, add the map to the page, and write its files."""
    from cogmaps.report.latent_map import map_figure, map_section

    if not _is_maze(request.env):
        return page
    try:
        found = latent_map(request.out)
    except InputError as error:  # the training itself is sound, and keeps its report
        log.info("The report has no map. %s", error)
        return page
    figure = map_figure(found)
    found.write_into(folder)
    save_figure(figure, folder / "latent_map.png")
    return page._replace(
        answer=f"{page.answer}\n{found}", sections=[map_section(found, figure), *page.sections]
    )


def _require_extra() -> None:
    require_extra("neural", "jax", "optax", "mctx", "pgx", "cma")


@dataclass(frozen=True)
class _Request:
    agent: str
    env: str
    maze: Maze | None  # the user's own
    seed: int
    out: Path
    steps: int | None
    minutes: float | None
    changes: Mapping[str, Any]

    def open_run(self, interface: Interface, settings: Settings, **fixed: Any) -> TrainingRun:
        from cogmaps.neural.checkpoint import FILE_NAME
        from cogmaps.neural.training_run import TrainingRun

        identity = {"agent": self.agent, "env": self.env, "seed": self.seed, **fixed, **settings.as_dict()}
        for name in ("evaluation_episodes", "opponent_rollouts"):  # a finished run may be tested anew
            identity.pop(name, None)
        if self.maze:
            identity["maze"] = to_plain(self.maze)
        return TrainingRun(self.out / FILE_NAME, identity, interface)

    def summary(
        self, run: TrainingRun, settings: Settings, returns: np.ndarray, **counts: Any
    ) -> dict[str, Any]:
        import jax

        return {
            "format_version": SUMMARY_VERSION,
            "cogmaps_version": __version__,
            "agent": self.agent,
            "env": self.env,
            "seed": self.seed,
            "mean_return": float(returns.mean()),
            "sd_return": float(returns.std(ddof=1)),
            "episodes": len(returns),
            **counts,
            "training_seconds": round(run.saved_seconds, 1),
            "device": jax.default_backend(),
            "settings": settings.as_dict(),
        }


def _train_muzero(request: _Request) -> _Results:
    from cogmaps.neural.muzero.arenas import open_arena
    from cogmaps.neural.muzero.evaluation import evaluate, outcomes
    from cogmaps.neural.muzero.opponents import tree_search_opponent
    from cogmaps.neural.muzero.training import CURVE_COLUMNS, Training, default_steps

    env, is_game, defaults = request.env, is_board_game(request.env), _muzero_defaults(request)
    settings = with_changes(MuZeroSettings.from_shared(defaults), request.changes)
    size, limit, rollouts = settings.parallel_envs, settings.max_episode_steps, settings.opponent_rollouts
    if rollouts and not is_game:
        raise InputError(f"{env} is not a board game, so it has no opponent; leave out opponent_rollouts.")
    with open_arena(env, size, limit, np.random.default_rng([request.seed, 1])) as arena:
        first_sight = (arena.observations, arena.legal)
        run = request.open_run(arena.interface, settings, defaults=defaults)
        training = Training(run, arena, settings)
        has_budget = request.steps or request.minutes
        training.train(request.steps if has_budget else default_steps(arena.interface), request.minutes)
    trainer, rng = training.trainer, run.fresh_rng(_EVALUATION)
    with progress("Testing", settings.evaluation_episodes) as advance:
        returns = evaluate(trainer.agent.act, env, settings, rng, advance=advance)
    counts: dict[str, Any] = outcomes(returns) if is_game else {}
    if rollouts:
        with progress("Playing tree search", settings.evaluation_episodes) as advance:
            match = evaluate(
                trainer.agent.act, env, settings, rng, tree_search_opponent(rng, rollouts), advance
            )
        counts["tree_search"] = {"rollouts": rollouts, **outcomes(match)}
    summary = request.summary(
        run, settings, returns, **counts, steps=trainer.n_steps, updates=trainer.n_updates
    )
    plan = trainer.agent.plan(*first_sight)
    tree = SearchTree(
        plan.parents[0], plan.node_actions[0], plan.node_visits[0], plan.node_values[0], plan.action[0]
    )
    curve = (
        pd.DataFrame(training.curve, columns=CURVE_COLUMNS)
        .astype(float)
        .astype({"steps": int, "updates": int})
    )
    return summary, curve, muzero_page(summary, curve, tree)


def _muzero_defaults(request: _Request) -> dict[str, Any]:
    """A run keeps the defaults with which it began, so that its command resumes it after an upgrade."""
    from cogmaps.neural.checkpoint import FILE_NAME, load_checkpoint

    path = request.out / FILE_NAME
    begun = load_checkpoint(path).header["run"] if path.exists() else {}
    return begun.get("defaults") or default_settings(request.env).as_dict()


def _train_world_model(request: _Request) -> _Results:
    from cogmaps.neural.world_model.agent import evaluate
    from cogmaps.neural.world_model.training import CURVE_COLUMNS, DEFAULT_STEPS, Training

    if is_board_game(request.env):
        raise InputError(f"{request.env} is a board game, which world-model cannot play; use muzero.")
    settings = settings_for(request.env, request.changes, is_timed=bool(request.minutes))
    steps, make_own_env = request.steps or DEFAULT_STEPS, partial(settings.make_env, request.env)
    with make_own_env() as env:
        interface = env.interface
    run = request.open_run(interface, settings, steps=steps, minutes=request.minutes)
    training = Training(run, make_own_env, settings)
    training.train(steps, request.minutes)
    learner = training.learner
    with progress("Testing", settings.evaluation_episodes) as advance:
        returns, films = evaluate(
            learner.agent,
            training.make_env,
            settings.evaluation_episodes,
            run.fresh_rng(_EVALUATION),
            advance,
        )
    summary = request.summary(
        run,
        settings,
        returns,
        steps=learner.experience.n_steps,
        updates=training.done,
        explorations=training.explorations(),
    )
    rng = run.fresh_rng(_ILLUSTRATION)
    dreams = learner.dream_films(np.stack([film[0] for film in films]), max(map(len, films)) - 1, rng)
    curve = pd.DataFrame(training.curve, columns=CURVE_COLUMNS)
    if interface.kind == "frame":
        frames = rng.permutation(np.unique(np.concatenate(films), axis=0))[:8]
        shown = frame_sections(films, dreams, frames, learner.reconstruct(frames))
    else:
        shown = vector_sections(films, dreams, interface.is_categorical)
    return summary, curve, world_model_page(summary, curve, shown)
