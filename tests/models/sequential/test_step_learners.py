import numpy as np
import pytest

import cogmaps
from cogmaps.models.sequential.custom import StepLearner

SMALL = {"participants": 1, "rounds": 4, "trials": 25}


class MyQ(StepLearner):
    parameters = (cogmaps.Parameter("rate", 0, 1),)

    def init(self, n_states, n_actions, params):
        return np.zeros((n_states, n_actions))

    def update(self, belief, step, params):
        target, q = step.reward + (not step.terminated) * belief[step.next_state].max(), belief.copy()
        q[step.state, step.action] += params["rate"] * (target - q[step.state, step.action])
        return q

    def predict(self, belief, state, params):
        return belief[state]


class MyModelBased(MyQ):
    def predict(self, belief, state, params):
        best, common = belief[1:3].max(axis=1), params["transition_probability"]
        return belief[state] if state else common * best + (1 - common) * best[::-1]


def test_a_two_step_learner_simulates_scores_and_fits_like_its_built_in_twin():
    shared = {"task": "two-step", "participants": 1, "trials": 60}
    table = cogmaps.simulate(MyModelBased, {"rate": 0.42, "transition_probability": 0.8}, **shared)
    assert table.equals(cogmaps.simulate("model-based", {"transition_probability": 0.8}, **shared))
    results = cogmaps.fit(
        table, [MyModelBased, "model-based"], fix={"transition_probability": 0.8}, workers=1
    )
    assert results.fits["cv_nll"][0] == pytest.approx(results.fits["cv_nll"][1], abs=0.05)
    mine, ours = (cogmaps.score(like=results, model=model) for model in (MyModelBased, "model-based"))
    assert np.allclose(mine["reward_prediction_error1"], ours["reward_prediction_error1"], atol=0.02)


def test_a_class_that_takes_only_state_0_for_a_start_is_refused_where_there_are_more():
    class EitherStart(MyQ):
        def predict(self, belief, state, params):
            return belief[state] if 0 < state < 3 else belief[1:3, 0]

    design = {"task": "two-step", "variant": "kool2016", "participants": 1, "trials": 10}
    with pytest.raises(cogmaps.InputError, match="MyModelBased treats the start states 0 and 4 differently"):
        cogmaps.simulate(MyModelBased, **design)
    assert len(cogmaps.simulate(EitherStart, **design)) == 10


def test_a_maze_learner_simulates_and_scores_like_its_built_in_twin():
    mine, ours = (
        {"rate": 0.5, "inverse_temperature": 3},
        {"learning_rate": 0.5, "inverse_temperature": 3, "discount": 1},
    )
    design = {"task": "maze", "walls": "offered", "participants": 1, "rounds": 12}
    table = cogmaps.simulate(MyQ, mine, **design)
    assert table.equals(cogmaps.simulate("q-learning", ours, **design))
    scores = cogmaps.score(table, MyQ, mine), cogmaps.score(table, "q-learning", ours)
    assert scores[0]["value"].max() > 0
    for column in ("nll", "value", "reward_prediction_error"):
        assert np.allclose(scores[0][column], scores[1][column], atol=1e-12)


def test_a_maze_learner_can_join_a_mixture():
    table = cogmaps.simulate("planner", task="maze", **SMALL)
    fits = cogmaps.fit(table, [MyQ() + "planner", "planner"], fix={"rate": 0.5}, workers=1).fits
    assert fits["train_nll"][0] <= fits["train_nll"][1] + 1e-9
    assert 0 <= fits["my_q_weight"][0] <= 100


class WholeTable(MyQ):
    def predict(self, belief, state, params):
        return belief


class Sampling(MyQ):
    def predict(self, belief, state, params):
        return np.random.default_rng().random(2)


class NanAtZero(MyQ):
    def predict(self, belief, state, params):
        return belief[state] / params["rate"]


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (WholeTable, "shape \\(2,\\)"),
        (Sampling, "two answers"),
        (NanAtZero, "NaN"),
        (StepLearner, "define init"),
        (cogmaps.Learner, "subclass cogmaps.StepLearner"),
    ],
)
def test_faults_are_named(learner, message):
    cogmaps.check_model(MyModelBased)
    with pytest.raises(cogmaps.InputError, match=message):
        cogmaps.simulate(learner, task="two-step")
