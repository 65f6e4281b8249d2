"""Recent experience from parallel environments, and the training targets cut from it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

MAX_BYTES = 2**30
_STEPS_AT_A_GLANCE = 16


class Batch(NamedTuple):
    """Stretches of K steps. A mask is 0 where the target is unknown.

    A value's target is `returns + tail_weights * v`, where v is the value after the tail's action, the last
    one whose reward is in `returns`. The learner supplies v, so that old steps get up-to-date targets.
    """

    observations: Any  # (K + 1, batch, ...), or only the first of those steps
    is_real: Any  # (K + 1, batch): whether the step is stored and in the first step's episode
    is_over: Any  # (K + 1, batch): whether that episode has really ended
    actions: Any  # (K, batch)
    rewards: Any  # (K, batch)
    policies: Any  # (K + 1, batch, n_actions); all zero where there is no target
    returns: Any  # (K + 1, batch)
    tail_weights: Any  # (K + 1, batch)
    tail_observations: Any  # (batch, ...)
    tail_actions: Any  # (batch,)


class Replay:
    """A ring of rows, each holding one step of every environment."""

    def __init__(
        self, observations: np.ndarray, n_actions: int, capacity: int, discount: float, return_steps: int
    ) -> None:
        self.n_envs, self.n_actions = len(observations), n_actions
        self.discount, self.return_steps = discount, return_steps
        capacity = min(capacity, MAX_BYTES // (observations[0].nbytes + 4 * n_actions))
        self.n_rows = max(capacity // self.n_envs, 2)
        shape = (self.n_rows, self.n_envs)
        self.columns = {
            "observation": np.zeros((self.n_rows, *observations.shape), observations.dtype),
            "policy": np.zeros((*shape, n_actions), np.float32),
            "action": np.zeros(shape, np.int32),
            "reward": np.zeros(shape, np.float32),
            **{name: np.zeros(shape, bool) for name in ("terminated", "truncated")},
        }
        self.n_added = 0

    def add(self, **step: np.ndarray) -> None:
        """Store a step: observation, policy, action, reward, terminated and truncated."""
        for name, values in step.items():
            self.columns[name][self.n_added % self.n_rows] = values
        self.n_added += 1

    def filled(self) -> dict[str, np.ndarray]:
        return {name: column[: self.n_added] for name, column in self.columns.items()}

    def refill(self, filled: dict[str, np.ndarray], n_added: int) -> None:
        """Take up saved rows. The environments start afresh, so their episodes end here."""
        for name, rows in filled.items():
            self.columns[name][: len(rows)] = rows
        self.n_added = n_added
        self.columns["truncated"][(n_added - 1) % self.n_rows] = True

    def _stored(self, starts: np.ndarray, envs: np.ndarray, name: str, offsets: np.ndarray) -> np.ndarray:
        return self.columns[name][(starts + offsets) % self.n_rows, envs]

    def _steps_to_tail(self, starts: np.ndarray, envs: np.ndarray, most: int) -> np.ndarray:
        """Steps to the last stored one of each episode, or `most`. Few episodes need a long look ahead."""
        stored, tails = partial(self._stored, starts, envs), np.minimum(self.n_added - 1 - starts, most)
        for first in range(0, most, _STEPS_AT_A_GLANCE):
            ahead = np.arange(first, min(first + _STEPS_AT_A_GLANCE, most))[:, None]
            has_ended = stored("terminated", ahead) | stored("truncated", ahead)
            tails = np.minimum(tails, np.where(has_ended, ahead, most).min(axis=0))
            if tails.max() <= ahead[-1, 0]:
                break
        return tails

    def sample(
        self, rng: np.random.Generator, size: int, unroll_steps: int, *, shows_later: bool = True
    ) -> Batch:
        """Random stretches. A stretch's returns share one tail, `return_steps` after its last step."""
        starts = rng.integers(max(self.n_added - self.n_rows, 0), self.n_added, size)
        envs = rng.integers(self.n_envs, size=size)
        stored = partial(self._stored, starts, envs)
        tails = self._steps_to_tail(starts, envs, unroll_steps + self.return_steps - 1)
        ahead = np.arange(max(tails.max(), unroll_steps) + 1)[:, None]
        rewards = stored("reward", ahead) * (ahead <= tails)
        returns = rewards.copy()
        for k in reversed(range(len(ahead) - 1)):
            returns[k] += self.discount * returns[k + 1]

        unrolled = ahead[: unroll_steps + 1]
        is_real, has_ended = unrolled <= tails, stored("terminated", tails)
        # A time limit is no real ending, so the value after it counts. After a real one, nothing ever pays.
        tail_weights = self.discount ** np.maximum(tails + 1 - unrolled, 0) * (is_real & ~has_ended)
        any_actions = rng.integers(self.n_actions, size=is_real.shape, dtype=np.int32)
        return Batch(
            observations=stored("observation", unrolled if shows_later else unrolled[:1]),
            is_real=is_real,
            is_over=~is_real & has_ended,
            actions=np.where(is_real, stored("action", unrolled), any_actions)[:-1],
            rewards=rewards[:unroll_steps],
            policies=stored("policy", unrolled) * is_real[..., None],
            returns=returns[: unroll_steps + 1],
            tail_weights=tail_weights.astype(np.float32),
            tail_observations=stored("observation", tails),
            tail_actions=stored("action", tails),
        )
