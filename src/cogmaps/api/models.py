"""From what users type to models: names, `file.py:Name`, classes and constraints."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cogmaps.api.options import table_options, take_options
from cogmaps.data.model_files import part_or_name
from cogmaps.data.options import TableOptions
from cogmaps.data.response_times import time_roles
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments import Design, Experiment, observed, planned
from cogmaps.experiments.bandit_plans import template_trials
from cogmaps.fitting.network import NETWORK
from cogmaps.models.bandit import bandit_model
from cogmaps.models.bandit.custom import Term
from cogmaps.models.choice import RULES
from cogmaps.models.choice.custom import ChoiceRule, rule_source
from cogmaps.models.constraints import Constraints, with_pooled_bounds
from cogmaps.models.model import Model
from cogmaps.models.parameters import number
from cogmaps.models.recipe import Part, Recipe
from cogmaps.models.sequential.custom import StepLearner
from cogmaps.results.folder import Results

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


def check_model(model: ModelSpec, **options: Any) -> None:
    """Try your own learner, kernel, term or choice rule on a made-up round, at typical values and each bound.

    `fit`, `score` and `simulate` do this first too.

    Args:
        model: A class, an instance, or `file.py:Name`.
        **options: `grid`, `options` or `edges`: the space to try it on; an 8x8 grid by default. Or `task`,
            with any `maze`: a term of the two-step task or a maze needs it.

    Raises:
        InputError: It gives a wrong shape, NaN or probabilities that do not sum to 1, is not deterministic,
            or fails.
    """
    parts = [part for recipe in recipes(model) for part in recipe.parts if isinstance(part, Part)]
    if not parts:
        raise InputError("Give a part of your own, as file.py:Name.")
    given = table_options(options)
    for part in parts:
        if isinstance(part, ChoiceRule):
            rule_source(part, sd=0)
        elif given.task not in (None, "bandit") or given.maze:
            _check_in_task(part, replace(given, task=given.task or "maze"))
        elif isinstance(part, StepLearner):
            from cogmaps.models.tabular import learner_named  # a bandit fit need not wait for the agents

            learner = learner_named(part)
            if learner.source.tables:
                _check_in_task(part, replace(given, task="maze"))
            else:
                learner.check(4, 2)
        else:
            bandit_model(
                "random" + part if isinstance(part, Term) else part, template_trials(given).spaces[0]
            )


def _check_in_task(part: Part, options: TableOptions) -> None:
    experiment = planned(options, Design())
    experiment.model(Recipe.of(experiment.default_models[0] + part if isinstance(part, Term) else part))


def build_models(
    experiment: Experiment,
    models: Any,
    conventions: str | None = None,
    constraints: Constraints | None = None,
) -> list[Model]:
    """The models for an experiment; its task's usual ones if `models` is None."""
    wanted = recipes(experiment.default_models if models is None else models)
    built = [_model(experiment, recipe, conventions) for recipe in wanted]
    return constrained(experiment, built, constraints or Constraints())


def _model(experiment: Experiment, recipe: Recipe, conventions: str | None) -> Model:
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


def fitted_models(results: Results, experiment: Experiment, models: Any = None) -> list[Model]:
    """Some or all of a fit's models, under its options.

    A results folder never runs code, so a user's own model has to be given again.
    """
    stored, options = results.run["models"], results.run["options"]
    at_hand = {model.name.lower(): model for model in results.models}
    wanted, names = (
        recipes(list(stored) if models is None else models),
        {name.lower(): name for name in stored},
    )
    for recipe in wanted:
        if recipe.name.lower() not in names:
            raise unknown_name("model of this fit", recipe.name, stored)
        name = names[recipe.name.lower()]
        if stored[name]["is_users"] and not at_hand and all(isinstance(part, str) for part in recipe.parts):
            raise InputError(
                f"{name} is your own code, which a results folder never runs; name it as file.py:Name."
            )
    constraints = take_options(Constraints, dict(options))
    if experiment.trials is not results.trials:  # text must keep the codes that it was fitted with
        experiment.trial_columns.fitted = observed(results.trials).trial_columns
    models = [
        at_hand.get(recipe.name.lower())
        or constraints.constrain(
            _model(experiment, recipe, options["conventions"]),
            experiment.trial_columns.split,
        )
        for recipe in wanted
    ]
    if results.run.get("group_model") and not at_hand:  # which format 1 lacks, so it keeps its bounds
        models = list(map(with_pooled_bounds, models))
    for split in (split for model in models for split in model.splits.values()):
        experiment.trial_columns.split(split.column)  # refuses a level that has no estimate
    experiment.provide_for(models)
    return models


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
