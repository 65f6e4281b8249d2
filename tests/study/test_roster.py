"""Assignment to cells, previews, invitations and bonuses."""

import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from threading import Barrier

import pandas as pd
import pytest

from cogmaps.study.export import read_export
from cogmaps.study.schema import participants
from cogmaps.study.status import people
from tests.study.support import HOUR, edit, link, served, small_study


def cells_of(site):
    return {row.prolific_id: (row.first_task, row.environment_type) for row in site.rows(participants)}


def arrive_together(sites, names):
    gate = Barrier(len(names))
    with ThreadPoolExecutor(len(names)) as pool:
        return list(pool.map(lambda site, name: (gate.wait(), site.join(name))[1], cycle(sites), names))


def test_40_simultaneous_arrivals_are_balanced_and_a_cell_that_loses_people_refills(site, twin):
    names = [f"p{number}" for number in range(40)]
    tabs = dict(zip(names, arrive_together([site, twin], names), strict=True))
    cells = cells_of(site)
    assert sorted(Counter(cells.values()).values()) == [10, 10, 10, 10]

    leaving = [name for name in names if cells[name] == ("spatial", "rough")][:6]
    site.wait(40 * 60)
    for name in set(names) - set(leaving):
        tabs[name].answer(site.respond(tabs[name].screen))
    site.wait(40 * 60)
    arrive_together([site, twin], [f"new{number}" for number in range(6)])
    assert {cell for name, cell in cells_of(site).items() if name not in cells} == {("spatial", "rough")}
    assert tabs[leaving[0]].play(site.respond)["code"] == "CODEONE"  # a drop-out may come back


def test_one_person_arriving_many_times_at_once_takes_one_place(site, twin):
    arrive_together([site, twin], ["ann"] * 8)
    assert len(site.rows(participants)) == 1


def test_standings_follow_the_clock(site):
    site.join("ann", until="finished")
    site.join("bob", until="finished")
    site.join("cat", until="search")

    def standings_after(hours):
        site.wait(hours * HOUR)
        return people(site.study)["standing"].tolist()

    assert standings_after(0.9) == ["waiting", "waiting", "playing"]
    assert standings_after(0.2) == ["waiting", "waiting", "dropped"]
    assert standings_after(11) == ["due", "due", "dropped"]
    second = site.join("bob", 2)
    assert standings_after(0) == ["due", "playing", "dropped"]
    second.play(site.respond)
    assert standings_after(84) == ["dropped", "finished", "dropped"]


def test_invitations_and_bonuses(start, cli):
    site = start(schedule={"gap_hours": 0})
    for name, part in [("007", 1), ("007", 2), ("bob", 1)]:
        site.join(name, part, until="finished")
    site.join("cat", until="search")
    plain = site.join("dan", prolific_id=None, until="finished")

    assert cli("study", "due", site.folder).out == "bob\n"
    listed = pd.read_csv(io.StringIO(cli("study", "people", site.folder).out), dtype=str)
    assert listed["participant"].iloc[3] == plain.screen["code"] and "url" not in plain.screen
    tables = read_export(site.study).tables
    # The paper's rule: 0.05 times the mean reward, for each task.
    earned = (
        pd.concat([tables.trials, tables.bonus_trials])
        .groupby(["participant", "task_order"])["reward"]
        .mean()
    )
    first, second = (0.05 * earned[name] for name in listed["participant"][:2])
    name, amount = cli("study", "bonuses", site.folder).out.strip().split(",")
    assert name == "007" and amount[-3] == "." and float(amount) == pytest.approx(first.sum(), abs=0.0101)
    lines = cli("study", "bonuses", site.folder, "--part", 1).out.splitlines()
    amounts = {name: float(amount) for name, amount in (line.split(",") for line in lines)}
    assert amounts == pytest.approx({"007": first[1], "bob": second[1]}, abs=0.0051)
    status = cli("study", "status", site.folder).out
    assert "Begun: 4. Finished: 1. Playing now: 1." in status
    assert status.split()[-7:] == ["all", "all", "1", "0", "2", "1", "0"]


