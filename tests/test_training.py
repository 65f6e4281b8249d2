import json
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cogmaps
from cogmaps import training
from cogmaps.cli.commands.train import AGENTS
from cogmaps.data.agent_checkpoints import save_agent
from cogmaps.errors import InputError
from cogmaps.models.tabular import LEARNERS, Agent
from cogmaps.simulation.tabular import play, population
from cogmaps.tasks.task import random_task
from cogmaps.training import NEURAL_AGENTS, load_agent, train

QUICK = {"evaluation_episodes": 20}


class PureNoise(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.normal(), True, False, {}


def test_cliff_walking(cli, tmp_path):
    outcome = cli("train", "dyna-q", "--env", "CliffWalking-v1", "--steps", 20_000, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    assert outcome.out == "mean_return -13\n"
    assert [summary[key] for key in ("mean_return", "episodes", "steps", "truncated")] == [
        -13,
        1000,
        20_000,
        0,
    ]
    curve = pd.read_csv(tmp_path / "learning_curve.csv")
    assert curve["length"].sum() == 20_000 and curve["return"][:10].mean() < curve["return"][-10:].mean()
    assert load_agent(tmp_path).tables["state_values"][36] == pytest.approx(-(1 - 0.99**13) / 0.01, abs=0.01)


def test_exploration_does_not_spoil_traces(tmp_path):
    assert (
        train("td-lambda", env="CliffWalking-v1", steps=30_000, settings=QUICK, out=tmp_path)["mean_return"]
        == -13
    )


def test_averaging_the_last_values_takes_noise_out_of_them(monkeypatch):
    def noise():
        agents = [Agent("q-learning", 1, 1) for _ in range(12)]
        for seed, agent in enumerate(agents):
            training._learn(agent, PureNoise(), 3000, None, seed)
        return np.abs([agent.values for agent in agents]).mean()

    averaged = noise()
    monkeypatch.setattr(training, "AVERAGED_SHARE", 0)
    assert averaged < 0.75 * noise()


def test_the_seed_decides(tmp_path):
    values = []
    for seed in (1, 1, 2):
        train("q-learning", env="Blackjack-v1", seed=seed, steps=200, settings=QUICK, out=tmp_path)
        values.append(load_agent(tmp_path).values)
    assert (values[0] == values[1]).all() and (values[0] != values[2]).any()


def test_options_come_from_the_flags_and_then_the_config(cli, tmp_path):
    (tmp_path / "corridor.txt").write_text("S..7", "utf-8")
    lines = [
        'maze = "corridor.txt"',
        "steps = 10",
        "discount = 0.5",
        "epsilon = 0.05",
        "evaluation_episodes = 5",
    ]
    (tmp_path / "run.toml").write_text("\n".join(lines), "utf-8")
    cli(
        "train",
        "planner",
        "--config",
        tmp_path / "run.toml",
        "--steps",
        500,
        "--set",
        "Discount=0.8",
        "--out",
        tmp_path,
    )
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    assert (summary["mean_return"], summary["steps"], summary["episodes"]) == (7, 500, 5)
    assert [summary["settings"][key] for key in ("discount", "epsilon", "final_epsilon")] == [0.8, 0.05, None]


def test_time_and_episode_limits_end_a_run(tmp_path):
    settings = QUICK | {"max_episode_steps": 5}
    summary = train("q-learning", env="CliffWalking-v1", minutes=0.001, settings=settings, out=tmp_path)
    assert summary["truncated"] == 1 and summary["steps"] % 5 == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["planner", "--env", "CartPole-v1"], "need discrete states and actions"),
        (["planner", "--env", "FrozenLak-v1"], "Did you mean: `FrozenLake`"),
        (["planner"], "Give --env"),
        (["dynaq", "--env", "FrozenLake-v1"], "did you mean 'dyna-q'"),
        (["sarsa", "--env", "FrozenLake-v1", "--set", "replays=5"], "Unknown parameter 'replays'"),
        (["sarsa", "--env", "FrozenLake-v1", "--steps", "0"], "--steps is 0"),
        (["sarsa", "--env", "FrozenLake-v1", "--minutes", "nan"], "--minutes is nan"),
        (["sarsa", "--env", "FrozenLake-v1", "--maze", "maze.txt"], "give one of the two"),
    ],
)
def test_refusals_write_nothing(cli, tmp_path, arguments, message):
    assert message in cli("train", *arguments, "--out", tmp_path / "out").refusal
    assert not (tmp_path / "out").exists()


def test_the_help_names_every_agent():
    assert AGENTS.replace(" or ", ", ").split(", ") == [*LEARNERS, *NEURAL_AGENTS]


@pytest.mark.parametrize("name", LEARNERS)
def test_a_loaded_agent_goes_on_as_the_saved_one_does(name, tmp_path):
    task = random_task(6, 2, 1.0, np.random.default_rng(0))
    (agent,) = population(name, task, 1)
    play([agent], task, steps=100)
    save_agent(agent, tmp_path / "saved.npz")
    loaded = load_agent(tmp_path / "saved.npz")
    play([agent, loaded], task, steps=100)
    assert_array_equal(loaded.values, agent.values)


