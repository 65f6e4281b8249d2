"""What a World Model sees and dreams, beside the real thing.

`films` and `dreams` are real and dreamed episodes that begin alike.
"""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw

from cogmaps.report.page import Picture, Section
from cogmaps.report.style import GREY, INK, colour, panels, styled

_TILE, _GAP, _LABEL = 96, 6, 20  # pixels
_MEASUREMENTS_SHOWN = 6
_DREAMING = (
    "The controller plays real episodes and, from the same first observation, episodes that it dreams. "
    "After that the dream gets nothing from the environment, so the two can part. "
    "Of a long episode, only the opening is shown."
)


def frame_sections(
    films: Sequence[np.ndarray], dreams: Sequence[np.ndarray], frames: np.ndarray, reconstructions: np.ndarray
) -> list[Section]:
    seeing = "Frames from the final test (top), and the same frames rebuilt from their codes (bottom)."
    return [
        Section("Dream and reality", [Picture(_animation(films, dreams), "image/gif", _DREAMING)]),
        Section("Reconstructions", [Picture.of(_reconstructions(frames, reconstructions), seeing)]),
    ]


def vector_sections(
    films: Sequence[np.ndarray], dreams: Sequence[np.ndarray], is_categorical: bool
) -> list[Section]:
    size = films[0].shape[1]
    if is_categorical:
        figure, reading = _categories(films, dreams), "The darker a category, the more likely it is."
    else:
        figure, reading = _measurements(films, dreams), "Each row is one entry of the observation."
        if size > _MEASUREMENTS_SHOWN:
            reading += f" Only the first {_MEASUREMENTS_SHOWN} of {size} are drawn."
    return [Section("Dream and reality", [Picture.of(figure, f"{_DREAMING} {reading}")])]


@styled
def _measurements(films: Sequence[np.ndarray], dreams: Sequence[np.ndarray]) -> Figure:
    n_shown = min(films[0].shape[1], _MEASUREMENTS_SHOWN)
    figure, rows = panels(n_shown, len(films), size=(2.3, 1.4), sharex="col", sharey="row")
    for entry, row in enumerate(rows):
        row[0].set_ylabel(f"Entry {entry}")
        for axes, film, dream in zip(row, films, dreams, strict=True):
            axes.plot(film[:, entry], color=colour(0), label="Real")
            axes.plot(dream[:, entry], "--", color=colour(1), label="Dream")
    _label_episodes(rows)
    figure.legend(*rows[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled
def _categories(films: Sequence[np.ndarray], dreams: Sequence[np.ndarray]) -> Figure:
    figure, rows = panels(2, len(films), size=(2.3, 2), sharex="col", sharey=True)
    n_steps = max(map(len, [*films, *dreams]))
    for row, episodes, label in zip(rows, (films, dreams), ("Real", "Dreamed"), strict=True):
        row[0].set_ylabel(f"{label} category")
        for axes, episode in zip(row, episodes, strict=True):
            axes.imshow(episode.T, cmap="Greys", vmin=0, vmax=1, aspect="auto")
            axes.set_xlim(-0.5, n_steps - 0.5)
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _label_episodes(rows)
    return figure


def _label_episodes(rows: np.ndarray) -> None:
    for number, (top, bottom) in enumerate(zip(rows[0], rows[-1], strict=True), 1):
        top.set_title(f"Episode {number}")
        bottom.set_xlabel("Step")
        bottom.xaxis.set_major_locator(MaxNLocator(4, integer=True))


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
