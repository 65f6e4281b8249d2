"""What a trial table cannot say about itself."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from math import isfinite, prod
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaps.data import limits
from cogmaps.errors import InputError, unknown_name

TASKS = ("bandit", "two-step", "maze")
TRANSITIONS = ("same", "swapped", "majority")
WALLS = ("offered", "excluded")
CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==|=|<|>)\s*(.*)", re.DOTALL)
SPACE_OPTIONS = ("grid", "options", "edges")
FILE_OPTIONS = ("options", "edges", "environments")  # each is a file or a DataFrame
ATTRS_KEY = "cogmaps"
BY_ROUND = ("round",)  # as `offered`


def flag(name: str) -> str:
    """The command-line flag of an option."""
    return "--column" if name == "columns" else "--" + name.replace("_", "-")


@dataclass(frozen=True, eq=False)
class TableOptions:
    """How to read a trial table. Each field is a command-line flag; `None` means not given.

    >>> TableOptions(grid="8x8", reward_range=[0, 100])
    TableOptions(grid=(8, 8), reward_range=(0.0, 100.0))

    Attributes:
        task: `bandit` (the default), `two-step` or `maze`.
        grid: `"8x8"`, `(8, 8)`, or `30` for a line. Held as a tuple.
        options: A file or DataFrame of `choice` and numeric features.
        edges: A file or DataFrame of `source`, `target` and optionally `graph` and `weight`.
        origin: Whether coordinates count from 0 or 1.
        reward_range: The nominal lowest and highest reward.
        environments: A file or DataFrame of `environment`, the option and `mean_reward`, and perhaps `trial`.
        offered: The columns that each hold an option on offer, or one that lists them, or `round` for those
            that anyone chose in the round. In a planned design, how many are on offer.
        feedback: For each option on offer, the column of the reward that was shown for it, chosen or not.
        columns: The user's header for a role; `none` leaves the role unfilled.
        missed: Codes for a missed response in the columns of choices, such as 0 or `timeout`.
        missing_reward: Codes for an unknown reward, such as 999.
        trust_rewards: Accept a bandit's rewards however badly they fit `reward_range`.
        transitions: In the two-step task, whether the lower first choice commonly leads to the lower state
            (`same`), to the higher (`swapped`), or to the one it mostly led to for that person (`majority`).
        maze: Layouts: a file, a folder or list of files named by the ids in the `maze` column, a `Maze`, or a
            dict of them by id.
        walls: Whether moves into walls were `offered` or `excluded`; by default, whether any step made one.
        deadline: The seconds allowed for a response, which models of response times take into account.
        transition_probability: The two-step task's chance of a common transition.
        where: Conditions that every row to keep meets, such as `"phase=main"` or `"round>1"`.
    """

    task: str | None = None
    grid: Any = None
    options: str | Path | pd.DataFrame | None = None
    edges: str | Path | pd.DataFrame | None = None
    origin: int | None = None
    reward_range: Any = None
    environments: str | Path | pd.DataFrame | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    missed: Sequence[Any] = ()
    missing_reward: Sequence[Any] = ()
    trust_rewards: bool | None = None
    transitions: str | None = None
    maze: Any = None
    walls: str | None = None
    where: Sequence[str] = ()
    deadline: float | None = None
    offered: Any = ()
    feedback: Any = ()
    transition_probability: float | None = None

    def __post_init__(self) -> None:
        for option in fields(self):
            name, value = option.name, getattr(self, option.name)
            if value is not None or option.default is not None:  # a list that is not given becomes empty
                object.__setattr__(self, name, _PARSERS.get(name, _file)(name, value))
        spaces = [flag(name) for name in SPACE_OPTIONS if getattr(self, name) is not None]
        if len(spaces) > 1:
            raise InputError(f"{' and '.join(spaces)} each say what the options are; keep one.")

    @property
    def has_space(self) -> bool:
        """Whether they say what a bandit's options are."""
        return any(getattr(self, name) is not None for name in SPACE_OPTIONS)

    def given(self) -> dict[str, Any]:
        """The options that are set."""
        values = {name: getattr(self, name) for name in OPTION_NAMES}
        return {
            name: value
            for name, value in values.items()
            if (len(value) > 0 if isinstance(value, tuple | dict) else value is not None)
        }

    def over(self, defaults: "TableOptions") -> "TableOptions":
        """These options, with `defaults` filling in those that are not set."""
        mine, theirs = self.given(), defaults.given()
        if self.task not in (None, defaults.task or self.task):
            return self
        is_same_grid = self.grid is not None and self.grid == defaults.grid
        if self.has_space and defaults.has_space and not is_same_grid:
            # What belongs to the other space goes with it.
            gone = (*SPACE_OPTIONS, "environments", *(["origin"] if self.grid is None else []))
            theirs = {name: value for name, value in theirs.items() if name not in gone}
        return replace(TableOptions(**theirs | mine), columns={**defaults.columns, **self.columns})

    def to_json(self) -> str:
        def plain(value: object) -> object:
            if isinstance(value, pd.DataFrame):
                return {str(name): column.tolist() for name, column in value.items()}
            if is_dataclass(value):
                from cogmaps.data.maze_layouts import to_plain

                return to_plain(value)  # type: ignore[arg-type]
            return None if value is pd.NA else str(value)

        return json.dumps(self.given(), default=plain)

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Store the options in `frame.attrs`, where they act as its sidecar, and give the frame back.

        They are stored as JSON text, which pandas can copy, compare and write to Parquet.
        """
        frame.attrs[ATTRS_KEY] = self.to_json()
        return frame

    @classmethod
    def attached_to(cls, frame: pd.DataFrame) -> "TableOptions":
        """The options in `frame.attrs`: what `attach` stored, a dict of options, or a `TableOptions`."""
        stored = frame.attrs.get(ATTRS_KEY, {})
        if isinstance(stored, str):
            stored = {
                name: pd.DataFrame(value) if name in FILE_OPTIONS and isinstance(value, dict) else value
                for name, value in json.loads(stored).items()
            }
            if isinstance(stored.get("maze"), dict):
                from cogmaps.data.maze_layouts import from_plain

                stored["maze"] = from_plain(stored["maze"])
        return stored if isinstance(stored, cls) else cls(**stored)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableOptions) and (self is other or self.to_json() == other.to_json())

    def __deepcopy__(self, memo: object) -> "TableOptions":
        return self  # pandas deep-copies attrs in nearly every operation

    def __repr__(self) -> str:
        shown = []
        for name, value in self.given().items():
            is_long = isinstance(value, pd.DataFrame) or (name == "maze" and isinstance(value, dict))
            shown.append(f"{name}=<{len(value)} entries>" if is_long else f"{name}={value!r}")
        return f"TableOptions({', '.join(shown)})"


OPTION_NAMES = tuple(option.name for option in fields(TableOptions))


def _items(value: Any) -> list[Any]:
    return list(value) if pd.api.types.is_list_like(value) else [value]


def _word(name: str, value: Any) -> str:
    known = {"task": TASKS, "transitions": TRANSITIONS, "walls": WALLS}[name]
    word = re.sub(r"[\s_]", "-", str(value).strip().lower())
    if word not in known:
        raise unknown_name(flag(name), str(value), known)
    return word


def _grid(name: str, value: Any) -> tuple[int, ...]:
    text = "x".join(map(str, _items(value)))
    found = re.fullmatch(r"\s*([1-9]\d{0,11})(?:\s*[xX×*,]\s*([1-9]\d{0,11}))?\s*", text)
    shape = tuple(int(size) for size in found.groups() if size) if found else ()
    if prod(shape) < 2:
        raise InputError(f"--grid takes WIDTHxHEIGHT, such as 8x8, or the length of a line, not {value!r}.")
    limits.check_limit(f"--grid {text}", prod(shape), limits.MAX_OPTIONS, "options", "check its size")
    return shape


def _origin(name: str, value: Any) -> int:
    if str(value).strip() not in ("0", "1", "0.0", "1.0"):
        raise InputError(f"--origin takes 0 or 1, not {value!r}.")
    return int(float(value))


def _reward_range(name: str, value: Any) -> tuple[float, float]:
    try:
        low, high = map(float, value.split() if isinstance(value, str) else value)
    except (TypeError, ValueError):
        low = high = 0.0
    if not (low < high and isfinite(high - low)):
        raise InputError(f"--reward-range takes a lower and a higher number, such as 0 100, not {value!r}.")
    return low, high


def _columns(name: str, value: Any) -> dict[str, str]:
    items = (
        value.items() if isinstance(value, Mapping) else (str(i).split("=", 1) for i in _items(value or ()))
    )
    columns = {}
    for role, *header in items:
        if not header or not str(header[0]).strip():
            raise InputError(f"--column takes ROLE=NAME, such as choice=node, not {role!r}.")
        columns[re.sub(r"[\s-]", "_", str(role).strip().lower())] = str(header[0]).strip()
    return columns


def _codes(name: str, value: Any) -> tuple[str, ...]:
    return () if value is None else tuple(str(code).strip().removesuffix(".0") for code in _items(value))


def _headers(name: str, value: Any) -> tuple[str, ...]:
    items = () if value is None else value.split(",") if isinstance(value, str) else _items(value)
    headers = tuple(str(item).strip() for item in items)
    if not all(headers) or isinstance(value, bool):
        raise InputError(f"{flag(name)} takes the names of columns, such as left,right, not {value!r}.")
    return BY_ROUND if name == "offered" and tuple(map(str.lower, headers)) == BY_ROUND else headers


def _conditions(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{header}={','.join(map(str, _items(kept)))}" for header, kept in value.items()]
    conditions = () if value is None else tuple(str(item).strip() for item in _items(value))
    for condition in conditions:
        found = CONDITION.fullmatch(condition)
        if not found or (found[2][0] in "<>" and not re.fullmatch(r"-?\d*\.?\d+", found[3])):
            raise InputError(
                f"--where takes COLUMN=VALUE, COLUMN!=VALUE or COLUMN>NUMBER, not {condition!r}."
            )
    return conditions


def _seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 120:
        raise InputError(f"{flag(name)} takes seconds, above 0 and up to 120, such as 2, not {value!r}.")
    return float(value)


def _chance(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0.5 <= value <= 1:
        raise InputError(f"{flag(name)} takes a number from 0.5 to 1, such as 0.8, not {value!r}.")
    return float(value)


def _switch(name: str, value: Any) -> bool | None:
    if value not in (True, False):
        raise InputError(f"{name} takes true or false, not {value!r}.")
    return bool(value) or None  # a switch that is off is not given


def _file(name: str, value: Any) -> Path | pd.DataFrame:
    if isinstance(value, pd.DataFrame) and name in FILE_OPTIONS:
        return value
    if not isinstance(value, str | Path) or not str(value).strip():
        raise InputError(f"{flag(name)} takes the name of a file, not {value!r:.40}.")
    return Path(value)


def _layouts(name: str, value: Any) -> dict[str, Any] | tuple[Path | pd.DataFrame, ...]:
    from cogmaps.tasks.maze import Maze

    value = {"": value} if isinstance(value, Maze) else value
    if isinstance(value, Mapping) and all(isinstance(layout, Maze) for layout in value.values()):
        return {str(id_): layout for id_, layout in value.items()}
    return tuple(_file(name, path) for path in (value if isinstance(value, list | tuple) else [value]))


_PARSERS: dict[str, Any] = {
    "task": _word,
    "grid": _grid,
    "origin": _origin,
    "reward_range": _reward_range,
    "columns": _columns,
    "missed": _codes,
    "missing_reward": _codes,
    "trust_rewards": _switch,
    "deadline": _seconds,
    "transitions": _word,
    "transition_probability": _chance,
    "maze": _layouts,
    "walls": _word,
    "where": _conditions,
    "offered": _headers,
    "feedback": _headers,
}
