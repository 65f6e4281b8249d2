"""Run cognitive-map studies, fit and compare models, and check the answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cogmaps import tasks as tasks  # registers the Gymnasium environments
from cogmaps.errors import InputError as InputError

if TYPE_CHECKING:
    from cogmaps import stats as stats
    from cogmaps.api import plot as plot
    from cogmaps.api.catalogue import list_models as list_models
    from cogmaps.api.check import check_model as check_model
    from cogmaps.api.fit import fit as fit
    from cogmaps.api.maps import maps as maps
    from cogmaps.api.power import power as power
    from cogmaps.api.read import read_trials as read_trials
    from cogmaps.api.recover import recover as recover
    from cogmaps.api.regressors import regressors as regressors
    from cogmaps.api.report import write_report as write_report
    from cogmaps.api.score import score as score
    from cogmaps.api.simulate import simulate as simulate
    from cogmaps.models.bandit.custom import Kernel as Kernel
    from cogmaps.models.bandit.custom import Learner as Learner
    from cogmaps.models.bandit.custom import Term as Term
    from cogmaps.models.choice.custom import ChoiceRule as ChoiceRule
    from cogmaps.models.parameters import Parameter as Parameter
    from cogmaps.models.sequential.custom import Step as Step
    from cogmaps.models.sequential.custom import StepLearner as StepLearner
    from cogmaps.results.folder import Results as Results

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "fit": "cogmaps.api.fit",
    "check_model": "cogmaps.api.check",
    "list_models": "cogmaps.api.catalogue",
    "maps": "cogmaps.api.maps",
    "regressors": "cogmaps.api.regressors",
    "power": "cogmaps.api.power",
    "read_trials": "cogmaps.api.read",
    "recover": "cogmaps.api.recover",
    "write_report": "cogmaps.api.report",
    "score": "cogmaps.api.score",
    "simulate": "cogmaps.api.simulate",
    "Kernel": "cogmaps.models.bandit.custom",
    "Learner": "cogmaps.models.bandit.custom",
    "Term": "cogmaps.models.bandit.custom",
    "ChoiceRule": "cogmaps.models.choice.custom",
    "Parameter": "cogmaps.models.parameters",
    "Step": "cogmaps.models.sequential.custom",
    "StepLearner": "cogmaps.models.sequential.custom",
    "Results": "cogmaps.results.folder",
}
_MODULES = {"plot": "cogmaps.api.plot", "stats": "cogmaps.stats"}
__all__ = ["InputError", *_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(_MODULES[name])
    if name not in _HOMES:
        raise AttributeError(f"module 'cogmaps' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
