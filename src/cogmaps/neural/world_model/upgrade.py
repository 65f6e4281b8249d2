"""A World Model's checkpoint of format 1 or 2, as one of format 3. Those formats knew only one round."""

from typing import Any

import numpy as np

_ADDED_SETTINGS = {
    "observations": "own",
    "frame_side": 64,
    "rounds": 1,
    "random_moves": 0.2,
    "curiosity": 1.0,
    "dream_steps": 0,
    "discount": 1.0,
}


def upgrade_world_model(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Change both in place. The weights stay as they are."""
    actions, progress = arrays["experience.actions"], header["progress"]
    if header["format_version"] == 1:  # it was gathered without masks
        arrays["experience.legal"] = np.ones(actions.shape, bool)
    header["run"] |= _ADDED_SETTINGS
    header["progress"] = {
        "rounds": [{"rows": len(actions), **progress["done"]}],
        "curve": [point | {"round": 1} for point in progress["curve"]],
    }
