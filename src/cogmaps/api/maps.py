"""`maps`: a model's kernel, successor matrix, transitions or values at a trial, and dissimilarities."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaps.api.models import ModelSpec
from cogmaps.api.scoring import Scoring, scoring_of
from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import column_called
from cogmaps.data.limits import check_limit
from cogmaps.data.table_reader import Source
from cogmaps.errors import InputError, unknown_name
from cogmaps.experiments.bandit import BanditExperiment
from cogmaps.experiments.maze import MazeExperiment
from cogmaps.files import check_output_folder, output_folder
from cogmaps.models.bandit import readout
from cogmaps.models.bandit.events import unscale_rewards
from cogmaps.models.sequential.maps import learned_maps
from cogmaps.progress import log, progress
from cogmaps.results.folder import Results
from cogmaps.results.maps import MEASURES, Maps, dissimilarity, state_values
from cogmaps.spaces import Arms, Features, Graph, Grid

MAX_CELLS = 20_000_000


class _Found(NamedTuple):
    """One participant's maps over all options or states, and the world that they are of."""

    maps: dict[str, np.ndarray]
    labels: tuple[str, ...]
    is_open: np.ndarray
    offered: np.ndarray | None
    links: np.ndarray | None
    positions: np.ndarray | None


def maps(
    table: Source | Trials | None = None,
    model: ModelSpec | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    like: str | Path | Results | None = None,
    of: str | None = None,
    at: Mapping[str, Any] | None = None,
    estimates: str = "own",
    out: str | Path | None = None,
    split: Mapping[str, str] | None = None,
    conventions: str | None = None,
    **options: Any,
) -> Maps:
    """Each participant's map of a bandit's options or a maze's states, as a model has it.

    >>> import cogmaps
    >>> table = cogmaps.simulate("gp", participants=1, grid="3", rounds=1, trials=2)
    >>> given = {"length_scale": 1, "exploration_bonus": 0, "temperature": 1}
    >>> maps(table, "gp", given).data[0, 0].round(3).tolist()
    [1.0, 0.607, 0.135]

    Args:
        table: The trials. It, `model`, `parameters`, `like`, `split`, `conventions` and `**options` are as
            for `score`.
        of: `kernel`, `successors`, `default_representation`, `transitions` or `values`; by default the first
            of those that the model has.
        at: The map before the first trial with these cells, such as `{"round": 2, "trial": 5}`. By default,
            after the last trial.
        estimates: Each participant's `own`, or the `group`'s median in each condition.
        out: A folder for `maps.npz`, `dissimilarities.csv`, `figure.png` and `report.html`.
    """
    if out is not None:
        check_output_folder(Path(out))
    if of is not None and (of := of.strip().lower().replace("-", "_")) not in MEASURES:
        raise unknown_name("map", of, MEASURES)
    scoring = scoring_of(table, model, parameters, like, split, conventions, options, estimates)
    experiment, name = scoring.experiment, scoring.model.name
    if not isinstance(experiment, BanditExperiment | MazeExperiment):
        raise InputError("maps is for bandits and mazes; score gives the values of the two-step task.")
    scoring.model.refuse_sampling()
    rows, found = _chosen_rows(scoring, at or {}), []
    with progress("Mapping", len(rows)) as advance:
        for index, row in rows.items():
            own = (_of_bandit if isinstance(experiment, BanditExperiment) else _of_maze)(
                scoring, index, row, not at
            )
            cells = len(rows) * len(own.labels) ** 2
            check_limit("These maps", cells, MAX_CELLS, "cells", "take fewer participants with --where")
            if (of := of or next((each for each in MEASURES if each in own.maps), "values")) not in own.maps:
                others = f"choose --of {' or '.join(own.maps)}" if own.maps else "choose a model that learns"
                raise InputError(f"{name} has no {of.replace('_', ' ')} here; {others}.")
            found.append(own._replace(maps={of: own.maps[of]}))
            advance(1)
    assert of
    first, is_kept = found[0], _shared_places(found)
    data = np.array([_among(own.maps[of], is_kept, has_states_last=of != "values") for own in found])
    result = Maps(
        model=name,
        of=of,
        keys=pd.DataFrame([experiment.keys[index] for index in rows], columns=["participant", "condition"]),
        labels=tuple(np.array(first.labels, object)[is_kept]),
        actions=getattr(experiment.trials, "actions", ()),
        data=data,
        dissimilarities=np.array(
            [_among(dissimilarity(of, own.maps[of], own.offered), is_kept) for own in found]
        ),
    )
    if out is not None:
        from cogmaps.report.maps import write_maps_page

        links = None if first.links is None else _among(first.links, is_kept)
        positions = None if first.positions is None else first.positions[is_kept]
        values = None if of != "values" else state_values(data) if result.actions else data
        when = (
            "before " + ", ".join(f"{key} {cell}" for key, cell in at.items())
            if at
            else "after the last trial"
        )
        with output_folder(Path(out), "maps") as staging:
            result.write_into(staging)
            write_maps_page(staging, result, when, links, positions, values)
    return result


