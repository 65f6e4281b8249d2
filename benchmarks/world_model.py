"""Train the World Model with its defaults, beside its controls, and print returns and CPU time.

Run `python -m benchmarks.world_model [PART ...]`; with no part it runs them all.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

from benchmarks.neural import CATCH, main, run, timed_training


def measure(env: str, seed: int, **settings: Any) -> dict[str, Any]:
    from cogmaps.tasks.catch import Catch

    real_steps, catch_step = 0, Catch.step

    def counted_step(game: Catch, action: int) -> Any:
        nonlocal real_steps
        real_steps += 1
        return catch_step(game, action)

    with tempfile.TemporaryDirectory() as folder, patch.object(Catch, "step", counted_step):
        summary = timed_training("world-model", folder, env=env, seed=seed, settings=settings)
    found = {name: summary[name] for name in ("mean_return", "steps", "updates", "cpu_seconds")}
    # An episode of Catch has 15 steps.
    return {**found, "other_real_steps": real_steps - summary["steps"] - 15 * summary["episodes"]}


PARTS: dict[str, Callable[[list[int]], None]] = {
    "catch": partial(run, measure, CATCH),
    "untrained-dream": partial(run, measure, CATCH, memory_updates=0),
}

if __name__ == "__main__":
    main(__doc__, PARTS)
