"""`+ddm` from a table to the report."""

import numpy as np
import pandas as pd
import pytest

import cogmaps
from cogmaps import InputError, Term
from cogmaps.api.models import build_models
from cogmaps.data.options import TableOptions
from cogmaps.data.response_times import sharp_end
from cogmaps.experiments import Design, planned
from cogmaps.fitting.hierarchical.studies import Study, run_study
from cogmaps.fitting.power import Recruitment
from cogmaps.fitting.refits import Play
from cogmaps.models.constraints import Constraints
from tests.choice_reference import play_diffusions

DESIGN = {"reward_range": (0, 1)}
VALUES = {"learning_rate": 0.3, "temperature": 0.4, "boundary": 1.5, "non_decision_time": 0.3}


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    ranges = {
        "learning_rate": (0.1, 0.6),
        "temperature": (0.2, 0.5),
        "boundary": (1, 2),
        "non_decision_time": (0.2, 0.6),
    }
    people = [f"simulated-{number}" for number in range(10, 22)]
    return pd.DataFrame({name: rng.uniform(*ends, len(people)) for name, ends in ranges.items()}, people)


@pytest.fixture(scope="module")
def walked(truth):
    return play_diffusions(truth, 300, np.random.default_rng(1))


@pytest.fixture
def small(walked):
    return walked.query("participant < 'simulated-12' and trial <= 40").reset_index(drop=True)


def errors(fits, truth):
    return (fits.set_index("participant")[truth.columns] / truth - 1).abs().median()


def joint(table, **options):
    return cogmaps.score(table, "rw+ddm", VALUES, **DESIGN, **options)["joint_nll"].to_numpy()


def test_a_walk_in_small_steps_is_recovered_even_among_contaminants(truth, walked):
    assert (
        errors(cogmaps.fit(walked, "rw+ddm", **DESIGN).fits, truth)[["boundary", "non_decision_time"]].max()
        < 0.05
    )
    rng = np.random.default_rng(2)
    stray = walked["rt"].mask(rng.random(len(walked)) < 0.02, rng.uniform(0, 8, len(walked)))
    found = errors(cogmaps.fit(walked.assign(rt=stray), "rw+ddm", **DESIGN).fits, truth)
    assert found[["boundary", "non_decision_time"]].max() < 0.05
    naive = cogmaps.fit(walked.assign(rt=stray), "rw+ddm", fix={"contaminant_share": 0, "lapse": 0}, **DESIGN)
    assert errors(naive.fits, truth)["boundary"] > 0.05


def test_a_deadline_takes_away_the_bias_of_missed_slow_answers(truth, walked):
    table = walked.assign(choice=walked["choice"].where(walked["rt"] < 1.1))
    # Whoever missed a trial here still learned from it, so the learning parameters do not count.
    found, denied = (cogmaps.fit(table, "rw+ddm", fix=fix, **DESIGN).fits for fix in ({}, {"deadline": 0}))
    assert set(found["deadline"]) == {1.1}
    assert errors(found, truth)["boundary"] < 0.08 < 0.15 < errors(denied, truth)["boundary"]
    with pytest.raises(InputError, match=r"simulated-10 answered after .* beyond the deadline of 0\.8 s"):
        cogmaps.fit(table, "rw+ddm", fix={"deadline": 0.8}, **DESIGN)


@pytest.mark.parametrize("count", [100, 1000, 30_000])
def test_times_that_thin_out_are_never_taken_to_have_a_deadline(count):
    rng = np.random.default_rng(count)
    for _ in range(30):
        times = 0.3 + rng.wald(0.6, rng.uniform(0.5, 8), count)
        stray = np.where(rng.random(count) < 0.02, rng.uniform(0, 8, count), times)
        assert [sharp_end(each) for each in (times, times.round(1), stray)] == [None] * 3


