"""Why a token has its probability: the model's own explanation, and the training text behind it."""

from dataclasses import dataclass

from engine.book.perplexity import surprisal
from engine.corpus.codec import Codec
from engine.corpus.split.copies import Copies, Passage
from engine.decoding.candidates import Candidate
from engine.decoding.settings import DEFAULT_SAMPLER
from engine.models.explanation import Account
from engine.playground.candidate_list import CandidateList
from engine.playground.explorer import Explorer
from engine.playground.tree import text_of

_SHOWN_TOKENS, _SEARCHED_TOKENS, _LONGEST_SPAN = 60, 50, 200


@dataclass(frozen=True)
class Occurrences:
    """A run of tokens, and where the training text has it."""

    text: str
    count: int
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Why:
    context: str
    candidate: Candidate
    #: The candidates around it, for the model's own probabilities.
    listed: CandidateList
    rank: int
    surprisal: float
    explanations: tuple[Account, ...]
    #: The longest suffix of the context which, with the token, is in the training text.
    occurrences: Occurrences | None
    #: The copied span at the cursor, or the last one before it.
    copied: Occurrences | None


def why(explorer: Explorer, candidate: Candidate, copies: Copies | None) -> Why:
    tree = explorer.tree
    context = explorer.context()
    codec = explorer.model.codec
    shown = tree.path[max(tree.cursor - _SHOWN_TOKENS, 0) : tree.cursor]
    copied_span = tree.path[_copied_span(explorer.copied(), tree.cursor)]
    return Why(
        context=text_of(shown),
        candidate=candidate,
        listed=explorer.candidate_list(DEFAULT_SAMPLER),
        rank=explorer.selected + 1,
        surprisal=surprisal(float(explorer.log_probs()[candidate.id])),
        explanations=tuple(explorer.model.explain(context, candidate.id)),
        occurrences=_longest_suffix([*context[-_SEARCHED_TOKENS:], candidate.id], copies, codec),
        copied=_longest_suffix([node.token for node in copied_span], copies, codec),
    )


def _copied_span(copied: list[bool], cursor: int) -> slice:
    """The one at the cursor, or else the last one before it."""
    stop = cursor
    while stop < len(copied) and copied[stop]:
        stop += 1
    while stop > 0 and not copied[stop - 1]:
        stop -= 1
    start = stop
    while start > 0 and copied[start - 1] and stop - start < _LONGEST_SPAN:
        start -= 1
    return slice(start, stop)


def _longest_suffix(tokens: list[int], copies: Copies | None, codec: Codec) -> Occurrences | None:
    """The longest suffix of these tokens that is in the training text."""
    if copies is None:
        return None
    length = copies.longest_ending(tokens)
    if length == 0:
        return None
    count, passages = copies.passages(tokens[-length:])
    return Occurrences(codec.decode(tokens[-length:]), count, tuple(passages))
