"""What a hierarchical fit found about people, in words."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.results.wording import listed

LEVEL = 0.05
_MOST_NAMED = 6  # findings in a line; the tables have them all
# What people with a higher value do. Other parameters are only named.
_HIGHER = {
    "exploration_bonus": "explore more",
    "temperature": "choose more randomly",
    "length_scale": "generalise more widely",
    "learning_rate": "learn faster",
    "model_based_weight": "are more model-based",
    "perseveration": "repeat themselves more",
}


def best_pooled_model(tables: Mapping[str, pd.DataFrame], comparison: pd.DataFrame) -> str:
    """Of those with group results, the one that predicts held-out choices best."""
    pooled = tables["group_means"]["model"].unique()
    return str(comparison.groupby("model")["mean_r2"].mean().reindex(pooled).fillna(-np.inf).idxmax())


def main_tests(tables: Mapping[str, pd.DataFrame], model: str) -> dict[str, pd.DataFrame]:
    """One model's rows that the words are about, by heading. Each test appears once."""

    def own(name: str, *columns: str) -> pd.DataFrame:
        table = tables.get(name, pd.DataFrame(columns=["model", "p", "doubt", *columns]))
        table = table[table["model"] == model]
        return table.assign(p=table["p"].where(table["doubt"] == ""))

    differences = own("group_differences", "parameter", "between", "first", "second", "within")
    pair = ["parameter", "between", "first", "second"]
    is_averaged = differences["within"] == "(mean)"
    has_average = is_averaged.groupby([differences[name] for name in pair]).transform("any")
    differences = differences[is_averaged | ~has_average.astype(bool)]
    effects, correlations = own("group_effects", "kind"), own("group_correlations", "kind")
    found = {
        "Between groups": differences[differences["between"] == "groups"],
        "Between conditions": differences[differences["between"] == "conditions"],
        "Between levels of a split": differences[differences["between"] == "levels"],
        "Predictors": effects[effects["kind"].isin(["slope", "level", "interaction"])],
        "Reliability": correlations[correlations["kind"] == "reliability"],
        "Between parameters": correlations[correlations["kind"] == "parameters"],
    }
    return {heading: rows for heading, rows in found.items() if len(rows)}


def group_findings(
    tables: Mapping[str, pd.DataFrame], comparison: pd.DataFrame, group: str | None
) -> list[str]:
    """A line for each kind of question, and one that counts the tests. None if nothing was asked.

    `group` is the column that holds people's groups.
    """
    if "group_means" not in tables:
        return []
    model, n_models = best_pooled_model(tables, comparison), tables["group_means"]["model"].nunique()
    if not (tests := main_tests(tables, model)):
        return []
    wordings = {"Predictors": _effects, "Reliability": _reliabilities, "Between parameters": _correlations}
    named = {"Between groups": f"Between groups ({group})"}
    lines = [
        f"{named.get(heading, heading)}: {wordings.get(heading, _differences)(rows)}."
        for heading, rows in tests.items()
    ]
    count = sum(int(rows["p"].count()) for heading, rows in tests.items() if heading != "Reliability")
    in_all = sum(
        table["p"].notna().sum()
        for name, table in tables.items()
        if name.startswith("group_") and "p" in table
    )
    source = f"the model {model}" + ", which predicts best" * (n_models > 1)
    counted = f"{count:,} test{'s' * (count != 1)} at the 5% level, uncorrected; the tables hold {in_all:,}"
    return [*lines, f"That is for {source}, with 95% intervals" + f": {counted}" * bool(count) + "."]


def _interval(row: Any, estimate: float, factor: float = 1.0, digits: str = ".3g") -> str:
    low, high = sorted([factor * row.low, factor * row.high])
    return f"{factor * estimate:{digits}}, interval {low:{digits}} to {high:{digits}}"


def _listed(items: Any, joint: str) -> str:
    names = list(dict.fromkeys(items))
    return listed(names, len(names) if len(names) <= _MOST_NAMED + 2 else _MOST_NAMED, joint)


