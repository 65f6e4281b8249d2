"""Tasks as Gymnasium environments. Importing this registers them as `cogmaps/NAME-v0`."""

from gymnasium import register

_MAZES = {
    "Maze": "dyna",
    "FourRooms": "four-rooms",
    "TMaze": "t-maze",
    "TwoTurnMaze": "two-turn",
    "Glascher": "glascher",
}
for _name, _maze in _MAZES.items():
    register(
        f"cogmaps/{_name}-v0",
        "cogmaps.tasks.environment:MazeEnv",
        max_episode_steps=2000,
        kwargs={"maze": _maze},
    )
for _name in ("Maze", "FourRooms"):
    register(
        f"cogmaps/Pixel{_name}-v0",
        "cogmaps.tasks.environment:PixelMazeEnv",
        max_episode_steps=2000,
        kwargs={"maze": _MAZES[_name]},
    )
register("cogmaps/TwoStep-v0", "cogmaps.tasks.two_step:TwoStep")
register("cogmaps/Conditioning-v0", "cogmaps.tasks.conditioning:Conditioning")
register("cogmaps/StructuredBandit-v0", "cogmaps.tasks.structured_bandit:StructuredBandit")
register("cogmaps/Catch-v0", "cogmaps.tasks.catch:Catch")
