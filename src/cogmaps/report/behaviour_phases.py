"""The report's sections on the phases around the bandit: training and the bonus round."""

from collections.abc import Mapping

import pandas as pd

from cogmaps.analysis import findings
from cogmaps.analysis.frames import side_table
from cogmaps.analysis.judgments import fisher_z, with_beliefs, with_errors, with_ranks
from cogmaps.analysis.summaries import by_condition, correlations
from cogmaps.analysis.training import training_accuracy
from cogmaps.data.bandit import BanditTrials
from cogmaps.data.companions import NUMBERS
from cogmaps.errors import InputError
from cogmaps.models.bandit import bandit_model
from cogmaps.models.trial_columns import plain_name
from cogmaps.report.behaviour_blocks import Panels, section
from cogmaps.report.page import Block, Note, Section
from cogmaps.spaces import Grid


def training_section(trials: BanditTrials, training: pd.DataFrame | None) -> Section | None:
    table, unreadable = side_table(training, trials, NUMBERS["training"])
    figure, tests = Panels(), []
    if {"trial", "correct"} <= set(table):
        accuracy, lengths = training_accuracy(table), by_condition(table, "trial", "size")
        figure.boxes(lengths, "Training trials")
        figure.boxes(accuracy["first"], "Correct in first ten (%)")
        tests += findings.between_conditions(lengths, "Training trials")
        tests += findings.between_conditions(accuracy["all"], "Percent correct")
    introduction = [
        "How soon the cursor was brought reliably to its target.",
        *_left_out("training", unreadable),
    ]
    return section("Training", introduction, figure, "Length and accuracy of training.", tests)


def bonus_section(
    trials: BanditTrials,
    judgments: pd.DataFrame | None,
    bonus_trials: pd.DataFrame | None,
    estimates: Mapping[str, pd.DataFrame],
) -> Section | None:
    """`estimates` holds each model's rows of `fits`, the best model first."""
    table, unreadable = side_table(judgments, trials, NUMBERS["judgments"])
    history, unreadable_history = side_table(bonus_trials, trials, NUMBERS["bonus_trials"])
    introduction: list[Block] = ["Judgments of the rewards of untried options."]
    figure, tests = Panels(), []
    if {"estimate", "true_displayed"} <= set(table):
        judged = with_errors(table).dropna(subset="error")
        errors = by_condition(judged, "error")
        figure.boxes(errors, "Absolute error of judgments", chance=judged["chance_error"].mean())
        tests += findings.against_zero(errors - by_condition(judged, "chance_error"), "Error minus chance")
        tests += findings.between_conditions(errors, "Error")
        introduction.append("Chance is the error of a uniform guess between 1 and 100.")
    if "confidence" in table:
        figure.boxes(by_condition(table, "confidence"), "Mean confidence")
        tests += findings.between_conditions(by_condition(table, "confidence"), "Confidence")
    if "estimate" in table and (found := _best_predictions(table, history, trials, estimates)):
        name, table = found
        figure.curves(table, "model_mean", "estimate", "Model's expected reward", "Judgment", bins=8)
        agreement = fisher_z(correlations(table, "model_mean", "estimate"))
        tests += findings.against_zero(agreement, f"Judgments and {name}'s means (Fisher z)")
        if "confidence" in table and table["model_sd"].any():
            ranked = with_ranks(table)
            labels = ("Rank of model's uncertainty", "Rank of confidence")
            figure.curves(ranked, "uncertainty_rank", "confidence_rank", *labels, bins=5)
            agreement = fisher_z(correlations(ranked, "uncertainty_rank", "confidence_rank"))
            tests += findings.against_zero(
                agreement, f"Confidence and {name}'s uncertainty (Fisher z of ranks)"
            )
        introduction.append(
            f"Predictions come from {name}, a built-in model that tells untried options apart, with "
            "individual estimates. Correlations are within individuals; constant answers have none."
        )
    introduction += _left_out("judgments", unreadable) + _left_out("bonus_trials", unreadable_history)
    return section("Bonus round", introduction, figure, "Judgments and confidence.", tests)


def _best_predictions(
    judgments: pd.DataFrame,
    history: pd.DataFrame,
    trials: BanditTrials,
    estimates: Mapping[str, pd.DataFrame],
) -> tuple[str, pd.DataFrame] | None:
    grid = trials.spaces[0]
    if not (
        isinstance(grid, Grid)
        and {"round", "after_trial", *grid.feature_names} <= set(judgments)
        and {"round", "trial", "reward", *grid.feature_names} <= set(history)
    ):
        return None
    for name, fits in estimates.items():
        try:
            model = bandit_model(name, grid, reward_range=trials.reward_range)
        except InputError:  # a user's own model cannot be rebuilt from its name
            continue
        split = {plain_name(column) for column in fits if plain_name(column) != column}
        if any(parameter.name in split for source in model.sources for parameter in source.parameters):
            continue  # the bonus round does not say which level's estimate applies
        table = with_beliefs(judgments, history, model, fits, grid=grid, reward_range=trials.reward_range)
        if correlations(table, "model_mean", "estimate").notna().any(axis=None):
            return name, table
    return None


def _left_out(table: str, columns: list[str]) -> list[Block]:
    return [
        Note(f"Column {name} of {table} is left out, since it holds text; correct it and fit again.")
        for name in columns
    ]
