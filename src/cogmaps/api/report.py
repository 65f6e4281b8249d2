"""`report`: the checks and the page of a results folder."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cogmaps.api.like import fitted_models, fitted_points, opened
from cogmaps.api.options import check_figures
from cogmaps.data.companions import read_companions
from cogmaps.data.text import unpacked_name
from cogmaps.errors import InputError
from cogmaps.experiments import Experiment, observed
from cogmaps.files import output_file, output_folder
from cogmaps.fitting.individual import RunFit
from cogmaps.fitting.workers import Workers
from cogmaps.models.model import Model
from cogmaps.results.folder import Results, write_tables

if TYPE_CHECKING:
    from cogmaps.analysis.predictions import Predictions
    from cogmaps.report.page import Page

_PAGE_MARK = b"<footer>Made with cogmaps "


def write_report(
    results: str | Path | Results,
    out: str | Path | None = None,
    *,
    participant: object = None,
    models: Any = None,
    figures: str | None = None,
    workers: int | None = None,
) -> Path:
    """Write the page of a fit, and return its path.

    Args:
        results: A results folder, or what `fit` returned.
        out: The HTML file; `report.html` in the folder by default.
        participant: Write this participant's page instead: their choices beside the models' predictions.
        models: With `participant`, the models to show. A folder's own classes have to be given again.
        figures: `"svg"` or `"pdf"`: also save each figure, in `figures/` beside the page.
        workers: Cores for the checks, if the fit was made without them.
    """
    from cogmaps.report.page import file_name

    check_figures(figures)
    if isinstance(results, Results) and out is None:
        raise InputError("Give `out`, the HTML file to write.")
    if models is not None and participant is None:
        raise InputError(
            "--models chooses the models on a participant's page; add --participant, or drop it."
        )
    if out is not None and Path(out).is_file() and _PAGE_MARK not in (Path(out).read_bytes() or _PAGE_MARK):
        raise InputError(f"{out} is not a page that cogmaps wrote; move it, or choose another name.")
    stored = checked = opened(results)
    if participant is None:
        checked = with_checks(stored, workers)
        name, page = "report", _page(checked)
    else:
        from cogmaps.report.participant import participant_page

        who = str(participant)
        page = participant_page(stored, who, participant_predictions(stored, who, models))
        # Ids that differ only in case or in punctuation must not share a file.
        name = f"participant-{file_name(who)}" + f"-{zlib.crc32(who.encode()):08x}" * (file_name(who) != who)
    path = Path(out or Path(str(results), f"{name}.html"))
    prefix = "" if path.stem == "report" else f"{path.stem}-"
    if out is None:
        # The page then belongs to the fit, and goes when the folder is fitted again.
        with output_folder(path.parent, "fit", keep=True) as staging:
            write_tables(
                {name: checked.tables[name] for name in checked.tables.keys() - stored.tables}, staging
            )
            page.write(staging / path.name, figures, prefix)
    elif figures:
        with output_folder(path.parent, "report", keep=True) as staging:
            page.save_figures(staging, figures, prefix)
    if out is not None:
        with output_file(path) as staged:
            page.write(staged)
    return path


def with_checks(results: Results, workers: int | None = None) -> Results:
    """The results with their checks, which are made now if the fit did not make them."""
    if results.run.get("has_checks"):
        return results
    experiment = observed(results.trials, seed=results.run["seed"])
    return add_checks(results, experiment, fitted_models(results, experiment), Workers(workers))


def add_checks(
    results: Results,
    experiment: Experiment,
    models: Sequence[Model],
    workers: Workers,
    separate: Sequence[Sequence[RunFit]] = (),
) -> Results:
    """The results with the tables of predictive checks and diagnostics. `separate` are the runs' own fits."""
    from cogmaps.analysis.checks import check_tables
    from cogmaps.analysis.fitted_study import FittedStudy
    from cogmaps.analysis.flatness import FLATNESS, flatness_table

    points = [fitted_points(results, model, experiment.keys) for model in models]
    tables = check_tables(FittedStudy(experiment, models, points, results.run["seed"], workers))
    tables[FLATNESS] = flatness_table(experiment, models, workers, separate)
    return replace(results, tables={**results.tables, **tables}, run={**results.run, "has_checks": True})


def participant_predictions(results: Results, participant: str, models: Any) -> dict[str, list[Predictions]]:
    """For each of the participant's conditions."""
    from cogmaps.analysis.predictions import predictions

    experiment = observed(results.trials, seed=results.run["seed"])
    keys = {index: key for index, key in enumerate(experiment.keys) if key[0] == participant}
    if not keys:
        raise InputError(f"The fit has no participant {participant}; fits.csv lists the ids.")
    built = fitted_models(results, experiment, models)
    return {
        key[1]: predictions(experiment, index, built, [fitted_points(results, m, [key])[0] for m in built])
        for index, key in keys.items()
    }


def side_tables(table: object, experiment: Experiment) -> dict[str, pd.DataFrame]:
    """The task's own summaries, and what the report needs of the tables beside a study's `trials.csv`."""
    is_study = isinstance(table, str | Path) and unpacked_name(Path(table)).name == "trials.csv"
    companions = read_companions(Path(str(table)).parent, experiment.trials) if is_study else {}
    return experiment.summaries() | {f"fitted/{name}": rows for name, rows in companions.items()}


def write_results(results: Results, out: Path, *, report: bool) -> None:
    page = _page(results) if report else None
    with output_folder(out, "fit") as staging:
        results.write_into(staging)
        if page:
            (staging / "report.html").write_text(page, "utf-8")


def _page(results: Results) -> Page:
    from cogmaps.report.fit import fit_page  # Matplotlib is slow to import

    return fit_page(results)
