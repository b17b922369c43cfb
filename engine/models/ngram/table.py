"""An n-gram model as sorted arrays: a count, a probability and a back-off weight for each entry.

Level k holds the n-grams of k + 1 tokens. An entry's key is

    (the row of its first k tokens in level k - 1) × (V + 1) + its last token,

so one binary search finds it, and all that follow one context lie side by side. Token V is the
start marker. Level 0 has a row for every token, so there the row is the token.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.split import unit_starts

MISSING = -1


@dataclass(frozen=True)
class Level:
    key: Ids
    #: Empty in a model that was imported without its counts.
    count: Ids
    log_prob: Floats
    #: The log of the weight on shorter contexts when this entry is the context. Empty at the top.
    log_backoff: Floats


def with_start_markers(ids: Ids, size: int) -> Ids:
    """The ids with the start marker, `size`, before each unit."""
    return np.insert(ids.astype(np.int32, copy=False), unit_starts(ids), size)


def find(keys: Ids, contexts: Ids, tokens: Ids, size: int) -> Ids:
    """The row of each context's row followed by its token, or `MISSING`."""
    rows = np.full(len(tokens), MISSING, np.int64)
    asked = np.flatnonzero(contexts != MISSING)
    if len(keys) and len(asked):
        wanted = contexts[asked].astype(np.int64) * (size + 1) + tokens[asked]
        if len(asked) > 1000:  # searches in order stay in the processor's cache
            order = np.argsort(wanted)
            asked, wanted = asked[order], wanted[order]
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        rows[asked] = np.where(keys[found] == wanted, found, MISSING)
    return rows


def followers(keys: Ids, context: int, size: int) -> slice:
    """The rows of the entries that extend a context."""
    first, last = keys.searchsorted((context * (size + 1), (context + 1) * (size + 1)))
    return slice(first, last)


def spell_out(levels: list[Level], keys: Ids, size: int) -> Ids:
    """(keys, n): the tokens of entries of the level above `levels`."""
    columns = [keys % (size + 1)]
    for level in reversed(levels):
        keys = level.key[keys // (size + 1)]
        columns.append(keys % (size + 1))
    return np.stack(columns[::-1], axis=1)
