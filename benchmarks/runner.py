"""What the benchmarks share: timing a process or a call, an earlier commit's code, and choosing parts.

It imports nothing heavy, since a child process inherits its parent's peak memory. Linux and macOS only.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
NOW = ROOT / "src"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Usage(NamedTuple):
    """Of a whole process. CPU time includes its children's, and the memory is that of the largest."""

    wall: float
    cpu: float
    megabytes: float
    output: str
    messages: str  # on standard error


class Failed(Exception):
    """A timed process ended badly. The message is its last line."""


def python(*arguments: object, source: Path = NOW, folder: Path | None = None, **environment: str) -> Usage:
    """Run Python in `folder`, with the cogmaps of `source`."""
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": f"{source}{os.pathsep}{ROOT}"} | environment
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], cwd=folder, env=environment, stdout=output, stderr=errors
        )
        _, status, used = os.wait4(child.pid, 0)
        wall, child.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if child.returncode:
            raise Failed(errors.read().strip().rpartition("\n")[2] or f"exit status {child.returncode}")
        megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Usage(wall, used.ru_utime + used.ru_stime, megabytes, output.read(), errors.read())


def command(*arguments: object, **options: Any) -> Usage:
    """Run `cogmaps`, with the options of `python`."""
    return python("-m", "cogmaps", *arguments, **options)


@contextmanager
def source_of(commit: str) -> Iterator[Path]:
    """A commit's `src`, in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "src.tar")
        subprocess.run(["git", "archive", "--output", archive, commit, "src"], cwd=ROOT, check=True)
        with tarfile.open(archive) as packed:
            packed.extractall(scratch, filter="data")
        python("-m", "compileall", "-q", scratch)  # as installing would
        yield Path(scratch, "src")


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """A call's result, and its CPU seconds."""
    started = time.process_time()
    return work(), time.process_time() - started


def least_seconds(work: Callable[[], Any], repeats: int = 3) -> float:
    """The least CPU time of a few calls, which leaves out compiling."""
    return min(timed(work)[1] for _ in range(repeats))


def chosen_parts(
    description: str | None, parts: Collection[str], parser: argparse.ArgumentParser | None = None
) -> tuple[list[str], argparse.Namespace]:
    """The parts named on the command line, or all of them; and the values of `parser`'s other options."""
    parser = parser or argparse.ArgumentParser()
    parser.description, parser.formatter_class = description, argparse.RawDescriptionHelpFormatter
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; all by default")
    given = parser.parse_args()
    for name in sorted(set(given.parts) - set(parts)):
        parser.error(f"there is no part {name}; choose from {', '.join(parts)}")
    return given.parts or list(parts), given
