"""Simulating a whole study and testing one effect inside the group model: a job of `power`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogmaps.data.people import as_category
from cogmaps.errors import InputError
from cogmaps.fitting.failures import failure_text
from cogmaps.fitting.hierarchical.design import GroupDesign
from cogmaps.fitting.hierarchical.pooling import Pooler
from cogmaps.fitting.hierarchical.tables import Summary
from cogmaps.fitting.individual import fit_run
from cogmaps.fitting.power import Recruitment
from cogmaps.fitting.refits import Play
from cogmaps.models.model import Model
from cogmaps.seeds import stream


@dataclass(frozen=True)
class Study:
    """`plays` are those of the `recruitment`, and `number` tells its chains from other studies'."""

    recruitment: Recruitment
    plays: Sequence[Play]
    number: int


@dataclass(frozen=True)
class Verdict:
    """The tested effect as a fit would report it. `doubt` says why it has no `p`."""

    estimate: float
    p: float
    doubt: str = ""


def study_design(recruitment: Recruitment, model: Model) -> GroupDesign:
    """That of `--group`, of two conditions, or of `--formula` with one number."""
    name, values = recruitment.predictor, recruitment.values
    runs = pd.DataFrame({"participant": [person for person, _ in recruitment.plays]})
    runs["condition"] = as_category(["all"] * len(runs))
    runs[name] = values if name == "covariate" else as_category(map(str, values))
    group = name if name == "group" else None
    return GroupDesign.of(model, runs, [[(name,)]] * len(model.free), group)


def run_study(study: Study, model: Model, parameter: str, seed: int) -> Verdict:
    try:
        runs = [
            play.stage.play_with_times(model, play.point, stream(seed, "play", *play.name))
            for play in study.plays
        ]
    except Exception as error:
        raise InputError(failure_text(model, error)) from error
    separate = [fit_run(run, [model], cross_validate=False)[0] for run in runs]
    if not any(len(fit.points) for fit in separate):
        raise InputError(separate[0].failure or "No choice can be scored in this design; add trials.")
    pooler = Pooler(runs, int(stream(seed, "study", study.number).integers(2**62)))
    pooled = pooler.fit(model, study_design(study.recruitment, model), separate)
    effects = Summary(model, pooled).tables["group_effects"]
    row = effects[effects["parameter"] == parameter].iloc[-1]
    return Verdict(float(row["estimate"]), float(row["p"]), row["doubt"])


def detections(verdicts: Sequence[Verdict], direction: float, alpha: float) -> tuple[float, float]:
    """The share that are significant, and in the true direction if there is one; and its standard error."""
    hits = sum(each.p < alpha and each.estimate * direction >= 0 for each in verdicts)
    smoothed = (hits + 1) / (len(verdicts) + 2)  # so that none or all do not look certain
    return hits / len(verdicts), float(np.sqrt(smoothed * (1 - smoothed) / len(verdicts)))
