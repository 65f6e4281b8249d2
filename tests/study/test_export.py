"""The exported tables and the Psych-DS dataset."""

import csv
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import cogmaps
from cogmaps.data import wu2020
from cogmaps.data.study_tables import TABLE_NAMES
from cogmaps.files import unprotect
from cogmaps.study.export import export, read_export
from tests.study.support import HOUR, served, small_study

COMMENT = '=HYPERLINK("x"), «ça» 😀\nsecond line'


def psychds_problems(folder):
    """Breaches of the error-level rules of Psych-DS 1.5.1 that a dataset without sidecar files can commit."""
    description = json.loads((folder / "dataset_description.json").read_text("utf-8"))
    problems = [
        f"no {key}" for key in ("name", "description", "variableMeasured") if not description.get(key)
    ]
    if (description["@context"].rstrip("/"), description["@type"]) != ("https://schema.org", "Dataset"):
        problems.append("not a schema.org Dataset")
    columns = set()
    for path in (folder / "data").iterdir():
        if not re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+_)+data\.csv", path.name):
            problems.append(f"name of {path.name}")
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file, strict=True)
        if len(set(header)) < len(header) or {len(row) for row in rows} != {len(header)}:
            problems.append(f"shape of {path.name}")
        if "row_id" in header and len({row[header.index("row_id")] for row in rows}) < len(rows):
            problems.append(f"row_id of {path.name}")
        columns |= set(header)
    described = {variable["name"] for variable in description["variableMeasured"]}
    return problems + [f"column {name}" for name in sorted(columns ^ described)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = small_study(tmp_path_factory.mktemp("study"))
    with served(folder) as site:
        tab = site.join("prolificann", until="search")
        site.wait(600)
        tab.play(site.respond, until="debriefing")
        tab.answer({"comment": COMMENT + "\0"})
        site.join("prolificbob", until="debriefing")
        site.join("prolificcat", until="pick")
        site.wait(20 * HOUR)
        site.join("prolificann", 2, until="finished")
        return folder, export(folder, folder / "data")


def test_the_tables_are_those_of_the_published_data(exported, shared, tmp_path):
    wu2020.load(shared / "wu2020" / "data").write(tmp_path)
    ours = exported[0] / "data"
    for name in TABLE_NAMES:
        theirs, mine = (pd.read_csv(folder / f"{name}.csv", nrows=1) for folder in (tmp_path, ours))
        assert list(mine) == list(theirs)
    designs = [(folder / "trials.toml").read_text("utf-8") for folder in (ours, tmp_path)]
    assert len({design.partition("[written_for]")[0] for design in designs}) == 1


def test_the_tables_agree_with_each_other_and_the_clock(exported):
    tables = exported[1].tables
    (both,) = tables.participants.dropna().to_dict("records")
    assert both["gap_hours"] == pytest.approx(20, abs=0.02)
    assert both[f"{both['first_condition']}_minutes"] == pytest.approx(10, abs=0.5)
    trials = tables.trials.merge(tables.environments, validate="many_to_one")
    assert len(trials) == 3 * 8 and (trials["reward"] - trials["mean_reward"]).abs().max() < 8
    picks = tables.bonus_trials[tables.bonus_trials["start_x"].isna()]
    picked = tables.judgments[tables.judgments["chosen"] == 1].merge(picks).merge(tables.environments)
    assert (
        len(picked) == 3
        and set(picked["trial"]) == {3}
        and picked["true_reward"].equals(picked["mean_reward"])
    )
    assert picked["true_displayed"].to_numpy() == pytest.approx(
        picked.eval("mean_reward * reward_scale / 100 + 5")
    )


def test_unfinished_parts_are_left_out_unless_asked_for(exported, cli, tmp_path):
    assert "Unfinished parts left out: 1" in cli("study", "export", exported[0], "--out", tmp_path).err
    assert len(pd.read_csv(tmp_path / "participants.csv")) == 2
    assert cli("study", "export", exported[0], "--out", tmp_path, "--unfinished").status == 0
    assert len(pd.read_csv(tmp_path / "participants.csv")) == 3
    assert pd.read_csv(tmp_path / "judgments.csv")["chosen"].isna().sum() == 3


def test_no_recruitment_id_is_exported_and_free_text_stays_text(exported):
    out = exported[0] / "data"
    texts = {path: path.read_text("utf-8") for path in out.rglob("*") if path.is_file()}
    assert not any(word in text for text in texts.values() for word in ("prolific", "session"))
    assert [path.name for path, text in texts.items() if "HYPERLINK" in text] == ["questionnaire.csv"]
    (comment,) = pd.read_csv(out / "questionnaire.csv")["comment"].dropna()
    assert comment.startswith("'") and unprotect(comment) == COMMENT


def test_the_dataset_follows_psychds(exported, tmp_path):
    dataset = exported[0] / "data" / "psych-ds"
    assert psychds_problems(dataset) == []
    trials = dataset / "data" / "study-maps_task-trials_data.csv"
    assert trials.read_bytes() == (dataset.parent / "trials.csv").read_bytes()
    broken = shutil.copytree(dataset, tmp_path / "broken")
    (broken / "data" / "notes.csv").write_text("x,mood\n1\n", "utf-8")
    assert psychds_problems(broken) == ["name of notes.csv", "shape of notes.csv", "column mood"]


@pytest.mark.parametrize("task", ["two-step", "maze", "arms"])
def test_two_parts_of_any_task_are_conditions_and_follow_psychds(task, start, tmp_path):
    site, out = start(task=task, design={"parts": 2}, schedule={"gap_hours": 0}), tmp_path / "data"
    site.join("bob")
    assert len(export(site.folder, out, unfinished=True).tables.trials) == 0
    ends = [site.join("ann", part, until="finished").screen for part in (1, 2)]
    (person,) = export(site.folder, out).tables.participants.itertuples()
    assert ends[1]["bonus"] == f"${person.part1_bonus + person.part2_bonus:.2f}"
    assert list(cogmaps.read_trials(out / "trials.csv")["condition"].unique()) == ["part1", "part2"]
    assert psychds_problems(out / "psych-ds") == []


def test_a_study_too_small_to_show_its_transitions_is_fitted_with_its_own(start, tmp_path):
    site, table = start(task="two-step", design={"common": 0.8}), tmp_path / "data" / "trials.csv"
    site.join("ann", until="finished")
    export(site.folder, table.parent)
    cogmaps.fit(table, "model-based", out=tmp_path / "fit", report=False, workers=1)
    assert set(cogmaps.score(like=tmp_path / "fit")["state_prediction_error"].round(6)) <= {0.2, 0.8}
    with pytest.raises(cogmaps.InputError, match="--transition-probability takes a number from"):
        cogmaps.read_trials(table, transition_probability=80)


def test_an_export_during_play_is_one_moments_view(site):
    def take_part():
        for number in range(3):
            site.join(f"p{number}", until="finished")

    site.join("ann")
    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(take_part)
        while True:
            data = read_export(site.study, unfinished=True)
            choices = data.screens[data.screens["phase"].isin(["search", "pick"])][
                "participant"
            ].value_counts()
            paid = data.tables.participants.filter(like="_bonus").notna().any(axis=1)
            assert set(data.tables.participants["participant"][paid]) == set(choices.index[choices == 12])
            if playing.done():
                break
        playing.result()
