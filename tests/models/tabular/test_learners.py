"""The learners against plain dense versions of their equations, and against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from cogmaps.errors import InputError
from cogmaps.models.tabular import GREEDY, RANDOM, Agent, Choice, learner_named
from cogmaps.models.tabular.identification import identify
from cogmaps.models.tabular.successor_matrix import learn_successor_matrix, successor_matrix
from cogmaps.models.tabular.two_step import TwoStepAgent, TwoStepHybrid
from cogmaps.simulation.tabular import play, population, walk
from cogmaps.simulation.two_step_runs import play_two_step
from cogmaps.tasks.classic_mazes import arena, dyna_maze, glascher_task, two_turn_maze
from cogmaps.tasks.maze import Maze
from cogmaps.tasks.task import random_task

N, A = 4, 2
states, actions = st.integers(0, N - 1), st.integers(0, A - 1)
# state, action, reward, next state, next action, terminated, truncated
histories = st.lists(
    st.tuples(states, actions, st.integers(-2, 3), states, actions, st.booleans(), st.booleans()), max_size=40
)


def taught(history, name, **settings):
    agent = Agent(learner_named(name, **settings), N, A)
    errors = [agent.observe(s, a, r, s2, end, cut, next_action=a2) for s, a, r, s2, a2, end, cut in history]
    return agent, np.reshape(errors, (-1, 2))


@given(
    histories,
    st.sampled_from(["cut", "kept", "sarsa"]),
    st.sampled_from([0, 0.8]),
    st.sampled_from([0.3, None]),
)
def test_cached_values(history, name, trace_decay, rate):
    q, traces, visits, errors = np.zeros((N, A)), np.zeros((N, A)), np.zeros((N, A)), []
    for s, a, r, s2, a2, end, cut in history:
        errors.append(
            r + 0.9 * (not end) * (q[s2, a2] if name == "sarsa" and not cut else q[s2].max()) - q[s, a]
        )
        visits[s, a] += 1
        traces *= 0.9 * trace_decay * (name != "cut" or q[s, a] == q[s].max())
        traces[s] = np.eye(A)[a]
        q += (rate or np.maximum(visits, 1) ** -0.5) * errors[-1] * traces
        traces *= not (end or cut)
    name, own = (name, {}) if name == "sarsa" else ("q-learning", {"traces": name})
    agent, found = taught(history, name, discount=0.9, learning_rate=rate, trace_decay=trace_decay, **own)
    assert_allclose(agent.values, q, atol=1e-12)
    assert_allclose(found[:, 0], errors, atol=1e-12)
    assert np.isnan(found[:, 1]).all()


@given(histories)
def test_actor_critic(history):
    v, h = np.zeros(N), np.zeros((N, A))
    for s, a, r, s2, _, end, _ in history:
        error = r + 0.9 * (not end) * v[s2] - v[s]
        v[s] += 0.1 * error
        h[s] += 0.5 * error * (np.eye(A)[a] - np.exp(h[s]) / np.exp(h[s]).sum())
    tables = taught(history, "actor-critic", discount=0.9, actor_rate=0.5)[0].tables
    assert_allclose(tables["values"], h, atol=1e-12)
    assert_allclose(tables["state_values"], v, atol=1e-12)


@given(histories)
def test_successor(history):
    h, w, one, errors = np.eye(N * A), np.zeros(N * A), np.eye(N * A), []
    for s, a, r, s2, following, end, cut in history:
        a2 = (h @ w).reshape(N, A)[s2].round(12).argmax() if cut else following
        error = one[s * A + a] + 0.9 * (not end) * h[s2 * A + a2] - h[s * A + a]
        errors.append([r + (error - one[s * A + a]) @ w, np.linalg.norm(error)])
        h[s * A + a] += 0.3 * error
        w[s * A + a] += 0.3 * (r - w[s * A + a])
    agent, found = taught(history, "successor", discount=0.9, learning_rate=0.3)
    assert_allclose(agent.tables["successors"], h, atol=1e-12)
    assert_allclose(agent.values.ravel(), h @ w, atol=1e-12)
    assert_allclose(found, np.reshape(errors, (-1, 2)), atol=1e-7)


@given(histories, st.sampled_from(["first", "none", "uniform"]), st.sampled_from(["action", "state"]))
def test_planner(history, prior, reward_model):
    settings = {"transition_rate": 0.3, "reward_rate": 0.5, "prior": prior, "reward_model": reward_model}
    agent = Agent(learner_named("planner", discount=0.8, replan_after=0, **settings), N, A, choice=GREEDY)
    t, by_pair, by_state = np.zeros((N, A, 2, N)), np.zeros((N, A)), np.zeros(N)
    t[:, :, 0], met = (prior == "uniform") / N, set()
    for s, a, r, s2, _, end, _ in history:
        agent.observe(s, a, r, s2, end)
        agent.act(s2)
        is_new, is_new_state = (prior == "first" and each not in met for each in ((s, a), s2))
        met |= {(s, a), s2}
        t[s, a] *= 0 if is_new else 0.7
        t[s, a, int(end), s2] += 1 if is_new else 0.3
        by_pair[s, a] += (1 if is_new else 0.5) * (r - by_pair[s, a]) * (reward_model == "action")
        by_state[s2] += (1 if is_new_state else 0.5) * (r - by_state[s2]) * (reward_model == "state")
    q = np.zeros((N, A))
    for _ in range(150):
        q = by_pair + t.sum(axis=2) @ by_state + 0.8 * t[:, :, 0] @ q.max(axis=1)
    assert_allclose(agent.values, q, atol=1e-9)
    assert_allclose(agent.tables["transitions"].toarray(), t.sum(axis=2).reshape(-1, N), atol=1e-12)
    if history:  # the values that it acted on, for which it may have skipped planning
        assert_allclose(agent.beliefs.values[history[-1][3]], q[history[-1][3]], atol=1e-9)


@given(histories)
def test_hybrid_mixes_its_parts(history):
    (hybrid, errors), (planner, planned), (sarsa, cached) = (
        taught(history, name, discount=0.8, **own)
        for name, own in (("hybrid", {"model_based_weight": 0.3}), ("planner", {}), ("sarsa", {}))
    )
    assert_allclose(hybrid.values, 0.3 * planner.values + 0.7 * sarsa.values, atol=1e-12)
    assert_array_equal(errors, np.column_stack([cached[:, 0], planned[:, 1]]))


def test_the_hybrids_weight_decays_over_free_episodes_only():
    task = glascher_task().task
    (agent,) = population(learner_named("hybrid", model_based_weight=0.6, weight_decay=0.1), task, 1)
    play([agent], task, episodes=20, guide=task.random_policy)
    play([agent], task, episodes=5)
    tables, weight = agent.tables, 0.6 * np.exp(-0.5)
    assert_allclose(
        tables["values"][0], (weight * tables["planned_values"] + (1 - weight) * tables["cached_values"])[0]
    )


def test_dyna_without_replay_is_q_learning():
    task, choice = dyna_maze().task, Choice(epsilon=0.1)
    agents = [
        population(own, task, 1, choice=choice)[0]
        for own in (learner_named("dyna-q", replays=0), "q-learning")
    ]
    play(agents, task, episodes=5)
    assert_array_equal(agents[0].values, agents[1].values)


@pytest.mark.parametrize(
    "name", ["planner", "dyna-q", "prioritised-sweeping", "successor-dyna", "q-learning"]
)
def test_random_exploration_gives_the_optimal_value(name):
    maze = dyna_maze()
    rate = {} if name == "planner" else {"learning_rate": 1}
    (agent,) = population(learner_named(name, discount=0.95, **rate), maze.task, 1, choice=RANDOM)
    play([agent], maze.task, episodes=60)
    assert agent.tables["state_values"][maze.starts[0]] == pytest.approx(0.95**13)


def test_the_closed_form_agents_values_are_m_times_r():
    task = random_task(5, 2, 0.3, np.random.default_rng(0))
    (agent,) = population(learner_named("successor-closed-form", discount=0.9), task, 1)
    play([agent], task, steps=300)
    tables = agent.tables
    assert_allclose(
        tables["state_values"], tables["successors"] @ (tables["policy"] * tables["rewards"]).sum(1)
    )


def test_td_converges_on_the_successor_matrix():
    task = arena(5).task
    moves = play(
        population("q-learning", task, 1, choice=RANDOM), task, steps=50_000, max_steps=50_000, record=True
    )[0].moves
    exact = np.linalg.inv(np.eye(25) - 0.9 * task.transition_matrix().toarray())
    learned = learn_successor_matrix(moves["state"], moves["next_state"], 25, 0.9, 0.02)
    errors = [np.linalg.norm(matrix - exact) / np.linalg.norm(exact) for matrix in (learned, np.eye(25))]
    assert errors == [pytest.approx(0.06, abs=0.02), pytest.approx(0.80, abs=0.01)]
    assert_allclose(successor_matrix(task.transition_matrix(), 0.9, [3, 7]), exact[:, [3, 7]])


def test_identification_counts_and_needs_no_reward():
    task = random_task(4, 2, 0.3, np.random.default_rng(0))
    moves = play(population("q-learning", task, 1, choice=RANDOM), task, steps=500, record=True)[0].moves
    counts = np.zeros((4, 2, 4))
    np.add.at(counts, (moves["state"], moves["action"], moves["next_state"]), 1)
    found = identify(moves, 4, 2)
    assert_allclose(found.sa_s, counts / counts.sum(2, keepdims=True), atol=1e-12)
    assert_allclose(found.s_s, counts.sum(1) / counts.sum((1, 2))[:, None], atol=1e-12)
    assert_allclose(found.s_r, np.bincount(moves["state"], moves["reward"]) / counts.sum((1, 2)))
    unpaid = moves.copy()
    unpaid["reward"] = 0
    for rate in (None, 0.02):
        with_reward, without = identify(moves, 4, 2, rate), identify(unpaid, 4, 2, rate)
        assert_array_equal(with_reward.sa_s, without.sa_s)
        assert_array_equal(with_reward.s_s, without.s_s)


def test_tree_search_follows_devaluation_on_every_seed():
    maze = two_turn_maze()
    for agent in population(
        learner_named("tree-search", discount=1, exploration=4, simulations=500), maze.task, 50, choice=GREEDY
    ):
        play([agent], maze.task, episodes=100, choice=RANDOM)
        before = agent.act(0)
        agent.place(maze.state("LR"), 1)
        assert (before, agent.act(0)) == (0, 1)


def test_search_stops_at_a_state_that_has_become_a_goal():
    maze = Maze.from_text("S..G")
    (agent,) = population("rollouts", maze.task, 1, choice=RANDOM)
    play([agent], maze.task, episodes=20)
    walk(agent, maze.with_goal((0, 1)).task, 0, [1])
    assert np.isfinite(agent.values[0]).all()


def test_a_plan_stays_exact_where_every_state_leads_to_every_other():
    """Elimination would fill a dense matrix here, so backing up takes over."""
    task = random_task(80, 2, 1.0, np.random.default_rng(0))
    agent = Agent(learner_named("planner", discount=0.8, replan_after=0, transition_rate=0.3), 80, 2)
    agent.know(task)
    for state, reward in enumerate((3, -3, 0, 1)):
        agent.act(state)
        agent.observe(state, state % 2, reward, 7, False)
    mended, tables, q = agent.beliefs.worth.copy(), agent.tables, np.zeros((80, 2))
    for _ in range(150):
        q = tables["rewards"] + 0.8 * (tables["transitions"] @ q.max(axis=1)).reshape(80, 2)
    assert_allclose(mended, q.max(axis=1), atol=1e-10)


def test_a_planner_finds_a_goal_whose_value_is_tiny():
    maze = Maze.from_text("S" + "." * 998 + "G")
    (agent,) = population(learner_named("planner", discount=0.9), maze.task, 1, choice=GREEDY)
    agent.know(maze.task)
    assert play([agent], maze.task, episodes=1)[0].episodes["steps"] == 999


def test_a_100_by_100_maze_needs_no_dense_matrix():
    import tracemalloc

    maze = arena(100, divided=False).with_goal((99, 99))
    population("planner", dyna_maze().task, 1)[0].know(dyna_maze().task)  # compiling is not planning
    tracemalloc.start()
    (agent,) = population("planner", maze.task, 1)
    agent.know(maze.task)
    value, peak = agent.tables["state_values"][0], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(0.99**197)
    assert peak < 100e6  # one dense matrix over its states would be 800 MB
    with pytest.raises(InputError, match="use successor-closed-form or planner"):
        population("successor", maze.task, 1)


@pytest.mark.parametrize("choice", [Choice(epsilon=0.3), Choice(inverse_temperature=2, epsilon=0.1)])
def test_choices_follow_their_stated_probabilities(choice):
    agent = Agent("q-learning", 1, 4, choice=choice)
    agent.beliefs.values[0] = [1, 0, 5, 1]
    drawn = [agent.act(0, np.array([1, 1, 0, 1])) for _ in range(4000)]
    assert_allclose(np.bincount(drawn) / 4000, agent.probabilities[0], atol=0.025)
    assert 2 not in drawn


def test_the_two_step_hybrid_follows_its_equations_on_both_paths():
    own, rng = TwoStepHybrid(), np.random.default_rng(3)
    runs = play_two_step([own], 60, rng=rng)
    replay = np.random.default_rng(3)
    replay.uniform(size=4), replay.normal(size=59 * 4)  # the reward probabilities come first
    draws, agent, q1, q2, last = (
        replay.random((60, 4)),
        TwoStepAgent(own),
        np.zeros(2),
        np.zeros((2, 2)),
        None,
    )
    for draw, (a, s, b, r) in zip(draws, np.array(runs)[:, 0].T, strict=True):
        planned = np.array([[0.7, 0.3], [0.3, 0.7]]) @ q2.max(axis=1)
        first = np.exp(5.19 * (0.39 * planned + 0.61 * q1 + 0.11 * (np.arange(2) == last)))
        second = np.exp(3.69 * q2[s])
        chances = [agent.chance_of_one(), agent.chance_of_one(s)]
        assert chances == pytest.approx([first[1] / first.sum(), second[1] / second.sum()], abs=1e-12)
        assert (draw[[0, 2]] > np.subtract(1, chances)).tolist() == [a, b]
        errors = q2[s, b] - q1[a], r - q2[s, b]
        assert agent.observe(a, s, b, r) == pytest.approx((*errors, 0.3 if a == s else 0.7))
        q1[a] += 0.54 * (errors[0] + 0.57 * errors[1])
        q2[s, b] += 0.42 * errors[1]
        last = a


@pytest.mark.parametrize(
    "move", [(4, 0, 0, 0), (0, 2, 0, 0), (0, -1, 0, 0), (0, 0, 0, -1), (0, 0, np.nan, 0)]
)
def test_impossible_moves_are_refused(move):
    with pytest.raises(InputError):
        Agent("q-learning", N, A).observe(*move)
