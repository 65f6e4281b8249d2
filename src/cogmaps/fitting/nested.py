"""Special cases of a model, whose optima it must never fit worse than."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from cogmaps.models.model import Model, Nested


@dataclass(frozen=True)
class SpecialCase:
    """A nested model under the outer one's bounds, fixed values and ties.

    Attributes:
        base: The outer model's slot values where `slot_from` is -1.
        slot_from: For each of the outer model's slots, the nested model's slot that fills it.
    """

    model: Model
    base: np.ndarray
    slot_from: np.ndarray

    def embed(self, points: np.ndarray) -> np.ndarray:
        """The outer model's slot values that predict the same as the nested model at `points`."""
        return np.where(self.slot_from >= 0, points[:, self.slot_from], self.base)


@functools.lru_cache(maxsize=256)
def special_cases(model: Model) -> list[SpecialCase]:
    """Those that the constraints leave within reach. Priors change what is optimised, so then none."""
    if any(parameter.prior for parameter in model.free):
        return []
    return [_constrained(model, nested) for nested in model.nested if _is_within_reach(model, nested)]


def _is_within_reach(model: Model, nested: Nested) -> bool:
    tied = {*model.ties, *model.ties.values()}
    ends = {name: (p.typical,) * 2 if p.fixed else (p.low, p.high) for name, p in model.parameters.items()}
    is_alike = all(
        replace(model.parameters[name], name=other) == model.parameters[other]
        and (name in tied) == (other in tied)
        for name, other in nested.copies.items()
    )
    return is_alike and all(
        name not in tied and ends[name][0] <= at <= ends[name][1] for name, at in nested.at.items()
    )


def _constrained(model: Model, nested: Nested) -> SpecialCase:
    own_names = {name: nested.names.get(name, name) for name in nested.model.parameters}
    outer = {name: model.resolve(own) for name, own in own_names.items()}
    # Of those that share a value, the one that the user tied the others to leads; else the last.
    leaders = {outer[name]: name for name in sorted(outer, key=lambda name: outer[name] == own_names[name])}
    # What it never frees stays so, so that this model equals the one that a user asks for by name.
    parameters = {
        name: replace(model.parameters[outer[name]], name=name, never_free=own.never_free)
        for name, own in nested.model.parameters.items()
    }
    inner = replace(
        nested.model,
        parameters=parameters,
        ties={name: leaders[outer[name]] for name in outer if leaders[outer[name]] != name},
    )
    fitted = {name: inner.slots.index(own) for name, own in leaders.items() if not parameters[own].fixed}
    slot_from = [fitted.get(model.resolve(nested.copies.get(name, name)), -1) for name in model.slots]
    return SpecialCase(inner, model.slot_values(nested.at), np.array(slot_from))
