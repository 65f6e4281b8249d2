from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogmaps
from cogmaps.data.options import TableOptions
from cogmaps.errors import InputError
from cogmaps.experiments import Design, planned
from cogmaps.fitting.evolution import evolve
from cogmaps.fitting.individual import fit_run
from cogmaps.fitting.nested import special_cases
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.recipe import Recipe
from cogmaps.models.sequential.events import StepEvents, Structure, maze_run
from cogmaps.models.sequential.maze_models import maze_model
from cogmaps.tasks.classic_mazes import glascher_task
from tests.models.sequential import reference

SHAPE = (7, 3)
RATES = st.sampled_from([0.0, 0.05, 0.4, 1.0])


def played(name="planner", rounds=12, seed=0, trials=40, **options):
    experiment = planned(TableOptions(task="maze", **options), Design(rounds, trials))
    model, rng = experiment.model(Recipe.of(name)), np.random.default_rng(seed)
    return experiment.stage(0, rng).play(model, model.slot_values({}), rng)


def unruly_run(seed, n_steps=120):
    """Noisy moves, rewards of both signs, forced steps, cut-off episodes and actions that come and go."""
    rng, steps = np.random.default_rng(seed), StepEvents.blank(n_steps)
    available = rng.random((2, *SHAPE)) < 0.7
    available[:, :, 0], available[:, -1] = True, False
    usual, paid = rng.integers(SHAPE[0], size=SHAPE), rng.choice([0, 0, 1, -1 if seed % 2 else 2], SHAPE)
    state = layout = 0
    for row in range(n_steps):
        action = rng.choice(np.flatnonzero(available[layout, state]))
        target = usual[state, action] if rng.random() < 0.8 else rng.integers(SHAPE[0])
        is_over = target == SHAPE[0] - 1
        is_ended = is_over or rng.random() < 0.05 or row == n_steps - 1
        reward = paid[state, action] * rng.choice([1, 1, rng.random()])
        own = state, action, target, reward, is_over, is_ended, rng.random() < 0.9, layout
        for array, value in zip(steps.arrays().values(), own, strict=True):
            array[row] = value
        state, layout = (0, rng.integers(2)) if is_ended else (target, layout)
    return maze_run(steps, Structure(available, np.zeros((2, SHAPE[0])), has_loops=True))


def loss(name, run, **values):
    model = maze_model(name, run.events.structure)
    likelihood = Likelihood(model, run)
    likelihood.block_losses(model.slot_values({}))  # nothing may linger from an earlier point
    return likelihood.block_losses(model.slot_values(values)).sum()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0.0, 0.5, 0.95, 0.99]), RATES, RATES)
def test_likelihoods_equal_the_plain_references(seed, discount, rate, other):
    run, shared = unruly_run(seed), {"discount": discount, "learning_rate": rate, "inverse_temperature": 1.5}
    cases = {
        "q-learning": (reference.Cached(SHAPE, discount, rate), {}),
        "td-lambda": (reference.Cached(SHAPE, discount, rate, other), {"trace_decay": other}),
        "sarsa": (reference.Cached(SHAPE, discount, rate, other, on_policy=True), {"trace_decay": other}),
        "successor": (reference.Successor(SHAPE, discount, rate, rate), {}),
        "planner+episodic": (reference.EpisodicPlanner(SHAPE, discount, rate, rate), {}),
        "planner+reward-rate": (reference.Planner(SHAPE, discount, rate, other), {"reward_rate": other}),
    }
    for name, (learner, own) in cases.items():
        expected = reference.maze_loss(1.5 * reference.maze_values(learner, run.events), run.events)
        assert loss(name, run, **shared, **own) == pytest.approx(expected, abs=1e-9, rel=0), name


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), RATES, RATES, RATES, st.sampled_from([-0.7, 0.0, 0.6]))
def test_modifiers_equal_the_plain_references(seed, gain, other, decay, initial):
    run, shared = unruly_run(seed), {"discount": 0.9, "initial_value": initial}
    own = shared | {"gain_rate": gain, "loss_rate": other, "decay": decay, "trace_decay": 0.5}
    hopeful, planner = reference.Cached(SHAPE, 0.9, gain), reference.Planner(SHAPE, 0.9, gain, gain)
    hopeful.q += initial
    planner.r += initial
    cases = {
        "td-lambda+dual+decay+initial": (reference.Modified(SHAPE, False, **own), own),
        "q-learning+initial": (hopeful, shared | {"learning_rate": gain}),
        "planner+initial": (planner, shared | {"learning_rate": gain}),
    }
    for name, (learner, values) in cases.items():
        expected = reference.maze_loss(1.5 * reference.maze_values(learner, run.events), run.events)
        assert loss(name, run, **values, inverse_temperature=1.5) == pytest.approx(expected, abs=1e-9, rel=0)


