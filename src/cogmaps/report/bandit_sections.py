"""The parts of a fit's page that are particular to bandits."""

from collections.abc import Mapping
from typing import Any

from cogmaps.analysis.verdicts import VERDICTS
from cogmaps.data.bandit import BanditTrials
from cogmaps.experiments.bandit import BanditExperiment
from cogmaps.report.behaviour import behaviour_sections
from cogmaps.report.check_curves import LABELS, curves_figure, mean_squared_errors
from cogmaps.report.page import Block, Note, Section, Table
from cogmaps.report.rule_sections import parts_of
from cogmaps.results.doubts import undetermined
from cogmaps.results.folder import Results

_ONE_STEP = (
    "These are one-step-ahead checks: each model predicts the next choice from the person's real history."
)
_DRIFT = (
    "There are no simulated learning curves, because this study's rewards drift away from the payoffs that "
    "--environments lists; give that file a trial column."
)
_WU2020 = (
    "Wu, C. M., Schulz, E., Garvert, M. M., Meder, B., & Schuck, N. W. (2020). Similarities and differences "
    "in spatial and non-spatial cognitive maps. PLOS Computational Biology, 16(9), e1008149."
)
_WU2021 = (
    "Wu, C. M., Schulz, E., & Gershman, S. J. (2021). Inference and search on graph-structured spaces. "
    "Computational Brain & Behavior, 4, 125-147."
)
_GLOSSES = {
    "gp": "a Gaussian process with a radial basis function kernel",
    "gp-shepard": "a Gaussian process with a Shepard kernel",
    "gp-exponential": "a Gaussian process with an exponential kernel",
    "gp-matern32": "a Gaussian process with a Matérn 3/2 kernel",
    "gp-matern52": "a Gaussian process with a Matérn 5/2 kernel",
    "gp-diffusion": "a Gaussian process with a diffusion kernel (Wu et al., 2021)",
    "gp-sr": "a Gaussian process with a random-walk successor kernel",
    "bmt": "a Bayesian mean tracker",
    "kalman": "a Kalman filter for drifting payoffs",
    "rw": "a Rescorla-Wagner learner",
    "wsls": "biases to stay after a win and to shift after a loss",
    "knn": "a k-nearest-neighbours learner (Wu et al., 2021)",
    "dnn": "a learner that averages observations within a radius (Wu et al., 2021)",
    "random": "a chooser that does not learn",
    "repeat": "a bias to repeat the last choice",
    "near": "a cost of distance from the last choice",
    "start": "a cost of distance from the cursor's start",
    "familiar": "a bias towards options chosen often in the round",
    "straight": "a bias towards options in line with the cursor's start",
    "kernel": "a bias towards recent choices (a choice kernel)",
    "dual": "separate learning rates for positive and negative prediction errors",
    "decay": "decay of unchosen options' values",
    "ard": "one length scale for each dimension",
    "forget": "forgetting of older observations",
    "noise": "free observation noise",
    "lapse": "a free lapse rate",
    "initial": "a free initial value of untried options",
}


def check_sections(results: Results) -> list[Section]:
    curves = results.tables.get("checks/curves")
    if curves is None:
        return []
    assert isinstance(results.trials, BanditTrials)
    is_free_play = (curves["method"] == "simulated").all()
    blocks: list[Block]
    is_steady = is_free_play and VERDICTS in results.tables  # the checks themselves looked for drift
    if not is_steady and BanditExperiment(results.trials).rewards.has_unlisted_drift:
        if is_free_play:  # an earlier release played these on steady payoffs
            return [Section("Predictive checks", [Note(f"{_DRIFT} Fit again for one-step-ahead checks.")])]
        blocks = [Note(f"{_ONE_STEP} {_DRIFT}")]
    elif is_free_play:
        blocks = [
            "Each fitted model plays its participant's own environments afresh, seeing only its own choices "
            "and rewards. A model can win the comparison and still behave unlike people; that shows here."
        ]
    else:
        blocks = [
            Note(
                f"{_ONE_STEP} Simulated learning curves need the payoffs of unchosen options, for every "
                "round: fit with --environments FILE."
            )
        ]
    errors = mean_squared_errors(curves).rename(
        columns={name: label.lower() for name, label in LABELS.items()}
    )
    blocks += [
        curves_figure(results),
        Table(errors.reset_index(), "Mean squared error of each model's curves."),
    ]
    return [Section("Predictive checks", blocks)]


def behaviour(results: Results) -> list[Section]:
    assert isinstance(results.trials, BanditTrials)
    extras = {
        name.removeprefix("fitted/"): table
        for name, table in results.tables.items()
        if name.startswith("fitted/")
    }
    return behaviour_sections(
        results.trials,
        fits=results.fits,
        folds=results.folds,
        extras=extras,
        people=results.people(),
        starts=_fixed_starts(results),
        doubts={model: undetermined(results, model) for model in results.run["models"]},
    )


def describe_models(results: Results) -> tuple[str, list[str]]:
    """Sentences for the methods paragraph, and their references."""
    assert isinstance(results.trials, BanditTrials)
    described = []
    for model in results.run["models"]:
        learner, *terms = (_GLOSSES.get(part, f"our own component {part}") for part in parts_of(model))
        described.append(f"{model}, {learner}{' with ' * bool(terms)}{' and '.join(terms)}")
    low, high = results.trials.reward_range
    rule = "mixed with uniform choice at the lapse rate"
    if results.run["options"]["conventions"] == "wu2020":
        rule = "with that paper's floor on values and clipping of probabilities"
    text = (
        f"The models were: {'; '.join(described)}. Rewards were rescaled so that {low:g} to {high:g} became "
        "-0.5 to 0.5, beliefs restarted each round, and choices were scored after a round's first "
        f"observation. {_describe_design(results.trials)}{_describe_starts(results)}"
        f"Choice probabilities were a softmax of expected reward "
        "plus, where the learner tracks it, an exploration bonus times its standard deviation (Wu et al., "
        f"2020), {rule}."
    )
    return text, [_WU2020, *([_WU2021] if "2021" in text else [])]


def _describe_design(trials: BanditTrials) -> str:
    sentences = {
        "Each context had beliefs of its own, and counted as a round in this. ": "context" in trials.coded,
        "Choice probabilities and chance covered only the options on offer. ": trials.options.offered,
        "Models also learned from the rewards shown for unchosen options. ": trials.unchosen.size,
    }
    return "".join(sentence for sentence, applies in sentences.items() if applies)


def _initial_values(results: Results) -> dict[str, Mapping[str, Any]]:
    """By model, as `run.json` has them. A user's own parameter of that name may mean anything."""
    stored = {name: model["parameters"] for name, model in results.run["models"].items()}
    return {
        name: own["initial_value"]
        for name, own in stored.items()
        if "initial_value" in own and "reward_origin" not in own
    }


def _fixed_starts(results: Results) -> dict[str, float]:
    return {name: spec["fixed"] for name, spec in _initial_values(results).items() if "fixed" in spec}


def _describe_starts(results: Results) -> str:
    models: dict[str, list[str]] = {}
    for name, spec in _initial_values(results).items():
        start = f"a reward of {spec['fixed']:g}" if "fixed" in spec else "the estimated initial_value"
        models.setdefault(start, []).append(name)
    starts = [f"{start} in {' and '.join(names)}" for start, names in models.items()]
    return f"Untried options started at {', and at '.join(starts)}. " if starts else ""
