"""Short runs that prove learning. benchmarks/world_model.py makes the full ones."""

import base64
import io
import re
import sys

import numpy as np
import pytest
from PIL import Image

from cogmaps.neural import training_run
from cogmaps.neural.checkpoint import load_checkpoint
from cogmaps.neural.world_model import learner
from cogmaps.neural_training import load_agent
from cogmaps.training import train
from tests.neural.toys import LAMP, SMALL_CATCH, UNINSTALLED, WORDED_CATCH, CountedCatch

SMALL_WORLD = {
    "latent_size": 6,
    "vision_updates": 800,
    "memory_updates": 1200,
    "generations": 40,
    "dreams": 32,
}
BRIEF = SMALL_WORLD | {"vision_updates": 20, "memory_updates": 20, "generations": 2}


def weights(folder):
    return {
        name: array
        for name, array in load_checkpoint(folder / "checkpoint.npz").arrays.items()
        if "networks" in name
    }


def test_a_controller_that_only_dreamed_catches_real_balls(tmp_path):
    CountedCatch.n_steps = 0
    summary = train("world-model", env=SMALL_CATCH, out=tmp_path, steps=5000, settings=SMALL_WORLD)
    assert summary["mean_return"] >= 0.8  # chance is 3 in 8
    assert CountedCatch.n_steps == 5000 + 7 * summary["episodes"]  # exploration and the final test: no more
    (film,) = re.findall(r'image/gif;base64,([^"]+)', (tmp_path / "report.html").read_text("utf-8"))
    assert Image.open(io.BytesIO(base64.b64decode(film))).n_frames == 8
    np.testing.assert_equal(
        load_agent(tmp_path).networks["controller"], weights(tmp_path)["networks.controller"]
    )


def test_an_untrained_dream_teaches_nothing(tmp_path):
    settings = SMALL_WORLD | {"memory_updates": 0}
    assert (
        train("world-model", env=SMALL_CATCH, out=tmp_path, steps=5000, settings=settings)["mean_return"]
        < 0.55
    )


def test_a_killed_world_model_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def trained(folder):
        return train("world-model", env=SMALL_CATCH, out=tmp_path / folder, steps=100, settings=BRIEF)

    def killed_on_the_fifth_call(*arguments):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return update_memory(*arguments)

    trained("whole")
    calls, update_memory = [], learner.update_memory
    monkeypatch.setattr(learner, "update_memory", killed_on_the_fifth_call)
    monkeypatch.setattr(
        training_run.TrainingRun,
        "save_if_due",
        lambda self, snapshot: len(calls) == 3 and self.save(snapshot),
    )
    with pytest.raises(KeyboardInterrupt):
        trained("killed")
    assert [path.name for path in (tmp_path / "killed").iterdir()] == ["checkpoint.npz"]
    trained("killed")
    assert len(calls) == 5 + 17
    np.testing.assert_equal(weights(tmp_path / "killed"), weights(tmp_path / "whole"))


def test_pictures_are_used_where_the_observation_is_text(cli, tmp_path):
    # These sizes are those of the runs above, whose compiled code they share.
    settings = BRIEF | {"mixtures": 5, "rounds": 1}
    options = [part for name, value in settings.items() for part in ("--set", f"{name}={value}")]
    outcome = cli("train", "world-model", "--env", WORDED_CATCH, "--steps", 70, "--out", tmp_path, *options)
    assert outcome.status == 0 and "pictures that the environment renders" in outcome.err
    assert "pictures that the environment renders" in (tmp_path / "report.html").read_text("utf-8")
    frames = load_checkpoint(tmp_path / "checkpoint.npz").arrays["experience.frames"]
    assert frames.shape == (80, 8, 8, 1) and frames[::8, 0].any(axis=1).all()  # a ball starts at the top


def test_a_world_model_takes_large_frames_and_continuous_actions(tmp_path):
    small = {"channels": 2, "vision_units": 16, "latent_size": 2, "memory_units": 16, "batch_size": 8}
    brief = {"vision_updates": 60, "memory_updates": 300, "generations": 15, "learning_rate": 0.01}
    summary = train("world-model", env=LAMP, out=tmp_path, steps=300, settings=small | brief)
    assert summary["mean_return"] > 0.8  # ignoring the lamp earns 0, and the most is 1
    assert weights(tmp_path)["networks.vision.encoder.convolutions.0.w"].shape == (4, 4, 3, 2)


@pytest.mark.parametrize(
    ("agent", "env", "options", "remedy"),
    [
        ("muzero", "Pendulum-v1", (), "DiscretizeAction"),
        ("muzero", "CartPol-v1", (), "Did you mean: `CartPole`"),
        ("muzero", "pgx:connect4", (), "did you mean 'connect_four'"),
        ("muzero", "pgx:backgammon", (), "Choose from: tic_tac_toe"),
        ("muzero", UNINSTALLED, (), "pip install physics"),
        ("muzero", "CartPole-v1", ("--set", "simulation=4"), "did you mean 'simulations'"),
        ("muzero", "CartPole-v1", ("--set", "simulations=0"), "from 2 to 2,000"),
        ("world-model", LAMP, ("--set", "observations=rendered"), "does not render pictures"),
        ("world-model", LAMP, ("--set", "frame_side=30"), "a multiple of 8"),
        ("world-model", WORDED_CATCH, ("--set", "observations=own"), "a fixed size"),
        ("world-model", "CartPole-v1", ("--steps", 3), "give more --steps"),
        ("muzero", "CartPole-v1", ("--set", "opponent_rollouts=100"), "not a board game"),
        ("world-model", "pgx:chess", (), "use muzero"),
        ("world-model", LAMP, ("--steps", 10**9), "give --steps 349525 or less"),
    ],
)
def test_refusals_say_what_to_do_and_write_nothing(cli, tmp_path, agent, env, options, remedy):
    assert remedy in cli("train", agent, "--env", env, "--out", tmp_path / "out", *options).refusal
    assert not (tmp_path / "out").exists()


def test_a_damaged_checkpoint_is_named_and_kept(cli, tmp_path):
    (tmp_path / "checkpoint.npz").write_bytes(b"PK half a file")
    assert (
        "checkpoint.npz is damaged"
        in cli("train", "muzero", "--env", "CartPole-v1", "--out", tmp_path).refusal
    )
    assert (tmp_path / "checkpoint.npz").read_bytes() == b"PK half a file"


def test_a_missing_extra_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    assert '".[neural]"' in cli("train", "muzero", "--env", "CartPole-v1", "--out", tmp_path).refusal
