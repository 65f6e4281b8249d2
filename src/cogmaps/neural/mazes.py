"""A user's maze as an environment that the neural agents can make by name."""

import hashlib
import json

import gymnasium as gym

from cogmaps.data.limits import check_limit
from cogmaps.data.maze_layouts import to_plain
from cogmaps.neural.environments import LARGEST_SMALL_FRAME
from cogmaps.tasks.environment import MazeEnv, PixelMazeEnv
from cogmaps.tasks.maze import Maze

MAX_CELLS = 1024


def register_maze(maze: Maze, agent: str) -> str:
    """Give the maze a Gymnasium id. The id follows its contents, so a run cannot resume in another maze.

    A World Model sees a small drawing as a picture. Otherwise the observation is the state's number.
    """
    check_limit("The maze", len(maze.labels), MAX_CELLS, "cells", f"give {agent} a smaller one")
    is_seen = agent == "world-model" and maze.shape is not None and max(maze.shape) <= LARGEST_SMALL_FRAME
    digest = hashlib.sha256(json.dumps(to_plain(maze)).encode()).hexdigest()[:8]
    name = f"cogmaps/{'PixelMaze' if is_seen else 'Maze'}-{digest}"
    if name not in gym.registry:
        kind = PixelMazeEnv if is_seen else MazeEnv
        steps = max(2000, 10 * len(maze.labels))
        gym.register(name, lambda **options: kind(maze, **options), max_episode_steps=steps)
    return name
