"""Finds entries in the table that `table.py` describes."""

from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Ids
from engine.models.ngram.counting import Counts
from engine.models.ngram.table import MISSING, Level, context_of, last_token_of, make_keys

_WORTH_SORTING = 1000  # this many searches are quicker in order, as they then stay in the processor's cache


def find(keys: Ids, contexts: Ids, tokens: Ids, vocabulary_size: int) -> Ids:
    """Among a level's keys, the row of each context followed by its token, or `MISSING`."""
    rows = np.full(len(tokens), MISSING, np.int64)
    asked = np.flatnonzero(contexts != MISSING)
    if len(keys) == 0 or len(asked) == 0:
        return rows
    wanted = make_keys(contexts[asked], tokens[asked], vocabulary_size)
    if len(asked) > _WORTH_SORTING:
        in_order = np.argsort(wanted)
        asked, wanted = asked[in_order], wanted[in_order]
    nearest = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    rows[asked] = np.where(keys[nearest] == wanted, nearest, MISSING)
    return rows


def followers(keys: Ids, context: int, vocabulary_size: int) -> slice:
    """Among a level's keys, the rows of the entries that extend a context."""
    return rows_after(keys, context, context + 1, vocabulary_size)


def rows_after(keys: Ids, first_context: int, stop_context: int, vocabulary_size: int) -> slice:
    """Likewise, for a range of contexts."""
    base = vocabulary_size + 1
    start, stop = keys.searchsorted((first_context * base, stop_context * base))
    return slice(start, stop)


def spell_out(levels: Sequence[Level | Counts], keys: Ids, vocabulary_size: int) -> Ids:
    """(keys, n): the tokens of entries of the level above `levels`."""
    last_first = [last_token_of(keys, vocabulary_size)]
    for level in reversed(levels):
        keys = level.key[context_of(keys, vocabulary_size)]
        last_first.append(last_token_of(keys, vocabulary_size))
    return np.stack(last_first[::-1], axis=1)
