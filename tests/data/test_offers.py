"""Options that were not on offer must not count as rejected."""

import numpy as np
import pandas as pd
import pytest

from tests.data.samples import assert_rereads, read, refusal

UNIT = {"reward_range": (0, 1)}
PICTURES = np.array(list("abcdef"))


def guessers(is_shuffled=False):
    """Three simulated people flip a coin between the two pictures of each of six rounds."""
    rng, rows = np.random.default_rng(0), []
    for person in range(3):
        pairs = (rng.permutation(PICTURES) if is_shuffled else PICTURES).reshape(3, 2)
        for round_, trial in np.ndindex(9, 8):
            pair = rng.permutation(pairs[round_ % 3])
            rows.append((person, round_, trial, rng.choice(pair), rng.integers(2), *pair))
    return pd.DataFrame(rows, columns=["participant", "round", "trial", "choice", "reward", "left", "right"])


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_rounds_that_share_no_options(is_shuffled):
    table = guessers(is_shuffled).drop(columns=["left", "right"])
    assert f"give --offered {'with' if is_shuffled else 'round'}" in refusal(table, **UNIT)
    assert read(table, options=pd.DataFrame({"choice": PICTURES}), **UNIT).spaces[0].n_options == 6


def test_rounds_that_share_no_options_with_features():
    features = pd.DataFrame({"choice": PICTURES, "size": range(6)})
    table = guessers().drop(columns=["left", "right"])
    assert "only the options a, b and others only c, d" in refusal(table, options=features, **UNIT)


def test_columns_that_always_hold_the_choice():
    table = guessers().drop(columns="round").assign(trial=lambda rows: rows.index)
    for options in (None, pd.DataFrame({"choice": PICTURES})):
        assert "give --offered left,right." in refusal(table, options=options, **UNIT)
    table["shown"] = "['" + table.pop("left") + "', '" + table.pop("right") + "']"
    assert "give --offered shown." in refusal(table, **UNIT)


@pytest.mark.parametrize("seed", range(10))
def test_people_who_see_all_options_pass(seed):
    rng = np.random.default_rng(seed)
    table = guessers().assign(choice=rng.choice(PICTURES[:3], 216))
    table[["left", "right", "middle"]] = [rng.permutation(PICTURES[:3]) for _ in range(216)]
    table = table.assign(picked=table["choice"], previous=table["choice"].shift())
    assert read(table, **UNIT).spaces[0].n_options == 3


def offered_ids(trials):
    return [{trials.spaces[0].labels[option] for option in row if option >= 0} for row in trials.offered]


@pytest.mark.parametrize(
    "form", ["['{}', '{}']", '["{}","{}"]', "{},{}", "{}; {}", "{}|{}", "{} {}", "{}/{}", "{}{}", "c({}, {})"]
)
def test_every_form_gives_the_same_offers(form, tmp_path):
    table = guessers()
    pairs = [set(pair) for pair in zip(table["left"], table["right"], strict=True)]
    table["Shown now"] = list(map(form.format, table["left"], table["right"]))
    for offered in ("shown_now", *(["Left, right", ["left", "right"], "round"] if form == "{}{}" else [])):
        trials = read(table, offered=offered, **UNIT)
        assert offered_ids(trials) == pairs
    assert_rereads(trials, tmp_path)


def test_offers_by_round_go_by_the_rounds_names_and_refuse_sets_that_differ_between_people():
    table = guessers().sample(frac=1, random_state=0)
    named = table.assign(round="game " + table["round"].map(dict(enumerate("zyxwvutsr"))))
    assert {len(each) for each in offered_ids(read(named, offered="round", **UNIT))} == {2}
    assert "give --offered with the columns" in refusal(guessers(is_shuffled=True), offered="round", **UNIT)


TRIALS = """\
participant,trial,one,two,three,choice,reward,r1,r2,r3
p,1,a,b,,a,1,1,0,
p,2,c,b,z,b,0,1,,0.5
p,3,,,,,,,,
p,4,c,c,,c,1,,,
"""
OFFERS = {"offered": "one,two,three", **UNIT}


