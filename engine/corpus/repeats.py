"""Finds where a text repeats itself: a second copy or edition, a chorus, a line of a list.

The answer is each token's *origin*: the position at which the text first said the same thing. A token
that repeats nothing is its own origin.
"""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Ids, Mask
from engine.corpus.copies import COPIED_WORDS
from engine.corpus.hashes import Hashes, hash_spans
from engine.corpus.quotes import fold
from engine.corpus.reading import Scheme
from engine.corpus.split import unit_starts
from engine.memory import require_memory

_LETTERS_PER_WORD = 4
#: Two repeated runs are one passage, with some words changed between them, if they are at most this
#: many words apart, and their origins are as far apart, give or take a few.
_LONGEST_CHANGE, _DRIFT = 200, 8
#: Any novel says "Yes." twice, and that is how people write: in seven, under 2% of the tokens are such
#: echoes. Below this share, only a passage of so many words and marks counts as a repeat.
_ECHOES, _PASSAGE = 0.04, 200
_BY_CHANCE = 1e-4  # the share of runs that may repeat by chance
_BYTES_PER_WORD, _BYTES_PER_TOKEN = 40, 20


def find_origins(ids: Ids, types: Sequence[str], scheme: Scheme) -> Ids:
    """For each token, where it was first said. Letter case and the style of quotes make no difference."""
    words = len(ids) / scheme.tokens_per_word
    needed = _BYTES_PER_WORD * words + _BYTES_PER_TOKEN * len(ids)
    require_memory(needed, "Looking for repeats", "Use a part of the text.")

    numbers: dict[str, int] = {}
    folded = np.array([numbers.setdefault(fold(token), len(numbers)) for token in types], np.int32)[ids]
    # How many tokens back each token's origin lies.
    distance = _distance_by_runs(folded, _counts_in_a_run(types, scheme)[ids], scheme)
    by_units = _distance_by_units(folded)
    np.copyto(distance, by_units, where=by_units > 0)

    echoes_are_natural = scheme.running and scheme.layout != "verse"
    if echoes_are_natural and np.mean(distance > 0) < _ECHOES:
        distance[~_in_long_stretch(distance > 0, _PASSAGE * scheme.tokens_per_word)] = 0

    origins = (np.arange(len(ids), dtype=np.int32) - distance).clip(min=0)
    while not np.array_equal(earlier := origins[origins], origins):  # a copy may be of a copy
        origins = earlier
    return origins


def _counts_in_a_run(types: Sequence[str], scheme: Scheme) -> Mask:
    """For each type, whether runs are made of it. Editions differ in their marks and their line breaks."""
    if scheme.tokens == "char":
        counts = np.array([not token.isspace() for token in types])
    else:
        counts = np.array([any(map(str.isalnum, token)) for token in types])
    counts[0] = False  # the end token
    return counts


def _distance_by_runs(ids: Ids, in_a_run: Mask, scheme: Scheme) -> Ids:
    """For a token within a run of words that came before, how far back that was; otherwise 0."""
    places = np.flatnonzero(in_a_run).astype(np.int32)
    words = ids[places]
    length = max(COPIED_WORDS * (_LETTERS_PER_WORD if scheme.tokens == "char" else 1), _beyond_chance(words))
    firsts = np.arange(len(places) - length + 1, dtype=np.int32)
    hashes = hash_spans(words, firsts, firsts + length)
    # About one run a word is enough. Their hashes choose them, so every copy has the same ones.
    chosen = (hashes >> 32) % scheme.tokens_per_word == 0
    starts, stops = places[firsts[chosen]], places[firsts[chosen] + length - 1] + 1
    distances = starts - starts[_first_equal(hashes[chosen])]

    repeated = distances > 0
    starts, stops, distances = starts[repeated], stops[repeated], distances[repeated]
    near = starts[1:] - stops[:-1] <= _LONGEST_CHANGE * scheme.tokens_per_word
    in_step = np.abs(np.diff(distances)) <= _DRIFT * scheme.tokens_per_word
    overlapping = starts[1:] < stops[:-1]
    stops[:-1] = np.where((near & in_step) | overlapping, starts[1:], stops[:-1])
    return _spread(distances, starts, stops, len(ids))


def _beyond_chance(words: Ids) -> int:
    """How long a run must be for few to repeat by chance. It matters for few types, as with chords."""
    probs = np.bincount(words) / max(len(words), 1)
    same = min(max(float(probs @ probs), 1e-9), 0.75)  # the chance that two words are equal
    return math.ceil(math.log(_BY_CHANCE / max(len(words), 1), same))


def _distance_by_units(ids: Ids) -> Ids:
    """For a token of a whole unit that came before, how far back that was; otherwise 0."""
    starts = unit_starts(ids)
    stops = np.append(starts[1:], len(ids))
    distances = starts - starts[_first_equal(hash_spans(ids, starts, stops))]
    return _spread(distances, starts, stops, len(ids))


def _first_equal(hashes: Hashes) -> Ids:
    """For each hash, the index of the first one that is equal to it."""
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[which]


def _spread(values: Ids, starts: Ids, stops: Ids, length: int) -> Ids:
    """An array with each value from its start to its stop, and 0 elsewhere. No two spans overlap."""
    changes = np.zeros(length + 1, np.int32)
    changes[starts] += values
    changes[stops] -= values
    return np.cumsum(changes[:-1], dtype=np.int32)


def _in_long_stretch(marked: Mask, shortest: int) -> Mask:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    return _spread((stops - starts >= shortest).astype(np.int32), starts, stops, len(marked)) > 0
