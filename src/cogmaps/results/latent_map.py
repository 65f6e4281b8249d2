"""What a neural agent's latent state holds of its maze, and the files that say so."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.files import write_csv

PARTS = {"state": "MuZero's state", "code": "the code z", "memory": "the memory h"}


@dataclass(frozen=True, eq=False, repr=False)
class LatentMap:
    """What `latent_map` found. A part is MuZero's `state`, or a World Model's `code` or `memory`.

    Attributes:
        scores: A row for each `part`, `measure` and `steps_imagined`, with the value for the `trained` agent,
            for `untrained` networks (their mean, `untrained_low` and `untrained_high`) and for the
            `observation`. NaN means undefined, as when all distances are equal.
        distances: A row for each pair of places, `first` and `second`. It has the maze's `path`,
            `straight_line`, `goal` and `successor`, and the Euclidean distance in the `observation`, in each
            part, and in each part of one untrained network, such as `state_untrained`.
        places: The places' labels, which are "row,column" from 0 in a drawing.
        positions: Their x and y, `(n_places, 2)`; None for a graph without positions.
        patterns: Each place's mean activity, `(n_places, n_units)`, under the same names as in `distances`.
    """

    scores: pd.DataFrame
    distances: pd.DataFrame
    places: tuple[str, ...]
    positions: np.ndarray | None
    patterns: dict[str, np.ndarray]

    @property
    def parts(self) -> list[str]:
        return self.scores["part"].unique().tolist()

    def write_into(self, folder: Path) -> None:
        write_csv(self.scores, folder / "latent_scores.csv")
        write_csv(self.distances, folder / "latent_distances.csv")

    def __repr__(self) -> str:
        return "\n".join(self._sentence(part) for part in self.parts)

    def _sentence(self, part: str) -> str:
        own = self.scores[self.scores["part"] == part].dropna(subset="trained")
        last = {row.measure: row for row in own.itertuples()}
        decoded = last["place_accuracy"]
        sentence = (
            f"From {PARTS[part]}, the place {imagined(decoded.steps_imagined)} is decoded "
            f"{decoded.trained:.0%} of the time, {_against_untrained(decoded, '.0%')}; "
            f"the last observation gives {decoded.observation:.0%}."
        )
        if decoded.trained <= decoded.untrained_high and (row := last.get("place_accuracy_refitted")):
            sentence += f" A decoder fitted to imagined states gets {row.trained:.0%}, "
            sentence += f"{_against_untrained(row, '.0%')}."
        if row := last.get("rho_path_given_line"):
            sentence += " With the straight line held fixed, its distances correlate with path length"
        elif row := last.get("rho_path"):
            sentence += " Its distances correlate with path length"
        else:
            return sentence
        return f"{sentence} at {row.trained:z.2f}, {_against_untrained(row, 'z.2f')}."


def imagined(steps: int) -> str:
    return f"after {steps} imagined step{'s' * (steps > 1)}" if steps else "as it is seen"


def _against_untrained(row: Any, form: str) -> str:
    trained, low, high = (
        format(value, form) for value in (row.trained, row.untrained_low, row.untrained_high)
    )
    is_within = row.untrained_low <= row.trained <= row.untrained_high or trained in (low, high)
    side = "within" if is_within else "above" if row.trained > row.untrained_high else "below"
    span = low if low == high else f"{low} to {high}"
    return f"{side} the range of untrained networks ({span})"
