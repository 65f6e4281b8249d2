"""The loops that take a bandit run through a learner, a term or a kernel. They run compiled or in Python."""

import copy
import functools
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from cogmaps.compiled.bundles import Bundle, Floats, Floats2, Ints, ReadOnly2, opener
from cogmaps.compiled.jit import inner
from cogmaps.compiled.ownership import lent, reclaimed
from cogmaps.compiled.program import Program
from cogmaps.compiled.routines import Call
from cogmaps.compiled.translation import BadResult, compiled_as
from cogmaps.compiled.trial_fields import level_fields, on_trial
from cogmaps.errors import InputError
from cogmaps.models.bandit.custom import History, Kernel, Learner, Term
from cogmaps.models.bandit.events import BanditRows
from cogmaps.models.model import ChoiceRows
from cogmaps.models.part_source import PartSource, as_tuple, write_row
from cogmaps.models.recipe import Params, Part
from cogmaps.models.rules import as_index
from cogmaps.spaces import Space

_TABLES = ("features", "distances", "ranked_distances", "adjacency")
_BUILT_INTO_A_BELIEF = ("prior_variance", "radius", "neighbours")  # a later trial's value could not undo them


class _CompiledSpace(Bundle):
    n_options: int
    features: ReadOnly2
    distances: ReadOnly2
    ranked_distances: ReadOnly2
    adjacency: ReadOnly2


class _Spaces(Bundle):
    addresses: Ints

    def __init__(self, spaces: Sequence[Space], wanted: frozenset[str]) -> None:
        compiled = []
        for space in spaces:
            tables = dict.fromkeys(_TABLES, np.zeros((0, 0)))
            for name in wanted:
                with suppress(InputError):  # code that does use it is then explained in Python
                    tables[name] = getattr(space, name)
            compiled.append(_CompiledSpace(n_options=space.n_options, **tables))
        addresses = np.array([each.address for each in compiled], np.int64)
        super().__init__(addresses=addresses, compiled=compiled, originals=spaces)


_open_space, _shared_spaces = opener(_CompiledSpace), functools.lru_cache(maxsize=16)(_Spaces)


def _spaces_for(program: Program, spaces: Sequence[Space]) -> _Spaces:
    """With only the tables that the code names, since they can be large."""
    named = program.translation.names.intersection(_TABLES) if program.is_compiled else ()
    return _shared_spaces(spaces, frozenset(named))


@compiled_as(inner(lambda spaces, index: _open_space(spaces.addresses[index])))
def _space(spaces: Any, index: int) -> Space:
    return spaces.originals[index]


class _LearnerRows(BanditRows):
    spaces: _Spaces
    midpoint: float
    span: float


def _first_belief(learner: Learner, params: Params, rows: _LearnerRows) -> Any:
    return learner.init(_space(rows.spaces, rows.space[0]), on_trial(params, rows.cells, 0))


def _learn(learner: Learner, params: Params, rows: _LearnerRows, belief: Any, start: int, stop: int) -> Any:
    while start < stop:
        if start > 0 and rows.round_start[start]:
            belief = learner.init(_space(rows.spaces, rows.space[start]), on_trial(params, rows.cells, start))
        end = _end_of_round(rows, start, stop)
        belief = reclaimed(_learn_in_round(learner, params, rows, lent(belief), start, end), belief)
        start = end
    return belief


def _end_of_round(rows: _LearnerRows, start: int, stop: int) -> int:
    for row in range(start + 1, stop):
        if rows.round_start[row]:
            return row
    return stop


def _learn_in_round(
    learner: Learner, params: Params, rows: _LearnerRows, belief: Any, start: int, stop: int
) -> Any:
    # A learner sees rewards measured from the initial value, so that it can always start at 0.
    origin = (on_trial(params, rows.cells, start)["_initial_value"] - rows.midpoint) / rows.span
    space = _space(rows.spaces, rows.space[start])
    for row in range(as_index(start), stop):
        if rows.unchosen.shape[1] and not rows.round_start[row]:
            belief = reclaimed(_learn_unchosen(learner, params, rows, lent(belief), row - 1, origin), belief)
        if not rows.round_start[row] and rows.choice[row - 1] >= 0 and not math.isnan(rows.reward[row - 1]):
            option, reward = int(rows.choice[row - 1]), float(rows.reward[row - 1] - origin)
            played = on_trial(params, rows.cells, row - 1)
            belief = reclaimed(learner.update(lent(belief), option, reward, space, played), belief)
        prediction = as_tuple(learner.predict(lent(belief), space, on_trial(params, rows.cells, row)))
        if len(prediction) != len(rows.out):
            raise BadResult("predict must always return the mean, or always (mean, sd), but does not")
        write_row(rows.out[0, row], prediction[0], space.n_options, origin, "predict")
        if len(prediction) == 2:
            write_row(rows.out[1, row], prediction[-1], space.n_options, 0.0, "predict")
    return belief