def test_models_are_compared_on_choices_and_the_joint_loss_stands_apart(walked, tmp_path):
    table = walked.query("participant < 'simulated-14'").rename(columns={"rt": "RT"})
    results = cogmaps.fit(table, ["rw", "rw+ddm"], out=tmp_path, **DESIGN)
    plain, timed = (results.fits[results.fits["model"] == name].reset_index() for name in ("rw", "rw+ddm"))
    assert plain["joint_cv_nll"].isna().all()
    assert timed[["aic", "bic"]].isna().all().all()
    assert timed["r2"].to_numpy() == pytest.approx(plain["r2"].to_numpy(), abs=0.03)
    assert results.comparison["mean_joint_cv_nll"][1] == pytest.approx(timed["joint_cv_nll"].mean())

    first, scored = (
        timed.iloc[0],
        cogmaps.score(model="rw+ddm", like=tmp_path).query("participant == 'simulated-10'"),
    )
    softmax = cogmaps.score(table, "rw", first[["learning_rate", "temperature"]].to_dict(), **DESIGN)
    assert scored["nll"].to_numpy() == pytest.approx(
        softmax.query("participant == 'simulated-10'")["nll"], nan_ok=True
    )
    assert scored[["nll", "joint_nll"]].sum().tolist() == pytest.approx(
        first[["train_nll", "joint_train_nll"]].tolist()
    )

    times = cogmaps.Results.read(tmp_path).tables["checks/times"]
    assert times["simulated"].to_numpy() == pytest.approx(times["observed"].to_numpy(), rel=0.1)
    slowest = times.query("quantile == 0.9").set_index("difficulty")["simulated"]
    assert slowest["hard"] > slowest["easy"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Response times" in page
    assert "In rw+ddm, in place of the softmax" in page
    assert cogmaps.simulate("rw+ddm", like=tmp_path)["rt"].median() == pytest.approx(
        table["RT"].median(), rel=0.1
    )


def test_times_mean_the_same_however_they_are_written(small, tmp_path):
    small["rt"] = small["rt"].round(3)
    expected, in_ms = joint(small), small.assign(rt=(small["rt"] * 1000).round())
    assert joint(in_ms.rename(columns={"rt": "RT ms"})) == pytest.approx(expected, nan_ok=True)
    assert joint(in_ms, columns={"rt_ms": "rt"}) == pytest.approx(expected, nan_ok=True)
    both = in_ms.assign(latency=small["rt"])
    assert joint(both, columns={"rt": "latency"}) == pytest.approx(expected, nan_ok=True)
    assert joint(small[::-1])[::-1] == pytest.approx(expected, nan_ok=True)
    small.to_csv(tmp_path / "local.csv", sep=";", decimal=",", index=False)
    assert joint(tmp_path / "local.csv") == pytest.approx(expected, nan_ok=True)


def test_a_missing_time_leaves_the_choice_and_a_missed_trial_may_hold_anything(small, caplog):
    table = small.astype({"rt": object, "choice": object})
    table.loc[[10, 12, 14, 16], "rt"] = ["", "NA", 0, -1]
    table.loc[20, ["choice", "rt"]] = None, "timeout"
    with caplog.at_level("INFO", "cogmaps"):
        scored = cogmaps.score(table, "rw+ddm", VALUES, **DESIGN)
    assert scored.index[np.isclose(scored["nll"], scored["joint_nll"])].tolist() == [10, 12, 14, 16]
    assert "only the choice is fitted: 4 of 79 rows" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(rt=t["rt"] * 1000), "If they are milliseconds, give --column rt_ms=rt"),
        (lambda t: t.rename(columns={"rt": "rt_ms"}), "If they are seconds, give --column rt=rt_ms"),
        (
            lambda t: t.assign(rt=t["rt"] * np.resize([1, 1000], len(t))),
            "participant simulated-11 .* convert theirs",
        ),
        (lambda t: t.assign(rt=t["rt"] + 1.7e9), "not the time on a clock"),
        (lambda t: t.rename(columns={"rt": "key_resp.rt"}), "--column rt=key_resp.rt for seconds"),
        (lambda t: t.assign(rt_ms=t["rt"] * 1000), "rt and rt_ms could each"),
        (lambda t: pd.concat([t, t["rt"]], axis=1), "rt and rt could each"),
        (
            lambda t: t.assign(rt=t["rt"].astype(object).mask(t.index == 7, "slow")),
            "index 7, column rt: 'slow'",
        ),
        (lambda t: t.assign(rt=0), "no response time above 0"),
    ],
)
def test_bad_times_get_a_message_and_never_stop_a_plain_fit(small, change, message):
    table = change(small)
    with pytest.raises(InputError, match=message):
        cogmaps.fit(table, "rw+ddm", **DESIGN)
    pd.testing.assert_frame_equal(
        cogmaps.fit(table, "rw", **DESIGN).fits, cogmaps.fit(small, "rw", **DESIGN).fits
    )


@pytest.mark.parametrize(("header", "columns"), [("RT", {}), ("latency", {"rt": "latency"})])
def test_a_class_cannot_read_the_coming_time(small, header, columns):
    class Peeking(Term):
        columns = (header,)

        def feature(self, history, space, params, trial):
            return np.arange(space.n_options) * trial[header]

    with pytest.raises(InputError, match="about to be predicted"):
        cogmaps.fit(small.rename(columns={"rt": header}), "rw" + Peeking(), columns=columns, **DESIGN)


