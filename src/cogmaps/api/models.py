"""From what users type to models: names, `file.py:Name`, classes and constraints."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cogmaps.data.model_files import part_or_name
from cogmaps.data.response_times import time_roles
from cogmaps.errors import InputError
from cogmaps.experiments import Experiment
from cogmaps.fitting.network import NETWORK
from cogmaps.fitting.search.plan import scan_plan, weight_plan
from cogmaps.fitting.tables import OWN_COLUMNS
from cogmaps.models.choice import RULES
from cogmaps.models.choice.custom import ChoiceRule
from cogmaps.models.constraints import Constraints
from cogmaps.models.model import Model
from cogmaps.models.parameters import number
from cogmaps.models.recipe import Part, Recipe

ModelSpec = str | Part | type[Part] | Recipe


def recipes(models: ModelSpec | Iterable[ModelSpec]) -> list[Recipe]:
    """One recipe for each model; a string may list several, with commas."""
    found = _listed(models)
    for recipe in (recipe for recipe in found if NETWORK in recipe.parts):
        raise InputError(
            f"{NETWORK} is a yardstick that only `fit` takes, without additions, as in --models "
            f"MODEL,{NETWORK}; drop {recipe.name} here."
        )
    return found


def take_network(models: ModelSpec | Iterable[ModelSpec] | None) -> tuple[list[Recipe] | None, bool]:
    """The other models, or None for the task's usual ones, and whether the network is among them."""
    listed = [] if models is None else _listed(models)
    others = [recipe for recipe in listed if recipe.parts != (NETWORK,)]
    return others or None, len(others) < len(listed)


def _listed(models: ModelSpec | Iterable[ModelSpec]) -> list[Recipe]:
    listed = [models] if isinstance(models, str | Part | type | Recipe) else list(models)
    specs = [piece for spec in listed for piece in (spec.split(",") if isinstance(spec, str) else [spec])]
    found = [_recipe(spec) for spec in specs if not isinstance(spec, str) or spec.strip()]
    names = [recipe.name for recipe in found]
    if not names:
        raise InputError("Name at least one model.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called {repeated[0]}; drop or rename one.")
    return found


def _recipe(spec: ModelSpec) -> Recipe:
    if not isinstance(spec, str):
        return Recipe.of(spec)
    return Recipe(tuple(map(part_or_name, spec.split("+"))))


def build_models(
    experiment: Experiment,
    models: Any,
    conventions: str | None = None,
    constraints: Constraints | None = None,
) -> list[Model]:
    """The models for an experiment; its task's usual ones if `models` is None."""
    wanted = recipes(experiment.default_models if models is None else models)
    built = [build_model(experiment, recipe, conventions) for recipe in wanted]
    return constrained(experiment, built, constraints or Constraints())


def build_model(experiment: Experiment, recipe: Recipe, conventions: str | None) -> Model:
    """The task builds the learner and its terms. A choice rule is the same for every task."""
    parts = experiment.with_examples(recipe).parts
    rules = [p for p in parts if isinstance(p, ChoiceRule) or (isinstance(p, str) and p in RULES)]
    if not rules:
        return experiment.model(Recipe(parts), conventions)
    if len(rules) > 1:
        raise InputError(f"{recipe.name} has more than one choice rule; keep one, or compare them as models.")
    if parts[0] is rules[0]:
        raise InputError(
            f"{recipe.name} begins with a choice rule; put a learner before it, as in "
            f"{experiment.default_models[0]}+{Recipe.of(rules[0]).name}."
        )
    if rules[0] == "ddm" and not time_roles(experiment.trials.task):
        raise InputError("+ddm is for two options on offer, in bandits and the two-step task; drop it.")
    from cogmaps.models.choice.catalogue import with_rule  # a plain fit need not wait for it

    plain = experiment.model(Recipe(tuple(part for part in parts if part is not rules[0])), conventions)
    model, deadline = with_rule(plain, rules[0], recipe.name), experiment.trials.options.deadline
    return Constraints(fix={"deadline": deadline}).constrain(model) if deadline and model.has_times else model


def constrained(experiment: Experiment, models: list[Model], constraints: Constraints) -> list[Model]:
    changed = constraints.apply(models, experiment.trial_columns.split)
    experiment.provide_for(changed)
    return changed


def with_shown_settings(
    experiment: Experiment, models: list[Model], given: Container[str] = ()
) -> tuple[list[Model], dict[str, float], list[str]]:
    """Let the table set the fixed parameters that describe the study, unless the user has.

    Returns:
        The models, what was fixed in the form of `--fix`, and a line for each such parameter.
    """
    fix, notes = {}, {}
    for model in models:
        for name, parameter in model.parameters.items():
            is_default = parameter.fixed and name not in model.set_by_user and name not in given
            if is_default and (shown := experiment.shown_setting(name)):
                fix[f"{model.name}:{name}"] = shown.value
                notes[name] = f"{shown.evidence}, so {name} is {shown.value:g}; --fix sets another value."
    return Constraints(fix=fix).apply(models) if fix else models, fix, list(notes.values())


def refuse_unfittable(models: Sequence[Model]) -> None:
    """What would fail for everyone is refused before any work."""
    for model in models:
        model.refuse_sampling()
        for name in sorted(model.parameters.keys() & OWN_COLUMNS):
            raise InputError(f"{model.name} has a parameter {name}, which is a column of results; rename it.")
        weight_plan(model, 1), scan_plan(model, 1)


def one_model(
    experiment: Experiment,
    model: ModelSpec | None,
    conventions: str | None,
    split: Mapping[str, str] | None = None,
) -> Model:
    """The model to score or simulate; by default the first of the task's usual ones."""
    wanted = experiment.default_models[0] if model is None else model
    built = build_models(experiment, wanted, conventions, Constraints(split=split or {}))
    if len(built) > 1:
        raise InputError("--model takes one model.")
    return built[0]


def values_of(parameters: Mapping[str, Any] | None) -> dict[str, Any]:
    """Parameter values as numbers, or as arrays where several are given."""
    items = () if parameters is None else parameters.items()
    return {
        name: np.asarray(value, float) if np.ndim(value) else number(name, value) for name, value in items
    }
