"""The parts of a fit's page that are particular to mazes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cogmaps.analysis.maze_checks import most_used_layouts
from cogmaps.data.maze_paths import ROW_AND_COLUMN
from cogmaps.data.maze_table import MazeTrials
from cogmaps.report.check_curves import curves_figure, mean_squared_errors
from cogmaps.report.labels import short
from cogmaps.report.mazes import Scene, draw_scene, positions
from cogmaps.report.page import Block, Picture, Section, Table
from cogmaps.report.rule_sections import parts_of
from cogmaps.report.style import GREY, panels
from cogmaps.results.answer import shown_conditions
from cogmaps.results.folder import Results
from cogmaps.tasks.maze import Maze, Move

_MOST_WAYS = 4000  # in a graph drawn from the table
_GLASCHER2010 = (
    "Gläscher, J., Daw, N., Dayan, P., & O'Doherty, J. P. (2010). States versus rewards: Dissociable neural "
    "prediction error signals underlying model-based and model-free reinforcement learning. Neuron, 66, "
    "585-595."
)
_GLOSSES = {
    "q-learning": "Q-learning",
    "td-lambda": "Q-learning with eligibility traces",
    "sarsa": "SARSA",
    "successor": "a successor representation over state-action pairs, learned by temporal differences",
    "planner": "value iteration on learned transitions and rewards",
    "forward": "value iteration on transitions learned from a uniform prior (Gläscher et al., 2010)",
    "hybrid": "a mean of planned and SARSA values whose planning weight decays over episodes "
    "(after Gläscher et al., 2010)",
    "wall-planner": "shortest paths to the known goal over learned beliefs about walls",
    "state-successor": "a successor representation over cells that knows the goal, learned by temporal "
    "differences from that of an open field",
    "random": "a chooser that does not learn",
    "repeat": "a bias to repeat the last action",
    "kernel": "a choice kernel for each state",
    "goal": "a bias towards the goal in a straight line",
    "back": "a bias for or against undoing the last move",
    "initial": "a free initial value",
    "dual": "separate learning rates for positive and negative errors",
    "decay": "decay of the values of the moves not made",
    "lapse": "a free lapse rate",
    "reward-rate": "a separate learning rate for rewards",
    "episodic": "planning between episodes only",
    "told": "known rewards",
}


def check_sections(results: Results) -> list[Section]:
    curves = results.tables.get("checks/curves")
    if curves is None:
        return []
    assert isinstance(results.trials, MazeTrials)
    text = (
        "Each fitted model plays its participant's episodes afresh, from the same starts, seeing only its "
        "own steps. A model can win the comparison and still behave unlike people; that shows here."
    )
    if not results.trials.layouts:
        text += " There are no layouts (--maze), so its steps draw their outcomes from those in the table."
    errors = Table(
        (mean_squared_errors(curves) ** 0.5).reset_index(), "Root mean squared error of each model's curves."
    )
    return [
        Section("Predictive checks", [text, curves_figure(results), errors]),
        _maps_section(results),
    ]


def _maps_section(results: Results) -> Section:
    trials, title = results.trials, "Paths and learned values"
    assert isinstance(trials, MazeTrials)
    steps = trials.coded.assign(
        episode=trials.coded["episode_start"].cumsum(),
        **{name: trials.table[name].to_numpy(object) for name in ("participant", "condition")},
    ).query("action >= 0")
    if not trials.layouts and len(steps.drop_duplicates(["state", "next_state"])) > _MOST_WAYS:
        return Section(
            title, ["The table has too many different moves to draw; give its layout with --maze."]
        )
    layouts = trials.layouts or (_graph_of(trials, steps),) * len(trials.mazes)
    blocks: list[Block] = [
        "On the left, grey lines show everyone's moves, thicker where more frequent, and the red line is one "
        "participant's last episode in that maze. The other panels show each state's best action value after "
        "a fitted model has learned from a participant's steps up to their last episode there, averaged over "
        "participants. Darker is larger, on the scale in the panel's title. Where a panel has both signs, "
        "blue is below 0 and red above. Terms such as +goal are not part of the values. A yellow label "
        "is a goal, with what it pays."
    ]
    (conditions, note), used = shown_conditions(results), most_used_layouts(trials)
    values = results.tables.get("checks/values", pd.DataFrame(columns=["condition", "maze", "model"]))
    models = list(values["model"].unique())
    for condition in (condition for condition in conditions if condition in used):
        shape = layouts[0].shape or (4, 5)
        size = (
            2.4,
            0.55
            + 0.17 * (max(map(len, [*trials.mazes, *models])) // 20)
            + 2.3 * float(np.clip(shape[0] / shape[1], 0.3, 1.5)),
        )
        figure, axes = panels(len(used[condition]), 1 + len(models), size=size, is_plain=True)
        for row, number in zip(axes, used[condition], strict=True):
            maze, name = layouts[number], trials.mazes[number]
            _draw_paths(row[0], maze, steps[(steps["condition"] == condition) & (steps["maze"] == number)])
            row[0].set_title(f"{short(name)}\npaths".strip(), y=1.0)
            here = values[(values["condition"] == condition) & (values["maze"] == name)]
            for ax, model in zip(row[1:], models, strict=True):
                own = here[here["model"] == model].set_index("state")["mean"].reindex(trials.states)
                scale = f"up to {own.fillna(0).abs().max():.3g}"
                if own.max() <= 0 > own.min():  # costs, of which the least should stand out as the best
                    own, scale = own - own.min(), f"{own.min():.3g} to {own.max():.3g}"
                draw_scene(ax, Scene(maze, own.fillna(0).to_numpy(float), title=f"{short(model)}\n{scale}"))
        where = "" if condition == "all" else f" in {condition}"
        some = " The most used mazes are shown." * (len(trials.mazes) > len(used[condition]))
        blocks.append(Picture.of(figure, f"Paths and learned values{where}.{some}{note}"))
    return Section(title, blocks)


def _graph_of(trials: MazeTrials, steps: pd.DataFrame) -> Maze:
    """Every move in the table, with its mean reward. A state named like "3,4" is drawn at that cell."""
    ids, paid = trials.states, steps.groupby(["state", "next_state"], sort=False)["reward"].mean().to_dict()
    cells = [found for found in map(ROW_AND_COLUMN.fullmatch, ids) if found]
    places = (
        {cell[0]: (float(cell[2]), -float(cell[1])) for cell in cells} if len(cells) == len(ids) else None
    )
    starts = [ids[state] for state in steps.groupby("episode")["state"].first().unique()]
    moves = [Move(ids[source], ids[target], reward=reward) for (source, target), reward in paid.items()]
    return Maze.from_moves(moves, starts=starts, labels=ids, positions=places)


def _draw_paths(ax: Axes, maze: Maze, steps: pd.DataFrame) -> None:
    own = steps[steps["participant"] == steps["participant"].iloc[0]]
    last = own[own["episode"] == own["episode"].iloc[-1]]
    draw_scene(ax, Scene(maze, np.zeros(len(maze.labels)), [last["state"].iloc[0], *last["next_state"]]))
    moves = np.sort(steps.query("state != next_state")[["state", "next_state"]].to_numpy(), axis=1)
    ways, counts = np.unique(moves, axis=0, return_counts=True)
    widths = 0.3 + min(7.0, 60 / np.sqrt(len(maze.labels))) * counts / counts.max(initial=1)
    ax.add_collection(
        LineCollection(list(positions(maze)[ways]), colors=GREY, linewidths=widths, alpha=0.6, zorder=1.5)
    )


def behaviour(results: Results) -> list[Section]:
    return []  # paths and curves stand beside the models', in `check_sections`


def describe_models(results: Results) -> tuple[str, list[str]]:
    """Sentences for the methods paragraph, and their references."""
    assert isinstance(results.trials, MazeTrials)
    described = []
    for model in results.run["models"]:
        parts = (_GLOSSES.get(part, f"our own {part}") for part in parts_of(model))
        described.append(f"{model}, {' plus '.join(parts)}")
    offered = "that the layout offered" if results.trials.layouts else "that anyone took in that state"
    if walls := results.trials.options.walls:
        offered += f", {'with' if walls == 'offered' else 'without'} moves into walls"
    text = (
        f"The models were: {'; '.join(described)}. Beliefs persisted across episodes, and rewards kept their "
        f"own units. Choice probabilities were a softmax of action values over the actions {offered}; forced "
        "steps, and those with a single action, were learned from but not scored."
    )
    return text, [_GLASCHER2010] if "Gläscher" in text else []
