"""Quantiles of response times by difficulty: people beside their fitted diffusions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogmaps.analysis.fitted_study import FittedRun, FittedStudy
from cogmaps.models.choice.diffusion import draw_times
from cogmaps.models.likelihood import Likelihood

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
DIFFICULTIES = ("hard", "medium", "easy")
LEAST_TIMES = 15  # of one run
_REPEATS = 10


def time_checks(study: FittedStudy) -> dict[str, pd.DataFrame]:
    """Means over participants of each one's quantiles, `observed` and `simulated` on their real history.

    A person's trials fall into thirds by how far the fitted model's choice probability is from a half.
    """
    parts = []
    for model, points in zip(study.models, study.points, strict=True):
        if not model.has_times:
            continue
        alone = replace(study, models=[model], points=[points])
        found = alone.of_each_run(_quantiles, plays=False, label="Checking response times")
        parts += [
            (condition, model.name, difficulty, quantile, *pair)
            for condition, of_run in zip(alone.conditions, found, strict=True)
            for difficulty, of_third in zip(DIFFICULTIES, of_run, strict=False)
            for quantile, pair in zip(QUANTILES, of_third, strict=True)
        ]
    if not parts:
        return {}
    keys = ["condition", "model", "difficulty", "quantile"]
    people = pd.DataFrame(parts, columns=[*keys, "observed", "simulated"]).groupby(keys, sort=False)
    table = people.agg(
        observed=("observed", "mean"),
        se=("observed", "sem"),
        simulated=("simulated", "mean"),
        n=("observed", "size"),
    )
    return {"checks/times": table.reset_index()}


def _quantiles(fitted: FittedRun) -> list[np.ndarray]:
    """For each difficulty, `(n_quantiles, 2)`. Each simulated sample is as small as the observed one."""
    run, (model, point, rng) = fitted.run, next(fitted.players("times"))
    assert run.times is not None
    simulated = draw_times(model, run, point, rng, _REPEATS)
    rows = np.flatnonzero(~np.isnan(run.times + simulated[0]))
    if len(rows) < LEAST_TIMES:
        return []
    ease = np.abs(np.exp(-Likelihood(model, run).of_choices.row_losses(point)[rows]) - 0.5)
    # Ties are broken at random, or a third would stand for a stretch of the session.
    thirds = np.array_split(rows[np.lexsort((rng.random(len(rows)), ease.round(9)))], len(DIFFICULTIES))
    return [
        np.column_stack(
            [
                np.quantile(run.times[own], QUANTILES),
                np.quantile(simulated[:, own], QUANTILES, axis=1).mean(axis=1),
            ]
        )
        for own in thirds
    ]
