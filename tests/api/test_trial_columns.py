"""Columns that users' classes read, and `split`, against plain loops."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import cogmaps
from cogmaps import InputError, Parameter
from cogmaps.api.planning import population_of

LAPSE = 0.00064
ARMS = {"options": pd.DataFrame({"choice": ["a", "b", "c"]}), "reward_range": (0, 1)}


class RateByStakes(cogmaps.Learner):
    columns = ("stakes",)
    parameters = (Parameter("high_rate", 0, 1), Parameter("low_rate", 0, 1))

    def init(self, space, params):
        return np.zeros(space.n_options)

    def update(self, mean, option, reward, space, params, trial):
        rates = (params["high_rate"], params["low_rate"])
        mean[option] += rates[trial["stakes"]] * (reward - mean[option])
        return mean

    def predict(self, mean, space, params):
        return mean


class Hint(cogmaps.Term):
    columns = ("hint",)

    def feature(self, history, space, params, trial):
        return (np.arange(space.n_options) == trial["hint"]) * 1.0


class Stretched(cogmaps.Kernel):
    columns = ("stretch",)

    def covariance(self, space, params, trial):
        return np.exp(-0.5 * (space.distances / trial["stretch"]) ** 2)


class StepsByLoad(cogmaps.StepLearner):
    columns = ("load",)
    parameters = (Parameter("rate", 0, 1),)

    def init(self, n_states, n_actions, params):
        return np.zeros((n_states, n_actions))

    def update(self, q, step, params, trial):
        target = step.reward + (0.0 if step.terminated else 0.9 * q[step.next_state].max())
        q[step.state, step.action] += params["rate"] / trial["load"] * (target - q[step.state, step.action])
        return q

    def predict(self, q, state, params):
        return q[state]


def made_up(people=2, trials=40, seed=0):
    rng, size = np.random.default_rng(seed), people * trials
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{n}" for n in range(people)], trials),
            "trial": np.tile(np.arange(trials), people),
            "choice": rng.choice(["a", "b", "c"], size),
            "reward": rng.random(size).round(2),
            "stakes": rng.choice(["low", "high"], size),
            "hint": rng.integers(3, size=size),
        }
    )


def plain_losses(table, rate, temperature, hint_weight=0.0):
    """A delta rule whose rate is that of the trial played, and whose temperature is the coming trial's."""
    losses = []
    for _, own in table.groupby("participant"):
        mean = np.full(3, 0.5)
        for number, row in enumerate(own.itertuples()):
            option = "abc".index(row.choice)
            logits = mean / temperature[row.stakes] + hint_weight * (np.arange(3) == row.hint)
            losses.append(-np.log((1 - LAPSE) * softmax(logits)[option] + LAPSE / 3) if number else np.nan)
            mean[option] += rate[row.stakes] * (row.reward - mean[option])
    return losses


RATES, SAME = {"high": 0.8, "low": 0.1}, {"high": 0.3, "low": 0.3}
SPLIT_RATES = {"learning_rate[high]": 0.8, "learning_rate[low]": 0.1}


