"""The settings that every study has. Each task adds its own, and `study.toml.jinja` explains them all."""

import re
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from cogmaps.study.checked import Checked, require
from cogmaps.study.questionnaire import Questionnaire

CONFIG_NAME = "study.toml"
PROLIFIC_ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0, le=1e6)]
Duration = Annotated[int, Field(ge=0, le=10_000)]  # in milliseconds


class Design(Checked):
    parts: int = Field(ge=1, le=2)
    feedback_ms: Duration


class Schedule(Checked):
    minutes: Positive
    gap_hours: Amount
    return_within_hours: Positive
    idle_minutes: Positive


class Help(Checked):
    after_quizzes: int = Field(ge=1)


class Page(Checked):
    settle_ms: Duration


class Payment(Checked):
    currency: str
    base_pay: Amount
    max_bonus: Amount


class Prolific(Checked):
    completion_codes: list[Annotated[str, Field(min_length=1)]]
    no_consent_code: str
    stopped_code: str
    completion_url: str
    preview_ids: list[Annotated[str, Field(pattern=PROLIFIC_ID)]]


class Demographics(Checked):
    enabled: bool
    min_age: int = Field(ge=0, le=120)
    genders: list[str]


class Question(Checked):
    text: str
    options: list[str] = Field(min_length=2)
    correct: int = Field(ge=1)

    @model_validator(mode="after")
    def _check_correct(self) -> Self:
        require(self.correct <= len(self.options), f"{{here}}.correct must be 1 to {len(self.options)}")
        return self


class Quiz(Checked):
    questions: list[Question] = Field(max_length=20)


class Config(Checked):
    """The settings of one study.

    A part is played in one *condition*. A task with a single condition names it after itself.
    """

    LOCKED: ClassVar[tuple[str, ...]] = ("design", "training", "questionnaire")  # with the task and the seed
    CONDITION_TEXTS: ClassVar[tuple[str, ...]] = ("training", "instructions")

    task: str
    title: str
    contact: str
    language: str
    open: bool
    database: str
    seed: int = Field(ge=0)
    design: Design
    schedule: Schedule
    help: Help
    page: Page
    payment: Payment
    prolific: Prolific
    demographics: Demographics
    questionnaire: Questionnaire
    texts: dict[str, str]
    labels: dict[str, str]

    @property
    def conditions(self) -> list[str]:
        return [self.task]

    @property
    def environment_types(self) -> list[str]:
        """With the first condition, these make up the cells to which people are assigned."""
        return ["all"]

    @abstractmethod
    def questions(self, condition: str) -> list[Question]:
        """The quiz on the instructions."""

    @abstractmethod
    def placeholders(self) -> dict[str, Any]:
        """The task's values that any text may name in braces."""

    @abstractmethod
    def public(self) -> dict[str, Any]:
        """The task's settings that its screens need. Anyone can read them."""

    def words(self, condition: str) -> dict[str, str]:
        """What a condition's texts, questions and labels may name in braces."""
        return {}

    def phrases(self, condition: str) -> dict[str, str]:
        """Like `words`, but each may hold names in braces itself, and labels cannot use them."""
        return {}

    @model_validator(mode="after")
    def _check_running(self) -> Self:
        prolific = self.prolific
        codes = prolific.completion_codes[: self.design.parts]
        require(
            len(set(codes)) in (0, self.design.parts),
            "prolific.completion_codes needs a different code for each part",
        )
        require(
            prolific.stopped_code not in codes,
            "prolific.stopped_code must differ from the completion codes, or be empty",
        )
        require(
            bool(re.fullmatch(r"https?://\S*\{code\}\S*", prolific.completion_url)),
            "prolific.completion_url must start with https:// and hold {code}",
        )
        require(
            self.design.parts == 1 or self.schedule.gap_hours < self.schedule.return_within_hours,
            "schedule.return_within_hours must be more than schedule.gap_hours",
        )
        return self
