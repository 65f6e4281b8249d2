"""What the neural agents hold of a maze, and what MuZero does after devaluation.

Run `python -m benchmarks.latent_map [PART ...]`. `--figures` also redraws the pictures of
docs/latent-maps.md, from the first seed.
"""

import argparse
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.runner import ROOT, chosen_parts, command

MAZE = "S..#..G\n...#...\n...#...\n...#...\n...#...\n.......\n"  # that of the guide


def maps(agent: str, scratch: Path, options: argparse.Namespace) -> None:
    (scratch / "maze.txt").write_text(MAZE, "utf-8")
    for seed in options.seeds:
        out = scratch / f"{agent}-{seed}"
        usage = command("train", agent, "--maze", "maze.txt", "--seed", seed, "--out", out, folder=scratch)
        summary = json.loads((out / "summary.json").read_text("utf-8"))
        print(f"\n{agent}, seed {seed}: return {summary['mean_return']:.2f}, {usage.cpu:.0f} CPU seconds")
        scores = pd.read_csv(out / "latent_scores.csv")
        print(scores[scores["steps_imagined"].isin([0, 5])].round(2).to_string(index=False), flush=True)
        if options.figures and seed == options.seeds[0]:
            shutil.copy(out / "latent_map.png", ROOT / "docs" / "figures" / f"latent-{agent}.png")


def devaluation(scratch: Path, options: argparse.Namespace) -> None:
    request = ("--agents", "muzero", "--seed", options.seeds[0], "--set", f"subjects={options.subjects}")
    for name, changes in (("defaults", ()), ("consistency=0", ("--set", "consistency=0"))):
        usage = command("paradigm", "devaluation", *request, *changes, "--out", scratch / name)
        print(f"\n{name}: {usage.cpu:.0f} CPU seconds\n{usage.output}", flush=True)


PARTS = {
    "muzero": partial(maps, "muzero"),
    "world-model": partial(maps, "world-model"),
    "devaluation": devaluation,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--subjects", type=int, default=8, help="in devaluation")
    parser.add_argument("--figures", action="store_true")
    parts, options = chosen_parts(__doc__, PARTS, parser)
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            PARTS[part](Path(scratch), options)


if __name__ == "__main__":
    main()
