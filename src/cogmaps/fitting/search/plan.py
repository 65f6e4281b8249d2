"""A model's parameters, split for the search: weights for Newton's method, the rest to scan."""

import functools
import math

import numpy as np

from cogmaps.compiled.bundles import Bundle, Flags, Floats, Floats2, Ints, Ints2
from cogmaps.errors import InputError
from cogmaps.models.model import Model
from cogmaps.models.parameters import Parameter

LEAST_SCALE = 1e-9  # a scale of exactly 0 would leave the weights that it multiplies undefined
RESTART_EVERY = 4
_GRID_POINTS = {2: 120, 3: 340}  # by number of dimensions; more get scattered points
_SCATTERED_POINTS_PER_DIMENSION = 80
_LINE = np.linspace(0, 1, 13)


class WeightPlan(Bundle):
    """Weight k lies between `low[k]` and `high[k]`, times weight `scale[k]` if it has one."""

    low: Floats
    high: Floats
    scale: Ints
    is_reciprocal: Flags
    priors: Floats2  # (n_weights, 5): `Prior.coefficients`
    has_priors: int
    starts: Floats2  # (n_starts, n_weights)
    merged_into: Ints  # for each of the model's weights; tied ones share a weight here


class ScanPlan(Bundle):
    """Positions of the other free parameters, on their search scales."""

    low: Floats
    high: Floats
    is_log: Flags
    continuous: Ints  # the dimensions that are not whole numbers
    priors: Floats2
    dimension_of_slot: Ints  # -1 for a weight or a fixed value
    fixed_values: Floats  # (n_slots,)
    points: Floats2  # (n_points, n_dimensions)
    neighbours: Ints2  # (n_points, any), padded with -1
    previous: Ints  # the nearest earlier point, whose weights are a warm start; -1 for the first
    restarts: Flags  # also try the model's starts here
    lines: Floats2  # (n_dimensions, any): positions to try along one dimension at a time
    window: float  # refine minima this many nats from the best
    max_candidates: int


def _prior_table(parameters: list[Parameter]) -> np.ndarray:
    rows = [p.prior.coefficients if p.prior and not p.fixed else (0.0,) * 5 for p in parameters]
    return np.array(rows, dtype=float).reshape(-1, 5)


@functools.lru_cache(maxsize=64)
def weight_plan(model: Model, effort: int = 1) -> WeightPlan:
    merged = {model.resolve(weight.parameter): weight for weight in model.weights}
    names, parameters = list(merged), [model.parameters[name] for name in merged]
    scale = np.array(
        [names.index(model.resolve(w.scaled_by)) if w.scaled_by else -1 for w in merged.values()], np.int64
    )
    is_reciprocal = np.array([weight.reciprocal for weight in merged.values()], dtype=bool)
    bounds = np.array([(p.typical,) * 2 if p.fixed else (p.low, p.high) for p in parameters], float).reshape(
        -1, 2
    )
    starts = np.array([[start.get(p.name, p.typical) for p in parameters] for start in model.starts], float)
    if effort > 1:
        draws = np.random.default_rng(0).uniform(size=(effort, len(parameters)))
        starts = np.vstack(
            [starts, np.array([_along(p, u) for p, u in zip(parameters, draws.T, strict=True)]).T]
        )
    # Where a scaled weight may change sign, the other side can hold a basin of its own.
    may_flip = (scale >= 0) & (bounds[:, 0] < 0) & (starts > 0).any(axis=0)
    starts = np.clip(np.vstack([starts, starts[-1:] * np.where(may_flip, -1, 1)]), *bounds.T)
    starts = starts[np.sort(np.unique(starts, axis=0, return_index=True)[1])] if parameters else starts[:1]
    bounds[is_reciprocal], starts[:, is_reciprocal] = (
        1 / bounds[is_reciprocal, ::-1],
        1 / starts[:, is_reciprocal],
    )
    for k in np.unique(scale[scale >= 0]):
        if bounds[k, 0] < 0:
            raise InputError(f"{names[k]} multiplies other weights, so it cannot be negative.")
        bounds[k], starts[:, k] = np.maximum(bounds[k], LEAST_SCALE), np.maximum(starts[:, k], LEAST_SCALE)
    starts[:, scale >= 0] *= starts[:, scale[scale >= 0]]
    priors = _prior_table(parameters)
    return WeightPlan(
        low=bounds[:, 0].copy(),
        high=bounds[:, 1].copy(),
        scale=scale,
        is_reciprocal=is_reciprocal,
        priors=priors,
        has_priors=int(priors.any()),
        starts=np.ascontiguousarray(starts),
        merged_into=np.array(
            [names.index(model.resolve(w.parameter)) for w in model.weights], dtype=np.int64
        ),
    )


