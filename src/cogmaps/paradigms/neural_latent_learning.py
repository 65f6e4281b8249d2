"""Latent learning in a World Model (Ha and Schmidhuber, 2018), after Tolman and Honzik (1930)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd

from cogmaps.errors import require_extra
from cogmaps.neural.environments import FRAME_SIDE, Adapter
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.paradigms.frame import Outcome, Paradigm, Setup, conclusion, count, listing
from cogmaps.progress import progress
from cogmaps.report.style import GREY, colour, panels
from cogmaps.settings import Settings
from cogmaps.tasks.environment import PixelMazeEnv, picture_of
from cogmaps.tasks.maze import Maze

MAZE = """
SSS#SS
S#S#SS
S#SSS#
SS#GSS
#S#S#S
SSSS#S
"""
EXPLORED, NAIVE = "explored first", "no exploration (control)"
TRIAL_STEPS = 12
CRITERION = 0.8
HEAD_START = 4  # rounds of updates spent on the exploration
SMALL_MODEL = {
    "latent_size": 6,
    "vision_units": 64,
    "salience": 200.0,
    "vision_updates": 300,
    "memory_units": 48,
    "mixtures": 2,
    "memory_updates": 400,
    "population": 24,
    "dreams": 32,
    "generations": 80,
}


@dataclass(frozen=True, kw_only=True)
class Subject(WorldModelSettings):
    """The experiment decides what a subject sees and how it explores."""

    observations: str = "own"
    frame_side: int = FRAME_SIDE
    rounds: int = 1
    random_moves: float = 1.0
    curiosity: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Design(Settings):
    subjects: int = count(3, 1, 1000)
    exploration_steps: int = count(5000, 1, 1_000_000)
    first_test: int = count(50, TRIAL_STEPS, 10_000)
    tests: int = count(7, 1, 10)

    @property
    def test_steps(self) -> list[int]:
        return [self.first_test * 2**i for i in range(self.tests)]


def _pixel_maze(maze: Maze) -> Adapter:
    return Adapter(gym.wrappers.TimeLimit(PixelMazeEnv(maze), TRIAL_STEPS), "The maze")


def _successes(setup: Setup, maze: Maze, subject: int, group: str) -> Iterator[float]:
    """The share of test trials that reach the food, after each number of steps with food in the maze."""
    from cogmaps.neural.world_model.agent import evaluate
    from cogmaps.neural.world_model.experience import Experience, random_episodes
    from cogmaps.neural.world_model.learner import WorldModelTrainer

    design, settings = setup.settings, setup.agents["world-model"]
    # A subject's two versions start with the same weights, and take the very same steps once there is food.
    learning, exploring, feeding, testing = np.random.default_rng([setup.seed, subject]).spawn(4)
    learner = WorldModelTrainer(_pixel_maze(maze).interface, settings, learning)

    def wander(place: Maze, n_steps: int, rng: np.random.Generator) -> Experience:
        return Experience.join(list(random_episodes(_pixel_maze(place), n_steps, settings.persistence, rng)))

    owed = HEAD_START  # the control gets these updates too, so that only the experience differs
    if group == EXPLORED:
        learner.experience = wander(
            maze.without_goal(int(maze.goals.argmax())), design.exploration_steps, exploring
        )
        learner.fit_model(rounds=owed)
        owed = 0
    for n_steps in np.diff(design.test_steps, prepend=0):
        learner.experience = Experience.join(
            [learner.experience, wander(maze, n_steps, feeding)]
        ).with_known_goals()
        learner.fit_model(rounds=1 + owed)
        owed = 0
        learner.fit_new_controller()
        yield evaluate(learner.agent, partial(_pixel_maze, maze), settings.evaluation_episodes, testing)[
            0
        ].mean()


def run(setup: Setup) -> Outcome:
    require_extra("neural", "jax", "optax", "cma")
    design, maze, rows = setup.settings, Maze.from_text(MAZE), []
    with progress("Training and testing", 2 * design.subjects * design.tests) as advance:
        for group in (EXPLORED, NAIVE):
            for subject in range(1, design.subjects + 1):
                for steps, success in zip(
                    design.test_steps, _successes(setup, maze, subject, group), strict=True
                ):
                    rows.append((group, subject, steps, success))
                    advance(1)
    results = pd.DataFrame(rows, columns=["group", "subject", "steps_with_food", "success"])

    figure, ((layout, curves),) = panels(1, 2, size=(3.8, 3), width_ratios=(2, 3))
    layout.imshow(picture_of(maze, maze.starts[0]), cmap="gray")
    layout.plot(
        *np.argwhere(maze.goals.reshape(maze.shape or ()))[0, ::-1], "*", color=colour(1), markersize=14
    )
    layout.set(title="What the agent sees", xticks=[], yticks=[])
    summary, needs = [], {}
    for index, (name, own) in enumerate(results.groupby("group", sort=False)):
        table = own.pivot(index="steps_with_food", columns="subject", values="success")
        mean = table.mean(axis=1)
        curves.plot(table, color=colour(index), linewidth=0.6, alpha=0.3)
        curves.plot(mean, "o--" if name == NAIVE else "o-", color=colour(index), label=name)
        reached = mean.index[mean >= CRITERION].min()
        needs[name] = f"not within {mean.index[-1]:,}" if pd.isna(reached) else f"{reached:,}"
        summary.append({"group": name, "steps_to_criterion": reached, "mean_success": mean.mean()})
    curves.axhline(CRITERION, color=GREY, linestyle=":", linewidth=1)
    curves.set(xscale="log", xlabel="Real steps since food appeared", title="Trials that reach the food")
    curves.set(xticks=design.test_steps, xticklabels=design.test_steps, ylim=(0, 1.03))
    curves.minorticks_off()
    curves.legend(loc="lower right", fontsize=8)
    explored, naive = np.nan_to_num([own["steps_to_criterion"] for own in summary], nan=np.inf)
    return Outcome(
        conclusion(
            "Latent learning",
            {"the world model": explored < naive},
            "those who explored reach the criterion sooner",
        )
        + f"Real steps with food in the maze before {CRITERION:.0%} of test trials reach it: "
        f"{listing(needs, '{}')}. The first group had also taken {design.exploration_steps:,} steps in the "
        "empty maze.",
        results,
        pd.DataFrame(summary),
        figure,
        "Left: one frame, with the hidden food marked by a star. Right: the mean of "
        f"{design.subjects} simulated subjects a group, and each subject as a thin line.",
        headers={
            "steps_to_criterion": "steps to reach the criterion",
            "mean_success": "mean share of trials that reach the food",
        },
    )


PARADIGM = Paradigm(
    title="Latent learning in a neural world model",
    explanation="A World Model sees a maze as pixels. One group wanders through it while it is empty, "
    "and learns to predict what each move will show. Then food is hidden in one place. Both groups now "
    "take the same random steps; at intervals they update their networks, evolve a new controller in their "
    "dream, and are "
    f"tested from random starts, with {TRIAL_STEPS} steps a trial. They learn nothing from the tests. The "
    "explorers only have to find out where the food is. The control has the same networks and as many "
    "updates, but must also learn the maze from those steps.",
    run=run,
    settings=Design,
    agents=("world-model",),
    catalogue={"world-model": Subject},
    defaults=SMALL_MODEL,
)
