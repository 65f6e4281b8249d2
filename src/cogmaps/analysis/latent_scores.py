"""The tests of a latent state as a map of a maze. The same tests score the agent and its controls."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from cogmaps.analysis.decoding import held_out_r2, place_decoder, place_means
from cogmaps.analysis.maze_distances import agreement_with, displacements, maze_distances, positions_of
from cogmaps.neural.walks import NOWHERE
from cogmaps.seeds import stream
from cogmaps.tasks.maze import Maze

REFERENCES = ("path", "straight_line", "successor", "goal")


class Scored(NamedTuple):
    scores: pd.Series  # by measure and steps imagined
    means: np.ndarray  # (n_places, n_units)


class MapTests:
    """`visited` has the true states along walks, `(n_steps + 1, n_walks)`.

    The first half of the walks fit the decoder of places, and the second half test it.
    """

    def __init__(self, maze: Maze, visited: np.ndarray, most_imagined: int, seed: int) -> None:
        self.visited, self.seed = visited, seed
        self.is_sample = visited != NOWHERE
        # A memory is blank when a walk begins, which in real episodes happens only at a start.
        self.is_sample[0] &= np.isin(visited[0], maze.starts)
        self.is_fitted = np.arange(visited.shape[1]) < visited.shape[1] // 2
        # Where episodes are short, the agent imagines only as far as some walk of each half goes.
        steps_left = (
            (visited != NOWHERE).sum(axis=0) - 1 - np.arange(len(visited))[:, None]
        ) * self.is_sample
        self.n_imagined = min(
            most_imagined, steps_left[:, self.is_fitted].max(), steps_left[:, ~self.is_fitted].max()
        )
        self.places = np.unique(visited[self.is_sample])
        self.distances = maze_distances(maze, self.places)
        positions = positions_of(maze)
        self.positions = None if positions is None else positions[self.places]
        true = {name: self.distances[name].to_numpy() for name in REFERENCES}
        self.agreements = {name: agreement_with(own) for name, own in true.items()}
        self.agreements["successor_given_path"] = agreement_with(true["successor"], true["path"])
        if self.positions is not None:
            self.agreements["path_given_line"] = agreement_with(true["path"], displacements(self.positions))

    def score(self, latents: Sequence[np.ndarray]) -> Scored:
        """`latents[k][t, walk]` is the pattern that stands for the place at time t + k, imagined from t."""
        real, at = latents[0], np.searchsorted(self.places, self.visited[self.is_sample])
        means = place_means(real[self.is_sample], at, len(self.places))
        scores = self._decoding(latents) | {(name, 0): value for name, value in self._geometry(means).items()}
        return Scored(pd.Series(scores).rename_axis(["measure", "steps_imagined"]), means)

    def _decoding(self, latents: Sequence[np.ndarray]) -> dict[tuple[str, int], float]:
        """Imagined states may hold the place in another code, so the last also get their own decoder."""

        def samples(k: int, walks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            later = np.pad(self.visited[k:], ((0, k), (0, 0)), constant_values=NOWHERE)
            is_taken = self.is_sample & walks & (later != NOWHERE)
            return latents[k][is_taken], later[is_taken]

        decode, found = place_decoder(*samples(0, self.is_fitted)), {}
        for k in range(self.n_imagined + 1):
            patterns, places = samples(k, ~self.is_fitted)
            found["place_accuracy", k] = np.mean(decode(patterns) == places)
        if k > 0:
            decode = place_decoder(*samples(k, self.is_fitted))
            found["place_accuracy_refitted", k] = np.mean(decode(patterns) == places)
        return found

    def _geometry(self, means: np.ndarray) -> dict[str, float]:
        apart = pdist(means)
        found = {f"rho_{name}": agreement(apart) for name, agreement in self.agreements.items()}
        if self.positions is not None:
            found["position_r2"] = held_out_r2(means, self.positions, stream(self.seed, "folds of places"))
        return found
