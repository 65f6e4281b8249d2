"""What the text of cells means: numbers, ids, or nothing.

A column is held as its distinct texts and a code per row, so that each text is parsed once.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cogmaps.files import unprotect

NA_SPELLINGS = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "#na",
        "<na>",
        "nan",
        "null",
        "#null!",
        "none",
        ".",
        "-",
        "--",
        "–",
        "—",
    ]
)
NO_LEVEL = NA_SPELLINGS - {"none"}  # which is a level of a column such as medication
WHOLE_DECIMAL = re.compile(r"^(-?\d+)[.,]0+$")  # such as 2.0
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d?\d?[%s]\d\d\d$"
_LOCAL_SEPARATORS = (";", "\t")  # with these, a spreadsheet writes numbers as its country does
_UNSEEN = re.compile(
    r"\x1b\[[0-9;]*m|</?(b|i|u|em|strong)>|^\*\*(?=\w)|(?<=\w)\*\*$|\x00"
)  # emphasis, padding
_SPACES = re.compile(r"([\s\u200b-\u200f\u2060\ufeff]|&nbsp;)+")
_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_ID_CELL = r"^[+-]?(0\d|\d{16,}$)"  # as a number it would lose leading zeros or last digits


def natural_key(text: str) -> tuple[list[object], str]:
    """Sort `p2` before `p10`.

    >>> sorted(["p10", "p2", "7", "007"], key=natural_key)
    ['007', '7', 'p2', 'p10']
    """
    parts = re.split(r"([0-9]+)", text)
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else p for i, p in enumerate(parts)], text


def id_key(text: str) -> str:
    """What is left of an id without its letter case, width, spacing, emphasis and a final point.

    >>> id_key("Room  A."), id_key("1  12")
    ('rooma', '1 12')
    """
    words = _SPACES.sub(" ", _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold()))
    return re.sub(r"(?<!\d) | (?!\d)", "", words).rstrip(".")


def compact(values: np.ndarray) -> np.ndarray:
    """Integers if all the values are whole, else the floats themselves."""
    is_whole = np.all(values == np.rint(values)) and float(np.abs(values).max(initial=0)) <= 2**53
    return values.astype(np.int64) if is_whole else values


def widened(values: np.ndarray) -> np.ndarray:
    """Numbers that were kept small to save memory, as 64-bit ones."""
    return values.astype({"i": np.int64, "f": np.float64}.get(values.dtype.kind, values.dtype), copy=False)


def _numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return _numpy(pc.match_substring_regex(texts, pattern))


@dataclass(frozen=True)
class Ids:
    """Ids in natural order, and each row's position among them (-1 if it has none)."""

    labels: tuple[str, ...]
    codes: np.ndarray

    def among(self, labels: Iterable[str]) -> np.ndarray:
        """Each row's position among other labels, -1 if it is not there."""
        positions = {label: position for position, label in enumerate(labels)}
        return np.array([*(positions.get(label, -1) for label in self.labels), -1])[self.codes]

    def lookalikes(self, ignore_zeros: bool = False) -> Iterator[tuple[int, int]]:
        """Ids that differ only as `id_key` allows: the rarer one, then the usual one."""
        keys = [id_key(label) for label in self.labels]
        keys = [key.lstrip("0") for key in keys] if ignore_zeros else keys
        if len(set(keys)) == len(keys):
            return
        counts = np.bincount(self.codes[self.codes >= 0], minlength=len(keys))
        usual: dict[str, int] = {}
        for code in np.argsort(-counts, kind="stable").tolist():
            if usual.setdefault(keys[code], code) != code:
                yield code, usual[keys[code]]

    def take(self, rows: np.ndarray) -> pd.Series:
        codes = self.codes[rows]
        return pa.array(self.labels, pa.large_string()).take(pa.array(codes, mask=codes < 0)).to_pandas()


@dataclass(frozen=True)
class Numbers:
    """What each distinct text is worth: NaN if it is missing, bad (no number) or ambiguous (`1,234`)."""

    values: np.ndarray
    is_bad: np.ndarray
    is_ambiguous: np.ndarray


