"""The page of a results folder."""

from importlib import import_module

from cogmaps.report.check_verdicts import verdict_sections
from cogmaps.report.fit_comparison import comparison_section
from cogmaps.report.fit_diagnostics import diagnostics_section, worst_fitted_sections
from cogmaps.report.fit_groups import findings_sections, group_sections
from cogmaps.report.fit_methods import methods_section
from cogmaps.report.fit_network import network_sections
from cogmaps.report.fit_parameters import parameters_section
from cogmaps.report.page import Page, render_page
from cogmaps.report.rule_sections import time_sections
from cogmaps.report.style import styled
from cogmaps.results.folder import Results
from cogmaps.results.network import without_network

# Each has the task's `check_sections`, `behaviour` and `describe_models`. Only that task's code is loaded.
_MODULES = {
    "bandit": "cogmaps.report.bandit_sections",
    "two-step": "cogmaps.report.two_step_sections",
    "maze": "cogmaps.report.maze_sections",
}


@styled
def fit_page(results: Results) -> Page:
    results = without_network(results)
    own = import_module(_MODULES[results.trials.task])
    sections = [
        *findings_sections(results),
        comparison_section(results),
        *network_sections(results),
        *worst_fitted_sections(results),
        *group_sections(results),
        parameters_section(results),
        *verdict_sections(results),
        *own.check_sections(results),
        *time_sections(results),
        diagnostics_section(results),
        *own.behaviour(results),
        methods_section(results, *own.describe_models(results)),
    ]
    count = results.fits["participant"].nunique()
    return render_page(f"Model fits of {count:,} {results.people(count)}", results.answer, sections)
