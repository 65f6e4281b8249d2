"""Folds that are solved and scored from a cubic, beside a search and a full pass for each."""

import numpy as np
import pytest

import cogmaps
from cogmaps.api.models import build_models
from cogmaps.data.trials import read_trials
from cogmaps.experiments import observed
from cogmaps.fitting import folds
from cogmaps.fitting.individual import fit_run
from cogmaps.fitting.search import driver, find_optima
from cogmaps.models.constraints import Constraints
from cogmaps.models.likelihood import Likelihood

N_ROUNDS = 60


def simulated(model="gp", values=None, seed=0):
    return cogmaps.simulate(model, values, participants=1, rounds=N_ROUNDS, trials=8, grid="4x4", seed=seed)


def bound(table, name, **constraints):
    experiment = observed(read_trials(table))
    (model,) = build_models(experiment, name, constraints=Constraints(**constraints))
    return Likelihood(model, experiment.run(0))


def plain_losses(likelihood, points):
    by_block = likelihood.block_losses(points)
    held_out = np.append(0, np.diag(by_block[1:]))
    return by_block.sum(axis=1) - held_out, held_out


@pytest.mark.parametrize(
    ("player", "name", "constraints"),
    [
        ("gp", "gp", {}),
        ("gp", "gp", {"bounds": {"exploration_bonus": (1, 5)}}),
        ("gp", "gp", {"priors": {"temperature": "lognormal(-1, 0.1)", "length_scale": "gamma(9, 0.1)"}}),
        ("gp", "gp+ard", {"tie": {"length_scale_x": "length_scale_y"}}),
        ("gp", "gp-shepard", {}),
        ("gp", "knn", {}),
        ("rw", "rw+forget", {}),
        ("random", "gp", {}),
        ("random", "rw", {}),
    ],
)
def test_each_fold_gets_the_optimum_and_the_losses_of_its_own_search(monkeypatch, player, name, constraints):
    likelihood = bound(simulated(player), name, **constraints)
    assert driver.has_many_folds(likelihood)
    (fit,), penalty = fit_run(likelihood.run, [likelihood.model]), likelihood.model.penalty
    train, test = plain_losses(likelihood, fit.points)
    np.testing.assert_allclose(fit.train_nll, train, atol=1e-4, rtol=0)
    np.testing.assert_allclose(fit.test_nll, test[1:], atol=1e-4, rtol=0)

    monkeypatch.setattr(driver, "has_many_folds", lambda _: False)
    searched = find_optima(likelihood)
    their_train, their_test = plain_losses(likelihood, searched)
    assert (train + penalty(fit.points) < their_train + penalty(searched) + 3e-3).all()
    assert player == "random" or test.sum() == pytest.approx(their_test.sum(), abs=0.1)


def test_most_folds_cost_no_pass_of_their_own(monkeypatch):
    likelihood, compute, settle = bound(simulated(), "gp"), folds._computed, driver.settle_folds
    computed, searched = [], []

    def counted(likelihood, points, rows):
        computed.extend(rows)
        return compute(likelihood, points, rows)

    def noted(likelihood, search):
        settle(likelihood, search)
        searched.extend(np.flatnonzero(search.is_open))

    monkeypatch.setattr(folds, "_computed", counted)
    monkeypatch.setattr(driver, "settle_folds", noted)
    fit_run(likelihood.run, [likelihood.model])
    assert len(searched) < N_ROUNDS / 10 and 0 < len(computed) < N_ROUNDS / 2


def test_a_held_out_round_does_not_move_its_folds_estimates():
    table = simulated()
    changed = table.copy()
    changed.loc[table["round"] == 4, ["x", "y", "reward"]] = simulated("random", seed=1)[["x", "y", "reward"]]
    before, after = (find_optima(bound(each, "gp")) for each in (table, changed))
    np.testing.assert_allclose(after[4], before[4], rtol=2e-3)
    assert not np.allclose(after[0], before[0], rtol=2e-2)


@pytest.mark.parametrize(("name", "moved"), [("gp", ["length_scale"]), ("knn", ["neighbours"])])
def test_points_that_the_cubic_misses_are_scored_in_full(name, moved):
    likelihood = bound(simulated(), name)
    points = find_optima(likelihood)
    points[1::7] *= np.where(np.isin(likelihood.model.slots, moved), 2, 1)
    found = folds.fold_losses(likelihood, points)
    np.testing.assert_allclose(found, plain_losses(likelihood, points), atol=1e-4, rtol=0)
