"""The `cogmaps` program."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from cogmaps import __version__
from cogmaps.cli.commands import (
    brains,
    data,
    fit,
    models,
    paradigm,
    recover,
    reproduce,
    simulate,
    study,
    train,
)
from cogmaps.errors import InputError
from cogmaps.progress import log

app = typer.Typer(
    help="Run cognitive-map studies, fit and compare models, and check the answer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _module in (fit, models, simulate, recover, brains, paradigm, train, data, reproduce, study):
    _module.register(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cogmaps {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input gets one line on standard error and exit status 2."""
    gc.set_threshold(200_000)  # imports and figures make many objects and little garbage
    atexit.register(gc.freeze)  # nor need they be collected one by one at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirected stream on Windows is not, by default
    try:
        app(arguments, prog_name="cogmaps")
    except (InputError, OSError) as error:
        has_file = isinstance(error, OSError) and error.filename
        message = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and has_file else error
        log.error("Error: %s", " ".join(str(message).splitlines()))
        sys.exit(2)
