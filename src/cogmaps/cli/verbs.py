"""Commands whose options are the keywords of a Python verb. Each option is described once, here."""

import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import typer

from cogmaps.cli.options import pairs
from cogmaps.errors import InputError, unknown_name


class Option(NamedTuple):
    """A flag, or without dashes an argument. The kind `dict` is a repeatable NAME=VALUE."""

    flag: str
    kind: Any
    metavar: str
    help: str


_TABLE = "CSV, TSV, JSON, xlsx or Parquet, or a folder of one file per participant."
TABLE = {"table": Option("TABLE", Path, "TABLE", _TABLE)}
OUT = {"out": Option("--out", Path, "DIR", "The folder to write.")}
MODELS = {"models": Option("--models", list[str], "A,B", "Names such as gp,bmt+repeat, or file.py:Name.")}
MODEL = {
    "model": Option("--model", str, "NAME", "A name such as gp+repeat, or file.py:Name."),
    "parameters": Option("--set", dict, "NAME=VALUE", "A parameter's value; repeatable."),
}
LIKE = {"like": Option("--like", Path, "DIR", "Take the design and the estimates from this fit.")}
FIGURES = {"figures": Option("--figures", str, "svg|pdf", "Also save each figure, in figures/.")}
SEED = {"seed": Option("--seed", int, "S", "Seed of everything random.  [default: 0]")}
CONVENTIONS = {"conventions": Option("--conventions", str, "wu2020", "That paper's exact likelihood.")}
SPACE = {
    "task": Option("--task", str, "NAME", "bandit (the default), two-step or maze."),
    "grid": Option("--grid", str, "WxH", "The grid, such as 8x8, or the length of a line."),
    "options": Option("--options", Path, "FILE", "Options with features: choice and numeric columns."),
    "edges": Option("--edges", Path, "FILE", "Graphs: source, target, and optionally graph and weight."),
    "maze": Option("--maze", list[Path], "FILE", "A maze layout, or a folder of them; repeatable."),
    "walls": Option("--walls", str, "HOW", "Moves into walls: offered or excluded."),
    "origin": Option("--origin", int, "0|1", "What coordinates count from."),
    "reward_range": Option("--reward-range", tuple[float, float], "LOW HIGH", "The rewards' nominal scale."),
    "environments": Option("--environments", Path, "FILE", "Every option's mean_reward, by environment."),
    "offered": Option(
        "--offered", str, "A,B", "Columns of the options on offer, or round; if planned, how many."
    ),
    "feedback": Option(
        "--feedback", str, "A,B", "The column of each offered option's reward; if planned, all."
    ),
}
READING = {
    **SPACE,
    "columns": Option("--column", dict, "ROLE=NAME", "Your own header for a column; repeatable."),
    "where": Option("--where", list[str], "COLUMN=VALUE", "Keep these rows; also != < >; repeatable."),
    "missed": Option("--missed", list[str], "CODE", "A code for a missed response; repeatable."),
    "missing_reward": Option("--missing-reward", list[str], "CODE", "A code for no reward; repeatable."),
    "trust_rewards": Option("--trust-rewards", bool, "", "Accept rewards far outside their range."),
    "deadline": Option("--deadline", float, "SECONDS", "The time allowed for a response, for +ddm."),
    "transitions": Option("--transitions", str, "HOW", "Two-step coding: same, swapped or majority."),
    "transition_probability": Option(
        "--transition-probability", float, "P", "The chance of a common transition, in the two-step task."
    ),
}
DESIGN = {
    "rounds": Option("--rounds", int, "N", "Rounds (9 in a bandit), or a maze's episodes."),
    "trials": Option("--trials", int, "N", "Trials in a round (20 in a bandit)."),
    "noise_sd": Option("--noise-sd", float, "SD", "Of a bandit's rewards.  [default: 1% of the range]"),
    "smoothness": Option("--smoothness", float, "L", "Length scale of drawn environments.  [default: 2]"),
    "arms": Option("--arms", int, "N", "A bandit with this many unrelated arms."),
    "means": Option("--means", str, "A,B", "The arms' first mean rewards, shuffled for each round."),
    "drift": Option("--drift", float, "SD", "Of the step that each mean reward takes between trials."),
    "reverse_every": Option(
        "--reverse-every", int, "N", "Swap the best and the worst option every N trials."
    ),
    "win_lose": Option("--win-lose", bool, "", "Pay only the ends of the rewards' range."),
    "levels": Option("--levels", dict, "COLUMN=A,B", "The values of a column that the model reads."),
    "variant": Option("--variant", str, "NAME", "The two-step task: daw2011 (the default) or kool2016."),
}
SPLIT = {"split": Option("--split", dict, "NAME=COLUMN", "A value for each level of a trial column.")}
CONSTRAINTS = {
    "fix": Option("--fix", dict, "NAME=VALUE", "Hold a parameter; MODEL:NAME for one model; repeatable."),
    "free": Option("--free", list[str], "NAME", "Estimate a parameter that is fixed by default."),
    "bounds": Option("--bound", dict, "NAME=LOW,HIGH", "New bounds for a parameter."),
    "tie": Option("--tie", dict, "NAME=OTHER", "Give a parameter another's value."),
    "priors": Option("--prior", dict, "NAME=PRIOR", 'Fit by MAP, with a prior such as "beta(2,2)".'),
    **SPLIT,
}
WORKERS = {
    "workers": Option("--workers", int, "N", "Cores to use.  [default: all]"),
    "scheduler": Option("--scheduler", str, "ADDRESS", "Work on this Dask scheduler."),
}
_CONFIG = {"config": Option("--config", Path, "FILE", "A TOML file of options; flags win over it.")}
_ALL_FLAGS: set[str] = set()


