"""An n-gram model as sorted arrays, with an entry for each n-gram that was seen.

There is a level for each order: `levels[0]` has the unigrams, `levels[1]` the bigrams, and so on. An
entry's *row* is its index in its level. An n-gram is a context and one more token, and its context is
an entry one level down. So a single number, its *key*, can stand for it:

    key = (the row of its context) × (V + 1) + its last token

The base is V + 1 because there is one token more than the vocabulary has: the start marker <s>, whose
id is V. It stands before each unit, as context, and is never predicted. Level 0 has a row for every
token, so there the row is the token's id.

With V = 9, if "the" is token 2, "cat" is 5 and "sat" is 7, then "the cat" has key 2 × 10 + 5 = 25. If
that is the bigram in row 3, "the cat sat" has key 3 × 10 + 7 = 37.

A level is sorted by key. So a binary search finds an entry, and all that follow one context lie together.
"""

from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.corpus.split.blocks import sequence_starts

#: In the place of a row, for an n-gram that the table does not have.
MISSING = -1


@dataclass(frozen=True)
class Level:
    key: Ids
    #: Empty in a model that was imported without its counts.
    count: Ids
    log_prob: Floats
    #: The log of the weight on shorter contexts when this entry is the context. Empty at the top.
    log_backoff: Floats


def make_keys(contexts: Ids, tokens: Ids, vocabulary_size: int) -> Ids:
    keys = contexts * np.int64(vocabulary_size + 1)
    keys += tokens
    return keys


def context_of(keys: Ids, vocabulary_size: int) -> Ids:
    return keys // (vocabulary_size + 1)


def last_token_of(keys: Ids, vocabulary_size: int) -> Ids:
    return keys % (vocabulary_size + 1)


def with_start_markers(ids: Ids, vocabulary_size: int) -> Ids:
    start_marker = vocabulary_size
    return np.insert(ids.astype(np.int32, copy=False), sequence_starts(ids), start_marker)