@pytest.mark.parametrize("in_python", ["0", "1"])
def test_a_split_equals_a_class_that_reads_the_column_and_a_plain_loop(in_python, monkeypatch):
    monkeypatch.setenv("COGMAPS_PYTHON", in_python)
    table, expected = made_up(), plain_losses(made_up(), RATES, SAME)
    split = cogmaps.score(
        table, "rw", SPLIT_RATES | {"temperature": 0.3}, split={"learning_rate": "stakes"}, **ARMS
    )
    own = cogmaps.score(table, RateByStakes, {"high_rate": 0.8, "low_rate": 0.1, "temperature": 0.3}, **ARMS)
    np.testing.assert_allclose(split["nll"], expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(own["nll"], expected, rtol=0, atol=1e-9)


def test_weights_and_terms_see_the_coming_trial(caplog):
    caplog.set_level("INFO", "cogmaps")
    given = {"learning_rate": 0.3, "temperature[high]": 0.1, "temperature[low]": 2.0, "hint_weight": 1.5}
    scored = cogmaps.score(made_up(), "rw" + Hint(), given, split={"temperature": "Stakes"}, **ARMS)
    expected = plain_losses(made_up(), SAME, {"high": 0.1, "low": 2.0}, 1.5)
    np.testing.assert_allclose(scored["nll"], expected, rtol=0, atol=1e-9)
    assert "runs in Python" not in caplog.text


def test_a_split_recovers_planted_rates_and_its_folder_serves_every_verb(tmp_path):
    split, levels = {"learning_rate": "stakes"}, {"stakes": ["low", "high"]}
    planted = SPLIT_RATES | {"temperature": 0.1}
    table = cogmaps.simulate(
        "rw", planted, split=split, levels=levels, participants=12, rounds=20, noise_sd=0.3, **ARMS
    )
    assert table["stakes"].value_counts().tolist() == [2400, 2400]
    results = cogmaps.fit(table, "rw", split=split, out=tmp_path / "fit", workers=1)
    assert results.fits[list(SPLIT_RATES)].median().tolist() == pytest.approx([0.8, 0.1], abs=0.06)
    own = cogmaps.fit(table, RateByStakes, workers=1)
    np.testing.assert_allclose(own.fits["train_nll"], results.fits["train_nll"], atol=1e-3)
    assert "learning_rate[high]" in (tmp_path / "fit" / "report.html").read_text()
    scored = cogmaps.score(like=tmp_path / "fit")
    assert scored["nll"].sum() == pytest.approx(results.fits["train_nll"].sum())
    again = cogmaps.simulate(like=tmp_path / "fit", participants=1)
    assert again["stakes"].tolist() == table["stakes"][:400].tolist()
    found = cogmaps.recover(like=tmp_path / "fit", participants=5, workers=1).parameter_recovery
    assert found["parameter"].tolist() == [*SPLIT_RATES, "temperature"]

    only_low = table[table["stakes"] == "low"]  # its one label keeps the code that it was fitted with
    first = own.fits.iloc[0]
    rates = {"learning_rate": first["low_rate"], "temperature": first["temperature"]}
    mine = only_low["participant"] == first["participant"]
    expected = cogmaps.score(only_low[mine], "rw", rates)["nll"]
    np.testing.assert_allclose(cogmaps.score(only_low[mine], like=own)["nll"], expected, atol=1e-9)


def test_a_level_that_someone_never_met_is_neither_estimated_nor_counted():
    table = made_up(people=4)
    table.loc[table["participant"] == "p1", "stakes"] = "low"
    table.loc[39, "stakes"], table.loc[40, "choice"] = "high", None  # a missed trial meets no level
    results = cogmaps.fit(table, "rw", split={"learning_rate": "stakes"}, workers=1, **ARMS)
    fits = results.fits.set_index("participant")
    assert fits["learning_rate[high]"].isna().tolist() == [False, True, False, False]
    assert results.folds.query("participant == 'p1'")["learning_rate[high]"].isna().all()
    assert (fits["aic"] - 2 * fits["train_nll"]).tolist() == pytest.approx([6, 4, 6, 6])

    # In other trials they take everyone's median, whoever else is scored with them.
    later = made_up(people=4, seed=1).query("participant == 'p1'")
    rates = {"high": fits["learning_rate[high]"].median(), "low": fits.loc["p1", "learning_rate[low]"]}
    expected = plain_losses(later, rates, dict.fromkeys(rates, fits.loc["p1", "temperature"]))
    np.testing.assert_allclose(cogmaps.score(later, like=results)["nll"], expected, atol=1e-9)

    runs = cogmaps.recover(like=results, participants=8, workers=1).parameter_recovery
    assert runs.set_index("parameter")["n"][list(SPLIT_RATES)].tolist() == [6, 8]

    # A median in their place would make people look more alike than they are.
    low, high = fits["learning_rate[high]"].dropna().quantile([0.25, 0.75])
    spread = population_of(results, results.models[0], {}, {}).spread[0]
    assert spread == pytest.approx((high - low) / 1.349)

    tie = {"learning_rate[low]": "learning_rate[high]"}
    tied = cogmaps.fit(table, "rw", split={"learning_rate": "stakes"}, tie=tie, workers=1, **ARMS)
    assert tied.fits["learning_rate[high]"].notna().all()


def test_a_split_scale_shares_the_weights_that_it_multiplies():
    split, levels = {"inverse_temperature1": "load"}, {"load": [1, 2]}
    planted = {"inverse_temperature1[1]": 8, "inverse_temperature1[2]": 2}
    table = cogmaps.simulate("hybrid", planted, task="two-step", split=split, levels=levels, participants=1)
    shared = {"learning_rate1": 0.5, "learning_rate2": 0.4, "trace_decay": 0.6, "inverse_temperature2": 3}

    def losses(model_based_weight, perseveration, *betas, **more):
        given = shared | {"model_based_weight": model_based_weight, "perseveration": perseveration}
        names = list(planted) if more else ["inverse_temperature1"]
        return cogmaps.score(table, "hybrid", given | dict(zip(names, betas, strict=True)), **more)

    both = losses(0.3, 0.2, 8, 2, split=split)
    apart = [losses(0.3, 0.2, beta) for beta in (8, 2)]
    for column in ("nll", "value1"):
        np.testing.assert_allclose(both[column], np.where(table["load"] == 1, *(a[column] for a in apart)))

    gap = both["model_based_value1"] - both["model_free_value1"]
    assert gap.abs().max() > 0.05
    fitted = cogmaps.fit(table, "hybrid", split=split, fix=shared, workers=1).fits.iloc[0]
    start = fitted[["model_based_weight", "perseveration", *planted]].to_numpy(float)
    bounds = [(0, 1), (-5, 5), (0, 30), (0, 30)]
    polished = minimize(
        lambda x: losses(*x, split=split)["nll"].sum(), start, bounds=bounds, options={"maxfun": 25}
    )
    assert fitted["train_nll"] < polished.fun + 0.01


def test_a_kernel_and_a_length_scale_may_differ_by_participant_or_round():
    table = cogmaps.simulate("gp", participants=2, rounds=4, trials=8, grid=12)
    is_second = table["participant"] == "simulated-2"
    table["stretch"] = np.where(is_second, 3.0, 1.0 + table["round"] % 2)
    choosing = {"exploration_bonus": 0.3, "temperature": 0.1}
    apart = [cogmaps.score(table, "gp", choosing | {"length_scale": n})["nll"] for n in (1, 2, 3)]
    expected = np.choose(table["stretch"].astype(int) - 1, apart)
    np.testing.assert_allclose(cogmaps.score(table, Stretched, choosing)["nll"], expected, atol=1e-6)
    lengths, split = {f"length_scale[{n}]": n for n in (1, 2, 3)}, {"length_scale": "stretch"}
    np.testing.assert_allclose(cogmaps.score(table, "gp", choosing | lengths, split=split)["nll"], expected)

    fits = cogmaps.fit(table, "gp", split=split, workers=1).fits
    assert fits[list(lengths)].isna().to_numpy().tolist() == [[False, False, True], [True, True, False]]
    with pytest.raises(InputError, match=r"index 1: trial changes within a round"):
        cogmaps.fit(table, "gp", split={"length_scale": "trial"})


@pytest.mark.parametrize("logged", [True, False])
def test_a_round_that_begins_with_a_miss_keeps_its_own_level(logged):
    table = cogmaps.simulate("gp", participants=1, rounds=2, trials=6, grid=12)
    is_missed = (table["round"] == 2) & (table["trial"] == 1)
    table = table.assign(x=table["x"].mask(is_missed), stretch=table["round"].mask(is_missed & (not logged)))
    choosing = {"exploration_bonus": 0.3, "temperature": 0.1}
    apart = [cogmaps.score(table, "gp", choosing | {"length_scale": n})["nll"] for n in (1, 2)]
    given = choosing | {"length_scale[1]": 1, "length_scale[2]": 2}
    scored = cogmaps.score(table, "gp", given, split={"length_scale": "stretch"})
    np.testing.assert_allclose(scored["nll"], np.choose(table["round"] - 1, apart))


@pytest.mark.parametrize(
    ("model", "name"), [("dnn", "radius"), ("knn", "neighbours"), ("bmt", "prior_variance")]
)
def test_what_a_belief_is_built_on_cannot_change_within_a_round(model, name):
    table = made_up().assign(x=lambda rows: rows["hint"]).drop(columns="choice")
    with pytest.raises(InputError, match="stakes changes within a round"):
        cogmaps.fit(table, model, split={name: "stakes"}, grid=3, reward_range=(0, 1))


def test_a_split_trace_and_a_split_fading_weight_follow_each_steps_own_level(monkeypatch):
    monkeypatch.setenv("COGMAPS_PYTHON", "1")
    table = cogmaps.simulate("td-lambda", task="maze", participants=1, rounds=6, seed=1)
    table["load"] = np.where(np.arange(len(table)) % 3, "high", "low")
    shared = {"discount": 0.9, "learning_rate": 0.5, "inverse_temperature": 20}

    def scored(model, name, low, high, **others):
        given = shared | others | {f"{name}[low]": low, f"{name}[high]": high}
        return cogmaps.score(table, model, given, split={name: "load"})

    none, hardly = (scored("td-lambda", "trace_decay", low, 0.9)["nll"] for low in (0, 1e-12))
    np.testing.assert_allclose(none, hardly, atol=1e-9)
    steps = scored("hybrid", "weight_decay", 0, 0.5, transition_rate=0.5, model_based_weight=0.6)
    weight = 0.6 * np.exp(-0.5 * (table["load"] == "high") * pd.factorize(table["episode"])[0])
    mixed = weight * steps["model_based_value"] + (1 - weight) * steps["model_free_value"]
    np.testing.assert_allclose(steps["value"], mixed, atol=1e-12)


def test_a_simulation_meets_only_the_levels_that_have_an_estimate():
    table = made_up().assign(round=lambda rows: 1 + rows["trial"] // 20)
    results = cogmaps.fit(table, "rw", split={"learning_rate": "round"}, workers=1, **ARMS)
    with pytest.raises(InputError, match="has values only for 1, 2; drop --rounds"):
        cogmaps.simulate(like=results, rounds=3)

    steps = cogmaps.simulate("q-learning", task="maze", participants=1, rounds=2)
    steps["episode"] -= 1
    results = cogmaps.fit(steps, "q-learning", split={"inverse_temperature": "episode"}, workers=1)
    assert cogmaps.simulate(like=results)["episode"].unique().tolist() == [0, 1]


def test_a_step_learner_reads_columns_in_a_maze():
    split, levels = {"learning_rate": "load"}, {"load": [1, 4]}
    given = {"learning_rate[1]": 0.8, "learning_rate[4]": 0.2, "discount": 0.9, "inverse_temperature": 5}
    table = cogmaps.simulate(
        "q-learning",
        given,
        task="maze",
        split=split,
        levels=levels,
        participants=1,
        rounds=12,
        walls="offered",
    )
    assert (table.groupby("episode")["load"].nunique() == 1).all()
    assert table["reward"].any()
    own = cogmaps.score(table, StepsByLoad, {"rate": 0.8, "inverse_temperature": 5})
    np.testing.assert_allclose(own["nll"], cogmaps.score(table, "q-learning", given, split=split)["nll"])
    assert own["nll"].nunique() > 3


def test_conditions_that_take_turns_are_fitted_together():
    table = made_up().rename(columns={"stakes": "condition"})
    with pytest.raises(InputError, match=r"takes turns .* --split"):
        cogmaps.fit(table, "rw", **ARMS)
    fix = SPLIT_RATES | {"temperature": 0.3}
    fits = cogmaps.fit(table, "rw", split={"learning_rate": "condition"}, fix=fix, workers=1, **ARMS).fits
    assert fits["train_nll"].sum() == pytest.approx(np.nansum(plain_losses(made_up(), RATES, SAME)))


@pytest.mark.parametrize(
    ("cell", "split", "expected"),
    [
        ("", "learning_rate=stakes", "trials.csv, row 7, column stakes: an empty cell is a gap"),
        ("High", "learning_rate=stakes", "row 7, column stakes: 'High' is nearly 'high'"),
        ("low", "learning_rate=steaks", "no column 'steaks'"),
        ("low", "learning_rate=reward", "tells what is about to be predicted"),
        ("low", "learning_rate=trial", "2 to 8 levels"),
        ("low", "learning_rate=participant", "never changes within a participant"),
        ("low", "lerning_rate=stakes", "learning_rate"),
        ("low", "lapse=stakes", "cannot be split"),
    ],
)
def test_a_bad_column_gets_one_line(cli, tmp_path, cell, split, expected):
    table = made_up()
    table.loc[5, "stakes"] = cell
    table.to_csv(tmp_path / "trials.csv", index=False)
    options = ("--models", "rw", "--reward-range", 0, 1, "--split", split, "--out", tmp_path / "out")
    assert expected in cli("fit", tmp_path / "trials.csv", *options).refusal
