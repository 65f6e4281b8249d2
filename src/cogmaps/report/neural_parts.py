"""What the pages of both neural agents share."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cogmaps.report.page import Section, Table


class Page(NamedTuple):
    """An agent's own part of its report."""

    learning_curve: Figure
    title: str
    answer: str
    sections: list[Section]


def return_sentence(summary: Mapping[str, Any]) -> str:
    error = summary["sd_return"] / math.sqrt(summary["episodes"])
    return (
        f"After {summary['steps']:,} real steps, the mean return of {summary['episodes']:,} fresh episodes "
        f"is {summary['mean_return']:.4g} (standard error {error:.2g})."
    )


def settings_section(summary: Mapping[str, Any]) -> Section:
    rows = [(name, str(value)) for name, value in summary["settings"].items()]
    return Section(
        "The run",
        [
            f"Seed {summary['seed']}; {summary['training_seconds']:,.0f} s of training "
            f"on the {summary['device'].upper()}.",
            Table(pd.DataFrame(rows, columns=["setting", "value"]), "Settings", folded=True),
        ],
    )
