"""Users' classes beside built-in models, and beside version 0.1.0, which ran them in Python.

Times are CPU seconds on one thread, after compiling. The summed training loss shows whether the optima
agree.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.runner import NOW, ROOT, chosen_parts, command, least_seconds, python, source_of, timed

OWN, EXAMPLES = ROOT / "benchmarks" / "own_models.py", ROOT / "examples" / "my_models.py"
ANY_BONUS = {"bounds": {"exploration_bonus": (-5, 5)}}
# The table, the model, and its options.
FITS = {
    "smoothing": ("wu2020/trials", f"{EXAMPLES}:Smoothing", ANY_BONUS),
    "dual-rate": ("arms", f"{OWN}:DualRate", ANY_BONUS),
    "dual-rate-in-place": ("arms", f"{OWN}:DualRateInPlace", ANY_BONUS),
    "rw": ("many-arms", "rw", {}),
    "delta-in-place": ("many-arms", f"{OWN}:Delta", {}),
    "hybrid": ("two-step", "hybrid", {}),
    "hybrid-in-place": ("two-step", f"{OWN}:HybridInPlace", {}),
}


def measure(case: str) -> None:
    """It runs in a process of its own, with either commit's code."""
    import cogmaps

    table, model, options = FITS[case]
    trials = cogmaps.read_trials(f"{table}.csv")

    def fit() -> float:
        return cogmaps.fit(trials, model, workers=1, **options).fits["train_nll"].sum()

    loss, first = timed(fit)
    print(f"{first if first > 15 else least_seconds(fit):.2f} s, loss {loss:.2f}", end="")


def write_tables(folder: Path, source: Path, authors_files: Path | None) -> None:
    given = ("--from", authors_files.resolve()) if authors_files else ()
    command("data", "wu2020", *given, "--out", "wu2020", source=source, folder=folder)
    (folder / "two.csv").write_text("choice,value\nleft,0\nright,1\n")
    arms = "--model rw --options two.csv --rounds 5 --trials 40 --noise-sd 30 --set temperature=0.3"
    for name, options in {
        "arms": f"{arms} --participants 20",
        "many-arms": f"{arms} --participants 500",
        "two-step": "--task two-step --participants 20",
    }.items():
        command("simulate", *options.split(), "--out", f"{name}.csv", source=source, folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--from", dest="source", type=Path, help="Wu et al.'s files; downloaded by default")
    cases, given = chosen_parts(__doc__, FITS, parser)
    with tempfile.TemporaryDirectory() as scratch, source_of("baafff0") as first_version:
        write_tables(folder := Path(scratch), first_version, given.source)
        for case in cases:
            script = f"from benchmarks.learners import measure; measure({case!r})"
            # Version 0.1.0 refuses a class that changes its belief in place.
            for label, source in (("now", NOW), ("0.1.0", first_version))[: 1 + ("in-place" not in case)]:
                print(
                    f"{case}, {label}: {python('-c', script, source=source, folder=folder).output}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
