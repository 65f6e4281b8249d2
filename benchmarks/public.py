"""Print every command and public function, one to a line. Each needs a case in `benchmarks.cases`."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer

import cogmaps
from cogmaps.cli.main import app


def commands(group: Any, prefix: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        yield from commands(command, f"{prefix}{name} ") if hasattr(command, "commands") else [prefix + name]


def functions(module: Any, prefix: str) -> Iterator[str]:
    own = (name for name, value in vars(module).items() if inspect.getmodule(value) is module)
    for name in getattr(module, "__all__", own):
        if inspect.ismodule(value := getattr(module, name)):
            yield from functions(value, f"{prefix}{name}.")
        elif inspect.isfunction(value) and not name.startswith("_"):
            yield prefix + name


if __name__ == "__main__":
    print(*commands(typer.main.get_command(app)), *functions(cogmaps, "cogmaps."), sep="\n")
