"""Time every command and Python function as a whole process, on a small and a large input.

It prints a Markdown table. Name cases by how they begin, as in `python -m benchmarks fit power`. A run that
had to compile is made again, unless the case is a first run.
"""

import argparse
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.cases import CASES, INPUTS, PRELUDE, TABLES, Case
from benchmarks.runner import NOW, ROOT, Failed, Usage, python, source_of

_INPUT = re.compile(rf"(?<![\w-])({'|'.join(INPUTS)})-(\d+)")


class Bench:
    """It runs each line in a new folder, with copies of the inputs that it names."""

    def __init__(self, scratch: Path, seed: int, authors_files: Path | None) -> None:
        self.scratch, self.made = scratch, dict[tuple[Path, str, int], Path]()
        given = f"--from {shlex.quote(str(authors_files.resolve()))}" if authors_files else ""
        self.blanks = {"seed": seed, "authors_files": given}

    def input(self, name: str, size: int, source: Path) -> Path:
        source = NOW if name in TABLES else source
        if (key := (source, name, size)) not in self.made:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            self.run_in(folder, INPUTS[name], size, source)
            self.made[key] = folder / "out"
        return self.made[key]

    def run_in(self, folder: Path, line: str, size: int, source: Path, **environment: str) -> Usage:
        is_command = line.startswith("cogmaps ")
        line = (line if is_command else PRELUDE + line).format(n=size, **self.blanks)
        (folder / "out").mkdir()
        (folder / "root").symlink_to(ROOT)
        for name, count in set(_INPUT.findall(line)):
            shutil.copytree(self.input(name, int(count), source), folder / f"{name}-{count}")
        arguments = ("-m", *shlex.split(line)) if is_command else ("-c", line)
        return python(*arguments, source=source, folder=folder, **environment)

    def once(self, case: Case, size: int, source: Path) -> Usage:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"} if case.is_first_run else {}
            return self.run_in(Path(folder), case.line, size, source, **cache)

    def measure(self, case: Case, source: Path, repeats: int) -> list[Usage]:
        """The quickest run at each size."""
        found = []
        for size in case.sizes:
            runs = [self.once(case, size, source) for _ in range(repeats)]
            if all("Compiling" in run.messages for run in runs) and not case.is_first_run:
                runs = [self.once(case, size, source)]
            found.append(min(runs))
        return found


def without_a_case() -> list[str]:
    named = {case.name.partition(",")[0] for case in CASES}
    return [name for name in python("-m", "benchmarks.public").output.splitlines() if name not in named]


def _listed(values: Sequence[float], form: str = ".1f") -> str:
    return "; ".join(format(value, form) for value in values)


def cells(case: Case, found: list[Usage]) -> list[str]:
    wall, cpu, megabytes = ([getattr(run, name) for run in found] for name in ("wall", "cpu", "megabytes"))
    growth = f"{cpu[-1] / cpu[0]:.1f} for {case.sizes[-1] / case.sizes[0]:.0f}" if len(found) > 1 else ""
    return [_listed(wall), _listed(cpu), _listed(megabytes, ",.0f"), growth]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("cases", nargs="*", default=[""], metavar="CASE", help="all by default")
    parser.add_argument("--against", metavar="COMMIT", help="run each case with this commit's code too")
    parser.add_argument("--from", dest="files", type=Path, help="Wu et al.'s files; downloaded by default")
    parser.add_argument("--repeats", type=int, default=1, help="show the quickest of this many runs")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated inputs")
    given = parser.parse_args()
    for start in given.cases:
        if not any(case.name.startswith(start) for case in CASES):
            parser.error(f"no case begins with {start!r}; they are {'; '.join(each.name for each in CASES)}")
    if missing := without_a_case():
        sys.exit(f"Add a case to benchmarks/cases.py for {', '.join(missing)}.")

    headers = ["Case", "Sizes", "Clock (s)", "CPU (s)", "Peak (MB)", "Growth"]
    headers += [f"Clock at {given.against}", "Times as fast"] if given.against else []
    print(f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)
    failures = []
    with ExitStack() as stack:
        bench = Bench(Path(stack.enter_context(tempfile.TemporaryDirectory())), given.seed, given.files)
        earlier = given.against and stack.enter_context(source_of(given.against))
        for case in (case for case in CASES if case.name.startswith(tuple(given.cases))):
            row = [f"`{case.name}`", f"{_listed(case.sizes, ',')} {case.unit}" if any(case.sizes) else ""]
            try:
                row += cells(case, found := bench.measure(case, NOW, given.repeats))
                if earlier:
                    row += compared(bench, case, earlier, given.repeats, found)
            except Failed as error:
                failures.append(f"{case.name} failed: {error}")
                row += ["failed"] + [""] * (len(headers) - 3)
            print(f"| {' | '.join(row)} |", flush=True)
    if failures:
        sys.exit("\n".join(failures))


def compared(bench: Bench, case: Case, earlier: Path, repeats: int, now: list[Usage]) -> list[str]:
    """An earlier commit may lack a command or an option, which is no failure of this one."""
    try:
        before = [run.wall for run in bench.measure(case, earlier, repeats)]
    except Failed as error:
        print(f"{case.name} failed in the earlier commit: {error}", file=sys.stderr)
        return ["failed", ""]
    return [_listed(before), _listed([then / run.wall for then, run in zip(before, now, strict=True)])]


if __name__ == "__main__":
    main()
