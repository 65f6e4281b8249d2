"""MuZero's page: how it learned, and one of its searches."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from cogmaps.report.neural_parts import Page, return_sentence, settings_section
from cogmaps.report.page import Picture, Section
from cogmaps.report.style import GREY, INK, VERMILION, panels, styled

MAX_NODES = 40


class SearchTree(NamedTuple):
    """One entry for each node. Node 0 is the root, and parents come before their children."""

    parents: np.ndarray
    actions: np.ndarray
    visits: np.ndarray
    values: np.ndarray
    chosen_action: int


def muzero_page(summary: Mapping[str, Any], curve: pd.DataFrame, tree: SearchTree) -> Page:
    if "wins" in summary:
        answer = (
            f"After {summary['steps']:,} moves of self-play, MuZero won {summary['wins']}, drew "
            f"{summary['draws']} and lost {summary['losses']} of {summary['episodes']} games "
            "against random moves."
        )
        if match := summary.get("tree_search"):
            answer += (
                f" Against plain tree search with {match['rollouts']:,} random rollouts a move, it won "
                f"{match['wins']}, drew {match['draws']} and lost {match['losses']}."
            )
        else:
            answer += " That is a weak opponent; set opponent_rollouts to play tree search too."
        returns = (
            "mean outcome (win 1, draw 0, loss −1) against random moves, taking each side equally often."
        )
        viewpoint = " Players alternate, and each value is for the player who makes that move."
    else:
        answer = return_sentence(summary)
        returns = "mean return of the training episodes, which explore; the final test does not."
        viewpoint = ""
    search = (
        "The search from an episode's first observation. Every step after the root is imagined by the "
        "dynamics network. A node's number is the action that leads to it, its colour that action's value "
        "and its size its visits. The red branch is the action taken. "
        f"At most {MAX_NODES} nodes are drawn.{viewpoint}"
    )
    losses = "Right: cross-entropies of the three predictions."
    if summary["settings"]["consistency"]:
        losses += " Consistency is the error of imagined states, measured against those of real observations."
    figure = _learning(summary, curve)
    return Page(
        figure,
        f"MuZero on {summary['env']}",
        answer,
        [
            Section("Learning", [Picture.of(figure, f"Left: {returns} {losses}")]),
            Section("A search tree", [Picture.of(_tree(tree), search)]),
            settings_section(summary),
        ],
    )


@styled
def _learning(summary: Mapping[str, Any], curve: pd.DataFrame) -> Figure:
    figure, ((returns, losses),) = panels(1, 2, size=(4.4, 3), sharex=True)
    scored = curve.dropna(subset="mean_return")
    if len(scored):
        returns.plot(scored["steps"], scored["mean_return"], marker=".", label="while training")
    returns.plot(
        summary["steps"], summary["mean_return"], "*", color=VERMILION, markersize=12, label="final test"
    )
    for name in ["reward", "value", "policy"] + ["consistency"] * bool(summary["settings"]["consistency"]):
        losses.plot(curve["steps"], curve[f"{name}_loss"], label=name)
    for axes, title in ((returns, "Mean return"), (losses, "Loss")):
        axes.set(title=title, xlabel="Real steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.legend()
    returns.set_xlim(left=0)
    return figure


@styled
def _tree(tree: SearchTree) -> Figure:
    # A parent has more visits than its child, so the most visited nodes form a tree.
    shown = np.sort(np.argsort(-tree.visits, kind="stable")[:MAX_NODES])
    shown = shown[tree.visits[shown] > 0]
    x, depth = np.zeros(len(tree.parents)), np.zeros(len(tree.parents))

    def place(node: int, n_leaves: int) -> int:
        children = sorted(shown[tree.parents[shown] == node], key=lambda child: tree.actions[child])
        if not children:
            x[node] = n_leaves
            return n_leaves + 1
        depth[children] = depth[node] + 1
        for child in children:
            n_leaves = place(child, n_leaves)
        x[node] = x[children].mean()
        return n_leaves

    n_leaves = place(0, 0)
    figure, ((axes,),) = panels(size=(8, min(2 + 0.5 * depth.max(), 10)))
    for node in shown[1:]:
        is_taken = tree.parents[node] == 0 and tree.actions[node] == tree.chosen_action
        ends = [tree.parents[node], node]
        axes.plot(
            x[ends], depth[ends], color=VERMILION if is_taken else GREY, linewidth=1 + 2 * is_taken, zorder=1
        )
        axes.annotate(
            str(tree.actions[node]),
            (x[node], depth[node]),
            xytext=(8, -12),
            textcoords="offset points",
            color=INK,
        )
    sizes = 50 + 350 * tree.visits[shown] / tree.visits[0]
    nodes = axes.scatter(x[shown], depth[shown], s=sizes, c=tree.values[shown], edgecolors=INK, zorder=2)
    figure.colorbar(nodes, label="Value")
    axes.set(xticks=[], xlim=(-0.7, n_leaves - 0.3), ylim=(depth.max() + 0.4, -0.4), ylabel="Steps ahead")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines["bottom"].set_visible(False)
    return figure