def test_no_bonus_is_listed_twice(start, cli, tmp_path):
    site, first, second = start(schedule={"gap_hours": 0}), tmp_path / "first.csv", tmp_path / "second.csv"

    def bonuses(*flags):
        return cli("study", "bonuses", site.folder, *flags)

    site.join("007", until="finished")
    early = bonuses("--part", 1)
    assert "whether or not you have paid them" in early.err and "--paid" in early.err
    first.write_text(early.out, "utf-16")  # as PowerShell redirects it
    assert bonuses("--part", 1, "--paid", first).out == ""

    for name, part in [("007", 2), ("bob", 1), ("bob", 2)]:
        site.join(name, part, until="finished")
    rest = bonuses("--paid", first, "--paid", first).out
    assert rest.split() == [bonuses("--part", 2).out.split()[0], bonuses().out.split()[1]]
    second.write_text(rest.replace(",", ";").replace(".", ","))  # as a spreadsheet may save it
    assert bonuses("--paid", first, "--paid", second).out == ""
    assert "is not the bonus of" in bonuses("--part", 1, "--paid", second).refusal

    second.write_text("7,0.50\n")
    assert "this study lacks: 1, first 7" in bonuses("--paid", second).err
    for text, expected in [("", "is empty"), ("bob,0.50\nbob\n", "second.csv, line 2")]:
        second.write_text(text)
        assert expected in bonuses("--paid", second).refusal


def test_previews_are_not_counted_paid_or_exported(start, database, cli, tmp_path):
    site = start(database=database, prolific={"preview_ids": ["me"]})
    ways = {
        "a": {"preview": "conceptual", "prolific_id": None},
        "b": {"prolific_id": "{{%PROLIFIC_PID%}}"},
        "c": {"preview": ""},
        "me": {},
    }
    ends = {name: site.join(name, until="finished", **way).screen for name, way in ways.items()}
    assert [end["code"] for end in ends.values()] == ["PREVIEW"] * 3 + ["CODEONE"]
    assert ends["a"]["task"] == "conceptual"
    for name, way in ways.items():
        assert site.join(name, 2, **way).screen["preview"]  # with no gap
    site.join("me", 2, until="finished")

    assert "Begun: 0." in cli("study", "status", site.folder).out
    assert cli("study", "bonuses", site.folder).out == ""
    assert "No one has taken part" in cli("study", "export", site.folder, "--out", tmp_path / "data").refusal
    for name in "wxyz":
        site.join(name)
    assert len({cells_of(site)[name] for name in "wxyz"}) == 4
    assert len(read_export(site.study, unfinished=True).tables.participants) == 4


def test_a_one_part_study_splits_the_tasks_between_people(start, cli):
    site = start(design={"parts": 1}, environments={"length_scales": {"smooth": 4}})
    ends = [site.join(name, until="finished").screen for name in ("ann", "bob")]
    assert {end["task"] for end in ends} == {"spatial", "conceptual"} and "opens_at" not in ends[0]
    assert site.join("ann", 2).screen["phase"] == "broken_link"
    assert cli("study", "bonuses", site.folder).out.splitlines()[0] == f"ann,{ends[0]['bonus'][1:]}"
    assert "no part 2" in cli("study", "bonuses", site.folder, "--part", 2).refusal


def test_a_closed_study_lets_only_those_who_began_go_on(tmp_path):
    folder = small_study(tmp_path, schedule={"gap_hours": 0})
    with served(folder) as site:
        site.join("ann", until="search")
    edit(folder, open=False)
    with served(folder) as site:
        assert site.tab().arrive(**link("bob"), consent=True)["phase"] == "closed"
        site.join("ann", until="finished")
        assert site.join("ann", 2).screen["phase"] == "training_intro"
