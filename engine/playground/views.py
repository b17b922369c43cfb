"""What the playground shows of itself. These records never change, so another thread may draw them."""

from dataclasses import dataclass

from engine.base.messages import Message
from engine.playground.candidate_list import CandidateList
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
class Draws:
    """What a student's sampler has drawn from the prediction at the cursor."""

    count: int
    #: For each listed candidate: its probability under the book's sampler, and its share of the draws.
    expected: tuple[float, ...]
    drawn: tuple[float, ...]
    #: How many draws were of tokens that the book's sampler cuts.
    outside: int
    agree: bool
    #: How many checks the sampler passes, and of how many; and what the first that it fails has found.
    checks: tuple[int, int]
    mistake: Message | None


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
    #: Whether a student's sampler draws the tokens. Its tally is there unless another picture has the room.
    has_own_sampler: bool = False
    draws: Draws | None = None
