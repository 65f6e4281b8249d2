"""A planned bandit design, as a made-up table that the reader checks like any other."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cogmaps.data.bandit import BanditTrials
from cogmaps.data.environments import KEYS
from cogmaps.data.headers import name_key
from cogmaps.data.limits import MAX_OFFERED, MAX_OPTIONS, check_limit
from cogmaps.data.offers import offer_names
from cogmaps.data.options import BY_ROUND, TableOptions
from cogmaps.data.space_files import EdgeList, read_options
from cogmaps.data.table_reader import read_table
from cogmaps.data.trials import read_trials, roles_of
from cogmaps.errors import InputError
from cogmaps.experiments.base import Design
from cogmaps.spaces import Grid

ROUNDS, TRIALS = 9, 20


def template_trials(options: TableOptions, design: Design | None = None) -> BanditTrials:
    """It has one trial on each graph or environment."""
    design = design or Design()
    options = _with_arms(options, design)
    grid = options.grid if options.has_space else (8, 8)
    are_chances = design.win_lose or (design.means and 0 <= min(design.means) <= max(design.means) <= 1)
    scale = options.reward_range or ((0, 1) if are_chances else (0, 100))
    origin = options.origin or 0 if grid else None
    reading = replace(
        options, grid=grid, origin=origin, reward_range=scale, trust_rewards=True, offered=(), feedback=()
    )
    columns: dict[str, Any] = dict.fromkeys(Grid(reading.grid).feature_names, origin) if grid else {}
    if options.options is not None:
        columns = {"choice": read_options(options.options, options.columns).labels[0]}
    if options.edges is not None:
        edges = EdgeList(options.edges, options.columns)
        graphs = edges.build(range(len(edges.graphs.labels)))
        columns = {"choice": [graph.labels[0] for graph in graphs]}
        columns |= {"graph": [graph.name for graph in graphs]} if graphs[0].name else {}
    if options.environments is not None:
        columns = _with_environments(columns, options)
    n_rounds = max(np.size(value) for value in columns.values())
    table = pd.DataFrame(
        {"participant": "template", "round": range(n_rounds), "trial": 1, "reward": scale[0], **columns}
    )
    trials = read_trials(table.rename(columns=options.columns), reading)
    assert isinstance(trials, BanditTrials)
    offered, feedback = _planned_columns(options, trials)
    return replace(
        trials, options=replace(trials.options, trust_rewards=None, offered=offered, feedback=feedback)
    )


def default_trials(template: BanditTrials) -> int:
    """A schedule is played to its end, and its last stretch is as long as the one before."""
    if not template.schedule or len(since := np.unique(template.schedule.since)) < 2:
        return TRIALS
    ends = np.minimum(template.schedule.last_trials, 2 * since[-1] - since[-2] - 1)
    own_ends = ends[template.schedule.environment[template.coded["environment"]]]
    return int((own_ends - template.table["trial"] + 1).min())


def random_offers(n_options: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` different options for each trial, which has `n_options` in all."""
    draws = rng.random((len(n_options), n_options.max()))
    draws[np.arange(draws.shape[1]) >= n_options[:, None]] = np.inf
    return np.ascontiguousarray(draws.argsort(axis=1)[:, :count])


def _with_arms(options: TableOptions, design: Design) -> TableOptions:
    if design.arms and options.has_space:
        raise InputError("--arms says what the options are; drop it, or --grid, --options and --edges.")
    count = design.arms or len(design.means or ())
    if options.has_space or not count:
        return options
    if count < 2:
        raise InputError("--arms takes a whole number from 2.")
    check_limit("This bandit", count, MAX_OPTIONS, "options", "lower --arms")
    return replace(options, options=pd.DataFrame({"choice": range(1, count + 1)}))


def _with_environments(columns: dict[str, Any], options: TableOptions) -> dict[str, Any]:
    assert options.environments is not None
    listed = read_table(options.environments, (*KEYS, "trial", "mean_reward"), options.columns, strict=False)
    key = next((role for role in KEYS if role in listed), None)
    if key in ("context", "participant"):
        raise InputError(
            f"A planned design draws each round's environment, so {listed.name} cannot list them by {key}; "
            "call that column environment, or use --like with a fit."
        )
    if key == "environment":
        if len(columns.get("graph", [])) > 1:
            raise InputError("With several graphs, --environments must list them by graph, not environment.")
        columns = {name: np.ravel(value)[0] for name, value in columns.items()}
        columns["environment"] = list(listed.ids("environment").labels)
    if "trial" in listed:
        trial = pd.Series(listed.whole_numbers("trial"))
        is_by_name = key == "environment"
        columns["trial"] = (
            trial.groupby(listed.ids("environment").codes).min().tolist() if is_by_name else trial.min()
        )
    return columns


def _planned_columns(
    options: TableOptions, template: BanditTrials
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The simulated table's columns of options on offer, and of their rewards."""
    offered, feedback = tuple(options.offered), tuple(options.feedback)
    sizes = [space.n_options for space in template.spaces]
    if offered and isinstance(template.spaces[0], Grid):
        raise InputError("--offered needs options with ids; give --arms N, --options FILE or --edges FILE.")
    is_count = len(offered) == 1 and offered[0].isdecimal()
    count = int(offered[0]) if is_count else len(offered)
    if offered and (offered == BY_ROUND or not 2 <= count <= min(*sizes, MAX_OFFERED)):
        raise InputError(
            "In a planned design, --offered takes the number of options to draw for each trial, from 2 "
            f"to {min(*sizes, MAX_OFFERED):,}."
        )
    offered, n_places = offer_names(count) if is_count else offered, count or max(sizes)
    if feedback:
        check_limit("A trial with feedback", n_places, MAX_OFFERED, "options on offer", "give --offered")
    if feedback == ("all",):
        feedback = tuple(f"reward_{place}" for place in range(1, n_places + 1))
    if feedback and len(feedback) != n_places:
        raise InputError(
            "In a planned design, give --feedback all to show the reward of every option on offer."
        )
    names = [name_key(name) for name in (*offered, *feedback, *roles_of("bandit"))]
    if len(set(names)) < len(names):
        raise InputError(
            "--offered and --feedback name columns of the simulated table; give each its own name."
        )
    return offered, feedback