def test_options_that_nobody_chose_count_and_cells_may_be_empty(tmp_path):
    trials = read(TRIALS, feedback="r1,r2,r3", **OFFERS)
    assert trials.spaces[0].labels == ("a", "b", "c", "z")
    assert trials.offered.tolist() == [[0, 1, -1], [2, 1, 3], [-1, -1, -1], [2, -1, -1]]
    np.testing.assert_equal(trials.unchosen[:2], [[np.nan, 0, np.nan], [1, np.nan, 0.5]])
    assert_rereads(trials, tmp_path)
    assert read(TRIALS, **OFFERS).unchosen.size == 0


@pytest.mark.parametrize(
    ("old", "new", "options", "expected"),
    [
        ("z,b", "z,a", {}, "index 1, column choice: 'a' is not among the options on offer (c, b, z)"),
        ("a,b,,a", ",,,a", {}, "index 0, column choice: 'a' is not among the options on offer (none)"),
        ("", "", {"options": pd.DataFrame({"choice": [*"abc"]})}, "index 1, column three: 'z' is not one of"),
        ("a,b,,a", "a,b,0,a", {}, "index 0, column three: '0' is never chosen"),
        ("c,b,z", "c,b,A", {}, "index 1, column three: 'A' is nearly 'a'"),
        ("", "", {"offered": "one,tow"}, "has no column 'tow', which --offered names"),
        ("", "", {"offered": "one,choice"}, "'choice', which is the choice"),
        ("", "", {"grid": 4}, "--offered needs options with ids"),
        ("", "", {"feedback": "r2,r1,r3"}, "index 0, column r2: '0' is the chosen option's, but differs"),
        ("", "", {"feedback": "r1,r2"}, "one column for each of the 3 options on offer"),
        ("b,0,1", "b,0,999", {"feedback": "r1,r2,r3"}, "index 1, column r1: '999' is far outside"),
        ("r3", "unchosen_reward", {}, "index 1, column unchosen_reward: '0.5' could be that of several"),
        ("r3", "context", {}, "index 0, column context: an empty cell is no context"),
    ],
)
def test_one_line_names_the_fault(old, new, options, expected):
    assert expected in refusal(TRIALS.replace(old, new), **OFFERS | options)


def test_a_loss_comes_off_once_whatever_its_sign(tmp_path):
    text = "participant,choice,gain,loss\np,a,50,-20\np,b,50,20\np,a,,5\np,b,7,\np,a,,\np,b,3,999\n"
    assert "--column reward=gain --column loss=loss" in refusal(text, reward_range=(-50, 50))
    options = {"reward_range": (-50, 50), "missing_reward": 999}
    trials = read(text, columns={"reward": "gain", "loss": "loss"}, **options)
    np.testing.assert_equal(trials.coded["reward"].to_numpy(), [30, 30, -5, 7, np.nan, np.nan])
    assert_rereads(trials, tmp_path)
    assert "or --column loss=none" in refusal(text, columns={"reward": "gain"}, **options)
    whole = read(text, columns={"reward": "gain", "loss": "none"}, **options)
    assert whole.coded["reward"].iloc[0] == 50
    assert_rereads(whole, tmp_path / "whole")


def test_a_listed_payoff_holds_until_the_next(tmp_path):
    table = guessers().assign(choice=lambda rows: rows.index % 2)
    listed = pd.DataFrame(
        {"trial": [5, 0, 0, 3], "choice": [0, 0, 1, 1], "mean_reward": [0.9, 0.1, 0.2, 0.4]}
    )
    trials = read(table, environments=listed, **UNIT)
    payoffs = np.array(trials.payoffs)[trials.coded["environment"]][:8]
    assert payoffs.T.tolist() == [[0.1] * 5 + [0.9] * 3, [0.2] * 3 + [0.4] * 5]
    assert_rereads(trials, tmp_path)
    late = listed.assign(trial=listed["trial"] + 1)
    assert "index 0: The environments table has no mean_reward for trial 0" in refusal(
        table, environments=late, **UNIT
    )
    short = pd.DataFrame({"trial": np.arange(14) // 2, "choice": np.arange(14) % 2, "mean_reward": 0.5})
    assert "index 7: The environments table has no mean_reward for trial 7" in refusal(
        table, environments=short, **UNIT
    )
