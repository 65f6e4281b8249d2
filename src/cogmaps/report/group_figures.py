"""The figures of a hierarchical fit: means, effects with their intervals, and covariates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cogmaps.report import plots
from cogmaps.report.labels import name_categories, short
from cogmaps.report.page import Picture
from cogmaps.report.parameter_panels import mark_short_log_axes, parameter_panels
from cogmaps.report.style import BLUE, GREY, INK, colour, panels
from cogmaps.results.answer import shown_conditions
from cogmaps.results.doubts import free_parameters
from cogmaps.results.folder import Results
from cogmaps.results.group_findings import LEVEL

_MOST_ROWS, _MOST_CORRELATIONS, _MOST_COVARIATES, _MOST_DOTS = 10, 30, 6, 600
_KEY = "Lines are 95% intervals, and filled points have p below 0.05."


def means(results: Results, model: str, table: pd.DataFrame) -> Picture:
    free, (conditions, note) = free_parameters(results, model), shown_conditions(results)
    groups = list(table["group"].unique())[: plots.MOST_SERIES]
    figure, axes = parameter_panels(model, free, conditions)
    for ax, name in zip(axes, free, strict=True):
        for index, group in enumerate(groups):
            own = table[(table["parameter"] == name) & (table["group"] == group)]
            low, mean, high = own.set_index("condition").reindex(conditions)[["low", "mean", "high"]].T.values
            x = np.arange(len(conditions)) + 0.6 * (index - (len(groups) - 1) / 2) / len(groups)
            style = plots.series_style(index)
            ax.errorbar(x, mean, [mean - low, high - mean], ls="", label=short(group), **style)
        name_categories(ax, [""] if conditions == ["all"] else conditions)
        ax.set_xlabel(", ".join(filter(None, table.loc[table["parameter"] == name, "doubt"].unique())))
    if len(groups) > 1:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(groups))
    return Picture.of(figure, f"Group means of {model}, with 95% intervals.{note}")


def differences(model: str, rows: pd.DataFrame) -> Picture:
    first, second, within = (
        rows[side].map(lambda name: short(name, 64, 1)) for side in ("first", "second", "within")
    )
    labels = first + " − " + second
    is_one_level = ~rows["within"].isin(["(mean)", "all"])
    labels = labels.where(~is_one_level, labels + " in " + within)
    return _by_parameter(model, rows.assign(label=labels, estimate=rows["difference"]), "Differences")


def effects(model: str, rows: pd.DataFrame) -> Picture:
    unit = rows["predictor_sd"].fillna(1)
    scaled = rows.assign(
        label=rows["term"], **{name: rows[name] * unit for name in ("estimate", "low", "high")}
    )
    return _by_parameter(model, scaled, "Effects on z, for one SD of a number,")


def correlations(model: str, rows: pd.DataFrame) -> Picture:
    """Reliabilities, and then the clearest of the rest."""
    order = rows["p"].where(rows["kind"] != "reliability", -1).sort_values(kind="stable").index
    shown = rows.loc[order[:_MOST_CORRELATIONS]]
    shown = shown.assign(label=shown["first"] + " with " + shown["second"])
    figure, axes = panels(size=(7.5, 0.7 + 0.32 * len(shown)))
    _forest(axes[0, 0], shown, list(shown["label"]))
    axes[0, 0].set(xlim=(-1.03, 1.03), xlabel="Correlation")
    note = f" The clearest {len(shown)} of {len(rows):,} are shown." * (len(shown) < len(rows))
    return Picture.of(figure, f"Correlations in {model}. {_KEY}{note}")


def _by_parameter(model: str, rows: pd.DataFrame, what: str) -> Picture:
    labels, names = list(rows["label"].unique()), list(rows["parameter"].unique())
    figure, axes = parameter_panels(model, names)
    width, height = figure.get_size_inches()
    figure.set_size_inches(
        width + 0.065 * min(max(map(len, labels)), 72),
        height / 2.6 * (1 + 0.33 * min(len(labels), _MOST_ROWS)),
    )
    for ax, name in zip(axes, names, strict=True):
        _forest(ax, rows[rows["parameter"] == name], labels[:_MOST_ROWS])
        ax.tick_params(labelleft=ax.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    note = f" The first {_MOST_ROWS} of {len(labels):,} are shown." * (len(labels) > _MOST_ROWS)
    return Picture.of(figure, f"{what} in {model}. {_KEY}{note}")


def _forest(ax: Axes, rows: pd.DataFrame, labels: list[str]) -> None:
    """A row for each label. A result in doubt is grey, and says so."""
    for row in rows[rows["label"].isin(labels)].to_dict("records"):
        y, shade = labels.index(row["label"]), GREY if row["doubt"] else BLUE
        ax.plot([row["low"], row["high"]], [y, y], color=shade)
        ax.plot(row["estimate"], y, "o", color=shade, mfc=shade if row["p"] < LEVEL else "white", ms=5)
        ax.annotate(
            row["doubt"], (row["estimate"], y), (0, 4), textcoords="offset points", ha="center", size=7
        )
    ax.axvline(0, color=INK, lw=0.8, ls="--")
    ax.set_yticks(range(len(labels)), [short(label, 72, 2) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4))


def covariates(results: Results, model: str) -> list[Picture]:
    """Each number against the parameters that it predicts."""
    curves = results.tables.get("group_curves", pd.DataFrame(columns=["model", "predictor"]))
    by_predictor = list(curves[curves["model"] == model].groupby("predictor", sort=False))
    return [_covariate(results, model, str(name), own) for name, own in by_predictor[:_MOST_COVARIATES]]


def _covariate(results: Results, model: str, predictor: str, curves: pd.DataFrame) -> Picture:
    fits, column = results.fits[results.fits["model"] == model], results.run["group_model"]["group"]
    fits, names = fits.sample(min(len(fits), _MOST_DOTS), random_state=0), list(curves["parameter"].unique())
    figure, axes = parameter_panels(model, names)
    groups = list(curves["group"].unique())[: plots.MOST_SERIES]
    for ax, name in zip(axes, names, strict=True):
        for index, group in enumerate(groups):
            people = fits[fits[column] == group] if column else fits
            ax.plot(people[predictor], people[name], "o", color=colour(index), ms=3, mew=0, alpha=0.5)
            own = curves[(curves["parameter"] == name) & (curves["group"] == group)]
            plots.curve_with_band(ax, own, "value", color=colour(index), label=short(group))
        ax.set_xlabel(short(predictor))
        if free_parameters(results, model)[name]["log"]:
            plots.log_axis(ax, "y")
            mark_short_log_axes(ax)
    if len(groups) > 1:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(groups))
    return Picture.of(
        figure,
        f"The population's median along {predictor}, with its 95% interval. Dots are people's estimates, "
        "which the model has drawn towards the line, so they are no further evidence for it.",
    )
