"""From what is known about each run to the columns, priors and strata of a `GroupModel`.

Numbers are centred and categories have centred indicators. So the intercept is the mean over all levels, a
main effect is averaged over the other factors, and a level's effect is its difference from the first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaps.data.limits import check_limit
from cogmaps.errors import InputError
from cogmaps.fitting.hierarchical.group_model import LEAST_PEOPLE, GroupModel
from cogmaps.models.model import Model

EFFECT_PRIOR_SD = 2.0  # of a mean, which is then nearly uniform between the bounds, and of a slope for one SD
MOST_LEVELS, MOST_COEFFICIENTS = 20, 600
_LEAST_OWN_SHARE = 0.01  # of a column's length, beyond what the earlier columns explain

Term = tuple[str, ...]


class Column(NamedTuple):
    """A product of predictors: `levels` has the level of each category in `term`, and None for a number."""

    term: Term
    levels: tuple[str | None, ...]

    @property
    def name(self) -> str:
        parts = zip(self.term, self.levels, strict=True)
        return ":".join(name if level is None else f"{name}[{level}]" for name, level in parts) or "intercept"

    @property
    def numbers(self) -> Term:
        return tuple(name for name, level in zip(self.term, self.levels, strict=True) if level is None)


@dataclass(frozen=True, eq=False)
class GroupDesign:
    """
    Attributes:
        runs: A row for each run: `participant`, then `condition` and the predictors, as floats or categories.
        terms: For each free parameter, what predicts it besides the condition.
        group: The category of people by which means are reported, if there is one.
    """

    runs: pd.DataFrame
    terms: Sequence[Sequence[Term]]
    group: str | None = None
    correlate: bool = False

    @classmethod
    def of(
        cls,
        model: Model,
        runs: pd.DataFrame,
        terms: Sequence[Sequence[Term]],
        group: str | None,
        correlate: bool = False,
    ) -> "GroupDesign":
        """Someone's levels of a split go together, so a model with one always lets its values correlate."""
        return cls(runs, terms, group, correlate or bool(model.splits))

    def of_runs(self, numbers: Sequence[int]) -> "GroupDesign":
        """With only these runs, and only the levels that they have."""
        if len(numbers) == len(self.runs):
            return self
        runs = self.runs.iloc[list(numbers)].reset_index(drop=True)
        return replace(
            self,
            runs=runs.assign(**{name: runs[name].cat.remove_unused_categories() for name in self.levels}),
        )

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """Of each category."""
        return {
            str(name): list(own.cat.categories) for name, own in self.runs.items() if own.dtype == "category"
        }

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        """Each number's mean and SD, to which a person's value counts once."""
        names = [name for name in self.runs.columns[1:] if name not in self.levels]
        values = {name: self.runs.drop_duplicates(["participant", name])[name] for name in names}
        return {name: (own.mean(), own.std() or 1.0) for name, own in values.items()}

    @cached_property
    def person(self) -> np.ndarray:
        return pd.factorize(self.runs["participant"])[0]

    @cached_property
    def visit(self) -> np.ndarray:
        """A run's place among its person's. Unless somebody met two conditions, there is only one."""
        is_repeated = self.runs["participant"].duplicated().any()
        return self.runs["condition"].cat.codes.to_numpy(np.int64) * is_repeated

    @cached_property
    def _own_columns(self) -> list[list[Column]]:
        found = {terms: self._columns_of(terms) for terms in dict.fromkeys(map(tuple, self.terms))}
        return [found[tuple(terms)] for terms in self.terms]

    @cached_property
    def columns(self) -> list[Column]:
        """Those of any parameter, with the intercept first."""
        return list(dict.fromkeys(column for own in self._own_columns for column in own))

    def rows(self, values: Mapping[str, Any] | pd.DataFrame, columns: Sequence[Column] = ()) -> np.ndarray:
        """`(..., n_columns)` at these values of the predictors. One that is not given is averaged over."""

        def coded(name: str, level: str | None) -> Any:
            if name not in values:
                return 0.0
            if level is None:
                return (np.asarray(values[name]) - self.scales[name][0]) / self.scales[name][1]
            return np.asarray(values[name] == level) - 1 / len(self.levels[name])

        shape = np.broadcast_shapes(*(np.shape(values[name]) for name in values))
        rows = np.ones((*shape, len(columns or self.columns)))
        for place, column in enumerate(columns or self.columns):
            for name, level in zip(*column, strict=True):
                rows[..., place] *= coded(name, level)
        return rows

    def _columns_of(self, terms: Iterable[Term]) -> list[Column]:
        """An interaction brings its lower terms, or its meaning would depend on where 0 lies."""
        order = [*self.runs.columns[2:], "condition"]
        whole = [sorted(term, key=order.index) for term in [("condition",), *terms]]
        parts = {
            part: None for term in whole for size in range(len(term) + 1) for part in combinations(term, size)
        }
        count = sum(
            np.prod([len(self.levels[name]) - 1.0 for name in term if name in self.levels]) for term in parts
        )
        self._check_count(count * len(self.terms))
        columns = [
            Column(term, levels)
            for term in sorted(parts, key=len)
            for levels in product(
                *(self.levels[name][1:] if name in self.levels else [None] for name in term)
            )
        ]
        return self._independent(columns)

    def _check_count(self, count: float) -> None:
        remedy = "drop terms, merge levels or fix parameters"
        check_limit("The group model", count, MOST_COEFFICIENTS, "coefficients", remedy)

    def _independent(self, columns: list[Column]) -> list[Column]:
        """A group may lack a condition, which leaves their interaction short. Other overlap is refused."""
        rows, kept = self.rows(self.runs, columns), list[int]()
        basis = np.zeros((len(rows), 0))
        for place, (column, values) in enumerate(zip(columns, rows.T, strict=True)):
            own = values - basis @ (basis.T @ values)
            if np.linalg.norm(own) > _LEAST_OWN_SHARE * np.linalg.norm(values):
                basis = np.column_stack([basis, own / np.linalg.norm(own)])
                kept.append(place)
            elif set(column.term) != {self.group, "condition"}:
                weights = np.abs(np.linalg.lstsq(rows[:, kept], values)[0])
                others = [columns[k].name for k, w in zip(kept[1:], weights[1:], strict=True) if w > 0.05]
                cause = f"follows from {' and '.join(others[:4])}" if others else "is the same for everyone"
                raise InputError(
                    f"The predictor {column.name} {cause}, so it has no effect of its own; drop it "
                    "from the formula."
                )
        return [columns[place] for place in kept]

    def _prior_precision(self, columns: list[Column]) -> np.ndarray:
        """Each cell's mean, and each cell's slope, has the same prior, whichever level comes first."""
        precision = np.zeros((len(columns), len(columns)))
        for numbers in dict.fromkeys(column.numbers for column in columns):
            own = [place for place, column in enumerate(columns) if column.numbers == numbers]
            one_sd_up = self.runs.assign(**{name: sum(self.scales[name]) for name in numbers})
            cells = np.unique(self.rows(one_sd_up, [columns[place] for place in own]), axis=0)
            precision[np.ix_(own, own)] = cells.T @ cells / EFFECT_PRIOR_SD**2
        return precision

    @cached_property
    def strata(self) -> np.ndarray:
        """For each run. Categories of people are crossed for as long as every stratum keeps enough people."""
        strata = np.zeros(len(self.runs), np.int64)
        first = np.unique(self.person, return_index=True)[1]
        for name in sorted(self.levels, key=lambda name: (name != "condition", name != self.group)):
            codes = self.runs[name].cat.codes.to_numpy()
            finer = np.unique(strata * len(self.levels[name]) + codes, return_inverse=True)[1]
            is_of_people = (codes == codes[first][self.person]).all()
            if is_of_people and finer.max() < MOST_LEVELS and np.bincount(finer[first]).min() >= LEAST_PEOPLE:
                strata = finer
        return strata

    @cached_property
    def model(self) -> GroupModel:
        shape = (self.person.max() + 1, self.visit.max() + 1)
        run, stratum = np.full(shape, -1), np.zeros(shape[0], np.int64)
        run[self.person, self.visit], stratum[self.person] = np.arange(len(self.runs)), self.strata
        predictors = np.where(run[..., None] >= 0, self.rows(self.runs)[run], 0.0)
        is_used = np.array([[column in own for own in self._own_columns] for column in self.columns])
        self._check_count(is_used.sum())
        position, precision = is_used.cumsum().reshape(is_used.shape) - 1, np.zeros((is_used.sum(),) * 2)
        for axis, own in enumerate(self._own_columns):
            places = position[[self.columns.index(column) for column in own], axis]
            precision[np.ix_(places, places)] = self._prior_precision(own)
        return GroupModel(run, stratum, predictors, is_used, precision, self.correlate)
