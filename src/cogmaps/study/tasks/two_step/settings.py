"""The settings of the two-step task."""

from typing import Any

from pydantic import Field

from cogmaps.study.config import Config, Duration, Question, Quiz
from cogmaps.study.timed import Practice, TimedDesign


class TwoStepDesign(TimedDesign):
    break_every: int = Field(ge=0)
    common: float = Field(gt=0.5, le=1)
    drift: float = Field(ge=0, le=0.5)
    swap_sides: bool
    chosen_ms: Duration


class TwoStepConfig(Config):
    design: TwoStepDesign
    training: Practice
    quiz: Quiz

    def questions(self, condition: str) -> list[Question]:
        return self.quiz.questions

    def placeholders(self) -> dict[str, Any]:
        return {
            "trials": self.design.trials,
            "practice_trials": self.training.trials,
            "common": f"{100 * self.design.common:g}",
        }

    def phrases(self, condition: str) -> dict[str, str]:
        return {"deadline": self.design.deadline_sentence(self.labels)}

    def public(self) -> dict[str, Any]:
        shown = self.design.model_dump(include={"trials", "deadline_ms", "pause_ms", "chosen_ms"})
        return shown | {"practice_trials": self.training.trials}
