"""A World Model that commit baafff0 trained on Catch, and what that commit recorded of its play."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from cogmaps.neural.checkpoint import FORMAT_VERSION, load_checkpoint
from cogmaps.neural_training import load_agent, make_env
from cogmaps.training import train

CATCH = "cogmaps/Catch-v0"
CHECKPOINT = Path(__file__).parent / "format_1" / "world_model.npz"
RECORD = json.loads(CHECKPOINT.with_suffix(".json").read_text("utf-8"))


def repeat_the_command(folder):
    return train("world-model", env=CATCH, out=folder, steps=150, seed=3, settings=RECORD["settings"])


def test_it_acts_as_it_did():
    agent, env = load_agent(CHECKPOINT), make_env(CATCH)
    for seed, recorded in enumerate(RECORD["episodes"]):
        frame, state = env.reset(seed=seed)[0], None
        for expected in recorded["actions"]:
            (action,), state = agent.act(frame[None], state)
            assert action == expected
            frame = env.step(action)[0]
        assert state[0] == pytest.approx(recorded["last_state"], abs=1e-4)


def test_the_finished_run_is_tested_again_and_left_as_it_is(tmp_path):
    path = shutil.copy(CHECKPOINT, tmp_path / "checkpoint.npz")
    summary = repeat_the_command(tmp_path)
    assert summary["mean_return"] == RECORD["mean_return"]
    assert [own["episodes"] for own in summary["explorations"]] == [10]
    assert path.read_bytes() == CHECKPOINT.read_bytes()


def test_an_unfinished_run_goes_on_from_where_it_stopped(tmp_path):
    with np.load(CHECKPOINT) as stored:
        arrays = dict(stored)
    header = json.loads(arrays.pop("header").tobytes())
    assert header["format_version"] == 1
    header["progress"]["done"]["controller"] -= 1
    np.savez(
        tmp_path / "checkpoint.npz", header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays
    )
    assert repeat_the_command(tmp_path)["updates"] == {"vision": 300, "memory": 100, "controller": 4}
    saved = load_checkpoint(tmp_path / "checkpoint.npz")
    assert saved.header["format_version"] == FORMAT_VERSION
    changed = [name for name, array in arrays.items() if not np.array_equal(array, saved.arrays[name])]
    assert changed == ["networks.controller"]
