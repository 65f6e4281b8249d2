"""`check_model`."""

from dataclasses import replace
from typing import Any

from cogmaps.api.models import ModelSpec, recipes
from cogmaps.api.options import table_options
from cogmaps.data.options import TableOptions
from cogmaps.errors import InputError
from cogmaps.experiments import Design, planned
from cogmaps.experiments.bandit_plans import template_trials
from cogmaps.models.bandit import bandit_model
from cogmaps.models.bandit.custom import Term
from cogmaps.models.choice.custom import ChoiceRule, rule_source
from cogmaps.models.recipe import Part, Recipe
from cogmaps.models.sequential.custom import StepLearner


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
            from cogmaps.models.tabular import learner_named  # a bandit's check need not wait for them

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
