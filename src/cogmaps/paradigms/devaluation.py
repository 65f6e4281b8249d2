"""Devaluation in a maze with two turns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cogmaps.errors import InputError, require_extra
from cogmaps.models.tabular import LEARNERS
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.paradigms.devaluation_subjects import Design, Subject, tabular_subjects
from cogmaps.paradigms.figures import curves
from cogmaps.paradigms.frame import Outcome, Paradigm, Setup, conclusion, listing
from cogmaps.paradigms.maze_parts import IN_ANY_MAZE, LATEST_OUTCOME, best_route
from cogmaps.report.mazes import MOST_LABELS, Scene, animate, draw_scene, positions, scale_bar, walking
from cogmaps.report.style import panels
from cogmaps.results.maps import state_values
from cogmaps.tasks.classic_mazes import two_turn_maze
from cogmaps.tasks.maze import Maze

MAZE_DISCOUNT = 0.95  # without discounting, going in circles would be as good as arriving
CONTROL = "muzero, no change"
HOW_MUZERO_IS_TESTED = (
    " MuZero's values are those of its search. In its maze, a goal pays on one more move, eating. Its "
    "memories of eating get the new reward and are cut off from the turns before them, and it then replays "
    "all its memories. Its control replays as much, with no reward changed."
)
SMALL_MUZERO = {
    "muzero.learning_rate": MuZeroSettings.learning_rate,
    "muzero.random_moves": 0.25,
    "muzero.batch_size": 32,
}


def _groups(setup: Setup, maze: Maze, goal: int, new_reward: float) -> Iterator[tuple[str, list[Subject]]]:
    for name in setup.agents:
        if name != "muzero":
            yield name, list(tabular_subjects(setup, name, maze, goal, new_reward))
            continue
        require_extra("neural", "jax", "optax", "mctx")
        from cogmaps.paradigms.devaluation_muzero import muzero_subjects

        twins = list(muzero_subjects(setup, maze, goal, new_reward))
        yield name, [pair.devalued for pair in twins]
        yield CONTROL, [pair.control for pair in twins]


def _about_muzero(groups: dict[str, list[Subject]], goal: int) -> str:
    """Further training can upset a network's habits by itself, so its switches need a control."""
    if CONTROL not in groups:
        return ""
    worth = np.mean(
        [[state_values(table)[goal] for table in each.values] for each in groups["muzero"]], axis=0
    )
    before, after, control = (
        sum(each.paths[when][-1] == goal for each in groups[name])
        for name, when in (("muzero", 0), ("muzero", 1), (CONTROL, 1))
    )
    return (
        f"\nWhen in that goal, MuZero expected {worth[0]:.2g} before and {worth[1]:.2g} after. Of "
        f"{len(groups[CONTROL])} subjects, {before} went there before, {after} on the first run after, and "
        f"{control} after as much replay with no change."
    )


