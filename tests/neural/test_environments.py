import numpy as np
import pytest
from gymnasium import spaces

from cogmaps.errors import InputError
from cogmaps.neural.environments import Adapter, Interface, make_env
from tests.neural.toys import LARGE_WORDED_CATCH, Echo

TWO = spaces.Discrete(2)
PICTURE = np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3)


@pytest.mark.parametrize(
    ("space", "shown", "seen"),
    [
        (spaces.Box(0, 255, (6, 8, 3), np.uint8), PICTURE, PICTURE),
        (spaces.Box(0, 255, (3, 6, 8), np.uint8), PICTURE.transpose(2, 0, 1), PICTURE),
        (spaces.Box(-1, 1, (6, 8, 3)), PICTURE / 127.5 - 1, PICTURE),
        (spaces.Box(0, 255, (6, 8), np.uint8), PICTURE[..., 0], PICTURE[..., :1]),
        (spaces.Box(0, 1, (6, 8), np.uint8), np.ones((6, 8), np.uint8), np.full((6, 8, 1), 255)),
        (spaces.Box(0, 255, (210, 160), np.uint8), np.full((210, 160), 7, np.uint8), np.full((64, 64, 1), 7)),
        (
            spaces.Box(0, 255, (2, 6, 8, 3), np.uint8),
            np.stack([PICTURE, PICTURE + 1]),
            np.concatenate([PICTURE, PICTURE + 1], axis=-1),
        ),
        (spaces.Box(-1e6, 1e6, (4, 4)), np.full((4, 4), 0.5), np.full(16, 0.5)),
        (spaces.Discrete(3, start=5), 6, [0, 1, 0]),
        (spaces.Dict(a=TWO, b=spaces.Box(-9, 9, (1,))), {"a": 1, "b": np.float32([-4])}, [0, 1, -4]),
    ],
)
def test_observations_become_frames_or_vectors(space, shown, seen):
    env = Adapter(Echo(space, TWO, shown), "echo")
    assert np.array_equal(env.reset()[0], seen)
    kind, is_categorical = "frame" if np.ndim(seen) == 3 else "vector", isinstance(space, spaces.Discrete)
    assert env.interface == Interface(kind, np.shape(seen), 2, is_categorical=is_categorical)


@pytest.mark.parametrize(("asked", "side"), [(None, 24), (32, 32)])
def test_a_rendered_picture_can_replace_the_observation(asked, side):
    env = make_env(LARGE_WORDED_CATCH, rendered=True, frame_side=asked)
    frame, game = env.reset(seed=4)[0], env.unwrapped.frame
    assert np.array_equal(frame, np.atleast_3d(game).repeat(side // 8, axis=0).repeat(side // 8, axis=1))
    with pytest.raises(InputError, match="a fixed size"):
        make_env(LARGE_WORDED_CATCH)


def test_actions_are_mapped_onto_the_environments_own():
    discrete = Echo(TWO, spaces.Discrete(3, start=-1), 0)
    continuous = Echo(TWO, spaces.Box(np.float32([0, -8]), np.float32([1, 0])), 0)
    Adapter(discrete, "echo").step(0)
    Adapter(continuous, "echo").step(np.array([1, -0.5]))
    assert discrete.action == -1 and continuous.action.tolist() == [1, -6]


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (Echo(TWO, spaces.MultiBinary(2), 0), "actions of the form MultiBinary"),
        (Echo(TWO, spaces.Box(-np.inf, np.inf), 0), "a bounded Box"),
        (Echo(spaces.Sequence(TWO), TWO), "a fixed size"),
        (Echo(TWO, TWO, 0, reward=np.nan), "the reward nan"),
        (Echo(spaces.Box(0, 1), TWO, np.float32([np.inf])), "NaN or infinity"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(env, cause):
    with pytest.raises(InputError, match=cause):
        Adapter(env, "echo").step(0)


@pytest.mark.parametrize(
    ("name", "given", "limit"),
    [("CliffWalking-v1", 0, 1000), ("MountainCar-v0", 0, 200), ("MountainCar-v0", 300, 300)],
)
def test_every_episode_has_a_time_limit(name, given, limit):
    env = make_env(name, given)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(limit)].index(True) == limit - 1