def test_the_boundary_is_split_and_the_bias_freed_among_pairs_on_offer():
    truth = VALUES | {"boundary[speed]": 0.9, "boundary[care]": 2.0, "starting_bias": 0.62}
    del truth["boundary"]
    split, design = {"boundary": "emphasis"}, {"arms": 4, "offered": ["left", "right"], "noise_sd": 20}
    table = cogmaps.simulate(
        "rw+ddm", truth, split=split, levels={"emphasis": "speed,care"}, participants=3, trials=60, **design
    )
    found = cogmaps.fit(table, "rw+ddm", split=split, free=["starting_bias"]).fits
    names = ["boundary[speed]", "boundary[care]", "starting_bias", "non_decision_time"]
    assert found[names].mean().tolist() == pytest.approx([truth[name] for name in names], rel=0.05)


def test_times_stay_with_their_trials_when_contexts_interleave(small):
    cued = small.assign(
        context=np.where(small["trial"] % 2, "a", "b"), rt=small["rt"].mask(small["trial"] == 8)
    )
    scored = cogmaps.score(cued, "rw+ddm", VALUES, **DESIGN)
    assert set(scored.loc[np.isclose(scored["nll"], scored["joint_nll"]), "trial"]) == {8}


def test_both_stages_of_the_two_step_task_have_times():
    table = cogmaps.simulate("model-based+ddm", {"boundary": 1.2}, task="two-step", participants=2)
    values = {
        "learning_rate2": 0.4,
        "inverse_temperature1": 5,
        "inverse_temperature2": 3,
        "perseveration": 0.1,
    }
    values |= {"boundary": 1.2, "non_decision_time": 0.3, "deadline": 30}
    in_ms = table.assign(rt2=table["rt2"] * 1000).rename(columns={"rt2": "rt2_ms"})
    whole, first, second, same = (
        cogmaps.score(own, "model-based+ddm", values)
        for own in (table, table.drop(columns="rt2"), table.drop(columns="rt1"), in_ms)
    )
    assert whole["joint_nll"].to_numpy() == pytest.approx(
        first["joint_nll"] + second["joint_nll"] - whole["nll"]
    )
    assert whole["joint_nll"].to_numpy() == pytest.approx(same["joint_nll"])
    fits = cogmaps.fit(table, "model-based+ddm").fits
    assert fits[["boundary", "non_decision_time"]].mean().tolist() == pytest.approx([1.2, 0.3], rel=0.05)


def test_it_works_hierarchically(truth, walked):
    results = cogmaps.fit(walked.query("trial <= 100"), "rw+ddm", hierarchical=True, **DESIGN)
    fits = results.fits.set_index("participant")
    for name in ("boundary", "non_decision_time"):
        assert truth[name].between(fits[f"{name}_low"], fits[f"{name}_high"]).mean() > 0.8
        assert errors(results.fits, truth)[name] < 0.08
    assert fits["r2"].between(0, 1).all()
    assert fits["joint_cv_nll"].notna().all()


def test_a_study_of_hierarchical_power_fits_the_times_too(short_chains):
    """Choices alone say nothing of the non-decision time."""
    experiment = planned(TableOptions(**DESIGN), Design(rounds=1, trials=15, arms=2))
    fixed = {name: value for name, value in VALUES.items() if name != "non_decision_time"}
    (model,) = build_models(experiment, "rw+ddm", constraints=Constraints(fix=fixed))
    stage, times = experiment.stage(0, np.random.default_rng(0)), [0.2] * 4 + [0.6] * 4
    plays = [
        Play(stage, 0, model.slot_values({"non_decision_time": time}), (person,))
        for person, time in enumerate(times)
    ]
    groups = Recruitment([(person, 0) for person in range(8)], "group", list("11112222"))
    verdict = run_study(Study(groups, plays, 0), model, "non_decision_time", seed=0)
    assert verdict.estimate > 0
    assert verdict.p < 0.05


def test_a_published_reversal_task_fits_with_its_times(shared):
    path = shared / "datasets" / "hbayesdm_bandits" / "prl_multipleB_exampleData.txt"
    columns = {"participant": "subjID", "reward": "outcome", "round": "block", "rt_ms": "choice.RT"}
    results = cogmaps.fit(path, ["rw+ddm", "random+ddm"], columns=columns, reward_range=(-25, 25))
    learner, guesser = results.comparison.itertuples()
    assert learner.mean_r2 > 0.55
    assert learner.mean_joint_cv_nll < guesser.mean_joint_cv_nll - 100
