"""The parts of a fit's page that are particular to the two-step task."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogmaps import stats
from cogmaps.analysis.verdicts import PEOPLE
from cogmaps.experiments.stays import BY_START, BY_TRANSITION, StayAnalysis, stay_analysis
from cogmaps.experiments.two_step import TwoStepExperiment
from cogmaps.models.trial_columns import plain_name
from cogmaps.report import plots
from cogmaps.report.fit_parameters import warnings_on
from cogmaps.report.labels import short
from cogmaps.report.page import Block, Picture, Section, Table
from cogmaps.report.style import BLUE, GREY, INK, ORANGE, colour, panels
from cogmaps.results.answer import shown_conditions
from cogmaps.results.doubts import free_parameters, undetermined
from cogmaps.results.folder import Results
from cogmaps.stats.intervals import margin_of_error
from cogmaps.stats.samples import UntestableError

_WEIGHT, _PER_ROW = "model_based_weight", 4
_DAW2011 = (
    "Daw, N. D., Gershman, S. J., Seymour, B., Dayan, P., & Dolan, R. J. (2011). Model-based influences on "
    "humans' choices and striatal prediction errors. Neuron, 69, 1204-1215."
)
_KOOL2016 = (
    "Kool, W., Cushman, F. A., & Gershman, S. J. (2016). When does model-based control pay off? PLoS "
    "Computational Biology, 12, e1005090."
)
_GLOSSES = {
    "hybrid-additive": "which gives model-based and model-free first-stage values a weight each",
    "hybrid": "a weighted mean of model-based and model-free first-stage values",
    "model-based": "which values a first choice by the best value of each state that it may lead to",
    "model-free": "which learns first-stage values by temporal differences with an eligibility trace",
}
_ADDITIONS = {
    "dual": "positive and negative prediction errors had a learning rate each, shared by both stages",
    "decay": "after each trial the unchosen values moved towards their starting value",
    "initial": "the values' starting point was estimated",
    "kernel": "the first-stage logit gained a weighted running average of earlier first choices",
    "side": "the first-stage logit gained a weight for the side pressed on the last complete trial",
}


class _Wording(NamedTuple):
    """What the page says of a stay analysis: its bars, what to look for in them, and in its regression."""

    legend: tuple[str, str]
    bars: str
    regression: str


_WORDING = {
    BY_TRANSITION: _Wording(
        ("after a common transition", "after a rare transition"),
        "How often the first choice is repeated, by what happened on the trial before. A model-free learner "
        "repeats what was rewarded; a planner does so after a common transition and switches after a rare "
        "one.",
        "the last trial's reward and transition (rewarded and common +1, the others -1), for each "
        "participant. Model-free learning shows as an effect of reward, planning as the interaction.",
    ),
    BY_START: _Wording(
        ("from the same start state", "from a different start state"),
        "How often the first choice leads to the same second state as on the trial before, which counts as "
        "rewarded if it paid more than {neutral:g}. A planner goes back after a reward from any start "
        "state; a model-free learner does so mainly from the same one.",
        "the last trial's reward and on whether the start state is the same (rewarded and same +1, the "
        "others -1), for each participant. Model-free learning shows as the interaction, which a planner "
        "lacks. Both give an effect of reward, so that alone is no sign of planning.",
    ),
}


def check_sections(results: Results) -> list[Section]:
    sections = []
    if (stay := results.tables.get("checks/stay")) is not None:
        experiment = TwoStepExperiment(results.trials)
        sections.append(_stay_section(results, stay, experiment))
        sections.append(_regression_section(results, stay, stay_analysis(experiment.variant)))
    for model in results.run["models"]:
        for name in free_parameters(results, model):
            if plain_name(name) == _WEIGHT:
                sections.append(_weight_section(results, model, name))
    return sections


def _name(results: Results, model: str) -> str:
    return results.people() if model == PEOPLE else model


def _stay_section(results: Results, stay: pd.DataFrame, experiment: TwoStepExperiment) -> Section:
    analysis = stay_analysis(experiment.variant)
    (conditions, note), sources = shown_conditions(results), [PEOPLE, *results.run["models"]]
    width = min(len(sources), _PER_ROW)
    height = -(-len(sources) // width)
    figure, axes = panels(len(conditions) * height, width, size=(2.4, 2.7), sharey=True, is_plain=True)
    for row, condition in zip(axes.reshape(len(conditions), -1), conditions, strict=True):
        for ax, model in zip(row, sources, strict=False):
            _stay_bars(ax, results, model, condition, analysis)
            where = "" if condition == "all" else f"\n{short(condition)}"
            ax.set_title(short(_name(results, model), 22) + where)
        for ax in row[len(sources) :]:
            ax.set_axis_off()
    for ax in axes[:, 0]:
        ax.set_ylabel("Stay probability")
    handles, names = axes[0, 0].get_legend_handles_labels()
    plots.legend_above(figure, dict(zip(names, handles, strict=True)))
    means = stay.groupby(["condition", "model"], sort=False)[list(analysis.cells)].mean().reset_index()
    means["model"] = [_name(results, model) for model in means["model"]]
    blocks: list[Block] = [
        f"{_WORDING[analysis].bars.format(neutral=experiment.variant.neutral_reward)} No pair of trials "
        "bridges a missed one. Each fitted model plays the task afresh at each participant's estimates. "
        + " ".join(experiment.simulation_notes if {"state1", "p00"} & {*results.trials.table} else ()),
        Picture.of(figure, f"Means over participants, with 95% intervals.{note}"),
        Table(
            means.rename(columns=lambda name: name.replace("_", " ")),
            "Mean stay probabilities. Each participant's are in stay.csv.",
            decimals=4,
        ),
    ]
    return Section("Stay probabilities", blocks)


def draw_stays(ax: Axes, results: Results, model: str | None, condition: str) -> None:
    """The stay probabilities of a model, or else of the participants, with 95% intervals."""
    _stay_bars(
        ax, results, model or PEOPLE, condition, stay_analysis(TwoStepExperiment(results.trials).variant)
    )


def _stay_bars(ax: Axes, results: Results, model: str, condition: str, analysis: StayAnalysis) -> None:
    stay = results.tables["checks/stay"]
    own = stay[(stay["condition"] == condition) & (stay["model"] == model)]
    for side, (label, shade) in enumerate(zip(_WORDING[analysis].legend, (BLUE, ORANGE), strict=True)):
        cells = own[list(analysis.cells[side::2])]
        means, margins = cells.mean(), margin_of_error(cells.sem(), cells.count()).fillna(0)
        errors = np.minimum(margins.to_numpy(), [means, 1 - means])  # probabilities lie between 0 and 1
        places = np.arange(2) + 0.38 * (side - 0.5)
        ax.bar(places, means, 0.36, yerr=errors, color=shade, label=label, error_kw={"lw": 1, "ecolor": INK})
    ax.set_xticks([0, 1], ["rewarded", "unrewarded"])
    ax.set_ylim(0, 1)


def _regression_section(results: Results, stay: pd.DataFrame, analysis: StayAnalysis) -> Section:
    rows, terms, title = [], list(analysis.terms), f"Reward by {analysis.factor}"
    for (condition, model), own in stay.dropna(subset=terms).groupby(["condition", "model"], sort=False):
        cells = [f"{own[term].mean():.3f} ({own[term].sem():.3f})".replace(" (nan)", "") for term in terms]
        rows.append((condition, _name(results, str(model)), len(own), *cells))
    blocks: list[Block] = [
        f"A logistic regression of staying on {_WORDING[analysis].regression} Half a stay and half a switch "
        "are added to each cell, in data and simulation alike."
    ]
    observed = stay[stay["model"] == PEOPLE].dropna(subset=terms)
    if observed.empty:
        return Section(title, ["Nobody has all four kinds of trial, so there is no regression."])
    for condition in shown_conditions(results)[0]:
        own, where = (
            observed[observed["condition"] == condition],
            "" if condition == "all" else f" in {condition}",
        )
        try:
            tests = [f"{term}, {stats.ttest(own[term])}" for term in ("reward", "interaction")]
        except UntestableError:
            continue
        blocks.append(f"Coefficients of the {results.people()} against 0{where}: {'; '.join(tests)}.")
    table = pd.DataFrame(rows, columns=["condition", "model", "n", *terms])
    blocks.append(Table(table, "Mean coefficients, with their standard errors over participants."))
    return Section(title, blocks)


def _weight_section(results: Results, model: str, name: str) -> Section:
    (conditions, note), bounds = shown_conditions(results), free_parameters(results, model)[name]
    fits, sentences = results.fits[results.fits["model"] == model].dropna(subset=name), []
    figure, axes = panels(
        1, len(conditions), size=(4.2 if len(conditions) == 1 else 3.0, 2.5), sharey=True, is_plain=True
    )
    for ax, condition in zip(axes[0], conditions, strict=True):
        weights, span = fits.loc[fits["condition"] == condition, name], (bounds["low"], bounds["high"])
        shade = colour(list(results.run["models"]).index(model))
        ax.hist(weights, bins=10, range=span, color=shade, edgecolor="white")
        low, median, high = weights.quantile([0.25, 0.5, 0.75])
        ax.axvline(median, color=GREY, ls="--", lw=1)
        ax.yaxis.get_major_locator().set_params(integer=True)
        ax.set(xlabel="Model-based weight", title="" if condition == "all" else short(condition))
        if len(weights):
            where = "" if condition == "all" else f" in {condition}"
            sentences.append(
                f"The median weight{where} is {median:.2f} (quartiles {low:.2f} and {high:.2f})."
            )
    axes[0, 0].set_ylabel("Participants")
    text = (
        f"A weight of 1 is purely model-based, and 0 purely model-free. {' '.join(sentences)} One person's "
        "weight is noisy, most of all where inverse_temperature1 is small."
    )
    picture = Picture.of(figure, f"The weights of {model}; the dashed line is the median.{note}")
    column = results.run["options"].get("split", {}).get(_WEIGHT, "level")
    level = f" for {column} {name[len(_WEIGHT) + 1 : -1]}" * (name != _WEIGHT)
    warnings = warnings_on(results, model, undetermined(results, model).query("parameter == @name"))
    title = f"Model-based weight{level}" + f" in {model}" * (model != "hybrid")
    return Section(title, [text, *warnings, picture])


def behaviour(results: Results) -> list[Section]:
    return []  # the stay probabilities stand beside the models', in `check_sections`


def describe_models(results: Results) -> tuple[str, list[str]]:
    """Sentences for the methods paragraph, and their references."""
    variant, parts = TwoStepExperiment(results.trials).variant, [m.split("+") for m in results.run["models"]]
    learners = dict.fromkeys(learner for learner, *_ in parts)
    described = [f"{name}, {_GLOSSES.get(name, 'our own learner')}" for name in learners]
    scored = "Both stages' choices were scored, each" if variant.has_choice2 else "First choices were scored"
    low, high = variant.reward_range
    scale = "ran from" if (low, high) == (0, 1) else f"from {low:g} to {high:g} were mapped onto"
    sentences = [
        f"The models (after Daw et al., 2011) were: {'; '.join(described)}.",
        *(
            f"With +{name}, {gloss}."
            for name, gloss in _ADDITIONS.items()
            if any(name in own for own in parts)
        ),
        f"Rewards {scale} 0 to 1, and incomplete trials were skipped whole.",
        f"{scored} by a softmax with its inverse temperature; perseveration was added to the value of the "
        "last complete trial's first choice before that multiplication"
        + (" (after it in hybrid-additive)." if "hybrid-additive" in learners else "."),
    ]
    if variant.n_starts > 1:
        sentences.append(
            f"Each of the {variant.n_starts} start states had model-free values of its own, and "
            "perseveration applied only when the start state was the same as before (Kool et al., 2016)."
        )
    return " ".join(sentences), [_DAW2011, *[_KOOL2016] * (variant.n_starts > 1)]
