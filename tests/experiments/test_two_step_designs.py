import json

import numpy as np
import pandas as pd
import pytest

import cogmaps
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.data.two_step import OPTIONAL_ROLES, PAYOFFS
from cogmaps.experiments import observed
from cogmaps.results.migration import LATER_ROLES

KOOL = {"task": "two-step", "variant": "kool2016"}


def experiment_of(table, **options):
    return observed(read_trials(table, TableOptions(task="two-step", **options)))


def test_a_planned_kool_task_has_its_published_form():
    table = cogmaps.simulate(participants=40, **KOOL)
    assert list(table) == ["participant", "trial", "state1", "choice1", "state", "reward"]
    assert table["trial"].max() == 125 and table["choice1"].equals(table["state"])
    assert set(table["reward"]) == set(range(-4, 6)) and table["state1"].mean() == pytest.approx(
        0.5, abs=0.03
    )
    steps = table["reward"].diff()[(table["state"].diff() == 0) & table["reward"].shift().isin([0, 1])]
    assert steps.std() == pytest.approx(2, abs=0.2)
    steady = cogmaps.simulate(participants=2, drift=0, **KOOL)
    assert (steady.groupby(["participant", "state"])["reward"].nunique() == 1).all()


def test_stays_by_start_state_equal_a_count_by_hand_and_tell_the_models_apart():
    gains = {}
    for name in ("model-based", "model-free"):
        table = cogmaps.simulate(name, {"perseveration": 0}, participants=40, **KOOL).query("trial != 9")
        stay, before = observed(read_trials(table)).summaries()["stay"], table.shift()
        is_pair = table["trial"] == before["trial"] + 1
        kinds = [table["participant"], before["reward"] <= 0, before["state1"] != table["state1"]]
        by_hand = (table["state"] == before["state"])[is_pair].groupby(kinds).mean().groupby(level=[1, 2])
        means = stay.filter(regex="^(un)?rewarded").mean()
        assert means.tolist() == pytest.approx(by_hand.mean().tolist())
        gains[name] = [means[f"rewarded_{s}"] - means[f"unrewarded_{s}"] for s in ("same", "different")]
    assert gains["model-based"][1] == pytest.approx(gains["model-based"][0], abs=0.06)
    assert gains["model-free"][1] < gains["model-free"][0] - 0.1


def test_stakes_split_the_weight_from_plan_to_report(tmp_path):
    split, planted = (
        {"model_based_weight": "stakes"},
        {"model_based_weight[1]": 0.2, "model_based_weight[5]": 0.8},
    )
    table = cogmaps.simulate(
        "hybrid", planted, split=split, levels={"stakes": [1, 5]}, participants=30, trials=500, **KOOL
    )
    known = {"learning_rate1": 0.54, "learning_rate2": 0.42, "trace_decay": 0.57}
    results = cogmaps.fit(table, "hybrid", split=split, fix=known, workers=1, out=tmp_path)
    assert results.fits[list(planted)].mean().to_dict() == pytest.approx(planted, abs=0.12)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Reward by start" in page and "Model-based weight for stakes 5" in page
    scored = cogmaps.score(like=tmp_path).groupby("participant")["nll"].sum()
    assert scored[results.fits["participant"]].tolist() == pytest.approx(results.fits["train_nll"].tolist())
    again = cogmaps.simulate(like=tmp_path)
    assert again[["state1", "stakes"]].equals(table[["state1", "stakes"]]) and again["reward"].min() == -4


@pytest.fixture(scope="module")
def recorded():
    """Only the second option of the first state pays until trial 40, and then only the last of all."""
    table = cogmaps.simulate(task="two-step", participants=2, trials=80)
    paying = np.where(table["trial"] <= 40, 1, 3)
    chances = {name: 1.0 * (paying == option) for option, name in enumerate(PAYOFFS)}
    return table.assign(**chances, reward=1 * (2 * table["state"] + table["choice2"] == paying))


