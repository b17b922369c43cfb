"""What a user is told on mixing or exporting."""

from engine.base.hints import Fix, Hint
from engine.base.notes import Remark


class EqualWeights(Remark, frozen=True):
    reason: str

    def statement(self) -> str:
        return f"{self.reason}, so the weights are equal. To fit them takes a text;"

    def advice(self) -> Hint:
        return Hint(Fix.GIVE_VALID)


class HoldsTrainingText(Remark, frozen=True):
    def statement(self) -> str:
        return "The file holds the whole training text: share it only if you may share that."


class HoldsNoTrainingText(Remark, frozen=True):
    def statement(self) -> str:
        return "The file holds the model as it was imported, with no training text."


class HoldsTinyText(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "The file holds the model without its training text. But that text is so short that the model "
            "gives away all of it: share the file only if you may share the text."
        )


class HoldsVocabulary(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "The file holds the model without its training text. Its vocabulary still lists the words of "
            "that text, and a network can repeat passages that it has memorised."
        )


class HoldsEveryNgram(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "The file holds the model without its training text. But an n-gram model lists every n-gram of "
            "that text, from which much of it can be rebuilt."
        )
