"""Prolific's bonus file. The database does not know what was paid, so the earlier files are the record."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cogmaps.data.text import read_utf8
from cogmaps.errors import InputError

# As it was printed, or as a spreadsheet saves it again.
_LINE = re.compile(r'"?([\w-]+)"?\s*[,;\t]\s*"?(\d+(?:[.,]\d{1,2})?)"?')


class _Payment(NamedTuple):
    place: str
    who: str
    cents: int


def bonus_file(everyone: pd.DataFrame, part: int | None, paid: Sequence[Path]) -> tuple[list[str], list[str]]:
    """The `id,amount` lines of what is still owed, and notes for the researcher.

    Args:
        part: Only what this part earned. By default it is the total, of those who finished all parts.
        paid: Earlier bonus files.
    """
    amounts = everyone.set_index("prolific_id").filter(regex=f"^bonus_{part or '.'}$")
    if amounts.columns.empty:
        raise InputError(f"This study has no part {part}; leave out --part.")
    totals = amounts[amounts.index.notna()].sum(axis=1, skipna=False).fillna(0)
    earned = {str(who): round(100 * total) for who, total in totals.items()}
    payments = [each for path in dict.fromkeys(path.resolve() for path in paid) for each in _payments(path)]
    known, owed = [payment for payment in payments if payment.who in earned], dict(earned)
    for place, who, cents in known:
        if part and cents != earned[who]:
            raise InputError(
                f"{place}: {cents / 100:.2f} is not the bonus of {who} for part {part}; give --paid only "
                "that part's files, or leave out --part."
            )
        owed[who] -= cents
    lines = [f"{who},{cents / 100:.2f}" for who, cents in owed.items() if cents > 0]

    notes = [f"Earlier payments taken off: {len(known)}."] if paid else []
    if strangers := [payment for payment in payments if payment.who not in earned]:
        notes.append(
            f"Payments to ids that this study lacks: {len(strangers)}, first {strangers[0].who} "
            f"({strangers[0].place}). Unless they withdrew, correct those ids before you pay."
        )
    if lines:
        notes.append(
            "This lists people whether or not you have paid them. " * (not paid)
            + "Keep these lines in a file, and give it to --paid next time, so that no one is paid twice."
        )
    return lines, notes


def _payments(path: Path) -> Iterator[_Payment]:
    if not path.is_file():
        raise InputError(f"{path} does not exist; give --paid a file that cogmaps study bonuses printed.")
    lines = [line.strip().rstrip(",;") for line in read_utf8(path).decode().splitlines()]
    if not any(lines):  # as when the shell has just emptied it, to take this command's output
        raise InputError(f"{path} is empty; if it was meant to be, leave it out of --paid.")
    for number, line in enumerate(lines, 1):
        place = f"{path.name}, line {number}"
        if found := _LINE.fullmatch(line):
            yield _Payment(place, found[1], round(100 * float(found[2].replace(",", "."))))
        elif line:
            raise InputError(
                f"{place}: {line!r:.60} is not an id and an amount, such as 5f3a,1.25; correct it."
            )
