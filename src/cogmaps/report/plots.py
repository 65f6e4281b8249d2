"""Kinds of panel that several figures share. Each draws on one Matplotlib axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, StrMethodFormatter

from cogmaps.report.labels import name_categories, short
from cogmaps.report.style import DIVERGING, GREY, INK, PALETTE, SEQUENTIAL, colour

MOST_DOTS = 150
MOST_SERIES = len(PALETTE)
MARKERS = ("o", "s", "^", "v", "P", "X", "D")


def dots_and_boxes(
    ax: Axes, values: pd.DataFrame, *, colours: Sequence[str] | None = None, first: float = 0
) -> None:
    """One box for each column, from x = `first`, with a diamond at the mean and a line for each participant.

    Boxes and means use everyone; dots and lines show at most 150 people.
    """
    shown = values.sample(min(len(values), MOST_DOTS), random_state=0)
    x = first + np.arange(values.shape[1]) + np.random.default_rng(0).uniform(-0.14, 0.14, (len(shown), 1))
    gaps = np.full((len(shown), 1), np.nan)  # one broken line is far smaller than many
    ax.plot(np.hstack([x, gaps]).ravel(), np.hstack([shown, gaps]).ravel(), color=GREY, lw=0.4, alpha=0.4)
    for index, (_, column) in enumerate(values.items()):
        shade = colours[index] if colours else colour(index)
        ax.plot(x[:, index], shown.iloc[:, index], "o", color=shade, ms=3, mew=0, alpha=0.6)
        if column.notna().any():
            _box(ax, first + index, column.dropna().to_numpy(float))
    name_categories(ax, list(values.columns), first=first)


def _box(ax: Axes, x: float, values: np.ndarray) -> None:
    """Tukey's box and whiskers as one broken line, which takes a fifth of the time of `Axes.boxplot`."""
    (box,), left, right, gap = boxplot_stats(values), x - 0.23, x + 0.23, (np.nan, np.nan)
    outline = [
        (left, box["q1"]),
        (right, box["q1"]),
        (right, box["q3"]),
        (left, box["q3"]),
        (left, box["q1"]),
    ]
    whiskers = [(x, box["whislo"]), (x, box["q1"]), gap, (x, box["q3"]), (x, box["whishi"])]
    median = [(left, box["med"]), (right, box["med"])]
    ax.plot(*np.transpose([*outline, gap, *whiskers, gap, *median]), color=INK, lw=1.1)
    ax.plot(x, box["mean"], "D", mfc="white", mec=INK, ms=4.5)


def legend_above(figure: Figure, entries: Mapping[Any, Artist]) -> None:
    """One legend for the whole of a plain figure, in as many columns as fit."""
    names = [short(name, 40) for name in entries]
    longest = max(len(line) for name in names for line in name.split("\n"))
    columns = int(np.clip(figure.get_figwidth() // (0.8 + 0.075 * longest), 1, len(names)))
    figure.legend(entries.values(), names, loc="upper center", ncols=columns, borderaxespad=0, borderpad=0.3)


def series_style(index: int) -> dict[str, Any]:
    """A colour and a marker, so that series also differ in grey print."""
    return {"color": colour(index), "marker": MARKERS[index % len(MARKERS)], "ms": 3}


def curve_with_band(ax: Axes, curve: pd.DataFrame, x: str, **line: Any) -> None:
    """The `mean` of a curve, in a band from `low` to `high`."""
    (drawn,) = ax.plot(curve[x], curve["mean"], **line)
    ax.fill_between(
        curve[x].astype(float), curve["low"], curve["high"], color=drawn.get_color(), alpha=0.2, lw=0
    )
    if pd.api.types.is_integer_dtype(curve[x]):
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def reference_line(ax: Axes, y: float, label: str | None = "chance") -> None:
    """A dashed horizontal line, named at its right end."""
    ax.axhline(y, color=INK, lw=0.8, ls="--")
    if label:
        place: Mapping[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        ax.annotate(label, (1, y), (0, 2), ha="right", va="bottom", fontsize=8, **place)


def scatter_with_identity(ax: Axes, x: pd.Series, y: pd.Series, *, log: bool = False, **dots: Any) -> None:
    """Dots on equal axes, with the dotted line y = x."""
    ax.plot(x, y, **{"ls": "", "marker": "o", "ms": 3.5, "mew": 0, "alpha": 0.65, **dots})
    if log:
        log_axis(ax, "x")
        log_axis(ax, "y")
    ax.autoscale()
    limits = (min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1]))
    ax.set(xlim=limits, ylim=limits)
    ax.plot([0, 1], [0, 1], ":", color=INK, lw=0.8, transform=ax.transAxes)


def log_axis(ax: Axes, which: str) -> None:
    """Make the x or y axis logarithmic, with plain numbers as labels."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())


def spread_near_zero(ax: Axes, which: str, values: Any) -> bool:
    """If a few far values would squeeze the rest against 0, put the axes in `which` on an arcsinh scale."""
    typical, most, farthest = np.quantile(np.abs(values), [0.5, 0.75, 1])
    if not 0 < typical <= most < farthest / 5:
        return False
    width = 10 ** np.round(np.log10(typical))
    ticks = 3 * width * 10.0 ** np.arange(np.ceil(np.log10(farthest / width)))
    for name in which:
        axis, set_scale = (ax.xaxis, ax.set_xscale) if name == "x" else (ax.yaxis, ax.set_yscale)
        set_scale("asinh", linear_width=width)
        axis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())
    return True


def heat_map(
    ax: Axes,
    values: Any,
    shape: tuple[int, ...],
    norm: Normalize,
    *,
    diverging: bool = False,
    origin: int = 0,
) -> AxesImage:
    """One value for each option of a grid, with x to the right and y upwards."""
    cells = np.asarray(values, dtype=float).reshape(shape[0], -1).T
    height, width = cells.shape
    extent = (origin - 0.5, origin + width - 0.5, origin - 0.5, origin + height - 0.5)
    colours = DIVERGING if diverging else SEQUENTIAL
    image = ax.imshow(cells, colours, norm, origin="lower", extent=extent, interpolation="none")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if height == 1:
        ax.set(yticks=[], aspect=width / 4)
    return image


def choice_maps(
    axes: Sequence[Axes],
    shares: pd.DataFrame,
    shape: tuple[int, ...],
    *,
    origin: int = 0,
    bar_axes: Axes | None = None,
) -> None:
    """How often each option was chosen, as a multiple of chance: one map for each column of `shares`."""
    doublings = np.log2(np.maximum(shares * len(shares), 1 / 16))
    reach = int(np.clip(np.ceil(np.abs(doublings).max(axis=None)), 1, 4))
    for ax, (_, column) in zip(axes, doublings.items(), strict=False):
        image = heat_map(ax, column, shape, Normalize(-reach, reach), diverging=True, origin=origin)
    bar = image.axes.figure.colorbar(
        image, bar_axes, list(axes), label="Choices, as a multiple of chance", shrink=0.85
    )
    steps = range(-reach, reach + 1)
    bar.set_ticks(steps, labels=[f"1/{2**-step}" if step < 0 else str(2**step) for step in steps])
