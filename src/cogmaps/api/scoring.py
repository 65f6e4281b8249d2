"""A table, a model and each participant's parameters: what `score`, `regressors` and `maps` start from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cogmaps.api.like import fitted_points, group_points, one_fitted_model, open_results
from cogmaps.api.models import ModelSpec, one_model, values_of, with_shown_settings
from cogmaps.api.options import table_options
from cogmaps.data.checked_trials import Trials
from cogmaps.data.options import TableOptions
from cogmaps.data.sidecars import read_sidecar
from cogmaps.data.table_reader import Source
from cogmaps.data.trial_columns import with_conditions_together
from cogmaps.data.trials import read_trials
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Experiment, observed
from cogmaps.files import file_sha256
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.model import Model
from cogmaps.progress import log, progress
from cogmaps.results.folder import Results
from cogmaps.results.migration import declined_roles


@dataclass(frozen=True)
class Scoring:
    """`points` has the model's slot values for each of the experiment's keys; NaN where a fit has none."""

    experiment: Experiment
    model: Model
    points: np.ndarray

    @property
    def known(self) -> list[int]:
        return np.flatnonzero(~np.isnan(self.points).any(axis=1)).tolist()

    def columns(self) -> dict[str, np.ndarray]:
        """The loss, beliefs and prediction errors, for each row of the clean table."""
        columns: dict[str, np.ndarray] = {}
        with progress("Scoring", len(self.known)) as advance:
            for index in self.known:
                for name, values in _regressors(
                    self.experiment, self.model, index, self.points[index]
                ).items():
                    if name not in columns:
                        columns[name] = np.full(len(self.experiment.trials.table), np.nan)
                    columns[name][self.experiment.rows(index)] = values
                advance(1)
        return columns


def scoring_of(
    table: Source | Trials | None,
    model: ModelSpec | None,
    parameters: Mapping[str, float] | None,
    like: str | Path | Results | None,
    split: Mapping[str, str] | None,
    conventions: str | None,
    options: Mapping[str, Any],
    estimates: str = "own",
) -> Scoring:
    if estimates not in ("own", "group"):
        raise unknown_name("--estimates", str(estimates), ("own", "group"))
    if (is_group := estimates == "group") and like is None:
        raise InputError("--estimates group takes them from a fit; add --like DIR.")
    results, reading = (
        open_results(like, conventions, split),
        with_conditions_together(table_options(options), split),
    )
    if results:
        table = results.trials if table is None else table
        reading = reading.over(_as_fitted(table, results))
    if table is None:
        raise InputError("Give a table to score, or a fit with --like.")
    given = values_of(parameters)
    if several := [name for name, value in given.items() if np.ndim(value)]:
        raise InputError(f"{several[0]} takes one number here; for each person's estimate, give `like`.")
    trials = read_trials(table, reading, given_by="given, or as fitted" if results else "given")
    experiment, setting_notes = observed(trials), list[str]()
    if results:
        built = one_fitted_model(results, experiment, model)
        points = (group_points if is_group else fitted_points)(results, built, experiment.keys, given)
    else:
        built = one_model(experiment, model, conventions, split)
        (built,), _, setting_notes = with_shown_settings(experiment, [built], given)
        point = built.slot_values(given)
        if missing := [parameter.name for parameter in built.free if parameter.name not in given]:
            flags = " ".join(f"--set {name}=VALUE" for name in missing)
            raise InputError(
                f"{built.name} needs a value for each parameter; add {flags}, or use --like DIR."
            )
        points = np.broadcast_to(point, (len(experiment.keys), len(built.slots)))
    for note in (
        trials.source_notes
        + trials.notes
        + experiment.time_notes
        + setting_notes
        + ([] if results or "initial_value" in given else experiment.fitting_notes([built]))
    ):
        log.info(note)
    is_known = ~np.isnan(points).any(axis=1)
    if not is_known.any():
        raise InputError("The fit has no estimates for anyone in this table; check the ids and conditions.")
    if not is_known.all():
        log.info(
            "Not scored, since the fit has no estimates for them: %d participant-conditions.",
            (~is_known).sum(),
        )

    return Scoring(experiment, built, points)


def _regressors(experiment: Experiment, model: Model, index: int, point: np.ndarray) -> dict[str, np.ndarray]:
    likelihood = Likelihood(model, experiment.run(index))
    columns = experiment.regressors(likelihood.of_choices, point)
    if model.has_times:
        from cogmaps.models.choice.diffusion import refuse_late_times

        refuse_late_times(model, [likelihood.run], point)
        columns["joint_nll"] = experiment.regressors(likelihood, point)["nll"]
    return columns


def _as_fitted(table: Source | Trials, results: Results) -> TableOptions:
    """How to read a table for a fit's models: by its own options, or else as the fitted table was read."""
    if table is results.trials:
        return TableOptions()
    own = table.options if isinstance(table, Trials) else read_sidecar(table).options
    design = replace(
        results.trials.options, environments=None, transitions=None, columns=declined_roles(results.run)
    )
    if not own.given():
        coding = TableOptions(**results.run["input_coding"])
        is_file = isinstance(table, str | Path) and Path(table).is_file()
        if not (is_file and file_sha256(Path(str(table))) == results.run["input_sha256"]):
            # Another table may be recoded already, and doing that twice would go unnoticed.
            coding = replace(coding, transitions=None, reward_range=None)
        return coding.over(design)
    # The estimates mean nothing on another scale of rewards, or among other arms.
    return replace(own, reward_range=None, options=None).over(design)
