"""Grids, feature lists, graphs and unrelated arms. Options are numbered from 0."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cogmaps.errors import InputError


class Space:
    """A set of options.

    Attributes:
        n_options: How many there are.
        features: Their coordinates, `(n_options, n_features)`, on grids and feature lists.
        distances: `(n_options, n_options)`; Manhattan between coordinates, shortest paths on graphs.
        ranked_distances: `[k, option]`, the distance from an option to its k-th nearest other one.
        adjacency: Edge weights, `(n_options, n_options)`, on grids and graphs.
    """

    kind: str

    @property
    def n_options(self) -> int:
        raise NotImplementedError

    @cached_property
    def features(self) -> np.ndarray:
        raise self._lacks("coordinates", "--grid or --options")

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        raise self._lacks("coordinates", "--grid or --options")

    @cached_property
    def adjacency(self) -> np.ndarray:
        raise self._lacks("edges", "--grid or --edges")

    @cached_property
    def distances(self) -> np.ndarray:
        return read_only(sum(np.abs(column[:, None] - column) for column in self.features.T))

    @cached_property
    def ranked_distances(self) -> np.ndarray:
        return read_only(np.sort(self.distances, axis=0))

    def _lacks(self, what: str, flags: str) -> InputError:
        return InputError(f"It needs {what}, which {self.kind} lack; give {flags}, or choose another model.")


def read_only(values: object) -> np.ndarray:
    """A float array that no learner can change, since every participant shares it."""
    array = np.array(values, dtype=float, order="C")
    array.flags.writeable = False
    return array


@dataclass(frozen=True)
class Grid(Space):
    """A line `(width,)` or a grid `(width, height)`. Option (x, y) has number `x * height + y`.

    >>> Grid((3, 2)).features[3]
    array([1., 1.])
    """

    shape: tuple[int, ...]
    kind = "grids"

    @property
    def n_options(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def features(self) -> np.ndarray:
        return read_only(np.indices(self.shape).reshape(len(self.shape), -1).T)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return ("x", "y")[: len(self.shape)]

    @cached_property
    def adjacency(self) -> np.ndarray:
        return read_only(self.distances == 1)


@dataclass(frozen=True)
class Arms(Space):
    """Unrelated options, known by their ids."""

    labels: tuple[str, ...]
    kind = "unrelated arms"

    @property
    def n_options(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Features(Arms):
    """Options with numeric features: `values` is `(n_options, n_features)`, used as given."""

    values: np.ndarray
    names: tuple[str, ...]
    kind = "options with features"
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def features(self) -> np.ndarray:
        return read_only(self.values)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return self.names


@dataclass(frozen=True, eq=False)
class Graph(Arms):
    """An undirected graph. `weights` is symmetric, 0 without an edge; a larger weight is a stronger link.

    Distances count edges. Nodes with no path between them are `n_options` apart, beyond any real path.
    """

    weights: np.ndarray
    name: str = ""
    kind = "graphs"
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def adjacency(self) -> np.ndarray:
        return read_only(self.weights)

    @cached_property
    def distances(self) -> np.ndarray:
        from scipy.sparse.csgraph import shortest_path

        return read_only(np.minimum(shortest_path(self.weights, unweighted=True), self.n_options))
