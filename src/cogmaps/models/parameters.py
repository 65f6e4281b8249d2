"""Parameters as data: name, bounds, scale and prior, in natural units."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from cogmaps.errors import InputError, unknown_name
from cogmaps.models.priors import Prior

SCALE_BOUNDS = (math.exp(-5), math.exp(5))
AUTO = math.nan  # as a default: the learner works the value out


@dataclass(frozen=True)
class Parameter:
    """A number that a model depends on.

    Args:
        name: Its name in options and results.
        low: The least value that a fit may reach.
        high: The greatest.
        log: Search it on a log scale (while `low` is positive).
        integer: It takes whole numbers only.
        default: A typical value, for simulation; otherwise the middle of the bounds.
        fixed: Hold it at `default` unless the user frees it.
        never_free: Hold it even where the user frees or splits it, since choices say nothing of it.
        landmarks: Values to scan, close together where the likelihood changes fast.
        domain: The values that mean anything, which limit fixing and re-bounding.
        prior: With one, the fit is a maximum a posteriori.
        positive_bounds: Its bounds under a prior on positive numbers, unless the user gives others.
        pooled_bounds: Its bounds in a group model, unless the user gives others. A separate fit predicts
            worse with such wide ones, but a group holds its people in.
        spread: Its least standard deviation over simulated people, where its bounds are no guide to that.
        levels: Words that users type for the whole numbers from 0.

    >>> Parameter("length_scale", 0.01, 100, log=True).typical
    1.0
    """

    name: str
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    integer: bool = False
    default: float | None = None
    fixed: bool = False
    never_free: bool = False
    landmarks: tuple[float, ...] = ()
    domain: tuple[float, float] = (-math.inf, math.inf)
    prior: Prior | None = None
    positive_bounds: tuple[float, float] | None = None
    pooled_bounds: tuple[float, float] | None = None
    spread: float | None = None
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high):
            raise InputError(f"The bounds of {self.name} must be finite, the lower one first.")
        self.check(self.low)
        self.check(self.high)
        if self.never_free:
            object.__setattr__(self, "fixed", True)

    def check(self, value: float) -> float:
        """The value, if the parameter can take it."""
        least, most = self.domain
        if not (math.isfinite(value) and least <= value <= most):
            between = f"be at least {least:g}" if math.isinf(most) else f"lie between {least:g} and {most:g}"
            allowed = "be finite" if math.isinf(least) else between
            raise InputError(f"{self.name} must {allowed}, not {value:g}.")
        if self.integer and value != round(value):
            raise InputError(f"{self.name} must be a whole number, not {value:g}.")
        return value

    def parse(self, typed: Any) -> float:
        """The value that a user means by a number or a word."""
        text = str(typed).lower()
        if self.levels:
            if text not in self.levels:
                raise unknown_name(self.name, str(typed), self.levels)
            return self.levels.index(text)
        if math.isnan(self.typical) and text in ("auto", "none"):
            return AUTO
        return self.check(number(self.name, typed))

    def as_typed(self, value: float) -> Any:
        """What `parse` takes for a value."""
        if self.levels:
            return self.levels[int(value)]
        return None if math.isnan(value) else int(value) if self.integer else float(value)

    @property
    def is_log(self) -> bool:
        return self.log and self.low > 0 and not self.integer

    def to_search(self, value: np.ndarray | float) -> np.ndarray:
        """From natural units to the scale on which it is searched."""
        return np.log(value) if self.is_log else np.asarray(value, dtype=float)

    def from_search(self, position: np.ndarray | float) -> np.ndarray:
        value = np.exp(position) if self.is_log else np.round(position) if self.integer else position
        return np.minimum(np.maximum(value, self.low), self.high)

    @property
    def typical(self) -> float:
        """Its value when fixed; otherwise a plausible value inside the bounds."""
        if self.default is None:
            middle = math.sqrt(self.low * self.high) if self.is_log else (self.low + self.high) / 2
            return float(round(middle)) if self.integer else middle
        return self.default if self.fixed else min(max(self.default, self.low), self.high)

    def at_bound(self, value: np.ndarray) -> np.ndarray:
        """Whether values lie within a thousandth of the range from a bound, on the search scale."""
        position, low, high = self.to_search(value), self.to_search(self.low), self.to_search(self.high)
        return np.minimum(position - low, high - position) <= 1e-3 * (high - low)


def number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} takes a number, such as 0.5, not {value!r}.") from None


def one_of(name: str, levels: tuple[str, ...]) -> Parameter:
    """A choice between named rules, of which the first is the default. It is not fitted."""
    return Parameter(name, 0, len(levels) - 1, integer=True, default=0, fixed=True, levels=levels)


def positive(name: str, default: float, *, landmarks: tuple[float, ...] = ()) -> Parameter:
    """A scale parameter with the usual bounds, exp(-5) to exp(5)."""
    return Parameter(name, *SCALE_BOUNDS, log=True, default=default, landmarks=landmarks, domain=(1e-8, 1e8))


def rate(name: str, default: float, *, fixed: bool = False) -> Parameter:
    """A parameter in [0, 1], scanned more closely near 0."""
    landmarks = tuple(np.linspace(0, 1, 26) ** 3)
    return Parameter(name, 0, 1, default=default, fixed=fixed, landmarks=landmarks, domain=(0, 1))
