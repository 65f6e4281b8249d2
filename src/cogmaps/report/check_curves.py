"""Learning curves of participants beside those of their fitted models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cogmaps.analysis.verdicts import PEOPLE
from cogmaps.report import plots
from cogmaps.report.labels import short
from cogmaps.report.page import Picture
from cogmaps.report.style import INK, colour, panels
from cogmaps.results.answer import shown_conditions
from cogmaps.results.folder import Results
from cogmaps.stats.intervals import margin_of_error

LABELS = {
    "steps": "Steps",
    "reward": "Mean reward",
    "goal": "Share that reach the goal",
    "distance": "Distance from last choice",
    "repeat": "Repeat rate",
}
_POSSIBLE = {"steps": (1, np.inf), "goal": (0, 1), "distance": (0, np.inf), "repeat": (0, 1)}
_MOST_POINTS = 60  # on a curve; longer ones are averaged in bins
_LEAST_FOR_BAND = 4  # people; with fewer it would dwarf the curves
_DASHES = ("-", "--", ":", "-.")


def curves_figure(results: Results) -> Picture:
    """A row for each condition, and a panel for each measure."""
    (conditions, note), curves = shown_conditions(results), results.tables["checks/curves"]
    measures = [measure for measure in LABELS if (curves["measure"] == measure).any()]
    size = (min(9.3 / len(measures), 4.4), 2.6)
    figure, axes = panels(len(conditions), len(measures), size=size, sharey="col", is_plain=True)
    for row, condition in zip(axes, conditions, strict=True):
        for ax, measure in zip(row, measures, strict=True):
            draw_curves(ax, results, measure, condition)
        row[0].set_title("" if condition == "all" else short(condition, 28))
    plots.legend_above(figure, {line.get_label(): line for ax in axes.flat for line in ax.lines})
    time, width = _time_and_bin(curves)
    binned = f" Points average {width} {time}s." * int(width > 1)
    banded = ", with a 95% band for the data" * int(curves["n"].max() >= _LEAST_FOR_BAND)
    return Picture.of(figure, f"Means over participants{banded}.{binned}{note}")


def mean_squared_errors(curves: pd.DataFrame) -> pd.DataFrame:
    """Of the models' curves from the participants': by condition and model, a column for each measure."""
    is_real, keys = curves["model"] == PEOPLE, ["condition", "measure", _time_and_bin(curves)[0]]
    both = curves[~is_real].merge(curves[is_real], on=keys, suffixes=("", "_real"))
    both["error"] = np.square(both["mean"] - both["mean_real"])
    return both.pivot_table("error", ["condition", "model"], "measure", sort=False)


def _time_and_bin(curves: pd.DataFrame) -> tuple[str, int]:
    time = "trial" if "trial" in curves else "episode"
    return time, -(-curves[time].max() // _MOST_POINTS)


def draw_curves(ax: Axes, results: Results, measure: str, condition: str) -> None:
    """One measure of the participants, in its band, and of each model."""
    curves, models = results.tables["checks/curves"], list(results.run["models"])
    time, width = _time_and_bin(curves)
    own = curves[(curves["condition"] == condition) & (curves["measure"] == measure)]
    for model, whole in own.groupby("model", sort=False):
        curve = whole[[time, "mean", "se", "n"]].groupby((whole[time] - 1) // width).mean()
        if model == PEOPLE:
            margin = margin_of_error(curve["se"].where(curve["n"] >= _LEAST_FOR_BAND), curve["n"])
            least, most = _POSSIBLE.get(measure) or _possible_rewards(results)
            band = curve.assign(
                low=(curve["mean"] - margin).clip(least), high=(curve["mean"] + margin).clip(upper=most)
            )
            plots.curve_with_band(ax, band, time, color=INK, marker="o", ms=2.5, label=results.people())
        else:
            index = models.index(model)
            ax.plot(
                curve[time], curve["mean"], label=model, color=colour(index), ls=_DASHES[index % len(_DASHES)]
            )
    stretch = "context" if "context" in results.trials.coded else "round"
    ax.set(xlabel=f"Trial in the {stretch}" if time == "trial" else "Episode", ylabel=LABELS[measure])
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _possible_rewards(results: Results) -> tuple[float, float]:
    """The least and the most that anyone earned in a trial, or in an episode of a maze."""
    coded = results.trials.coded
    rewards = coded["reward"]
    if "episode_start" in coded:
        rewards = rewards.groupby(coded["episode_start"].cumsum()).sum()
    return rewards.min(), rewards.max()
