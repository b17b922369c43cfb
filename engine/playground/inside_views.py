"""What the playground shows of a network's inside. Like all views, these records never change."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.evaluation.neighbours import Neighbour
from engine.models.inside import Clamp

#: A view has at least so many tokens on each side of the cursor, where the text has them.
NEURON_SPAN, ATTENTION_SPAN = 96, 48

Vector = tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class InsideView:
    """A network's inside, as it reads each of the tokens around the cursor."""

    #: Those tokens, as they are listed, and the position of the first of them in the text.
    tokens: tuple[str, ...]
    first: int
    #: The position of the last token before the cursor: −1 at the start of the text.
    position: int
    #: The tokens nearest to that one in the embedding.
    neighbours: tuple[Neighbour, ...]
    #: The value to colour each of the last tokens by, under its position.
    colouring: dict[int, float]

    @property
    def token(self) -> str | None:
        return self.tokens[self.position - self.first] if self.position >= 0 else None


@dataclass(frozen=True, kw_only=True)
class NeuronView(InsideView):
    """The text is coloured by one neuron's activation."""

    neuron: int
    #: All the neurons, with similar ones together.
    order: tuple[int, ...]
    clamp: Clamp | None
    #: After each token, every neuron's activation.
    values: tuple[Vector, ...]
    #: Each of the chosen neuron's gates, at each token.
    gates: dict[str, Vector]
    #: It changes with the weights, and so says when the neurons are worth searching again.
    checkpoint: int


class WeightedToken(NamedTuple):
    """A token, as it is listed, with its probability."""

    token: str
    share: float


class Attended(NamedTuple):
    """A token, as it is listed, with its attention weight. The start marker's position is −1."""

    token: str
    share: float
    position: int


@dataclass(frozen=True, kw_only=True)
class AttentionView(InsideView):
    """The text is coloured by one head's attention weights. Layers and heads count from 0."""

    layer: int
    head: int
    #: 0 for a network whose attention cannot be shown.
    heads: int
    #: For each token and each head of the layer: its weight on the start marker, or 0 if that is out of its
    #: context; then on itself, on the token before, and so on. After ATTENTION_SPAN, one sum has the rest.
    weights: tuple[tuple[Vector, ...], ...]
    #: Where most of the chosen head's attention goes from the last token before the cursor.
    attended: Attended | None
    #: The most probable token after each layer, or None where that cannot be shown.
    predictions: tuple[WeightedToken | None, ...]


@dataclass(frozen=True, kw_only=True)
class WindowView(InsideView):
    """The colouring is 1 on the tokens in a feed-forward network's context."""

    window: int
    #: Those tokens' embeddings by position, each scaled to lie from −1 to 1, and the hidden layer they make.
    embeddings: dict[int, Vector]
    hidden: Vector
