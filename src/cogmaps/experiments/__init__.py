"""Each task's trials, models and simulation behind one interface, so that every tool serves every task."""

from cogmaps.data.checked_trials import Trials
from cogmaps.data.options import TableOptions
from cogmaps.experiments.base import Design, Experiment, Stage

__all__ = ["Design", "Experiment", "Stage", "observed", "planned"]


def _class_of(task: str) -> type[Experiment]:
    """Imported when needed, so that a bandit fit does not wait for the other tasks' code."""
    if task == "two-step":
        from cogmaps.experiments.two_step import TwoStepExperiment

        return TwoStepExperiment
    if task == "maze":
        from cogmaps.experiments.maze import MazeExperiment

        return MazeExperiment
    from cogmaps.experiments.bandit import BanditExperiment

    return BanditExperiment


def observed(trials: Trials, design: Design | None = None, seed: int = 0) -> Experiment:
    return _class_of(trials.task)(trials, design, seed)


def planned(options: TableOptions, design: Design, seed: int = 0) -> Experiment:
    return _class_of(options.task or "bandit").planned(options, design, seed)
