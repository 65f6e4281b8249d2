import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower, TTestPower

import cogmaps
from cogmaps import InputError
from cogmaps.api.models import one_model
from cogmaps.data.options import TableOptions
from cogmaps.experiments import Design, planned
from cogmaps.fitting.population import Population
from cogmaps.fitting.power import Association, Difference, summarise
from cogmaps.fitting.refits import Refit


@pytest.mark.parametrize("correlation", [None, 0.7])
def test_perfect_estimates_give_the_textbook_power_of_a_t_test(correlation):
    model = one_model(planned(TableOptions(), Design()), "rw", None)
    baseline, changed = (Population.of(model, {"temperature": median}, {}) for median in (0.05, 0.065))
    question, slot = (
        Difference(baseline, changed, "temperature", correlation, "t", 0.05),
        model.slots.index("temperature"),
    )
    size = question.pool_size(20)
    plays = (question.play(*divmod(job, question.n_plays), 0) for job in range(30 * size * question.n_plays))
    refits = [[Refit({"temperature": point[slot]})] for _, point, _ in plays]
    (row,) = summarise(
        question, [refits[k * len(refits) // 30 :][: len(refits) // 30] for k in range(30)], 20, 0
    )

    effect = np.log(1.3) / 0.5
    exact = (
        TTestIndPower().power(effect, 20, 0.05)
        if correlation is None
        else TTestPower().power(effect / np.sqrt(2 - 2 * correlation), 20, 0.05)
    )
    assert abs(row["power"] - exact) < 3 * row["power_se"] < 0.07
    assert abs(row["false_positive_rate"] - 0.05) < 3 * row["false_positive_se"] < 0.01


def test_perfect_estimates_give_the_textbook_power_of_a_correlation():
    """Cohen's (1988) table has 0.80 for a correlation of 0.3 among 84 people."""
    model = one_model(planned(TableOptions(), Design()), "rw", None)
    people = Population.of(model, {}, {"temperature": np.sqrt(1 - 0.3**2) / 2})
    question, slot = (
        Association(people, "temperature", 0.3 / 2, "t", 0.05, 0),
        model.slots.index("temperature"),
    )
    refits = [[Refit({"temperature": question.play(job, 0, 0)[1][slot]})] for job in range(20 * 900)]
    (row,) = summarise(question, [refits[start : start + 900] for start in range(0, len(refits), 900)], 84, 0)
    assert abs(row["power"] - 0.8) < 3 * row["power_se"] < 0.07
    assert abs(row["false_positive_rate"] - 0.05) < 3 * row["false_positive_se"] < 0.015


def test_a_slope_and_a_correlation_of_the_same_size_have_the_same_power(tmp_path):
    options = {
        "participants": [8, 40],
        "pools": 5,
        "grid": 4,
        "rounds": 3,
        "noise_sd": 10,
        "fix": {"learning_rate": 0.5},
    }
    slope = {"temperature": 0.05 * np.expm1(0.3)}
    by_slope = cogmaps.power("rw", slope=slope, spreads={"temperature": 0.4}, **options).power
    found = cogmaps.power("rw", covariate={"temperature": 0.6}, out=tmp_path, **options)
    pd.testing.assert_frame_equal(found.power, by_slope, atol=0.002)
    assert found.power["power"][0] < 0.4 < 0.7 < found.power["power"][1]
    assert "a correlation of 0.6 between temperature and a covariate" in found.answer
    assert "Spearman" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "question",
    [
        {"difference": {"temperature": 0.3}},
        {"difference": {"temperature": 0.3}, "within": True},
        {"slope": {"temperature": 0.1}},
    ],
)
def test_the_hierarchical_test_finds_a_large_effect_and_seldom_none(question, tmp_path, short_chains):
    options = {
        "participants": 10,
        "studies": 5,
        "grid": 4,
        "rounds": 3,
        "noise_sd": 10,
        "fix": {"learning_rate": 0.5},
    }
    found = cogmaps.power(
        "rw", test="hierarchical", out=tmp_path, report="slope" in question, workers=1, **question, **options
    )
    assert found.power["power"].item() >= 0.8 > 0.4 >= found.power["false_positive_rate"].item()


@pytest.mark.parametrize("within", [False, True])
def test_with_no_effect_the_rate_is_nominal(within):
    found = cogmaps.power(
        "rw", difference={"learning_rate": 0}, participants=20, within=within, pools=5, grid=8, rounds=2
    )
    assert found.power[["power", "false_positive_rate"]].to_numpy() == pytest.approx(0.05, abs=0.02)


def test_power_grows_with_participants_and_rounds(cli, tmp_path):
    arguments = "--model rw --difference learning_rate=-0.2 --spread learning_rate=0.05 --grid 8 --pools 5"
    outcome = cli(
        "power", *arguments.split(), "--participants", "30, 6", "--rounds", "1,6", "--out", tmp_path
    )
    assert outcome.status == 0, outcome.err
    table = pd.read_csv(tmp_path / "power.csv").pivot(index="rounds", columns="participants", values="power")
    assert table.loc[1, 6] + 0.1 < min(table.loc[6, 6], table.loc[1, 30])
    assert table.loc[6, 30] > 0.8
    assert outcome.err.count("Design (bandit)") == 1
    assert "with 6 rounds of 20 trials, 30 participants a group are enough" in outcome.err
    assert "Mann-Whitney" in (tmp_path / "report.html").read_text("utf-8")


def test_telling_models_apart(tmp_path):
    found = cogmaps.power(
        "model-based,model-free",
        {"trace_decay": 0.9, "inverse_temperature1": 9},
        task="two-step",
        participants=[3, 26],
        trials=120,
        pools=5,
        out=tmp_path,
    )
    table = found.power.set_index(["participants", "model"])
    assert table.loc[3, "power"].max() == 0  # three people can never reach a pxp of 0.95
    assert table.loc[26, "power"].min() > 0.5 > 0.2 > table["false_positive_rate"].max()
    assert "exceedance" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"difference": None}, "Give --difference"),
        ({"models": "rw,gp"}, "about one model"),
        ({"difference": {"learning_rate": 0.9}}, "outside its bounds"),
        ({"difference": {"learning_rate": 0.1, "temperature": 0.1}}, "one parameter"),
        ({"participants": "10,many"}, "--participants takes a whole number"),
        ({"participants": 10**6}, "the limit is"),
        ({"correlation": 0.3}, "needs --within"),
        ({"share": 0.8}, "telling models apart"),
        ({"models": "rw,gp", "difference": None, "within": True}, "needs --difference"),
        ({"alpha": 5}, "--alpha must lie"),
        ({"test": "anova"}, "Unknown test"),
        ({"slope": {"temperature": 0.1}}, "another question than --difference"),
        ({"difference": None, "covariate": {"temperature": 2}}, "--covariate must lie"),
        ({"studies": 20}, "needs --test hierarchical"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        cogmaps.power(**{"models": "rw", "difference": {"temperature": 0.1}, **options})
