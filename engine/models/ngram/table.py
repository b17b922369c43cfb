"""An n-gram model as sorted arrays, with an entry for each n-gram that was seen.

There is a level for each order: `levels[0]` has the unigrams, `levels[1]` the bigrams, and so on. An
entry's *row* is its index in its level. An n-gram is a context and one more token, and its context is
an entry one level down. So a single number, its *key*, can stand for the n-gram:

    key = (the row of its context) × (V + 1) + its last token

The base is V + 1 because there is one token more than the vocabulary has: the start marker <s>, whose
id is V. It stands before each sequence, as context, and is never predicted. Level 0 has a row for every
token, so there the row is the token's id.

With V = 9, if "the" is token 2, "cat" is 5 and "sat" is 7, then "the cat" has key 2 × 10 + 5 = 25. If
that is the bigram in row 3, "the cat sat" has key 3 × 10 + 7 = 37.

A level is sorted by key. So a binary search finds an entry, and all that follow one context lie together.
Whichever smoother or file filled the table, one rule predicts from it:

    P(w | h) = the table's entry for h w, if it has one
             = backoff(h) × P(w | h without its first token), if not
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.messages import _
from engine.base.progress import Progress
from engine.corpus.split.spans import sequence_starts
from engine.models.ngram.hashing import MISSING as MISSING
from engine.models.ngram.hashing import HashTable

#: The row of the unigrams' context, which has no tokens.
EMPTY_CONTEXT = 0
#: The table's row for the last token, for the last two, and so on up to order − 1.
Contexts = tuple[int, ...]

_WORTH_SORTING = 200  # this many searches are quicker in order, as they then stay in the CPU's cache
_REMEMBERED_CONTEXTS = 4096  # the commonest come again and again, and have the most entries
_MOST_HASHED = 4_000_000  # entries of a level; a hash table takes up to 32 bytes for each


@dataclass(frozen=True)
class Level:
    key: Ids
    #: Empty in a model that was imported without its counts.
    count: Ids
    log_prob: Floats
    #: The log of the weight on shorter contexts when this entry is the context. Empty at the top.
    log_backoff: Floats


class Table:
    """Below, k is the length of a context, and so the index of the level that has its n-grams."""

    def __init__(self, levels: list[Level], uniform_weight: float | None) -> None:
        self.levels = levels
        #: The unigrams' weight on the uniform distribution. None unless the orders are known to interpolate.
        self.uniform_weight = uniform_weight
        self.vocabulary_size = len(levels[0].log_prob) - 1
        self._unigrams: Floats = levels[0].log_prob.astype(np.float64)
        self._remembered: dict[tuple[int, int], tuple[Ids, Floats]] = {}
        self._searches = [0] * len(levels)
        self._hash_tables: dict[int, HashTable] = {}

    def predict(self, contexts: Contexts) -> Floats:
        """(V,): ln P(w | h) for every w at once, from the shortest context up. Logs add."""
        log_probs = self._unigrams.copy()
        for k, context in enumerate(contexts, 1):
            if context == MISSING:  # never seen, so the shorter context's prediction stands
                continue
            log_probs += self.levels[k - 1].log_backoff.item(context)  # as if no token had followed it
            tokens, their_log_probs = self._entries(k, context)  # then put in those that did
            log_probs[tokens] = their_log_probs
        return log_probs[: self.vocabulary_size]  # without <s>

    def _entries(self, k: int, context: int) -> tuple[Ids, Floats]:
        """The tokens that were seen after a context, and the log-probability of each."""
        if entries := self._remembered.get((k, context)):
            return entries
        if len(self._remembered) >= _REMEMBERED_CONTEXTS:
            self._remembered.clear()
        level, rows = self.levels[k], self.followers(k, context)
        tokens = last_token_of(level.key[rows], self.vocabulary_size)
        entries = self._remembered[k, context] = tokens, level.log_prob[rows].astype(np.float64)
        return entries

    def score(
        self, ids: Ids, progress: Progress, starts: Ids | None = None, block_size: int = 2**17
    ) -> Floats:
        """Each token's log-probability: the same rule, for a block of positions at once.

        A sequence begins after each end token, and at any `starts`.
        """
        levels = self.levels
        text = with_start_markers(ids, self.vocabulary_size, starts)
        scores: Floats = np.empty(len(text))
        for start in range(0, len(text), block_size):
            progress(start / len(text), _("scoring"))
            lead_in = min(start, len(levels))
            block = text[start - lead_in : start + block_size]
            log_probs = self._unigrams.take(block)
            for k, (contexts, rows) in enumerate(self._matches(block), 1):
                if len(levels[k - 1].key):  # `MISSING` indexes the last row, whose value is then passed over
                    log_probs += np.where(contexts == MISSING, 0, levels[k - 1].log_backoff.take(contexts))
                if len(levels[k].key):
                    log_probs = np.where(rows == MISSING, log_probs, levels[k].log_prob.take(rows))
            scores[start : start + block_size] = log_probs[lead_in:]
        is_start_marker = text == self.vocabulary_size
        return np.compress(~is_start_marker, scores)

    def unseen_share(self, ids: Ids) -> float:
        """The share of the tokens whose n-gram, as far back as its sequence goes, is not in the table."""
        text = with_start_markers(ids, self.vocabulary_size)
        is_start_marker = text == self.vocabulary_size
        positions = np.arange(len(text))
        last_start = np.maximum.accumulate(np.where(is_start_marker, positions, 0))
        context_length = positions - last_start
        unseen = self.levels[0].count[text] == 0
        for length, (_contexts, rows) in enumerate(self._matches(text), 1):
            unseen |= (context_length >= length) & (rows == MISSING)
        return float(unseen[~is_start_marker].mean())

    def _matches(self, text: Ids) -> Iterator[tuple[Ids, Ids]]:
        """For each order from 2 up: at each position, the row of the context and of the n-gram."""
        rows = text
        start_markers = np.flatnonzero(text == self.vocabulary_size)
        for k in range(1, len(self.levels)):
            contexts = np.concatenate([[MISSING], rows[:-1]])
            contexts[start_markers] = MISSING
            rows = self.find(k, contexts, text)
            yield contexts, rows

    def find(self, k: int, contexts: Ids, tokens: Ids) -> Ids:
        """The row of each context followed by its token, or `MISSING`.

        A hash table takes about as long to build as to search once for each entry. So a level gets one when
        it has been searched that often.
        """
        keys = self.levels[k].key
        self._searches[k] += len(tokens)
        if len(tokens) <= _WORTH_SORTING or not 0 < len(keys) <= min(self._searches[k], _MOST_HASHED):
            return find(keys, contexts, tokens, self.vocabulary_size)
        if k not in self._hash_tables:
            self._hash_tables[k] = HashTable(keys)
        # After a context that is `MISSING` the key is negative, so it is not found.
        return self._hash_tables[k].rows_of(make_keys(contexts, tokens, self.vocabulary_size))

    def rows(self, k: int, context: int, tokens: Sequence[int]) -> list[int]:
        """The row of each token after one context, or `MISSING`."""
        contexts = np.full(len(tokens), context)
        rows: list[int] = self.find(k, contexts, np.array(tokens)).tolist()
        return rows

    def followers(self, k: int, context: int) -> slice:
        """The rows of all the entries that extend a context. None extends `MISSING`."""
        return rows_after(self.levels[k].key, context, context + 1, self.vocabulary_size)

    def backoff(self, k: int, context: int) -> float:
        """A context's weight on the order below."""
        if k == 0:
            return self.uniform_weight or 0.0
        return 1.0 if context == MISSING else math.exp(self.levels[k - 1].log_backoff[context])


