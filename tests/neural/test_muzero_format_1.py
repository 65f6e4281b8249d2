"""Two small MuZero agents that commit baafff0 trained, and what that commit recorded of one's play."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from cogmaps.errors import InputError
from cogmaps.neural.checkpoint import FORMAT_VERSION, load_checkpoint
from cogmaps.neural.muzero.arenas import open_arena
from cogmaps.neural.muzero.exploration import random_actions
from cogmaps.neural.muzero.search import SearchRules
from cogmaps.neural_training import load_agent
from cogmaps.training import train

FOLDER = Path(__file__).parent / "format_1"
RECORD = json.loads((FOLDER / "muzero.json").read_text("utf-8"))


def test_it_acts_as_it_did():
    agent, rng = load_agent(FOLDER / "muzero.npz"), np.random.default_rng(0)
    with open_arena(RECORD["env"], len(RECORD["actions"][0]), 0, np.random.default_rng(0)) as arena:
        for actions, value in zip(RECORD["actions"], RECORD["first_values"], strict=True):
            plan = agent.plan(arena.observations, arena.legal)
            assert "".join(map(str, plan.action)) == actions
            assert plan.value[0] == pytest.approx(value, rel=1e-4, abs=2e-5)
            arena.step(random_actions(rng, arena.legal))


def test_a_board_games_agent_keeps_its_convolutions_and_its_search():
    agent = load_agent(FOLDER / "muzero_board.npz")
    assert agent.rules == SearchRules("gumbel", simulations=16, discount=-1, max_value=1, value_scale=0.1)
    with np.load(FOLDER / "muzero_board.npz") as stored:
        weights = stored["networks.representation.convolutions.1.w"]
    np.testing.assert_equal(agent.networks["representation"]["convolutions"][1]["w"], weights)


def test_its_command_resumes_it_with_the_defaults_of_its_day(tmp_path):
    def repeated(steps, **changes):
        settings = RECORD["settings"] | changes
        return train("muzero", env=RECORD["env"], out=tmp_path, seed=3, steps=steps, settings=settings)

    path = shutil.copy(FOLDER / "muzero.npz", tmp_path / "checkpoint.npz")
    before = load_checkpoint(path)
    assert repeated(RECORD["steps"])["mean_return"] == RECORD["mean_return"]
    further = repeated(RECORD["steps"] + 64)
    assert further["updates"] == before.header["progress"]["updates"] + 4
    assert (further["settings"]["discount"], further["settings"]["parallel_envs"]) == (0.997, 32)
    after = load_checkpoint(path)
    assert (before.header["format_version"], after.header["format_version"]) == (1, FORMAT_VERSION)
    change = after.arrays["latest.prediction.0.w"] - before.arrays["networks.prediction.0.w"]
    assert 0 < np.abs(change).max() < 0.02
    with pytest.raises(InputError, match=r"discount is 0\.997, not 0\.99"):
        repeated(RECORD["steps"], discount=0.99)
