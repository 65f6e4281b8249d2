"""What `recover` and `power` share: a design, models and people to simulate, and where the results go."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps import __version__
from cogmaps.api.like import fitted_estimates, fitted_models
from cogmaps.api.models import build_models, constrained, refuse_unfittable
from cogmaps.api.records import describe_model, plain_options, work_identity
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Experiment
from cogmaps.files import check_output_folder, output_folder
from cogmaps.fitting.checkpoint import Checkpoint, clear_checkpoints, model_digest
from cogmaps.fitting.first_run import compiling_search
from cogmaps.fitting.population import Population
from cogmaps.fitting.refits import Play, Refit, refit_run, refits_from_json, simulate_run
from cogmaps.fitting.workers import Workers, run_jobs
from cogmaps.models.constraints import Constraints, scope_and_name
from cogmaps.models.likelihood import check_size
from cogmaps.models.model import Model
from cogmaps.models.parameters import number
from cogmaps.progress import log
from cogmaps.report.page import Page
from cogmaps.results.folder import Results
from cogmaps.results.simulated import SimulatedResults
from cogmaps.seeds import stream

MOST_REFITS = 2_000_000


def models_to_simulate(
    results: Results | None,
    experiment: Experiment,
    models: Any,
    conventions: str | None,
    changes: Constraints,
) -> list[Model]:
    """A fit's models keep its constraints, and `changes` come on top."""
    if results:
        built = constrained(experiment, fitted_models(results, experiment, models), changes)
    else:
        built = build_models(experiment, models, conventions, changes)
    refuse_unfittable(built)
    return built


def values_by_model(flag: str, given: Any, models: Sequence[Model]) -> list[dict[str, float]]:
    """Each model's share of values for free parameters, named `NAME` or `MODEL:NAME`."""
    if not isinstance(given or {}, Mapping):
        raise InputError(f"{flag} takes names with values, such as {{NAME: VALUE}}.")
    shares: list[dict[str, float]] = [{} for _ in models]
    for key in sorted(given or {}, key=lambda key: ":" in key):  # MODEL:NAME has the last word
        scope, name = scope_and_name(key)
        named = [
            k
            for k, model in enumerate(models)
            if scope in ("", model.name.lower()) and name in model.parameters
        ]
        free = [k for k in named if models[k].parameters[name] in models[k].free]
        if not named:
            raise unknown_name("parameter", key, dict.fromkeys(p.name for m in models for p in m.free))
        if not free:
            raise InputError(f"{name} is not estimated, so {flag} does not apply; use --fix or --free.")
        for k in free:
            shares[k][name] = number(name, given[key])
    return shares


def estimates_within_bounds(results: Results, model: Model) -> pd.DataFrame:
    """The fit's estimates of what is still free. `--bound` may have narrowed the bounds since."""
    estimates = fitted_estimates(results, model)
    return estimates.assign(
        **{p.name: estimates[p.name].clip(p.low, p.high) for p in model.free if p.name in estimates}
    )


def population_of(
    results: Results | None, model: Model, medians: Mapping[str, float], spreads: Mapping[str, float]
) -> Population:
    """Medians and spreads as given; else as in the fit, if there is one; else the defaults."""
    fitted_medians, fitted_spreads = {}, {}
    for name, values in estimates_within_bounds(results, model).items() if results else ():
        low, high = model.parameters[str(name)].to_search(values.quantile([0.25, 0.75]).to_numpy())
        fitted_medians[str(name)], spread = values.median(), (high - low) / 1.349
        if (
            results and (means := results.tables.get("group_means")) is not None
        ):  # shrunken ones are too alike
            spread = means.loc[(means["model"] == model.name) & (means["parameter"] == name), "spread"].mean()
        if spread > 0:
            fitted_spreads[str(name)] = spread
    return Population.of(model, {**fitted_medians, **medians}, {**fitted_spreads, **spreads})


@dataclass(frozen=True)
class Batch:
    """A command's simulations, from the work to the folder.

    Attributes:
        options: Everything that the user chose, as JSON holds it.
        like: The fit that gave the design.
    """

    command: str
    models: Sequence[Model]
    options: Mapping[str, Any]
    like: Results | None
    seed: int
    workers: Workers
    out: Path | None

    def __post_init__(self) -> None:
        if self.out:
            check_output_folder(self.out)
            if (self.out / "run.json").exists() and not (self.out / f".cogmaps-{self.command}.json").exists():
                raise InputError(f"{self.out} holds another command's results; choose another --out.")

    def checkpoint(
        self, experiment: Experiment, first: Play, decode: Callable[[Any], Any]
    ) -> Checkpoint | None:
        """Where work on this design is saved. The first play is tried, to refuse one that is too large."""
        probes = []
        with suppress(Exception):  # the work itself reports it
            probes.append(
                first.stage.play(self.models[first.source], first.point, stream(self.seed, "probe"))
            )
        for probe in probes:
            check_size(probe)
        if not self.out:
            return None
        code = [model_digest(model, probes) for model in self.models]
        fit = self.like and hashlib.sha256(self.like.fits.to_csv().encode()).hexdigest()
        identity = (work_identity(experiment, []), experiment.design, code, fit, self.options, self.seed)
        return Checkpoint(self.out, self.command, identity, decode)

    def refit(
        self, experiment: Experiment, make_play: Callable[[int], Play], count: int, label: str
    ) -> list[list[Refit]]:
        """Simulate `count` runs and fit every model to each."""
        with compiling_search(self.workers):
            return run_jobs(
                partial(refit_run, models=self.models),
                make_play,
                count,
                label=label,
                workers=self.workers,
                prepare=partial(simulate_run, models=self.models, seed=self.seed),
                releases_gil=all(model.is_compiled for model in self.models),
                checkpoint=self.checkpoint(experiment, make_play(0), refits_from_json),
            )

    def check_refits(self, refits: Sequence[Sequence[Refit]]) -> list[str]:
        """Notes on the fits of one simulated model or design that failed; an error if none is of use."""
        reasons = Counter(next(filter(None, (fit.failure for fit in fits)), "") for fits in refits)
        if not reasons.pop("", 0):
            raise InputError(reasons.most_common(1)[0][0])
        if len(self.models) > 1 and all(np.isnan([fit.gain for fit in fits]).any() for fits in refits):
            raise InputError(
                "This design has too few choices to compare models on held-out ones; add trials."
            )
        return [
            f"{count:,} of {len(refits):,} simulated runs lack a fit, and are left out. {why}"
            for why, count in reasons.most_common(3)
        ]

    def finish(
        self,
        experiment: Experiment,
        answer: str,
        tables: Mapping[str, pd.DataFrame],
        notes: list[str],
        page: Callable[[SimulatedResults], Page] | None,
        figures: str | None = None,
    ) -> SimulatedResults:
        """The results, written to `out` if there is one."""
        for note in notes:
            log.info(note)
        run = {
            "cogmaps_version": __version__,
            "command": self.command,
            "task": experiment.trials.task,
            "like_input_sha256": self.like and self.like.run["input_sha256"],
            "seed": self.seed,
            "options": {**plain_options(experiment.trials), **self.options},
            "models": {model.name: describe_model(model) for model in self.models},
            "notes": experiment.simulation_notes + notes,
        }
        results = SimulatedResults(answer, {name: own for name, own in tables.items() if len(own)}, run)
        if self.out:
            with output_folder(self.out, self.command) as staging:
                results.write_into(staging)
                if page:
                    page(results).write(staging / "report.html", figures)
            clear_checkpoints(self.out, self.command)
        return results
