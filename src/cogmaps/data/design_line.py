"""The line that says which design is in force, and where each part of it came from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaps.data.headers import listing
from cogmaps.data.options import TableOptions, flag

DESIGN_OPTIONS = (
    "grid",
    "origin",
    "options",
    "edges",
    "maze",
    "walls",
    "reward_range",
    "offered",
    "feedback",
)
_NAMED_IF_GIVEN = (
    "environments",
    "transitions",
    "transition_probability",
    "columns",
    "missed",
    "missing_reward",
    "trust_rewards",
    "deadline",
    "where",
)


def design_line(
    found: TableOptions, sources: Mapping[str, TableOptions], otherwise: str = "from the table"
) -> str:
    """
    >>> found = TableOptions(task="bandit", grid="8x8", origin=0, reward_range=(0, 100))
    >>> design_line(found, {"given": TableOptions(grid="8x8", reward_range=(0, 100))})
    'Design (bandit): --grid 8x8 --reward-range 0 100 (given); --origin 0 (from the table).'

    Args:
        found: The design as it was read.
        sources: The options that were set, by the words for their place; an earlier one wins.
        otherwise: The words for the rest.
    """
    flags: dict[str, list[str]] = {place: [] for place in (*sources, otherwise)}
    for name in (*DESIGN_OPTIONS, *_NAMED_IF_GIVEN):
        place = next((place for place, options in sources.items() if name in options.given()), otherwise)
        if place != otherwise:
            flags[place].append(_typed(name, getattr(sources[place], name)))
        elif name == "options" and isinstance(found.options, pd.DataFrame):
            flags[place].append(f"{len(found.options):,} options")
        elif name in DESIGN_OPTIONS and name in found.given():
            flags[place].append(_typed(name, getattr(found, name)))
    parts = [f"{' '.join(own)} ({place})" for place, own in flags.items() if own]
    return f"Design ({found.task}): {'; '.join(parts) or 'the defaults'}."


def _typed(name: str, value: Any) -> str:
    if name == "grid":
        text = "x".join(map(str, value))
    elif name == "reward_range":
        text = f"{value[0]:g} {value[1]:g}"
    elif name in ("offered", "feedback"):
        text = ",".join(value)
    elif name == "columns":
        text = " --column ".join(f"{role}={header}" for role, header in value.items())
    elif isinstance(value, pd.DataFrame):
        text = f"<{len(value):,} rows>"
    elif isinstance(value, dict):
        text = f"<{len(value):,} layout{'s' * (len(value) != 1)}>"
    elif isinstance(value, tuple):
        text = listing([item.name if isinstance(item, Path) else item for item in value])
    else:
        text = "" if value is True else value.name if isinstance(value, Path) else str(value)
    return f"{flag(name)} {text}".strip()
