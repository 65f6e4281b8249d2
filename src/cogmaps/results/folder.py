"""A fit's results, in memory and as a folder."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import csv

from cogmaps.data.checked_trials import Trials
from cogmaps.data.companions import REPORTED_COLUMNS
from cogmaps.data.headers import name_key
from cogmaps.data.options import TableOptions
from cogmaps.data.trials import read_trials, without_other_columns
from cogmaps.errors import InputError
from cogmaps.files import unprotect, write_csv
from cogmaps.fitting.comparison import comparison_table
from cogmaps.models.model import Model
from cogmaps.results.answer import answer_lines
from cogmaps.results.draws import write_draws
from cogmaps.results.group_findings import group_findings
from cogmaps.results.migration import FORMAT_VERSION, declined_roles, migrated, migrated_tables

TRIALS_FILE = "fitted/trials.parquet"
MAIN_TABLES = ("fits", "folds", "comparison")


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What `fit` found.

    Attributes:
        fits: One row for each participant, condition and model.
        folds: One row for each of those and each held-out fold.
        comparison: One row for each condition and model.
        trials: The cleaned trials.
        run: What `run.json` holds: options, seed, models, notes and failures.
        tables: Further tables by name, such as predictive checks. Each is `NAME.csv` in the folder.
        models: The fitted models themselves; not kept in the folder.
        draws: By model, a hierarchical fit's posterior draws. A folder has them in `draws/`, for ArviZ.
    """

    fits: pd.DataFrame
    folds: pd.DataFrame
    comparison: pd.DataFrame
    trials: Trials
    run: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    models: Sequence[Model] = ()
    draws: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def findings(self) -> list[str]:
        """What a hierarchical fit found about people, in words."""
        question = self.run.get("group_model") or self.run["options"]  # format 1 has only the option
        return group_findings(self.tables, self.comparison, question["group"])

    @property
    def is_hierarchical(self) -> bool:
        return "group_means" in self.tables

    @property
    def conditions(self) -> list[str]:
        return list(self.fits["condition"].unique())

    @property
    def answer(self) -> str:
        """Which model predicts best and by how much, and what most limits trust in that."""
        return "\n".join(answer_lines(self))

    def people(self, count: int = 2) -> str:
        """What to call this many participants: simulated ones are always called so."""
        is_simulated = self.fits["participant"].str.contains("simulated", case=False).all()
        return f"{'simulated ' * int(is_simulated)}participant{'s' * (count != 1)}"

    def write_into(self, folder: Path) -> None:
        """Write everything but the report into an empty folder."""
        tables = {name: getattr(self, name) for name in MAIN_TABLES} | dict(self.tables)
        write_tables(tables, folder)
        write_draws(self.draws, folder)
        # Results folders get shared, and a lab's other columns may hold names, addresses or platform ids.
        group = self.run["options"]["group"]
        grouping = [name for name in self.trials.table if group and name_key(name) == name_key(group)]
        kept = [*REPORTED_COLUMNS, *grouping, *self.run.get("trial_columns", ())]
        without_other_columns(self.trials, kept).write(folder / TRIALS_FILE)
        text_columns = {
            name: list(table.select_dtypes(exclude=["number", "bool"])) for name, table in tables.items()
        }
        record = {"format_version": FORMAT_VERSION, **self.run, "tables": text_columns}
        (folder / "run.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")

    @classmethod
    def read(cls, folder: str | Path) -> Results:
        """Open a folder that `fit` wrote."""
        folder = Path(folder)
        if not (folder / "run.json").is_file():
            raise InputError(f"{folder} has no run.json; give a folder that `cogmaps fit` wrote.")
        try:
            run = json.loads((folder / "run.json").read_bytes())
            if (version := run.pop("format_version")) > FORMAT_VERSION:
                raise InputError(
                    f"A newer cogmaps ({run['cogmaps_version']}) wrote {folder}; upgrade to open it."
                )
            if run["command"] != "fit":
                raise InputError(f"{folder} holds no fit; give a folder that `cogmaps fit` wrote.")
            run = migrated(run, version)
            tables = {name: _read_csv(folder, name, texts) for name, texts in run.pop("tables").items()}
            tables = migrated_tables(tables, run, version)
            fits, folds, _ = (tables.pop(name) for name in MAIN_TABLES)
            comparison = comparison_table(fits)  # an earlier release named a winner even at chance
            reading = TableOptions(walls=run["options"].get("walls"), columns=declined_roles(run))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder} is not as `cogmaps fit` left it ({error!r}); fit again.") from error
        trials = read_trials(folder / TRIALS_FILE, reading, given_by="as fitted", screened=False)
        return cls(fits, folds, comparison, trials, run, tables)

    def __repr__(self) -> str:
        table = self._shown().to_string(index=False, na_rep="", float_format="{:.3f}".format)
        return "\n".join([table, self.answer, *self.findings])

    def _repr_html_(self) -> str:
        lines = [*answer_lines(self), *self.findings, *self.run["notes"]]
        notes = "".join(f"<p>{escape(line)}</p>" for line in lines)
        return self._shown().to_html(index=False, na_rep="", float_format="{:.3f}".format) + notes

    def _shown(self) -> pd.DataFrame:
        table = self.comparison.dropna(axis=1, how="all")
        for name in table.columns.intersection(["n_best", "beats_chance"]):  # `na_rep` misses their gaps
            table = table.assign(**{name: table[name].astype("string").fillna("")})
        return table


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_csv(table, folder / f"{name}.csv")


def _read_csv(folder: Path, name: str, text_columns: list[str]) -> pd.DataFrame:
    path = folder / f"{name}.csv"
    if not path.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{name} lies outside the folder")
    # Arrow gives back every digit of a number, and leaves an id such as NA alone.
    types = csv.ConvertOptions(column_types=dict.fromkeys(text_columns, "string"))
    read = csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=types)
    table = read.to_pandas().astype({column.name: float for column in read.schema if column.type == "null"})
    return table.assign(**{name: table[name].map(unprotect) for name in text_columns})
