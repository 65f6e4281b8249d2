"""Tabular agents: speed beside a plain NumPy loop, a large maze, the paradigms' times and Gymnasium returns.

Run `python -m benchmarks.agents [PART ...]`; with no part it runs them all.
"""

import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.runner import chosen_parts, least_seconds, timed
from cogmaps.models.tabular import GREEDY, RANDOM, Choice, learner_named
from cogmaps.models.tabular.successor_matrix import successor_matrix
from cogmaps.paradigms import NAMES, run_paradigm
from cogmaps.simulation.tabular import play, population
from cogmaps.tasks.classic_mazes import four_rooms
from cogmaps.tasks.maze import Maze
from cogmaps.tasks.task import Task
from cogmaps.training import train

RATE, DISCOUNT, EPSILON, REPLAYS, STEPS, N_AGENTS = 0.1, 0.95, 0.1, 50, 20_000, 20
ENVS = (
    "CliffWalking-v1",
    "FrozenLake-v1",
    "FrozenLake8x8-v1",
    "CliffWalkingSlippery-v1",
    "Taxi-v4",
    "Blackjack-v1",
)


def numpy_loop(name: str, task: Task, rng: np.random.Generator) -> int:
    """The same learners in plain NumPy, with no environment object. Returns the number of episodes."""
    n_states, n_actions = task.available.shape
    successors, rewards, start = task.successors[..., 0], task.rewards[..., 0], task.starts[0]
    q, w, one = np.zeros((n_states, n_actions)), np.zeros(n_states * n_actions), np.eye(n_states * n_actions)
    h, model, tried = one.reshape(n_states, n_actions, -1).copy(), {}, []

    def choose(state: int) -> int:
        if rng.random() < EPSILON:
            return rng.integers(n_actions)
        values = h[state] @ w if name == "successor" else q[state]
        best = np.flatnonzero(values == values.max())
        return best[0] if len(best) == 1 else best[rng.integers(len(best))]

    def update(state: int, action: int, reward: float, next_state: int) -> None:
        q[state, action] += RATE * (reward + DISCOUNT * q[next_state].max() - q[state, action])

    state, action, episodes = start, choose(start), 0
    for _ in range(STEPS):
        next_state, reward = successors[state, action], rewards[state, action]
        ended = task.terminal[next_state]
        if name == "successor":
            pair, next_action = state * n_actions + action, choose(start if ended else next_state)
            future = 0 if ended else DISCOUNT * h[next_state, next_action]
            h[state, action] += RATE * (one[pair] + future - h[state, action])
            w[pair] += RATE * (reward - w[pair])
        else:
            update(state, action, reward, next_state)
            if name == "dyna-q":
                if (state, action) not in model:
                    tried.append((state, action))
                model[state, action] = reward, next_state
                for index in rng.integers(len(tried), size=REPLAYS):
                    update(*tried[index], *model[tried[index]])
            next_action = choose(start if ended else next_state)
        state, action, episodes = start if ended else next_state, next_action, episodes + ended
    return episodes


def compiled_loop(name: str, task: Task) -> float:
    """Includes making the agents. Returns their mean number of episodes."""
    learner = learner_named(
        name, learning_rate=RATE, discount=DISCOUNT, **({"replays": REPLAYS} if name == "dyna-q" else {})
    )
    runs = play(population(learner, task, N_AGENTS, choice=Choice(epsilon=EPSILON)), task, steps=STEPS)
    return float(np.mean([run.episodes["terminated"].sum() for run in runs]))


def speed() -> None:
    task = four_rooms().task
    print(f"Four rooms, {STEPS:,} steps an agent, one thread, CPU time; the best of three alternating runs")
    for name in ("q-learning", "successor", "dyna-q"):
        compiled_loop(name, task)
        works = (
            partial(numpy_loop, name, task, np.random.default_rng(0)),
            partial(compiled_loop, name, task),
        )
        timings = zip(*([timed(work) for work in works] for _ in range(3)), strict=True)
        (plain_episodes, plain), (our_episodes, ours) = (
            min(each, key=lambda run: run[1]) for each in timings
        )
        print(
            f"  {name:11} NumPy {STEPS / plain:9,.0f} steps/s, compiled {STEPS * N_AGENTS / ours:11,.0f} "
            f"steps/s: {plain * N_AGENTS / ours:.0f} times (episodes finished: {plain_episodes} and "
            f"{our_episodes:.0f})"
        )


def plan_large_maze() -> str:
    import resource  # not on Windows, so only this part needs Linux

    cells = np.where(np.random.default_rng(0).random((100, 100)) < 0.2, "#", ".")
    cells[:2, :2] = cells[-2:, -2:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    task = Maze.from_text("\n".join(map("".join, cells))).task
    (agent,) = population("planner", task, 1, choice=RANDOM)
    play([agent], task, steps=1)
    _, exploring = timed(lambda: play([agent], task, steps=5_000_000, max_steps=5_000_000))
    (run,), planning = timed(lambda: play([agent], task, episodes=1, choice=GREEDY))
    _, solving = timed(lambda: successor_matrix(task.transition_matrix(), DISCOUNT, np.arange(10)))
    return (
        f"100 x 100 maze: 5,000,000 random steps {exploring:.1f} s; planning and walking {planning:.2f} s, "
        f"{run.episodes['steps'][0]} steps (shortest {task.steps_from(task.starts)[-1]:.0f}); ten columns "
        f"of M {solving:.2f} s; the process's peak "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"
    )


def large() -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        print(fresh.submit(plan_large_maze).result())


def paradigms() -> None:
    print("Paradigms with their defaults, written in full, once compiled: CPU seconds")
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in NAMES if not name.startswith("neural")):
            work = partial(run_paradigm, name, out=Path(folder, name))
            print(f"  {name:26} {least_seconds(work, 2):.1f}")


def gymnasium() -> None:
    print("`cogmaps train` with its defaults and seed 0: mean return of 1,000 greedy episodes (CPU seconds)")
    with tempfile.TemporaryDirectory() as folder:
        for env in ENVS:
            for agent in ("q-learning", "dyna-q", "planner"):
                summary, seconds = timed(partial(train, agent, env=env, out=folder))
                print(f"  {env:24} {agent:11} {summary['mean_return']:8.3f} ({seconds:.0f})")


PARTS = {part.__name__: part for part in (speed, large, paradigms, gymnasium)}

if __name__ == "__main__":
    logging.getLogger("cogmaps").setLevel(logging.WARNING)
    for part in chosen_parts(__doc__, PARTS)[0]:
        PARTS[part]()
