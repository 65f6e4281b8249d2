"""Stay probabilities and their regression: people beside their fitted models."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cogmaps.analysis.fitted_study import FittedRun, FittedStudy
from cogmaps.analysis.verdicts import PEOPLE, SHARE_TOLERANCE, VERDICTS, Measure, share, verdict_table
from cogmaps.experiments.stays import stay_analysis, stay_counts, stay_probabilities
from cogmaps.experiments.two_step import TwoStepExperiment
from cogmaps.models.model import ChoiceRows

_CODING = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
RUNS_A_CELL, _RUNS_IN_PYTHON = 2000, 200
_MOST_TRIALS = 1_000_000  # simulated for a cell


def stay_regression(counts: np.ndarray) -> np.ndarray:
    """The logistic regression stay ~ reward * factor, from counts `(..., 2, 4)`; see `StayAnalysis`.

    Rewarded and the factor's first level are +1, the others -1. The model is saturated, so its estimates
    are contrasts of the cells' log odds. Half a stay and half a switch are added to each cell, which keeps
    them finite. They are NaN if a cell has no pairs.
    """
    stays, pairs = counts[..., 0, :], counts[..., 1, :]
    return np.where(pairs > 0, np.log((stays + 0.5) / (pairs - stays + 0.5)), np.nan) @ _CODING.T / 4


def predictive_checks(study: FittedStudy[TwoStepExperiment]) -> dict[str, pd.DataFrame]:
    """Each participant's measures, and their mean over runs of the same length by each fitted model."""
    experiment, measured = study.experiment, study.of_each_run(_measure)
    keys = [
        (*experiment.keys[index], name) for index in study.indices for name in (PEOPLE, *study.model_names)
    ]
    table = pd.DataFrame(keys, columns=["participant", "condition", "model"])
    analysis = stay_analysis(experiment.variant)
    table[[*analysis.cells, *analysis.terms]] = np.vstack(measured)
    measures = (
        share("stay probability"),
        Measure("effect of reward on staying", SHARE_TOLERANCE),
        Measure(f"interaction of reward and {analysis.factor}", SHARE_TOLERANCE),
    )
    # Differences between means of two cells each.
    values = np.array(measured)[..., :4] @ (_CODING[[0, 1, 3]] / [[4], [2], [2]]).T
    verdicts = verdict_table(values, study.conditions, study.model_names, measures)
    return {"checks/stay": table, VERDICTS: verdicts}


def _measure(fitted: FittedRun) -> np.ndarray:
    groups: list[Iterable[ChoiceRows]] = [[fitted.run]]
    stage, rows = fitted.stage, []
    for model, point, rng in fitted.players():
        wanted = min(RUNS_A_CELL if model.is_compiled else _RUNS_IN_PYTHON, _MOST_TRIALS / len(stage.trial))
        groups.append(stage.plays(model, point, rng, math.ceil(wanted / fitted.n_people)))
    for runs in groups:
        counts = np.array([stay_counts(each.events, stage.trial, stage.variant) for each in runs])
        rows.append(pd.DataFrame(np.hstack([stay_probabilities(counts), stay_regression(counts)])).mean())
    return np.array(rows)
