"""A sidecar serves the table that it was written for, and no command replaces a user's file."""

import pandas as pd
import pytest

import cogmaps
from cogmaps.errors import InputError
from tests.data.samples import read, refusal, save

SMALL = {"model": "random", "participants": 3, "rounds": 2, "trials": 6}


@pytest.fixture
def path(tmp_path):
    cogmaps.simulate(**SMALL, out=tmp_path / "trials.csv")
    return tmp_path / "trials.csv"


def test_the_design_and_its_sources_are_printed(path, cli):
    line = cli("score", path, "--model", "random", "--reward-range", 0, 120).err.splitlines()[0]
    assert line.startswith("Design (bandit): --reward-range 0 120 (given); --grid 8x8 --origin 0")
    assert line.endswith("(from trials.toml).")


def test_it_serves_after_people_are_removed_and_the_table_is_saved_again(path):
    table = pd.read_csv(path).query("participant != 'simulated-2'").sample(frac=1, random_state=0)
    table.assign(group="control").to_csv(path, index=False, sep=";", decimal=",", float_format="%.8g")
    trials = read(path)
    assert (len(trials.runs), trials.spaces[0].shape) == (2, (8, 8))


@pytest.mark.parametrize("name", ["trials.csv", "trials.tsv"])
def test_it_is_not_applied_to_other_data(path, name):
    other = path.with_name(name)
    cogmaps.simulate(**SMALL, grid="5x5", seed=1).to_csv(other, index=False)
    assert refusal(other).startswith("trials.toml was written for other data")
    trials = read(other, grid="5x5", reward_range=(0, 100))
    assert trials.payoffs is None and "not applied" in trials.source_notes[1]
    sidecar = path.with_suffix(".toml")
    sidecar.write_text(sidecar.read_text("utf-8").partition("[written_for]")[0], "utf-8")
    assert read(other).spaces[0].shape == (8, 8)


def test_a_recoded_two_step_table_is_checked_afresh(tmp_path):
    table = cogmaps.simulate(task="two-step", participants=1, out=tmp_path / "t.csv")
    table.assign(state=1 - table["state"]).to_csv(tmp_path / "t.csv", index=False)
    assert "--transitions swapped" in refusal(tmp_path / "t.csv", task="two-step")


def test_an_option_added_below_the_record_is_not_lost(path):
    with path.with_suffix(".toml").open("a", encoding="utf-8") as sidecar:
        sidecar.write("missing_reward = 0\n")
    assert "move it above" in refusal(path)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", ["trials.csv", "trials.toml", "trials.environments.csv"])
@pytest.mark.parametrize("is_edit", [False, True])
def test_simulate_replaces_only_its_own_files_as_it_left_them(name, is_edit, tmp_path):
    out = tmp_path / "trials.csv"
    for seed in range(2 * is_edit):
        cogmaps.simulate(**SMALL, seed=seed, out=out)
    save(tmp_path, b"# mine\n" + contents(tmp_path).get(name, b""), name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"would replace .*{name}"):
        cogmaps.simulate(**SMALL, seed=5, out=out)
    assert contents(tmp_path) == before


def test_a_clean_table_or_a_page_does_not_replace_the_raw_one(tmp_path):
    raw = save(tmp_path, "participant,trial,choice,reward\np,1,a,1\np,2,b,0\n")
    trials, before = read(raw, reward_range=(0, 1)), contents(tmp_path)
    with pytest.raises(InputError, match="would replace"):
        trials.write(raw)
    with pytest.raises(InputError, match="not a page"):
        cogmaps.write_report(cogmaps.fit(trials, "random", workers=1), raw)
    assert contents(tmp_path) == before


def test_only_analysed_columns_and_people_reach_the_results(path, tmp_path):
    people = ["simulated-1", "simulated-3", "withdrawn"]
    private = pd.DataFrame(
        {"participant": people, "email": "a@example.org", "trial": 1, "correct": [1, 0, 1]}
    )
    for name in ("training", "bonus_trials", "judgments", "participants"):
        private.assign(estimate="ask b@example.org").to_csv(tmp_path / f"{name}.csv", index=False)
    out = tmp_path / "out"
    cogmaps.fit(path, "random", where="participant!=simulated-3", out=out, report=False, workers=1)
    tables = cogmaps.Results.read(out).tables
    assert tables["fitted/training"].to_dict("list") == {
        "participant": people[:1],
        "trial": [1],
        "correct": [1],
    }
    everything = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert b"example.org" not in everything and b"withdrawn" not in everything


@pytest.mark.parametrize(
    ("options", "kept"), [({"where": "condition=a"}, ["a"]), ({"columns": {"condition": "none"}}, ["a", "b"])]
)
def test_only_fitted_conditions_reach_the_results(tmp_path, options, kept):
    rows = "".join(f"p,{condition},{n},1,a,1\np,{condition},{n},2,b,0\n" for n, condition in enumerate("ab"))
    (tmp_path / "trials.csv").write_text("participant,condition,round,trial,choice,reward\n" + rows)
    (tmp_path / "training.csv").write_text("participant,condition,trial,correct\np,a,1,1\np,b,1,0\n")
    options = options | {"reward_range": (0, 1), "out": tmp_path / "out", "report": False, "workers": 1}
    results = cogmaps.fit(tmp_path / "trials.csv", "random", **options)
    assert results.tables["fitted/training"]["condition"].tolist() == kept
