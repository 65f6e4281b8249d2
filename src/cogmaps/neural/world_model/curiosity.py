"""Curiosity: how seldom real experience has been near a code.

Codes are too many to count visits to each. So a few landmarks are spread over the codes met so far, and
every frame counts as a visit to the nearest.
"""

from typing import Any, NamedTuple

import numpy as np
from jax import Array

_N_LANDMARKS = 64


class Landmarks(NamedTuple):
    codes: Any  # (n_landmarks, latent_size)
    bonuses: Any  # (n_landmarks,)


def find_landmarks(codes: np.ndarray, curiosity: float) -> Landmarks:
    """Each landmark is the code farthest from all earlier ones, so the fringes get theirs too.

    Its bonus runs from 0, if it had every visit, to `curiosity`, if it had one.
    """
    rows, distances, nearest = [], np.full(len(codes), np.inf), np.zeros(len(codes), int)
    for landmark in range(_N_LANDMARKS):
        rows.append(distances.argmax())
        to_new = ((codes - codes[rows[-1]]) ** 2).sum(axis=1)
        nearest[to_new < distances] = landmark
        distances = np.minimum(distances, to_new)
    # With few distinct codes the last landmarks repeat earlier ones, whose visits they must share.
    visits = np.bincount(nearest)[nearest[rows]]
    rarities = 1 - np.log(visits) / np.log(len(codes))
    return Landmarks(codes[rows], (curiosity * rarities).astype(np.float32))


def bonus_at(landmarks: Landmarks, codes: Array) -> Array:
    """The bonus of the landmark nearest to each code."""
    closeness = codes @ landmarks.codes.T - (landmarks.codes**2).sum(axis=1) / 2
    return landmarks.bonuses[closeness.argmax(axis=-1)]
