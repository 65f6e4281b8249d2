"""The estimates, with warnings beside those that are at a bound or flat."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogmaps.report import plots
from cogmaps.report.labels import name_categories
from cogmaps.report.page import Block, Note, Picture, Section, Table
from cogmaps.report.parameter_panels import arcsinh_note, mark_short_log_axes, parameter_panels
from cogmaps.report.style import GREY, INK, colour
from cogmaps.results.answer import shown_conditions
from cogmaps.results.doubts import free_parameters, is_at_bound, undetermined, worrying
from cogmaps.results.folder import Results
from cogmaps.results.wording import percent

_MOST_DOTS = 400
_HEADERS = [
    "model",
    "parameter",
    "condition",
    "median",
    "lower quartile",
    "upper quartile",
    "at a bound",
    "flat",
    "bounds",
]
_FLAT = (
    "A likelihood is flat in a parameter if its 95% profile interval reaches both bounds: the choices alone "
    "then say next to nothing about it. checks/flatness.csv names the people."
)


def parameters_section(results: Results) -> Section:
    fitted, rows, blocks = results.fits.dropna(subset="train_nll"), [], list[Block]()
    is_single = fitted["participant"].nunique() == 1
    for model in results.run["models"]:
        own, free = fitted[fitted["model"] == model], free_parameters(results, model)
        shares = undetermined(results, model)
        for name, condition, at_bound, flat in shares.itertuples(index=False):
            quartiles = own.loc[own["condition"] == condition, name].quantile([0.5, 0.25, 0.75])
            marks = ["" if np.isnan(each) else _share(each, is_single) for each in (at_bound, flat)]
            bounds = f"{free[name]['low']:.3g} to {free[name]['high']:.3g}"
            rows.append((model, name, condition, *quartiles, *marks, bounds))
        if free and len(own) > 1:
            blocks.append(_figure(results, model))
        blocks += warnings_on(results, model, shares)
    if not rows:
        return Section("Parameters", ["These models have no free parameters."])
    table = pd.DataFrame(rows, columns=_HEADERS)
    if is_single:
        table = table.drop(columns=_HEADERS[4:6]).rename(columns={"median": "estimate"})
        return Section("Parameters", [_FLAT, *blocks, Table(table, "From all the data, in natural units.")])
    introduction = (
        "Estimates are posterior medians in natural units, shrunk towards their group's mean. fits.csv has "
        "their 95% intervals."
        if results.is_hierarchical
        else "Estimates use all of a person's data and are in natural units. At a bound, the value is the "
        "bound's and not the data's, so prefer medians and rank tests to means."
    )
    listing = Table(table, "Medians, quartiles, and the shares at a bound or flat.", folded=len(rows) > 16)
    return Section("Parameters", [f"{introduction} {_FLAT}", *blocks, listing])


def _share(share: float, is_single: bool) -> str:
    return ("yes" if share else "no") if is_single else percent(share)


def warnings_on(results: Results, model: str, shares: pd.DataFrame) -> list[Note]:
    """What to stand beside the estimates that these rows of `undetermined` are about."""
    advice = {
        "at_bound": "Often at a bound in {}: {}. Consider --hierarchical, or --bound if it can be wider.",
        "flat": "Often flat in {}: {}. Do not interpret single estimates; consider --fix, or --hierarchical.",
    }
    if results.is_hierarchical:
        advice = {
            "at_bound": "Often at a bound in {}: {}. Consider --bound if it can be wider.",
            "flat": "Often flat in {}: {}. Those people's estimates mostly repeat their group's mean.",
        }
    named = {column: worrying(shares, column) for column in advice}
    return [Note(advice[column].format(model, ", ".join(names))) for column, names in named.items() if names]


def _figure(results: Results, model: str) -> Picture:
    free, (conditions, note) = free_parameters(results, model), shown_conditions(results)
    figure, axes = parameter_panels(model, free, conditions, is_plain=True)
    bent = [name for ax, name in zip(axes, free, strict=True) if draw_parameter(ax, results, model, name)]
    most = results.fits.loc[results.fits["model"] == model, "condition"].value_counts().max()
    sample = f" Dots show {_MOST_DOTS} people a condition." if most > _MOST_DOTS else ""
    caption = f"Estimates of {model}. Crosses lie at a bound (dotted); bars are medians and quartiles."
    return Picture.of(figure, caption + arcsinh_note(bent) + sample + note)


def draw_parameter(ax: Axes, results: Results, model: str, name: str) -> bool:
    """The estimates in each condition. True if the scale had to be spread near zero."""
    spec, conditions = free_parameters(results, model)[name], shown_conditions(results)[0]
    fits = results.fits.loc[results.fits["model"] == model, ["condition", name, "at_bound"]].dropna(
        subset=name
    )
    if spec["log"]:
        plots.log_axis(ax, "y")
    is_bent = bool(spec["low"] < 0 and len(fits) and plots.spread_near_zero(ax, "y", fits[name]))
    shade = colour(list(results.run["models"]).index(model))
    for place, condition in enumerate(conditions):
        _strip(ax, place, fits[fits["condition"] == condition], name, shade)
    limits = ax.get_ylim()
    for bound in (spec["low"], spec["high"]):
        ax.axhline(bound, color=GREY, lw=0.8, ls=":")
    name_categories(ax, [""] if conditions == ["all"] else conditions)
    ax.set(ylim=limits)
    mark_short_log_axes(ax)
    return is_bent


def _strip(ax: Axes, place: int, fits: pd.DataFrame, name: str, shade: str) -> None:
    if fits.empty:
        return
    shown = fits.sample(min(len(fits), _MOST_DOTS), random_state=0)
    x, is_bound = place + np.random.default_rng(0).uniform(-0.25, 0.25, len(shown)), is_at_bound(shown, name)
    ax.plot(
        x[~is_bound],
        shown[name][~is_bound],
        "o",
        color=shade,
        ms=3 if len(shown) > 20 else 5,
        mew=0,
        alpha=0.6,
    )
    ax.plot(x[is_bound], shown[name][is_bound], "x", color=INK, ms=4, mew=0.9)
    low, median, high = fits[name].quantile([0.25, 0.5, 0.75])
    ax.plot([place, place], [low, high], color=INK, lw=1.2)
    ax.plot([place - 0.2, place + 0.2], [median, median], color=INK, lw=2)
