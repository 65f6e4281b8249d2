"""Mazes and other finite tasks as Gymnasium environments."""

import re
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from cogmaps.errors import InputError, unknown_name
from cogmaps.tasks.classic_mazes import MAZES
from cogmaps.tasks.maze import Maze
from cogmaps.tasks.task import Task

_WALL, _AGENT = 100, 255  # grey levels


class MazeEnv(gymnasium.Env):
    """A `Maze`, a `Task`, a classic maze's name or a drawing, played one step at a time.

    The observation is the state's number, and `info["action_mask"]` marks the actions on offer;
    any other action stays in place and pays nothing. Reaching a goal terminates the episode.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(self, maze: Maze | Task | str = "dyna", render_mode: str | None = None) -> None:
        if not isinstance(maze, Maze | Task | str):
            raise InputError("Give a Maze, a name or a drawing; cogmaps.data.maze_files reads files.")
        if isinstance(maze, str) and maze not in MAZES and re.fullmatch(r"[a-z_-]{4,}", maze, re.IGNORECASE):
            raise unknown_name("maze", maze, MAZES)
        if isinstance(maze, str):
            maze = MAZES[maze]() if maze in MAZES else Maze.from_text(maze)
        self.maze, self.task = maze, maze.task if isinstance(maze, Maze) else maze
        self.observation_space = Discrete(self.task.n_states)
        self.action_space = Discrete(self.task.n_actions)
        self.render_mode = render_mode
        self.state = 0

    def change(self, maze: Maze | Task) -> None:
        """Move rewards, walls or goals from the next step on. The agent stays where it is."""
        task = maze.task if isinstance(maze, Maze) else maze
        if task.available.shape != self.task.available.shape:
            raise InputError("The changed maze must have as many states and actions as the first.")
        self.maze, self.task = maze, task

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if not len(self.task.starts):
            raise InputError("The maze has no start; give it one.")
        self.state = int(self.task.starts[int(self.np_random.random() * len(self.task.starts))])
        return self.state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        task, reward = self.task, 0.0
        if not 0 <= action < task.n_actions:
            raise InputError(f"Action {action} does not exist; give 0 to {task.n_actions - 1}.")
        if task.available[self.state, action]:
            thresholds = task.thresholds[self.state, action]
            outcome = thresholds.searchsorted(self.np_random.random(), "right") if thresholds[0] < 1 else 0
            reward = float(task.rewards[self.state, action, outcome])
            self.state = int(task.successors[self.state, action, outcome])
        return self.state, reward, bool(task.terminal[self.state]), False, self._info()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self.maze.draw([self.state]) if isinstance(self.maze, Maze) else str(self.state)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.task.available[self.state].astype(np.int8)}


class PixelMazeEnv(MazeEnv):
    """A drawn maze from above, one pixel to a cell: grey walls and a white agent. Goals cannot be seen.

    A drawing under 4 x 4 is filled out with wall, below and to the right.
    """

    def __init__(self, maze: Maze | str = "dyna", render_mode: str | None = None) -> None:
        super().__init__(maze, render_mode)
        if not isinstance(self.maze, Maze) or self.maze.shape is None:
            raise InputError("Only a drawn maze can be shown as pixels; use cogmaps/Maze-v0 for a graph.")
        self.observation_space = Box(0, 255, picture_of(self.maze, 0).shape, np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        state, info = super().reset(seed=seed)
        return picture_of(self.maze, state), info

    def step(self, action: int) -> Any:
        state, *outcome = super().step(action)
        return picture_of(self.maze, state), *outcome


def picture_of(maze: Any, state: int) -> np.ndarray:
    """What `PixelMazeEnv` shows of a drawing, with the agent in `state`."""
    n_rows, n_columns = maze.shape
    pixels = np.full((max(n_rows, 4), max(n_columns, 4)), _WALL, np.uint8)
    pixels[:n_rows, :n_columns] = _WALL * maze.walls.reshape(maze.shape)
    pixels[divmod(state, n_columns)] = _AGENT
    return pixels
