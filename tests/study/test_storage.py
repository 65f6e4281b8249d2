"""The database's format, the locked design, and backups."""

import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image

from cogmaps.errors import InputError
from cogmaps.study.checked import Refusal
from cogmaps.study.database import open_database
from cogmaps.study.export import export
from cogmaps.study.folder import check, open_to_run
from cogmaps.study.schema import metadata, participants
from tests.study.support import SMALL, edit, served, small_study


def refusal_to_run(folder):
    with pytest.raises(InputError) as error, open_to_run(folder, *check(folder)):
        pass
    return str(error.value)


def test_the_migrations_build_the_schema_and_a_newer_format_is_refused(database, tmp_path, cli):
    small_study(tmp_path, database=database)
    with open_database(tmp_path, database) as opened, opened.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "upgrade cogmaps" in cli("study", "status", tmp_path).refusal


def test_a_study_stored_in_format_0001_goes_on(tmp_path):
    # A simulated participant who stopped at the second judgment. Never write these two files anew.
    stored = Path(__file__).with_name("format_0001.sql").read_text("utf-8")
    shutil.copy(Path(__file__).with_name("format_0001.toml"), tmp_path / "study.toml")
    edit(tmp_path, **SMALL["search"])
    edit(tmp_path, environments={"count": 3, "length_scales": {"smooth": 4}}, design={"grid": "3x2"})
    with closing(sqlite3.connect(tmp_path / "study.db")) as connection:
        connection.executescript(stored)
    with served(tmp_path) as site:
        tab = site.join("ann")
        assert (tab.screen["phase"], tab.screen["judgment"]) == ("judgment", 2)
        assert tab.play(site.respond)["code"] == "CODEONE"
        site.join("bob")
        assert [person.id for person in site.rows(participants)] == [1, 2]
    tables = export(tmp_path, tmp_path / "data").tables
    assert (len(tables.trials), len(tables.bonus_trials), len(tables.judgments)) == (8, 4, 3)


def test_the_design_is_locked_by_the_first_real_participant(database, tmp_path, cli):
    folder = small_study(tmp_path / "study", database=database, design={"trials": 5})
    with served(folder) as site:
        site.join("me", preview="", until="search")
    edit(folder, design={"trials": 4})
    with served(folder) as site:
        assert site.rows(participants) == site.rows() == []
        site.join("ann", until="finished")
    edit(folder, payment={"base_pay": 5}, texts={"consent": "New words."}, schedule={"gap_hours": 1})
    with served(folder) as site:
        assert len(site.rows(participants)) == 1

    good = (folder / "study.toml").read_bytes()
    for change, message in [
        ({"seed": 8}, "seed has changed"),
        ({"environments": {"length_scales": {"rough": 1, "smooth": 4}}}, "environments.length_scales was"),
        ({"bonus_round": {"enabled": False}}, "bonus_round.enabled was true and is now false"),
        ({"design": {"rounds": 4, "grid": "9x9"}}, "design.rounds was 3 and is now 4"),
    ]:
        (folder / "study.toml").write_bytes(good)
        edit(folder, **change)
        assert message in refusal_to_run(folder)
    tables = export(folder, tmp_path / "data").tables
    assert tables.grid == (8, 8) and set(tables.bonus_trials["round"]) == {3}


def test_a_study_keeps_its_task(tmp_path, cli):
    with served(small_study(tmp_path, "maze")) as site:
        site.join("ann")
    table = cli("study", "status", tmp_path).out.partition("\n\n")[2]
    assert table.split() == ["playing", "finished", "dropped", "1", "0", "0"]
    (tmp_path / "study.toml").write_text('task = "arms"\nseed = 7', "utf-8")
    assert 'task was "maze"' in refusal_to_run(tmp_path)
    assert 'set task = "maze"' in cli("study", "status", tmp_path).refusal


def test_nothing_puts_an_empty_database_in_the_place_of_a_missing_one(tmp_path, cli):
    folder = small_study(tmp_path / "study")
    assert "study.db does not exist" in cli("study", "status", folder).err and not list(
        folder.glob("study.db*")
    )
    with served(folder) as site:
        site.join("ann")
    (folder / "study.db").rename(tmp_path / "moved.db")
    for command in (["status"], ["due"], ["backup", "--out", tmp_path / "copy.db"], ["serve", "--port", 0]):
        assert "has gone missing" in cli("study", *command, folder).refusal
    assert not (folder / "study.db").exists() and not (tmp_path / "copy.db").exists()
    (tmp_path / "moved.db").rename(folder / "study.db")
    assert "Begun: 1." in cli("study", "status", folder).out


def test_a_replaced_picture_is_a_change_of_design(tmp_path):
    small_study(tmp_path, design={"grid": "3x2"}, stimuli={"images": "."})
    for x, y in np.ndindex(3, 2):
        Image.new("L", (4, 4)).save(tmp_path / f"{x}_{y}.png")
    with served(tmp_path) as site:
        site.join("ann")
    Image.new("L", (4, 4), 9).save(tmp_path / "1_1.png")
    assert "picture 1_1 has changed" in refusal_to_run(tmp_path)


def test_a_server_left_running_on_an_old_design_takes_no_one(site):
    edit(site.folder, design={"rounds": 4})
    with served(site.folder), pytest.raises(Refusal, match="restarted"):
        site.join("ann")


def test_changing_the_database_does_not_strand_participants(start, postgresql):
    site = start()
    site.join("ann")
    edit(site.folder, database=postgresql)
    assert "holds participants" in refusal_to_run(site.folder)


def test_the_password_may_come_from_the_environment_and_is_never_printed(
    postgresql, tmp_path, cli, monkeypatch
):
    url = sa.make_url(postgresql)
    small_study(tmp_path, database=postgresql.replace(url.password, "mistyped"))
    refusal = cli("study", "status", tmp_path).refusal
    assert "password authentication failed" in refusal and "mistyped" not in refusal
    monkeypatch.setenv("PGPASSWORD", url.password)
    bare = postgresql.replace(f":{url.password}", "")
    edit(tmp_path, database=f"{bare}?sslmode=disable")
    assert cli("study", "status", tmp_path).status == 0
    assert "pg_dump" in cli("study", "backup", tmp_path, "--out", tmp_path / "copy.db").refusal
    edit(tmp_path, database=f"{bare}?sslmode=verify-full")  # the scratch server has no certificate
    assert "SSL" in cli("study", "status", tmp_path).refusal


def test_what_cannot_be_served_gets_one_line(tmp_path, cli):
    small_study(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "another --host or --port"
            in cli("study", "serve", tmp_path, "--port", taken.getsockname()[1]).refusal
        )
    (tmp_path / "secret.txt").write_text("", "utf-8")
    assert "delete it for a new one" in cli("study", "serve", tmp_path).refusal
    (tmp_path / "study.db").write_text("not a database" * 100, "utf-8")
    assert "not a database" in cli("study", "status", tmp_path).refusal
    edit(tmp_path, database="data.sqlite")
    assert "postgresql://" in cli("study", "status", tmp_path).refusal


def test_a_backup_made_while_serving_restores_the_study(start, tmp_path, cli):
    site = start()
    screen = site.join("ann", until="judgment").screen
    restored = small_study(tmp_path / "restored")
    assert cli("study", "backup", site.folder, "--out", restored / "study.db").status == 0
    assert "exists" in cli("study", "backup", site.folder, "--out", restored / "study.db").refusal
    with served(restored) as again:
        assert again.join("ann").screen == screen | {"preview": False} and again.rows() == site.rows()
