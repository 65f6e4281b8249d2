"""`fit --hierarchical`: the question about people, and the tables that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaps.api.options import check_count
from cogmaps.data.headers import free_name, name_key
from cogmaps.data.limits import check_limit
from cogmaps.data.people import as_category, read_predictors
from cogmaps.data.table_reader import Source
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Experiment
from cogmaps.fitting.hierarchical.design import MOST_LEVELS, GroupDesign, Term
from cogmaps.fitting.hierarchical.formulas import Formula, parse_formula
from cogmaps.fitting.hierarchical.group_model import LEAST_PEOPLE
from cogmaps.fitting.hierarchical.pooling import Checkpoints, Pooler
from cogmaps.fitting.hierarchical.sampler import LEAST_SWEEPS, MAX_SWEEPS
from cogmaps.fitting.hierarchical.tables import NOT_DETERMINED, NOT_SETTLED, Summary
from cogmaps.fitting.individual import RunFit
from cogmaps.fitting.tables import OWN_COLUMNS
from cogmaps.models.constraints import scope_and_name
from cogmaps.models.model import Model
from cogmaps.models.trial_columns import plain_name
from cogmaps.progress import status

MOST_ENTRIES = 100  # conditions times free parameters
MOST_CELLS = 5_000_000  # that number squared, times participants
MOST_BELIEFS = 1_000_000_000  # of all runs together, which stay in memory


class Pooling(NamedTuple):
    """`fits` is by run and model; `intervals`, `draws` and `sampling` are by model name."""

    fits: Sequence[Sequence[RunFit]]
    intervals: dict[str, np.ndarray]
    tables: dict[str, pd.DataFrame]
    draws: dict[str, pd.DataFrame]
    sampling: dict[str, dict[str, int]]
    notes: list[str]


@dataclass(frozen=True)
class GroupQuestion:
    """The checked design of each model that has free parameters. All share one table of `runs`."""

    runs: pd.DataFrame
    designs: dict[str, GroupDesign]
    max_sweeps: int

    @property
    def record(self) -> dict[str, Any]:
        """For `run.json`."""
        design = next(iter(self.designs.values()))
        return {
            "group": design.group,
            "predictors": list(self.runs.columns[2:]),
            "max_sweeps": self.max_sweeps,
        }

    def with_predictors(self, fits: pd.DataFrame) -> pd.DataFrame:
        """`fits`, with the columns that the user named after its keys."""
        plain = {name: object for name in self.runs if self.runs[name].dtype == "category"}
        joined = fits.merge(
            self.runs.astype(plain).infer_objects(), how="left", on=["participant", "condition"]
        )
        return joined[list(dict.fromkeys([*fits.columns[:3], *self.runs.columns[2:], *fits.columns]))]


def checked_question(
    experiment: Experiment,
    models: Sequence[Model],
    people: Source | None,
    formulas: Sequence[str],
    group: str | None,
    correlate: bool,
    max_sweeps: int | None,
) -> GroupQuestion:
    """All that can be refused is refused here, before any work."""
    pooled = [model for model in models if model.free]
    if not pooled:
        raise InputError("These models have no free parameter to pool; drop --hierarchical.")
    if any(parameter.prior for model in pooled for parameter in model.free):
        raise InputError("--hierarchical learns its priors from the group; drop it, or drop --prior.")
    parsed = list(map(parse_formula, formulas))
    if group is not None:
        parsed.insert(0, Formula((), ((str(group), "condition"),), frozenset([str(group)])))
    runs, header_of = _runs(experiment, pooled, people, parsed)
    categories = [name for name in runs.columns[2:] if runs[name].dtype == "category"]
    of_people = [name for name in categories if runs.groupby("participant")[name].nunique().max() == 1]
    if group is not None and header_of[name_key(str(group))] not in of_people:
        raise InputError(
            f"Column {group} differs within participants, but a group holds whole ones; to compare within "
            f"people, give --column condition={group}."
        )
    grouping = of_people[0] if of_people else None
    _check_cells(runs, [[*filter(None, [grouping]), "condition"], *([name] for name in categories)])
    for name in (name for formula in parsed for name in formula.parameters):
        if not any(_is_named(name, model, p.name) for model in pooled for p in model.free):
            known = dict.fromkeys(p.name for model in pooled for p in model.free)
            raise unknown_name("free parameter in --formula", name, known)
    designs = {}
    for model in pooled:
        terms = [_terms(parsed, header_of, model, parameter.name) for parameter in model.free]
        designs[model.name] = GroupDesign.of(model, runs, terms, grouping, correlate)
        _check_size(experiment, model, designs[model.name])
    sweeps = MAX_SWEEPS if max_sweeps is None else check_count("max-sweeps", max_sweeps, LEAST_SWEEPS)
    return GroupQuestion(runs, designs, sweeps)


def _runs(
    experiment: Experiment, models: Sequence[Model], people: Source | None, formulas: Sequence[Formula]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The design's table, and its column for the key of each name that was typed."""
    typed = {name_key(name): name for formula in formulas for term in formula.terms for name in term}
    typed.pop("condition", None)
    if people is not None and not typed:
        raise InputError("Say which columns of --people to use, with --formula or --group.")
    categories = {typed.get(name_key(name), name) for formula in formulas for name in formula.categories}
    participants, conditions = zip(*experiment.keys, strict=True)
    runs = pd.DataFrame({"participant": participants, "condition": as_category(conditions)})
    header_of = {"condition": "condition"}
    taken = {
        *OWN_COLUMNS,
        *(name + end for m in models for name in m.parameters for end in ("", "_low", "_high")),
    }
    for name, values in read_predictors(experiment.trials, people, list(typed.values()), categories).items():
        header_of[name_key(name)] = header = free_name(str(values.name), {*taken, *runs.columns})
        runs[header] = values
        if values.nunique() == 1:
            raise InputError(
                f"Column {values.name} is the same for everyone, so it predicts nothing; drop it."
            )
        if values.dtype == "category" and values.nunique() > MOST_LEVELS:
            raise InputError(
                f"Column {values.name} has {values.nunique():,} values, and a category takes {MOST_LEVELS} "
                f'at most; merge some, or for a number give --formula "{name}" without --group.'
            )
    return runs, header_of


