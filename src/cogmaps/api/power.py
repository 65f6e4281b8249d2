"""`power`: how many participants and rounds a study needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.api.like import open_results
from cogmaps.api.models import ModelSpec
from cogmaps.api.options import check_count, check_figures
from cogmaps.api.planning import MOST_REFITS, Batch, models_to_simulate, population_of, values_by_model
from cogmaps.api.simulate import simulated_experiment
from cogmaps.data.limits import check_limit
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Design, Experiment, Stage
from cogmaps.fitting.population import Population
from cogmaps.fitting.power import HIERARCHICAL, TESTS, Association, Contest, Difference, Question, summarise
from cogmaps.fitting.refits import Play
from cogmaps.fitting.workers import Workers, run_jobs
from cogmaps.models.constraints import Constraints, with_pooled_bounds
from cogmaps.models.model import Model
from cogmaps.models.parameters import number
from cogmaps.report.power import power_answer, power_page
from cogmaps.results.folder import Results
from cogmaps.results.simulated import SimulatedResults
from cogmaps.seeds import stream

Counts = int | str | Sequence[int]
CORRELATION, STUDIES = 0.5, 100


def power(
    models: ModelSpec | Iterable[ModelSpec] | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    difference: Mapping[str, float] | None = None,
    slope: Mapping[str, float] | None = None,
    covariate: Mapping[str, float] | None = None,
    participants: Counts = (10, 20, 40, 80),
    rounds: Counts | None = None,
    trials: Counts | None = None,
    like: str | Path | Results | None = None,
    spreads: Mapping[str, float] | None = None,
    within: bool = False,
    correlation: float | None = None,
    test: str | None = None,
    share: float | None = None,
    alpha: float = 0.05,
    pools: int = 10,
    studies: int | None = None,
    noise_sd: float | None = None,
    smoothness: float | None = None,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] = (),
    bounds: Mapping[str, tuple[float, float]] | None = None,
    tie: Mapping[str, str] | None = None,
    priors: Mapping[str, str] | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    out: str | Path | None = None,
    report: bool = True,
    figures: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    **options: Any,
) -> SimulatedResults:
    """The chance of detecting a difference, a slope or a correlation or, without those, the right model.

    The tables are `power` and `population`. The design's options are those of `simulate`, and the others
    those of `fit`.

    >>> found = power("rw", difference={"temperature": 0.1}, participants=[5, 10], rounds=2, pools=5)
    >>> found.power["participants"].tolist()
    [5, 10]

    Args:
        models: One for a question about a parameter; several to tell apart.
        parameters: The simulated people's medians; by default typical values, or the fit's.
        difference: One parameter, and what the second group or condition adds to its median.
        slope: One parameter, and what one SD of a covariate such as age adds to its median.
        covariate: One parameter, and the correlation of its true values with a covariate.
        participants: The sample sizes to try; between groups, the size of each.
        rounds: The numbers of rounds to try.
        trials: The numbers of trials in a round to try.
        like: A fit, which gives the design and the default medians and spreads.
        spreads: Standard deviations over people, in log units for parameters on a log scale.
        within: The same people meet both conditions.
        correlation: With `within`, that of their true values in the two; 0.5 by default.
        test: `"rank"` (Mann-Whitney, Wilcoxon or Spearman; the default), `"t"` (Welch's, paired or
            Pearson), or `"hierarchical"`, the test inside the group model.
        share: Between models, the share of people who follow the right one; all by default.
        alpha: The test's level. A model wins if it beats chance and has a pxp of `1 - alpha`.
        pools: Independent pools of simulated people, at least 5. Four times as many halve the error.
        studies: For the hierarchical test, which has no pools: whole studies of each size; 100 by default.
    """
    results, seed = open_results(like, conventions), check_count("seed", seed, 0)
    check_figures(figures, bool(out and report))
    changes = Constraints(fix or {}, free or (), bounds or {}, tie or {}, priors or {}, split or {})
    sizes, pools = _counts("participants", participants, 3), check_count("pools", pools, 5)
    lengths = product(_lengths("rounds", rounds), _lengths("trials", trials))
    designs = [Design(*length, noise_sd, smoothness) for length in lengths]
    experiments = [
        simulated_experiment(results, design, seed, options, is_quiet=place > 0)
        for place, design in enumerate(designs)
    ]
    if (difference or slope or covariate) and models is None and not results:
        models = experiments[0].default_models[0]
    built = models_to_simulate(results, experiments[0], models, conventions, changes)
    for experiment in experiments[1:]:
        experiment.provide_for(built)
    medians, sds = values_by_model("--set", parameters, built), values_by_model("--spread", spreads, built)
    populations = [population_of(results, *each) for each in zip(built, medians, sds, strict=True)]
    alpha = _between("alpha", alpha, 1e-6, 0.49)
    question: Question
    asked: dict[str, Any]
    effects = {"difference": difference, "slope": slope, "covariate": covariate}
    if kinds := [kind for kind, given in effects.items() if given]:
        _refuse_options("applies to telling models apart", share=share)
        _refuse_options(f"is another question than --{kinds[0]}", **dict.fromkeys(kinds[1:], True))
        baseline, name, amount = _effect(f"--{kinds[0]}", effects[kinds[0]], populations)
        if (test := test or "rank") not in TESTS:
            raise unknown_name("test", test, TESTS)
        asked = {"parameter": name, "test": test, "correlation": None}
        if difference:
            question = _difference(baseline, name, amount, within, correlation, test, alpha)
            asked["correlation"] = question.correlation
            asked["medians"] = [each.medians[name] for each in (question.baseline, question.changed)]
        else:
            _refuse_options("needs --difference", within=within or None, correlation=correlation)
            question = _association(baseline, name, amount, bool(covariate), test, alpha, seed)
            asked[kinds[0]] = amount
    else:
        if len(built) < 2:
            raise InputError(
                "Give --difference, --slope or --covariate NAME=AMOUNT to detect, or several --models to "
                "tell apart."
            )
        _refuse_options("needs --difference", within=within or None, correlation=correlation, test=test)
        question = Contest(
            populations, _between("share", 1 if share is None else share, 1 / len(built), 1), alpha
        )
        asked = {"share": question.share}
    per_pool = question.pool_size(sizes[-1]) * question.n_plays
    if test == HIERARCHICAL:
        studies = _checked_studies(studies, built[0], alpha)
        n_fits = 4 * sum(sizes) * studies
    else:
        _refuse_options("needs --test hierarchical", studies=studies)
        n_fits = per_pool * pools * len(built)
    remedy = "lower --participants, --pools or --studies, or try fewer designs"
    check_limit("This analysis", n_fits * len(designs), MOST_REFITS, "fits", remedy)

    chosen = {
        "question": asked,
        "participants": sizes,
        "alpha": alpha,
        "pools": pools,
        "studies": studies,
        "pool_size": per_pool // question.n_plays,
        "designs": [asdict(each.design) for each in experiments],
        "set": medians,
        "spread": sds,
        "conventions": results.run["options"]["conventions"] if results else conventions,
        **vars(changes),
    }
    batch = Batch(
        "power", built, chosen, results, seed, Workers(workers, scheduler), Path(out) if out else None
    )
    rows, notes, cores = list[dict[str, object]](), list[str](), batch.workers.cores
    for place, experiment in enumerate(experiments, 1):
        make_play = _player(experiment, question, seed)
        label, length = (
            f"Design {place} of {len(designs)}",
            {name: getattr(experiment.design, name) for name in ("rounds", "trials")},
        )
        if studies and not isinstance(question, Contest):
            found, remarks = _whole_studies(batch, experiment, question, make_play, sizes, studies, label)
        else:
            refits = batch.refit(experiment, make_play, per_pool * pools, label)
            remarks = batch.check_refits(refits)
            pooled = [refits[start : start + per_pool] for start in range(0, len(refits), per_pool)]
            found = [row for size in sizes for row in summarise(question, pooled, size, seed, cores)]
        rows, notes = rows + [length | row for row in found], notes + remarks
    table = (
        pd.DataFrame(rows).dropna(axis=1, how="all").sort_values("model", kind="stable", ignore_index=True)
    )
    table = table[["model", *table.columns.drop("model")]]
    tables = {
        "power": table,
        "population": pd.concat([each.table() for each in populations], ignore_index=True),
    }
    return batch.finish(
        experiments[0], power_answer(table, asked), tables, notes, power_page if report else None, figures
    )


def _player(experiment: Experiment, question: Question, seed: int) -> Callable[[int], Play]:
    """A function from a job's number to its play."""

    @lru_cache(maxsize=1)  # a person's plays of one session follow each other
    def stage(person: int, session: int) -> Stage:
        rng = stream(seed, "stage", person, session)
        return experiment.stage(int(rng.integers(len(experiment.keys))), rng)

    def play(job: int) -> Play:
        person, which = divmod(job, question.n_plays)
        source, point, session = question.play(person, which, seed)
        return Play(stage(person, session), source, point, (person, session))

    return play


