"""Learning curves of people and their fitted models, and the values that those models learned."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cogmaps.analysis.fitted_study import FittedRun, FittedStudy
from cogmaps.analysis.verdicts import PEOPLE, VERDICTS, Measure, share, verdict_table
from cogmaps.data.checked_trials import Trials
from cogmaps.experiments.maze import MazeExperiment, episode_starts
from cogmaps.models.model import ChoiceRows
from cogmaps.models.sequential.readout import action_values

MOST_LAYOUTS = 4
RUNS_A_CELL, _RUNS_IN_PYTHON = 200, 20
_MOST_STEPS = 1_000_000  # simulated for a cell, going by the people's own
_CURVES = ("steps", "reward", "goal")
_MEASURES = (
    Measure("number of steps in early episodes"),
    Measure("number of steps in late episodes"),
    Measure("reward for an episode"),
    share("share of episodes that reach the goal"),
)


def predictive_checks(study: FittedStudy[MazeExperiment]) -> dict[str, pd.DataFrame]:
    """Each episode's steps, reward and ending, and each state's value when a participant left a layout.

    For the curves, each fitted model plays its participant's layouts and starts freely. For the values, it
    learns from the participant's own steps. Both are means over participants.
    """
    steps, layouts = study.experiment.steps, most_used_layouts(study.experiment.trials)
    goal_pays = bool(
        (steps.reward[steps.terminated] > 0).any()
    )  # then an ending that pays nothing is no goal
    found = study.of_each_run(partial(_check, layouts=layouts, goal_pays=goal_pays))
    conditions, names = study.conditions, study.model_names
    curves = [curve for curve, _ in found]
    tables = {
        "checks/curves": _mean_curves(curves, conditions, [PEOPLE, *names]),
        VERDICTS: verdict_table(np.array(list(map(_summed_up, curves))), conditions, names, _MEASURES),
    }
    if values := [table for _, own in found for table in own]:
        by_state = pd.concat(values).groupby(["condition", "maze", "model", "state"], sort=False)["value"]
        tables["checks/values"] = by_state.agg(mean="mean", n="count").reset_index()
    return tables


def _mean_curves(curves: Sequence[np.ndarray], conditions: list[str], names: list[str]) -> pd.DataFrame:
    model, measure, episode = np.hstack([np.indices(curve.shape).reshape(3, -1) for curve in curves])
    keys = {
        "condition": np.repeat(conditions, [curve.size for curve in curves]),
        "model": np.array(names)[model],
        "measure": np.array(_CURVES)[measure],
        "episode": episode + 1,
    }
    table = pd.DataFrame(keys | {"value": np.concatenate([curve.ravel() for curve in curves])})
    return table.groupby(list(keys), sort=False)["value"].agg(mean="mean", se="sem", n="count").reset_index()


def _summed_up(curves: np.ndarray) -> np.ndarray:
    """`(1 + n_models, n_measures)`; the middle episode of an odd number is both early and late."""
    (steps, rewards, goals), count = curves.swapaxes(0, 1), curves.shape[2]
    parts = steps[:, : (count + 1) // 2], steps[:, count // 2 :], rewards, goals
    return np.column_stack([part.mean(axis=1) for part in parts])


def most_used_layouts(trials: Trials) -> dict[str, list[int]]:
    """For each condition, the layouts to draw, in the order in which they were met on average."""
    steps = trials.coded.assign(
        condition=trials.table["condition"].to_numpy(object),
        time=np.concatenate([np.arange(run.stop - run.start) for run in trials.runs]),
    )
    layouts = {}
    for condition, own in steps.query("action >= 0").groupby("condition"):
        use = own.groupby("maze")["time"].agg(["size", "mean"])
        layouts[str(condition)] = use.nlargest(MOST_LAYOUTS, "size").sort_values("mean").index.tolist()
    return layouts


def _curves(run: ChoiceRows, goal_pays: bool) -> np.ndarray:
    events, first = run.events, episode_starts(run.events)
    steps, is_goal = (
        np.diff(first, append=len(run.chosen)),
        events.terminated & ((events.reward > 0) | (not goal_pays)),
    )
    return np.array([steps, np.add.reduceat(events.reward, first), is_goal[first + steps - 1]])


def _check(
    fitted: FittedRun, layouts: Mapping[str, Sequence[int]], goal_pays: bool
) -> tuple[np.ndarray, list[pd.DataFrame]]:
    """Curves, `(1 + n_models, n_curves, n_episodes)`, and tables of values."""
    run, events, stage = fitted.run, fitted.run.events, fitted.stage
    curves, values = {PEOPLE: _curves(run, goal_pays)}, []
    for model, point, rng in fitted.players():
        wanted = min(RUNS_A_CELL if model.is_compiled else _RUNS_IN_PYTHON, _MOST_STEPS / len(run.chosen))
        repeats = range(math.ceil(wanted / fitted.n_people))
        curves[model.name] = np.mean(
            [_curves(stage.play(model, point, rng), goal_pays) for _ in repeats], axis=0
        )
        for layout in (layout for layout in layouts[run.condition] if layout in events.layout):
            so_far = events.take(slice(np.flatnonzero(events.layout == layout)[-1] + 1))
            table, offered = action_values(model, so_far, point), events.structure.available[layout]
            if table is not None:
                states = np.flatnonzero(offered.any(axis=1))
                columns = {"condition": run.condition, "maze": stage.mazes[layout], "model": model.name}
                best = np.where(offered, table, -np.inf)[states].max(axis=1)
                values.append(
                    pd.DataFrame(columns | {"state": np.array(stage.states)[states], "value": best})
                )
    return np.array(list(curves.values())), values
