"""How the gradient of one prediction fades along a sentence, and what may be said of that."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.base.formatting import percent, significant
from engine.base.messages import N_, Message, _, ngettext
from engine.base.visible import label
from engine.playground.gradient_sentences import Sentence

ELMAN, GATED = "rnn", ("lstm", "gru")
#: The kinds of network whose gradient is shown, in the order of their rows.
KIND_NAMES = {
    ELMAN: N_("Elman"),
    "gru": N_("GRU"),
    "lstm": N_("LSTM"),
    "transformer": N_("Transformer"),
    "feedforward": N_("feed-forward"),
}
#: A gradient under this share of the nearest token's counts as gone. The scale of colours ends there.
FAINTEST = 0.001

_ALIKE = 2  # two gradients within this ratio are called about the same


@dataclass(frozen=True)
class Network:
    #: A saved model's name, or the label of an untrained network.
    name: str
    kind: str
    is_trained: bool = True


class Window(NamedTuple):
    """What a network without recurrence can see."""

    context_length: int
    #: How many tokens can affect a prediction. Each layer of a Transformer looks one context further back.
    reach: int


@dataclass(frozen=True)
class Fading:
    """One network's gradient. Each tuple begins with the token just before the predicted one."""

    network: Network
    label: str
    #: The gradient's size at each token, as a share of its size at the nearest. Empty if there is a problem.
    shares: tuple[float, ...] = ()
    #: For a recurrent network: what each step back multiplies the gradient by, and its gate lets through.
    factors: tuple[float, ...] = ()
    gates: tuple[float, ...] = ()
    window: Window | None = None
    problem: Message | None = None

    def sees(self, back: int) -> bool:
        return self.window is None or back <= self.window.reach


@dataclass(frozen=True)
class Gradients:
    sentence: Sentence
    #: The position of the predicted token.
    target: int
    fadings: tuple[Fading, ...]

    def rival_of(self, chosen: Fading) -> Fading | None:
        """Elman's network is set against a gated one, and every other against Elman's."""
        kinds = GATED if chosen.network.kind == ELMAN else (ELMAN,)
        rivals = [
            each for kind in kinds for each in self.fadings if each.network.kind == kind and each.shares
        ]
        alike = [each for each in rivals if each.network.is_trained == chosen.network.is_trained]
        return next(iter(alike or rivals), None)

    def headline(self, chosen: Fading, first: int) -> Message:
        """About the furthest word from the position `first` on. It claims nothing of any other word."""
        if chosen.problem:
            return chosen.problem
        position = next(filter(self.sentence.is_word, range(first, self.target)), first)
        back = self.target - position
        if chosen.window and not chosen.sees(back):
            return ngettext(
                "{network} sees only the last {count} token. Further back its gradient is exactly 0: "
                "it is cut off, and has not faded.",
                "{network} sees only the last {count} tokens. Further back its gradient is exactly 0: "
                "it is cut off, and has not faded.",
                chosen.window.reach,
                network=chosen.label,
            )
        # Translators: a place in a sentence, which stands for {place} in the messages that follow.
        place = ngettext(
            "“{word}”, {count} token back",
            "“{word}”, {count} tokens back",
            back,
            word=label(self.sentence.tokens[position]),
        )
        if rival := self.rival_of(chosen):
            elman, other = (chosen, rival) if chosen.network.kind == ELMAN else (rival, chosen)
            return _comparison(elman, other, back, place)
        return _(
            "At {place}, the gradient in {network} is {share} of its size at the nearest token.",
            place=place,
            network=chosen.label,
            share=percent(chosen.shares[back - 1]),
        )


def _comparison(elman: Fading, other: Fading, back: int, place: Message) -> Message:
    in_elman, in_other = elman.shares[back - 1], other.shares[back - 1]
    less, more = sorted([in_elman, in_other])
    if more < FAINTEST:
        template = N_("At {place}, the gradient has vanished in {other} as well as in {elman}.")
    elif more < _ALIKE * less:
        template = N_("At {place}, {other} keeps about as much of its gradient as {elman} does.")
    elif in_other < in_elman:
        template = N_("At {place}, {other} does no better than {elman}: it keeps less of its gradient.")
    elif in_elman == 0:
        template = N_("At {place}, {elman} has no gradient left, and {other} still has some.")
    else:
        return _(
            "At {place}, {other} keeps {ratio} times as much of its gradient as {elman} does.",
            place=place,
            other=other.label,
            elman=elman.label,
            ratio=significant(in_other / in_elman),
        )
    return _(template, place=place, other=other.label, elman=elman.label)
