"""The tables behind a report's predictive checks, for any task."""

from importlib import import_module

import pandas as pd

from cogmaps.analysis.fitted_study import FittedStudy

# Each has the task's `predictive_checks`. Only that task's code is loaded.
_MODULES = {
    "bandit": "cogmaps.analysis.bandit_checks",
    "two-step": "cogmaps.analysis.two_step_checks",
    "maze": "cogmaps.analysis.maze_checks",
}


def check_tables(study: FittedStudy) -> dict[str, pd.DataFrame]:
    """Tables by name."""
    own = import_module(_MODULES[study.experiment.trials.task])
    tables = own.predictive_checks(study) if study.indices else {}
    if any(model.has_times for model in study.models):
        from cogmaps.analysis.time_checks import time_checks

        tables |= time_checks(study)
    return tables
