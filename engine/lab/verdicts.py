"""The conclusion of each experiment, as a record of what was found."""

import math
from typing import NamedTuple

from engine.base.formatting import counted, listed, show, show_perplexity
from engine.base.notes import Note, Remark
from engine.evaluation.intervals import Interval
from engine.lab.remarks import KnowsTooLittle
from engine.lab.strategy import Strategy

# compare


class OneModel(Remark, frozen=True):
    model: str
    perplexity: float | None
    text_name: str

    def statement(self) -> str:
        return f"{self.model} has perplexity {show_perplexity(self.perplexity)} on {self.text_name}."


class NoFigure(Remark, frozen=True):
    reason: KnowsTooLittle
    text_name: str

    def statement(self) -> str:
        return f"{self.reason.model} has no figure on {self.text_name}: {self.reason.why()}"


class NoneCompare(Remark, frozen=True):
    def statement(self) -> str:
        return "No two of these models can be fairly ranked on this text."


class AmongSome(Remark, frozen=True):
    """A verdict that leaves some of the models out."""

    ranked: int
    verdict: Note

    def statement(self) -> str:
        return f"Of the {self.ranked} models that compare, {self.verdict}"


class Standing(NamedTuple):
    model: str
    figure: float


class Lead(Remark, frozen=True):
    """The model with the lowest figure, against one other."""

    best: Standing
    other: Standing
    #: A 95% interval for the difference. None if a figure is infinite, or the text too short to tell.
    interval: Interval | None
    is_in_bits: bool

    @property
    def is_sure(self) -> bool:
        if self.interval:
            return self.interval[0] > 0
        return self.best.figure < self.other.figure == math.inf

    def statement(self) -> str:
        best, other = self.best, self.other
        if best.figure == math.inf:
            return f"{best.model} and {other.model} both find the text impossible, so neither is better."
        if self.is_in_bits:
            figures = f"{show(best.figure, '.2f')} bits a character against {show(other.figure, '.2f')}"
        else:
            figures = f"perplexity {show_perplexity(best.figure)} against {show_perplexity(other.figure)}"
        verb = "predicts best, with" if self.is_sure else "has"
        lead = f"{best.model} {verb} {figures} for {other.model}"
        if self.interval is None:
            return f"{lead}." if self.is_sure else f"{lead}, on so little text that the gap could be chance."
        low, high = (show(end, ",.3f" if self.is_in_bits else ",.2f") for end in self.interval)
        paired = f"Paired on the same passages, the difference has a 95% interval of {low} to {high}"
        if self.is_sure:
            return f"{lead}. {paired}: too large to be chance."
        return f"{lead}. {paired}, so it could be chance."


# decoding


class Beside(NamedTuple):
    """A strategy's figure, and the real text's."""

    generated: float | None
    real: float | None

    def show(self, specification: str) -> str:
        return f"{show(self.generated, specification)} against {show(self.real, specification)}"


class Closeness(Remark, frozen=True):
    """How far a strategy is from the real text, and the figures that make that up."""

    distance: float
    #: None if some perplexity was infinite, and so played no part.
    perplexity: Beside | None
    self_bleu: Beside
    distinct_2: Beside
    repetition: Beside
    #: Those that are further by so little that it could be chance.
    about_as_close: tuple[Strategy, ...]

    def statement(self) -> str:
        figures = [
            f"self-BLEU {self.self_bleu.show('.2f')}",
            f"distinct {self.distinct_2.show('.2f')}",
            f"loops {self.repetition.show('.0%')}",
        ]
        if self.perplexity:
            generated, real = map(show_perplexity, self.perplexity)
            figures.insert(0, f"perplexity {generated} against {real}")
        off_by = f"off by {self.distance:.2f} in all ({', '.join(figures)})"
        if not self.about_as_close:
            return off_by
        rivals = [str(strategy).replace(", ", " with ") for strategy in self.about_as_close]
        return f"{off_by}, though its lead over {listed(rivals, most=3)} could be chance"


class ClosestStrategy(Remark, frozen=True):
    strategy: Strategy
    closeness: Closeness
    greedy_repetition: float
    beam_length: Beside

    def statement(self) -> str:
        return (
            f"The closest to real text is {self.strategy}, {self.closeness}. "
            f"Greedy ends in a loop {self.greedy_repetition:.0%} of the time, and beam search, if it may "
            f"stop, writes {self.beam_length.generated:.0f} tokens where the author wrote "
            f"{self.beam_length.real:.0f}."
        )


# sparsity


class SparsityGrows(Remark, frozen=True):
    unseen_bigrams: float
    top_order: int
    unseen_at_top: float
    copied_at_top: float
    #: The lowest order at which Kneser-Ney is within 1% of its best, and its perplexity there.
    enough_order: int
    perplexity: float | None

    def statement(self) -> str:
        trend = "is still gaining at" if self.enough_order == self.top_order else "gains under 1% past"
        return (
            f"Unseen n-grams are {self.unseen_bigrams:.0%} of the test text at order 2 and "
            f"{self.unseen_at_top:.0%} at order {self.top_order}, where {self.copied_at_top:.0%} of "
            f"unsmoothed output is copied, and Kneser-Ney {trend} order {self.enough_order} "
            f"(perplexity {show(self.perplexity, ',.1f')})."
        )


# memory


class GradientReach(Remark, frozen=True):
    """So many tokens back, the gradient has faded under this share of the nearest token's, or is still it."""

    tokens_back: int
    share: float
    has_faded: bool
    trained_window: int | None

    def statement(self) -> str:
        if self.has_faded:
            gradient = f"under {self.share:.0%} of the nearest token's by {self.tokens_back} tokens back"
        else:
            gradient = f"still {self.share:.0%} of the nearest token's at {self.tokens_back} back"
        if self.trained_window:
            return f"it was trained on a window of {self.trained_window}, and its gradient is {gradient}"
        return f"its gradient is {gradient}"


class ContextNeeded(Remark, frozen=True):
    model: str
    #: The shortest context that is surely enough, or else the longest tried. None if its loss is infinite.
    tokens: int | None
    #: The longest that is surely not enough, or 0.
    too_few: int
    is_most_tried: bool
    gradient: GradientReach | None

    def statement(self) -> str:
        if self.tokens is None:
            need = "would first need smoothing, as its loss is infinite"
        elif self.is_most_tried:
            need = f"may need all the {self.tokens} tokens of context that were tried"
        else:
            need = f"needs no more than {counted(self.tokens, 'token')} of context"
        if self.too_few:
            need += f", and surely more than {self.too_few}"
        if self.gradient:
            return f"{self.model} {need} ({self.gradient})"
        return f"{self.model} {need}"


class MemoryFindings(Remark, frozen=True):
    findings: tuple[ContextNeeded, ...]

    def statement(self) -> str:
        needs = "; ".join(map(str, self.findings))
        return f"To come within 1% of its perplexity with the longest context, {needs}."


# units


class Tracker(NamedTuple):
    """The best unit for a feature."""

    feature: str
    unit: int
    measure: str
    score: float
    untrained: float
    is_found: bool


class NeuronFindings(Remark, frozen=True):
    trackers: tuple[Tracker, ...]

    def statement(self) -> str:
        sentences = [
            f"Unit {each.unit} tracks {each.feature} "
            f"({each.measure} {each.score:.2f}, against {each.untrained:.2f} untrained)."
            for each in self.trackers
            if each.is_found
        ]
        missing = [each.feature for each in self.trackers if not each.is_found]
        if missing:
            sentences.append(f"No one unit has learned to track {', or '.join(missing)}.")
        return " ".join(sentences)