def test_a_plan_stays_exact_in_a_slippery_field_where_its_actions_form_loops():
    rng, steps, side = np.random.default_rng(0), StepEvents.blank(600), 5
    shape, place = (side * side, 4), np.zeros(2, int)
    for row in range(600):
        action = rng.choice(4, p=[0.35, 0.35, 0.15, 0.15])
        move = [(0, 1), (1, 0), (0, -1), (-1, 0)][(action + rng.choice([0, 0, 0, 1, -1])) % 4]
        target = (place + move).clip(0, side - 1)
        is_over = (target == side - 1).all()
        own = place @ (side, 1), action, target @ (side, 1), is_over - 0.02, is_over, is_over, True, 0
        for array, value in zip(steps.arrays().values(), own, strict=True):
            array[row] = value
        place = target * ~is_over
    run = maze_run(steps, Structure.plain(*shape))
    for name, plain in (("planner", reference.Planner), ("planner+episodic", reference.EpisodicPlanner)):
        values = reference.maze_values(plain(shape, 0.99, 0.6, 0.6), run.events)
        expected = reference.maze_loss(9 * values, run.events)
        found = loss(name, run, discount=0.99, learning_rate=0.6, inverse_temperature=9)
        assert found == pytest.approx(expected, abs=1e-8, rel=0)


def test_a_planner_plans_with_the_discount_of_the_step_in_hand(monkeypatch):
    table = cogmaps.simulate("planner", task="maze", participants=1, rounds=8, trials=40)
    table["load"] = np.where(table["episode"] % 2, "high", "low")
    monkeypatch.setenv("COGMAPS_PYTHON", "1")
    discounts, shared = {"high": 0.6, "low": 0.9}, {"learning_rate": 0.5, "inverse_temperature": 9}
    split = {f"discount[{level}]": value for level, value in discounts.items()}
    found = cogmaps.score(table, "planner", shared | split, split={"discount": "load"})
    for level, discount in discounts.items():
        alone = cogmaps.score(table, "planner", shared | {"discount": discount})
        is_its = (table["load"] == level).to_numpy()
        np.testing.assert_allclose(found["nll"][is_its], alone["nll"][is_its], atol=1e-9)


def test_modifiers_reach_sarsa_alone_and_in_the_hybrid(monkeypatch):
    monkeypatch.setenv("COGMAPS_PYTHON", "1")  # the same rule is compiled above
    run, shared = unruly_run(3), {"discount": 0.9, "initial_value": 0.4}
    own = shared | {"gain_rate": 0.6, "loss_rate": 0.2, "decay": 0.05, "trace_decay": 0.5}
    planner = reference.Planner(SHAPE, 0.9, 0.5, 0.5)
    planner.r += 0.4
    cached = reference.maze_values(reference.Modified(SHAPE, True, **own), run.events)
    mixed = 0.63 * reference.maze_values(planner, run.events) + 0.37 * cached
    for name, values, more in (("sarsa", cached, {}), ("hybrid", mixed, {"weight_decay": 0})):
        found = loss(f"{name}+dual+decay+initial", run, **own, **more, inverse_temperature=2)
        assert found == pytest.approx(reference.maze_loss(2 * values, run.events), abs=1e-9, rel=0)


