"""The models' predictions and parameters: Figs 3 and S6 to S10."""

import numpy as np
from matplotlib.axes import Axes

from cogmaps.papers.wu2020.figures.layout import (
    BOXES,
    PARAMETER_NAMES,
    PLAYER_STYLES,
    TASK_STYLES,
    WIDTH,
    Drawing,
    Material,
    box_pairs,
    fitted_line,
    lettered,
)
from cogmaps.papers.wu2020.measures import KINDS, TASKS
from cogmaps.papers.wu2020.model_claims import PARAMETERS
from cogmaps.papers.wu2020.modelling import MODELS, RIVALS, RUNS_PER_CELL
from cogmaps.report import plots
from cogmaps.report.labels import name_categories
from cogmaps.report.style import INK

_RIVAL_COLOURS = [[PLAYER_STYLES[model]["color"] for model in RIVALS]] * 2
_HATCHES = ("", "", "////", "....")  # for readers who cannot tell the bars' colours apart
_ESTIMATES = "Dots are people's means over folds, on log axes that show everyone; the dotted line is y = x."


def fig3(material: Material) -> Drawing:
    titles = {
        "a": "Predictive accuracy",
        "b": "Prevalence",
        "c": "Conceptual, rough",
        "d": "Mean over trials",
    }
    titles |= {"B": "Conceptual, smooth", "C": "Spatial, rough", "D": "Spatial, smooth"}
    figure, ax = lettered("aaaabbbddddd;cccBBBCCCDDD;eeeeEEEEFFFF", titles, row_height=2.9)
    models = material.models
    r2 = {task: models.by_model(task, "r2")[list(RIVALS)].rename(columns=MODELS) for task in TASKS}
    box_pairs(ax["a"], r2, _RIVAL_COLOURS, [material.evidence(f"r2_{task}") for task in TASKS])
    ax["a"].set_ylabel("Held-out pseudo-R²")

    pxp = np.array([models.comparison(task).pxp for task in TASKS])
    for index, model in enumerate(RIVALS):
        bars = ax["b"].bar(
            np.arange(2) + 0.44 * index - 0.22, pxp[:, index], 0.42, color=_RIVAL_COLOURS[0][index]
        )
        ax["b"].bar_label(bars, [f"{MODELS[model]}\n{value:.3f}" for value in pxp[:, index]], fontsize=7.5)
    ax["b"].set(ylabel="Protected exceedance probability", ylim=(0, 1.2), yticks=np.linspace(0, 1, 5))
    name_categories(ax["b"], TASKS)

    cells = models.curves.groupby(["condition", "environment_type"])
    for position, (key, (_, cell)) in enumerate(zip("cBCD", cells, strict=True)):
        for index, (player, style) in enumerate(PLAYER_STYLES.items()):
            curve = cell[cell["model"] == player]
            ax[key].plot(curve["trial"], curve["mean"], **style)
            bar = {"fc": style["color"], "ec": "white", "lw": 0, "hatch": _HATCHES[index]}
            label = style["label"] if position == 0 else None
            ax["d"].bar(position + 0.2 * index - 0.3, curve["mean"].mean(), 0.19, label=label, **bar)
        ax[key].set(xlabel="Trial", ylim=(42, 95), xticks=[1, 5, 10, 15, 20])
    ax["c"].set_ylabel("Mean reward")
    ax["c"].legend(fontsize=8, ncols=2, loc="upper left", columnspacing=0.8, handlelength=1.8)
    ax["d"].set_xticks(range(4), [f"{task}\n{kind}" for task in TASKS for kind in KINDS], size=8)
    ax["d"].set(ylabel="Mean reward", ylim=(0, 100))
    ax["d"].legend(ncols=4, loc="upper center", fontsize=8, handlelength=1, columnspacing=1)

    _across_tasks([ax[key] for key in "eEF"], material, "gp", letters=["e", "", ""])
    return figure, (
        f"Model comparison. (a) Accuracy on held-out rounds: 0 is chance and 1 is perfect. {BOXES} (b) The "
        f"chance that each model is the commoner. (c) {RUNS_PER_CELL:,} simulated rounds for each model and "
        "panel, beside people's ten rounds. (d) The same, averaged over trials. (e) The GP's parameters. "
        f"{_ESTIMATES}"
    )


def _across_tasks(axes: list[Axes], material: Material, model: str, letters: str | list[str]) -> None:
    for ax, letter, (symbol, name) in zip(axes, letters, PARAMETERS[model].items(), strict=True):
        estimates = material.models.estimates(model, name)
        plots.scatter_with_identity(ax, *(estimates[task] for task in TASKS), log=symbol != "rho", color=INK)
        key = f"{MODELS[model].lower()}_{symbol}"
        tau = material.values[f"{key}_correlation"]["tau"]
        ax.set(title=f"{letter}   {PARAMETER_NAMES[name]}".strip(), ylabel="Spatial")
        ax.set_xlabel(
            f"Conceptual\nDifference: {material.evidence(f'{key}_difference')}; Kendall's τ = {tau:.2f}"
        )


