"""A World Model's page: how it learned, what it sees, and what it dreams."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from cogmaps.report.neural_parts import Page, return_sentence, settings_section
from cogmaps.report.page import Picture, Section
from cogmaps.report.style import GREY, INK, panels, styled

_STAGES = {
    "vision": ("Vision loss", "Updates"),
    "memory": ("Memory loss", "Updates"),
    "controller": ("Return in the dream", "Generations"),
}
_TILE, _GAP, _LABEL = 96, 6, 20  # pixels


def world_model_page(
    summary: Mapping[str, Any],
    curve: pd.DataFrame,
    frames: np.ndarray,
    reconstructions: np.ndarray,
    films: Sequence[np.ndarray],
    dreams: Sequence[np.ndarray],
) -> Page:
    """`films` and `dreams` are real and dreamed episodes that begin alike. Frames are bytes."""
    dreaming = (
        "The controller plays real episodes and, from the same first frame, episodes that it dreams. "
        "After that frame the dream gets nothing from the environment, so the two can part."
    )
    learning = (
        "The stages run in turn. The dreamed return is the population's mean, as the memory predicts it."
    )
    seeing = "Frames from the final test (top), and the same frames rebuilt from their codes (bottom)."
    figure = _learning(curve)
    return Page(
        figure,
        f"World Model on {summary['env']}",
        f"{return_sentence(summary)} Exploration was random; the controller learned only in the dream.",
        [
            Section("Dream and reality", [Picture(_animation(films, dreams), "image/gif", dreaming)]),
            Section("Reconstructions", [Picture.of(_reconstructions(frames, reconstructions), seeing)]),
            Section("Learning", [Picture.of(figure, learning)]),
            settings_section(summary),
        ],
    )


def _rgb(frame: np.ndarray) -> np.ndarray:
    """Three channels are colours; any other number is averaged to grey."""
    return (
        frame
        if frame.shape[-1] == 3
        else frame.mean(axis=-1, keepdims=True).astype(np.uint8).repeat(3, axis=-1)
    )


def _animation(films: Sequence[np.ndarray], dreams: Sequence[np.ndarray]) -> bytes:
    pair_width = 2 * _TILE + 5 * _GAP
    pages = []
    for step in range(max(map(len, [*films, *dreams]))):
        page = Image.new("RGB", (len(films) * pair_width - 4 * _GAP, _TILE + 2 * _LABEL), "white")
        pen = ImageDraw.Draw(page)
        for i, pair in enumerate(zip(films, dreams, strict=True)):
            for side, (label, film) in enumerate(zip(("Real", "Dream"), pair, strict=True)):
                left = i * pair_width + side * (_TILE + _GAP)
                tile = Image.fromarray(_rgb(film[min(step, len(film) - 1)]))
                page.paste(tile.resize((_TILE, _TILE), Image.Resampling.NEAREST), (left, _LABEL))
                pen.text((left, 2), label, fill=INK, font_size=13)
        pen.text((0, _LABEL + _TILE + 3), f"Step {step}", fill=GREY, font_size=13)
        pages.append(page)
    buffer = io.BytesIO()
    durations = [180] * (len(pages) - 1) + [1200]
    pages[0].save(buffer, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0)
    return buffer.getvalue()


@styled
def _reconstructions(frames: np.ndarray, reconstructions: np.ndarray) -> Figure:
    figure, rows = panels(2, len(frames), size=(1.1, 1.1))
    for row, images, label in zip(rows, (frames, reconstructions), ("Real", "Rebuilt"), strict=True):
        row[0].set_ylabel(label)
        for axes, image in zip(row, images, strict=True):
            axes.imshow(_rgb(image), interpolation="nearest")
            axes.set(xticks=[], yticks=[])
    return figure


@styled
def _learning(curve: pd.DataFrame) -> Figure:
    figure, (row,) = panels(1, len(_STAGES), size=(3, 2.5))
    for axes, (stage, (title, unit)) in zip(row, _STAGES.items(), strict=True):
        points = curve[curve["stage"] == stage]
        axes.plot(points["step"], points["value"], marker=".", markersize=3)
        axes.set(title=title, xlabel=unit)
        if points.empty:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, "Not trained", ha="center", color=GREY, transform=axes.transAxes)
    return figure
