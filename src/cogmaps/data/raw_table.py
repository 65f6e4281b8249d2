"""A user's table, with typed access to its columns and error lines that name the cell."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from cogmaps.data.cells import NA_SPELLINGS, Column, Ids, id_key, read_ids, widened
from cogmaps.data.headers import its_columns, name_key, one_column
from cogmaps.errors import InputError

YES, NO = r"(?i)^(1([.,]0+)?|true|t|yes|y|forced)$", r"(?i)^(0([.,]0+)?|false|f|no|n|free)$"
USUAL_HEADERS = {
    "participant": ("subject", "subj", "subjid", "subjectid", "participantid", "id", "pid", "sub", "animal"),
    "choice": ("node", "arm", "option", "action", "response"),
    "reward": ("outcome", "points", "payoff", "feedback", "score"),
}
# Words that name a role, alone or with one that means a number, as in `blockNr` or `trials.thisN`.
_ROLE_WORDS = {
    "participant": "participant|subject|subj|sub|pp|prolific|worker|animal",
    "round": "round|rnd|block|blk|game|episode|run|session|env|map",
    "episode": "episode|trial|round|game|run",
    "trial": "trial|trl|t",
    "step": "step|move|t",
}
_NUMBER_WORDS = (
    "#|n|nr|no|num|number|id|pid|idx|ind|index|count|counter|this|thistrial|thisrep|name|label|private|"
    "public|current"
)


@dataclass(frozen=True, eq=False)
class Table:
    """The non-empty rows of a source, in its order. Methods name a row by its position among them.

    Attributes:
        name: What messages call the source.
        columns: By name; those with a role have its standard name.
        roles: The standard names that were looked for.
        headers: The header of each column as the user typed it, empty if it has none.
        lacking: For a column that only some files of a folder have, a file without it.
        files: The names of the files, and `file_of` each row's position among them.
        rows: What the user calls each row, and `row_word` whether that is a `row` or an `index`.
        positions: Where each row is in a DataFrame, counting its empty rows; None for files.
        separator: That of a text file, else empty.
        source_notes: Lines on the files and sheets that are left out, and `notes` those on rows.
        is_screened: Whether what merely looks like a slip is refused. It is not in a results folder, whose
            tables have to mean what they meant when they were fitted.
    """

    name: str
    columns: dict[str, Column]
    roles: Sequence[str]
    headers: dict[str, str]
    lacking: dict[str, str]
    files: list[str]
    file_of: np.ndarray
    rows: np.ndarray | pd.Index
    row_word: str
    positions: np.ndarray | None
    separator: str
    sha256: str
    source_notes: list[str]
    notes: list[str]
    is_named_by_files: bool
    is_screened: bool

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def spare_columns(self) -> list[str]:
        """Those without a role that every file has."""
        return [name for name in self.columns if name not in self.roles and name not in self.lacking]

    def without(self, is_dropped: np.ndarray, why: str | None = None) -> "Table":
        """The other rows. With `why`, a note counts these."""
        if not is_dropped.any():
            return self
        kept = np.flatnonzero(~is_dropped)
        if not len(kept):
            raise InputError(f"{self.name} has no rows of data.")
        return replace(
            self,
            columns={name: column.keep(kept) for name, column in self.columns.items()},
            file_of=self.file_of[kept],
            rows=self.rows[kept],
            positions=None if self.positions is None else self.positions[kept],
            notes=self.notes + (counted(is_dropped, why) if why else []),
        )

    def require(self, *roles: str) -> None:
        """Refuse a table that lacks one of these columns."""
        for role in roles:
            if role in self.lacking:
                raise InputError(
                    f"{self.lacking[role]} has no {role!r} column, which other files in {self.name} have; "
                    "add it, or move the file out of the folder."
                )
            if role not in self:
                raise InputError(
                    f"{self.name} has no {role!r} column; add it, or name yours with --column "
                    f"{role}={self.likely_column(role) or 'NAME'}. {its_columns(self.headers.values())}"
                )

    def column_called(self, wanted: str, flag: str) -> str:
        """The name of the column that an option names, by the user's own header or else by its role."""
        return one_column({name: self.headers[name] for name in self.columns}, wanted, self.name, flag)

    def likely_column(self, role: str) -> str | None:
        """The column without a role that is likeliest to be meant for this one."""
        spare = {name_key(name): name for name in self.columns if name not in self.roles}
        usual = [key for key in USUAL_HEADERS.get(role, ()) if key in spare]
        usual += map(name_key, self.columns_named_like(role))
        found = usual or get_close_matches(name_key(role), spare, n=1, cutoff=0.7)
        return spare[found[0]] if found else None

    def columns_named_like(self, role: str) -> list[str]:
        """The columns without a role whose header is a usual name for this one."""
        extra = f"({_NUMBER_WORDS})"
        usual = re.compile(rf"{extra}?({_ROLE_WORDS.get(role, role)})s?((in|of|within)[a-z]+|{extra}{{0,2}})")
        return [name for name in self.spare_columns if usual.fullmatch(name_key(name))]

    def place(self, row: int, beside: int | None = None) -> str:
        """Where a row is; without its file if a message has just named that for the row `beside`."""
        where = f"{self.row_word} {self.rows[row]}"
        is_named = beside is not None and self.file_of[beside] == self.file_of[row]
        return where if is_named else f"{self.files[self.file_of[row]]}, {where}"

    def cell(self, row: int, name: str) -> str:
        """A cell, quoted for a message."""
        text = self.columns[name].text(row)
        return repr(text if len(text) <= 40 else text[:40] + "...") if text else "an empty cell"

    def error(self, row: int, name: str, problem: str) -> InputError:
        """An error line. `problem` goes on from the cell's text: "is not ...; do this"."""
        column = self.headers[name] or name
        return InputError(f"{self.place(row)}, column {column}: {self.cell(row, name)} {problem}.")

    def refuse(self, is_wrong: np.ndarray, name: str, problem: str) -> None:
        """Raise the error of the first wrong row, if there is one."""
        n_others = np.count_nonzero(is_wrong) - 1
        if n_others >= 0:
            others = f" (and {n_others:,} more like it)" if n_others else ""
            raise self.error(int(is_wrong.argmax()), name, problem + others)

    def refuse_lookalikes(self, columns: Mapping[str, Ids], ignore_zeros: bool = False) -> None:
        """Refuse `Ann` beside `ann`, in columns that are numbered jointly."""
        if not self.is_screened:
            return
        labels = next(iter(columns.values())).labels
        joint = Ids(labels, np.concatenate([ids.codes for ids in columns.values()]))
        for rare, usual in joint.lookalikes(ignore_zeros):
            problem = (
                f"is nearly {labels[usual]!r}; spell them alike, or clearly apart if they are not the same"
            )
            for role, ids in columns.items():
                self.refuse(ids.codes == rare, role, problem)

    def refuse_respelled(self, role: str, ids: Ids, known: Collection[str], other_table: str) -> None:
        """Refuse `Ann` where another table has only `ann`."""
        spellings = {id_key(label): label for label in known} if self.is_screened else {}
        for code, label in enumerate(ids.labels):
            if (theirs := spellings.get(id_key(label), label)) != label:
                self.refuse(
                    ids.codes == code, role, f"is nearly {theirs!r} of {other_table}; spell them alike"
                )

    def ids(self, role: str) -> Ids:
        """Ids that every row has, as typed: `007` is not `7`, and `NA` is an id."""
        self.require(role)
        (ids,) = read_ids([self.columns[role]], self.separator, absent={""}, known=())
        self.refuse(ids.codes < 0, role, f"is no {role}; fill it in, or delete the row")
        self.refuse_lookalikes({role: ids})
        return ids

    def optional_ids(
        self,
        *roles: str,
        known: Collection[str] = (),
        missing: Collection[str] = (),
        any_spelling: bool = False,
    ) -> list[Ids]:
        """Ids of one or more columns, numbered jointly.

        Empty cells and the codes in `missing` are no id. Nor are spellings of NA, unless they are `known`.
        With `any_spelling`, the caller sees to ids that differ only in letter case or spacing.
        """
        self.require(*roles)
        absent = NA_SPELLINGS.union(code.lower() for code in missing)
        columns = [self.columns[role] for role in roles]
        found = read_ids(columns, self.separator, absent, set(known).difference(missing))
        if not any_spelling:
            self.refuse_lookalikes(dict(zip(roles, found, strict=True)))
        return found

    def numbers(
        self,
        role: str,
        *,
        required: bool = False,
        whole: bool = False,
        missing: Collection[str] = (),
        where: np.ndarray | bool = True,
        leave_out: str = "leave the row out",
    ) -> np.ndarray:
        """Floats, with NaN for empty cells, spellings of NA and the codes in `missing`.

        A column of TRUE and FALSE is 1 and 0.

        Args:
            required: Refuse rows without a number.
            whole: Refuse fractions.
            where: The rows that matter. Elsewhere nothing is refused, and text is NaN.
            leave_out: The remedy for a row that is not data.
        """
        self.require(role)
        column = self.columns[role]
        parsed = column.numbers(self.separator)
        values, is_bad = parsed.values, parsed.is_bad
        if is_bad.any() and np.isnan(values).all() and (truth := column.truth_values())[is_bad].min() >= 0:
            values, is_bad = np.where(is_bad, truth, np.nan), np.zeros_like(is_bad)
        if missing:
            codes = pd.Series(list(missing))
            is_code = column.texts.to_pandas().str.lower().isin(codes.str.lower()).to_numpy()
            is_code = is_code | np.isin(values, pd.to_numeric(codes, errors="coerce"))
            values, is_bad = np.where(is_code, np.nan, values), is_bad & ~is_code

        def refuse(is_wrong: np.ndarray, problem: str) -> None:
            if is_wrong.any():
                self.refuse(is_wrong[column.codes] & where, role, problem)

        remedy = f"{leave_out} if it is not data" if required else "empty the cell if there is no value"
        refuse(
            is_bad & ~parsed.is_ambiguous,
            f"is not a number; type a plain one, such as {3 if whole else -1234.5}, or {remedy}",
        )
        refuse(
            is_bad,
            "could be a decimal or have a thousands separator; save the table as xlsx, or as comma-separated "
            "text with decimal points and no thousands separators",
        )
        if required:
            refuse(np.isnan(values), f"is not a number; fill it in, or {leave_out}")
        if whole:
            refuse(np.abs(values - np.rint(values)) > 1e-9, "is not a whole number; correct it")
            refuse(np.abs(values) > 2**53, "is too large; correct it")
            values = np.rint(values)
        return values[column.codes]

    def whole_numbers(self, role: str) -> np.ndarray:
        """Integers that every trial has; `3.0` is 3."""
        leave_out = "leave the row out with --where"
        return self.numbers(role, required=True, whole=True, leave_out=leave_out).astype(np.int64)

    def flags(self, role: str) -> np.ndarray:
        """Yes or no. An empty cell, or no such column, is no."""
        if role not in self:
            return np.zeros(len(self), bool)
        self.require(role)
        column = self.columns[role]
        is_yes = column.matches(YES)
        is_unclear = ~is_yes & ~column.matches(NO) & ~column.is_empty()
        self.refuse(is_unclear, role, f"is neither 1 nor 0; correct it, or give --column {role}=none")
        return is_yes

    def frame(
        self, typed: Mapping[str, np.ndarray | Ids] | None = None, order: np.ndarray | None = None
    ) -> pd.DataFrame:
        """The rows in `order`, indexed by input position: the `typed` columns, then all the others."""
        order = np.arange(len(self)) if order is None else order
        columns = {
            name: values.take(order) if isinstance(values, Ids) else widened(values[order])
            for name, values in (typed or {}).items()
        }
        for name, column in self.columns.items():
            if name not in columns:
                columns[name] = column.carried(name, self.separator, order)
        frame = pd.DataFrame(columns, copy=False)
        frame.index = pd.Index(order if self.positions is None else self.positions[order])
        return frame


def counted(rows: np.ndarray, what: str) -> list[str]:
    """A note that counts some rows, unless there are none."""
    count = np.count_nonzero(rows)
    return [f"{what}: {count:,} of {len(rows):,} rows."] if count else []
