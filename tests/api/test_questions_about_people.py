"""Covariates, correlations, bounds and the words for them, on simulated people whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import cogmaps
from benchmarks.groups import CENTRE, SPREAD, planted_reliability, simulated_study
from cogmaps import InputError, Results

COUNT = 48
pytestmark = pytest.mark.usefixtures("short_chains")


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    ids = [f"simulated-{number}" for number in range(COUNT)]
    columns = {"Age (years)": rng.normal(40, 10, COUNT).round(), "score": rng.normal(size=COUNT)}
    return pd.DataFrame(
        {"participant": ids, **columns, "arm": ["on", "off"] * (COUNT // 2), "email": "private"}
    )


@pytest.fixture(scope="module")
def trials(people):
    """Temperature rises by 0.02 in z for each year, and people who are off learn more slowly."""
    latent = CENTRE + SPREAD * np.random.default_rng(1).standard_normal((COUNT, 1, 2))
    latent[:, 0, 0] -= 1.5 * (people["arm"] == "off")
    latent[:, 0, 1] += 0.02 * (people["Age (years)"] - 40)
    return simulated_study(0, latent, pd.DataFrame(), 40).drop(columns="condition")


def test_from_the_command_line_to_words_tables_and_draws(cli, trials, people, tmp_path):
    import arviz

    trials.to_csv(tmp_path / "trials.csv", index=False)
    people[::-1].to_csv(tmp_path / "people.csv", index=False)
    formulas = ["--formula", "`age (years)` + arm", "--formula", "temperature ~ score"]
    options = [
        "--models",
        "rw",
        "--grid",
        "4",
        "--reward-range",
        "0",
        "100",
        "--trust-rewards",
        "--people",
        tmp_path / "people.csv",
        *formulas,
        "--out",
        tmp_path / "fit",
    ]
    outcome = cli("fit", tmp_path / "trials.csv", *options)
    assert outcome.status == 0, outcome.err
    results, page = Results.read(tmp_path / "fit"), (tmp_path / "fit/report.html").read_text("utf-8")
    for words in (
        "on learn faster than off",
        "no evidence that temperature differs",
        "temperature rises with Age (years)",
        "5 tests",
    ):
        assert words in outcome.err and words in page[: page.index("<figure>")]

    effects = results.tables["group_effects"].set_index(["parameter", "term"])
    assert ("learning_rate", "score") not in effects.index
    for key, truth in {
        ("temperature", "Age (years)"): 0.02,
        ("learning_rate", "arm[on]"): 1.5,
        ("temperature", "score"): 0,
    }.items():
        assert effects["low"][key] < truth < effects["high"][key]
    assert effects["low"]["temperature", "Age (years)"] > 0.01
    assert results.fits["Age (years)"].tolist() == people["Age (years)"].tolist()
    assert results.fits["arm"].tolist() == people["arm"].tolist()
    assert not any(b"private" in path.read_bytes() for path in (tmp_path / "fit").rglob("*.*"))

    draws = (
        arviz.from_netcdf(tmp_path / "fit/draws/rw.nc")
        .posterior["effect"]
        .sel(effect_of="temperature, score")
    )
    row = effects.loc["temperature", "score"]
    assert float(draws.median()) == pytest.approx(row["estimate"])
    assert arviz.ess(draws.to_numpy()) == pytest.approx(row["ess"], rel=0.05)
    assert row["p"] == pytest.approx(2 * float(min((draws > 0).mean(), (draws < 0).mean())), abs=0.01)


def test_what_has_not_settled_is_no_finding(trials, people):
    results = cogmaps.fit(trials, "rw", people=people, group="arm", correlate=True, max_sweeps=50)
    effects = results.tables["group_effects"]
    is_doubtful = (effects["ess"] < 100) | (effects["r_hat"] > 1.05)
    assert is_doubtful.any() and effects["doubt"][is_doubtful].eq("not settled").all()
    assert effects["p"][is_doubtful].isna().all()
    assert "not settled for learning_rate" in repr(results) and "learn faster" not in repr(results)
    assert "raise --max-sweeps" in results.run["notes"][-1]


def test_no_finding_is_set_by_a_bound():
    """Half of these children lie below e^-5, where the bound once was."""
    temperature = np.exp(np.random.default_rng(0).normal(np.repeat([-5.3, -3], 12), 0.6))
    table = cogmaps.simulate(
        "rw", {"temperature": temperature, "learning_rate": 0.03}, rounds=4, grid=4, noise_sd=10
    )
    table["age"] = np.where(pd.factorize(table["participant"])[0] < 12, "children", "adults")
    cut, free = (
        cogmaps.fit(table, "rw", group="age", fix={"learning_rate": 0.03}, bounds=bounds)
        for bounds in ({"temperature": (np.exp(-5), np.exp(5))}, {})
    )
    assert cut.tables["group_means"]["doubt"].tolist() == ["", "not determined"]
    assert cut.tables["group_differences"]["p"].isna().all()
    assert cut.findings[0] == "Between groups (age): not determined for temperature, because of a bound."
    children = free.tables["group_means"].iloc[1]
    assert children["low"] < np.exp(np.log(temperature[:12]).mean()) < children["high"]
    assert "adults choose more randomly than children" in free.findings[0]


def test_reliability_is_recovered_where_separate_fits_understate_it():
    separate, row = planted_reliability(0, 60)
    assert separate < 0.6 < row["estimate"] and row["low"] < 0.8 < row["high"]
    assert (row["first"], row["second"], row["doubt"]) == ("temperature (1)", "temperature (2)", "")


def test_parameters_may_correlate():
    shared, own = np.split(np.random.default_rng(2).standard_normal((50, 1, 3)), [1], axis=2)
    latent = CENTRE + 2 * SPREAD * (np.sqrt(0.7) * shared * [1, -1] + np.sqrt(0.3) * own)
    results = cogmaps.fit(simulated_study(2, latent, pd.DataFrame(), 50), "rw", correlate=True)
    ((_, row),) = results.tables["group_correlations"].iterrows()
    assert row["low"] < -0.7 < row["high"] < 0
    assert "learning_rate correlates with temperature at -0." in results.findings[0]


def test_the_levels_of_a_split_parameter_are_compared():
    table = cogmaps.simulate("rw", {"temperature": 0.05}, participants=8, rounds=2, grid=4, noise_sd=10)
    is_noisy = (table["round"] == 2) & (table["trial"] % 3 == 0)
    table.loc[is_noisy, "x"] = np.random.default_rng(0).integers(4, size=is_noisy.sum())
    table["load"] = np.where(table["round"] == 2, "high", "low")
    results = cogmaps.fit(
        table, "rw", hierarchical=True, split={"temperature": "load"}, fix={"learning_rate": 0.5}
    )
    assert "people choose more randomly in high than in low" in results.findings[0]


def test_a_small_difference_between_levels_shows_among_people_who_differ_widely():
    own = 0.1 * np.exp(np.linspace(-1.2, 1.2, 12))
    rule = {"split": {"temperature": "load"}}
    values = {"learning_rate": 0.5, "temperature[high]": 1.4 * own, "temperature[low]": own}
    design = {"participants": 12, "arms": 4, "rounds": 10, "trials": 40, "noise_sd": 10}
    table = cogmaps.simulate("rw", values, levels={"load": ["low", "high"]}, **rule, **design)
    results = cogmaps.fit(table, "rw", hierarchical=True, fix={"learning_rate": 0.5}, **rule)
    # Unpaired, a difference of 0.34 among 12 people with an SD of 0.8 would have a p of about 0.3.
    assert results.tables["group_differences"]["p"].item() < 0.05


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"formula": "scor"}, "Unknown column 'scor'; did you mean 'score'"),
        ({"formula": "temprature ~ score"}, "did you mean 'temperature'"),
        ({"formula": "score + twice"}, "predictor twice follows from score"),
        ({"formula": "arm + is_on"}, "predictor is_on follows from arm"),
        ({"formula": "email"}, "same for everyone"),
        ({"formula": "gappy"}, "column gappy: an empty cell is no value"),
        ({"group": "score"}, 'give --formula "score"'),
        ({}, "Say which columns of --people"),
        ({"formula": "score", "max_sweeps": 3}, "--max-sweeps takes a whole number from 50"),
    ],
)
def test_refusals(trials, people, options, words):
    more = {
        "twice": 2 * people["score"] + 1,
        "is_on": 1 * (people["arm"] == "on"),
        "gappy": people["score"].shift(),
    }
    with pytest.raises(InputError, match=words):
        cogmaps.fit(trials, "rw", people=people.assign(**more), **options)
