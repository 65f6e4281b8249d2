import jax
import numpy as np
import pandas as pd
import pytest

from cogmaps.errors import InputError
from cogmaps.neural.environments import Interface
from cogmaps.neural.latents import muzero_latents, world_model_latents
from cogmaps.neural.mazes import register_maze
from cogmaps.neural.muzero.networks import imagine, new_networks, represent
from cogmaps.neural.muzero.settings import MuZeroSettings
from cogmaps.neural.world_model import agent as world_model
from cogmaps.neural.world_model.memory import blank_state, forecast, remember
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.neural_training import latent_map
from cogmaps.tasks.classic_mazes import arena
from cogmaps.training import train

UNTRAINED = {
    "vision_updates": 0,
    "memory_updates": 0,
    "generations": 0,
    "max_episode_steps": 4,
    "evaluation_episodes": 2,
}


def test_an_agent_that_learned_nothing_tells_places_apart_but_cannot_imagine_them(tmp_path, monkeypatch):
    """benchmarks/latent_map.py tests agents that did learn."""
    monkeypatch.setattr("cogmaps.api.latent_map.N_UNTRAINED", 2)
    maze, out = tmp_path / "maze.txt", tmp_path / "out"
    maze.write_text("S#.G\n.#.#\n...#\n", "utf-8")
    train("world-model", maze=maze, out=out, steps=20, settings=UNTRAINED)
    scores = pd.read_csv(out / "latent_scores.csv")
    decoded = scores.query("measure == 'place_accuracy' and part == 'code'").set_index("steps_imagined")
    decoded = decoded[["trained", "untrained", "observation"]]
    assert (decoded.loc[0] == 1).all() and (decoded.loc[5] < 0.45).all()
    assert "after 5 imagined steps is decoded" in (out / "report.html").read_text("utf-8")
    pairs = pd.read_csv(out / "latent_distances.csv", index_col=["first", "second"])
    assert pairs.loc[("0,0", "0,2"), ["path", "straight_line"]].tolist() == [6, 2]
    assert pairs["observation"].tolist() == pytest.approx([255 * 2**0.5] * 21)

    maze.write_text("S#.G\n...#\n...#\n", "utf-8")
    pd.testing.assert_frame_equal(latent_map(out).scores, scores)  # the checkpoint keeps its own maze
    with pytest.raises(InputError, match="holds a run whose env is"):
        train("world-model", maze=maze, out=out, steps=20, settings=UNTRAINED)


def test_muzero_imagines_each_stretch_of_actions_from_its_first_observation():
    rng = np.random.default_rng(0)
    networks = new_networks(rng, Interface("vector", (3,), 4), MuZeroSettings())
    last = networks["dynamics"]["layers"][-1]
    last["w"] = rng.normal(0, 0.1, last["w"].shape).astype(np.float32)  # at first, actions change nothing
    observations, actions = rng.random((5, 2, 3), np.float32), rng.integers(4, size=(4, 2))
    states = jax.jit(represent)(networks, observations[1])
    for action in actions[1:]:
        states = jax.jit(imagine)(networks, states, action)[1]
    np.testing.assert_allclose(
        muzero_latents(networks, observations, actions, 3)["state"][3, 1], states, atol=1e-5
    )


def test_a_dream_is_what_the_memory_would_hold_had_it_seen_the_dreamed_codes():
    rng, settings = np.random.default_rng(0), WorldModelSettings()
    networks = world_model.new_networks(rng, Interface("frame", (4, 4, 1), 4), settings)
    # These are the sizes of the test above, which has compiled them.
    frames, actions = (
        rng.integers(256, size=(17, 400, 4, 4, 1), dtype=np.uint8),
        rng.integers(4, size=(16, 400), dtype=np.int32),
    )
    found = {
        name: np.asarray(part) for name, part in world_model_latents(networks, frames, actions, 5).items()
    }
    state, moves = blank_state(networks["memory"], 400), np.eye(4, dtype=np.float32)[actions]
    for code, move in zip([*found["code"][0, :2], *found["code"][:3, 2]], moves, strict=False):
        state = jax.jit(remember)(networks["memory"], state, code, move)
    np.testing.assert_allclose(found["memory"][3, 2], state, atol=1e-5)
    ahead = jax.device_get(
        jax.jit(forecast, static_argnums=2)(networks["memory"], found["memory"][3, 2], settings.latent_size)
    )
    likeliest = np.take_along_axis(ahead.means, ahead.logits.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    np.testing.assert_allclose(found["code"][3, 2], likeliest, atol=1e-5)


def test_a_large_maze_is_refused():
    with pytest.raises(InputError, match="1,089 cells, and the limit is 1,024"):
        register_maze(arena(33), "muzero")
