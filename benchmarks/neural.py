"""What the benchmarks of MuZero and of the World Model share. Every training runs in a fresh process."""

import argparse
import json
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

CATCH = "cogmaps/Catch-v0"
Parts = Mapping[str, Callable[[list[int]], None]]  # each takes the seeds


def timed_training(agent: str, folder: Path | str, **arguments: Any) -> dict[str, Any]:
    """The summary, with the CPU time of the whole process: imports, compilation, test and report."""
    from cogmaps.progress import log
    from cogmaps.training import train

    log.setLevel(logging.WARNING)
    return {**train(agent, out=folder, **arguments), "cpu_seconds": round(time.process_time())}


def run(measure: Callable[..., dict[str, Any]], env: str, seeds: list[int], **options: Any) -> None:
    """Print `measure(env, seed, **options)` for each seed."""
    for seed in seeds:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
            found = fresh.submit(measure, env, seed, **options).result()
        print(env, f"seed={seed}", json.dumps(options), json.dumps(found), flush=True)


def main(description: str | None, parts: Parts) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(5)))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    for part in arguments.parts or parts:
        parts[part](arguments.seeds)
