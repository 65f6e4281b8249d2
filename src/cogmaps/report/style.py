"""One look for every figure, safe for colour-blind readers."""

import functools
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, without its yellow, which is faint on white.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY = "#222222", "#8C8C8C"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY)
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # finding it takes as long as drawing the ticks
    "font.size": 9,
    "image.cmap": SEQUENTIAL,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.fonttype": "none",  # text stays text, to edit for a paper
    "svg.hashsalt": "cogmaps",  # the same figure gives the same bytes
    "text.parse_math": False,  # a "$" in a user's label stays text
}
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def styled(draw: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a drawing function in our style, leaving the user's Matplotlib settings alone."""

    @functools.wraps(draw)
    def wrapper(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with mpl.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return wrapper


def colour(index: int) -> str:
    """The palette's colour for the `index`-th series."""
    return PALETTE[index % len(PALETTE)]


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    size: tuple[float, float] = (3.4, 2.7),
    is_plain: bool = False,
    **subplots: Any,
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) array of axes, each `size` inches. Call it under `styled`.

    A plain figure adds no axes and puts no legend beside one, so `Picture.of` can lay it out quickly.
    """
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    figure.set_layout_engine("none" if is_plain else "constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **subplots)


@styled
def figure_bytes(figure: Figure, file_format: str) -> bytes:
    """The figure as svg, pdf or png."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, metadata=_NO_DATE.get(file_format))
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the path's suffix names."""
    path.write_bytes(figure_bytes(figure, path.suffix.removeprefix(".")))
