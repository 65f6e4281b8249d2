import numpy as np
import pandas as pd
import pytest

import cogmaps
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials
from cogmaps.experiments import observed
from cogmaps.tasks.classic_mazes import glascher_task
from cogmaps.tasks.maze import Maze

MODELS = ["q-learning", "successor", "planner"]
VALUES = {"learning_rate": 0.5, "discount": 0.9, "inverse_temperature": 2}


def table_of(*episodes, **columns):
    """Each episode is text such as "A left B 0, B right end 1"; a dash is an empty cell."""
    rows = [
        ("p", episode, step, *(None if word == "-" else word for word in text.split()))
        for episode, steps in enumerate(episodes, 1)
        for step, text in enumerate(steps.split(","), 1)
    ]
    names = ["participant", "episode", "step", "state", "action", "next_state", "reward"]
    return pd.DataFrame(rows, columns=names).assign(**columns)


def without_layouts(table):
    bare = table.copy()
    bare.attrs.clear()
    return bare


@pytest.mark.parametrize("name", MODELS)
def test_the_generating_agent_and_its_parameters_are_recovered(name):
    results = cogmaps.fit(cogmaps.simulate(name, task="maze", participants=5), MODELS)
    assert results.comparison.set_index("model")["n_best"][name] == 5
    medians = results.fits.query("model == @name")[list(VALUES)].median()
    assert medians.tolist() == pytest.approx([0.5, 0.9, 20], rel=0.15)


def test_scores_worked_by_hand():
    table = table_of("A left B 0, B go end 10", "A right end 0", "A - - -, A left B 0, B go end 10")
    scores = cogmaps.score(table, "planner", VALUES, task="maze")
    # B has one action, so it is learned from but not scored.
    expected = {
        "nll": [np.log(2), np.nan, np.log1p(np.exp(18)), np.nan, np.log1p(np.exp(-18)), np.nan],
        "value": [0, 0, 0, np.nan, 9, 10],
        "best_value": [0, 0, 9, np.nan, 9, 10],
        "reward_prediction_error": [0, 10, 0, np.nan, 0, 0],
        "state_prediction_error": [1, 1, 1, np.nan, 0, 0],
    }
    for column, values in expected.items():
        assert scores[column].tolist() == pytest.approx(values, nan_ok=True), column
    cached = cogmaps.score(table, "q-learning", VALUES, task="maze")
    assert cached["reward_prediction_error"].dropna().tolist() == pytest.approx([0, 10, 0, 4.5, 5])


def test_without_layouts_only_the_longest_episodes_can_be_cut_off():
    table = table_of("A r B 0, B r C 1", "A r B 0, B l A 0, A r B 0", "A r B 1")
    events = observed(read_trials(table, TableOptions(task="maze"))).run(0).events
    assert events.ended.tolist() == [False, True, False, False, True, True]
    assert events.terminated.tolist() == [False, True, False, False, False, True]


def test_a_table_scores_the_same_without_its_layouts_once_it_shows_every_action():
    table = cogmaps.simulate(
        "planner", {"inverse_temperature": 3}, task="maze", walls="offered", participants=4
    )
    for name in MODELS:
        scores = (
            cogmaps.score(table, name, VALUES),
            cogmaps.score(without_layouts(table), name, VALUES, task="maze"),
        )
        assert np.allclose(scores[0]["nll"], scores[1]["nll"], atol=1e-12)


def test_a_loop_seen_only_in_forced_steps_rules_out_undiscounted_plans():
    table = table_of("A go A 1, A go end 0", "A go end 0", "A stop end 0", forced=[1, 1, 0, 0])
    with pytest.raises(cogmaps.InputError, match="discount must lie between"):
        cogmaps.score(table, "planner", VALUES | {"discount": 1}, task="maze")


def test_the_unit_of_reward_changes_only_the_inverse_temperature():
    table = cogmaps.simulate("successor", task="maze", walls="offered", participants=2, rounds=24)
    plain, points = (
        cogmaps.fit(each, MODELS) for each in (table, table.assign(reward=500 * table["reward"]))
    )
    assert points.fits["train_nll"].tolist() == pytest.approx(plain.fits["train_nll"].tolist(), abs=0.02)
    assert set(cogmaps.simulate("successor", like=points)["reward"]) == {0, 500}


def test_simulated_steps_follow_the_layouts_chances():
    table = cogmaps.simulate("random", task="maze", maze=glascher_task(), rounds=500, participants=8)
    assert (table.query("state == 'root' and action == 'left'")["next_state"] == "A").mean() == pytest.approx(
        0.7, abs=0.03
    )
    again = cogmaps.simulate(like=cogmaps.fit(without_layouts(table), "random", task="maze"))
    assert again["reward"].mean() == pytest.approx(table["reward"].mean(), rel=0.06)


def test_forced_steps_are_replayed_and_not_scored():
    table = cogmaps.simulate("forward", task="maze", maze=glascher_task(), rounds=20, participants=1)
    is_forced = table["episode"] <= 10
    table = table.assign(forced=is_forced * 1, reward=table["reward"] * ~is_forced)
    results = cogmaps.fit(table, "forward+told")
    assert results.fits["n_choices"].tolist() == [20]
    again, columns = cogmaps.simulate(like=results), ["state", "action", "next_state", "reward", "forced"]
    assert again[is_forced][columns].to_numpy().tolist() == table[is_forced][columns].to_numpy().tolist()
    assert not again[~is_forced]["forced"].any()


def test_agents_that_sample_are_simulated_but_not_fitted():
    maze = Maze.from_text("S...\n.##.\n...G")
    design = {"task": "maze", "maze": maze, "rounds": 3, "trials": 1000, "participants": 15}
    tables = [
        cogmaps.simulate("dyna-q", {"replays": n, "inverse_temperature": 1e4}, **design) for n in (50, 0)
    ]
    with_replay, without = (table.query("episode == 3").groupby("participant").size() for table in tables)
    assert with_replay.median() == 5 < without.median()  # the shortest way
    assert cogmaps.score(tables[0], "random")["nll"].mean() == pytest.approx(np.log(2))
    with pytest.raises(cogmaps.InputError, match=r"dyna-q samples.*simulated but not fitted"):
        cogmaps.fit(tables[0], "planner,dyna-q")


@pytest.mark.parametrize("has_layouts", [True, False])
def test_the_report_draws_paths_and_values(tmp_path, has_layouts):
    table = cogmaps.simulate("planner", task="maze", participants=2, rounds=8).query("episode <= 4")
    idle = table[:1].assign(participant="simulated-idle", action=None, next_state=None)
    whole = pd.concat([table, idle])
    whole.attrs = table.attrs if has_layouts else {}
    results = cogmaps.fit(whole, "planner,random", task="maze", out=tmp_path / "fit")
    assert "Paths and learned values" in (tmp_path / "fit" / "report.html").read_text("utf-8")
    values = results.tables["checks/values"].query("maze == '1-first'").set_index("state")["mean"]
    assert values.idxmax() in ("0,1", "1,0")  # next to the goal that pays
    assert cogmaps.score(like=tmp_path / "fit", model="planner")["nll"].sum() == pytest.approx(
        results.fits.query("model == 'planner'")["train_nll"].sum()
    )


def test_a_planned_maze_needs_a_start_and_a_sane_size():
    with pytest.raises(cogmaps.InputError, match="has no start"):
        cogmaps.simulate(task="maze", maze=Maze.from_text("..G", need_start=False))
    with pytest.raises(cogmaps.InputError, match="lower --rounds"):
        cogmaps.simulate(task="maze", rounds=100_000)
