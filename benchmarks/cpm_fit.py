"""cpm-toolbox's compiled delta rule, fitted from five starts. `benchmarks.search` runs it in its own Python.

It takes a table of two arms, and prints the CPU seconds and each participant's least loss.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.optimisation import FminBound, minimise


def fit(data, least_beta, most_beta):
    bounds = [[0.5, 0, 1], [5, least_beta, most_beta]]
    optimiser = FminBound(
        model=RLRW(data=data[data["ppt"] == data["ppt"].iloc[0]], dimensions=2, parameters_settings=bounds),
        data=data.groupby("ppt"),
        minimisation=minimise.LogLikelihood.bernoulli,
        number_of_starts=5,
        hessian="finite_differences",  # its quicker kind
        approx_grad=True,
    )
    optimiser.optimise()
    return [float(each["fun"]) for each in optimiser.fit]


if __name__ == "__main__":
    table, betas = pd.read_csv(sys.argv[1]), [float(each) for each in sys.argv[2:]]
    columns = {"ppt": table["participant"], "arm_left": 1, "arm_right": 2}
    columns |= {name: table["reward"].astype(float) for name in ("reward_left", "reward_right")}
    data = pd.DataFrame(columns | {"response": table["choice"], "observed": table["choice"]})
    np.random.seed(0)  # noqa: NPY002 (it draws its starts from there)
    fit(data[data["ppt"] == data["ppt"].iloc[0]], *betas)  # compiles
    started = time.process_time()
    losses = fit(data, *betas)
    print(json.dumps({"seconds": time.process_time() - started, "losses": losses}))
