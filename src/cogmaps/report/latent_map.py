"""The section on the map in a neural agent: its pictures, and each number beside its controls."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.linalg import orthogonal_procrustes

from cogmaps.report.page import Block, Picture, Section, Table
from cogmaps.report.style import BLUE, GREY, ORANGE, panels, styled
from cogmaps.results.latent_map import PARTS, LatentMap, imagined

MOST_PAIRS = 1000  # in a scatter plot
_MEASURES = {
    "place_accuracy": "Place decoded {when}",
    "place_accuracy_refitted": "The same, by a decoder fitted to such imagined states",
    "position_r2": "R² of x and y, for held-out places",
    "rho_path": "ρ with path length",
    "rho_straight_line": "ρ with the straight line",
    "rho_successor": "ρ with the successor representation",
    "rho_goal": "ρ with the difference in moves to the goal",
    "rho_path_given_line": "ρ with path length, the straight line held fixed",
    "rho_successor_given_path": "ρ with the successor representation, path length held fixed",
}
_REFERENCES = {
    "path": "Path length, in moves",
    "straight_line": "Straight line",
    "successor": "Successor dissimilarity",
    "goal": "Difference in moves to the goal",
}


def map_section(found: LatentMap, figure: Figure) -> Section:
    """`figure` is that of `map_figure`."""
    blocks: list[Block] = [
        "The agent was led on fresh random walks. Where each place has an observation of its own, any "
        "network tells places apart, trained or not. So judge each number by its controls: untrained "
        "networks of the same kind, and the observation itself.",
        Picture.of(
            figure,
            "Each dot is a place, and lines join true neighbours. Latent states are drawn by their first two "
            "principal components, whose share of the variance is in brackets. Right: a decoder is fitted to "
            "real states from half of the walks. In the other half, it reads states that the agent imagined "
            "from its actions alone. The band spans the untrained networks.",
        ),
        Picture.of(
            _distance_figure(found),
            "Each dot is a pair of places, with the distance between their mean states relative to the "
            "average pair's. The successor representation is that of a random walk."
            + f" {MOST_PAIRS:,} pairs are drawn."
            * (len(found.distances) > MOST_PAIRS),
        ),
    ]
    for part in found.parts:
        caption = (
            f"Tests of {PARTS[part]}. ρ is the rank correlation of distances, over pairs of places. "
            "A dash means that it is undefined, as when all pairs are equally far apart."
        )
        blocks.append(Table(_beside_controls(found.scores[found.scores["part"] == part]), caption))
    return Section("The map inside", blocks)


def _beside_controls(scores: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row in scores.dropna(subset="trained").itertuples():
        is_share = row.measure.startswith("place_accuracy")
        trained, untrained, low, high, observation = (
            "–" if np.isnan(value) else format(value, ".0%" if is_share else "z.2f")
            for value in (row.trained, row.untrained, row.untrained_low, row.untrained_high, row.observation)
        )
        test = _MEASURES[row.measure].format(when=imagined(row.steps_imagined))
        rows.append((test, trained, f"{untrained} ({low} to {high})", observation))
    return pd.DataFrame(rows, columns=["test", "trained", "untrained: mean (range)", "observation"])


@styled
def map_figure(found: LatentMap) -> Figure:
    """For each part of the state: the maze, its layout in the agent and in a control, and the decoding."""
    has_positions = found.positions is not None
    figure, rows = panels(len(found.parts), 3 + has_positions, size=(2.6, 2.6))
    for row, part in zip(rows, found.parts, strict=True):
        if found.positions is not None:
            _draw_places(row[0], found, found.positions, "The maze")
        for axes, name, title in (
            (row[-3], part, part.capitalize()),
            (row[-2], f"{part}_untrained", "Untrained"),
        ):
            spots, share = _principal_plane(found.patterns[name], found.positions)
            _draw_places(axes, found, spots, f"{title} ({share:.0%})")
        own = found.scores[(found.scores["part"] == part) & (found.scores["measure"] == "place_accuracy")]
        _draw_decoding(row[-1], own)
    rows[0, -1].legend(fontsize=8)
    return figure


def _principal_plane(patterns: np.ndarray, positions: np.ndarray | None) -> tuple[np.ndarray, float]:
    """The first two principal components, turned to match `positions`, and their share of the variance."""
    left, sizes, _ = np.linalg.svd(
        np.pad(patterns - patterns.mean(axis=0), ((0, 0), (0, 1))), full_matrices=False
    )
    spots = left[:, :2] * sizes[:2]
    if positions is not None:
        spots = spots @ orthogonal_procrustes(spots, positions - positions.mean(axis=0))[0]
    return spots, (sizes[:2] ** 2).sum() / ((sizes**2).sum() or 1.0)


def _draw_places(axes: Axes, found: LatentMap, spots: np.ndarray, title: str) -> None:
    """A place has the same colour in every panel, by its path length from the first."""
    paths = found.distances["path"].to_numpy()
    neighbours = np.column_stack(np.triu_indices(len(spots), 1))[paths == 1]
    axes.add_collection(LineCollection(list(spots[neighbours]), colors=GREY, linewidths=0.6))
    shades = np.nan_to_num(np.r_[0, paths[: len(spots) - 1]], nan=-1)
    axes.scatter(spots[:, 0], spots[:, 1], s=min(1500 / len(spots), 40), c=shades, zorder=3)
    axes.set(xticks=[], yticks=[], frame_on=False, title=title)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)


def _draw_decoding(axes: Axes, own: pd.DataFrame) -> None:
    steps = own["steps_imagined"]
    axes.plot(steps, own["trained"], "o-", color=BLUE, markersize=4, label="trained", zorder=3)
    axes.plot(steps, own["untrained"], color=ORANGE, label="untrained")
    axes.fill_between(
        steps, own["untrained_low"], own["untrained_high"], color=ORANGE, alpha=0.25, linewidth=0
    )
    axes.plot(steps, own["observation"], "--", color=GREY, label="last observation")
    axes.set(title="Place decoded", xlabel="Steps imagined", ylim=(0, 1.04))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


@styled
def _distance_figure(found: LatentMap) -> Figure:
    pairs = found.distances.sample(min(MOST_PAIRS, len(found.distances)), random_state=0)
    references = [name for name in _REFERENCES if found.distances[name].notna().any()]
    figure, rows = panels(len(found.parts), len(references), size=(2.6, 2.4), sharey="row", is_plain=True)
    for row, part in zip(rows, found.parts, strict=True):
        for axes, reference in zip(row, references, strict=True):
            for name, shade, label in ((f"{part}_untrained", ORANGE, "untrained"), (part, BLUE, "trained")):
                relative = pairs[name] / found.distances[name].mean()
                axes.plot(
                    pairs[reference],
                    relative,
                    ".",
                    color=shade,
                    markersize=3,
                    alpha=0.4,
                    label=label,
                    rasterized=True,
                )
            axes.set_xlabel(_REFERENCES[reference])
        row[0].set(ylabel=f"Distance in {PARTS[part]}", ylim=(0, None))
    rows[0, 0].legend(fontsize=8, markerscale=3)
    return figure