def _line(rows: pd.DataFrame, found: Callable[[Any], str], rest: list[str], subjects: pd.Series) -> str:
    """The findings, then the `rest` of the tests, then what has no verdict."""
    clauses = [found(row) for row in rows[rows["p"] < LEVEL].sort_values("p", kind="stable").itertuples()]
    if len(clauses) > _MOST_NAMED:
        clauses[_MOST_NAMED:] = [f"{len(clauses) - _MOST_NAMED:,} more are in the tables"]
    return "; ".join([*clauses, *rest, *_doubts(rows, subjects)])


def _doubts(rows: pd.DataFrame, subjects: pd.Series) -> list[str]:
    reasons = {"not determined": "because of a bound", "not settled": "by the last sweep"}
    return [
        f"{doubt} for {_listed(subjects[rows['doubt'] == doubt], 'and')}, {reason}"
        for doubt, reason in reasons.items()
        if (rows["doubt"] == doubt).any()
    ]


def _differences(rows: pd.DataFrame) -> str:
    def found(row: Any) -> str:
        higher, lower = (row.first, row.second) if row.difference > 0 else (row.second, row.first)
        does = _HIGHER.get(row.parameter, f"have a higher {row.parameter}")
        who = (
            f"{higher} {does} than {lower}"
            if row.between == "groups"
            else f"people {does} in {higher} than in {lower}"
        )
        where = "" if row.within in ("(mean)", "all") else f" within {row.within}"
        named = f"{row.parameter}: " * (row.parameter in _HIGHER)
        return f"{who}{where} ({named}difference {_interval(row, row.difference, np.sign(row.difference))})"

    is_null = rows["p"] >= LEVEL
    is_whole = is_null.groupby(rows["parameter"]).transform("all")
    pairs = rows["parameter"] + " (" + rows["first"] + " against " + rows["second"] + ")"
    nulls = rows["parameter"].where(is_whole, pairs)[is_null]
    is_alike = rows.groupby("parameter")["doubt"].transform("nunique") == 1
    rest = [f"no evidence that {_listed(nulls, 'or')} differs"] if len(nulls) else []
    return _line(rows, found, rest, rows["parameter"].where(is_alike, pairs))


def _effects(rows: pd.DataFrame) -> str:
    def found(row: Any) -> str:
        is_up, size = row.estimate > 0, _interval(row, row.estimate)
        if row.kind == "slope":
            return f"{row.parameter} {'rises' if is_up else 'falls'} with {row.term} (z per unit {size})"
        if row.kind == "level":
            side = "higher" if is_up else "lower"
            return f"{row.parameter} is {side} for {row.term} than for the first level (z {size})"
        return f"{row.parameter} shows the interaction {row.term} (z {size})"

    nulls = rows[rows["p"] >= LEVEL].groupby("term", sort=False)["parameter"].agg(_listed, "or")
    rest = [
        f"no evidence that {names} depends on {_listed(own.index, 'or')}"
        for names, own in nulls.groupby(nulls, sort=False)
    ]
    return _line(rows, found, rest[:_MOST_NAMED], rows["parameter"] + " with " + rows["term"])


def _reliabilities(rows: pd.DataFrame) -> str:
    subjects = rows["first"] + " with " + rows["second"]
    is_clear = rows["doubt"] == ""
    clauses = [
        f"the correlation of {row.first} with {row.second} is {_interval(row, row.estimate, digits='.2f')}"
        for row in rows[is_clear].itertuples()
    ]
    if len(clauses) > _MOST_NAMED + 2:
        clauses[_MOST_NAMED:] = [f"{len(clauses) - _MOST_NAMED:,} more are in the tables"]
    return "; ".join([*clauses, *_doubts(rows, subjects)])


def _correlations(rows: pd.DataFrame) -> str:
    def found(row: Any) -> str:
        return f"{row.first} correlates with {row.second} at {_interval(row, row.estimate, digits='.2f')}"

    count = (rows["p"] >= LEVEL).sum()
    rest = [f"no evidence of a correlation in {count:,} of {len(rows):,} pairs"] * bool(count)
    return _line(rows, found, rest, rows["first"] + " with " + rows["second"])
