"""What the playground has to tell its user."""

from engine.base.hints import Hint
from engine.base.notes import Note, Remark
from engine.base.visible import label


class NeverGenerated(Remark, frozen=True):
    token: str

    def statement(self) -> str:
        return f"{label(self.token)} is never generated here. Type a word of your own instead."


class NoFork(Remark, frozen=True):
    def statement(self) -> str:
        return "There is no fork here yet. Go back and choose differently to make one."


class NoInside(Remark, frozen=True):
    model: str

    def statement(self) -> str:
        return (
            f"{self.model} is not a network of nextword's own. Switch to one, or train one, to look inside."
        )


class SessionNotSaved(Remark, frozen=True):
    problem: Note

    def statement(self) -> str:
        return f"This session cannot be saved. {self.problem}"


class StarterNotSaved(Remark, frozen=True):
    problem: Note

    def statement(self) -> str:
        return f"The starter model is not saved. {self.problem.text}"

    def advice(self) -> Hint | None:
        return self.problem.hint