def _whole_studies(
    batch: Batch,
    experiment: Experiment,
    question: Difference | Association,
    make_play: Callable[[int], Play],
    sizes: Sequence[int],
    count: int,
    label: str,
) -> tuple[list[dict[str, object]], list[str]]:
    """The hierarchical test's rows and notes, from `count` studies of each size and as many null ones."""
    from cogmaps.fitting.hierarchical.studies import Study, Verdict, detections, run_study

    model, plan = question.baseline.model, list(product(sizes, (True, False), range(count)))

    def make_study(job: int) -> Study:
        size, has_effect, study = plan[job]
        recruitment = question.recruit(study, size, has_effect)
        plays = [make_play(person * question.n_plays + number) for person, number in recruitment.plays]
        return Study(recruitment, plays, study)

    verdicts = run_jobs(
        partial(run_study, model=with_pooled_bounds(model), parameter=question.parameter, seed=batch.seed),
        make_study,
        len(plan),
        label=label,
        workers=batch.workers,
        releases_gil=False,  # in small studies, much of the sampler's time is Python's
        checkpoint=batch.checkpoint(experiment, make_play(0), lambda saved: Verdict(**saved)),
    )
    rows: list[dict[str, object]] = []
    for size, start in zip(sizes, range(0, len(plan), 2 * count), strict=True):
        power = detections(verdicts[start : start + count], question.direction, question.alpha)
        false = detections(verdicts[start + count : start + 2 * count], 0, question.alpha)
        names = ("power", "power_se", "false_positive_rate", "false_positive_se")
        rows.append(
            {"model": model.name, "participants": size} | dict(zip(names, power + false, strict=True))
        )
    doubts = Counter(each.doubt for each in verdicts if each.doubt)
    return rows, [
        f"In {number:,} of {len(plan):,} simulated studies the effect was {doubt}, which counts as "
        "not detected."
        for doubt, number in doubts.items()
    ]


