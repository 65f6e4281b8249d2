"""`cogmaps fit`, `report` and `demo`."""

from importlib import import_module
from pathlib import Path
from typing import Any

import typer

import cogmaps
from cogmaps.cli import verbs
from cogmaps.cli.verbs import Option, add_verb
from cogmaps.progress import log

_OPTIONS = {
    **verbs.TABLE,
    **verbs.MODELS,
    **verbs.OUT,
    **verbs.READING,
    **verbs.CONSTRAINTS,
    **verbs.CONVENTIONS,
    "hierarchical": Option("--hierarchical", bool, "", "Pool over participants; adds group estimates."),
    "group": Option("--group", str, "COLUMN", "Compare the groups in this column, in a group model."),
    "people": Option("--people", Path, "FILE", "A row for each participant, for --group and --formula."),
    "formula": Option(
        "--formula", list[str], "TERMS", 'Predictors: "age + group", or "NAME ~ age"; repeatable.'
    ),
    "correlate": Option("--correlate", bool, "", "Let people's parameters correlate, in a group model."),
    "max_sweeps": Option("--max-sweeps", int, "N", "Where unsettled sampling stops.  [default: 4000]"),
    "optimizer": Option("--optimizer", str, "de", "SciPy's differential evolution, which is far slower."),
    "no_report": Option("--no-report", bool, "", "Skip the checks and report.html."),
    **verbs.SEED,
    **verbs.WORKERS,
}


def fit(out: Path, no_report: bool = False, **options: Any) -> None:
    """Fit and compare models, and write a results folder."""
    results = cogmaps.fit(out=out, report=not no_report, **options)
    log.info("%r\nWrote %s.", results, out if no_report else out / "report.html")


def report(results: Path, **options: Any) -> None:
    """Write a fit's page again, one participant's, or the figures."""
    log.info("Wrote %s.", cogmaps.write_report(results, **options))


def demo(out: Path, **options: Any) -> None:
    """Simulate a small study, fit it and write its report, offline."""
    from cogmaps.fitting.first_run import compiling_search
    from cogmaps.fitting.workers import Workers

    with compiling_search(Workers()):  # on a first run, it goes on during these imports and the simulation
        from cogmaps.api.demo import demo_trials

        import_module("cogmaps.report.fit")
        fit(out, table=demo_trials(options.get("seed", 0)), models=["gp", "bmt"], **options)


def register(app: typer.Typer) -> None:
    add_verb(app, demo, verbs.OUT | verbs.SEED, required=["out"], example="cogmaps demo --out demo")
    example = "cogmaps fit trials.csv --models gp,bmt --grid 8x8 --reward-range 0 100 --out results"
    add_verb(app, fit, _OPTIONS, required=["table", "out"], example=example)
    options = {
        "results": Option("DIR", Path, "DIR", "A results folder."),
        "participant": Option(
            "--participant", str, "ID", "Write this person's choices beside the predictions."
        ),
        "models": Option("--models", list[str], "A,B", "The models on that page; your own as file.py:Name."),
        **verbs.FIGURES,
        "workers": verbs.WORKERS["workers"],
    }
    add_verb(app, report, options, required=["results"], example="cogmaps report results")
