"""Short runs that prove learning. benchmarks/muzero.py makes the full ones."""

import json
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.wrappers import TransformReward

from cogmaps.neural.muzero.evaluation import evaluate
from cogmaps.neural.muzero.exploration import random_actions
from cogmaps.neural.muzero.opponents import tree_search_opponent
from cogmaps.neural.muzero.settings import BOARD_GAME_SETTINGS
from cogmaps.neural_training import load_agent, make_env
from cogmaps.training import train
from tests.neural.toys import Doors

GAME, ROLLOUTS = "pgx:tic_tac_toe", 200


def play(env, act):
    observation, total, is_over = env.reset(seed=7)[0], 0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, is_over = total + reward, terminated or truncated
    return total


def test_muzero_balances_the_pole_only_with_learned_dynamics(cli, tmp_path):
    def trained(folder, steps, *options):
        command = ("train", "muzero", "--env", "CartPole-v1", "--set", "evaluation_episodes=16")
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
    assert play(make_env("CartPole-v1"), lambda seen: agent.act(np.stack([seen] * 16))[0]) > 50

    frozen, _ = trained("frozen", 6400, "--set", "dynamics=frozen")
    assert frozen["mean_return"] < 35 < early["mean_return"]


def test_muzero_learns_tic_tac_toe_by_self_play(tmp_path):
    settings = {"simulations": 8, "hidden_units": 64, "evaluation_episodes": 384}
    # No update is made before there are enough steps for one batch.
    untrained = train(
        "muzero",
        env=GAME,
        out=tmp_path / "a",
        minutes=1e-6,
        settings=settings | {"replay_ratio": 1},
    )
    trained = train("muzero", env=GAME, out=tmp_path / "b", steps=25_000, settings=settings)
    assert (untrained["steps"], untrained["updates"]) == (64, 0)
    assert trained["wins"] + trained["draws"] + trained["losses"] == 384
    assert trained["mean_return"] > untrained["mean_return"] + 0.3  # five standard errors

    retest = settings | {"evaluation_episodes": 64, "opponent_rollouts": ROLLOUTS}
    match = train("muzero", env=GAME, out=tmp_path / "b", steps=25_000, settings=retest)["tree_search"]
    assert match["rollouts"] == ROLLOUTS and match["draws"] + match["losses"] > 58
    assert f"{ROLLOUTS} random rollouts a move, it won {match['wins']}, drew {match['draws']}" in (
        tmp_path / "b" / "report.html"
    ).read_text("utf-8")


def test_tree_search_beats_random_moves_from_either_side():
    rng, settings = np.random.default_rng(0), replace(BOARD_GAME_SETTINGS, evaluation_episodes=128)
    opponent = tree_search_opponent(rng, ROLLOUTS)
    outcomes = evaluate(lambda _, legal: random_actions(rng, legal), GAME, settings, rng, opponent)
    # Two random players win 58% of games when moving first, and 29% when moving second.
    assert (
        (outcomes > 0).sum() <= 1 and (outcomes[::2] < 0).mean() > 0.7 and (outcomes[1::2] < 0).mean() > 0.9
    )


@pytest.mark.parametrize("unit", [0.01, 10_000])
def test_values_are_learned_whatever_the_unit_of_reward(tmp_path, unit):
    name = f"toys/DoorsPaying{unit}-v0"
    gym.register(name, lambda: TransformReward(Doors(), lambda reward: unit * reward), max_episode_steps=3)
    summary = train("muzero", env=name, out=tmp_path, steps=4000, settings={"discount": 0.5})
    env = make_env(name)
    frames = np.stack([env.reset(seed=0)[0]] * 16)
    plan = load_agent(tmp_path).plan(frames, np.stack([env.legal] * 16))
    # The best door pays 5/3 on average, and a time limit does not end the discounted sum.
    assert plan.value[0] / unit == pytest.approx(np.flatnonzero(env.legal).max() + 5 / 3, abs=0.4)
    assert summary["mean_return"] / unit == pytest.approx(5, abs=0.4)