def _chosen_rows(scoring: Scoring, at: Mapping[str, Any]) -> dict[int, int]:
    """For each participant-condition, a position among its rows of the table."""
    experiment, trials = scoring.experiment, scoring.experiment.trials
    is_wanted = experiment.is_played if not at or trials.task == "maze" else np.ones(len(trials.table), bool)
    for column, wanted in at.items():
        cells, number = trials.table[column_called(trials, column, "--at")], pd.to_numeric(wanted, "coerce")
        is_equal = cells == number if cells.dtype.kind in "if" else cells.astype(str) == str(wanted)
        is_wanted = is_wanted & is_equal.fillna(False).to_numpy(bool)
    found = {
        index: int(rows[0 if at else -1])
        for index in scoring.known
        if len(rows := np.flatnonzero(is_wanted[experiment.rows(index)]))
    }
    described = " and ".join(f"{column}={wanted}" for column, wanted in at.items()) or "a choice"
    if not found:
        raise InputError(f"No trial has {described}; check --at.")
    if len(found) < len(scoring.known):
        log.info(
            "Left out, with no trial that has %s: %d participant-conditions.",
            described,
            len(scoring.known) - len(found),
        )
    return found


def _of_bandit(scoring: Scoring, index: int, row: int, is_after: bool) -> _Found:
    experiment: Any = scoring.experiment
    events, named = experiment.run(index).events, scoring.model.named(scoring.points[index])
    row = int(events.in_time(np.arange(len(events.choice)))[row])
    space, found = events.spaces[events.space[row]], {}
    if learner := readout.learner_of(scoring.model):
        found["kernel"] = readout.kernel(learner, events, named, row)
        scaled = readout.expected_rewards(learner, events, named, row, is_after)
        found["values"] = unscale_rewards(scaled, experiment.trials.reward_range)
    if isinstance(space, Arms):
        labels = space.labels
    else:
        labels = tuple(
            ",".join(map(str, cell)) for cell in space.features.astype(int) + experiment.trials.origin
        )
    links = space.adjacency > 0 if isinstance(space, Grid | Graph) else None
    positions = (
        np.pad(space.features, ((0, 0), (0, 1)))[:, :2] if isinstance(space, Grid | Features) else None
    )
    return _Found(found, labels, np.ones(len(labels), bool), None, links, positions)


def _of_maze(scoring: Scoring, index: int, row: int, is_after: bool) -> _Found:
    experiment: Any = scoring.experiment
    events, world = experiment.run(index).events, experiment.world
    row = int(experiment.is_played[experiment.rows(index)][:row].sum())
    layout, n_states = events.layout[row], len(experiment.trials.states)
    offered, links = world.structure.available[layout], np.zeros((n_states, n_states), bool)
    for state, action in np.argwhere(offered):
        links[state, world.next_state[slice(*world.spans[layout, state, action])]] = True
    space = world.structure.spaces[layout]
    positions = space.coordinates[:, ::-1] * (1, -1) if space.has("coordinates") else None
    found = learned_maps(scoring.model, events, scoring.points[index], row, is_after)
    return _Found(
        found,
        experiment.trials.states,
        (links | links.T).sum(axis=1) > 0,
        offered,
        links | links.T,
        positions,
    )


def _shared_places(found: list[_Found]) -> np.ndarray:
    """The options or states that are open to everyone at that trial."""
    if any(own.labels != found[0].labels for own in found):
        raise InputError(
            "Participants have different options at that trial; name one graph, as in --at graph=NAME."
        )
    is_kept = np.all([own.is_open for own in found], axis=0)
    if is_kept.sum() < 2:
        raise InputError(
            "Fewer than two places are open to everyone at that trial; choose another with --at."
        )
    return is_kept


def _among(table: np.ndarray, is_kept: np.ndarray, has_states_last: bool = True) -> np.ndarray:
    return table[is_kept][..., is_kept] if has_states_last else table[is_kept]