def _checked_studies(studies: int | None, model: Model, alpha: float) -> int:
    if any(parameter.prior for parameter in model.free):
        raise InputError("The hierarchical test learns its priors from the group; drop it, or drop --prior.")
    if alpha < 0.01:
        raise InputError("The hierarchical test has too few draws for an --alpha below 0.01; raise it.")
    return check_count("studies", STUDIES if studies is None else studies, 5)


def _effect(flag: str, given: Any, populations: list[Population]) -> tuple[Population, str, float]:
    """The one population, parameter and amount that the question is about."""
    if len(populations) > 1:
        names = ", ".join(each.model.name for each in populations)
        raise InputError(f"{flag} is about one model; choose one of {names} with --models.")
    (amounts,) = values_by_model(flag, given, [populations[0].model])
    if len(amounts) > 1:
        raise InputError(f"{flag} takes one parameter; run the command once for each.")
    ((name, amount),) = amounts.items()
    return populations[0], name, amount


def _association(
    people: Population, name: str, amount: float, is_correlation: bool, test: str, alpha: float, seed: int
) -> Association:
    """A correlation takes its share of the people's spread. A slope comes on top of it."""
    axis = list(people.medians).index(name)
    if not is_correlation:
        moved = Population.of(people.model, {name: people.medians[name] + amount}, {})
        slope = moved.centre[axis] - people.centre[axis] if amount else 0.0
        return Association(people, name, slope, test, alpha, seed)
    spread, correlation = people.spread.astype(float), _between("covariate", amount, -1, 1)
    slope, spread[axis] = correlation * spread[axis], np.sqrt(1 - correlation**2) * spread[axis]
    return Association(replace(people, spread=spread), name, slope, test, alpha, seed)


def _difference(
    baseline: Population, name: str, amount: float, within: bool, correlation: Any, test: str, alpha: float
) -> Difference:
    model = baseline.model
    moved = Population.of(model, {name: baseline.medians[name] + amount}, {})
    is_moved = [bool(amount) and parameter.name == name for parameter in model.free]
    changed = replace(baseline, centre=np.where(is_moved, moved.centre, baseline.centre))
    if not within:
        _refuse_options("needs --within", correlation=correlation)
        return Difference(baseline, changed, name, None, test, alpha)
    correlation = _between("correlation", CORRELATION if correlation is None else correlation, -1, 1)
    return Difference(baseline, changed, name, correlation, test, alpha)


def _counts(name: str, given: Any, least: int) -> list[int]:
    """From a number, a list, or text such as `10,20`."""
    listed = given.replace(",", " ").split() if isinstance(given, str) else given
    items = list(listed) if np.iterable(listed) else [listed]
    whole = [int(item) if isinstance(item, str) and item.isdecimal() else item for item in items or [given]]
    return sorted({check_count(name, item, least) for item in whole})


def _lengths(name: str, given: Any) -> Sequence[int | None]:
    return [None] if given is None else _counts(name, given, 1)


def _between(name: str, given: Any, least: float, most: float) -> float:
    if not least <= (value := number(f"--{name}", given)) <= most:
        raise InputError(f"--{name} must lie between {least:g} and {most:g}, not {value:g}.")
    return value


def _refuse_options(reason: str, **given: object) -> None:
    for name in (name for name, value in given.items() if value is not None):
        raise InputError(f"--{name} {reason}; drop it.")
