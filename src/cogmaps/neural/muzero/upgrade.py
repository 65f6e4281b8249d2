"""MuZero's checkpoint of format 1 or 2, as one of format 3. The agent in it acts as it did."""

from typing import Any

import numpy as np

# The settings that those formats lack, at the values that turn them off.
_ADDED_SETTINGS = {"encoder_units": 0, "consistency": 0.0, "random_runs": 0.0, "optimiser": "adam"}

# Their defaults, so that the command that began a run still resumes it.
_GYMNASIUM_DEFAULTS = {
    "hidden_units": 64, "state_size": 32, "channels": 16, "bins": 41, "max_value": 400.0,
    "search": "gumbel", "simulations": 8, "value_scale": 0.05, "discount": 0.997, "unroll_steps": 5,
    "return_steps": 30, "random_moves": 0.0, "parallel_envs": 32, "replay_steps": 30_000, "replay_ratio": 8.0,
    "batch_size": 128, "learning_rate": 2e-3, "dynamics": "learned", **_ADDED_SETTINGS,
}  # fmt: skip
_BOARD_DEFAULTS = _GYMNASIUM_DEFAULTS | {
    "hidden_units": 128, "state_size": 64, "bins": 3, "max_value": 1.0, "simulations": 16, "value_scale": 0.1,
    "discount": 1.0, "return_steps": 1000, "random_moves": 0.1, "parallel_envs": 64, "replay_steps": 50_000,
    "replay_ratio": 4.0,
}  # fmt: skip


def upgrade_muzero(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Change both in place. The one set of weights becomes both the agent and the weights that descend."""
    is_game = header["interface"]["kind"] == "board"
    header["run"] |= {**_ADDED_SETTINGS, "defaults": _BOARD_DEFAULTS if is_game else _GYMNASIUM_DEFAULTS}
    header["progress"]["max_value"] = header["run"]["max_value"]
    for name in [name for name in arrays if name.startswith("networks.")]:
        arrays[name.replace("networks", "latest", 1)] = arrays[name]
