"""What every fitted model is: sources of features, and a choice rule on their weighted sum."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cogmaps.compiled.bundles import Bundle
from cogmaps.compiled.program import Program
from cogmaps.compiled.routines import Call, Routine
from cogmaps.errors import InputError, unknown_name
from cogmaps.models.parameters import Parameter
from cogmaps.models.trial_columns import Split

VALUES = "(values)"  # the output that a greedy rule, or a user's, chooses by
ONES = "(ones)"  # the output on which a rule's settings are weights


@dataclass(frozen=True)
class ChoiceRows:
    """One participant's trials in one condition, as a sequence of choice rows.

    Attributes:
        events: What the task's learners read, as plain arrays, and the trial `columns`.
        chosen: `(n_rows,)`, the option chosen; -1 where the row is not scored.
        masks: `(n_masks, n_options)`, True for what can be chosen.
        mask_of_row: `(n_rows,)`, which mask applies.
        block: `(n_rows,)`, the fold that holds the row out, from 0; -1 where it is not scored.
        folds: The folds' labels.
        times: `(n_rows,)` response times in seconds, NaN where there is none; only if a model needs them.
    """

    events: Any
    chosen: np.ndarray
    masks: np.ndarray
    mask_of_row: np.ndarray
    block: np.ndarray
    folds: tuple[int, ...] = ()
    participant: str = ""
    condition: str = ""
    times: np.ndarray | None = field(default=None, kw_only=True)

    @cached_property
    def scored(self) -> np.ndarray:
        """The numbers of the scored rows."""
        return (self.chosen >= 0).nonzero()[0]

    @property
    def chance_nll(self) -> float:
        """The loss of choosing uniformly among what could be chosen."""
        return float(np.log(self.masks.sum(axis=1)[self.mask_of_row[self.scored]]).sum())


def consecutive_blocks(is_scored: np.ndarray, count: int = 5) -> tuple[np.ndarray, tuple[int, ...]]:
    """`block` and `folds` that cut the scored rows into nearly equal stretches; one if there are too few."""
    n_scored = int(is_scored.sum())
    count = count if n_scored >= count else min(n_scored, 1)
    block = np.where(is_scored, (np.cumsum(is_scored) - 1) * count // max(n_scored, 1), -1)
    return block, tuple(range(1, count + 1))


class Source(ABC):
    """A learner or a term: for each row, it gives every option a number for each of its `outputs`."""

    parameters: tuple[Parameter, ...] = ()
    outputs: tuple[str, ...] = ()
    program: Program | None = None  # what runs the part behind it, unless it is a fused loop
    samples = False  # then it can be simulated, but has no likelihood
    has_steps = False  # then the loss may be a step function of any source's parameters
    reads_outputs = False  # then `out` begins with the outputs of all earlier sources

    @property
    def columns(self) -> dict[str, bool]:
        """The trial columns that it reads, and whether each has to hold for a whole round."""
        return {}

    def split(self, splits: Mapping[str, Split]) -> Source:
        """The same source with `NAME[level]` in the place of those of these parameters that it has."""
        for parameter in self.parameters:
            if parameter.name in splits:
                raise InputError(f"{parameter.name} cannot be split in this model.")
        return self

    @abstractmethod
    def bind(self, run: ChoiceRows, values: np.ndarray, out: np.ndarray) -> Call:
        """A call `(start, stop)` that fills `out[output, start:stop, option]` from earlier rows alone.

        `values` holds this source's parameters, in order, whenever the call is made. Fitting asks for
        all rows at once. Simulation asks for them one by one, filling in the events between calls.
        """


class Rule(ABC):
    """A built-in choice rule, which takes the place of the softmax."""

    has_times = False  # it is fitted to response times too, and simulates them
    has_steps = False  # its loss is a step function of the sources' parameters

    @abstractmethod
    def bind(self, model: Model, run: ChoiceRows, chooser: Any) -> tuple[Bundle, Routine, Routine]:
        """A bundle, with its routines for `score_tile` and `fill_odds` (see `choice.tile`)."""


@dataclass(frozen=True)
class Weight:
    """The logit gains `output` times `parameter`, or its reciprocal, times the weight of `scaled_by`.

    If it `feeds` a setting of the model's rule, that gains it instead.
    """

    output: str
    parameter: str
    _: KW_ONLY
    reciprocal: bool = False
    scaled_by: str | None = None
    feeds: str = ""


class Clipping(NamedTuple):
    """Limits that some papers' likelihoods impose, on the value that the first `n_weights` weights make up.

    A value below 0 becomes `floor`. With no weights, nothing is clipped.
    """

    n_weights: int = 0
    floor: float = 0.0
    ceiling: float = 0.0
    least_probability: float = 0.0


@dataclass(frozen=True)
class Nested:
    """A larger model becomes `model` with its parameters `at` these values.

    `names` gives the larger model's name for each parameter of `model` that it calls otherwise.
    Each key of `copies` is a further parameter of the larger model, which equals the one that it names.
    """

    model: Model
    at: Mapping[str, float]
    names: Mapping[str, str] = field(default_factory=dict)
    copies: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Model:
    """p = (1 - lapse) softmax(weighted sum of the sources' outputs) + lapse / n_available.

    Attributes:
        parameters: Every parameter by name, `lapse` included if the model has one.
        weights: One for each output that enters the logit; a scale comes before what it scales.
        starts: Choice parameters from which to search; missing ones start at their typical value.
        ties: Parameters that take another's value.
        set_by_user: Parameters that the user fixed.
        nested: Its special cases. They are fitted first, so that it never fits worse than they do.
        splits: The parameters that have given way to one `NAME[level]` for each level of a column.
        rule: What takes the place of the softmax, if anything.
    """

    name: str
    sources: tuple[Source, ...]
    weights: tuple[Weight, ...]
    parameters: Mapping[str, Parameter]
    starts: tuple[Mapping[str, float], ...] = ({},)
    ties: Mapping[str, str] = field(default_factory=dict)
    set_by_user: frozenset[str] = frozenset()
    clipping: Clipping = field(default_factory=Clipping)
    nested: tuple[Nested, ...] = ()
    splits: Mapping[str, Split] = field(default_factory=dict)
    rule: Rule | None = None

    def resolve(self, name: str) -> str:
        """The parameter whose value `name` takes."""
        return self.ties.get(name, name)

    def is_free(self, name: str) -> bool:
        """Whether a fit moves this parameter, by itself or through a tie."""
        return not self.parameters[self.resolve(name)].fixed

    @property
    def has_times(self) -> bool:
        return bool(self.rule and self.rule.has_times)

    @property
    def has_steps(self) -> bool:
        return any(part.has_steps for part in (*self.sources, self.rule) if part)

    @cached_property
    def free(self) -> tuple[Parameter, ...]:
        """The parameters that a fit estimates."""
        return tuple(p for p in self.parameters.values() if not p.fixed and p.name not in self.ties)

    @cached_property
    def reported(self) -> tuple[str, ...]:
        """The parameters that results list: all but those left at a fixed default."""
        return tuple(p.name for p in self.parameters.values() if not p.fixed or p.name in self.set_by_user)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return tuple(output for source in self.sources for output in source.outputs)

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """The parameter behind each of the values that compiled code reads: sources', weights', lapse."""
        names = [parameter.name for source in self.sources for parameter in source.parameters]
        return tuple(map(self.resolve, [*names, *(weight.parameter for weight in self.weights), "lapse"]))

    @cached_property
    def columns(self) -> dict[str, bool]:
        """The trial columns that it reads, and whether each has to hold for a whole round."""
        columns = dict.fromkeys((split.column for split in self.splits.values()), False)
        for source in self.sources:
            columns |= {name: holds or columns.get(name, False) for name, holds in source.columns.items()}
        return columns

    @property
    def is_compiled(self) -> bool:
        return all(source.program.is_compiled for source in self.sources if source.program)

    @property
    def is_rugged(self) -> bool:
        return any(source.program.part.is_rugged for source in self.sources if source.program)

    @property
    def is_smooth(self) -> bool:
        """Whether it has a continuous parameter, and its loss has no steps or kinks."""
        is_rough = self.has_steps or self.is_rugged or any(self.clipping)
        return not is_rough and not all(parameter.integer for parameter in self.free)

    @property
    def users_parts(self) -> list[Any]:
        return [each.program.part for each in self.sources if each.program and each.program.is_users]

    @property
    def samples(self) -> bool:
        return any(source.samples for source in self.sources)

    def refuse_sampling(self) -> None:
        if self.samples:
            raise InputError(
                f"{self.name} samples internally, so it can be simulated but not fitted or scored; "
                "try cogmaps simulate, or cogmaps train."
            )

    def slot_values(self, given: Mapping[str, Any]) -> np.ndarray:
        """`(..., n_slots)` from numbers or arrays by name. What is not given takes its typical value."""
        for name, value in given.items():
            if name not in self.parameters:
                raise unknown_name(f"{self.name} parameter", name, self.parameters)
            if name in self.ties and not np.array_equal(value, given.get(self.ties[name], np.nan)):
                raise InputError(f"{name} is tied to {self.ties[name]}; set that instead.")
            for telling in (
                np.unique(value) if self.parameters[name].integer else (np.min(value), np.max(value))
            ):
                self.parameters[name].check(float(telling))
        known = {"lapse": 0.0, **{name: p.typical for name, p in self.parameters.items()}, **given}
        return np.stack(np.broadcast_arrays(*(np.asarray(known[name], float) for name in self.slots)), -1)

    def named(self, point: np.ndarray) -> dict[str, float]:
        """Every parameter's value, tied ones included, from one point's slot values."""
        values = dict(zip(self.slots, point.tolist(), strict=True))
        return {name: values[self.resolve(name)] for name in self.parameters}

    def on_rows(self, point: np.ndarray, run: ChoiceRows) -> dict[str, np.ndarray]:
        """Every parameter's value on each row of a run; a split one also goes by its plain name."""
        named = self.named(point)
        found = {name: np.full(len(run.chosen), value) for name, value in named.items()}
        for name, split in self.splits.items():
            values = np.array([named[level] for level in split.names(name)])
            found[name] = values[split.level_of_row(run.events.columns)]
        return found

    def points_at(self, positions: np.ndarray) -> np.ndarray:
        """Slot values from `(..., n_free)` positions of the free parameters on their search scales."""
        points = np.empty((*positions.shape[:-1], len(self.slots)))
        points[:] = self._slot_bounds[0]
        values = {p.name: p.from_search(positions[..., axis]) for axis, p in enumerate(self.free)}
        for slot, name in enumerate(self.slots):
            if name in values:
                points[..., slot] = values[name]
        return points

    def penalty(self, points: np.ndarray) -> np.ndarray:
        """Minus the log prior of slot values, up to a constant; 0 without priors."""
        losses = (p.prior.loss(points[..., self.slots.index(p.name)]) for p in self.free if p.prior)
        return sum(losses, np.zeros(points.shape[:-1]))

    @cached_property
    def _slot_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        free = {parameter.name: parameter for parameter in self.free}
        low, high = ({name: getattr(p, end) for name, p in free.items()} for end in ("low", "high"))
        return self.slot_values(low), self.slot_values(high)

    @cached_property
    def _slot_rounding(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = self._slot_bounds
        return 1e-8 * (np.abs(low) + (low == 0)), 1e-8 * np.abs(high)

    def snap(self, points: np.ndarray) -> np.ndarray:
        """Slot values within their bounds, and exactly on them where only rounding kept them off."""
        (low, high), (at_low, at_high) = self._slot_bounds, self._slot_rounding
        return np.where(points - low < at_low, low, np.where(high - points < at_high, high, points))
