import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cogmaps.errors import InputError
from cogmaps.tasks.conditioning import Conditioning, cue_trial
from cogmaps.tasks.environment import MazeEnv, PixelMazeEnv
from cogmaps.tasks.two_step import TwoStep, drifting_chances


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        "Maze",
        "FourRooms",
        "PixelMaze",
        "PixelFourRooms",
        "TMaze",
        "TwoTurnMaze",
        "Glascher",
        "TwoStep",
        "Conditioning",
        "StructuredBandit",
    ],
)
def test_gymnasiums_checker(name):
    env = gymnasium.make(f"cogmaps/{name}-v0", render_mode=None).unwrapped
    check_env(env)
    assert env.reset(seed=0)[0] in env.observation_space


def test_a_mistyped_maze_name_is_not_read_as_a_drawing():
    with pytest.raises(InputError, match="did you mean 'four-rooms'"):
        MazeEnv("fourrooms")


def test_a_maze_changes_in_mid_episode():
    env = MazeEnv("S.G", render_mode="ansi")
    env.reset(seed=0)
    assert env.step(1)[:3] == (1, 0.0, False)
    env.change(env.maze.with_wall((0, 2)).with_goal((0, 0), 5).starting_at((0, 1)))
    assert (env.step(1)[:3], env.render()) == ((1, 0.0, False), "5@#")
    assert env.step(3)[:3] == (0, 5.0, True)


def test_a_picture_shows_walls_and_the_agent_but_no_goal():
    env = PixelMazeEnv("S.#\n..G")
    env.reset(seed=0)
    assert env.step(1)[0].tolist() == [[0, 255, 100, 100], [0, 0, 0, 100], [100] * 4, [100] * 4]
    with pytest.raises(InputError, match="Only a drawn maze"):
        PixelMazeEnv("t-maze")


def test_the_two_step_task():
    env, common, paid, expected = TwoStep(), [], [], []
    env.reset(seed=0)
    for trial in range(3000):
        env.reset()
        state = env.step(trial % 2)[0]
        common.append(state == 1 + trial % 2)
        expected.append(env.chances[state - 1].max())
        paid.append(env.step(env.chances[state - 1].argmax())[1])
    assert np.mean(common) == pytest.approx(0.7, abs=0.025)
    assert np.mean(paid) == pytest.approx(np.mean(expected), abs=0.025)
    chances = drifting_chances(50, 201, 0.025, np.random.default_rng(0))
    assert 0.25 <= chances.min() < 0.251 and 0.749 < chances.max() <= 0.75
    assert np.diff(chances, axis=1).std() == pytest.approx(0.025, abs=0.001)


def test_a_schedule_plays_its_trials_in_turn():
    env = Conditioning([cue_trial("AB", 1.0), cue_trial("B A", 0.5)])
    assert env.reset(seed=0)[0].tolist() == [1, 1, 0]
    assert env.step(0)[1:3] == (1.0, True)
    assert env.reset()[0].tolist() == [0, 1, 0]
    cues, reward, ended, *_ = env.step(0)
    assert (cues.tolist(), reward, ended, env.step(0)[1:3]) == ([1, 0, 0], 0.0, False, (0.5, True))
