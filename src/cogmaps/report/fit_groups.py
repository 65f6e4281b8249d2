"""A hierarchical fit's answers about people: words first, then a section for each kind of question."""

import pandas as pd

from cogmaps.report import group_figures
from cogmaps.report.page import Block, Section, Table
from cogmaps.results.folder import Results
from cogmaps.results.group_findings import best_pooled_model, main_tests

_HEADERS = {
    "low": "95% from",
    "high": "to",
    "spread_low": "its 95% from",
    "spread_high": "up to",
    "r_hat": "R-hat",
    "ess": "effective draws",
}
_NOT_AFTERWARDS = (
    "Do not test the individual estimates instead: they are shrunk towards the group's, so such a test finds "
    "effects that are not there."
)
_DIFFERENCES = {
    "groups": ("Between groups", "Groups have their own spreads. " + _NOT_AFTERWARDS),
    "conditions": ("Between conditions", "Conditions are paired where people met both. " + _NOT_AFTERWARDS),
    "levels": (
        "Between levels of a split",
        "Each person's levels are compared with each other. " + _NOT_AFTERWARDS,
    ),
}


def findings_sections(results: Results) -> list[Section]:
    """Nothing unless the fit asked about people."""
    return [Section("Findings about people", results.findings)] if results.findings else []


def group_sections(results: Results) -> list[Section]:
    """Nothing for a fit that is not hierarchical."""
    if not results.is_hierarchical:
        return []
    model = best_pooled_model(results.tables, results.comparison)
    tests = main_tests(results.tables, model)
    sections = [_means(results), *_differences(results, model, tests)]
    if "Predictors" in tests:
        sections.append(_predictors(results, model, tests["Predictors"]))
    if "group_correlations" in results.tables:
        sections.append(_correlations(results, model))
    return sections


def _means(results: Results) -> Section:
    means = results.tables["group_means"]
    blocks: list[Block] = [
        "Each mean is taken on the group model's scale, at the average of any other predictors, and turned "
        "back into natural units, where it is the population's median. The spread is the standard deviation "
        "over people that the predictors leave, in log units for a parameter on a log scale.",
        *(group_figures.means(results, str(model), own) for model, own in means.groupby("model", sort=False)),
        _table(means, "From group_means.csv."),
    ]
    return Section("Group estimates", blocks)


def _differences(results: Results, model: str, tests: dict[str, pd.DataFrame]) -> list[Section]:
    table, sections = results.tables.get("group_differences"), []
    for between, (title, text) in _DIFFERENCES.items():
        if table is not None and (table["between"] == between).any():
            blocks: list[Block] = [
                f"Differences are estimated inside the group model, in natural units. {text}"
            ]
            blocks += [group_figures.differences(model, tests[title])] if title in tests else []
            own = table[table["between"] == between].drop(columns="between")
            sections.append(
                Section(title, [*blocks, _table(own, "First minus second, from group_differences.csv.")])
            )
    return sections


def _predictors(results: Results, model: str, tests: pd.DataFrame) -> Section:
    effects = results.tables["group_effects"].drop(columns=["kind", "predictor_sd"])
    blocks: list[Block] = [
        "Effects are on the scale z, the logit of a parameter's place between its bounds. Numbers are "
        "centred, each effect is averaged over the other predictors' levels, and a level is compared with "
        f"the first. {_NOT_AFTERWARDS}",
        group_figures.effects(model, tests),
        *group_figures.covariates(results, model),
        _table(effects, "For one unit of a number, from group_effects.csv."),
    ]
    return Section("Predictors", blocks)


def _correlations(results: Results, model: str) -> Section:
    table = results.tables["group_correlations"]
    blocks: list[Block] = [
        "These are correlations of people's true values on the scale z, beyond what the predictors explain, "
        "so noise in single estimates does not shrink them. That of one parameter between two conditions "
        "or visits is its test-retest reliability."
    ]
    if (table["model"] == model).any():
        blocks.append(group_figures.correlations(model, table[table["model"] == model]))
    return Section(
        "Correlations", [*blocks, _table(table.drop(columns="kind"), "From group_correlations.csv.")]
    )


def _table(table: pd.DataFrame, caption: str) -> Table:
    """A doubt stands in the place of p, where there is such a column."""
    if "p" in table:
        p = table["p"].map(lambda value: "< 0.001" if value < 0.001 else f"{value:.3f}", na_action="ignore")
        table = table.assign(p=p.astype(object).where(table["doubt"] == "", table["doubt"]), doubt="")
        caption += " The p values are two-sided and not corrected for their number."
    if "ess" in table:
        table = table.assign(ess=table["ess"].astype("Int64"))
    empty = {"group": "all", "condition": "all", "within": "all", "doubt": ""}
    table = table.drop(
        columns=[name for name, value in empty.items() if name in table and table[name].eq(value).all()]
    )
    return Table(table.rename(columns=_HEADERS), caption, folded=len(table) > 16)
