"""Devaluation's design, what is recorded of a subject, and the tabular agents as subjects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cogmaps.models.tabular import GREEDY, RANDOM
from cogmaps.paradigms.frame import Setup, count
from cogmaps.paradigms.maze_parts import greedy_path, step_limit
from cogmaps.settings import Settings, setting
from cogmaps.simulation.tabular import play
from cogmaps.tasks.maze import Maze


@dataclass(frozen=True, kw_only=True)
class Design(Settings):
    """`new_reward` is what the best goal pays afterwards; None is a quarter of what it paid."""

    subjects: int = count(20)
    training_runs: int = count(1000, 0)
    test_runs: int = count(30)
    new_reward: float | None = setting(None, -1e6, 1e6)
    rest_replays: int = count(500, 0, 10_000_000)


class Subject(NamedTuple):
    """The first two are pairs: before the devaluation, and after it but before any run."""

    values: tuple[np.ndarray, np.ndarray]  # (n_states, n_actions)
    paths: tuple[list[int], list[int]]  # greedy
    last_states: np.ndarray  # of each test run, as are the rewards
    rewards: np.ndarray


def tabular_subjects(setup: Setup, name: str, maze: Maze, goal: int, new_reward: float) -> Iterator[Subject]:
    design, devalued, limit = setup.settings, maze.with_reward(goal, new_reward), step_limit(maze)
    for agent in setup.subjects(name, setup.agents[name], maze.task, GREEDY):
        play([agent], maze.task, episodes=design.training_runs, max_steps=limit, choice=RANDOM)
        old_values, old_path = agent.values.copy(), greedy_path(agent, maze)
        agent.place(goal, new_reward)
        agent.rest(design.rest_replays)
        values, paths = (old_values, agent.values.copy()), (old_path, greedy_path(agent, devalued))
        runs = play([agent], devalued.task, episodes=design.test_runs, max_steps=limit)[0].episodes
        yield Subject(values, paths, runs["last_state"], runs["reward"])
