"""Exploring in rounds, on a task whose observations are measurements."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogmaps.neural.training_run import TrainingRun
from cogmaps.neural.world_model.curiosity import bonus_at, find_landmarks
from cogmaps.neural.world_model.settings import settings_for
from cogmaps.neural.world_model.training import Training
from cogmaps.neural.world_model.vision import standardising_vision
from cogmaps.training import train
from tests.neural.toys import CORRIDOR, Corridor

SMALL = {"persistence": 0, "memory_units": 8, "mixtures": 1, "learning_rate": 0.02, "population": 8}
ROUNDS = SMALL | {"rounds": 3, "memory_updates": 250, "generations": 8}
STEPS = 1560


def training(path, changes):
    settings = settings_for(CORRIDOR, changes, is_timed=False)
    make_env = partial(settings.make_env, CORRIDOR)
    return Training(TrainingRun(path, {"seed": 0}, make_env().interface), make_env, settings)


def test_rounds_find_the_food_that_random_play_misses(tmp_path):
    summary = train("world-model", env=CORRIDOR, out=tmp_path, steps=STEPS, settings=ROUNDS)
    assert summary["mean_return"] == 1
    first, _, last = summary["explorations"]
    assert first == {"steps": 520, "episodes": 20, "terminated": 0, "reward": 0} and last["reward"] > 0
    assert (summary["steps"], summary["updates"]) == (STEPS, {"memory": 750, "controller": 24})


def test_one_round_of_as_many_steps_finds_nothing_and_says_so(tmp_path, caplog):
    once = training(tmp_path / "once", SMALL | {"rounds": 1, "memory_updates": 0, "generations": 0})
    once.train(STEPS, None)
    assert once.explorations() == [{"steps": STEPS, "episodes": 60, "terminated": 0, "reward": 0}]
    assert "--set rounds=4" in caplog.text


def test_a_run_killed_in_its_second_exploration_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def killed_in_the_second_round(corridor, action):
        taken.append(action)
        if len(taken) == 140:
            raise KeyboardInterrupt
        return step(corridor, action)

    brief, taken, step = ROUNDS | {"memory_updates": 5, "generations": 2}, [], Corridor.step
    whole = training(tmp_path / "whole", brief)
    whole.train(312, None)
    monkeypatch.setattr(Corridor, "step", killed_in_the_second_round)
    monkeypatch.setattr(TrainingRun, "save_if_due", lambda run, snapshot: run.save(snapshot))
    with pytest.raises(KeyboardInterrupt):
        training(tmp_path / "killed", brief).train(312, None)
    resumed = training(tmp_path / "killed", brief)
    assert len(resumed.rounds) == 2 and 104 < resumed.learner.experience.n_steps < 140
    resumed.train(312, None)
    assert (resumed.explorations(), resumed.curve) == (whole.explorations(), whole.curve)
    for part in ("controller", "vision"):
        np.testing.assert_equal(resumed.learner.networks[part], whole.learner.networks[part])


def test_every_round_gets_its_turn_in_a_time_budget(tmp_path):
    hurried = training(tmp_path / "hurried", ROUNDS)
    hurried.train(STEPS, minutes=1e-9)
    assert [own["episodes"] for own in hurried.explorations()] == [1, 1, 1]
    assert hurried.done == {"memory": 3, "controller": 3}


@given(st.lists(st.integers(0, 20), min_size=2, max_size=200))
def test_the_bonus_falls_with_the_logarithm_of_a_places_visits(places):
    codes = np.float32(np.divmod(places, 5)).T
    expected = 3 * (1 - np.log(np.bincount(places)[places]) / np.log(len(places)))
    assert bonus_at(find_landmarks(codes, curiosity=3), codes) == pytest.approx(expected, abs=1e-6)


def test_the_usual_change_leaves_out_the_jump_between_episodes():
    places = np.float32([[0], [2], [4], [100], [98]])
    vision = standardising_vision(places, has_step=np.array([True, True, False, True, False]))
    assert vision["usual_change"] * vision["sd"] == pytest.approx(2)
