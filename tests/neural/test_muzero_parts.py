"""Exploration and the optimiser's step, each against what it should give."""

import jax
import numpy as np
import pytest

from cogmaps.neural.layers import orthogonalise
from cogmaps.neural.muzero.exploration import RandomRuns


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_runs_take_their_share_of_the_moves(share):
    rng, runs, legal = np.random.default_rng(0), RandomRuns(200), np.ones((200, 1), bool)
    actions = [runs.override(rng, np.full(200, -1), legal, share) for _ in range(500)]
    assert (np.array(actions[100:]) == 0).mean() == pytest.approx(share, abs=0.02)


def test_runs_go_further_than_single_moves_and_stay_legal():
    rng, runs = np.random.default_rng(0), RandomRuns(200)
    legal = np.ones((100, 200, 2), bool)
    legal[50, :, 0] = False
    actions = np.array([runs.override(rng, np.zeros(200, int), now, 1.0) for now in legal])
    assert actions[50].all()
    assert (2 * actions - 1).sum(axis=0).std() > 2 * 100**0.5  # single moves would spread by √100


def test_orthogonalising_keeps_a_steps_directions_and_evens_their_lengths():
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(25, 4)), full_matrices=False)
    lengths = left.T @ np.asarray(jax.jit(orthogonalise)(left * [100, 20, 5, 1] @ right)) @ right.T
    assert lengths == pytest.approx(np.diag(lengths.diagonal()), abs=1e-3)
    assert lengths.diagonal() == pytest.approx(0.2 * 25**0.5, rel=0.35)
