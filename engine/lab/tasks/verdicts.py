"""What a task has shown, and how to read it."""

from enum import Enum

from engine.base.notes import Remark
from engine.lab.verdicts import Standing


class Outcome(Enum):
    SOLVED = "Solved by"
    PART_WAY = "Part of the way:"
    AT_CHANCE = "At chance:"


class StillLearning(Remark, frozen=True):
    task: str
    length: int
    steps: int
    example: "ForExample"

    def statement(self) -> str:
        return f"Learning {self.task} at length {self.length}, step {self.steps:>3}. {self.example}"


class TaskFindings(Remark, frozen=True):
    task: str
    length: int
    standings: dict[Outcome, tuple[Standing, ...]]

    def statement(self) -> str:
        sentences = [f"{self.task.capitalize()} at length {self.length}."]
        if not self.standings[Outcome.SOLVED]:
            sentences.append("None solved it in this budget.")
        for outcome, standings in self.standings.items():
            names = [model for model, _ in standings]
            if outcome is Outcome.PART_WAY:
                names = [f"{model} {accuracy:.0%}" for model, accuracy in standings]
            if names:
                sentences.append(f"{outcome.value} {', '.join(names)}.")
        return " ".join(sentences)


class ForExample(Remark, frozen=True):
    about: str
    question: str
    answer: str

    def statement(self) -> str:
        return f"{self.about.capitalize()}: {self.question} → {self.answer}"


class LikeBudgets(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "All learn from the same batches, and the GRU and the LSTM start with gates set to keep. "
            "A curve that is still rising would go further on a larger budget."
        )


class StepTimes(Remark, frozen=True):
    short: int
    long: int
    #: Some models' seconds for a step, at those two lengths.
    seconds: dict[str, tuple[float, float]]

    def statement(self) -> str:
        figures = ", ".join(
            f"{model} {1000 * at_short:.0f} to {1000 * at_long:.0f} ms"
            for model, (at_short, at_long) in self.seconds.items()
        )
        return (
            f"A step on one core, from {self.short} tokens to {self.long:,}: {figures}. A recurrent network "
            "must take its tokens in turn, however many cores there are. A Transformer compares every pair, "
            "which is more work, but can all be done at once: on a GPU, that is why it won."
        )
