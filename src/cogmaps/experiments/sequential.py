"""What two-step and maze experiments share."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cogmaps.errors import InputError
from cogmaps.experiments.base import Experiment
from cogmaps.models.model import ChoiceRows


class SequentialExperiment(Experiment):
    """Its runs hold only the table's rows that are played."""

    @cached_property
    def _index_of(self) -> dict[tuple[str, str], int]:
        return {key: index for index, key in enumerate(self.keys)}

    def on_table_rows(self, run: ChoiceRows, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Columns over the rows of an observed run, widened with NaN to all of its rows in the table."""
        is_played = self.is_played[self.rows(self._index_of[run.participant, run.condition])]
        wide = {name: np.full(len(is_played), np.nan) for name in columns}
        for name, values in columns.items():
            wide[name][is_played] = values
        return wide


def refuse_conventions(conventions: str | None) -> None:
    if conventions not in (None, "default"):
        raise InputError("--conventions applies to bandits only; drop it.")
