"""Random moves that replace the search's own while training."""

import numpy as np

_LONGEST_RUN = 100
_LENGTHS = np.arange(1, _LONGEST_RUN + 1)
_CHANCES = _LENGTHS**-2.0 / (_LENGTHS**-2.0).sum()
_MEAN_LENGTH = _CHANCES @ _LENGTHS


def random_actions(rng: np.random.Generator, legal: np.ndarray) -> np.ndarray:
    """One legal action for each row of `legal`."""
    return np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)


class RandomRuns:
    """Repeats one random action for n steps, with a chance that falls as 1 / n² (Dabney et al., 2021).

    Single random moves mostly undo each other; a run gets somewhere.
    """

    def __init__(self, n_envs: int) -> None:
        self._actions, self._steps_left = np.zeros((2, n_envs), int)

    def override(
        self, rng: np.random.Generator, actions: np.ndarray, legal: np.ndarray, share: float
    ) -> np.ndarray:
        """`actions`, of which runs replace `share` in the long term."""
        n_envs = len(actions)
        self.stop(~legal[np.arange(n_envs), self._actions])
        chance = share / (share + (1 - share) * _MEAN_LENGTH)
        begins = (self._steps_left == 0) & (rng.random(n_envs) < chance)
        self._steps_left[begins] = rng.choice(_LENGTHS, begins.sum(), p=_CHANCES)
        self._actions[begins] = random_actions(rng, legal[begins])
        is_running = self._steps_left > 0
        self._steps_left -= is_running
        return np.where(is_running, self._actions, actions)

    def stop(self, where: np.ndarray) -> None:
        self._steps_left[where] = 0