def _learn_unchosen(
    learner: Learner, params: Params, rows: _LearnerRows, belief: Any, row: int, origin: float
) -> Any:
    space, played = _space(rows.spaces, rows.space[row]), on_trial(params, rows.cells, row)
    for place in range(rows.unchosen.shape[1]):
        if not math.isnan(rows.unchosen[row, place]):
            option, reward = int(rows.offered[row, place]), float(rows.unchosen[row, place] - origin)
            belief = reclaimed(learner.update_unchosen(lent(belief), option, reward, space, played), belief)
    return belief


@dataclass(frozen=True)
class LearnerSource(PartSource):
    reward_range: tuple[float, float]
    methods = ("init", "update", "update_unchosen", "predict")

    @classmethod
    def callee(cls, part: Part) -> Any:
        """An `update_unchosen` that was written for a parent's `update` gives way to the class's own."""
        callee = super().callee(part)
        nearest = next(own for own in map(vars, type(part).__mro__) if {"update", "update_unchosen"} & {*own})
        if "update_unchosen" not in nearest:
            callee = copy.copy(callee)
            callee.update_unchosen = callee.update
        return callee

    def bind(self, run: ChoiceRows, values: np.ndarray, out: np.ndarray) -> Call:
        spaces, (low, high) = _spaces_for(self.program, run.events.spaces), self.reward_range
        rows = _LearnerRows(run.events, out=out, spaces=spaces, midpoint=(low + high) / 2, span=high - low)
        return self.call(_first_belief, _learn, rows, values, run.events.columns)

    @property
    def columns(self) -> dict[str, bool]:
        """Rewards are measured from the initial value, so that cannot change within a round."""
        steady = ("_initial_value", *(() if self.program.is_users else _BUILT_INTO_A_BELIEF))
        return {
            column: any(level_fields(name, column, 0)[0] in self.program.fields for name in steady)
            for column in self.read
        }

    def gives_sd(self, space: Space) -> bool:
        def first_prediction(learner: Learner, params: Params) -> Any:
            return learner.predict(learner.init(space, params), space, params)

        return isinstance(self.program.in_python(first_prediction, self.settings()), tuple)


class _TermRows(BanditRows):
    spaces: _Spaces
    start: Ints
    choices: Ints  # the round's so far, without missed trials
    rewards: Floats


def _no_belief(part: Any, params: Params, rows: Bundle) -> int:
    return np.int64(0)  # type: ignore[return-value]


def _describe(term: Term, params: Params, rows: _TermRows, count: int, start: int, stop: int) -> int:
    for row in range(start, stop):
        if rows.round_start[row]:
            count = 0
        elif rows.choice[row - 1] >= 0:
            rows.choices[count], rows.rewards[count] = rows.choice[row - 1], rows.reward[row - 1]
            count += 1
        space, cursor = _space(rows.spaces, rows.space[row]), int(rows.start[row])
        history = History(
            rows.choices[:count].copy(), rows.rewards[:count].copy(), cursor if cursor >= 0 else None
        )
        feature = term.feature(history, space, on_trial(params, rows.cells, row))
        write_row(rows.out[0, row], feature, space.n_options, 0.0, "feature")
    return count


class TermSource(PartSource):
    methods = ("feature",)

    def bind(self, run: ChoiceRows, values: np.ndarray, out: np.ndarray) -> Call:
        events, size = run.events, len(run.chosen)
        rows = _TermRows(
            events,
            out=out,
            spaces=_spaces_for(self.program, events.spaces),
            start=events.start,
            choices=np.zeros(size, np.int64),
            rewards=np.zeros(size),
        )
        return self.call(_no_belief, _describe, rows, values, events.columns)


class _KernelRows(Bundle):
    spaces: _Spaces
    space: Ints
    cells: Floats2
    out: Floats2


def _cover(kernel: Kernel, params: Params, rows: _KernelRows, nothing: int, start: int, stop: int) -> int:
    space = _space(rows.spaces, rows.space[stop - 1])
    matrix = kernel.covariance(space, on_trial(params, rows.cells, stop - 1))
    if np.shape(matrix) != (space.n_options, space.n_options):
        raise BadResult("covariance must give an array of shape (n_options, n_options), but does not")
    for option in range(space.n_options):
        write_row(rows.out[option], matrix[option], space.n_options, 0.0, "covariance")
    return nothing


class KernelSource(PartSource):
    """The Gaussian process calls it with `(0, row + 1)`, for the matrix of that row's round in `out`."""

    methods = ("covariance",)

    def bind(self, run: ChoiceRows, values: np.ndarray, out: np.ndarray) -> Call:
        events, spaces = run.events, _spaces_for(self.program, run.events.spaces)
        rows = _KernelRows(spaces=spaces, space=events.space, cells=events.columns.cells, out=out)
        return self.call(_no_belief, _cover, rows, values, events.columns)
