"""The simulated study behind `cogmaps demo`."""

from dataclasses import replace

import numpy as np

from cogmaps.api.options import check_count
from cogmaps.api.simulate import simulate
from cogmaps.data.trials import Trials, read_trials
from cogmaps.progress import log
from cogmaps.seeds import stream

PARTICIPANTS = 30


def demo_trials(seed: int) -> Trials:
    """Simulated Gaussian process learners who differ from each other about as people do."""
    rng = stream(check_count("seed", seed, 0), "demo")
    medians = {"length_scale": 1.2, "temperature": 0.06}
    parameters = {name: median * np.exp(rng.normal(0, 0.4, PARTICIPANTS)) for name, median in medians.items()}
    parameters["exploration_bonus"] = rng.normal(0.1, 0.15, PARTICIPANTS)  # some avoid uncertainty
    log.info("Simulating %d participants who follow the model gp.", PARTICIPANTS)
    table = simulate("gp", {**parameters, "initial_value": 50}, seed=seed)
    return replace(read_trials(table), source_notes=[])  # the simulation has stated the design