@dataclass(frozen=True)
class Column:
    texts: pa.Array
    codes: np.ndarray

    @classmethod
    def encode(cls, cells: pa.ChunkedArray, is_protected: bool) -> "Column":
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        distinct = encoded.chunks[-1].dictionary if len(cells) else pa.array([], pa.string())
        if pa.types.is_floating(distinct.type) and compact(_numpy(distinct.drop_null())).dtype.kind == "i":
            distinct = distinct.cast(pa.float64()).cast(pa.int64())  # or a long id would get an exponent
        texts = pc.utf8_trim_whitespace(distinct.cast(pa.string()).fill_null(""))
        if is_protected and pc.any(pc.starts_with(texts, "'")).as_py():
            texts = pa.array([unprotect(text).strip() for text in texts.to_pylist()])
        codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32()).to_numpy()
        return cls(texts, codes.astype(np.min_scalar_type(len(texts))))

    def keep(self, rows: np.ndarray) -> "Column":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column(self.texts.take(used), codes.astype(self.codes.dtype))

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def matches(self, pattern: str) -> np.ndarray:
        """Which rows match a regular expression."""
        return _matches(self.texts, pattern)[self.codes]

    def equals(self, text: str) -> np.ndarray:
        """Which rows hold this text; joining files leaves byte-order marks before some."""
        return _numpy(pc.equal(pc.utf8_trim(self.texts, '\ufeff"'), text))[self.codes]

    def is_empty(self) -> np.ndarray:
        """Which rows hold nothing, in any spelling."""
        return _numpy(self._is_na())[self.codes]

    def _is_na(self) -> pa.Array:
        return pc.is_in(pc.ascii_lower(self.texts), pa.array(sorted(NA_SPELLINGS)))

    def numbers(self, separator: str) -> Numbers:
        is_na = self._is_na()
        texts = pc.if_else(is_na, None, self.texts)
        is_ambiguous = np.zeros(len(texts), bool)
        try:
            values = _numpy(texts.cast(pa.float64()))
            is_plain = separator not in _LOCAL_SEPARATORS or not _matches(self.texts, _GROUPED % ".").any()
        except pa.ArrowInvalid:
            is_plain = False
        if not is_plain:
            texts = pc.replace_substring(texts.fill_null(""), "−", "-")
            is_ambiguous = _may_be_thousands(texts, separator)
            texts = pc.replace_substring(texts, ",", ".")
            is_number = _matches(texts, _NUMBER) & ~is_ambiguous
            values = _numpy(pc.if_else(is_number, texts, None).cast(pa.float64()))
        is_finite = np.isfinite(values)
        return Numbers(np.where(is_finite, values, np.nan), ~is_finite & ~_numpy(is_na), is_ambiguous)

    def truth_values(self) -> np.ndarray:
        """For each distinct text: 1 if it says true, 0 if false, else -1."""
        return _numpy(pc.index_in(pc.ascii_lower(self.texts), pa.array(["false", "true"])).fill_null(-1))

    def carried(self, name: str, separator: str, rows: np.ndarray) -> np.ndarray | pd.Series:
        """The cells of a column without a role: numbers or truth values if all are, otherwise text."""
        codes = self.codes[rows]
        # Where commas separate, a quoted "3,4" is likelier a pair than a decimal.
        as_text = _ID_CELL if separator in _LOCAL_SEPARATORS else f"{_ID_CELL}|,"
        if not _ID_NAME.search(name) and not _matches(self.texts, as_text).any():
            numbers = self.numbers(separator)
            if not numbers.is_bad.any():
                return compact(numbers.values)[codes]
            if (truth := self.truth_values()).min() >= 0:
                return (truth == 1)[codes]
        texts = pc.if_else(pc.equal(self.texts, ""), None, self.texts)
        return texts.cast(pa.large_string()).take(codes).to_pandas()


def _may_be_thousands(texts: pa.Array, separator: str) -> np.ndarray:
    """Which texts, such as `1,234`, the rest of their column does not show to be decimals."""
    has = {mark: _numpy(pc.match_substring(texts, mark)) for mark in ",."}
    is_mixed = has[","].any() and has["."].any()
    doubtful = np.zeros(len(texts), bool)
    for mark in ",." if is_mixed or separator in _LOCAL_SEPARATORS else ",":
        is_grouped = _matches(texts, _GROUPED % mark)
        has_fixed_decimals = (separator == ";" or mark == ".") and (has[mark] | _matches(texts, "^$")).all()
        if is_mixed or not ((has[mark] & ~is_grouped).any() or has_fixed_decimals):
            doubtful |= is_grouped
    return doubtful


def read_ids(
    columns: Sequence[Column], separator: str, absent: Collection[str], known: Collection[str]
) -> list[Ids]:
    """Ids as typed, numbered jointly. Texts in `absent` (in lower case) are no id, unless they are `known`.

    `3.0` is `3`, as programs write whole numbers in a column with gaps, unless ids such as `3.1` occur too.
    """
    texts = [[unicodedata.normalize("NFC", text) for text in column.texts.to_pylist()] for column in columns]
    decimal = re.compile(r"(-?\d+)[.,](\d+)" if separator in _LOCAL_SEPARATORS else r"(-?\d+)\.(\d+)")
    distinct = set().union(*texts)
    decimals = [found for found in map(decimal.fullmatch, distinct.union(known)) if found]
    is_padded = not any(found[2].strip("0") for found in decimals)
    spelling = {text: text for text in distinct} | {found[0]: found[1] for found in decimals if is_padded}
    spelling = {text: id_ for text, id_ in spelling.items() if id_ in known or id_.lower() not in absent}
    labels = tuple(sorted({spelling[text] for text in distinct if text in spelling}, key=natural_key))
    positions = {label: position for position, label in enumerate(labels)}
    return [
        Ids(
            labels,
            np.array([positions.get(spelling.get(text, ""), -1) for text in own], np.int32)[column.codes],
        )
        for own, column in zip(texts, columns, strict=True)
    ]