def _check_cells(runs: pd.DataFrame, crossings: Sequence[Sequence[str]]) -> None:
    for names in crossings:
        counts = runs.groupby(list(names), observed=True, as_index=False)["participant"].nunique()
        for *levels, count in counts[counts["participant"] < LEAST_PEOPLE].to_numpy():
            cell = [f"{name} {level}" for name, level in zip(names, levels, strict=True) if level != "all"]
            is_number = (
                names[0] != "condition"
                and pd.to_numeric(counts[names[0]].astype(str), "coerce").notna().all()
            )
            remedy = (
                f'for a number, give --formula "{names[0]}" instead'
                if is_number
                else "add more, or use --prior instead"
            )
            raise InputError(
                f"A group model needs at least {LEAST_PEOPLE} participants in each group and condition, but "
                f"{', '.join(cell) or 'the table'} has {count}; {remedy}."
            )


def _is_named(typed: str, model: Model, parameter: str) -> bool:
    """A split parameter's plain name stands for all its levels."""
    scope, name = scope_and_name(typed)
    return scope in ("", model.name.lower()) and name in (parameter, plain_name(parameter))


def _terms(
    formulas: Sequence[Formula], header_of: dict[str, str], model: Model, parameter: str
) -> list[Term]:
    return [
        tuple(dict.fromkeys(header_of[name_key(name)] for name in term))
        for formula in formulas
        if not formula.parameters or any(_is_named(name, model, parameter) for name in formula.parameters)
        for term in formula.terms
    ]


def _check_size(experiment: Experiment, model: Model, design: GroupDesign) -> None:
    n_people, n_visits = design.person.max() + 1, design.visit.max() + 1
    subject, most = f"The group model of {model.name}", min(MOST_ENTRIES, int(np.sqrt(MOST_CELLS / n_people)))
    check_limit(
        subject, n_visits * len(model.free), most, "values a person", "merge conditions or fix parameters"
    )
    width = -(-experiment.run(0).masks.shape[1] // 16) * 16
    beliefs = len(experiment.trials.table) * width * len(model.outputs)
    check_limit(subject, beliefs, MOST_BELIEFS, "beliefs to hold in memory", "fit fewer people at a time")
    design.model  # noqa: B018 - building it refuses collinear predictors


def pool_models(
    experiment: Experiment,
    question: GroupQuestion,
    models: Sequence[Model],
    separate: Sequence[Sequence[RunFit]],
    seed: int,
    cores: int,
    checkpoints: Checkpoints,
) -> Pooling:
    """Pool each model that has free parameters, starting from each run's separate fits."""
    runs = list(map(experiment.run, range(len(experiment.keys))))
    columns, parts, found = [], dict[str, list[pd.DataFrame]](), Pooling([], {}, {}, {}, {}, [])
    for model, own in zip(models, zip(*separate, strict=True), strict=True):
        if not model.free or not any(len(fit.points) for fit in own):
            columns.append(list(own))
            continue
        with status(f"Sampling {model.name}") as show:
            pooler = Pooler(runs, seed, cores, question.max_sweeps, checkpoints, show)
            pooled = pooler.fit(model, question.designs[model.name], own)
        summary, (n_chains, n_draws, _) = Summary(model, pooled), pooled.posterior.level_draws.shape
        columns.append(pooled.fits)
        for name, table in summary.tables.items():
            parts.setdefault(name, []).extend([table] * (not table.empty))
        found.intervals[model.name] = pooled.intervals
        index = pd.MultiIndex.from_product([range(n_chains), range(n_draws)], names=["chain", "draw"])
        found.draws[model.name] = pd.DataFrame(
            {key: own.ravel() for key, own in summary.draws.items()}, index
        )
        found.sampling[model.name] = {
            "chains": n_chains,
            "sweeps": pooled.posterior.n_sweeps,
            "draws": n_draws,
        }
        found.notes.extend(_doubts(model, summary, pooled.posterior.n_sweeps))
    tables = {name: pd.concat(own, ignore_index=True) for name, own in parts.items() if own}
    return found._replace(fits=list(zip(*columns, strict=True)), tables=tables)


def _doubts(model: Model, summary: Summary, n_sweeps: int) -> list[str]:
    notes, means = [], summary.tables["group_means"]
    doubts = pd.concat([table["doubt"] for table in summary.tables.values() if "doubt" in table])
    if count := (doubts == NOT_SETTLED).sum():
        notes.append(
            f"After {n_sweeps:,} sweeps, {count:,} of the {len(doubts):,} group results of {model.name} "
            "have not settled, so they have no verdict and people's intervals may be rough; raise "
            "--max-sweeps, or --fix a parameter that the data say little about."
        )
    if pressed := list(means.loc[means["doubt"] == NOT_DETERMINED, "parameter"].unique()):
        notes.append(
            f"In {model.name}, many people's {' and '.join(pressed)} lies at a bound, so group results that "
            "rest on it are not determined; widen it with --bound."
        )
    return notes
