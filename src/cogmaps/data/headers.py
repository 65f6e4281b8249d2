"""Finding a table's header, and the column that plays each role."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from cogmaps.errors import InputError
from cogmaps.files import unprotect

NO_COLUMN = "none"


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a name without its letter case, spaces and word separators.

    >>> name_key(" Start X"), name_key("start_x")
    ('startx', 'startx')
    """
    return re.sub(r'[\s_.\-"\ufeff]', "", unicodedata.normalize("NFKC", name).casefold())


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, numbered if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def listing(items: Sequence[object], most: int = 12) -> str:
    """The first few items, for a message."""
    return ", ".join(str(item)[:40] for item in items[:most]) + (", ..." if len(items) > most else "")


def its_columns(headers: Iterable[str]) -> str:
    """The sentence that ends a message on a missing column."""
    return f"Its columns are: {listing([header for header in headers if header], 30)}."


def columns_called(headers: Mapping[str, str], wanted: str) -> list[str]:
    """The columns with this header, exactly or else nearly, or failing that with this role.

    `headers` has the header that the user typed for each column's name.
    """
    return (
        [name for name, header in headers.items() if header == wanted]
        or [name for name, header in headers.items() if name_key(header) == name_key(wanted)]
        or [name for name in headers if name_key(name) == name_key(wanted)]
    )


def one_column(headers: Mapping[str, str], wanted: str, source: str, flag: str) -> str:
    """The one of `columns_called` that an option names."""
    found = columns_called(headers, wanted)
    if len(found) > 1:
        raise InputError(f"{source} has more than one column {wanted!r}, which {flag} names; rename one.")
    if not found:
        raise InputError(
            f"{source} has no column {wanted!r}, which {flag} names. {its_columns(headers.values())}"
        )
    return found[0]


@dataclass(frozen=True)
class Roles:
    """The columns that a reader looks for.

    Attributes:
        names: Their standard names.
        columns: The user's own header for a role, or `none` to leave the role unfilled.
        aliases: A header that serves when the standard one is absent.
        strict: Whether a header in `columns` has to exist.
    """

    names: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    strict: bool = True

    @cached_property
    def _keys(self) -> set[str]:
        return {name_key(name) for name in (*self.names, *self.columns.values(), *self.aliases.values())}

    def fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header: by its known names, or failing that by its filled cells."""
        known = len(self._keys.intersection(name_key(cell[:100]) for cell in cells))
        return known, 0 if known else sum(bool(cell.strip()) for cell in cells)

    def rename(self, header: Sequence[str], source: str) -> list[str]:
        """A distinct name for each column: its role if it has one, else its own (empty if it has none)."""
        header = [unprotect(name.strip()) for name in header]
        roles: dict[int, str] = {}
        unfilled = set()
        for role in (role for role in self.names if role in self.columns):
            wanted = self.columns[role]
            position = _position(wanted, header, roles, source)
            if position is not None:
                roles[position] = role
            elif self.strict and wanted.lower() == NO_COLUMN:
                unfilled.add(role)
            elif self.strict:
                others = [role for at, role in roles.items() if name_key(header[at]) == name_key(wanted)]
                raise InputError(
                    f"--column gives {wanted!r} to both {others[0]} and {role}; copy the column to use it "
                    "twice."
                    if others
                    else f"{source} has no column {wanted!r}, which --column {role}={wanted} names. "
                    f"{its_columns(header)}"
                )
        for role, wanted in (*((role, role) for role in self.names), *self.aliases.items()):
            if role not in unfilled and role not in roles.values():
                position = _position(wanted, header, roles, source)
                if position is not None:
                    roles[position] = role

        names: list[str] = []
        taken = {*self.names}
        for position, name in enumerate(header):
            if position in roles:
                name = roles[position]
            elif name:
                # A column that lost its role must not take it back when the clean table is read again.
                is_displaced = name in self.names or name_key(name) in map(name_key, unfilled)
                name = free_name(f"{name}_unused" if is_displaced else name, taken)
                taken.add(name)
            names.append(name)
        return names


def _position(wanted: str, header: Sequence[str], used: Container[int], source: str) -> int | None:
    """The column called `wanted`. An exact spelling wins, as `x` does over the `X` that R adds."""
    near = [at for at, name in enumerate(header) if at not in used and name_key(name) == name_key(wanted)]
    found = [at for at in near if header[at] == wanted] or near
    if len(found) > 1:
        raise InputError(
            f"{source} has {wanted!r} twice, as columns {found[0] + 1} and {found[1] + 1}; rename one of "
            "them."
        )
    return found[0] if found else None
