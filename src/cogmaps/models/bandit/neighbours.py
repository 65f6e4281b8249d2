"""Nearest-neighbour learners, as Wu, Schulz and Gershman (2021) define them."""

from typing import NamedTuple

import numpy as np

from cogmaps.models.bandit.custom import Learner
from cogmaps.models.bandit.gaussian_process import FORGETTING
from cogmaps.models.parameters import Parameter
from cogmaps.models.recipe import Params
from cogmaps.spaces import Space

_ROUNDING = 1e-9  # distances between features that tie on paper also tie here


class Neighbourhoods(NamedTuple):
    mean: np.ndarray
    is_seen: np.ndarray
    n_near: np.ndarray  # observed options within each option's radius


class WithinRadius(Learner):
    """An observed option is worth its latest reward; any other, the mean of those within its radius."""

    parameters = (Parameter("radius", 0, 20, integer=True, default=2, domain=(0, 2500)), FORGETTING)

    def radius(self, option: int, space: Space, params: Params) -> float:
        return params["radius"]

    def init(self, space: Space, params: Params) -> Neighbourhoods:
        size = space.n_options
        return Neighbourhoods(np.zeros(size), np.zeros(size, np.bool_), np.zeros(size))

    def update(
        self, belief: Neighbourhoods, option: int, reward: float, space: Space, params: Params
    ) -> Neighbourhoods:
        return self.learn(belief, option, reward, 1 - params["forgetting"], space, params)

    def update_unchosen(
        self, belief: Neighbourhoods, option: int, reward: float, space: Space, params: Params
    ) -> Neighbourhoods:
        return self.learn(belief, option, reward, 1.0, space, params)

    def learn(
        self, belief: Neighbourhoods, option: int, reward: float, kept: float, space: Space, params: Params
    ) -> Neighbourhoods:
        """Take in one reward, and then forget all but the share `kept`."""
        mean, is_seen, n_near = belief
        is_new, earlier = not is_seen[option], mean[option]
        for other in range(space.n_options):
            is_near = space.distances[option, other] < self.radius(other, space, params) + _ROUNDING
            counts = is_near & (not is_seen[other])
            n_near[other] += counts & is_new
            change = (reward - (mean[other] if is_new else earlier)) / max(n_near[other], 1.0)
            mean[other] = (mean[other] + counts * change) * kept
        mean[option], is_seen[option] = reward * kept, True
        return belief

    def predict(self, belief: Neighbourhoods, space: Space, params: Params) -> np.ndarray:
        return belief.mean


class NearestNeighbours(WithinRadius):
    """An option's radius is the distance to its k-th nearest other option, observed or not."""

    parameters = (Parameter("neighbours", 0, 25, integer=True, default=2, domain=(0, 2500)), FORGETTING)

    def radius(self, option: int, space: Space, params: Params) -> float:
        return space.ranked_distances[min(params["neighbours"], space.n_options - 1), option]
