"""What happened at each step of the lesson, in the user's own figures."""

import math
from typing import NamedTuple

from engine.base.arrays import exp_or_infinity
from engine.base.formatting import SIGNIFICANT, counted, percent, show, show_perplexity
from engine.base.notes import Remark
from engine.decoding.settings import Sampler
from engine.lab.verdicts import ContextNeeded, SparsityGrows, Tracker

_LEVEL = 1.02  # two perplexities within this ratio are about the same


class Counted(Remark, frozen=True):
    beginning: str
    times: int
    ways_on: int
    commonest: str
    commonest_times: int

    def statement(self) -> str:
        where = f"has “{self.beginning}”" if self.beginning else "has such n-grams"
        share = percent(self.commonest_times / self.times)
        return (
            f"The text {where} {counted(self.times, 'time')}, going on in {counted(self.ways_on, 'way')}. "
            f"The commonest is “{self.commonest}”, so counting gives it {self.commonest_times:,} / "
            f"{self.times:,} = {share}. Anything that never came would get 0."
        )


class NeverCounted(Remark, frozen=True):
    beginning: str

    def statement(self) -> str:
        return f"The text never has “{self.beginning}”, so counting alone can say nothing of what comes next."


class Smoothed(Remark, frozen=True):
    model: str
    beginning: str
    token: str
    #: The token's probability by counting alone, and under the model.
    by_counting: float
    by_model: float
    #: The tokens that never came here, and their probability together.
    unseen_tokens: int
    unseen_share: float

    def statement(self) -> str:
        where = f"After “{self.beginning}”" if self.beginning else "With no context"
        return (
            f"{where}, counting gives “{self.token}” {percent(self.by_counting)}, and {self.model} gives it "
            f"{percent(self.by_model)}. The model sets {percent(self.unseen_share)} aside for the "
            f"{counted(self.unseen_tokens, 'token')} that never came here."
        )


class Sampled(Remark, frozen=True):
    """Of the likeliest token after the prompt."""

    sampler: Sampler
    token: str
    by_model: float
    by_sampler: float
    kept: int
    vocabulary_size: int

    def statement(self) -> str:
        settings = f"At temperature {self.sampler.temperature:g}"
        if self.sampler.top_p < 1:
            settings += f" and top-p {self.sampler.top_p:g}"
        return (
            f"{settings}, {self.kept:,} of {self.vocabulary_size:,} tokens could follow the prompt. "
            f"“{self.token}” is drawn {percent(self.by_sampler)} of the time, where the model gave it "
            f"{percent(self.by_model)}. Higher is wilder; 0 is greedy, and soon loops."
        )


class Searched(Remark, frozen=True):
    greedy_tokens: int
    beam_tokens: int
    #: In nats, of beam search's text over greedy's.
    gain: float

    def statement(self) -> str:
        greedy, beam = counted(self.greedy_tokens, "token"), counted(self.beam_tokens, "token")
        if math.isclose(self.gain, 0, abs_tol=1e-6):
            return f"Here beam search found nothing likelier than greedy's text, of {greedy}."
        ratio = show(exp_or_infinity(self.gain), SIGNIFICANT)
        found = f"Greedy wrote {greedy}. Beam search found a text of {beam} that is {ratio} times as likely."
        if self.beam_tokens <= self.greedy_tokens:
            return f"{found} Every token costs something, so the likeliest text is short and dull."
        return found


class Validated(NamedTuple):
    model: str
    perplexity: float
    #: What that was measured on.
    text_name: str


class Measured(Remark, frozen=True):
    """A model that has been trained, beside the best of some other kinds."""

    model: Validated
    rivals: tuple[Validated, ...]

    def statement(self) -> str:
        name, perplexity, text_name = self.model
        sentences = [f"{name} has perplexity {show_perplexity(perplexity)} on {text_name}."]
        for rival in self.rivals:
            theirs = show_perplexity(rival.perplexity)
            if rival.text_name != text_name:
                sentences.append(f"{rival.model} has {theirs}, but on {rival.text_name}.")
            elif max(perplexity, rival.perplexity) <= _LEVEL * min(perplexity, rival.perplexity):
                sentences.append(f"That is about the same as {rival.model}, at {theirs}.")
            else:
                verdict = "worse" if perplexity > rival.perplexity else "better"
                sentences.append(f"There it is {verdict} than {rival.model}, at {theirs}.")
        return " ".join(sentences)


class Unmeasured(Remark, frozen=True):
    model: str

    def statement(self) -> str:
        return f"{self.model} is trained, but has no perplexity: this text has too little to test it on."


class Starved(Remark, frozen=True):
    found: SparsityGrows

    def statement(self) -> str:
        found = self.found
        gain = f"Counting gains next to nothing past order {found.enough_order}"
        if found.enough_order == found.top_order:
            gain = f"This text still gains at order {found.top_order}"
        return (
            f"{found.unseen_bigrams:.0%} of the pairs in new text were never seen, and "
            f"{found.unseen_at_top:.0%} of the runs of {found.top_order}. {gain}. At {found.top_order}, with "
            f"no smoothing, {found.copied_at_top:.0%} of what it writes is recited."
        )


class Forgot(Remark, frozen=True):
    #: The n-gram that looks furthest back, and the newest network, of those that were tested.
    ngram: str | None
    order: int
    network: ContextNeeded | None

    def statement(self) -> str:
        sentences = []
        if self.ngram:
            sentences.append(f"{self.ngram} can see only the last {counted(self.order - 1, 'token')}.")
        if self.network and self.network.gradient:
            model, reach = self.network.model, self.network.gradient
            tokens = counted(self.network.tokens or 0, "token")
            use = f"may use all {tokens} tried" if self.network.is_most_tried else f"uses at most {tokens}"
            size = "under" if reach.has_faded else "still"
            sentences.append(
                f"{model} {use}. At {reach.tokens_back} back its gradient, which is what it learns from, "
                f"is {size} {reach.share:.0%} of the nearest token's."
            )
        else:
            sentences.append("No network was among the models tested.")
        return " ".join(sentences)


class Tracked(Remark, frozen=True):
    tracker: Tracker

    def statement(self) -> str:
        feature, unit, _, score, untrained, is_found = self.tracker
        figures = f"{score:.2f} out of 1, where an untrained network's best has {untrained:.2f}."
        if is_found:
            return (
                f"Nobody asked it to, yet unit {unit} has learned to track “{feature}”. It scores {figures}"
            )
        return f"No unit has clearly learned to track “{feature}”. The best, unit {unit}, scores {figures}"
