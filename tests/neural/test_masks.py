"""Action masks. The doors raise an error at any illegal move, in training or in the test."""

import numpy as np
import pytest
from gymnasium import spaces

from cogmaps.errors import InputError
from cogmaps.neural.checkpoint import load_checkpoint
from cogmaps.neural.environments import Adapter
from cogmaps.neural.world_model.experience import guided_episodes
from cogmaps.neural_training import load_agent, make_env
from cogmaps.training import train
from tests.neural.toys import DOORS, NUMBERED_DOORS, Echo

BEST_RETURN = 5  # three turns of 2, or of 1 in the third where that door is locked; chance earns 3


def test_muzero_learns_the_best_legal_move(tmp_path):
    """With PUCT; test_muzero_training.py opens the same doors with Gumbel search."""
    settings = {"search": "puct", "random_moves": 0.2, "discount": 0.5}
    summary = train("muzero", env=DOORS, out=tmp_path, steps=4000, settings=settings)
    assert summary["mean_return"] == pytest.approx(BEST_RETURN, abs=0.4)


def test_a_world_model_dreams_and_plays_only_legal_moves(tmp_path):
    settings = {
        "rounds": 1,
        "latent_size": 2,
        "vision_updates": 300,
        "memory_updates": 500,
        "generations": 20,
    }
    summary = train("world-model", env=NUMBERED_DOORS, out=tmp_path, steps=1500, settings=settings)
    assert summary["mean_return"] == pytest.approx(BEST_RETURN, abs=0.4)
    curve = load_checkpoint(tmp_path / "checkpoint.npz").header["progress"]["curve"]
    assert curve[-1]["value"] == pytest.approx(BEST_RETURN, abs=0.4)  # an unmasked dream would promise 6
    env, rng = make_env(NUMBERED_DOORS), np.random.default_rng(0)
    assert len(list(guided_episodes(env, 90, load_agent(tmp_path), 0.5, 0.9, rng))) == 30


def test_a_mask_that_offers_nothing_is_refused():
    class Stuck(Echo):
        def reset(self, *, seed=None, options=None):
            return 0, {"action_mask": np.zeros(2, np.int8)}

    with pytest.raises(InputError, match="offers nothing"):
        Adapter(Stuck(spaces.Discrete(1), spaces.Discrete(2)), "Stuck").reset()