def test_newer_and_damaged_checkpoints_are_refused(tmp_path):
    np.savez(tmp_path / "agent.npz", header=json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*upgrade"):
        load_agent(tmp_path)
    (tmp_path / "agent.npz").write_bytes(b"PK half a file")
    with pytest.raises(InputError, match="is damaged"):
        load_agent(tmp_path)


OWN = """
import numpy as np
import cogmaps


class Replayer(cogmaps.StepLearner):
    '''Q-learning that repeats one remembered step, drawn at random, after each real one.'''

    parameters = (cogmaps.Parameter("rate", 0, 1, default=1), cogmaps.Parameter("discount", 0, 1))

    def init(self, n_states, n_actions, params):
        return np.zeros((n_states, n_actions)), np.zeros((5000, 5)), 0

    def update(self, belief, step, params, situation):
        q, memory, count = belief
        move = [step.state, step.action, step.reward, step.next_state, step.terminated]
        memory[count % 5000] = np.array(move)
        for row in (count % 5000, situation.rng.integers(0, min(count + 1, 5000))):
            state, action, reward, target, ends = memory[row]
            future = params["discount"] * (1 - ends) * q[int(target)].max()
            q[int(state), int(action)] += params["rate"] * (reward + future - q[int(state), int(action)])
        return q, memory, count + 1

    def predict(self, belief, state, params):
        return belief[0][state]
"""


def test_a_users_learner_that_samples_is_trained_simulated_and_sent_through_paradigms(cli, tmp_path):
    (tmp_path / "own.py").write_text(OWN, "utf-8")
    own, out = f"{tmp_path / 'own.py'}:Replayer", tmp_path / "out"
    outcome = cli(
        "train", own, "--env", "CliffWalking-v1", "--steps", 10_000, "--set", "discount=1", "--out", out
    )
    assert outcome.out == "mean_return -13\n" and "in Python" not in outcome.err
    with pytest.raises(InputError, match="your own Replayer"):
        load_agent(out)
    agent = load_agent(out, own)
    assert (agent.tables["state_values"][36], agent.beliefs[2]) == (-13, 10_000)

    settings = ("--set", "subjects=2", "--set", "Replayer.discount=1")
    assert (
        cli(
            "paradigm", "devaluation", "--agents", f"planner,{own}", *settings, "--out", tmp_path / "p"
        ).status
        == 0
    )
    values = pd.read_csv(tmp_path / "p" / "results.csv").query("when == 'after' and state == 'S1'")
    assert dict(zip(values["agent"], values["V"], strict=True)) == {"planner": 3, "Replayer": 4}
    assert (
        "takes no learner of your own" in cli("paradigm", "blocking", "--agents", own, "--out", out).refusal
    )

    design = {"task": "maze", "participants": 1, "rounds": 6}
    table = cogmaps.simulate(own, **design)
    assert table.equals(cogmaps.simulate(own, **design))
    with pytest.raises(InputError, match="Replayer samples internally"):
        cogmaps.fit(table, own)


FIRST_FORMAT = Path(__file__).with_name("results") / "format_1" / "agents"


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in ("linear-rl", "need-gain-replay")])
def test_a_checkpoint_of_format_1_holds_what_it_held(name):
    """`tables.npz` has what version 0.1.0 showed of each agent, and then after one more step."""
    agent, expected = load_agent(FIRST_FORMAT / f"{name}.npz"), np.load(FIRST_FORMAT / "tables.npz")
    assert agent.steps == 60
    for when in ("saved", "later"):
        tables = agent.tables
        keys = [key for key in expected if key.startswith(f"{name} {when} ")]
        assert len(keys) >= 2
        for key in keys:
            table = tables[key.split()[-1]]
            assert_allclose(table.toarray() if hasattr(table, "toarray") else table, expected[key], atol=1e-9)
        agent.observe(0, 1, 0.5, 2, next_action=0)


@pytest.mark.parametrize("name", ["planner", "hybrid"])
def test_a_checkpoint_of_format_2_goes_on_as_it_would_have(tmp_path, name):
    """It differs in that a plan's notes lack their last entry."""
    agent, path = load_agent(FIRST_FORMAT / f"{name}.npz"), tmp_path / "agent.npz"
    save_agent(agent, path)
    saved = dict(np.load(path))
    (notes,) = (key for key in saved if key.endswith(".notes"))
    header = json.dumps(json.loads(saved["header"].item()) | {"format_version": 2})
    np.savez(tmp_path / "older.npz", **saved | {"header": header, notes: saved[notes][:3]})
    save_agent(load_agent(tmp_path / "older.npz"), path)
    with np.load(path) as again:
        for key, array in saved.items():
            np.testing.assert_array_equal(again[key], array)
