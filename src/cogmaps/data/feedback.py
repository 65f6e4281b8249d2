"""What the options that were not chosen paid, where a table says that people were shown it."""

from dataclasses import dataclass, field

import numpy as np

from cogmaps.data.offers import listed_columns
from cogmaps.data.options import BY_ROUND, TableOptions
from cogmaps.data.raw_table import Table
from cogmaps.data.rewards import check_rewards
from cogmaps.errors import InputError

ROLE = "unchosen_reward"


@dataclass(frozen=True)
class Feedback:
    """
    Attributes:
        unchosen: `(n_rows, n_places)`, the reward shown for each unchosen option on offer; else NaN.
        typed: The clean columns that it came from.
    """

    unchosen: np.ndarray
    typed: dict[str, np.ndarray] = field(default_factory=dict)


def has_feedback(table: Table, options: TableOptions) -> bool:
    return bool(options.feedback) or ROLE in table


def read_feedback(
    table: Table, options: TableOptions, offered: np.ndarray, choice: np.ndarray, rewards: np.ndarray
) -> Feedback:
    """`offered` is `(n_rows, n_places)`, with -1 for an empty place."""
    if not has_feedback(table, options):
        return Feedback(np.zeros((len(table), 0)))
    names = listed_columns(table, tuple(options.feedback), "--feedback") or (ROLE,)
    has_choice = choice >= 0
    typed = {name: table.numbers(name, missing=options.missing_reward, where=has_choice) for name in names}
    shown = np.column_stack(list(typed.values()))
    is_unchosen = (offered >= 0) & (offered != choice[:, None]) & has_choice[:, None]
    if options.feedback:
        _check_columns(table, options, names, offered.shape[1])
        for name, cells, option in zip(names, shown.T, offered.T, strict=True):
            table.refuse(
                has_choice
                & (option == choice)
                & (np.abs(cells - rewards) > 1e-6 * np.ptp(options.reward_range)),
                name,
                "is the chosen option's, but differs from the reward; check the order of --feedback",
            )
    else:
        table.refuse(
            (is_unchosen.sum(axis=1) > 1) & ~np.isnan(typed[ROLE]),
            ROLE,
            "could be that of several options on offer; name a column for each with --feedback, or give "
            f"--column {ROLE}=none",
        )
    for name, cells in typed.items():
        if not options.trust_rewards and not np.isnan(cells[has_choice]).all():
            check_rewards(table, np.where(has_choice, cells, np.nan), options.reward_range, name)
    return Feedback(np.where(is_unchosen, shown, np.nan), typed)


def _check_columns(table: Table, options: TableOptions, names: tuple[str, ...], n_places: int) -> None:
    if ROLE in table:
        raise InputError(f"--feedback and the column {table.headers[ROLE]!r} say the same; keep one.")
    if options.offered == BY_ROUND:
        raise InputError(
            f"--offered round puts the options in no order for --feedback to follow; use the role {ROLE}, or "
            "name the columns of the options on offer."
        )
    if len(names) != n_places:
        raise InputError(
            f"--feedback takes one column for each of the {n_places:,} options on offer, in their order, "
            f"but names {len(names):,}."
        )
