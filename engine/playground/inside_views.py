"""What the playground shows of a network's inside. Like the other views, these never change."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.evaluation.neighbours import Neighbour
from engine.models.inside import Clamp


@dataclass(frozen=True, kw_only=True)
class InsideView:
    """All of it is about the last token before the cursor, or the text that leads up to it."""

    #: A figure for each of the last tokens, by position.
    tint: dict[int, float]
    #: That token, and those nearest to it in the embedding. None at the start of the text.
    token: str | None
    neighbours: tuple[Neighbour, ...]


class UnitStep(NamedTuple):
    """What a unit did as it read one token."""

    token: str
    value: float
    gates: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class NeuronView(InsideView):
    """The tint is the unit's value."""

    unit: int
    units: int
    hold: Clamp | None
    #: The last few tokens, oldest first.
    steps: tuple[UnitStep, ...]
    #: It changes with the weights, and so says when the units are worth looking for again.
    checkpoint: int


class Share(NamedTuple):
    """A token, as it is listed, with its probability or its share of attention."""

    token: str
    share: float


@dataclass(frozen=True, kw_only=True)
class AttentionView(InsideView):
    """The tint is one head's attention. Layers and heads count from 0."""

    layer: int
    head: int
    #: 0 for a network whose attention cannot be shown.
    heads: int
    #: Where most of that attention goes.
    attended: tuple[Share, ...]
    #: The best guess after each layer, or None where that cannot be shown.
    guesses: tuple[Share | None, ...]


@dataclass(frozen=True, kw_only=True)
class WindowView(InsideView):
    """The tint is 1 on the tokens that a feed-forward network can see."""

    window: int
