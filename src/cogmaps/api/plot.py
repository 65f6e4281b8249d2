"""The report's panels, drawn onto your own Matplotlib axes and in your own style.

Each function takes what `fit` returned or its folder, and returns the axes; without `ax` it makes new ones.
A `condition` or a `model` can be left out if the fit has only one.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes

from cogmaps.api.like import opened
from cogmaps.api.report import participant_predictions, with_checks
from cogmaps.errors import InputError, unknown_name
from cogmaps.report.check_curves import draw_curves
from cogmaps.report.fit_comparison import draw_scores
from cogmaps.report.fit_parameters import draw_parameter
from cogmaps.report.participant import draw_choices
from cogmaps.report.recovery import draw_recovery
from cogmaps.results.doubts import free_parameters
from cogmaps.results.folder import Results
from cogmaps.results.network import without_network
from cogmaps.results.simulated import SimulatedResults

__all__ = ["choices", "curves", "parameter", "recovery", "scores", "stays"]
Fit = str | Path | Results


def scores(results: Fit, *, condition: str | None = None, ax: Axes | None = None) -> Axes:
    """Each participant's held-out R² under each model."""
    results = without_network(opened(results))
    condition = _chosen("condition", condition, results.conditions)
    with _drawing(ax) as ax:
        draw_scores(ax, results, condition)
    return ax


def parameter(results: Fit, name: str, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """The estimates of one parameter in each condition; crosses lie at a bound."""
    results = opened(results)
    model = _chosen("model", model, results.run["models"])
    name = _chosen("free parameter", name, free_parameters(results, model))
    with _drawing(ax) as ax:
        draw_parameter(ax, results, model, name)
        ax.set_ylabel(name)
    return ax


def curves(
    results: Fit, measure: str = "reward", *, condition: str | None = None, ax: Axes | None = None
) -> Axes:
    """Participants beside their models: a bandit's `reward`, `distance` or `repeat`, or a maze's `reward`,
    `steps` or `goal`."""
    results = _checked(results, "checks/curves", "learning curves; a two-step fit has `stays`")
    measure = _chosen("measure", measure, results.tables["checks/curves"]["measure"].unique())
    condition = _chosen("condition", condition, results.conditions)
    with _drawing(ax) as ax:
        draw_curves(ax, results, measure, condition)
        ax.legend()
    return ax


def stays(
    results: Fit, *, model: str | None = None, condition: str | None = None, ax: Axes | None = None
) -> Axes:
    """A two-step fit's stay probabilities: the participants', or those of a fitted `model`."""
    from cogmaps.report.two_step_sections import draw_stays

    results = _checked(results, "checks/stay", "stay probabilities; a bandit or a maze has `curves`")
    model = model and _chosen("model", model, results.run["models"])
    condition = _chosen("condition", condition, results.conditions)
    with _drawing(ax) as ax:
        draw_stays(ax, results, model, condition)
        ax.set_ylabel("Stay probability")
        ax.legend()
    return ax


def choices(
    results: Fit, participant: Any, *, model: Any = None, condition: str | None = None, ax: Axes | None = None
) -> Axes:
    """One participant's choices, as dots over a model's probabilities; in a two-step task, the first stage.

    The axes' image takes a colour bar: `ax.figure.colorbar(ax.images[0])`.
    """
    results = opened(results)
    if model is None:
        _chosen("model", None, results.run["models"])
    found = participant_predictions(results, str(participant), model)
    kinds = found[_chosen("condition", condition, found)]
    if not kinds:
        raise InputError(f"The fit has no estimates for participant {participant}.")
    with _drawing(ax) as ax:
        draw_choices(ax, kinds[0], _chosen("model", None, kinds[0].probabilities))
    return ax


def recovery(found: SimulatedResults, name: str, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """One parameter's true and recovered values, from what `recover` returned."""
    if "estimates" not in getattr(found, "tables", ()):
        raise InputError("Give what cogmaps.recover returned, for a model with free parameters.")
    model = _chosen("model", model, found.estimates["model"].unique())
    name = _chosen("free parameter", name, found.estimates.query("model == @model")["parameter"].unique())
    with _drawing(ax) as ax:
        draw_recovery(ax, found, model, name)
        ax.set(xlabel=f"True {name}", ylabel="Recovered")
    return ax


def _checked(results: Fit, table: str, lack: str) -> Results:
    results = with_checks(opened(results))
    if table not in results.tables:
        raise InputError(f"This fit has no {lack}.")
    return results


def _chosen(kind: str, given: Any, known: Iterable[str]) -> str:
    names = list(known)
    if given is None and len(names) > 1:
        raise InputError(f"Choose a {kind} with {kind}=...: {', '.join(names)}.")
    if given is not None and str(given) not in names:
        raise unknown_name(kind, str(given), names)
    return names[0] if given is None else str(given)


@contextmanager
def _drawing(ax: Axes | None) -> Iterator[Axes]:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    with mpl.rc_context({"text.parse_math": False}):  # a "$" in a name stays text
        yield ax
