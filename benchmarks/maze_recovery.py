"""How often the maze agent that made the data is identified, and what fitting a large maze costs.

Run as `python -m benchmarks.maze_recovery`. Times are CPU seconds on one thread, after compiling.
"""

import argparse
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd

import cogmaps
from cogmaps.tasks.maze import Maze

MODELS = ["q-learning", "successor", "planner"]
RANGES = {"learning_rate": (0.1, 0.9), "discount": (0.7, 0.97), "inverse_temperature": (5, 30)}
SIZE, STEPS = 20, 5000


def identification(count: int, rounds: int) -> None:
    rng = np.random.default_rng(0)
    for seed, name in enumerate(MODELS):
        truth = {parameter: rng.uniform(*ends, count) for parameter, ends in RANGES.items()}
        table = cogmaps.simulate(name, truth, task="maze", rounds=rounds, seed=seed)
        started = time.process_time()
        fits = cogmaps.fit(table, MODELS, workers=1).fits
        seconds, people = time.process_time() - started, table["participant"].unique()
        winners = fits.pivot_table("cv_nll", "participant", "model").idxmin(axis=1)
        own = fits[fits["model"] == name].set_index("participant").loc[people]
        ranks = (f"{p} {own[p].corr(pd.Series(true, people), 'spearman'):.2f}" for p, true in truth.items())
        print(
            f"{rounds} episodes, {name}: identified {(winners == name).sum()} of {count}; rank correlations "
            f"{', '.join(ranks)}; {len(table) / count:.0f} steps and {seconds / count:.3f} s a participant"
        )


def large_mazes() -> dict[str, list[Maze]]:
    """An open field whose reward moves, with a wall that appears; then with step costs; then slippery."""
    field = Maze.from_text("\n".join(["." * SIZE] * SIZE), need_start=False).starting_at(
        (10, 10), (0, 0), (19, 19)
    )
    plain = [field.with_goal((4, 15)), field.with_goal((15, 4))]
    for row in range(8, SIZE - 1):
        plain[1] = plain[1].with_wall((row, 6))

    def slippery(maze: Maze) -> Maze:
        def sideways(table: np.ndarray) -> np.ndarray:
            return np.concatenate([np.roll(table, turn, axis=1) for turn in (0, 1, -1)], axis=2)

        tables = {name: sideways(getattr(maze, name)) for name in ("targets", "rewards", "barriers")}
        return replace(maze, probabilities=sideways(maze.probabilities) * [0.8, 0.1, 0.1], **tables)

    costly = [replace(maze, rewards=maze.rewards - 0.01) for maze in plain]
    return {"plain": plain, "step costs": costly, "slippery": list(map(slippery, plain))}


def cost() -> None:
    for kind, (first, second) in large_mazes().items():
        values = {"discount": 0.95, "learning_rate": 0.5, "inverse_temperature": 50}
        design = {"task": "maze", "maze": {"1": first, "2": second}, "rounds": 400, "trials": 300}
        table = cogmaps.simulate("planner", values, participants=1, **design)
        table = table[table.groupby("maze").cumcount() < STEPS // 2]
        figures = []
        for name in ("q-learning", "successor", "planner"):
            cogmaps.fit(table[:20], name)
            tracemalloc.start()
            started = time.process_time()
            cogmaps.fit(table, name, workers=1)
            seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            figures.append(f"{name} {seconds:.2f} s, {peak / 1e6:.0f} MB")
        print(f"{SIZE}x{SIZE}, {len(table)} steps, {kind}: {'; '.join(figures)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=100, help="simulated for each agent")
    count = parser.parse_args().participants
    cogmaps.fit(cogmaps.simulate(task="maze", participants=1, rounds=4))
    for rounds in (60, 20):
        identification(count, rounds)
    cost()


if __name__ == "__main__":
    main()
