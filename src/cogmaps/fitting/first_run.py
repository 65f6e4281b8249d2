"""The first fit on a machine, which has to compile the search, on two cores."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from cogmaps.compiled.ahead import compiling_ahead
from cogmaps.fitting.search import descent, driver, intervals, state
from cogmaps.fitting.workers import Workers
from cogmaps.models import likelihood
from cogmaps.models.model import ChoiceRows, Model

# The largest first, and otherwise those that a fit reaches last.
_ROUTINES = (driver._search, descent._descend, likelihood._score, state.move, intervals._try_bounds)


@contextmanager
def compiling_search(
    workers: Workers, models: Iterable[Model] = (), run: ChoiceRows | None = None
) -> Iterator[None]:
    """Meanwhile a second core compiles the search, if it has to be. This one begins with the `models`."""
    has_spare_core = workers.cores > 1 and workers.scheduler is None
    with compiling_ahead(_ROUTINES if has_spare_core and driver._search.is_missing else ()):
        if run is not None:
            with suppress(Exception):  # the fit itself reports it
                for model in models:
                    likelihood.Likelihood(model, run)
        yield
