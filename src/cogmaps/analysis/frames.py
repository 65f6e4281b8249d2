"""The plain tables that the behavioural analyses read, from checked trials and what lay beside them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogmaps.analysis.summaries import UNIT
from cogmaps.data.bandit import BanditTrials
from cogmaps.data.companions import PARTICIPANTS_LABELS, REPORTED_COLUMNS

_COORDINATES = ("x", "y", "target_x", "target_y")


def choice_table(trials: BanditTrials, participants: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row for each trial, with `option`, `start`, `space`, `reward`, `forced` and the design's columns.

    `score` is the reward of a free choice, and `chance` what a uniform choice among those on offer would
    have earned in its place, where the environments are known. `participants` may supply
    `environment_type`, and `task_order` (1 for the `first_condition`, else 2). `context` and `offered_0`,
    `offered_1`, ... are there if the design has them.
    """
    coded = trials.coded.reset_index(drop=True)
    carried = [name for name in REPORTED_COLUMNS if name in trials.table and trials.table[name].notna().any()]
    table = trials.table[[*UNIT, "round", "trial", *carried]].reset_index(drop=True)
    table.attrs = {}  # pandas would copy the environments at every step
    table = table.assign(**coded[["reward", "forced", "space"]], option=coded["choice"])
    # Categories keep the table's own order of conditions, and make grouping quick.
    table = table.astype({name: pd.CategoricalDtype(table[name].unique()) for name in UNIT})
    table["score"] = table["reward"].mask(table["forced"])
    if (coded["start"] >= 0).any():
        table["start"] = coded["start"]
    table = table.join(coded.filter(regex="^(context|offered_)"))
    if trials.payoffs is not None:
        table["chance"] = np.where(table["score"].notna(), _uniform_earnings(trials), np.nan)
    if participants is not None and "participant" in participants:
        people = participants.astype({"participant": str}).drop_duplicates("participant", keep=False)
        design = people.set_index("participant").filter(PARTICIPANTS_LABELS)
        own = design.reindex(table["participant"].astype(str)).reset_index(drop=True)
        if "environment_type" in own and "environment_type" not in table:
            table["environment_type"] = own["environment_type"]
        if "first_condition" in own and "task_order" not in table:
            first = own["first_condition"].astype(str)
            is_known = first.isin(table["condition"].cat.categories)
            table["task_order"] = (
                (2 - (first == table["condition"].astype(str))).astype("Int64").where(is_known)
            )
    return table


def _uniform_earnings(trials: BanditTrials) -> np.ndarray:
    listed, offered = trials.payoffs or [], trials.offered
    environment = trials.coded["environment"].to_numpy()
    payoffs = np.full((len(listed) + 1, max(space.n_options for space in trials.spaces)), np.nan)
    for padded, own in zip(payoffs, listed, strict=False):  # the last row is for an unknown environment
        padded[: len(own)] = own
    if not offered.size:
        return pd.DataFrame(payoffs).mean(axis=1).to_numpy()[environment]
    return pd.DataFrame(payoffs[environment[:, None], offered]).where(offered >= 0).mean(axis=1).to_numpy()


def side_table(
    table: pd.DataFrame | None, trials: BanditTrials, numbers: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of another table that belong to these participants, with coordinates counting from 0.

    Only the key columns and those of `numbers` that hold some are kept. The list names the columns
    that were dropped for holding text.
    """
    if table is None or "participant" not in table:
        return pd.DataFrame(), []
    rows = table[table["participant"].astype(str).isin({run.participant for run in trials.runs})]
    conditions = rows["condition"].fillna("all") if "condition" in rows else "all"
    kept = pd.DataFrame({"participant": rows["participant"], "condition": conditions}).astype(str)
    order = dict.fromkeys([*(run.condition for run in trials.runs), *kept["condition"].unique()])
    kept["condition"] = pd.Categorical(kept["condition"], list(order)).remove_unused_categories()
    unreadable = []
    for name in (name for name in numbers if name in rows):
        values = pd.to_numeric(rows[name], errors="coerce").astype(float)
        if (rows[name].notna() & ~np.isfinite(values)).any():
            unreadable.append(name)
        elif values.notna().any():
            kept[name] = values - trials.origin * (name in _COORDINATES)
    return kept.reset_index(drop=True), unreadable