def run(setup: Setup) -> Outcome:
    design, maze = setup.settings, setup.maze or two_turn_maze()
    task = maze.task
    reachable = np.isfinite(task.steps_from(task.starts))
    if (task.terminal & reachable).sum() < 2:
        raise InputError(
            "Devaluation needs two goals within reach; draw each as a digit that gives its reward."
        )
    goal = best_route(maze, MAZE_DISCOUNT).path[-1]
    old_reward = task.rewards[task.successors == goal].max()
    new_reward = old_reward / 4 if design.new_reward is None else design.new_reward
    devalued, states = maze.with_reward(goal, new_reward), np.flatnonzero(reachable & ~task.terminal)

    tables, earnings, habits = [], [], {}
    films: dict[str, list[list[Scene]]] = {}
    groups = dict(_groups(setup, maze, goal, new_reward))
    for name, subjects in groups.items():
        first, later = subjects[0], maze if name == CONTROL else devalued
        titles = ("before", "after" if name == CONTROL else "after devaluation")
        films[name] = [
            walking(Scene(world, state_values(table) * ~task.terminal, path, title))
            for world, table, path, title in zip(
                (maze, later), first.values, first.paths, titles, strict=True
            )
        ]
        values = np.mean([each.values for each in subjects], axis=0)
        habits[name] = np.mean([(each.last_states == goal).cumprod().sum() for each in subjects])
        rewards = np.mean([each.rewards for each in subjects], axis=0)
        earnings += [(name, run, mean) for run, mean in enumerate(rewards, 1)]
        for when, table in zip(("before", "after"), values[:, states], strict=True):
            columns = {"agent": name, "when": when, "state": np.array(maze.labels)[states]}
            by_action = {f"Q_{action}": column for action, column in zip(maze.actions, table.T, strict=True)}
            tables.append(pd.DataFrame(columns | {"V": np.fmax.reduce(table, axis=1)} | by_action))
    results = pd.concat(tables, ignore_index=True)
    results["runs_before_switching"] = results["agent"].map(habits).where(results["when"] == "after")
    nearest = states[np.argsort(task.steps_from(task.starts)[states], kind="stable")[: MOST_LABELS // 2]]
    summary = results[results["state"].isin(np.array(maze.labels)[nearest])].iloc[:, :-1]

    figure, axes = panels(len(films), 3, size=(3.1, 2.6))
    earned, spots = pd.DataFrame(earnings, columns=["agent", "run", "reward"]), positions(maze)
    for row, (name, acts) in zip(axes, films.items(), strict=True):
        for panel, act in zip(row, acts, strict=False):
            scene = act[-1]
            draw_scene(panel, replace(scene, title=f"{name}, {scene.title}"), largest=old_reward)
            if not maze.shape:
                panel.set_ymargin(0.25)
            for state in states if reachable.sum() <= MOST_LABELS and not maze.shape else ():
                text, offset = f"V = {scene.values[state]:.3g}", (0, -21)
                panel.annotate(
                    text, spots[state], offset, textcoords="offset points", ha="center", fontsize=8
                )
        curves(row[2], earned[earned["agent"] == name], "run", "reward", "agent", ylabel="Reward")
        row[2].set(xlabel="Run after devaluation", ylim=(min(0, earned["reward"].min()), 1.1 * old_reward))
    scale_bar(axes[:, :2], "Value", largest=old_reward)
    switched = {name: runs < 0.5 for name, runs in habits.items() if name != CONTROL}
    if CONTROL in habits:  # a network that leaves an unchanged goal as well has shown nothing
        switched["muzero"] &= np.mean([each.last_states[0] == goal for each in groups[CONTROL]]) > 0.5
    return Outcome(
        conclusion(
            "Goal-directed choice", switched, "the devalued goal is visited in under half a run on average"
        )
        + f"Goal {maze.labels[goal]} went from {old_reward:g} to {new_reward:g}. Runs that still went there "
        f"before the first switch, of {design.test_runs}: {listing(habits, '{:.3g}')}."
        + _about_muzero(groups, goal),
        results,
        summary,
        figure,
        "One subject's values and greedy path, with no run between the two, and the "
        f"mean reward of {design.subjects:,} subjects as they go on running. Goals show what they pay."
        + HOW_MUZERO_IS_TESTED
        * (CONTROL in groups),
        animate(films, "The greedy run before devaluation, and the first one after it."),
        headers={"V": "value of the state"}
        | {f"Q_{action}": f"value of {action}" for action in maze.actions},
    )


PARADIGM = Paradigm(
    title="Devaluation",
    explanation="Two turns lead to four boxes that pay 0, 4, 2 and 3. After training, every agent goes "
    "left and then right for the 4. It is then put straight into that box, which now pays 1. No action was "
    "taken, so only a model of rewards can learn from this. The planner backs the new value up through its "
    "map and turns right at once, for 3. The control, Q-learning, still holds 4 for the left turn. It must "
    "walk to the poor box again and again until the cached values wear down, which is what marks a habit.",
    run=run,
    settings=Design,
    agents=("planner", "q-learning"),
    catalogue={**LEARNERS, "muzero": MuZeroSettings},
    defaults=LATEST_OUTCOME
    | SMALL_MUZERO
    | {"discount": 1, "learning_rate": 0.1, "prioritised-sweeping.learning_rate": 1},
    maze="goal",
    maze_defaults=IN_ANY_MAZE | {"discount": MAZE_DISCOUNT},
)
