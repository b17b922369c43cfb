"""What the playground shows of itself. These records never change, so another thread may draw them."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.decoding.candidates import Candidate
from engine.evaluation.neighbours import Neighbour
from engine.models.inside import Clamp
from engine.playground.comparison import Pairing


@dataclass(frozen=True)
class TokenStats:
    """How the model predicted a token. Its surprisal and the prediction's entropy are in bits."""

    surprisal: float
    entropy: float
    rank: int


@dataclass(frozen=True)
class TokenView:
    """A token of the text, ready to draw."""

    piece: str
    typed: bool
    unknown: bool
    copied: bool
    #: None until it has been measured.
    stats: TokenStats | None


@dataclass(frozen=True)
class CandidateList:
    """The candidates at the cursor: those of rank `first` onwards, counting from 0."""

    first: int
    candidates: tuple[Candidate, ...]
    evidence: tuple[str, ...]
    #: The probability of all the candidates after each one.
    remaining: tuple[float, ...]
    selected: int
    best_p: float
    #: How many candidates there are: every token, or those that finish a word which the user began.
    vocabulary_size: int
    #: How many tokens the sampler kept, and the last of its settings to cut any for being improbable.
    kept: int
    cut_by: str | None
    #: From this rank on, none is kept.
    cut_from: int
    entropy: float

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.selected - self.first]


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


@dataclass(frozen=True)
class View:
    model: str
    #: The text is `length` tokens long. Only those changed since the last view are given, by position.
    length: int
    changed_tokens: dict[int, TokenView]
    cursor: int
    prompt: str
    candidate_list: CandidateList
    #: Of the token before the cursor.
    last: TokenStats | None
    #: At the nearest fork: which branch this is, and of how many.
    branch: tuple[int, int] | None
    pairing: Pairing | None
    inside: InsideView | None
    #: For a mixture, each component's.
    weights: dict[str, float]
