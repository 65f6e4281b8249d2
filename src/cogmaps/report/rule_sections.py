"""The parts of a fit's page that are about choice rules other than the softmax."""

import numpy as np
import pandas as pd

from cogmaps.models.choice import RULES
from cogmaps.report.labels import short
from cogmaps.report.page import Picture, Section, Table
from cogmaps.report.style import INK, colour, panels
from cogmaps.results.answer import shown_conditions
from cogmaps.results.folder import Results
from cogmaps.stats.intervals import margin_of_error

_MOST_MODELS = 3  # in the figure
_LEAST_FOR_BARS = 4  # people
_NAVARRO2009 = (
    "Navarro, D. J., & Fuss, I. G. (2009). Fast and accurate calculations for first-passage times in Wiener "
    "diffusion models. Journal of Mathematical Psychology, 53, 222-230."
)
_METHODS = {
    "thompson": "each option's value was drawn independently from a normal distribution around the same "
    "value, with the learner's standard deviation times thompson_scale, and the largest was chosen",
    "epsilon": "the option of the highest value was chosen, or with probability epsilon a random one",
    "ddm": "choices and response times were fitted jointly by a drift diffusion with unit noise (Navarro & "
    "Fuss, 2009), whose drift was the difference of the logits divided by the boundary, with a share of "
    "uniform contaminant times; R² and model comparison used the likelihood of the choices alone",
    "own": "our own rule turned values into choice probabilities",
}


def parts_of(model: str) -> list[str]:
    """The parts of a model's name but a built-in rule, which `describe_rules` describes."""
    return [part for part in model.split("+") if part not in RULES]


def _rule_of(results: Results, model: str) -> str:
    """A key of `RULES`, `own` for a user's rule, or nothing for the softmax."""
    named = [part for part in model.split("+")[1:] if part in RULES]
    return "own" if "rule_weight" in results.run["models"][model]["parameters"] else "".join(named)


def describe_rules(results: Results) -> tuple[str, list[str]]:
    """Sentences for the methods paragraph, and their references."""
    sentences = []
    for rule, how in _METHODS.items():
        if names := [model for model in results.run["models"] if _rule_of(results, model) == rule]:
            sentences.append(f"In {' and '.join(names)}, in place of the softmax, {how}.")
    text = " ".join(sentences)
    return text, [_NAVARRO2009] if "Navarro" in text else []


def time_sections(results: Results) -> list[Section]:
    times = results.tables.get("checks/times")
    if times is None:
        return []
    text = (
        "Each person's trials are cut into thirds by how far the fitted choice probability is from a half, "
        "and the fitted diffusion gives times for the same trials. If it describes the times, its lines pass "
        "through the points. The joint loss of choices and times can be compared only between models that "
        "have one, so R² and the comparison above use the choices alone."
    )
    table = Table(
        times, "Seconds, as means over the n participants; checks/times.csv.", folded=True, decimals=3
    )
    return [Section("Response times", [text, _figure(results, times), table])]


def _figure(results: Results, times: pd.DataFrame) -> Picture:
    conditions, note = shown_conditions(results)
    conditions = [condition for condition in conditions if (times["condition"] == condition).any()]
    conditions, models = conditions or [times["condition"].iloc[0]], list(times["model"].unique())
    note += f" The first {_MOST_MODELS} of {len(models)} models are shown." * (len(models) > _MOST_MODELS)
    figure, axes = panels(len(conditions), min(len(models), _MOST_MODELS), size=(3.6, 3.0), sharey=True)
    for row, condition in zip(axes, conditions, strict=True):
        for ax, model in zip(row, models, strict=False):
            own = times[(times["condition"] == condition) & (times["model"] == model)]
            shade = colour(list(results.run["models"]).index(model))
            for quantile, curve in own.groupby("quantile"):
                at = np.arange(len(curve))
                margin = margin_of_error(curve["se"].where(curve["n"] >= _LEAST_FOR_BARS), curve["n"])
                ax.plot(at, curve["simulated"], color=shade)
                ax.errorbar(at, curve["observed"], margin, fmt="o", ms=3.5, color=INK, elinewidth=0.8)
                ax.annotate(
                    f"{quantile:.0%}", (at[-1] + 0.12, curve["simulated"].iloc[-1]), va="center", color=shade
                )
                ax.set_xticks(at, curve["difficulty"])
            title = model if condition == "all" else f"{model}, {condition}"
            ax.set(title=short(title), xlim=(-0.3, 2.55), xlabel="Difficulty, by the fitted model")
        row[0].set_ylabel("Response time (s)")
    bars = ", with 95% intervals" * int(times["n"].max() >= _LEAST_FOR_BARS)
    caption = (
        f"Mean quantiles of response times. Points are the {results.people()}{bars}; lines are the model."
    )
    return Picture.of(figure, caption + note)
