"""Why a token was likely: the model's own account, and the training text behind it."""

import math
from dataclasses import dataclass

from engine.corpus.copies import Copies, Passage
from engine.decoding.explorer import Explorer
from engine.decoding.steps import Candidate
from engine.models.protocol import Explanation


@dataclass(frozen=True)
class Source:
    """A run of tokens, and where the training text has it."""

    text: str
    count: int
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Why:
    context: str
    candidate: Candidate
    rank: int
    surprise: float
    explanations: tuple[Explanation, ...]
    #: The longest end of the context which, with the token, is in the training text.
    occurrences: Source | None
    #: The copied span at the cursor, or the last one before it.
    copied: Source | None


def why(explorer: Explorer, candidate: Candidate, copies: Copies | None) -> Why:
    tree, context, codec = explorer.tree, explorer.context(), explorer.model.codec

    def source(tokens: list[int]) -> Source | None:
        """The longest end of these tokens that training saw."""
        if not copies or not (length := copies.longest_ending(tokens)):
            return None
        count, passages = copies.passages(tokens[-length:])
        return Source(codec.decode(tokens[-length:]), count, tuple(passages))

    copied, stop = explorer.copied(), tree.cursor
    while stop < len(copied) and copied[stop]:
        stop += 1
    while stop and not copied[stop - 1]:
        stop -= 1
    start = stop
    while start and copied[start - 1] and stop - start < 200:
        start -= 1
    return Why(
        context="".join(node.piece for node in tree.path[max(tree.cursor - 60, 0) : tree.cursor]),
        candidate=candidate,
        rank=explorer.selected + 1,
        surprise=0.0 - math.log2(candidate.p) if candidate.p else math.inf,
        explanations=tuple(explorer.model.explain(context, candidate.id)),
        occurrences=source([*context[-50:], candidate.id]),
        copied=source([node.token for node in tree.path[start:stop]]),
    )
