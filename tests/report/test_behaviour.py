import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from cogmaps.data.trials import TableOptions, read_trials
from cogmaps.report.behaviour import behaviour_sections
from cogmaps.report.page import Note, Picture, Table, render_page

pytestmark = pytest.mark.filterwarnings("error")
UNIT = ["participant", "condition"]


def study(n=6, conditions=("a", "b"), rounds=2, trials=4):
    levels = [[f"p{i}" for i in range(n)], conditions, range(1, rounds + 1), range(1, trials + 1)]
    table = pd.MultiIndex.from_product(levels, names=[*UNIT, "round", "trial"]).to_frame(index=False)
    rng = np.random.default_rng(0)
    x, y = rng.integers(3, size=(2, len(table)))
    return table.assign(x=x, y=y, reward=20.0 + 20 * x + rng.integers(9, size=len(table)))


def sections_of(table, extras=None, fits=None, **options):
    space = {} if "choice" in table else {"grid": "3x3", "origin": 0}
    trials = read_trials(table, TableOptions(**space | options, reward_range=(0, 100), trust_rewards=True))
    units = pd.DataFrame([run[:2] for run in trials.runs], columns=UNIT)
    own = units.assign(model="gp", r2=0.3, length_scale=np.random.default_rng(1).uniform(1, 2, len(units)))
    folds = own.drop(columns="r2")
    found = behaviour_sections(trials, fits=own.assign(**fits or {}), folds=folds, extras=extras or {})
    return {section.title: section for section in found}


def results_in(section):
    (table,) = (block for block in section.blocks if isinstance(block, Table))
    return table.frame.set_index("Test")


@pytest.fixture
def undrawn(monkeypatch):
    """Build the figures but skip their slow conversion to SVG."""
    monkeypatch.setattr(Picture, "of", lambda figure, caption: caption)


def test_a_whole_study_gets_every_section_with_the_right_numbers():
    table = study().assign(start_x=0, start_y=1, environment="e")
    table["keys"] = ["U" * (1 + x) + "R" * y for x, y in zip(table.x, table.y, strict=True)]
    environments = pd.DataFrame([("e", x, y, 24 + 20 * x) for x, y in np.ndindex(3, 3)])
    environments.columns = ["environment", "x", "y", "mean_reward"]
    people = pd.DataFrame({"participant": table.participant.unique(), "first_condition": list("aaabbb")})
    judgments = table.query("round == 1").assign(after_trial=3, estimate=table.reward, true_displayed=50)
    extras = {
        "participants": people.assign(environment_type=["rough", "smooth"] * 3),
        "training": table.query("round == 1").assign(correct=table.x > 0),
        "bonus_trials": table,
        "judgments": judgments.assign(confidence=table.y + 1),
    }
    sections = sections_of(table, extras, environments=environments)
    assert len(sections) == 7
    scores = table.groupby(UNIT).reward.mean().unstack()
    chance = results_in(sections["Scores and learning"]).loc["Score above chance, a"]
    assert chance["Estimate"] == pytest.approx(scores["a"].mean() - 44)
    assert chance["Result"].startswith(f"t(5) = {scipy_stats.ttest_1samp(scores['a'], 44).statistic:.2f}")
    transfer = results_in(sections["Order and transfer"]).loc["Score, a: done second minus done first"]
    assert transfer["Estimate"] == pytest.approx(scores["a"][3:].mean() - scores["a"][:3].mean())
    assert results_in(sections["Bonus round"]).loc["Judgments and gp's means (Fisher z), a", "Estimate"] > 1
    assert len(render_page("", "", list(sections.values()))) < 1e6


def test_judgments_are_not_set_against_a_default_in_place_of_a_split_estimate(undrawn):
    table = study(conditions=["a"])
    judgments = table.query("round == 1").assign(after_trial=3, estimate=table.reward, true_displayed=50)
    split = {"length_scale": np.nan, "length_scale[near]": 0.3, "length_scale[far]": 4.0}
    section = sections_of(table, {"bonus_trials": table, "judgments": judgments}, split)["Bonus round"]
    assert results_in(section).index.tolist() == ["Error minus chance"]


SPARSE = {
    "one participant": study(n=1),
    "one trial": study(n=3, rounds=1, trials=1),
    "constant": study().assign(x=1, y=1, reward=50, keys="", task_order=1, environment_type="rough"),
    "between people": study(n=8).iloc[[row for row in range(128) if row // 16 % 2 == row // 8 % 2]],
    "many conditions": study(n=3, conditions=[f"${i} <b>{'long' * 9}" for i in range(9)], rounds=1),
    "missed": study().assign(
        x=lambda t: t.x.where((t.trial != 2) & (t.participant != "p0")), y=lambda t: t.x
    ),
    "a condition without choices": study().assign(x=lambda t: t.x.where(t.condition == "b"), y=lambda t: t.x),
    "all forced": study().assign(forced=1),
    "odd design columns": study().assign(
        keys=lambda t: t.x, task_order=lambda t: t.trial, environment_type=None
    ),
}


@pytest.mark.parametrize("name", SPARSE)
def test_sparse_tables_get_what_they_can_support(name, undrawn):
    sections = sections_of(SPARSE[name])
    assert ("Scores and learning" in sections) == (name != "all forced")
    assert not {"Order and transfer", "Key presses", "Training", "Bonus round"} & set(sections)
    tables = [block for section in sections.values() for block in section.blocks if isinstance(block, Table)]
    assert not any("nan" in result for table in tables for result in table.frame["Result"])
    if name == "one participant":
        assert not tables


@pytest.mark.parametrize("space", ["arms", "line", "features", "graph"])
def test_search_is_shown_wherever_options_have_distances(space, undrawn):
    table = study(conditions=["only"]).drop(columns="y")
    options = {
        "line": {"grid": 3},
        "features": {"options": pd.DataFrame({"choice": [0, 1, 2], "size": [0, 1, 2]})},
        "graph": {"edges": pd.DataFrame({"source": [0, 1], "target": [1, 2]})},
    }.get(space, {})
    sections = sections_of(table if space == "line" else table.rename(columns={"x": "choice"}), **options)
    assert list(sections) == ["Scores and learning", "Search"][: 1 + (space != "arms")]
    if space != "arms":
        rounds = table.groupby(["participant", "round"]).x
        excess = rounds.diff().abs() - rounds.shift().map({0: 1, 1: 2 / 3, 2: 1})
        assert results_in(sections["Search"]).loc["Distance minus chance", "Estimate"] == pytest.approx(
            excess.mean()
        )


def test_side_tables_that_cannot_be_used_are_named_or_passed_over(undrawn):
    table = study()
    extras = {
        "training": table.assign(correct="yes"),
        "judgments": table.assign(participant="stranger", estimate=1, confidence=2),
        "participants": pd.DataFrame({"age": [30]}),
    }
    sections = sections_of(table, extras)
    assert "Bonus round" not in sections
    assert "Column correct of training" in sections["Training"].blocks[-1].text


def test_hierarchical_estimates_are_not_tested(undrawn):
    (block,) = sections_of(study(), fits={"length_scale_low": 0.5})["Parameters across conditions"].blocks
    assert isinstance(block, Note)
