"""Short runs that prove learning. benchmarks/muzero.py makes the full ones."""

import json

import numpy as np
import pandas as pd

from cogmaps.neural_training import load_agent, make_env
from cogmaps.training import train


def play(env, act):
    observation, total, is_over = env.reset(seed=7)[0], 0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, is_over = total + reward, terminated or truncated
    return total


def test_muzero_balances_the_pole_only_with_learned_dynamics(cli, tmp_path):
    def trained(folder, steps, *options):
        command = ("train", "muzero", "--env", "CartPole-v1", "--set", "evaluation_episodes=32")
        outcome = cli(*command, "--steps", steps, "--out", tmp_path / folder, *options)
        assert outcome.status == 0, outcome.err
        return json.loads((tmp_path / folder / "summary.json").read_text("utf-8")), outcome.err

    early, _ = trained("learned", 6400)
    learned, messages = trained("learned", 12_800)
    assert "Resuming" in messages and (learned["steps"], learned["updates"]) == (12_800, 800)
    assert learned["mean_return"] > 70
    curve = pd.read_csv(tmp_path / "learned" / "learning_curve.csv")
    assert curve["steps"].is_monotonic_increasing and curve["steps"].iloc[0] < 1000
    assert "A search tree" in (tmp_path / "learned" / "report.html").read_text("utf-8")
    agent = load_agent(tmp_path / "learned")
    assert play(make_env("CartPole-v1"), lambda seen: agent.act(np.stack([seen] * 32))[0]) > 50

    frozen, _ = trained("frozen", 6400, "--set", "dynamics=frozen")
    assert frozen["mean_return"] < 35 < early["mean_return"]


def test_muzero_learns_tic_tac_toe_by_self_play(tmp_path):
    settings = {"simulations": 8, "hidden_units": 64, "evaluation_episodes": 384}
    # No update is made before there are enough steps for one batch.
    untrained = train(
        "muzero",
        env="pgx:tic_tac_toe",
        out=tmp_path / "a",
        minutes=1e-6,
        settings=settings | {"replay_ratio": 1},
    )
    trained = train("muzero", env="pgx:tic_tac_toe", out=tmp_path / "b", steps=25_000, settings=settings)
    assert (untrained["steps"], untrained["updates"]) == (64, 0)
    assert trained["wins"] + trained["draws"] + trained["losses"] == 384
    assert trained["mean_return"] > untrained["mean_return"] + 0.3  # five standard errors
