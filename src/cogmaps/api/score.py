"""`score`: a model's loss, beliefs and prediction errors on every trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaps.api.models import ModelSpec
from cogmaps.api.scoring import scoring_of
from cogmaps.data.checked_trials import Trials
from cogmaps.data.headers import free_name
from cogmaps.data.table_reader import Source
from cogmaps.results.folder import Results


def score(
    table: Source | Trials | None = None,
    model: ModelSpec | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    like: str | Path | Results | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Each row of the table, in its order, with `nll` (NaN if unscored), beliefs and prediction errors.

    `nll` is the loss of the choice. A model of response times adds `joint_nll`, of the choice and its time.

    >>> import cogmaps
    >>> table = cogmaps.simulate("random", participants=1, rounds=1, trials=3)
    >>> cogmaps.score(table, "random")["nll"].round(3).tolist()
    [nan, 4.159, 4.159]

    Args:
        table: The trials; with `like`, those of that fit by default, without your other columns. A DataFrame
            keeps its index.
        model: With `like`, it can be left out if the fit has only one.
        parameters: A value for every free parameter. With `like`, those to change.
        like: A fit, whose estimates and options are used for each participant and condition.
        split: As for `fit`; `parameters` then has each `NAME[level]`.
        conventions: `"wu2020"` for that paper's exact likelihood.
        **options: How to read the table; see `read_trials`.
    """
    scoring = scoring_of(table, model, parameters, like, split, conventions, options)
    trials, columns = scoring.experiment.trials, scoring.columns()
    taken = [*trials.table, *columns]
    kept = trials.table.rename(columns={name: free_name(f"{name}_as_given", taken) for name in columns})
    scored = kept.assign(**columns).sort_index()
    if not isinstance(table, pd.DataFrame):
        return scored.reset_index(drop=True)
    # So `table["nll"] = scored["nll"]` lines up. Named levels are columns now, and names must not clash.
    return scored.set_axis(table.index[scored.index].set_names([None] * table.index.nlevels))
