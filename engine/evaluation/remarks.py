"""Why a perplexity may mislead."""

from engine.base.formatting import counted
from engine.base.notes import Note, Remark
from engine.corpus.split.repeats import was_trained_on

#: The share of a text, unknown or seen in training, that is worth a remark.
NOTABLE = 0.1
_ENOUGH_TOKENS = 1000


class FewTokens(Remark, frozen=True):
    count: int

    @classmethod
    def if_so(cls, count: int) -> list[Note]:
        return [cls(count)] if 0 < count < _ENOUGH_TOKENS else []

    def statement(self) -> str:
        return f"This figure rests on only {counted(self.count, 'token')}, so it is rough."


class SeenInTraining(Remark, frozen=True):
    share: float
    model: str | None = None

    @classmethod
    def if_so(cls, share: float | None, model: str | None = None) -> list[Note]:
        return [cls(share, model)] if share is not None and share >= NOTABLE else []

    def statement(self) -> str:
        model = self.model or "The model"
        if was_trained_on(self.share):
            return f"{model} was trained on this text ({self.share:.0%} of it), so the figure flatters it."
        return f"{model} saw {self.share:.0%} of this text in training, which lowers the figure."


class MayHaveSeen(Remark, frozen=True):
    model: str

    def statement(self) -> str:
        return (
            f"{self.model} came without its training text. If that included this text, its figure is too low."
        )


class CodeChanged(Remark, frozen=True):
    model: str
    plugin: str

    def statement(self) -> str:
        return (
            f"{self.model} was trained with other code for {self.plugin}, and is measured with the present "
            "code. To compare two versions of a class, give each its own name."
        )


class ImpossibleToken(Remark, frozen=True):
    position: int
    token: str

    def statement(self) -> str:
        return (
            f"The perplexity is infinite: token {self.position + 1:,}, “{self.token}”, has probability 0 "
            "in its context. Any smoothing but mle avoids that."
        )


class NoUnknownToken(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "This model lists no <unk>, so each unknown word has a probability of 1e-100, as in KenLM, "
            "and that swamps the perplexity. The figure on known words leaves them out."
        )


class MostlyUnknown(Remark, frozen=True):
    share: float

    def statement(self) -> str:
        return (
            f"{self.share:.0%} of this text is unknown to the model, so a perplexity would say nothing "
            "of it. Use a model of text in the same language, or one of characters."
        )


class PartlyUnknown(Remark, frozen=True):
    share: float

    def statement(self) -> str:
        return (
            f"{self.share:.0%} of this text is unknown to the model, and is scored as one token, <unk>. "
            "A model that knows fewer words, or expects more <unk>, has an easier task, so set models "
            "side by side with `nextword compare --text`, not by these figures."
        )
