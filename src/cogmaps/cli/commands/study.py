"""`cogmaps study`: run the study in the browser."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cogmaps.cli.options import OutFolder, Seed, Settings, pairs

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]

Person = Annotated[str, typer.Argument(metavar="ID", help="The person's pseudonym or Prolific id.")]

study = typer.Typer(
    help="Run a study in the browser.",
    epilog="Example: cogmaps study init my-study",
    no_args_is_help=True,
)


def register(app: typer.Typer) -> None:
    app.add_typer(study, name="study")


@study.command(epilog="Example: cogmaps study init my-study")
def init(
    folder: Folder,
    task: Annotated[
        str, typer.Option(help="search (the design of Wu et al., 2020), two-step, maze or arms.")
    ] = "search",
    seed: Annotated[
        int | None, typer.Option(min=0, help="Seed of all draws.", show_default="unguessable")
    ] = None,
) -> None:
    """Make a study's folder. Its study.toml holds the task's design and all wording."""
    from cogmaps.progress import log
    from cogmaps.study.folder import init

    init(folder, seed, task=task)
    log.info("Wrote %s. Edit it, then run: cogmaps study serve %s", folder / "study.toml", folder)


@study.command(epilog="Example: cogmaps study serve my-study --port 8000")
def serve(
    folder: Folder,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes any free one.")] = 8000,
) -> None:
    """Check the study and serve it until Ctrl+C."""
    from cogmaps.study.server import serve

    serve(folder, host, port)


@study.command(epilog="Example: cogmaps study status my-study")
def status(folder: Folder) -> None:
    """Count the people in each cell, and how far they are."""
    from cogmaps.study.folder import open_to_read
    from cogmaps.study.status import counts, headline, people

    with open_to_read(folder) as opened:
        everyone = people(opened)
        print(headline(everyone), counts(opened, everyone).to_string(index=False), sep="\n\n")


@study.command(epilog="Example: cogmaps study due my-study")
def due(folder: Folder) -> None:
    """List the Prolific ids to invite to part two, one a line."""
    from cogmaps.progress import log
    from cogmaps.study.folder import open_to_read
    from cogmaps.study.status import due_for_part_two, not_due, people

    with open_to_read(folder) as opened:
        everyone = people(opened)
    _print_lines(due_for_part_two(everyone), "No one from Prolific is due for part two.")
    for line in not_due(everyone):
        log.info("%s", line)


@study.command(epilog="Example: cogmaps study bonuses my-study")
def bonuses(
    folder: Folder,
    part: Annotated[
        int | None, typer.Option(min=1, max=2, help="Only this part's bonus, for all who finished it.")
    ] = None,
    paid: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An earlier bonus file, whose amounts are taken off; repeatable."),
    ] = None,
) -> None:
    """Print Prolific's bonus file. It has id,amount for all who finished, less what --paid lists."""
    from cogmaps.progress import log
    from cogmaps.study.bonuses import bonus_file
    from cogmaps.study.folder import open_to_read
    from cogmaps.study.status import people

    with open_to_read(folder) as opened:
        lines, notes = bonus_file(people(opened), part, paid or [])
    _print_lines(lines, "No one from Prolific is owed a bonus.")
    for note in notes:
        log.info("%s", note)


@study.command(epilog="Example: cogmaps study people my-study")
def people(folder: Folder) -> None:
    """List pseudonyms with Prolific ids, standings and bonuses. Keep this CSV private."""
    from cogmaps.files import write_csv
    from cogmaps.study.folder import open_to_read
    from cogmaps.study.status import people

    with open_to_read(folder) as opened:
        write_csv(people(opened), sys.stdout)


@study.command(epilog="Example: cogmaps study reopen my-study 5f3a")
def reopen(folder: Folder, who: Person) -> None:
    """Let someone go on with their part in another browser, or after choosing to stop."""
    from cogmaps.study.persons import reopen

    reopen(folder, who)


@study.command(epilog="Example: cogmaps study withdraw my-study 5f3a")
def withdraw(folder: Folder, who: Person) -> None:
    """Erase one person from the database for good, and free their place. Safe while serving."""
    from cogmaps.study.persons import withdraw

    withdraw(folder, who)


@study.command(epilog="Example: cogmaps study rehearse my-study --participants 4 --out rehearsal")
def rehearse(
    folder: Folder,
    out: OutFolder,
    participants: Annotated[int, typer.Option(min=1, max=1000, help="How many to simulate.")] = 4,
    model: Annotated[
        str | None,
        typer.Option(help="Any model of the task, or file.py:Name.", show_default="the first usual one"),
    ] = None,
    settings: Settings = None,
    seed: Seed = 0,
) -> None:
    """Send simulated participants through the study, and export. It uses a scratch database."""
    from cogmaps.study.rehearsal import rehearse

    rehearse(
        folder, out, participants=participants, model=model, parameters=pairs("--set", settings), seed=seed
    )


@study.command(epilog="Example: cogmaps study export my-study --out data")
def export(
    folder: Folder,
    out: OutFolder,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Include parts that were not played to the end.")
    ] = False,
) -> None:
    """Write the data as tidy tables and as Psych-DS, under pseudonyms. Safe while serving."""
    from cogmaps.study.export import export

    export(folder, out, unfinished=unfinished)


@study.command(epilog="Example: cogmaps study backup my-study --out backups/monday.db")
def backup(
    folder: Folder, out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The new file.")]
) -> None:
    """Copy the study's SQLite database. Safe while serving."""
    from cogmaps.progress import log
    from cogmaps.study.folder import open_to_read

    with open_to_read(folder) as opened:
        opened.database.back_up(out)
    log.info("Wrote %s.", out)


def _print_lines(lines: list[str], if_none: str) -> None:
    from cogmaps.progress import log

    if lines:
        print(*lines, sep="\n")
    else:
        log.info(if_none)