def scanned_parameters(model: Model) -> list[Parameter]:
    weights = {model.resolve(weight.parameter) for weight in model.weights}
    return [parameter for parameter in model.free if parameter.name not in weights]


def search_coordinates(model: Model, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slot values `(n, n_slots)` as the search holds them: scanned positions, and weights."""
    plan, scanned = weight_plan(model, 1), scanned_parameters(model)
    positions, weights = np.zeros((len(points), len(scanned))), np.zeros((len(points), len(plan.low)))
    for axis, parameter in enumerate(scanned):
        positions[:, axis] = parameter.to_search(points[:, model.slots.index(parameter.name)])
    weights[:, plan.merged_into] = points[:, -1 - len(model.weights) : -1]
    weights[:, plan.is_reciprocal] **= -1
    weights = np.clip(weights, plan.low, plan.high)
    weights[:, plan.scale >= 0] *= weights[:, plan.scale[plan.scale >= 0]]
    return positions, weights


def slot_values(model: Model, positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The reverse of `search_coordinates`."""
    plan, scan = weight_plan(model, 1), scan_plan(model, 1)
    points, is_scanned = scan.fixed_values[None].repeat(len(weights), 0), scan.dimension_of_slot >= 0
    values = np.exp(positions, out=positions.copy(), where=scan.is_log)
    points[:, is_scanned] = values[:, scan.dimension_of_slot[is_scanned]]
    weights = np.divide(weights, weights[:, plan.scale], out=weights.copy(), where=plan.scale >= 0)
    weights = np.minimum(np.maximum(weights, plan.low), plan.high)
    np.reciprocal(weights, out=weights, where=plan.is_reciprocal)
    points[:, -1 - len(model.weights) : -1] = weights[:, plan.merged_into]
    return model.snap(points)


def _landmarks(parameter: Parameter) -> np.ndarray:
    """The positions of a one-dimensional scan, bounds included."""
    low, high = parameter.to_search(parameter.low), parameter.to_search(parameter.high)
    if parameter.integer:
        return np.arange(parameter.low, parameter.high + 1.0)
    inside = [value for value in parameter.landmarks if parameter.low < value < parameter.high]
    positions = np.unique(parameter.to_search(np.array(inside)))
    positions = positions[np.minimum(positions - low, high - positions) > 1e-4 * (high - low)]
    return np.array([low, *positions, high]) if len(positions) >= 8 else np.linspace(low, high, 21)


def _positions(parameter: Parameter, fractions: np.ndarray) -> np.ndarray:
    """Positions spread like the landmarks, for fractions in [0, 1]."""
    landmarks = _landmarks(parameter)
    positions = np.interp(fractions, np.linspace(0, 1, len(landmarks)), landmarks)
    return np.round(positions) if parameter.integer else positions


def _along(parameter: Parameter, fractions: np.ndarray) -> np.ndarray:
    return parameter.from_search(_positions(parameter, fractions))


def _design(parameters: list[Parameter], effort: int) -> tuple[np.ndarray, np.ndarray]:
    """Points in the unit cube, and how many of them fit along each dimension."""
    wanted = np.array([len(_landmarks(parameter)) for parameter in parameters])
    is_continuous = np.array([not parameter.integer for parameter in parameters], dtype=bool)
    n_continuous = int(is_continuous.sum())
    counts = wanted.astype(float)
    if n_continuous > 3:
        n_points = _SCATTERED_POINTS_PER_DIMENSION * len(parameters) * effort
        counts[:] = n_points ** (1 / len(parameters))
        # A Kronecker sequence: evenly spread, with no seed.
        ratio = functools.reduce(lambda x, _: (1 + x) ** (1 / (len(parameters) + 1)), range(30), 2.0)
        steps = ratio ** -np.arange(1.0, len(parameters) + 1)
        return (0.5 + np.arange(n_points)[:, None] * steps) % 1, counts
    if n_continuous:
        full = wanted[is_continuous].prod()
        counts[is_continuous] *= (min(_GRID_POINTS.get(n_continuous, full), full) * effort / full) ** (
            1 / n_continuous
        )
    counts = np.maximum(np.round(counts), np.where(is_continuous, 3, 2))
    if counts.prod() > 5000 * effort:
        raise InputError(
            f"The bounds of {', '.join(p.name for p in parameters)} span too many values; narrow them."
        )
    indices = np.indices(counts.astype(int)).reshape(len(parameters), math.prod(counts.astype(int))).T
    return indices / (counts - 1), counts - 1


@functools.lru_cache(maxsize=64)
def scan_plan(model: Model, effort: int = 1) -> ScanPlan:
    parameters = scanned_parameters(model)
    names = [parameter.name for parameter in parameters]
    fractions, counts = _design(parameters, effort)
    points = np.zeros_like(fractions, order="C")
    for axis, parameter in enumerate(parameters):
        points[:, axis] = _positions(parameter, fractions[:, axis])

    neighbours = np.full((len(points), 2 * len(parameters)), -1)
    previous, cells = np.full(len(points), -1), fractions * counts
    is_grid = np.allclose(cells, np.round(cells))
    for point, cell in enumerate(cells):
        gaps = np.sqrt(np.square(cells - cell).sum(axis=1)).round(9)
        nearest = np.argsort(gaps, kind="stable")[1 : neighbours.shape[1] + 1]
        nearest = nearest[gaps[nearest] <= 1] if is_grid else nearest
        neighbours[point, : len(nearest)] = nearest
        previous[point] = point - 1 - np.argmin(gaps[:point][::-1]) if point else -1
    is_wide = effort > 1 or len(parameters) > 2  # a coarse scan says less about which minimum is lowest
    order = np.round(cells).sum(axis=1) if is_grid else np.arange(len(points))
    # A smooth loss keeps its basins from one point to the next, and a cube has many points in each plane.
    is_cube = is_grid and len(parameters) > 2 and effort == 1 and model.is_smooth
    restarts = order % (RESTART_EVERY * (2 if is_cube else 1)) == 0
    if model.has_times:  # a diffusion's basins come from its fastest times, so they are the same everywhere
        restarts = np.arange(len(points)) % max(len(points) // 8, RESTART_EVERY) == 0
    return ScanPlan(
        low=np.array([float(p.to_search(p.low)) for p in parameters]),
        high=np.array([float(p.to_search(p.high)) for p in parameters]),
        is_log=np.array([parameter.is_log for parameter in parameters], dtype=bool),
        continuous=np.flatnonzero([not parameter.integer for parameter in parameters]),
        priors=_prior_table(parameters),
        dimension_of_slot=np.array([names.index(name) if name in names else -1 for name in model.slots]),
        fixed_values=model.slot_values({}),
        points=points,
        neighbours=neighbours,
        previous=previous,
        restarts=restarts,
        lines=np.array([_positions(p, _LINE) for p in parameters]).reshape(-1, len(_LINE)),
        window=5.0 * is_wide + 3.0,
        max_candidates=12 if is_wide else 6,
    )