def test_like_plays_the_participants_own_probabilities_however_the_states_are_coded(recorded, tmp_path):
    names = {"p00": "B1prob", "p01": "B2prob", "p10": "A1prob", "p11": "A2prob"}
    swapped = recorded.assign(state=1 - recorded["state"]).rename(columns=names)
    cogmaps.fit(swapped, "model-based", transitions="swapped", out=tmp_path, report=False, workers=1)
    again = cogmaps.simulate(like=tmp_path)
    paying = np.where(again["trial"] <= 40, 1, 3)
    assert again["reward"].equals(1 * (2 * again["state"] + again["choice2"] == paying))


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda t: t.rename(columns={"p01": "p10", "p10": "p01"}), "better in another order"),
        (lambda t: t.assign(p01=100 * t["p01"]), "not all from 0 to 1"),
        (lambda t: t.drop(columns="p11"), "has no p11"),
        (lambda t: t.assign(p00="high"), "do not hold numbers"),
        (lambda t: t.assign(p00=t["p00"].mask(t.index == 5)), "In 1 of 2 runs those have gaps"),
    ],
)
def test_unsound_probabilities_are_not_used(change, note, recorded):
    experiment = experiment_of(change(recorded))
    assert note in experiment.simulation_notes[0]
    assert experiment.stage(0, np.random.default_rng(0)).payoffs is None


def test_like_pays_the_points_that_each_state_held():
    table = cogmaps.simulate(participants=1, trials=40, **KOOL)
    table = table.assign(p00=table["trial"] % 5, p10=-3.0)
    table["reward"] = table["p00"].where(table["state"] == 0, -3)
    again = cogmaps.simulate(like=cogmaps.fit(table, "model-based", workers=1))
    assert again["reward"].equals(table["p00"].where(again["state"] == 0, -3))


@pytest.mark.parametrize(
    "file", ["feherdasilva2020_twostep/spaceship.csv", "hbayesdm_twostep/ts_exampleData.txt"]
)
def test_published_probabilities_are_used(shared, file):
    (note,) = experiment_of(shared / "datasets" / file).simulation_notes
    assert note == "Simulated reward probabilities are each participant's own, from the table."


def test_columns_with_the_new_names_mean_nothing_in_a_folder_of_format_1(recorded, tmp_path):
    assert set(OPTIONAL_ROLES) <= set(LATER_ROLES["two-step"])
    plain = recorded.drop(columns=list(PAYOFFS))
    results = cogmaps.fit(plain, "hybrid", out=tmp_path, report=False, workers=1)
    expected = cogmaps.simulate(like=tmp_path)
    # Format 1 stored the table's other columns too.
    extra = recorded[list(PAYOFFS)].assign(state1=recorded["trial"] % 2, left1="ship")
    stored = pd.read_parquet(tmp_path / "fitted" / "trials.parquet")
    stored.assign(**extra).to_parquet(tmp_path / "fitted" / "trials.parquet")
    run = json.loads((tmp_path / "run.json").read_bytes())
    (tmp_path / "run.json").write_text(json.dumps(run | {"format_version": 1}), "utf-8")
    assert cogmaps.simulate(like=tmp_path).equals(expected)
    for table in (None, plain.assign(**extra)):
        assert cogmaps.score(table, like=tmp_path)["nll"].sum() == pytest.approx(
            results.fits["train_nll"].sum()
        )


def test_sides_are_drawn_for_a_plan_and_asked_of_a_table():
    table = cogmaps.simulate("model-based+side", {"side_weight": 9}, task="two-step", participants=1)
    assert table["left1"].mean() == pytest.approx(0.5, abs=0.12)
    assert ((table["choice1"] == table["left1"]).astype(int).diff() == 0).mean() > 0.97
    with pytest.raises(cogmaps.InputError, match="--column left1=NAME"):
        cogmaps.fit(table.drop(columns="left1"), "hybrid+side")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"variant": "kool2016"}, "does not apply to --task bandit"), (KOOL | {"variant": "kool"}, "kool2016")],
)
def test_a_variant_is_checked(options, message):
    with pytest.raises(cogmaps.InputError, match=message):
        cogmaps.simulate(**options)
