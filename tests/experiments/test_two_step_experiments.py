import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import cogmaps
from cogmaps.analysis.two_step_checks import stay_regression
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.experiments import observed
from cogmaps.experiments.stays import BY_TRANSITION
from cogmaps.models.tabular.two_step import TwoStepAgent, TwoStepHybrid

TASK, STAY_CELLS = TableOptions(task="two-step"), BY_TRANSITION.cells
PUBLISHED = {
    "feherdasilva2020_twostep/magic_carpet.csv": ([0.8013, 0.4732, 0.4804, 0.8245], 4723),
    "feherdasilva2020_twostep/spaceship.csv": ([0.8538, 0.4357, 0.4190, 0.7992], 5208),
    "hbayesdm_twostep/ts_exampleData.txt": ([0.8592, 0.7404, 0.5891, 0.8034], 2163),
}


def stay_table(table):
    return observed(read_trials(table, TASK)).summaries()["stay"]


def test_a_small_loss_is_no_reward():
    rewards, choices = [3, -1, 0, -4, 5, 2], [0, 0, 1, 0, 1, 1]  # stay after a gain, and else switch
    table = pd.DataFrame({"participant": 1, "trial": range(6), "choice1": choices, "state": choices})
    trials = read_trials(
        table.assign(choice2=0, reward=rewards), TableOptions(task="two-step", reward_range=(-4, 5))
    )
    stay = observed(trials).summaries()["stay"].iloc[0]
    assert stay[["rewarded_common", "unrewarded_common", "n_unrewarded_common"]].tolist() == [1, 0, 3]


@pytest.mark.parametrize("file", PUBLISHED)
def test_stay_probabilities_of_published_data(shared, file):
    stay, (expected, n_pairs) = stay_table(shared / "datasets" / file), PUBLISHED[file]
    assert stay[list(STAY_CELLS)].mean().round(4).tolist() == expected
    assert stay.filter(regex="^n_").to_numpy().sum() == n_pairs


@pytest.mark.parametrize("file", list(PUBLISHED)[:2])
def test_people_plan_in_both_feher_da_silva_experiments(shared, file):
    results = cogmaps.fit(shared / "datasets" / file, task="two-step")
    by_model = results.comparison.set_index("model")
    assert by_model["mean_r2"]["model-based"] > by_model["mean_r2"]["model-free"] + 0.04
    assert by_model["n_best"]["model-free"] == 0
    for table, keys in ((results.fits, ["participant"]), (results.folds, ["participant", "fold"])):
        losses = table.pivot_table("train_nll", keys, "model")
        assert (losses["hybrid"] <= losses.min(axis=1) + 1e-9).all()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("model-free", [0.90, 0.89, 0.68, 0.68]),
        ("model-based", [0.75, 0.60, 0.60, 0.75]),
        ("hybrid", [0.84, 0.79, 0.61, 0.67]),
    ],
)
def test_simulation_gives_each_models_signature(name, expected):
    stay = stay_table(cogmaps.simulate(name, task="two-step", participants=300))
    assert stay[list(STAY_CELLS)].mean().tolist() == pytest.approx(expected, abs=0.02)


def test_the_regression_equals_a_numerical_logistic_fit():
    counts = np.array([[50, 9, 20, 17], [60, 20, 50, 21]])
    reward, common = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    design = np.column_stack([np.ones(4), reward, common, reward * common])

    def loss(beta):
        return ((counts[1] + 1) * np.logaddexp(0, design @ beta) - (counts[0] + 0.5) * (design @ beta)).sum()

    assert stay_regression(counts) == pytest.approx(minimize(loss, np.zeros(4)).x, abs=1e-4)
    assert np.isnan(stay_regression(counts * [1, 0, 1, 1])).all()


