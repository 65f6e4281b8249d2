"""MuZero as a subject in devaluation.

It knows rewards only as what an action pays. So in its maze a goal pays on one more move, eating, which
ends the run. Devaluation changes its memories of eating, and it then replays all that it remembers.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from copy import copy, deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogmaps.neural.mazes import register_maze
from cogmaps.neural.muzero.arenas import Arena, open_arena
from cogmaps.neural.muzero.replay import Replay
from cogmaps.neural.muzero.search import MuZero
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.neural.muzero.trainer import MuZeroTrainer
from cogmaps.paradigms.devaluation_subjects import Design, Subject
from cogmaps.paradigms.frame import Setup
from cogmaps.progress import progress
from cogmaps.seeds import stream
from cogmaps.tasks.maze import Maze


class Twins(NamedTuple):
    """One trained subject, tested twice. The control replays as much, but no reward has changed."""

    devalued: Subject
    control: Subject


def with_eating(maze: Maze) -> Maze:
    """The same maze with one more state, the last. Any move in a goal leads there, and pays its reward."""
    task, end = maze.task, len(maze.labels)
    food = np.where(task.terminal, -np.inf, 0.0)
    is_arrival = task.terminal[task.successors] & (task.probabilities > 0)
    np.maximum.at(food, task.successors[is_arrival], task.rewards[is_arrival])
    food[np.isinf(food)] = 0
    targets, probabilities, rewards = (
        np.pad(table, ((0, 1), (0, 0), (0, 0)))
        for table in (task.successors, task.probabilities, task.rewards - food[task.successors])
    )
    goals = np.flatnonzero(task.terminal)
    targets[goals], rewards[goals], probabilities[goals] = end, food[goals, None, None], 0
    probabilities[goals, :, 0] = 1
    return replace(
        maze,
        labels=(*maze.labels, "fed"),
        targets=targets,
        probabilities=probabilities,
        rewards=rewards,
        barriers=np.zeros(targets.shape, bool),
        walls=np.append(maze.walls, False),
        goals=np.arange(end + 1) == end,
        shape=None,
        positions=None,
    )


def muzero_subjects(setup: Setup, maze: Maze, goal: int, new_reward: float) -> Iterator[Twins]:
    design, settings = setup.settings, setup.agents["muzero"]
    settings = replace(
        settings, max_value=max(settings.max_value, abs(new_reward))
    )  # no run meets it in training
    with progress("muzero", design.subjects) as advance:
        for index in range(design.subjects):
            trainer = _trained(maze, design, settings, stream(setup.seed, "training", index))
            yield Twins(
                *(
                    _tested(copy(trainer), maze, later, design, stream(setup.seed, "test", index))
                    for later in (maze.with_reward(goal, new_reward), maze)
                )
            )
            advance(1)


def _arena(maze: Maze, size: int, max_steps: int, rng: np.random.Generator) -> AbstractContextManager[Arena]:
    return open_arena(register_maze(maze, "muzero"), size, max_steps, rng)


def _trained(maze: Maze, design: Design, settings: MuZeroSettings, rng: np.random.Generator) -> MuZeroTrainer:
    with _arena(with_eating(maze), settings.parallel_envs, settings.max_episode_steps, rng) as arena:
        trainer, n_runs = MuZeroTrainer(arena, settings, rng), 0
        while n_runs < design.training_runs:
            fraction_done = n_runs / design.training_runs
            n_runs += len(trainer.act(rng, fraction_done))
            trainer.learn(rng, fraction_done)
    return trainer


def _tested(
    trainer: MuZeroTrainer, maze: Maze, later: Maze, design: Design, rng: np.random.Generator
) -> Subject:
    """Let the subject learn what the goals of `later` pay, rest, and then run there."""
    old_values, old_path = _beliefs(trainer.agent, maze)
    world = with_eating(later)
    trainer.replay = revised(trainer.replay, later)
    trainer.n_updates -= design.rest_replays if trainer.n_steps else 0  # so that this many are due
    trainer.learn(rng, 1.0)  # at the low rate with which training ended
    new_values, new_path = _beliefs(trainer.agent, later)

    runs: list[tuple[int, float]] = []
    with _arena(world, 1, len(world.labels), rng) as arena:
        trainer.enter(arena)
        while len(runs) < design.test_runs:
            state = int(arena.observations[0].argmax())
            runs += [(state, reward) for reward in trainer.act(rng, 0.0, explore=False)]
            trainer.learn(rng, 0.0)
    last_states, rewards = map(np.array, zip(*runs, strict=True))
    return Subject((old_values, new_values), (old_path, new_path), last_states, rewards)


def revised(replay: Replay, later: Maze) -> Replay:
    """The same memories, in which eating pays as in `later`, and no longer follows on from the way there.

    So the new reward is never paired with a turn. Replaying meals alone would wipe out the rest.
    """
    memories, task = deepcopy(replay), with_eating(later).task
    steps, is_goal = memories.filled(), np.append(later.task.terminal, False)
    states = steps["observation"].argmax(axis=-1)
    moves = (states, steps["action"], task.probabilities[states, steps["action"]].argmax(axis=-1))
    steps["reward"][is_goal[states]] = task.rewards[moves][is_goal[states]]
    steps["truncated"] |= is_goal[task.successors[moves]]
    return memories


def _beliefs(agent: MuZero, maze: Maze) -> tuple[np.ndarray, list[int]]:
    """What its search makes of each move, eating included, and its path from the first start."""
    task, seen = with_eating(maze).task, np.eye(len(maze.labels) + 1, dtype=np.float32)
    values, choices = np.full(maze.task.available.shape, np.nan), {}
    for state in np.flatnonzero(task.available.any(axis=1)):
        plan = agent.plan(seen[None, state], task.available[None, state])
        is_move = (plan.parents[0] == 0) & (plan.node_visits[0] > 0)
        values[state, plan.node_actions[0, is_move]] = plan.node_values[0, is_move]
        choices[int(state)] = plan.action[0]
    path = [maze.starts[0]]
    while not maze.goals[path[-1]] and len(path) <= len(maze.labels):
        move = (path[-1], choices[path[-1]])
        path.append(int(task.successors[move][task.probabilities[move].argmax()]))
    return values, path
