"""What a run of `fit`, `recover` or `power` records of itself: in `run.json`, and to name its checkpoints."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cogmaps.data.checked_trials import Trials
from cogmaps.experiments import Experiment
from cogmaps.fitting.checkpoint import model_digest
from cogmaps.models.model import Model


def work_identity(experiment: Experiment, models: Sequence[Model]) -> tuple[object, ...]:
    """The data, their options and the models' code, as a checkpoint knows them."""
    probes = [experiment.run(index) for index in range(min(len(experiment.keys), 2))]
    # The same file can be read in many ways, so its hash is not enough.
    coded = pd.util.hash_pandas_object(experiment.trials.coded).sum()
    trials, digests = experiment.trials, [model_digest(model, probes) for model in models]
    return trials.sha256, trials.runs, int(coded), trials.options.to_json(), digests


def plain_options(trials: Trials) -> dict[str, Any]:
    """The table's options, but for files, which are kept beside the cleaned trials."""
    given = trials.options.given().items()
    plain = str | int | float | tuple | dict
    return {name: value for name, value in given if isinstance(value, plain) and name != "maze"}


def describe_model(model: Model) -> dict[str, Any]:
    parameters = {name: _describe_parameter(model, name) for name in model.parameters}
    return {"is_users": bool(model.users_parts), "parameters": parameters}


def _describe_parameter(model: Model, name: str) -> dict[str, Any]:
    parameter = model.parameters[name]
    if name in model.ties:
        return {"tied_to": model.ties[name]}
    if parameter.fixed:
        return {"fixed": parameter.typical}
    return {
        "low": parameter.low,
        "high": parameter.high,
        "log": parameter.is_log,
        "integer": parameter.integer,
        "prior": parameter.prior and str(parameter.prior),
    }
