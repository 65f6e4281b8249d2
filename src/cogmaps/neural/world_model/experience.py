"""Real experience: frames (or vectors), and what was done and found after each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogmaps.neural.environments import Adapter, Interface, new_seed
from cogmaps.neural.world_model.agent import WorldModel


class Experience(NamedTuple):
    """One row for each frame. An episode's last frame has no step."""

    frames: Any
    has_step: Any
    actions: Any  # one-hot, or continuous in [-1, 1]
    rewards: Any
    terminated: Any
    legal: Any  # (rows, n_actions): what was on offer at the frame

    @classmethod
    def empty(cls, interface: Interface) -> "Experience":
        return cls(
            np.zeros((0, *interface.shape), np.uint8 if interface.kind == "frame" else np.float32),
            np.zeros(0, bool),
            np.zeros((0, interface.n_actions), np.float32),
            np.zeros(0, np.float32),
            np.zeros(0, bool),
            np.zeros((0, interface.n_actions), bool),
        )

    @classmethod
    def join(cls, parts: Sequence["Experience"]) -> "Experience":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def n_steps(self) -> int:
        return int(self.has_step.sum())

    @property
    def tells_good_from_bad(self) -> bool:
        """Whether rewards differed, or an ending cut a steady reward short."""
        rewards = self.rewards[self.has_step]
        return bool(np.ptp(rewards) > 0 or (rewards.any() and self.terminated.any()))

    def with_known_goals(self) -> "Experience":
        """Every step that led to a frame where an episode once ended now ends, and pays, as that one did.

        This suits a world whose frames show the whole state, and whose goal is new.
        """
        _, identities = np.unique(self.frames.reshape(len(self.frames), -1), axis=0, return_inverse=True)
        arrivals = np.roll(identities, -1)
        rewards, terminated = self.rewards.copy(), self.terminated.copy()
        for goal, reward in dict(
            zip(arrivals[self.terminated], rewards[self.terminated], strict=True)
        ).items():
            arrives = self.has_step & (arrivals == goal)
            rewards[arrives], terminated[arrives] = reward, True
        return self._replace(rewards=rewards, terminated=terminated)

    def sequences(self, max_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The first rows and the lengths of the episodes, cut into pieces of at most `max_steps`."""
        ends = np.flatnonzero(~self.has_step)
        begins = np.r_[0, ends[:-1] + 1]
        starts = np.concatenate(
            [np.arange(*episode, max_steps) for episode in zip(begins, ends, strict=True)]
        )
        return starts, np.minimum(ends[np.searchsorted(ends, starts)] - starts, max_steps)


# Plays one episode: takes a frame and the legal actions, and gives an action, one-hot or continuous.
_Player = Callable[[np.ndarray, np.ndarray], np.ndarray]


def random_episodes(
    env: Adapter, n_steps: int, persistence: float, rng: np.random.Generator
) -> Iterator[Experience]:
    """Episodes of `n_steps` in all. With probability `persistence`, a legal action repeats the last."""
    return _episodes(env, n_steps, lambda: _RandomPlayer(env.interface, persistence, rng), rng)


def guided_episodes(
    env: Adapter,
    n_steps: int,
    agent: WorldModel,
    random_moves: float,
    persistence: float,
    rng: np.random.Generator,
) -> Iterator[Experience]:
    """Episodes in which the agent acts, but for a share `random_moves` of steps that go to random play."""
    return _episodes(env, n_steps, lambda: _GuidedPlayer(agent, random_moves, persistence, rng), rng)


class _RandomPlayer:
    def __init__(self, interface: Interface, persistence: float, rng: np.random.Generator) -> None:
        self.interface, self.persistence, self.rng = interface, persistence, rng
        self.last: np.ndarray | None = None

    def __call__(self, frame: np.ndarray, legal: np.ndarray) -> np.ndarray:
        rng, n_actions = self.rng, self.interface.n_actions
        if self.last is None or rng.random() >= self.persistence or not legal[self.last.argmax()]:
            self.last = (
                rng.uniform(-1, 1, n_actions)
                if self.interface.is_continuous
                else np.eye(n_actions)[legal][rng.integers(legal.sum())]
            )
        return self.last


class _GuidedPlayer:
    def __init__(
        self, agent: WorldModel, random_moves: float, persistence: float, rng: np.random.Generator
    ) -> None:
        self.agent, self.random_moves, self.rng = agent, random_moves, rng
        self.random_player = _RandomPlayer(agent.interface, persistence, rng)
        self.state: np.ndarray | None = None

    def __call__(self, frame: np.ndarray, legal: np.ndarray) -> np.ndarray:
        if self.rng.random() < self.random_moves:
            action = self.random_player(frame, legal)
            self.state = self.agent.witness(frame[None], self.state, action[None])
            return action
        (action,), self.state = self.agent.act(frame[None], self.state, legal[None])
        return action if self.agent.interface.is_continuous else np.eye(len(legal))[action]


def _episodes(
    env: Adapter, n_steps: int, new_player: Callable[[], _Player], rng: np.random.Generator
) -> Iterator[Experience]:
    while n_steps > 0:
        frame, _ = env.reset(seed=new_seed(rng))
        player = new_player()
        rows: list[tuple[Any, ...]] = []
        terminated = truncated = False
        while len(rows) < n_steps and not (terminated or truncated):
            legal = env.legal
            action = player(frame, legal)
            following, reward, terminated, truncated, _ = env.step(
                action if env.interface.is_continuous else action.argmax()
            )
            rows.append((frame, True, action, reward, terminated, legal))
            frame = following
        n_steps -= len(rows)
        rows.append((frame, False, np.zeros(env.interface.n_actions), 0, False, env.legal))
        columns = zip(zip(*rows, strict=True), Experience.empty(env.interface), strict=True)
        yield Experience(*(np.array(column, like.dtype) for column, like in columns))
