"""How often each token occurs in a training set. A few are very common and most are rare: Zipf's law."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import UNKNOWN

_COMMONEST = 100


class CountedToken(NamedTuple):
    token: str
    id: int
    times: int


@dataclass(frozen=True)
class Frequencies:
    #: The text's first tokens. One that the vocabulary lacks has the id of <unk>, and a count of 0.
    opening: list[CountedToken]
    commonest: list[CountedToken]
    #: How many of the commonest tokens it takes to make up half of the training set.
    half: int
    #: How many tokens occur in it only once.
    once: int


def frequencies(corpus: Corpus) -> Frequencies:
    tokens = corpus.vocabulary.tokens
    counts = np.bincount(corpus.train, minlength=len(tokens))
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    counted = {
        token: CountedToken(token, id, times)
        for id, (token, times) in enumerate(zip(tokens, counts.tolist(), strict=True))
    }
    return Frequencies(
        opening=[counted.get(token, CountedToken(token, UNKNOWN, 0)) for token in corpus.summary.preview],
        commonest=[counted[tokens[id]] for id in ranked[:_COMMONEST]],
        half=int(np.cumsum(counts[ranked]).searchsorted(len(corpus.train) / 2)) + 1,
        once=int(np.count_nonzero(counts == 1)),
    )
