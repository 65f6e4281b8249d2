"""What is known about the participants: columns of `--people`, or of the trial table, for each run."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from cogmaps.data.cells import NO_LEVEL, WHOLE_DECIMAL, id_key, natural_key
from cogmaps.data.checked_trials import Trials
from cogmaps.data.headers import its_columns, listing, name_key
from cogmaps.data.raw_table import Table
from cogmaps.data.table_reader import Source, read_table
from cogmaps.errors import InputError, unknown_name

_MISSING_CODES = (-9, -77, -88, -99, -999, -9999, 99, 999, 9999)
_LEAVE_OUT = "leave that participant out with --where"


def read_predictors(
    trials: Trials, people: Source | None, names: Sequence[str], categories: Collection[str]
) -> dict[str, pd.Series]:
    """For each name, its value on every run, as floats or as categories. A series is named by its header.

    A column of `people` wins over one of the trials. `categories` are such even if they hold numbers.
    """
    table = None if people is None else _read_people(people, trials, names)
    in_people = {name_key(name): name for name in table.columns} if table else {}
    in_trials = {name_key(str(name)): str(name) for name in trials.table}
    for taken in (in_people, in_trials):
        taken.pop("participant", None)
    found = {}
    for name in names:
        if table and name_key(name) in in_people:
            found[name] = _from_people(table, in_people[name_key(name)], trials, name in categories)
        elif name_key(name) in in_trials:
            found[name] = _from_trials(trials, in_trials[name_key(name)], name in categories)
        else:
            theirs = [table.headers[own] for own in in_people.values()] if table else []
            raise unknown_name("column", name, [*theirs, *in_trials.values()][:60])
        _refuse_missing_code(found[name], trials)
    return found


def _refuse_missing_code(values: pd.Series, trials: Trials) -> None:
    """A usual code for no answer would pass for an extreme person, who would then set the slope."""
    if values.dtype == "category":
        return
    is_code = values.isin(_MISSING_CODES)
    low, high = values[~is_code].min(), values[~is_code].max()
    is_apart = (values < low - (high - low)) | (values > high + (high - low))
    is_only_negative = (values < 0) & (low >= 0)
    for run in np.flatnonzero(is_code & (high > low) & (is_apart | is_only_negative))[:1]:
        raise InputError(
            f"Participant {trials.runs[run].participant} has {values.iloc[run]:g} in column {values.name}, "
            f"where others have {low:g} to {high:g}, so it looks like a code for no answer; {_LEAVE_OUT}. "
            "If it is a true value, give the column in another unit."
        )


def _read_people(source: Source, trials: Trials, names: Sequence[str]) -> Table:
    """The rows of those who have trials; anyone else's cells do not matter."""
    own_header = {role: header for role, header in trials.coding.columns.items() if role == "participant"}
    roles = ["participant", *(name for name in names if name_key(name) != "participant")]
    aliases = {"participant": "participant_id"}
    table = read_table(source, roles, own_header, aliases=aliases, strict=False, name="The table of people")
    if "participant" not in table:
        raise InputError(
            f"{table.name} has no 'participant' column; call its ids that. "
            f"{its_columns(table.headers.values())}"
        )
    wanted = list(dict.fromkeys(run.participant for run in trials.runs))
    (ids,) = table.optional_ids("participant", known=wanted)
    table.refuse_respelled("participant", ids, wanted, "the trials")
    if absent := sorted(set(wanted) - set(ids.labels), key=natural_key):
        raise InputError(
            f"{table.name} has no row for participant{'s' * (len(absent) > 1)} {listing(absent, 5)} (its ids "
            f"are like {listing(ids.labels, 2)}); add the row, or {_LEAVE_OUT}."
        )
    return table.without(ids.among(wanted) < 0)


def _from_people(table: Table, name: str, trials: Trials, is_category: bool) -> pd.Series:
    column, wanted = table.columns[name], [run.participant for run in trials.runs]
    texts = pd.Series(column.texts.to_pylist())[column.codes].reset_index(drop=True)
    table.refuse(
        texts.str.lower().isin(NO_LEVEL).to_numpy(), name, f"is no value; fill it in, or {_LEAVE_OUT}"
    )
    parsed = column.numbers(table.separator)
    if is_category or np.mean((np.isfinite(parsed.values) | parsed.is_ambiguous)[column.codes]) <= 0.5:
        values = _categories(texts)
    else:  # a stray word among numbers is a slip, and must not turn them into categories
        values = pd.Series(table.numbers(name, required=True, leave_out=_LEAVE_OUT))
    (ids,) = table.optional_ids("participant", known=wanted)
    first_row = np.unique(ids.codes, return_index=True)[1]
    is_other = values.to_numpy() != values.to_numpy()[first_row[ids.codes]]
    table.refuse(is_other, name, "differs from an earlier row of that participant; keep one row for each")
    row_of = dict(zip(ids.labels, first_row, strict=True))
    return values[[row_of[who] for who in wanted]].reset_index(drop=True).rename(table.headers[name])


def _from_trials(trials: Trials, name: str, is_category: bool) -> pd.Series:
    """One filled cell in a run is enough, or one in all of a person's runs if they never differ."""
    keys = pd.MultiIndex.from_tuples(trials.keys)
    cells = pd.DataFrame({"run": trials.run_of_row, "value": trials.table[name].to_numpy()})
    cells = cells.dropna().drop_duplicates()
    texts = cells["value"].map(lambda value: str(value).strip()).astype(str)
    cells, texts = (own[~texts.str.lower().isin(NO_LEVEL)] for own in (cells, texts))
    numbers, cells["who"] = pd.to_numeric(texts, errors="coerce"), keys.get_level_values(0)[cells["run"]]
    if is_category or np.isfinite(numbers).sum() <= len(cells) / 2:
        cells["value"] = _categories(texts)
    else:
        for who, text in zip(cells["who"][~np.isfinite(numbers)], texts[~np.isfinite(numbers)], strict=True):
            raise InputError(
                f"Participant {who} has {text[:40]!r} among the numbers of column {name}; correct it."
            )
        cells["value"] = numbers.astype(float)
    cells = cells.drop_duplicates(["run", "value"])
    for _, own in cells[cells.duplicated("run", keep=False)].groupby("run"):
        first, second = (f"{value:g}" if isinstance(value, float) else value for value in own["value"][:2])
        raise InputError(
            f"Participant {own['who'].iloc[0]} has both {first} and {second} in column {name}, but a "
            f"predictor holds for a whole run; to compare within people, give --column condition={name}."
        )
    values = cells.set_index("run")["value"].reindex(range(len(keys)))
    by_person = values.groupby(keys.get_level_values(0))
    if by_person.nunique().max() <= 1:
        values = by_person.transform("first")
    for who, _ in keys[values.isna()]:
        raise InputError(f"Participant {who} has nothing in column {name}; fill it in, or {_LEAVE_OUT}.")
    return values.rename(name)


def _categories(texts: pd.Series) -> pd.Series:
    """Letter case and spacing do not tell levels apart, and `2.0` is `2`. The first spelling names them."""
    spellings: dict[str, str] = {}
    texts = texts.astype(str).str.replace(WHOLE_DECIMAL, r"\1", regex=True)
    return as_category([spellings.setdefault(id_key(text), text) for text in texts]).set_axis(texts.index)


def as_category(labels: Iterable[str]) -> pd.Series:
    """With the levels in natural order."""
    listed = list(labels)
    return pd.Series(pd.Categorical(listed, sorted(set(listed), key=natural_key)))
