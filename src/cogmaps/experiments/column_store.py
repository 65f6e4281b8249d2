"""The trial columns that an experiment's models read, for observed runs and simulated ones."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaps.data.checked_trials import Trials
from cogmaps.data.headers import listing, name_key
from cogmaps.data.trial_columns import CONDITION_WITHOUT_ROLE, find_header, read_cells
from cogmaps.data.trials import roles_of
from cogmaps.errors import InputError
from cogmaps.models.trial_columns import NO_COLUMNS, Split, TrialColumn, TrialColumns

MOST_LEVELS = 8


class ColumnPlan(NamedTuple):
    """Where a design without data gets its columns.

    Attributes:
        levels: The values of each column that is drawn.
        own: The columns that the task fills by itself, if its template has them.
        roles: The task's roles that may be drawn too.
    """

    levels: Mapping[str, list[Any]]
    own: tuple[str, ...]
    roles: tuple[str, ...]


def _planned_levels(name: str, plan: ColumnPlan) -> pd.Series:
    for key, levels in plan.levels.items():
        if name_key(key) == name_key(name):
            numbers = pd.to_numeric(pd.Series(levels), errors="coerce").astype(float)
            return numbers if np.isfinite(numbers).all() else pd.Series(levels).astype(str)
    raise InputError(
        f"A planned design has no column {name!r}; give its values, as in --levels {name}=low,high, or "
        "take the design from a fit with --like."
    )


class ColumnStore:
    """
    Args:
        is_needed: The table's rows that must have no gap.
        stretch: Each row's stretch of learning.
        plan: For a design without data.

    Attributes:
        of_table: The columns declared so far, with a row for each of the table's.
        fitted: The store of the table that the models were fitted to, if that is another one.
        by_round: The columns that must not change within a round.
        splits: By column, the levels that models have a parameter for.
    """

    def __init__(
        self, trials: Trials, is_needed: np.ndarray, stretch: np.ndarray, plan: ColumnPlan | None
    ) -> None:
        self.trials, self.is_needed, self.of_table = trials, is_needed, NO_COLUMNS
        self._stretch, self._plan = stretch, plan
        self.fitted: ColumnStore | None = None
        self.by_round: set[str] = set()
        self.splits: dict[str, Split] = {}
        self._drawn: dict[str, np.ndarray] = {}

    def declare(self, name: str, *, may_mix: bool = False) -> TrialColumn:
        for column in self.of_table.columns:
            if column.name == name:
                return column
        plan = None if self._fills_itself(name) else self._plan
        if plan:
            header, given = self._planned_header(name, plan), _planned_levels(name, plan)
        else:
            header = find_header(self.trials, name)
            given = read_cells(self.trials, header, self.is_needed, self._stretch, may_mix=may_mix)
        labels = () if pd.api.types.is_numeric_dtype(given) else tuple(sorted(given.unique()))
        if self.fitted and (known := self.fitted.declare(name, may_mix=may_mix).labels) != labels:
            if not (labels and set(labels) <= set(known)):
                raise self._new_levels(name)
            labels = known
        cells = (pd.Index(labels).get_indexer(given) if labels else given.to_numpy()).astype(float)
        if plan:
            self._drawn[name], cells = cells, np.resize(cells, len(self.is_needed))
        column = TrialColumn(name, header, labels)
        self.of_table = TrialColumns(
            (*self.of_table.columns, column), np.column_stack([*self.of_table.cells.T, cells])
        )
        return column

    def _fills_itself(self, name: str) -> bool:
        return bool(self._plan and name_key(name) in self._plan.own and name_key(name) in self.trials.table)

    def _planned_header(self, name: str, plan: ColumnPlan) -> str:
        if name_key(name) == "condition":
            return CONDITION_WITHOUT_ROLE
        if name_key(name) in plan.roles:
            return name_key(name)
        if name_key(name) in map(name_key, roles_of(self.trials.task)):
            raise InputError(f"A planned design cannot give models the column {name}; use --like with a fit.")
        return name

    def _new_levels(self, name: str) -> InputError:
        return InputError(
            f"The column {name} has values that it lacked in the fit; leave them out with --where."
        )

    def example(self, name: str) -> float:
        """A cell as a class would get it: a whole number for text."""
        is_text, cell = self.declare(name).labels, self.of_table[name][self.is_needed.argmax()]
        return int(cell) if is_text else float(cell)

    def split(self, name: str) -> Split:
        """The column's levels, unless they cannot be those of a parameter."""
        labels = self.declare(name, may_mix=True).labels
        cells = np.unique(self._drawn.get(name, self.of_table[name]))
        if self.fitted:
            if not np.isin(cells, (known := self.fitted.split(name)).cells).all():
                raise self._new_levels(name)
            return known
        shown = tuple(labels[int(cell)] if labels else f"{cell:.15g}" for cell in cells)
        if not 2 <= len(cells) <= MOST_LEVELS:
            raise InputError(
                f"--split needs 2 to {MOST_LEVELS} levels, and {name} has {len(cells):,} "
                f"({listing(shown, 4)}). For a graded effect, let a class of your own read the column."
            )
        needed = pd.Series(self.of_table[name][self.is_needed])
        if (
            name not in self._drawn
            and needed.groupby(self.trials.run_of_row[self.is_needed]).nunique().max() < 2
        ):
            raise InputError(
                f"{name} never changes within a participant's run, so there is nothing to split; compare "
                "people with --hierarchical --group, or fit conditions apart with --column condition=NAME."
            )
        return Split(name, shown, tuple(cells.tolist()))

    def observed(self, rows: slice | np.ndarray) -> TrialColumns:
        return self.of_table.take(rows)

    def simulated(
        self,
        rows: np.ndarray,
        rng: np.random.Generator,
        rounds: np.ndarray | None = None,
        **own: np.ndarray,
    ) -> TrialColumns:
        """For trials that stand for these rows of the table. A planned design's levels come equally often.

        Args:
            rounds: Each trial's round, from 0.
            **own: The columns that the task fills by itself, where they are not the table's.
        """
        taken = self.of_table.take(rows)
        for place, (name, header, _) in enumerate(taken.columns):
            if name in self._drawn:
                units = rounds if name in self.by_round and rounds is not None else np.arange(len(rows))
                levels = np.resize(rng.permutation(self._drawn[name]), units.max() + 1)
                taken.cells[:, place] = rng.permutation(levels)[units]
            elif header in own:
                if name in self.splits and not np.isin(own[header], self.splits[name].cells).all():
                    raise InputError(
                        f"A parameter is split by {name}, and has values only for "
                        f"{listing(self.splits[name].labels)}; drop --rounds and --trials."
                    )
                taken.cells[:, place] = own[header]
        return taken
