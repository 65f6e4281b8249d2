"""The two-step task's models. A trial is two steps: a start state, then state 1 or 2, then the end (3).

The first start state is 0, and any others follow the end.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np

from cogmaps.errors import InputError, unknown_name
from cogmaps.models.bandit.custom import Term
from cogmaps.models.checking import made_up, outputs_of
from cogmaps.models.choice import RULES
from cogmaps.models.model import ChoiceRows, Model, Nested, Source, Weight, consecutive_blocks
from cogmaps.models.parameters import Parameter
from cogmaps.models.part_source import declared
from cogmaps.models.recipe import Part, Recipe
from cogmaps.models.sequential.events import StepEvents, Structure, TaskEvents
from cogmaps.models.sequential.joining import term_source, with_terms
from cogmaps.models.sequential.loops import TwoStepSource
from cogmaps.models.sequential.shared_parameters import (
    LAPSE,
    by_name,
    inverse_temperature,
    learning_rate,
    share,
)
from cogmaps.models.sequential.two_step_terms import PERSEVERATING, TERMS
from cogmaps.models.tabular.two_step import (
    END,
    TwoStepAdditive,
    TwoStepHybrid,
    TwoStepInParts,
    TwoStepLearner,
)
from cogmaps.models.trial_columns import NO_COLUMNS, TrialColumns, columns_of

MODELS = ("hybrid", "model-based", "model-free")  # the usual ones
LEARNERS = (*MODELS, "hybrid-additive")
OF_LEARNING = ("dual", "decay", "initial")  # they change a built-in learner
MODIFIERS = (*OF_LEARNING, "lapse")
ADDITIONS = (*TERMS, *MODIFIERS)

_MEDIANS = TwoStepHybrid()
RATE1 = learning_rate("learning_rate1", _MEDIANS.learning_rate1)
RATE2 = learning_rate("learning_rate2", _MEDIANS.learning_rate2)
TRACE_DECAY = share("trace_decay", _MEDIANS.trace_decay)
WEIGHT = share("model_based_weight", _MEDIANS.model_based_weight)
BETA1 = inverse_temperature("inverse_temperature1", 30, _MEDIANS.inverse_temperature1)
BETA2 = inverse_temperature("inverse_temperature2", 30, _MEDIANS.inverse_temperature2)
PERSEVERATION = Parameter("perseveration", -5, 5, default=_MEDIANS.perseveration)
TRANSITION = Parameter("transition_probability", 0.5, 1, default=0.7, fixed=True, domain=(0, 1))
GAIN_RATE, LOSS_RATE = learning_rate("gain_rate", 0.5), learning_rate("loss_rate", 0.5)
DECAY = learning_rate("decay", 0.1)
# At these defaults, `hybrid-additive` chooses as `hybrid` does at its own.
BASED_BETA = inverse_temperature("model_based_beta", 30, BETA1.typical * WEIGHT.typical)
FREE_BETA = inverse_temperature("model_free_beta", 30, BETA1.typical * (1 - WEIGHT.typical))
ADDED_PERSEVERATION = Parameter("perseveration", -10, 10, default=BETA1.typical * PERSEVERATION.typical)

# The hybrid's `planned` is Q_MB - Q1, so that Q1 + w (Q_MB - Q1) is linear in its weights.
_WHOLE = TwoStepLearner()
_PARTS = {
    "hybrid": (TwoStepInParts(), ("cached", "planned")),
    "hybrid-additive": (TwoStepAdditive(), ("cached", "model_based")),
    "model-based": (_WHOLE, ("first",)),
    "model-free": (_WHOLE, ("first",)),
}


@dataclass(frozen=True)
class Variant:
    """One form of the task. The defaults are that of Daw et al. (2011).

    Attributes:
        is_certain: Each first choice always leads to its own state.
        is_graded: Rewards take values between the ends of their range too.
        is_whole: They are whole numbers.
        stated_common: The chance of a common transition, if the table's options give it.
    """

    n_starts: int = 1
    has_choice2: bool = True
    is_certain: bool = False
    is_graded: bool = False
    is_whole: bool = True
    reward_range: tuple[float, float] = (0, 1)
    stated_common: float | None = None

    @property
    def common(self) -> float:
        """The chance of a common transition."""
        return 1.0 if self.is_certain else self.stated_common or TRANSITION.typical

    @property
    def neutral_reward(self) -> float:
        """Neither good nor bad: 0 if the rewards' range spans it, and otherwise its middle."""
        low, high = self.reward_range
        return 0.0 if low < 0 < high else (low + high) / 2

    @functools.cached_property
    def structure(self) -> Structure:
        available = np.ones((1, END + self.n_starts, 2), bool)
        available[0, END], available[0, 1:END, 1] = False, self.has_choice2
        return Structure(available, np.zeros(available.shape[:2]), has_loops=False)


