"""What the playground shows of itself. These records never change, so another thread may draw them."""

from dataclasses import dataclass

from engine.decoding.candidates import Candidate
from engine.playground.comparison import Pairing
from engine.playground.inside_views import InsideView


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
