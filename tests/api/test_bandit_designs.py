"""Offers, contexts and feedback on unchosen options, from the table to the report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import cogmaps
from cogmaps.analysis.frames import choice_table
from cogmaps.data.trials import TableOptions, read_trials
from cogmaps.errors import InputError
from cogmaps.experiments import observed
from cogmaps.fitting.individual import fit_run
from cogmaps.models.bandit import bandit_model
from cogmaps.models.likelihood import Likelihood

ARMS = pd.DataFrame({"choice": range(5), "size": [0.0, 1, 2, 4, 7]})
DESIGN = {"options": ARMS, "reward_range": (0, 1), "offered": "a,b,c", "feedback": "ra,rb,rc"}
SHARED = {"temperature": 0.3, "repeat_weight": 0.7, "forgetting": 0.2}
MODELS = {
    "rw+repeat+forget": {"learning_rate": 0.4, **SHARED},
    "gp+repeat+forget+noise": {"length_scale": 2, "exploration_bonus": 0.4, "noise_variance": 0.05, **SHARED},
}
LAPSE = 0.00064


def made_up_table(seed, n_trials=24, n_rounds=2):
    """Two or three on offer, in two contexts, with rewards withheld and trials missed here and there."""
    rng, rows = np.random.default_rng(seed), []
    for round_, trial in np.ndindex(n_rounds, n_trials):
        offered, rewards = rng.permutation(5)[:3].astype(float), rng.random(3)
        offered[2], rewards[rng.random(3) < 0.2] = rng.choice([offered[2], np.nan]), np.nan
        place = rng.integers(2)
        choice = np.nan if rng.random() < 0.1 else offered[place]
        rows.append(
            ("p", round_, trial, rng.choice(["red", "blue"]), choice, rewards[place], *offered, *rewards)
        )
    names = ["participant", "round", "trial", "context", "choice", "reward", *"abc", "ra", "rb", "rc"]
    return pd.DataFrame(rows, columns=names)


def plain_losses(table, model):
    """In the order of time, with a belief for each context. The Gaussian process is a full Kalman filter."""
    p, is_gp, beliefs, losses = MODELS[model], model.startswith("gp"), {}, []
    prior, kept = np.exp(-np.square(ARMS[["size"]].to_numpy() - ARMS["size"].to_numpy()) / 8), 0.8
    for row in table.itertuples():
        fresh = np.zeros(5), prior, -1, False
        mean, covariance, last, has_observed = beliefs.get((row.round, row.context), fresh)
        losses.append(np.nan)
        if np.isnan(row.choice):
            continue
        shown = {int(o): r for o, r in [(row.a, row.ra), (row.b, row.rb), (row.c, row.rc)] if not np.isnan(o)}
        values = mean + is_gp * 0.4 * np.sqrt(covariance.diagonal() + 0.05)
        logits = values / p["temperature"] + p["repeat_weight"] * (np.arange(5) == last)
        chance = softmax(logits[list(shown)])[list(shown).index(row.choice)]
        losses[-1] = -np.log((1 - LAPSE) * chance + LAPSE / len(shown)) if has_observed else np.nan
        for option, reward in shown.items():
            if not np.isnan(reward):
                gain = covariance[option] / (covariance[option, option] + 0.05)
                mean = mean + (gain if is_gp else 0.4 * np.eye(5)[option]) * (reward - 0.5 - mean[option])
                covariance = covariance - np.outer(gain, covariance[option])
        if not np.isnan(row.reward):
            mean, covariance, has_observed = kept * mean, kept**2 * covariance + (1 - kept**2) * prior, True
        beliefs[row.round, row.context] = mean, covariance, row.choice, has_observed
    return losses


@pytest.mark.parametrize("model", MODELS)
@given(seed=st.integers(0, 10_000))
def test_losses_equal_a_plain_version(model, seed):
    table = made_up_table(seed)
    scored = cogmaps.score(table.sample(frac=1, random_state=seed), model, MODELS[model], **DESIGN)
    np.testing.assert_allclose(scored["nll"].sort_index(), plain_losses(table, model), atol=1e-9)


@pytest.mark.parametrize(("model", "own"), [("dnn", {"radius": 0}), ("knn", {"neighbours": 0})])
def test_neighbours_forget_once_a_trial_however_many_rewards_are_shown(model, own, monkeypatch):
    """Without neighbours, they are the delta rule at a rate of 1."""
    monkeypatch.setenv("COGMAPS_PYTHON", "1")
    table = made_up_table(0)
    found, expected = (
        cogmaps.score(table, f"{name}+repeat+forget", SHARED | values, **DESIGN)["nll"]
        for name, values in ((model, own), ("rw", {"learning_rate": 1}))
    )
    np.testing.assert_allclose(found, expected)


class Counting(cogmaps.Learner):
    """It has no `update_unchosen`, and reads a column."""

    columns = ("trial",)

    def init(self, space, params):
        return np.zeros(space.n_options)

    def update(self, sums, option, reward, space, params, trial):
        sums[option] += trial["trial"]
        return sums

    def predict(self, sums, space, params):
        return sums


def test_a_users_update_learns_of_unchosen_options_and_cannot_read_their_rewards():
    table = pd.DataFrame(
        {"participant": "p", "trial": [1, 2, 3, 4], "context": [*"xyxx"], "choice": [*"aaab"]}
    )
    table = table.assign(reward=1, unchosen_reward=[0, 0, np.nan, 0])
    scored = cogmaps.score(table, Counting, {"temperature": 1}, reward_range=(0, 1))
    assert (scored["expected_reward"] - 0.5).tolist() == [0, 0, 1, 1]
    peeking = type("Peeking", (Counting,), {"columns": ("ra",)})
    with pytest.raises(InputError, match="tells what is about to be predicted"):
        cogmaps.score(made_up_table(0), peeking, {"temperature": 1}, **DESIGN)


def test_folds_are_stretches_of_real_time_and_the_search_finds_their_optima():
    trials = read_trials(made_up_table(1, 150, 1), TableOptions(**DESIGN))
    run, model = observed(trials).run(0), bandit_model("rw+repeat", trials.spaces, reward_range=(0, 1))
    in_time = run.events.in_time(run.block)
    assert (np.diff(in_time[in_time >= 0]) >= 0).all() and (np.diff(run.block[run.scored]) < 0).any()
    (found,), (evolved,) = (fit_run(run, [model], optimizer=name) for name in ("newton", "de"))
    assert (found.train_nll < evolved.train_nll + 0.01).all()


def test_simulated_choices_follow_the_likelihood_and_read_back_the_same():
    trials, rng = read_trials(made_up_table(2, 400), TableOptions(**DESIGN)), np.random.default_rng(0)
    experiment, (name, values) = observed(trials), next(iter(MODELS.items()))
    model = bandit_model(name, trials.spaces, reward_range=(0, 1))
    stage, point, surplus = experiment.stage(0, rng), model.slot_values(values | {"temperature": 0.1}), []
    for _ in range(20):
        run = stage.play(model, point, rng)
        chances = Likelihood(model, run).probabilities(point)[run.scored]
        surplus += [*(chances[np.arange(len(chances)), run.chosen[run.scored]] - np.square(chances).sum(1))]
    assert abs(np.mean(surplus)) < 3 * np.std(surplus) / len(surplus) ** 0.5
    table = experiment.table(experiment.keys, [stage.columns(run)])
    again = observed(read_trials(table)).run(0)
    assert table["context"].tolist() == trials.table["context"].tolist()
    for field in ("choice", "reward", "offered", "unchosen", "time"):
        np.testing.assert_allclose(getattr(again.events, field), getattr(run.events, field), atol=1e-9)


def test_a_planned_design_is_fitted_checked_and_simulated_again(cli, tmp_path):
    plan = "--arms 5 --offered 2 --feedback all --levels context=red,blue --win-lose --rounds 2 --trials 100"
    file, out = tmp_path / "trials.csv", tmp_path / "fit"
    settings = "--model rw --set learning_rate=0.2 --set temperature=0.15 --participants 12"
    assert cli("simulate", *plan.split(), *settings.split(), "--out", file).status == 0
    results = cogmaps.fit(file, "rw", out=out, workers=1)
    assert results.fits["learning_rate"].median() == pytest.approx(0.2, abs=0.04)
    np.testing.assert_allclose(results.fits["cv_nll"] / (1 - results.fits["r2"]), 196 * np.log(2))
    curves = results.tables["checks/curves"].query("trial <= 40").pivot_table("mean", "measure", "model")
    np.testing.assert_allclose(curves["rw"], curves["(people)"], atol=0.03)
    np.testing.assert_allclose(cogmaps.score(like=out)["nll"].sum(), results.fits["train_nll"].sum())
    again, real = cogmaps.simulate(like=out), pd.read_csv(file)
    assert again["offered_1"].astype(int).tolist() == real["offered_1"].tolist()
    assert again[["reward_1", "reward_2"]].isin([0, 1]).all(axis=None)

    listed = pd.read_csv(tmp_path / "trials.environments.csv").set_index(["environment", "choice"])
    pair = [real.join(listed, ["environment", name])["mean_reward"] for name in ("offered_1", "offered_2")]
    np.testing.assert_allclose(choice_table(results.trials)["chance"], np.mean(pair, axis=0))


def test_like_gives_each_context_its_own_payoffs():
    rng = np.random.default_rng(0)
    cue, key = rng.integers(2, size=(2, 600))
    reward = (rng.random(600) < np.where(cue == key, 0.9, 0.1)).astype(int)
    table = pd.DataFrame({"participant": np.arange(600) // 200, "cue": cue, "choice": key, "reward": reward})
    fitted = cogmaps.fit(table, "random", columns={"context": "cue"}, reward_range=(0, 1))
    again = cogmaps.simulate(like=fitted)
    paid = again["reward"].groupby(again["context"] == again["choice"]).mean()
    assert paid.tolist() == pytest.approx([0.1, 0.9], abs=0.07)


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({"offered": 2}, "give --arms N"),
        ({"arms": 3, "offered": 4}, "from 2 to 3"),
        ({"arms": 3, "offered": "round"}, "from 2 to 3"),
        ({"arms": 3, "offered": "left,choice"}, "its own name"),
        ({"arms": 3, "feedback": "a,b"}, "--feedback all"),
        ({"arms": 3, "means": "1,2"}, "--means is for 2"),
        ({"means": "1,x"}, "a number for each arm"),
        ({"means": "10,200"}, "within the rewards' range"),
        ({"arms": 2, "reverse_every": 20}, "never reverses"),
        ({"arms": 2, "win_lose": True, "noise_sd": 1}, "no other noise"),
        ({"grid": "50x50", "drift": 1, "trials": 500}, "the limit is"),
        ({"task": "two-step", "reverse_every": 5}, "does not apply"),
    ],
)
def test_a_plan_that_cannot_be_played_is_refused(plan, expected):
    with pytest.raises(InputError, match=expected):
        cogmaps.simulate(**plan)


OUTCOME, NET = "--column reward=outcome", "--column reward=gain --column loss=loss"


@pytest.mark.parametrize(
    ("name", "flags", "n_options"),
    [
        ("bandit2arm", f"{OUTCOME} --reward-range -1 1", 2),
        ("bandit4arm2", f"{OUTCOME} --reward-range 0 100", 4),
        ("bandit4arm", f"{NET} --reward-range -1 1", 4),
        ("igt", f"{NET} --reward-range -1150 100", 4),
        ("prl", f"{OUTCOME} --reward-range -1 1", 2),
        ("prl_multipleB", f"{OUTCOME} --column round=block --reward-range -25 25", 2),
        ("pst", "--column context=type --reward-range 0 1", 2),
    ],
)
def test_hbayesdms_files_fit_as_they_are(shared, cli, tmp_path, name, flags, n_options):
    file = shared / "datasets" / "hbayesdm_bandits" / f"{name}_exampleData.txt"
    common = "--column participant=subjID --models rw --no-report --workers 1"
    outcome = cli("fit", file, *f"{flags} {common}".split(), "--out", tmp_path)
    assert outcome.status == 0, outcome.err
    fits = pd.read_csv(tmp_path / "fits.csv")
    np.testing.assert_allclose(fits["cv_nll"] / (1 - fits["r2"]) / fits["n_choices"], np.log(n_options))


def test_pairs_on_offer_and_pairs_as_contexts_are_one_model(shared):
    folder, values = shared / "datasets" / "hbayesdm_bandits", {"learning_rate": 0.2, "temperature": 0.3}
    pairs = cogmaps.score(
        folder / "pst_pairs.csv", "rw", values, offered="option1,option2", reward_range=(0, 1)
    )
    columns = {"participant": "subjID", "context": "type"}
    cued = cogmaps.score(folder / "pst_exampleData.txt", "rw", values, columns=columns, reward_range=(0, 1))
    np.testing.assert_allclose(pairs["nll"].fillna(np.log(2)), cued["nll"].fillna(np.log(2)), atol=1e-12)


def test_new_roles_mean_nothing_in_a_folder_of_format_1(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "results/format_1/gains_and_losses", tmp_path / "old"
    )
    expected, file = cogmaps.score(like=folder)["nll"], folder / "fitted/trials.parquet"
    table = pd.read_parquet(file).assign(context=lambda rows: rows.index % 2, unchosen_reward=0, loss=50)
    table.to_parquet(file)
    for scored in (cogmaps.score(like=folder), cogmaps.score(table, like=folder)):
        np.testing.assert_array_equal(scored["nll"], expected)
