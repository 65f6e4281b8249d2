"""Folders of format 1, as version 0.1.0 wrote them, hold tables that today's reader treats otherwise."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import cogmaps
from cogmaps.api.like import fitted_models
from cogmaps.experiments import observed
from cogmaps.report.bandit_sections import describe_models

FOLDERS = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["maze_without_bumps", "new_pictures_each_round", "gains_and_losses"])
def test_a_folder_scores_as_it_was_fitted_and_gets_its_report(name, tmp_path):
    folder = shutil.copytree(FOLDERS / name, tmp_path / name)
    scored = cogmaps.score(like=folder).groupby("participant", sort=False)["nll"].sum()
    np.testing.assert_allclose(scored, cogmaps.Results.read(folder).fits["train_nll"])
    assert "Methods" in cogmaps.write_report(folder, workers=1).read_text("utf-8")


def test_walls_stay_on_offer():
    trials = cogmaps.Results.read(FOLDERS / "maze_without_bumps").trials
    assert trials.options.walls == "offered"
    assert trials.layouts[0].task.available[0].all()


def test_ids_numbers_and_copied_tables_are_as_they_were():
    results = cogmaps.Results.read(FOLDERS / "new_pictures_each_round")
    assert [run.participant for run in results.trials.runs] == ["Ann", "ann"]
    assert results.trials.table["trial"].tolist()[:3] == [2, 4, 6]
    assert results.tables["fitted/training"]["remark"].tolist() == ["fine", "left"]


def test_a_bandit_keeps_its_bounds_and_its_start():
    folder = FOLDERS / "gains_and_losses"
    assert cogmaps.score(like=folder)["expected_reward"].iloc[0] == -100
    assert "started at a reward of -100 in bmt" in describe_models(cogmaps.Results.read(folder))[0]
    found = cogmaps.recover(like=folder, participants=5, workers=1)
    assert found.run["models"]["bmt"]["parameters"]["temperature"]["low"] == pytest.approx(np.exp(-5))
    recovered = found.tables["estimates"]
    assert recovered.query("parameter == 'exploration_bonus'")["recovered"].min() > 0


def test_a_hierarchical_fit_keeps_its_numbers_its_bounds_and_its_methods(tmp_path):
    folder = shutil.copytree(FOLDERS / "pooled_groups", tmp_path / "fit")
    results = cogmaps.Results.read(folder)
    assert results.tables["group_differences"]["p"].item() == pytest.approx(0.04215, abs=1e-5)
    assert "noisy choose more randomly than calm" in results.findings[0]
    assert results.findings[0].startswith(f"Between groups ({results.run['options']['group']}): ")
    (model,) = fitted_models(results, observed(results.trials))
    assert model.parameters["temperature"].low == pytest.approx(np.exp(-5))
    assert "expectation propagation" in cogmaps.write_report(folder, workers=1).read_text("utf-8")

    note = "A group mean of temperature in rw lies next to a bound, which then sets its value."
    record = json.loads((folder / "run.json").read_bytes())
    (folder / "run.json").write_text(json.dumps(record | {"notes": [note]}), "utf-8")
    assert "not determined for temperature" in cogmaps.Results.read(folder).findings[0]
