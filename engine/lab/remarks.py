"""How an experiment's figures were measured, and why any of them may mislead or is missing."""

from engine.base.formatting import show_perplexity
from engine.base.hints import Fix, Hint
from engine.base.notes import Remark
from engine.corpus.reading import Segmentation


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


class InLowerCase(Remark, frozen=True):
    model: str

    def statement(self) -> str:
        return f"{self.model} kept its held-out text in lower case, which is harder for a model of capitals."


class PaysForSpelling(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "In bits per character, a model also pays to flag each token that it does not know, to spell it "
            "with an n-gram of its vocabulary, and for any spacing or case that its tokens leave out."
        )


class PaysForOthersWords(Remark, frozen=True):
    def statement(self) -> str:
        return "Each model pays for the words that only the others know, out of what it gives <unk>."


class TooShortForIntervals(Remark, frozen=True):
    def statement(self) -> str:
        return "This text is too short for a 95% interval, which needs several passages to resample."


class TransformerNeedsScale(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "A small text favours a recurrent network, which is built to read in order. A Transformer must "
            "learn even that, and wins only with far more text and a GPU."
        )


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
        return "Losses under different numbers are of different tokens: compare only how they fall."


class ChosenOnOneHalf(Remark, frozen=True):
    def statement(self) -> str:
        return "Each unit was chosen on the first half of that text, and scored on the second."


class TooRare(Remark, frozen=True):
    features: tuple[str, ...]
    needed: int

    def statement(self) -> str:
        return (
            f"Too rare to test, with under {self.needed} separate occurrences in one half of this text: "
            f"{'; '.join(self.features)}."
        )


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

    def advice(self) -> Hint:
        return Hint(Fix.GIVE_UNSEEN_TEXT)


class SplitOtherwise(NotRanked, frozen=True):
    unit: str
    others_unit: str

    def why(self) -> str:
        return (
            f"with the unit “{self.unit}” it held out other parts of the corpus, and was trained on this "
            f"text. Train it with the unit “{self.others_unit}”, or"
        )

    def advice(self) -> Hint:
        return Hint(Fix.GIVE_UNSEEN_TEXT)


class HasNoRival(NotRanked, frozen=True):
    perplexity: float | None

    def why(self) -> str:
        figure = show_perplexity(self.perplexity)
        return f"no other model is fairly tested by this text. Its own perplexity is {figure}."


class OnAnotherScale(NotRanked, frozen=True):
    segmentation: Segmentation
    perplexity: float | None

    def why(self) -> str:
        return (
            f"its tokens ({self.segmentation}) are not the others', and bits per character do not help, as "
            f"it reads other characters from this text. Its own perplexity is "
            f"{show_perplexity(self.perplexity)}, on another scale."
        )
