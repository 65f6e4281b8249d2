"""Random walks through a maze, with both what the agent saw and where it really was."""

from typing import Any, NamedTuple

import numpy as np

from cogmaps.errors import InputError
from cogmaps.neural.environments import Adapter, new_seed
from cogmaps.tasks.environment import MazeEnv
from cogmaps.tasks.maze import Maze

NOWHERE = -1


class Walks(NamedTuple):
    """A column for each walk. Action t is taken after observation t."""

    observations: np.ndarray  # (n_steps + 1, n_walks, ...)
    actions: np.ndarray  # (n_steps, n_walks)
    states: np.ndarray  # (n_steps + 1, n_walks); NOWHERE once the episode has ended


def maze_in(env: Adapter) -> Maze | None:
    """The maze under an environment's wrappers, if there is one."""
    inner = env.unwrapped
    is_maze = isinstance(inner, MazeEnv) and not env.interface.is_continuous
    return inner.maze if is_maze and isinstance(inner.maze, Maze) else None  # type: ignore[attr-defined]


def random_walks(
    env: Adapter, places: np.ndarray, n_walks: int, n_steps: int, rng: np.random.Generator
) -> Walks:
    """Each begins at any of `places`, which become the starts of the maze in `env`."""
    inner: Any = env.unwrapped
    maze = inner.maze.starting_at(*places)
    inner.change(maze)
    first, _ = env.reset(seed=new_seed(rng))
    walks = Walks(
        np.zeros((n_steps + 1, n_walks, *first.shape), first.dtype),
        np.zeros((n_steps, n_walks), np.int32),
        np.full((n_steps + 1, n_walks), NOWHERE),
    )
    for walk in range(n_walks):
        walks.observations[0, walk], walks.states[0, walk] = env.reset()[0], inner.state
        for step, draw in enumerate(rng.random(n_steps)):
            offered = np.flatnonzero(env.legal)
            walks.actions[step, walk] = offered[int(draw * len(offered))]
            observation, _, terminated, _, _ = env.step(walks.actions[step, walk])
            if terminated or maze.goals[inner.state]:
                break
            walks.observations[step + 1, walk], walks.states[step + 1, walk] = observation, inner.state
        if inner.maze is not maze:
            raise InputError(
                f"The maze of {env.name} changes as it runs, so it has no one map to compare with."
            )
    return walks
