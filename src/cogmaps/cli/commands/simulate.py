"""`cogmaps simulate`, `score` and `check`: one model at a time."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import typer

import cogmaps
from cogmaps.cli import verbs
from cogmaps.cli.verbs import Option, add_verb
from cogmaps.progress import log


def simulate(out: Path, **options: Any) -> None:
    """Write a trial table of simulated participants."""
    table = cogmaps.simulate(out=out, **options)
    count = table["participant"].nunique()
    log.info(f"Wrote {len(table):,} trials of {count:,} simulated participant{'s' * (count != 1)} to {out}.")


def score(**options: Any) -> None:
    """Print each trial's loss, beliefs and prediction errors."""
    from cogmaps.files import write_csv

    with redirect_stdout(sys.stderr):  # a print in a user's model would end up in the CSV
        table = cogmaps.score(**options)
    write_csv(table, sys.stdout)


def check(model: str, **options: Any) -> None:
    """Say what is wrong with your own learner, kernel or term."""
    cogmaps.check_model(model, **options)
    log.info("%s passes every check.", model)


def register(app: typer.Typer) -> None:
    options = {
        **verbs.MODEL,
        "participants": Option("--participants", int, "N", "How many.  [default: 20, or the fit's]"),
        "out": Option("--out", Path, "TABLE", "The .csv or .parquet file to write."),
        **verbs.LIKE,
        **verbs.DESIGN,
        **verbs.SPACE,
        **verbs.SPLIT,
        **verbs.CONVENTIONS,
        **verbs.SEED,
    }
    example = "cogmaps simulate --model gp --set length_scale=2 --participants 10 --out trials.csv"
    add_verb(app, simulate, options, required=["out"], example=example)
    options = verbs.TABLE | verbs.MODEL | verbs.LIKE | verbs.READING | verbs.SPLIT | verbs.CONVENTIONS
    add_verb(app, score, options, example="cogmaps score trials.csv --model gp --like results")
    options = {"model": Option("FILE.py:NAME", str, "FILE.py:NAME", "The class to check.")}
    options |= {name: verbs.SPACE[name] for name in ("task", "grid", "options", "edges", "maze")}
    add_verb(app, check, options, required=["model"], example="cogmaps check my_models.py:Smoothing")
