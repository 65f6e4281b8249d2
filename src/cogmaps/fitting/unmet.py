"""The levels of a split that a run never had, and of which it therefore says nothing."""

from cogmaps.models.model import Model
from cogmaps.models.trial_columns import TrialColumns


def unmet_levels(model: Model, columns: TrialColumns) -> list[str]:
    """Their parameters, from the run's columns. Through a tie, other trials may tell of one after all."""
    absent = [
        level
        for name, split in model.splits.items()
        for level, cell in zip(split.names(name), split.cells, strict=True)
        if cell not in columns[split.column]
    ]
    informed = {model.resolve(name) for name in model.parameters if name not in absent}
    return [name for name in absent if model.is_free(name) and model.resolve(name) not in informed]