DAW2011 = Variant()


def two_step_run(
    steps: StepEvents,
    participant: str = "",
    condition: str = "",
    seed: int = 0,
    columns: TrialColumns = NO_COLUMNS,
    variant: Variant = DAW2011,
) -> ChoiceRows:
    """Every choice is scored, and both steps of a trial lie in one block. `columns` has a row a trial."""
    columns = columns.take(np.arange(len(steps.action)) // 2)
    block, folds = consecutive_blocks(np.ones(len(steps.action) // 2, bool))
    structure = variant.structure
    events = TaskEvents(
        **steps.arrays(), structure=structure, paying=structure.available[0], seed=seed, columns=columns
    )
    if variant.has_choice2:
        rows = events.action, np.ones((1, 2), bool), events.layout, block.repeat(2)
    else:
        stage = np.arange(len(steps.action)) % 2
        masks = np.array([[True, True], [True, False]])
        rows = np.where(stage, -1, events.action), masks, stage, np.where(stage, -1, block.repeat(2))
    return ChoiceRows(events, *rows, folds, participant, condition)


def two_step_events(
    choice1: np.ndarray,
    state: np.ndarray,
    choice2: np.ndarray,
    reward: np.ndarray,
    state1: np.ndarray | int = 0,
) -> StepEvents:
    """The steps of complete trials, from codes that count from 0."""
    events = StepEvents.blank(2 * len(choice1))
    events.action[::2], events.action[1::2], events.reward[1::2] = choice1, choice2, reward
    events.state[::2] = (state1 + END) * (state1 > 0)
    events.next_state[::2] = events.state[1::2] = 1 + state
    events.next_state[1::2] = END
    events.terminated[1::2] = events.ended[1::2] = events.free[:] = True
    return events


def two_step_model(model: str | Part | type[Part] | Recipe, variant: Variant = DAW2011) -> Model:
    """Build one of `LEARNERS` or a user's, with any of `ADDITIONS` and users' terms.

    >>> [parameter.name for parameter in two_step_model("model-based").free]
    ['learning_rate2', 'inverse_temperature1', 'inverse_temperature2', 'perseveration']
    """
    recipe = Recipe.of(model)
    first, *additions = recipe.parts
    modifiers = tuple(each for each in additions if isinstance(each, str) and each in MODIFIERS)
    terms = [_term(each, variant) for each in additions if each not in MODIFIERS]
    built = with_terms(_without_terms(first, modifiers, variant, recipe.name), terms)
    if variant.n_starts > 1:
        for source in built.sources:
            _refuse_unequal_starts(source, variant)
    return built


def _refuse_unequal_starts(source: Source, variant: Variant) -> None:
    """A class that knows the first stage as state 0 would take the other start states for second ones."""
    program = source.program
    if program is None or not program.is_users or "state1" in columns_of(program.part):
        return
    choice1, state, choice2, reward = np.random.default_rng(0).integers(2, size=(4, 20))
    trials = choice1, state, choice2 * variant.has_choice2, reward
    values = np.array([parameter.typical for parameter in source.parameters], float)
    from_first, from_second = (
        outputs_of(source, made_up(two_step_run(two_step_events(*trials, start), variant=variant)), values)
        for start in (0, 1)
    )
    if not np.allclose(from_first, from_second, equal_nan=True):
        raise InputError(
            f"{program.name} treats the start states 0 and {END + 1} differently. Test for the second stage "
            'with `0 < state < 3`, or if they are meant to differ, give the class columns = ("state1",).'
        )


def _term(part: str | Part, variant: Variant) -> Source:
    if isinstance(part, Term):
        return term_source(part, variant.structure)
    if isinstance(part, Part):
        raise InputError(f"{part.name} is not a term, so it must come first in the model's name.")
    if part == "repeat":
        raise InputError("Every two-step model has perseveration already; drop +repeat.")
    if part not in TERMS:
        raise unknown_name("addition to a two-step model", part, (*ADDITIONS, *RULES))
    return TERMS[part]


def _without_terms(first: str | Part, modifiers: tuple[str, ...], variant: Variant, name: str = "") -> Model:
    name = name or Recipe((first, *modifiers)).name
    transition = replace(TRANSITION, default=variant.common)
    if isinstance(first, str):
        learner = _built_in(first, modifiers, variant, transition)
    else:
        learner = _users(first, modifiers, variant, transition)
    if first == "hybrid-additive":
        choosing = [BASED_BETA, FREE_BETA, BETA2, ADDED_PERSEVERATION]
        weights = [
            Weight("cached", FREE_BETA.name),
            Weight("model_based", BASED_BETA.name),
            Weight("repeat", PERSEVERATION.name),
        ]
    else:
        mixing = [Weight("planned", WEIGHT.name, scaled_by=BETA1.name)] if first == "hybrid" else []
        choosing = [BETA1, BETA2, *[WEIGHT] * len(mixing), PERSEVERATION]
        weights = [
            Weight(learner.outputs[0], BETA1.name),
            *mixing,
            Weight("repeat", PERSEVERATION.name, scaled_by=BETA1.name),
        ]
    if variant.has_choice2:
        weights.append(Weight("second", BETA2.name))
    else:
        choosing.remove(BETA2)
    lapse = replace(LAPSE, fixed="lapse" not in modifiers)
    parameters = by_name(name, (*learner.parameters, *choosing, lapse))
    nested = _special_cases(first, modifiers, variant)
    return Model(name, (learner, PERSEVERATING), tuple(weights), parameters, nested=nested)


def _special_cases(first: str | Part, modifiers: tuple[str, ...], variant: Variant) -> tuple[Nested, ...]:
    def without(modifier: str) -> Model:
        return _without_terms(first, tuple(each for each in modifiers if each != modifier), variant)

    pure = {"model-based": 1.0, "model-free": 0.0} if first == "hybrid" else {}
    cases = [Nested(_without_terms(name, modifiers, variant), {WEIGHT.name: w}) for name, w in pure.items()]
    if "decay" in modifiers:
        cases.append(Nested(without("decay"), {DECAY.name: 0.0}))
    if "dual" in modifiers:
        names = dict.fromkeys((RATE1.name, RATE2.name), GAIN_RATE.name)
        cases.append(Nested(without("dual"), {}, names, {LOSS_RATE.name: GAIN_RATE.name}))
    return tuple(cases)


def _built_in(
    name: str, modifiers: tuple[str, ...], variant: Variant, transition: Parameter
) -> TwoStepSource:
    if name not in LEARNERS:
        raise unknown_name("two-step model", name, LEARNERS)
    low, high = variant.reward_range
    initial = Parameter(
        "initial_value",
        low,
        high,
        default=low if variant.has_choice2 else variant.neutral_reward,
        fixed="initial" not in modifiers,
        landmarks=tuple(np.linspace(low, high, 10)),
    )
    rates = (GAIN_RATE, LOSS_RATE) * 2 if "dual" in modifiers else (RATE1, RATE1, RATE2, RATE2)
    given: dict[str, Parameter | float] = {
        **dict(zip(("gain_rate1", "loss_rate1", "gain_rate2", "loss_rate2"), rates, strict=True)),
        "trace_decay": TRACE_DECAY,
        "decay": DECAY if "decay" in modifiers else 0.0,
        "initial_value": initial,
        "transition_probability": replace(transition, never_free=name == "model-free"),
        "model_based_weight": 0.0,
        "lowest_reward": low,
        "reward_span": high - low,
        "has_choice2": variant.has_choice2,
    }
    if name == "model-based":
        given |= {"gain_rate1": 0.0, "loss_rate1": 0.0, "trace_decay": 0.0, "model_based_weight": 1.0}
    part, outputs = _PARTS[name]
    return TwoStepSource.of(part, (*outputs, "second"), given)


def _users(part: Part, modifiers: tuple[str, ...], variant: Variant, transition: Parameter) -> TwoStepSource:
    if isinstance(part, Term):
        raise InputError(f"{part.name} is a term; put a learner before it, such as hybrid, with a +.")
    for modifier in (each for each in modifiers if each in OF_LEARNING):
        raise InputError(f"+{modifier} changes the built-in learners only; write it into {part.name}.")
    if TRANSITION.name in (parameter.name for parameter in declared(part)):
        raise InputError(f"{part.name} has a parameter {TRANSITION.name}, which the task gives; drop it.")
    learner = TwoStepSource.of(part, ("first", "second"), {TRANSITION.name: transition})
    return learner.checked(*variant.structure.shape)
