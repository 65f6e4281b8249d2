"""A World Model's page: what it dreams, how it explored, and how it learned."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cogmaps.report.neural_parts import Page, return_sentence, settings_section
from cogmaps.report.page import Picture, Section, Table
from cogmaps.report.style import GREY, colour, panels, styled

_STAGES = {
    "vision": ("Vision loss", "Updates"),
    "memory": ("Memory loss", "Updates"),
    "controller": ("Return in the dream", "Generations"),
}


def world_model_page(summary: Mapping[str, Any], curve: pd.DataFrame, dreams: list[Section]) -> Page:
    n_rounds = summary["settings"]["rounds"]
    learning = (
        "The stages run in turn. The dreamed return is the population's mean, as the memory predicts it. "
        "Dreams begin at stored steps and have a length of their own, so it can differ from the real return."
    )
    method = "Exploration was random; the controller learned only in the dream."
    if n_rounds > 1:
        method = f"It explored in {n_rounds} rounds; its controllers learned only in the dream."
        learning += (
            " Each colour is a round, which adds experience and evolves a new controller. Curiosity is not "
            "counted in the return, and only the last controller evolves for reward alone."
        )
    if summary["settings"]["observations"] == "rendered":
        method += " It saw the pictures that the environment renders, not the environment's own observations."
    figure = _learning(curve, list(summary["updates"]))
    return Page(
        figure,
        f"World Model on {summary['env']}",
        f"{return_sentence(summary)} {method}",
        [
            *dreams,
            Section("Exploration", [_explorations(summary)]),
            Section("Learning", [Picture.of(figure, learning)]),
            settings_section(summary),
        ],
    )


def _explorations(summary: Mapping[str, Any]) -> Table:
    rows = [
        {
            "round": number,
            "played by": "chance" if number == 1 else "the previous round's controller",
            "real steps": own["steps"],
            "episodes": own["episodes"],
            "ended by the task": own["terminated"],
            "total reward": own["reward"],
        }
        for number, own in enumerate(summary["explorations"], 1)
    ]
    caption = "The real experience of each round. Episodes that the task did not end ran out of steps."
    return Table(pd.DataFrame(rows), caption, decimals=1)


@styled
def _learning(curve: pd.DataFrame, stages: list[str]) -> Figure:
    figure, (row,) = panels(1, len(stages), size=(3, 2.5))
    for axes, stage in zip(row, stages, strict=True):
        points, (title, unit) = curve[curve["stage"] == stage], _STAGES[stage]
        for number, own in points.groupby("round"):
            axes.plot(own["step"], own["value"], marker=".", markersize=3, color=colour(number - 1))
        axes.set(title=title, xlabel=unit)
        if points.empty:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, "Not trained", ha="center", color=GREY, transform=axes.transAxes)
    return figure
