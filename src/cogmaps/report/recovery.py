"""The page of `recover`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogmaps.fitting.recovery import GOOD, MOST_RUNS, ROUGH, is_settled
from cogmaps.report import plots
from cogmaps.report.fit_methods import estimator
from cogmaps.report.labels import name_categories, short, width_for
from cogmaps.report.page import Block, Note, Page, Picture, Section, Table, render_page
from cogmaps.report.parameter_panels import arcsinh_note, mark_short_log_axes, parameter_panels
from cogmaps.report.simulated import closing_sections, describe_design
from cogmaps.report.style import INK, colour, panels, styled
from cogmaps.results.simulated import SimulatedResults

STRONG_TRADE_OFF = 0.5
_MOST_DOTS = 1000
_VERDICTS = {
    "unrecoverable": "This design cannot recover {}.",
    "unrecoverable or rough": "Recovery is at best rough for {}.",
    "rough or good": "Recovery is at least rough for {}.",
    "rough": "Recovery is only rough for {}.",
    "good": "Recovery is good for {}.",
    "undecided": "There are too few runs to judge {}.",
}


def _listed(rows: pd.DataFrame, has_models: bool) -> str:
    return ", ".join(
        f"{row.parameter}{f' of {row.model}' * has_models} "
        f"({row.rank_correlation:z.2f}; {row.low:z.2f} to {row.high:z.2f})"
        for row in rows.itertuples()
    )


def recovery_answer(tables: Mapping[str, pd.DataFrame], is_at_limit: bool = False) -> str:
    """Which parameters and models this design recovers. `is_at_limit` says why some may be unsettled."""
    parameters, confusion = tables["parameter_recovery"], tables.get("model_recovery")
    sentences = [
        words.format(_listed(rows, confusion is not None))
        for verdict, words in _VERDICTS.items()
        if len(rows := parameters[parameters["verdict"] == verdict])
    ]
    if sentences:
        sentences.append(
            "The figures are rank correlations of true and recovered values, with 95% intervals."
        )
    if not is_settled(parameters["verdict"]).all():
        sentences.append(
            f"Where an interval spans two grades, {MOST_RUNS:,} runs did not settle it."
            if is_at_limit
            else "Where an interval spans several grades, drop --participants to simulate more runs."
        )
    if confusion is not None:
        own = confusion[confusion["simulated"] == confusion["best"]]
        shares = ", ".join(f"{row.confusion:.0%} for {row.simulated}" for row in own.itertuples())
        sentences.append(f"The share of simulated runs that their own model predicts best is {shares}.")
    return "\n".join(sentences) or "No parameter varied between the simulated participants."


@styled
def recovery_page(results: SimulatedResults) -> Page:
    makers = {"parameter_recovery": _parameters, "trade_offs": _trade_offs, "model_recovery": _models}
    sections = [make(results) for name, make in makers.items() if name in results.tables]
    title = f"Recovery from {_counted(results)} simulated runs of each model"
    return render_page(title, results.answer, [*sections, *closing_sections(results, _methods(results))])


def _counted(results: SimulatedResults) -> str:
    least = results.run["options"]["participants"]
    most = results.estimates["simulation"].max() if "estimates" in results.tables else least
    return f"up to {most:,}" if most > least and len(results.run["models"]) > 1 else f"{max(least, most):,}"


def _parameters(results: SimulatedResults) -> Section:
    table, models = results.parameter_recovery, list(results.run["models"])
    blocks: list[Block] = [
        f"Recovery is called good from a rank correlation of {GOOD} between true and recovered values, rough "
        f"from {ROUGH}, and unrecoverable below that. A verdict names every grade that the 95% interval "
        "reaches. Recovery depends on how much people differ as well as on the "
        "design. Bias (recovered minus true) and the root mean squared error are in log units where the "
        "scale is log.",
    ]
    if len(lost := table[table["verdict"] == "unrecoverable"]):
        blocks.append(
            Note(
                f"Unrecoverable: {_listed(lost, len(models) > 1)}. Do not interpret individual estimates of "
                "these. Hold them with --fix, collect more trials, or ask only about groups, with "
                "--hierarchical."
            )
        )
    shown = table.assign(at_bound=table["at_bound"].map("{:.0%}".format)).drop(columns="correlation")
    headers = {
        "rank_correlation": "rank correlation",
        "low": "95% from",
        "high": "to",
        "at_bound": "at a bound",
    }
    blocks.append(Table(shown.rename(columns=headers), "From parameter_recovery.csv.", decimals=2))
    blocks += [_scatter(results, rows) for _, rows in table.groupby("model", sort=False)]
    return Section("Parameter recovery", blocks)


def _scatter(results: SimulatedResults, rows: pd.DataFrame) -> Picture:
    model, bent = rows["model"].iloc[0], []
    figure, axes = parameter_panels(model, list(rows["parameter"]), is_plain=True)
    for ax, name, grade in zip(axes, rows["parameter"], rows["verdict"], strict=True):
        bent += [name] * draw_recovery(ax, results, model, name)
        ax.set_xlabel("True")
        ax.set_title(f"{ax.get_title('left')}\n{grade}", fontweight="normal", fontsize=9)
    axes[0].set_ylabel("Recovered")
    caption = f"Simulated runs of {model}, at most {_MOST_DOTS:,}. The dotted line is perfect."
    return Picture.of(figure, caption + arcsinh_note(bent))


def draw_recovery(ax: Axes, results: SimulatedResults, model: str, name: str) -> bool:
    """Recovered against true values. True if the scale had to be spread near zero."""
    estimates, spec = results.estimates, results.run["models"][model]["parameters"][name]
    own = estimates[(estimates["model"] == model) & (estimates["parameter"] == name)][:_MOST_DOTS]
    is_bent = spec["low"] < 0 and plots.spread_near_zero(ax, "xy", own[["true", "recovered"]].dropna())
    shade = colour(list(results.run["models"]).index(model))
    plots.scatter_with_identity(
        ax, own["true"], own["recovered"], log=spec["log"], color=shade, ms=2.5, rasterized=True
    )
    mark_short_log_axes(ax)
    return is_bent


def _trade_offs(results: SimulatedResults) -> Section:
    table = results.trade_offs.sort_values("error_correlation", key=abs, ascending=False, kind="stable")
    strong = [
        f"{row.parameter} and {row.other} of {row.model} ({row.error_correlation:.2f})"
        for row in table[table["error_correlation"].abs() >= STRONG_TRADE_OFF].itertuples()
    ]
    blocks: list[Block] = [
        "Two parameters trade off if their errors go together. A correlation between their estimates in real "
        "data may then come from the fit and not from the people.",
        Note(f"Strong trade-offs: {'; '.join(strong)}.")
        if strong
        else f"No pair's errors have a rank correlation beyond ±{STRONG_TRADE_OFF}.",
        Table(table, "From trade_offs.csv.", folded=len(table) > 8, decimals=2),
    ]
    return Section("Trade-offs", blocks)


def _models(results: SimulatedResults) -> Section:
    table, models = results.model_recovery, list(map(short, results.run["models"]))
    side = max(3.0, 1.4 + 0.7 * len(models), width_for(list(results.run["models"]), 0, 5) + 0.8)
    figure, axes = panels(1, 2, size=(side + 0.3, side))
    titles = {"confusion": "Confusion: rows sum to 1", "inversion": "Inversion: columns sum to 1"}
    for ax, (column, title) in zip(axes[0], titles.items(), strict=True):
        shares = table[column].to_numpy().reshape(len(models), -1)
        ax.imshow(shares, "Blues", vmin=0, vmax=1)
        for (y, x), share in np.ndenumerate(shares):
            text = "never\nbest" if np.isnan(share) else f"{share:.2f}"
            ax.text(x, y, text, ha="center", va="center", color="white" if share > 0.6 else INK)
        name_categories(ax, list(results.run["models"]))
        ax.set_xlim(-0.5, len(models) - 0.5)
        ax.set_yticks(range(len(models)), models)
        ax.set(title=title, xlabel="Predicts best", ylabel="Simulated")
    blocks: list[Block] = [
        "The confusion matrix gives the chance that each model predicts one person's held-out choices best, "
        "given the model that made them. Its inversion answers the question you have with real data: given "
        "the winner, the chance that each model made the choices, if these are the only models and are "
        "equally common. Use cogmaps power for a comparison over a whole sample.",
        Picture.of(figure, "From model_recovery.csv."),
    ]
    return Section("Model recovery", blocks)


def _methods(results: SimulatedResults) -> list[str]:
    run, options = results.run, results.run["options"]
    drawn = "drawn at random"
    if run["like_input_sha256"]:
        drawn = "taken from participants' estimates" + f" or {drawn}" * ("population" in results.tables)
    return [
        f"We simulated {_counted(results)} runs of each model on {describe_design(results, options)}"
        f", with parameters {drawn}, and refitted each by {estimator(run['models'])}.",
        "Parameter recovery was the rank correlation between true and recovered values."
        * ("parameter_recovery" in results.tables),
        f"For model recovery, every model was fitted to {options['participants']:,} runs of each, and the "
        "lowest cross-validated loss won." * ("model_recovery" in results.tables),
    ]
