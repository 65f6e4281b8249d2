"""Train the World Model with its defaults, beside its controls, and print returns and CPU time.

Run `python -m benchmarks.world_model [PART ...] --seeds 101 102 103 104 105`; with no part it runs them all.
The MiniGrid parts need `pip install minigrid`. The defaults were tuned on seeds 0 to 3.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.neural import CATCH, main, run, timed_training

MINIGRID = "minigrid:MiniGrid-Empty-Random-6x6-v0"
MOUNTAIN_CAR = "MountainCar-v0"
RANDOM_EPISODES = 100


def measure(env: str, seed: int, **settings: Any) -> dict[str, Any]:
    """Train, and count the real steps that were neither exploration nor the final test."""
    from cogmaps.neural.environments import Adapter
    from cogmaps.neural.world_model import agent

    real_steps, before_test, step, evaluate = 0, 0, Adapter.step, agent.evaluate

    def counted_step(adapter: Adapter, action: Any) -> Any:
        nonlocal real_steps
        real_steps += 1
        return step(adapter, action)

    def noted_evaluate(*arguments: Any) -> Any:
        nonlocal before_test
        before_test = real_steps
        return evaluate(*arguments)

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(Adapter, "step", counted_step),
        patch.object(agent, "evaluate", noted_evaluate),
    ):
        summary = timed_training("world-model", folder, env=env, seed=seed, settings=settings)
    return {
        **{name: summary[name] for name in ("mean_return", "steps", "cpu_seconds")},
        "terminated": [own["terminated"] for own in summary["explorations"]],
        "other_real_steps": before_test - summary["steps"],
    }


def random_play(name: str, seed: int) -> dict[str, Any]:
    """The mean return of uniformly random actions."""
    import gymnasium as gym

    env = gym.wrappers.RecordEpisodeStatistics(gym.make(name), buffer_length=RANDOM_EPISODES)
    env.action_space.seed(seed)
    env.reset(seed=seed)
    while env.episode_count < RANDOM_EPISODES:
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
    return {"mean_return": np.mean(env.return_queue)}


PARTS: dict[str, Callable[[list[int]], None]] = {
    "minigrid": partial(run, measure, MINIGRID),
    "minigrid-untrained-dream": partial(run, measure, MINIGRID, memory_updates=0),
    "minigrid-random": partial(run, random_play, MINIGRID),
    "mountain-car": partial(run, measure, MOUNTAIN_CAR),
    # As many steps, updates and generations as the four rounds have in all.
    "mountain-car-one-round": partial(
        run, measure, MOUNTAIN_CAR, rounds=1, memory_updates=6000, generations=160
    ),
    "mountain-car-incurious": partial(run, measure, MOUNTAIN_CAR, curiosity=0),
    "cartpole": partial(run, measure, "CartPole-v1"),
    "four-rooms": partial(run, measure, "cogmaps/PixelFourRooms-v0"),
    "catch": partial(run, measure, CATCH),
    "untrained-dream": partial(run, measure, CATCH, memory_updates=0),
}

if __name__ == "__main__":
    main(__doc__, PARTS)
