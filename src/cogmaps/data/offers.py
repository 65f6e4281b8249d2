"""`--offered`: the options that could be chosen in each trial of a bandit."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from cogmaps.data import limits
from cogmaps.data.cells import Column, Ids, natural_key
from cogmaps.data.headers import free_name, listing
from cogmaps.data.options import BY_ROUND, TableOptions
from cogmaps.data.raw_table import Table
from cogmaps.errors import InputError

_BRACKETS = re.compile(r"^(?:c?\(|\[|\{)(.*)[)\]}]$", re.DOTALL)
_SEPARATORS = (r"[,;|]", r"\s+", "/")  # the first that a column has is its own


@dataclass(frozen=True)
class Offers:
    """A table in which the columns `names` each hold one option on offer."""

    table: Table
    names: tuple[str, ...] = ()


def offer_names(count: int) -> tuple[str, ...]:
    return tuple(f"offered_{place}" for place in range(1, count + 1))


def listed_columns(table: Table, headers: tuple[str, ...], flag: str) -> tuple[str, ...]:
    """The table's names for the columns that an option lists."""
    found: list[str] = []
    for header in headers:
        name = table.column_called(header, flag)
        if name in table.roles or name in found:
            taken = f"is the {name}" if name in table.roles else "it names already"
            raise InputError(f"{flag} names the column {header!r}, which {taken}; name another.")
        table.require(name)
        found.append(name)
    return tuple(found)


def find_offers(table: Table, options: TableOptions, rounds: list[np.ndarray]) -> Offers:
    """Bring each form of `--offered` into the form of one column for each option on offer.

    Args:
        rounds: Codes that together tell the rounds apart, and that mean the same for everyone.
    """
    if not options.offered:
        return Offers(table)
    if options.grid is not None:
        raise InputError(
            "--offered needs options with ids; list them with --options FILE in place of --grid."
        )
    (choice,) = table.optional_ids("choice", missing=options.missed, any_spelling=True)
    if options.offered == BY_ROUND:
        return _spread(table, *_chosen_in_round(choice, rounds), table.headers["choice"])
    names = listed_columns(table, tuple(options.offered), "--offered")
    if len(names) > 1:
        return Offers(table, names)
    column = table.columns[names[0]]
    return _spread(table, _listed(column.texts.to_pylist(), choice), column.codes, table.headers[names[0]])


def _chosen_in_round(choice: Ids, rounds: list[np.ndarray]) -> tuple[list[list[str]], np.ndarray]:
    """Each round's options, and each row's round."""
    round_of = pd.Series(choice.codes).groupby(rounds).ngroup().to_numpy()
    lists: list[list[str]] = [[] for _ in range(round_of.max() + 1)]
    for pair in np.unique((round_of * len(choice.labels) + choice.codes)[choice.codes >= 0]).tolist():
        lists[pair // len(choice.labels)].append(choice.labels[pair % len(choice.labels)])
    return [sorted(each, key=natural_key) for each in lists], round_of


def _listed(texts: list[str], choice: Ids) -> list[list[str]]:
    """The ids in cells such as `a, b`, `["a", "b"]`, `c(1, 2)`, `1 2`, `a/b` or `AB`."""
    inner = [found[1].strip() if (found := _BRACKETS.match(text)) else text for text in texts]
    separator = next((each for each in _SEPARATORS if any(re.search(each, text) for text in inner)), None)
    if separator is None:
        is_lettered = all(len(label) == 1 for label in choice.labels)
        return [list(text) if is_lettered and text.upper() != "NA" else [text] for text in inner]
    return [[item.strip().strip("'\"").strip() for item in re.split(separator, text)] for text in inner]


def _spread(table: Table, lists: list[list[str]], list_of_row: np.ndarray, header: str) -> Offers:
    """With a new column for each place in the lists, which messages call by `header`."""
    most = max(2, *map(len, lists))
    limits.check_limit(
        f"A trial of {table.name}", most, limits.MAX_OFFERED, "options on offer", "check --offered"
    )
    columns = {
        free_name(name, table.columns): Column(
            pa.array([each[place] if place < len(each) else "" for each in lists], pa.string()), list_of_row
        )
        for place, name in enumerate(offer_names(most))
    }
    headers = table.headers | dict.fromkeys(columns, header)
    return Offers(replace(table, columns=table.columns | columns, headers=headers), tuple(columns))


def checked_offers(offers: Offers, offered: np.ndarray, choice: np.ndarray) -> np.ndarray:
    """`offered`, `(n_rows, n_places)`, with each option once in a row, unless one lacks its choice."""
    table = offers.table
    is_absent = (choice >= 0) & (offered != choice[:, None]).all(axis=1)
    if offers.names and is_absent.any():
        row = int(is_absent.argmax())
        shown = listing([text for name in offers.names if (text := table.columns[name].text(row))], 6)
        table.refuse(
            is_absent,
            "choice",
            f"is not among the options on offer ({shown or 'none'}); give the chosen option's id and not "
            "its side, or give it to --missed if it marks a missed trial",
        )
    once = offered.copy()
    for place in range(1, offered.shape[1]):
        once[(offered[:, :place] == offered[:, place, None]).any(axis=1), place] = -1
    return once
