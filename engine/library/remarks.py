"""What a user is told on mixing or exporting."""

from engine.remarks import Remark
from engine.remedies import Action, Remedy


class EqualWeights(Remark, frozen=True):
    has_several_texts: bool

    def statement(self) -> str:
        if self.has_several_texts:
            return "The models are of different texts, so the weights are equal. To fit them takes a text;"
        return "With no validation text, the weights are equal;"

    def advice(self) -> Remedy:
        return Remedy(Action.GIVE_VALID)


class HoldsTrainingText(Remark, frozen=True):
    def statement(self) -> str:
        return "The file holds the whole training text: share it only if you may share that."


class HoldsNoTrainingText(Remark, frozen=True):
    def statement(self) -> str:
        return "The file holds the model as it was imported, with no training text."


class HoldsEveryNgram(Remark, frozen=True):
    def statement(self) -> str:
        return "The file holds every n-gram of the training text, from which much of it can be rebuilt."
