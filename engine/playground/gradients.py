"""How the gradient of one prediction fades along a sentence, and what may be said of that."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.formatting import decimal, percent
from engine.base.messages import Message, ngettext
from engine.playground.gradient_sentences import Sentence

ELMAN, GATED = "rnn", ("lstm", "gru")
#: The kinds of network whose gradient is shown, in the order of their rows.
SHOWN_KINDS = (ELMAN, "gru", "lstm", "transformer", "feedforward")
_LEAST_IN_FULL = 1e-8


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
    #: The gradient's size at each token, as a share of its size at the nearest. It is taken at what the
    #: network keeps of that token: a recurrent state, a Transformer's keys and values, or else the embedding.
    shares: tuple[float, ...] = ()
    #: For a recurrent network: what each step back multiplies the gradient by, and its gate lets through.
    factors: tuple[float, ...] = ()
    gates: tuple[float, ...] = ()
    window: Window | None = None
    problem: Message | None = None

    def sees(self, back: int) -> bool:
        return self.window is None or back <= self.window.reach

    def share_at(self, back: int) -> float:
        return self.shares[back - 1] if back <= len(self.shares) else 0.0

    def kept_at(self, back: int) -> str:
        """The share in per cent, with its zeros written out while they can still be counted."""
        share = self.share_at(back)
        return f"{decimal(100 * share, digits=2)}%" if share >= _LEAST_IN_FULL else percent(share)

    def mean_step(self, back: int) -> tuple[float, float]:
        """The geometric means of the factors and of the gates, on the way to the token so far back."""
        factors, gates = self.factors[: back - 1], self.gates[: back - 1]
        return math.prod(factors) ** (1 / len(factors)), math.prod(gates) ** (1 / len(gates))


@dataclass(frozen=True)
class Gradients:
    sentence: Sentence
    #: The position of the predicted token.
    target: int
    fadings: tuple[Fading, ...]

    def rival_of(self, chosen: Fading) -> Fading | None:
        """Elman's network is set against a gated one, and a gated one against Elman's."""
        kinds = GATED if chosen.network.kind == ELMAN else (ELMAN,)
        rivals = [
            each for kind in kinds for each in self.fadings if each.network.kind == kind and each.factors
        ]
        return min(
            rivals, key=lambda each: each.network.is_trained != chosen.network.is_trained, default=None
        )

    def headline(self, chosen: Fading, back: int) -> Message:
        """About the furthest token that is shown, which is `back` tokens back."""
        if chosen.problem:
            return chosen.problem
        if chosen.window:
            return ngettext(
                "{network} reaches the last {count} token directly, with no chain of steps.",
                "{network} reaches the last {count} tokens directly, with no chain of steps.",
                chosen.window.context_length,
                network=chosen.label,
            )
        rival = self.rival_of(chosen)
        kept = {"network": chosen.label, "share": chosen.kept_at(back)}
        if rival is None:
            return ngettext(
                "{count} token back, {network} keeps {share} of its gradient.",
                "{count} tokens back, {network} keeps {share} of its gradient.",
                back,
                **kept,
            )
        return ngettext(
            "{count} token back, {network} keeps {share} of its gradient, and {other} {other_share}.",
            "{count} tokens back, {network} keeps {share} of its gradient, and {other} {other_share}.",
            back,
            other=rival.label,
            other_share=rival.kept_at(back),
            **kept,
        )