def add_verb(
    app: typer.Typer,
    run: Callable[..., None],
    options: dict[str, Option],
    *,
    example: str,
    required: Iterable[str] = (),
) -> None:
    """Add a command that calls `run` with the options that were given, by flag or in `--config`."""
    _ALL_FLAGS.update(_key(option.flag) for option in options.values())

    def command(config: Path | None = None, **typed: Any) -> None:
        given = _read_config(config, options) if config else {}
        for name, value in typed.items():
            if options[name].kind is dict and value:
                given[name] = given.get(name, {}) | pairs(options[name].flag, value)
            elif value is not None and value is not False and value != []:
                given[name] = value
        for name in required:
            if name not in given:
                flag, _, metavar, _ = options[name]
                raise InputError(f"Give {f'{flag} {metavar}' if flag != metavar else flag}, as in: {example}")
        run(**given)

    parameters = [_parameter(name, option) for name, option in (options | _CONFIG).items()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(run.__name__.replace("_", "-"), help=run.__doc__, epilog=f"\b\nExample: {example}")(command)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    shown: dict[str, Any] = {"metavar": option.metavar or None, "help": option.help, "show_default": False}
    if option.flag.startswith("-"):
        default = typer.Option(False if option.kind is bool else None, option.flag, **shown)
    else:
        default = typer.Argument(None, **shown)
    kind = list[str] if option.kind is dict else option.kind
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind | None)


def _key(flag: str) -> str:
    return flag.lower().lstrip("-").replace("-", "_")


def _read_config(path: Path, options: dict[str, Option]) -> dict[str, Any]:
    """The file's options for this command. One file can serve several, so other commands' are passed over."""
    from cogmaps.data.settings import RECORD_KEY, read_settings

    names = {key: name for name, option in options.items() for key in (name, _key(option.flag))}
    given = {}
    for key, value in read_settings(path).items():
        if key not in names:
            if not {key, key.removesuffix("s")} & (_ALL_FLAGS | {"parameter", RECORD_KEY}):
                raise unknown_name(f"option in {path}", key, sorted({_key(o.flag) for o in options.values()}))
            continue
        name, option = names[key], options[names[key]]
        if option.kind is dict and not isinstance(value, dict):
            value = pairs(option.flag, list(map(str, value)) if isinstance(value, list) else [str(value)])
        elif option.kind is Path and not isinstance(value, Path):  # the reader knows only some path keys
            value = path.parent / str(value)
        elif option.kind is bool and not isinstance(value, bool):
            raise InputError(f"{path}: {key} takes true or false, not {value!r}.")
        elif name in ("model", "models"):
            listed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            value = re.sub(r"[^+,]+\.py", lambda file: str(path.parent / file[0].strip()), listed)
        given[name] = value
    return given
