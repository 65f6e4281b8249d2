"""Reading a trial table of any task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from cogmaps.data import bandit, maze_table, two_step
from cogmaps.data.checked_trials import Trials
from cogmaps.data.design_line import design_line
from cogmaps.data.headers import its_columns, name_key
from cogmaps.data.options import TableOptions, flag
from cogmaps.data.raw_table import Table
from cogmaps.data.response_times import time_roles
from cogmaps.data.row_selection import keep_trials, keep_where
from cogmaps.data.sidecars import read_sidecar
from cogmaps.data.table_reader import Source, read_table
from cogmaps.errors import InputError, unknown_name


@dataclass(frozen=True)
class _Task:
    """
    Attributes:
        options: Those it takes, beyond `_SHARED_OPTIONS`.
        times: The roles that say when a trial came, and `responses` those that say what was chosen.
        telltale: A column that only this task's tables have.
        side_roles: Columns of its other files, which `--column` may name too.
        named_roles: Those that a column has only if `--column` says so, whatever its header.
    """

    read: Callable[[Table, TableOptions], Trials]
    roles: tuple[str, ...]
    options: tuple[str, ...]
    times: tuple[str, ...]
    responses: tuple[str, ...]
    telltale: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)
    side_roles: tuple[str, ...] = ()
    named_roles: tuple[str, ...] = ()


_SHARED_OPTIONS = ("task", "columns", "missed", "where")
_CODING_OPTIONS = (
    "columns",
    "missed",
    "missing_reward",
    "transitions",
    "reward_range",
    "where",
    "offered",
    "feedback",
)
_TASKS = {
    "bandit": _Task(
        bandit.read_bandit,
        bandit.ROLES,
        (
            "grid",
            "options",
            "edges",
            "origin",
            "reward_range",
            "environments",
            "missing_reward",
            "trust_rewards",
            "deadline",
            "offered",
            "feedback",
        ),
        times=("round", "trial"),
        responses=("x", "y", "choice"),
        side_roles=("source", "target", "weight", "mean_reward"),
        named_roles=("loss", *time_roles("bandit")),
    ),
    "two-step": _Task(
        two_step.read_two_step,
        two_step.ROLES,
        ("reward_range", "missing_reward", "transitions", "transition_probability", "deadline"),
        times=("trial",),
        responses=("choice1", "choice2"),
        telltale="choice1",
        aliases=two_step.HBAYESDM_HEADERS,
        named_roles=time_roles("two-step"),
    ),
    "maze": _Task(
        maze_table.read_maze,
        maze_table.ROLES,
        ("maze", "walls"),
        times=("episode", "step"),
        responses=("action",),
        telltale="next_state",
    ),
}


def read_trials(
    source: Source | Trials,
    options: TableOptions | None = None,
    *,
    given_by: str = "given",
    screened: bool = True,
) -> Trials:
    """Read and check a trial table.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "p1", "trial": [2, 1], "x": [0, 3], "reward": [40, 75]})
    >>> read_trials(table, TableOptions(grid=5, reward_range=(0, 100))).coded["choice"].tolist()
    [3, 0]

    Args:
        source: A text, JSON, xlsx or Parquet file, a folder of one file per participant, a DataFrame, or
            trials that have been read before.
        options: They win over the table's own: its sidecar, or a DataFrame's `attrs`.
        given_by: What the design's line says of where `options` came from.
        screened: Whether to refuse what merely looks like a slip; a results folder is past that.
    """
    options = options or TableOptions()
    if isinstance(source, Trials):
        if options.over(source.options) == source.options:
            return source
        source = source.options.attach(source.table.sort_index())
    sidecar = read_sidecar(source)
    in_force = options.over(sidecar.options)
    try:
        trials = _read(source, in_force, screened)
    except InputError as error:
        if sidecar.passed_over:
            raise InputError(f"{sidecar.passed_over} {error}") from error
        raise
    stored = {name: value for name, value in in_force.given().items() if name not in options.given()}
    design = design_line(trials.options, {given_by: options, f"from {sidecar.name}": TableOptions(**stored)})
    return replace(
        trials,
        options=replace(
            trials.options, deadline=in_force.deadline, transition_probability=in_force.transition_probability
        ),
        coding=TableOptions(**{name: getattr(in_force, name) for name in _CODING_OPTIONS}),
        source_notes=[design, *filter(None, [sidecar.passed_over]), *sidecar.notes, *trials.source_notes],
    )


def _read(source: Source, options: TableOptions, screened: bool) -> Trials:
    name = options.task or "bandit"
    task = _TASKS[name]
    for option in options.given():
        if option not in (*_SHARED_OPTIONS, *task.options):
            raise InputError(f"{flag(option)} does not apply to --task {name}; drop it, or check --task.")
    known = (*task.roles, *task.named_roles, *task.side_roles)
    for role in options.columns:
        if role not in known:
            raise unknown_name(f"{name} role in --column", role, known)
    roles = (*task.roles, *(role for role in task.named_roles if role in options.columns))
    table = read_table(source, roles, options.columns, aliases=task.aliases, screened=screened)
    if options.task is None and "x" not in table and "choice" not in table:
        _refuse_other_task(table)
    if "participant" not in table and table.row_word == "row" and not table.likely_column("participant"):
        raise InputError(
            f"{table.name} has no 'participant' column; name yours with --column participant=NAME, or give a "
            f"folder with one file for each participant. {its_columns(table.headers.values())}"
        )
    table = keep_where(table, options.where)
    table = keep_trials(table, task.times, task.responses, is_chosen=bool(options.where))
    trials = task.read(table, options)
    return replace(
        trials,
        notes=table.notes + trials.notes,
        source_notes=table.source_notes,
        source=replace(table, columns={}),
    )


def roles_of(task: str) -> tuple[str, ...]:
    return _TASKS[task].roles


def without_other_columns(trials: Trials, but: Iterable[str]) -> Trials:
    """The trials with only the columns that have a role, and those named."""
    roles = roles_of(trials.task)
    kept = {*roles, *(f"{role}_as_given" for role in roles), *but}
    kept |= {*trials.options.offered, *trials.options.feedback}
    return replace(trials, table=trials.table[[name for name in trials.table if name in kept]])


def _refuse_other_task(table: Table) -> None:
    keys = set(map(name_key, table.columns))
    for name, task in _TASKS.items():
        if task.telltale and keys & {name_key(task.telltale), name_key(task.aliases.get(task.telltale, "?"))}:
            raise InputError(f"{table.name} looks like a {name} table, not a bandit's; give --task {name}.")
