"""Models that know the goal, on simulated people in 25 changing mazes of 10 x 10 cells.

Run as `python -m benchmarks.maze_goals [speed] [study] [optima]`. Times are CPU seconds on one thread,
after compiling.
"""

import argparse
import time

import numpy as np
import pandas as pd

import cogmaps
from benchmarks.runner import chosen_parts
from cogmaps.data.options import TableOptions
from cogmaps.experiments import Design, planned
from cogmaps.fitting.evolution import evolve
from cogmaps.fitting.individual import fit_run
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.recipe import Recipe
from cogmaps.tasks.maze import Maze

SIZE, GOAL, N_MAZES, EPISODES_EACH, MOST_STEPS = 10, (3, 6), 25, 10, 45
WHOLE = "wall-planner+repeat+back+goal"
PEOPLE = {
    "learning_rate": (0.2, 0.9),
    "wall_cost": (3, 20),
    "inverse_temperature": (0.3, 0.8),
    "repeat_weight": (0.3, 1.0),
    "back_weight": (-2.5, -1.0),
    "goal_weight": (0.2, 0.8),
}
OTHERS = {
    "discount": (0.7, 0.97),
    "gain_rate": (0.1, 0.9),
    "loss_rate": (0.1, 0.9),
    "decay": (0.001, 0.03),
    "initial_value": (0.0, 0.5),
    "kernel_rate": (0.1, 0.9),
    "kernel_weight": (-1.0, 2.0),
}
NEW_MODELS = (
    "wall-planner",
    WHOLE,
    "state-successor",
    "q-learning+dual",
    "q-learning+decay",
    "q-learning+initial",
    "q-learning+kernel",
    "planner+initial",
)


def changing_mazes(count: int, seed: int = 0) -> dict[str, Maze]:
    """Each has the same goal, new straight walls on about a quarter of its cells, and starts far away."""
    rng, mazes = np.random.default_rng(seed), {}
    while len(mazes) < count:
        cells = np.full((SIZE, SIZE), ".")
        while (cells == "#").mean() < 0.25:
            line, first = rng.integers(SIZE, size=2)
            (cells if rng.random() < 0.5 else cells.T)[line, first : first + rng.integers(2, 6)] = "#"
        cells[GOAL] = "G"
        maze = Maze.from_text("\n".join(map("".join, cells)), need_start=False)
        steps = maze.task.steps_to(np.flatnonzero(maze.goals))
        if len(far := np.flatnonzero((steps >= 8) & (steps <= 18))) >= EPISODES_EACH:
            mazes[str(len(mazes) + 1)] = maze.starting_at(*far)
    return mazes


def simulated_people(count: int, mazes: dict[str, Maze], seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    truth = {name: rng.uniform(*ends, count) for name, ends in PEOPLE.items()}
    design = {"maze": mazes, "rounds": len(mazes) * EPISODES_EACH, "trials": MOST_STEPS}
    return cogmaps.simulate(WHOLE, truth, task="maze", seed=seed, **design)


def speed() -> None:
    mazes = changing_mazes(40, seed=1)
    people = [own[:4000] for _, own in simulated_people(3, mazes, seed=1).groupby("participant")]
    for name in ("wall-planner", WHOLE, "state-successor", "planner"):
        cogmaps.fit(people[0][:30], name, maze=mazes)
        seconds = []
        for table in people:
            started = time.process_time()
            cogmaps.fit(table, name, maze=mazes, workers=1)
            seconds.append(f"{time.process_time() - started:.2f}")
        print(f"{name}, {min(map(len, people)):,} steps: {', '.join(seconds)} s", flush=True)


def _reached(table: pd.DataFrame) -> float:
    return float(table.groupby(["participant", "episode"])["reward"].max().mean())


def study() -> None:
    mazes = changing_mazes(N_MAZES)
    table = simulated_people(18, mazes)
    models = ["random", "q-learning", "successor", "planner", "state-successor", "wall-planner", WHOLE]
    results = cogmaps.fit(table, models, maze=mazes, workers=1)
    print(
        f"18 simulated people, {len(table):,} steps; they reach the goal in {_reached(table):.0%} of episodes"
    )
    for name, fits in results.fits.groupby("model", sort=False):
        reached = _reached(cogmaps.simulate(name, like=results))
        print(f"{name}: held-out loss {fits['cv_nll'].sum():,.0f}; reaches the goal in {reached:.0%}")


def optima(count: int, names: list[str]) -> None:
    """Each model is fitted to short runs of its own, in three of the mazes or in the default layouts."""
    for name in names:
        knows_goal, rng, gaps = name.startswith(("wall", "state")), np.random.default_rng(0), []
        options = TableOptions(task="maze", maze=changing_mazes(3) if knows_goal else None)
        experiment = planned(options, Design(18, MOST_STEPS) if knows_goal else Design(24, 40))
        model = experiment.model(Recipe.of(name))
        ranges = PEOPLE | OTHERS | ({} if name.startswith("wall") else {"inverse_temperature": (5, 20)})
        for _ in range(count):
            truth = {p.name: rng.uniform(*ranges[p.name]) for p in model.free}
            run = experiment.stage(0, rng).play(model, model.slot_values(truth), rng)
            likelihood = Likelihood(model, run)
            rival = likelihood.block_losses(evolve(likelihood, None, rng, tol=0, atol=0.01, polish=False))
            gaps.append(fit_run(run, [model], cross_validate=False)[0].train_nll[0] - rival.sum())
        close, better = sum(gap < 0.1 for gap in gaps), sum(gap < -0.1 for gap in gaps)
        print(
            f"{name}: within 0.1 nats in {close} of {count}, better in {better}; worst {max(gaps):.2f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--fits", type=int, default=100, help="for each model, against differential evolution"
    )
    parser.add_argument("--models", nargs="+", default=NEW_MODELS, help="those to compare with it")
    parts = {"speed": speed, "study": study, "optima": lambda: optima(given.fits, given.models)}
    chosen, given = chosen_parts(__doc__, parts, parser)
    for part in chosen:
        parts[part]()


if __name__ == "__main__":
    main()