@pytest.mark.parametrize("name", ["q-learning+dual+decay+kernel", "successor+q-learning+decay+dual+repeat"])
def test_special_cases_predict_what_the_larger_model_does(name):
    run = unruly_run(4)
    model = maze_model(name, run.events.structure)
    assert len(special_cases(model)) >= 3
    for case in special_cases(model):
        low, high = np.array([(p.to_search(p.low), p.to_search(p.high)) for p in case.model.free]).T
        points = case.model.points_at(np.random.default_rng(0).uniform(low, (low + high) / 2, (2, len(low))))
        found = Likelihood(model, run).block_losses(case.embed(points))
        assert np.allclose(found, Likelihood(case.model, run).block_losses(points), rtol=1e-12)


def test_a_mixture_adds_its_learners_weighted_values_and_terms():
    run = unruly_run(1)
    events = run.events
    repeat = np.eye(SHAPE[1])[np.roll(events.action, 1)] * ~np.roll(events.ended, 1)[:, None]
    logits = (
        2 * reference.maze_values(reference.Successor(SHAPE, 0.8, 0.3, 0.7), events)
        + 3 * reference.maze_values(reference.Cached(SHAPE, 0.8, 0.6), events)
        - 0.5 * repeat
    )
    rates = {"successor_learning_rate": 0.3, "successor_reward_rate": 0.7, "q_learning_learning_rate": 0.6}
    weights = {"successor_weight": 2, "q_learning_weight": 3, "repeat_weight": -0.5}
    found = loss("successor+q-learning+repeat+reward-rate", run, discount=0.8, **rates, **weights)
    assert found == pytest.approx(reference.maze_loss(logits, events), abs=1e-9, rel=0)


@pytest.mark.parametrize("kind", ["tree", "told", "loops"])
def test_the_glascher_hybrid_equals_the_plain_reference(kind):
    run = unruly_run(2) if kind == "loops" else played("hybrid", 50, maze=glascher_task())
    if kind != "loops":
        run = maze_run(replace(run.events, free=np.arange(100) >= 40), run.events.structure)
    events, shape, discount = run.events, run.events.structure.shape, 0.9 if kind == "loops" else 1.0
    payoffs = [{"10": 0.4, "25": 1.0}.get(label, 0.0) for label in glascher_task().labels]
    planner = reference.Forward(shape, 0.3, np.array(payoffs) if kind == "told" else None)
    planned_values = reference.maze_values(
        reference.Planner(shape, 0.9, 0.3, 0.3) if kind == "loops" else planner, events
    )
    cached = reference.maze_values(reference.Cached(shape, discount, 0.2, on_policy=True), events)
    finished = events.ended & events.free
    weight = 0.63 * np.exp(-0.09 * (np.cumsum(finished) - finished))[:, None]
    expected = reference.maze_loss(5 * (weight * planned_values + (1 - weight) * cached), events)
    name = "hybrid+told" if kind == "told" else "hybrid"
    found = loss(name, run, transition_rate=0.3, learning_rate=0.2, inverse_temperature=5)
    assert found == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("name", ["q-learning", "successor", "planner"])
def test_optima_match_differential_evolution(name):
    run = played(name, 24)
    likelihood = Likelihood(maze_model(name, run.events.structure), run)
    rival = likelihood.block_losses(evolve(likelihood, None, np.random.default_rng(0), tol=1e-4)).sum()
    assert fit_run(run, [likelihood.model])[0].train_nll[0] < rival + 0.01


@pytest.mark.parametrize(
    ("name", "parts"), [("successor+q-learning", None), ("hybrid", ["planner", "sarsa"])]
)
def test_mixtures_never_fit_worse_than_their_parts(name, parts):
    run = played("successor")
    (whole,) = fit_run(run, [maze_model(name, run.events.structure)])
    for part in fit_run(run, [maze_model(part, run.events.structure) for part in parts or name.split("+")]):
        assert (whole.train_nll <= part.train_nll + 1e-9).all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sucessor", "successor"),
        ("planner+planner", "no part twice"),
        ("repeat", "must name a learner"),
        ("hybrid+planner", "cannot be part of a mixture"),
        ("q-learning+reward-rate", "needs one of successor"),
        ("forward", "without loops"),
        ("successor+dual", "needs one of q-learning"),
        ("wall-planner", "wall-planner needs a maze's drawing"),
    ],
)
def test_impossible_models_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        maze_model(name, unruly_run(0).events.structure)
