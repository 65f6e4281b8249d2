"""benchmarks/latent_map.py runs trained subjects."""

import numpy as np

from cogmaps.neural.muzero.replay import Replay
from cogmaps.paradigms import run_paradigm
from cogmaps.paradigms.devaluation_muzero import revised, with_eating
from cogmaps.tasks.environment import MazeEnv
from cogmaps.tasks.maze import Maze


def test_only_memories_of_eating_learn_of_the_new_reward():
    maze, seen = Maze.from_text("2S.4"), np.eye(5, dtype=np.float32)
    env, replay = MazeEnv(with_eating(maze)), Replay(seen[:1], 4, 100, 1.0, 10)
    for actions in ([1, 1, 0], [3, 2]):
        state, _ = env.reset()
        for action in actions:
            following, reward, terminated, *_ = env.step(action)
            replay.add(observation=seen[state], action=action, reward=reward, terminated=terminated)
            state = following
    later = revised(replay, maze.with_reward((0, 3), 1))
    assert replay.filled()["reward"].ravel().tolist() == [0, 0, 4, 0, 2]
    assert later.filled()["reward"].ravel().tolist() == [0, 0, 1, 0, 2]
    batch = later.sample(np.random.default_rng(0), 100, 3)
    returns = set(zip(batch.observations[0].argmax(axis=1), batch.returns[0], strict=True))
    assert returns == {(0, 2), (1, 0), (2, 0), (3, 1)}


def test_a_muzero_that_never_sought_the_goal_is_not_called_goal_directed():
    untrained = {"subjects": 1, "training_runs": 0, "rest_replays": 0, "test_runs": 1, "simulations": 2}
    answer = run_paradigm("devaluation", agents="muzero", settings=untrained).answer
    assert "muzero 0; muzero, no change 0" in answer and "does not appear in muzero" in answer