def test_scores_follow_the_agent_and_skip_incomplete_trials():
    table = cogmaps.simulate("hybrid", task="two-step", participants=1, trials=40).astype({"choice2": float})
    table.loc[[0, 17], "choice2"] = np.nan
    scores = cogmaps.score(table[::-1], "hybrid", TwoStepHybrid().as_dict())[::-1]
    assert scores.loc[scores["choice2"].isna(), "nll":].isna().all(axis=None)
    agent = TwoStepAgent()
    for row in scores.dropna(subset="choice2").itertuples():
        chance, cached = agent.chance_of_one(), agent.first[row.choice1]
        errors = agent.observe(row.choice1, row.state, row.choice2, row.reward)
        assert np.exp(-row.nll1) == pytest.approx(chance if row.choice1 else 1 - chance)
        found = row.reward_prediction_error1, row.reward_prediction_error2, row.state_prediction_error
        assert (*found, row.model_free_value1) == pytest.approx((*errors, cached))
        assert row.value1 == pytest.approx(0.39 * row.model_based_value1 + 0.61 * cached)


def test_the_transition_probability_sets_the_task_and_is_read_back_from_the_table(tmp_path):
    table = cogmaps.simulate("hybrid", {"transition_probability": 0.9}, task="two-step", participants=4)
    assert (table["choice1"] == table["state"]).mean() == pytest.approx(0.9, abs=0.03)
    told, usual = (cogmaps.fit(table, "model-based", fix={"transition_probability": p}) for p in (0.9, 0.7))
    untold = cogmaps.fit(table, "model-based", out=tmp_path, report=False)
    assert untold.fits.equals(told.fits) and "transition_probability is 0.9" in untold.run["notes"][-1]
    assert not told.run["notes"] and not usual.run["notes"]
    assert (usual.fits["inverse_temperature1"] > 1.5 * told.fits["inverse_temperature1"]).any()
    values = {"learning_rate2": 0.5, "inverse_temperature1": 3, "inverse_temperature2": 3, "perseveration": 0}
    for scores in (cogmaps.score(like=tmp_path), cogmaps.score(table, "model-based", values)):
        assert set(scores["state_prediction_error"].round(6)) == {0.1, 0.9}
    again = cogmaps.simulate(like=tmp_path)
    assert (again["choice1"] == again["state"]).mean() == pytest.approx(0.9, abs=0.03)


def test_conditions_with_their_own_transition_probabilities_are_not_given_one():
    tables = [
        cogmaps.simulate("hybrid", {"transition_probability": p}, task="two-step", participants=4).assign(
            condition=str(p)
        )
        for p in (0.7, 0.9)
    ]
    with pytest.raises(cogmaps.InputError, match=r"common in condition 0\.7.*--where"):
        cogmaps.fit(pd.concat(tables, ignore_index=True), "model-based", task="two-step")


def test_a_results_folder_serves_score_simulate_and_the_report(tmp_path):
    table = cogmaps.simulate("hybrid", task="two-step", participants=3, trials=80).query("trial != 30")
    unfinished = pd.DataFrame({"participant": ["simulated-9"], "trial": 1, "choice1": 0})
    pd.concat([table, unfinished]).to_csv(tmp_path / "trials.csv", index=False)
    out = tmp_path / "fit"
    cogmaps.fit(tmp_path / "trials.csv", task="two-step", tie={"learning_rate2": "learning_rate1"}, out=out)
    page = (out / "report.html").read_text("utf-8")
    assert all(
        title in page for title in ("Stay probabilities", "Reward by transition", "Model-based weight")
    )
    assert pd.read_csv(out / "stay.csv").filter(regex="^n_").sum(axis=1).tolist() == [77, 77, 77, 0]
    fits = pd.read_csv(out / "fits.csv").query("model == 'hybrid'").dropna(subset="train_nll")
    scored = cogmaps.score(like=out, model="hybrid").groupby("participant")["nll"].sum()
    assert scored[fits["participant"]].tolist() == pytest.approx(fits["train_nll"].tolist())
    assert cogmaps.simulate("hybrid", like=out)["trial"].tolist() == table["trial"].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rounds": 3}, "takes --trials"),
        ({"conventions": "wu2020"}, "bandits only"),
        ({"trials": 10**8}, "limit"),
    ],
)
def test_options_of_other_tasks_are_refused(options, message):
    with pytest.raises(cogmaps.InputError, match=message):
        cogmaps.simulate(task="two-step", **options)
