"""Finds where a text says again what was said before: a second copy or edition, a chorus, a line of a list.

The answer is each token's *origin*: the position at which the same thing was first said. A token that
repeats nothing is its own origin. The split and the test of whether a text was trained on both rest on this.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.base.formatting import clamp
from engine.base.messages import _
from engine.corpus.codec import Encoded
from engine.corpus.languages import is_ideograph
from engine.corpus.reading import Scheme
from engine.corpus.split.copies import COPIED_WORDS
from engine.corpus.split.near_duplicates import first_alike
from engine.corpus.split.spans import (
    first_equal,
    hash_runs,
    hash_spans,
    line_edges,
    line_ends,
    sequence_starts,
)
from engine.corpus.tokenisers.base import END
from engine.corpus.tokenisers.quotes import fold
from engine.corpus.tokenisers.spacing import without_gaps
from engine.corpus.vocabulary import Vocabulary
from engine.machine.memory import require_memory

_LETTERS_PER_WORD = 4
_PUNCTUATION = frozenset(".,;:!?…'\"。，、；：！？")
#: Two repeated runs are one passage, with some words changed between them, if they are at most this
#: many words apart, and their origins are as far apart, give or take a few.
_LONGEST_CHANGE, _DRIFT = 200, 8
#: Any novel says "Yes." twice, and that is how people write. While such echoes are under this share of
#: running text, only a passage of so many tokens counts as a repeat.
_ECHOES, _PASSAGE = 0.04, 200
_SHORTEST_RUNNING_LINE = 5  # words
_BY_CHANCE = 1e-4  # the share of runs that may repeat by chance
_JUDGED_BLOCK, _JUDGED_BLOCKS = 100_000, 10  # tokens, and how many such
#: An earlier text is searched in stretches of so many tokens, which overlap by so many.
STRETCH, OVERLAP = 1_000_000, 10_000
_SCRIPT_SAMPLE = 200  # words that are looked at to tell the script
#: A cap on the probability that two words are equal, or a text of one word would need endless runs.
_MAX_P_EQUAL = 0.75
_BYTES_PER_WORD, _BYTES_PER_TOKEN = 40, 20


def find_origins(ids: Ids, types: Sequence[str], scheme: Scheme) -> Ids:
    """For each token of a corpus, where it was first said."""
    distance = _Text(ids, _Folding(types, scheme), scheme, asked_from=0).distances()
    distance[~_without_echoes(distance > 0, scheme)] = 0
    return _origins(distance)


def seen_share(train: Ids, text: Encoded, vocabulary: Vocabulary) -> float:
    """The share of a text that repeats the training text. A long one is judged by ten blocks of it."""
    if not len(text.ids):
        return 0.0
    # An unknown word may be a known one in another letter case, so it keeps its spelling.
    ids, types = text.ids.astype(np.int32), [*vocabulary.tokens, *text.spellings.values()]
    ids[list(text.spellings)] = np.arange(len(vocabulary.tokens), len(types))
    blocks = np.array_split(ids, math.ceil(len(ids) / _JUDGED_BLOCK))
    judged = np.concatenate(blocks[:: math.ceil(len(blocks) / _JUDGED_BLOCKS)])
    return float(np.mean(_said_in(train, judged, types, vocabulary.scheme)))


def repeats_of(earlier: Ids, ids: Ids, types: Sequence[str], scheme: Scheme) -> Mask:
    """Which tokens repeat an earlier text. As within a corpus, a few short echoes do not count."""
    return _without_echoes(_said_in(earlier, ids, types, scheme), scheme)


def _without_echoes(repeated: Mask, scheme: Scheme) -> Mask:
    if not _every_repeat_counts(scheme) and np.mean(repeated) < _ECHOES:
        return _in_long_stretch(repeated, _PASSAGE * scheme.tokens_per_word)
    return repeated


def _said_in(earlier: Ids, ids: Ids, types: Sequence[str], scheme: Scheme) -> Mask:
    folding = _Folding(types, scheme)
    is_from_earlier = np.zeros(len(ids), bool)
    for stretch in _stretches(earlier, max(STRETCH, len(ids))):
        both = np.concatenate([stretch, [END], ids], dtype=np.int32)
        start = len(stretch) + 1
        distance = _Text(both, folding, scheme, asked_from=start).distances()
        # Position 0 stands for all of the stretch.
        origins = _origins(np.concatenate([[0], distance[start:]]))
        is_from_earlier |= origins[1:] == 0
    return is_from_earlier


def _stretches(ids: Ids, length: int) -> Iterator[Ids]:
    """Of about this length. They overlap, so that a sequence that one cuts short is whole in the next."""
    for start in range(0, max(len(ids) - OVERLAP, 1), length):
        yield ids[start : start + length + OVERLAP]


def was_trained_on(seen_share: float | None) -> bool:
    """Whether a text counts as training text, given the share of it that training has."""
    return seen_share is not None and seen_share > 0.5


def _every_repeat_counts(scheme: Scheme) -> bool:
    return not scheme.is_running_text or scheme.layout == "verse"


def _origins(distance: Ids) -> Ids:
    origins = (np.arange(len(distance), dtype=np.int32) - distance).clip(min=0)
    while True:  # a copy may be of a copy
        earlier = origins[origins]
        if np.array_equal(earlier, origins):
            return origins
        origins = earlier


class _Folding:
    """For each type: its id if letter case, spacing and styles of quotes are ignored, and if it is a word."""

    def __init__(self, types: Sequence[str], scheme: Scheme) -> None:
        numbers: dict[str, int] = {}
        folded = [fold(without_gaps(token)) for token in types]
        self.id_of = np.array([numbers.setdefault(token, len(numbers)) for token in folded], np.int32)
        self.types, self.folded_types = types, list(numbers)

        if scheme.tokens == "char":
            self.is_word = np.array([not (token.isspace() or token in _PUNCTUATION) for token in folded])
        else:
            self.is_word = np.array([token.isalnum() or any(map(str.isalnum, token)) for token in folded])
        self.is_word[END] = False


class _Text:
    """A text with its words apart, since editions differ in letter case, punctuation and line breaks.

    Under `char`, its "words" are its letters. Repeats before `asked_from` may go unnoticed, which is quicker.
    """

    def __init__(self, ids: Ids, folding: _Folding, scheme: Scheme, asked_from: int) -> None:
        needed = (_BYTES_PER_WORD / scheme.tokens_per_word + _BYTES_PER_TOKEN) * len(ids)
        require_memory(needed, _("There is not enough memory to look for repeats."), _("Use a shorter text."))
        self._scheme, self._asked_from = scheme, asked_from
        self._ids, self._types = folding.id_of[ids], folding.folded_types
        #: The position of each word, and the word.
        self._places = np.arange(len(ids), dtype=np.int32)[folding.is_word[ids]]
        self._words = self._ids[self._places]

        spread_out = self._places[:: len(self._places) // _SCRIPT_SAMPLE + 1]
        some = [folding.types[token] for token in ids[spread_out]]
        if scheme.tokens != "char":
            self._per_word = scheme.tokens_per_word
        elif sum(map(is_ideograph, some)) < len(some) / 2:
            self._per_word = _LETTERS_PER_WORD
        else:
            self._per_word = 1
        self._word_probs = np.bincount(self._words) / max(len(self._words), 1)

    def distances(self) -> Ids:
        """How many tokens back each token's origin lies, or 0."""
        distance = self._by_lines()  # first, since it takes the most memory
        np.copyto(distance, self._by_runs(), where=distance == 0)
        by_sequences = self._by_sequences()  # the surest
        np.copyto(distance, by_sequences, where=by_sequences > 0)
        return distance

    def _by_runs(self) -> Ids:
        """The distances that come from runs of words that were said before."""
        length = max(COPIED_WORDS * self._per_word, self._beyond_chance(len(self._words)))
        hashes = hash_runs(self._words, length)
        starts = self._places[: len(hashes)]
        lasts = self._places[length - 1 :]
        if self._per_word > 1:  # one run a word is enough; hashes choose them, so every copy has the same
            chosen = (hashes >> 32) % self._per_word == 0
            starts, lasts, hashes = starts[chosen], lasts[chosen], hashes[chosen]
        first_asked = int(np.searchsorted(starts, self._asked_from))
        firsts = first_equal(hashes, first_asked)
        del hashes  # twice the size of the text, so worth freeing

        repeated = np.flatnonzero(firsts != np.arange(len(firsts), dtype=np.int32))
        distances = starts[repeated] - starts[firsts[repeated]]
        starts, stops = starts[repeated], lasts[repeated] + 1
        near = starts[1:] - stops[:-1] <= _LONGEST_CHANGE * self._per_word
        in_step = np.abs(np.diff(distances)) <= _DRIFT * self._per_word
        overlapping = starts[1:] < stops[:-1]
        stops[:-1] = np.where((near & in_step) | overlapping, starts[1:], stops[:-1])
        return _spread(distances, starts, stops, len(self._ids))

    def _by_lines(self) -> Ids:
        """The distances that come from lines with the same words, or nearly the same."""
        edges = line_edges(line_ends(self._ids, self._types))
        word_edges = np.searchsorted(self._places, edges)
        starts, stops = word_edges[:-1], word_edges[1:]
        lines = np.arange(len(starts))
        # In running text, a short line with other punctuation is no repeat: "Yes?" is not "Yes."
        fewest_words = 1 if _every_repeat_counts(self._scheme) else _SHORTEST_RUNNING_LINE * self._per_word
        judged = lines[stops - starts >= fewest_words]
        same_words = lines.copy()
        same_words[judged] = judged[first_equal(hash_spans(self._words, starts[judged], stops[judged]))]

        distinct = judged[same_words[judged] == judged]
        near_duplicates = first_alike(
            self._words,
            starts[distinct],
            stops[distinct],
            self._per_word,
            self._beyond_chance(len(distinct)),
            asked_from=int(np.searchsorted(edges[distinct], self._asked_from)),
        )
        alike = lines.copy()
        alike[distinct] = distinct[near_duplicates]
        origins = np.where(same_words < lines, same_words, alike)
        return _spread(edges[:-1] - edges[origins], edges[:-1], edges[1:], len(self._ids))

    def _by_sequences(self) -> Ids:
        """The distances that come from whole sequences that were said before, punctuation and all."""
        starts = sequence_starts(self._ids)
        stops = np.append(starts[1:], len(self._ids))
        distances = starts - starts[first_equal(hash_spans(self._ids, starts, stops))]
        return _spread(distances, starts, stops, len(self._ids))

    def _beyond_chance(self, runs: int) -> int:
        """How long these runs must be for few to repeat by chance. It matters for few types, like chords."""
        p_equal = clamp(float(self._word_probs @ self._word_probs), 1e-9, _MAX_P_EQUAL)
        # Solve runs × p_equal^length = _BY_CHANCE.
        return math.ceil(math.log(_BY_CHANCE / max(runs, 1), p_equal))


def _spread(values: Ids, starts: Ids, stops: Ids, length: int) -> Ids:
    """An array with each value from its start to its stop, and 0 elsewhere. No two spans overlap."""
    changes = np.zeros(length + 1, np.int32)
    changes[starts] += values
    changes[stops] -= values
    return np.cumsum(changes[:-1], dtype=np.int32)


def _in_long_stretch(marked: Mask, shortest: int) -> Mask:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    is_long = stops - starts >= shortest
    return _spread(is_long.astype(np.int32), starts, stops, len(marked)) > 0
