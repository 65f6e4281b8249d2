"""Small environments, registered so that `--env` can name them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from cogmaps.tasks.catch import Catch


class CountedCatch(Catch):
    n_steps = 0

    def step(self, action):
        CountedCatch.n_steps += 1
        return super().step(action)


class Lamp(gym.Env):
    """A large colour frame lit red or blue. Push the lever up for red and down for blue, for three steps."""

    observation_space = spaces.Box(0.0, 1.0, (3, 40, 30), np.float32)
    action_space = spaces.Box(10.0, 20.0, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.is_red = self.np_random.random() < 0.5
        self.frame = np.zeros(self.observation_space.shape, np.float32)
        self.frame[0 if self.is_red else 2, 10:30, 10:20] = 1
        return self.frame, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.frame, (action[0] - 15) / 15 * (1 if self.is_red else -1), False, False, {}


class Echo(gym.Env):
    """Shows one observation for ever, and remembers the last action."""

    def __init__(self, observation_space, action_space, observation=None, reward=0.0):
        self.observation_space, self.action_space = observation_space, action_space
        self.observation, self.reward = observation, reward

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        self.action = action
        return self.observation, self.reward, False, False, {}


class Doors(gym.Env):
    """Three turns at three doors, which pay 0, 1 and 2. The frame shows the one that is locked."""

    observation_space, action_space = spaces.Box(0, 255, (6, 6), np.uint8), spaces.Discrete(3, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._lock()

    def _lock(self):
        self.locked = self.np_random.integers(3)
        frame = np.zeros((6, 3, 2), np.uint8)
        frame[:, self.locked] = 255
        return frame.reshape(6, 6), {"action_mask": (np.arange(3) != self.locked).astype(np.int8)}

    def step(self, action):
        assert action - 1 != self.locked
        frame, info = self._lock()
        return frame, action - 1, False, False, info


def _missing_package():
    raise gym.error.DependencyNotInstalled("physics is not installed, run `pip install physics`")


SMALL_CATCH, LAMP, UNINSTALLED = "toys/SmallCatch-v0", "toys/Lamp-v0", "toys/Uninstalled-v0"
gym.register(SMALL_CATCH, CountedCatch, kwargs={"size": 8})
gym.register(LAMP, Lamp, max_episode_steps=3)
gym.register(UNINSTALLED, _missing_package)
DOORS = "toys/Doors-v0"
gym.register(DOORS, Doors, max_episode_steps=3)


class NumberedDoors(Doors):
    """The observation is the number of the locked door."""

    observation_space = spaces.Discrete(3)

    def _lock(self):
        info = super()._lock()[1]
        return self.locked, info


class Corridor(gym.Env):
    """Food lies 20 steps from a wall, and there are 26 steps to get there. Chance does once in 16,744."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (2,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return self._measure(), {}

    def step(self, action):
        self.place = max(0, self.place + 2 * action - 1)
        return self._measure(), float(self.place == 20), self.place == 20, False, {}

    def _measure(self):
        return np.float32([5000 + 100 * self.place, 7])  # an awkward unit, and a number that never changes


class WordedCatch(gym.Env):
    """Its observation is a sentence, and only its picture shows the game."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    observation_space, action_space = spaces.Dict(mission=spaces.Space()), spaces.Discrete(3)

    def __init__(self, render_mode=None, zoom=1):
        self.game, self.render_mode, self.zoom = Catch(size=8), render_mode, zoom

    def reset(self, *, seed=None, options=None):
        self.frame, info = self.game.reset(seed=seed)
        return {"mission": "catch the ball"}, info

    def step(self, action):
        self.frame, *outcome = self.game.step(action)
        return {"mission": "catch the ball"}, *outcome

    def render(self):
        return self.frame.repeat(self.zoom, axis=0).repeat(self.zoom, axis=1)


NUMBERED_DOORS, CORRIDOR = "toys/NumberedDoors-v0", "toys/Corridor-v0"
WORDED_CATCH, LARGE_WORDED_CATCH = "toys/WordedCatch-v0", "toys/LargeWordedCatch-v0"
gym.register(NUMBERED_DOORS, NumberedDoors, max_episode_steps=3)
gym.register(CORRIDOR, Corridor, max_episode_steps=26)
gym.register(WORDED_CATCH, WordedCatch)
gym.register(LARGE_WORDED_CATCH, WordedCatch, kwargs={"zoom": 12})
