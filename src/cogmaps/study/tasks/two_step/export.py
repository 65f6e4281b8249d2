"""The two-step task's tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cogmaps.data.options import TableOptions
from cogmaps.study.checked import Record
from cogmaps.study.tables import Played, TaskTables, frame, response_ms
from cogmaps.study.tasks.two_step.rules import TwoStep

_COLUMNS = "participant condition trial choice1 state choice2 reward left1 left2 rt1 rt2 p00 p01 p10 p11"

MEANINGS = {
    "round": "0 in the practice, and 1 in the game.",
    "choice1": "The boat chosen, 0 or 1. Boat k commonly sails to island k. Empty if time ran out.",
    "state": "The island reached, 0 or 1.",
    "choice2": "The shell chosen on that island, 0 or 1. Empty if time ran out.",
    "reward": "1 for a pearl, else 0.",
    "left1": "The boat that was on the left.",
    "left2": "The shell that was on the left.",
    "rt1": "Seconds from the boats' appearance to the choice; empty after a reload.",
    "rt2": "Seconds from the shells' appearance to the choice; empty after a reload.",
} | {
    f"p{island}{shell}": f"The chance of a pearl in shell {shell} of island {island}."
    for island, shell in np.ndindex(2, 2)
}


def design(rules: TwoStep) -> TableOptions:
    own = rules.config.design
    return TableOptions(
        task="two-step", transitions="same", transition_probability=own.common, deadline=own.deadline
    )


def tables(rules: TwoStep, played: Sequence[Played], participants: pd.DataFrame) -> TaskTables:
    practice, game = (
        frame([row for part in played for row in _trials(part) if row["round"] == number], _COLUMNS)
        for number in (0, 1)
    )
    return TaskTables(game, practice, participants, design(rules))


def _trials(part: Played) -> Iterator[Record]:
    seconds = {(row["round"], row["trial"]): row for row in part.rows("shells")}
    for first in part.rows("boats"):
        row = first | _stage(first, 1) | {"state": first.get("island")}
        row |= {f"p{island}{shell}": first["chances"][island][shell] for island, shell in np.ndindex(2, 2)}
        if second := seconds.get((first["round"], first["trial"])):
            row |= _stage(second, 2) | {"reward": second.get("reward")}
        yield row


def _stage(screen: Record, number: int) -> Record:
    time = None if screen["choice"] is None else response_ms(screen)
    values = {"choice": screen["choice"], "left": screen["left"], "rt": None if time is None else time / 1000}
    return {f"{name}{number}": value for name, value in values.items()}