def s6(material: Material) -> Drawing:
    titles = {
        "a": "Conceptual task",
        "A": "Spatial task",
        "b": "GP's advantage",
        "c": "First and second task",
    }
    figure, ax = lettered("aA;bc", titles, row_height=3.1, width=7.6)
    for key, task in zip("aA", TASKS, strict=True):
        r2, scores = material.models.by_model(task, "r2"), material.data.full_scores[task]
        for model, marker in zip(RIVALS, "o^", strict=True):
            style = PLAYER_STYLES[model]
            ax[key].plot(
                scores,
                r2[model],
                marker,
                ms=3.5,
                mew=0,
                alpha=0.6,
                color=style["color"],
                label=style["label"],
            )
            fitted_line(ax[key], scores, r2[model], color=style["color"], ls=style["ls"])
        ax[key].set(xlabel="Score", ylabel="Held-out pseudo-R²", ylim=(-0.25, 0.95))
        ax["b"].plot(scores, r2["gp"] - r2["bmt"], ls="", mew=0, alpha=0.7, **TASK_STYLES[task])
        fitted_line(ax["b"], scores, r2["gp"] - r2["bmt"], color=TASK_STYLES[task]["color"])
    plots.reference_line(ax["b"], 0, None)
    ax["b"].set(xlabel="Score", ylabel="Pseudo-R², GP minus BMT")
    for key in "ab":
        ax[key].legend(markerscale=1.6)
    places = ("first", "second")
    by_order = {
        f"{place} task": material.models.by_order(material.data, is_first=place == "first")[
            list(RIVALS)
        ].rename(columns=MODELS)
        for place in places
    }
    box_pairs(ax["c"], by_order, _RIVAL_COLOURS, [material.evidence(f"r2_{place}_task") for place in places])
    ax["c"].set_ylabel("Held-out pseudo-R²")
    return figure, (
        "More on model comparison. (a) Accuracy against score in all ten rounds, with least-squares lines. "
        f"(b) The difference between the models. (c) Accuracy by the order of tasks. {BOXES}"
    )


def s7(material: Material) -> Drawing:
    figure, axes = lettered("abc", {}, row_height=3.4)
    for (key, ax), (symbol, name) in zip(axes.items(), PARAMETERS["gp"].items(), strict=True):
        for task, estimates in material.models.estimates("gp", name).items():
            tau = material.values[f"gp_{symbol}_score_{task}"]["tau"]
            scores = material.data.full_scores[task]
            (dots,) = ax.plot(estimates, scores, ls="", mew=0, alpha=0.75, **TASK_STYLES[task])
            dots.set_label(f"{task}: Kendall's τ = {tau:.2f}".replace("-", "−"))
        plots.log_axis(ax, "x")
        ax.set(title=f"{key}   {PARAMETER_NAMES[name]}", xlabel="Estimate", ylabel="Score", ylim=(40, 105))
        ax.legend(loc="upper left", fontsize=8, markerscale=1.6, handletextpad=0, borderaxespad=0)
    return figure, "The GP's parameters (means over folds, on log axes) against scores in all ten rounds."


def s8(material: Material) -> Drawing:
    figure, axes = lettered("ab", {"a": "Conceptual task", "b": "Spatial task"}, row_height=3.4, width=7)
    names = ("exploration_bonus", "temperature")
    bonus, temperature = (material.models.estimates("gp", name) for name in names)
    for ax, task in zip(axes.values(), TASKS, strict=True):
        plots.scatter_with_identity(ax, bonus[task], temperature[task], log=True, **TASK_STYLES[task])
        ax.set(xlabel=PARAMETER_NAMES[names[0]], ylabel=PARAMETER_NAMES[names[1]])
    return figure, f"Directed against random exploration in the GP. {_ESTIMATES}"


def s9(material: Material) -> Drawing:
    figure, axes = lettered("abc", {}, row_height=WIDTH / 2.8)
    _across_tasks(list(axes.values()), material, "bmt", "abc")
    return figure, f"The BMT's parameters. {_ESTIMATES}"


def s10(material: Material) -> Drawing:
    figure, axes = lettered("ab;cd", {}, row_height=3.4, width=7)
    _across_tasks(list(axes.values()), material, "gp-shepard", "abcd")
    return (
        figure,
        f"The parameters of the GP with Shepard's kernel. {_ESTIMATES} The exponent's axes are linear.",
    )
