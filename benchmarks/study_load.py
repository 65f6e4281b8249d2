"""300 simulated participants, each answering once a second, against `cogmaps study serve` on SQLite.

The server is started here, on loopback and a scratch folder. A delay counts from when the answer was due,
so a server that falls behind cannot hide it.
"""

import argparse
import secrets
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPException
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from benchmarks.served import own_server
from cogmaps.study.checked import Refusal
from cogmaps.study.client import Tab, plain_answer
from cogmaps.study.folder import open_to_read
from cogmaps.study.procedure import Procedure
from cogmaps.study.schema import responses
from cogmaps.study.settings_file import read_config
from cogmaps.study.tasks import TASK_NAMES, task_named

CHOICES = ("search", "boats", "shells", "move", "choice")
LENGTH_OF_PRACTICE = {"search": "min_trials", "maze": "rounds"}  # only the game is timed
TARGET_MS = 200


def reach_a_choice(rules: Procedure, tab: Tab) -> None:
    while tab.screen["phase"] not in CHOICES:
        tab.answer(plain_answer(rules, tab.screen))


def choose_each_second(rules: Procedure, seconds: int, tab: Tab, first_due: float) -> list[float]:
    """The delay of each choice in seconds; NaN for an error. Pages between rounds are turned at once."""
    delays = []
    for second in range(seconds):
        due = first_due + second
        time.sleep(max(0, due - time.perf_counter()))
        try:
            reach_a_choice(rules, tab)
            tab.answer(plain_answer(rules, tab.screen))
            delays.append(time.perf_counter() - due)
        except (Refusal, OSError, HTTPException):
            delays.append(np.nan)
            tab.close()
    return delays


def measure(task: str, people: int, seconds: int, spread: float) -> tuple[np.ndarray, int]:
    """Delays in ms, and the number of choices in the database afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        no_training = f"[training]\n{LENGTH_OF_PRACTICE.get(task, 'trials')} = 0"
        (folder / "study.toml").write_text(f'task = "{task}"\nseed = 0\n{no_training}', encoding="utf-8")
        rules = task_named(task).procedure(read_config(folder), {})
        with own_server(folder) as port, ThreadPoolExecutor(people) as pool:

            def join(_: int) -> Tab:
                tab = Tab(port)
                tab.arrive(key=secrets.token_hex(16), consent=True)
                reach_a_choice(rules, tab)
                return tab

            tabs = list(pool.map(join, range(people)))
            starts = time.perf_counter() + 1 + np.random.default_rng(0).uniform(0, spread, people)
            delays = list(pool.map(partial(choose_each_second, rules, seconds), tabs, starts))
        with open_to_read(folder) as study, study.database.reading() as connection:
            stored = connection.scalar(sa.select(sa.func.count()).where(responses.c.phase.in_(CHOICES)))
    return 1000 * np.ravel(delays), stored


def report(timing: str, delays: np.ndarray, stored: int) -> bool:
    """Print one run's figures, and say whether they meet the target."""
    errors = int(np.isnan(delays).sum())
    median, p99, longest = np.nanpercentile(delays, [50, 99, 100])
    print(
        f"{timing}: {len(delays)} choices, {stored} stored, {errors} errors; "
        f"median {median:.1f} ms, 99th percentile {p99:.1f} ms, longest {longest:.1f} ms"
    )
    return not errors and stored == len(delays) and p99 < TARGET_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="search", choices=TASK_NAMES)
    parser.add_argument("--people", type=int, default=300, choices=range(1, 1001), metavar="1..1000")
    parser.add_argument("--seconds", type=int, default=30, choices=range(1, 121), metavar="1..120")
    arguments = parser.parse_args()
    met = report(
        "spread over each second", *measure(arguments.task, arguments.people, arguments.seconds, spread=1)
    )
    report(
        "all at the same instant",
        *measure(arguments.task, arguments.people, min(arguments.seconds, 10), spread=0),
    )
    if not met:
        raise SystemExit(f"Missed the target: every choice stored, and 99% answered within {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
