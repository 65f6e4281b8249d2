"""Per-participant summaries of any long table with `participant` and `condition` columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogmaps.stats.intervals import margin_of_error

UNIT = ["participant", "condition"]


def by_condition(table: pd.DataFrame, column: str, how: str = "mean") -> pd.DataFrame:
    """One row for each participant and one column for each condition; NaN where there are no data."""
    return table.groupby(UNIT, observed=True)[column].agg(how).astype(float).unstack("condition")


def mean_curve(table: pd.DataFrame, x: str, y: str, *, by: Sequence[str] = ("condition",)) -> pd.DataFrame:
    """The mean of `y` at each `x`, with each participant counted once.

    The columns are `by`, `x`, `mean`, `n`, and `low` and `high`, its 95% confidence interval, cut to
    the range of `y`.
    """
    people = table.groupby([*by, x, "participant"], observed=True)[y].mean().astype(float).dropna()
    curve = people.groupby([*by, x], observed=True).agg(mean="mean", error="sem", n="size")
    margin = margin_of_error(curve.pop("error"), curve["n"])
    low, high = (
        (curve["mean"] - margin).clip(float(table[y].min())),
        (curve["mean"] + margin).clip(upper=float(table[y].max())),
    )
    return curve.assign(low=low, high=high).reset_index()


def slopes(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Each participant's least-squares slope of `y` on `x`, by condition; NaN if `x` is constant."""
    xx, xy, _ = _cross_products(table, x, y)
    return (xy / xx).unstack("condition")


def correlations(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Each participant's Pearson correlation, by condition; NaN if either column is constant."""
    xx, xy, yy = _cross_products(table, x, y)
    return (xy.fillna(0) / np.sqrt(xx * yy)).clip(-1, 1).unstack("condition")


def _cross_products(table: pd.DataFrame, x: str, y: str) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Centred sums of squares and products; NaN for a column that varies only by rounding error."""
    rows = table[[*UNIT, x, y]].dropna().astype({x: float, y: float})
    groups = rows.groupby(UNIT, observed=True)[[x, y]]
    centred = rows[[x, y]] - groups.transform("mean")
    products = rows[UNIT].assign(xx=centred[x] ** 2, xy=centred[x] * centred[y], yy=centred[y] ** 2)
    sums = products.groupby(UNIT, observed=True).sum()
    low, high = groups.min(), groups.max()
    varies = high - low > 4 * np.finfo(float).eps * np.maximum(high.abs(), low.abs())
    return sums["xx"].where(varies[x]), sums["xy"].where(varies[y], 0), sums["yy"].where(varies[y])


def binned(values: pd.Series, count: int) -> pd.Series:
    """Each value replaced by the centre of its bin, out of `count` equal ones; a few values stay apart."""
    if values.nunique() <= count:
        return values
    low, width = values.min(), (values.max() - values.min()) / count
    return low + width * (np.minimum((values - low) // width, count - 1) + 0.5)


def group_of(table: pd.DataFrame, column: str) -> pd.Series | None:
    """Each participant's value of `column`, if it is there and divides them into groups."""
    if column not in table:
        return None
    labels = table[["participant", column]].dropna().drop_duplicates().set_index("participant")[column]
    return labels if labels.index.is_unique and labels.nunique() > 1 else None