def make_keys(contexts: Ids, tokens: Ids, vocabulary_size: int) -> Ids:
    keys = contexts * np.int64(vocabulary_size + 1)
    keys += tokens
    return keys


def context_of(keys: Ids, vocabulary_size: int) -> Ids:
    return keys // (vocabulary_size + 1)


def last_token_of(keys: Ids, vocabulary_size: int) -> Ids:
    return keys % (vocabulary_size + 1)


def spell_out(lower_keys: Sequence[Ids], keys: Ids, vocabulary_size: int) -> Ids:
    """(keys, n): the tokens of some n-grams, given all the keys of each level below theirs."""
    last_first = [last_token_of(keys, vocabulary_size)]
    for level_keys in reversed(lower_keys):
        keys = level_keys[context_of(keys, vocabulary_size)]
        last_first.append(last_token_of(keys, vocabulary_size))
    return np.stack(last_first[::-1], axis=1)


def find(keys: Ids, contexts: Ids, tokens: Ids, vocabulary_size: int) -> Ids:
    """Among a level's keys, the row of each context followed by its token, or `MISSING`."""
    rows = np.full(len(tokens), MISSING, np.int64)
    asked = np.flatnonzero(contexts != MISSING)
    if len(keys) == 0 or len(asked) == 0:
        return rows
    wanted = make_keys(contexts[asked], tokens[asked], vocabulary_size)
    if len(asked) > _WORTH_SORTING:
        wanted, places = sorted_with_places(wanted)
        asked = asked[places]
    nearest = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    rows[asked] = np.where(keys[nearest] == wanted, nearest, MISSING)
    return rows


def sorted_with_places(keys: Ids) -> tuple[Ids, Ids]:
    """The keys in order, and where each stood before. It overwrites them."""
    place_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + place_bits > 64:
        places = np.argsort(keys)
        keys.sort()
        return keys, places
    # Where a key and its place fit one integer, a plain sort is several times faster than `argsort`.
    packed = keys.view(np.uint64)
    packed <<= np.uint64(place_bits)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    places = packed.astype(np.int32)
    places &= 2**place_bits - 1
    packed >>= np.uint64(place_bits)
    return keys, places


def rows_after(keys: Ids, first_context: int, stop_context: int, vocabulary_size: int) -> slice:
    """Among a level's keys, the rows of the entries that extend a range of contexts."""
    base = vocabulary_size + 1
    start, stop = keys.searchsorted((first_context * base, stop_context * base))
    return slice(start, stop)


def with_start_markers(ids: Ids, vocabulary_size: int, more_starts: Ids | None = None) -> Ids:
    start_marker, starts = vocabulary_size, sequence_starts(ids, also=more_starts)
    return np.insert(ids.astype(np.int32, copy=False), starts, start_marker)
