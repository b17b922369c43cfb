"""How an experiment's figures were measured, and why any of them may mislead or is missing."""

from enum import Enum, auto

from engine.corpus.reading import Segmentation
from engine.figures import show_perplexity
from engine.remarks import Remark
from engine.remedies import Action, Remedy


class MeasuredOn(Remark, frozen=True):
    text_name: str

    def statement(self) -> str:
        return f"Tested on {self.text_name}."


class SamplesUnfiltered(Remark, frozen=True):
    def statement(self) -> str:
        return "Samples are drawn with no filter."


class RankedByCharacters(Remark, frozen=True):
    def statement(self) -> str:
        return "The ranking is by bits per character: perplexities over different tokens do not compare."


class PaysForOthersWords(Remark, frozen=True):
    def statement(self) -> str:
        return "Each model pays for the words that only the others know, out of what it gives <unk>."


class RealTextCloses(Remark, frozen=True):
    share: float

    def statement(self) -> str:
        return f"The real text closes its quotes and brackets in {self.share:.0%} of such units."


class SamePrompts(Remark, frozen=True):
    prompts: int
    length: int

    def statement(self) -> str:
        return f"Each strategy continued the same {self.prompts} prompts for {self.length} tokens."


class WindowsReadBlank(Remark, frozen=True):
    def statement(self) -> str:
        return "Every model reads each window with nothing before it, not even the start of a unit."


class LossesDoNotCompare(Remark, frozen=True):
    def statement(self) -> str:
        return "Losses in different columns are of different tokens: compare only how they fall."


class NotRanked(Remark, frozen=True):
    model: str

    def why(self) -> str:
        raise NotImplementedError

    def statement(self) -> str:
        return f"{self.model} is not ranked: {self.why()}"


class KnowsTooLittle(NotRanked, frozen=True):
    unknown_share: float

    def why(self) -> str:
        return f"{self.unknown_share:.0%} of the text is unknown to it, so a figure would rest on a sliver."


class TrainedOnText(NotRanked, frozen=True):
    #: Whether its split may have let repeats through, which a new one would not.
    has_old_split: bool

    def why(self) -> str:
        if self.has_old_split:
            return "it was trained on this text; train it again, or"
        return "it was trained on this text;"

    def advice(self) -> Remedy:
        return Remedy(Action.GIVE_UNSEEN_TEXT)


class HasNoRival(NotRanked, frozen=True):
    perplexity: float | None

    def why(self) -> str:
        figure = show_perplexity(self.perplexity)
        return f"no other model is fairly tested by this text. Its own perplexity is {figure}."


class Unpaid(Enum):
    """What keeps a model's bits per character from comparing with the others'."""

    SPACING_AND_SPELLING = auto()
    UNKNOWN_CHARACTERS = auto()
    OTHER_CHARACTERS = auto()


class OnAnotherScale(NotRanked, frozen=True):
    segmentation: Segmentation
    perplexity: float | None
    unpaid: Unpaid
    unknown_tokens: int

    def why(self) -> str:
        shortfall = {
            Unpaid.SPACING_AND_SPELLING: "it does not pay for spacing or for spelling unknown words",
            Unpaid.UNKNOWN_CHARACTERS: (
                f"it does not pay for characters that it has never seen ({self.unknown_tokens:,} here)"
            ),
            Unpaid.OTHER_CHARACTERS: "the others do not pay for just the same characters",
        }[self.unpaid]
        return (
            f"its tokens ({self.segmentation}) are not the others', and bits per character do not help, "
            f"as {shortfall}. Its own perplexity is {show_perplexity(self.perplexity)}, on another scale."
        )
