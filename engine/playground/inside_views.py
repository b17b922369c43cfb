"""What the playground shows of a network's inside. Like all views, these records never change."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.evaluation.neighbours import Neighbour
from engine.models.inside import Clamp


@dataclass(frozen=True, kw_only=True)
class InsideView:
    """A network's inside, at the last token before the cursor."""

    #: The value to colour each of the last tokens by, under its position.
    colouring: dict[int, float]
    #: That token, and those nearest to it in the embedding. None at the start of the text.
    token: str | None
    neighbours: tuple[Neighbour, ...]


class NeuronStep(NamedTuple):
    """What a neuron did as it read one token."""

    token: str
    value: float
    gates: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class NeuronView(InsideView):
    """The text is coloured by one neuron's activation."""

    neuron: int
    neurons: int
    clamp: Clamp | None
    #: The last few tokens, oldest first.
    steps: tuple[NeuronStep, ...]
    #: It changes with the weights, and so says when the neurons are worth searching again.
    checkpoint: int


class WeightedToken(NamedTuple):
    """A token, as it is listed, with its probability or its attention weight."""

    token: str
    share: float


@dataclass(frozen=True, kw_only=True)
class AttentionView(InsideView):
    """The text is coloured by one head's attention weights. Layers and heads count from 0."""

    layer: int
    head: int
    #: 0 for a network whose attention cannot be shown.
    heads: int
    #: Where most of that attention goes.
    attended: tuple[WeightedToken, ...]
    #: The most probable token after each layer, or None where that cannot be shown.
    predictions: tuple[WeightedToken | None, ...]


@dataclass(frozen=True, kw_only=True)
class WindowView(InsideView):
    """The colouring is 1 on the tokens in a feed-forward network's context."""

    window: int
