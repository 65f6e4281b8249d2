"""A dress rehearsal: simulated participants take the study over HTTP, on a scratch database."""

import secrets
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from cogmaps.api.models import ModelSpec, one_model
from cogmaps.experiments import observed
from cogmaps.files import check_output_folder
from cogmaps.models.parameters import number
from cogmaps.progress import log, progress
from cogmaps.study.client import Tab
from cogmaps.study.export import Export, write_export
from cogmaps.study.folder import check, open_to_run, read_secret
from cogmaps.study.server import serving


def rehearse(
    folder: str | Path,
    out: str | Path,
    *,
    participants: int = 4,
    model: ModelSpec | None = None,
    parameters: Mapping[str, float | str] | None = None,
    seed: int = 0,
) -> Export:
    """Export what the study in `folder` would record of simulated participants. Its own data are untouched.

    Args:
        model: Any model of the study's task; by default the first of its usual ones.
        parameters: The model's values, shared by all; the others take their typical value.
    """
    config, images = check(Path(folder))
    check_output_folder(Path(out))
    schedule = config.schedule.model_copy(update={"gap_hours": 0})
    config = config.model_copy(update={"database": "", "open": True, "schedule": schedule})

    with tempfile.TemporaryDirectory() as scratch, open_to_run(Path(scratch), config, images) as study:
        rules, simulated = study.procedure, study.task.simulated()
        built = one_model(observed(simulated.example(rules)), model, None)
        values = {parameter.name: parameter.typical for parameter in built.free}
        values |= {name: number(name, value) for name, value in (parameters or {}).items()}
        point = built.slot_values(values)
        stated = ", ".join(f"{name}={value:g}" for name, value in values.items())
        log.info("Simulating %s%s.", built.name, stated and f" with {stated}")

        with (
            serving(study, read_secret(Path(scratch))) as port,
            progress("Simulated participants", participants) as advance,
        ):
            for person, rng in enumerate(np.random.default_rng(seed).spawn(participants), 1):
                for part in range(1, config.design.parts + 1):
                    with closing(Tab(port)) as tab:
                        key = secrets.token_hex(16)
                        tab.arrive(key=key, prolific_id=f"simulated{person}", part=part, consent=True)
                        tab.play(simulated(rules, built, point, rng, person))
                advance(1)
        return write_export(study, Path(out), simulated=True)
