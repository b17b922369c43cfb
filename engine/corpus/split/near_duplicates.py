"""Finds short lines that are nearly the same, wherever they stand in a text. There are three kinds.

1. A word or two differ. Each line is cut into five parts, and gets a key for each way of leaving out one or
   two of them. A line is also cut as if it were one word shorter, so that it meets one that lacks a word.

       the old | fox | sat by | the | cold river
       the old | hen | sat by | the | cold river    both have the key: the old | · | sat by | the | cold river

2. Both begin or end with the same few words, as one message to several people does.
3. One lies whole within the other, as in "Fwd: … sent from my phone".
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.corpus.split.copies import COPIED_WORDS
from engine.corpus.split.spans import Hashes, first_equal, hash_together, places_of_runs, running_sums

_PARTS = 5
#: How many words two lines must have in common, by the number of parts in which they differ.
_FEWEST_SHARED = {1: 4, 2: 6}
_SHORTEST_RUN = 5  # words in a row that two lines must share, for the other two kinds
_LEAST_WITHIN = 0.4  # of a line, that another within it must fill
_LONGEST_LINE = 24  # words; longer lines share a whole run of words, and are found by that
#: A larger family follows a template, such as "It rained on day N", and repeats nothing.
_LARGEST_FAMILY, _LARGEST_SHARE = 10, 0.02


def first_alike(
    words: Ids, starts: Ids, stops: Ids, per_word: int, beyond_chance: int, asked_from: int
) -> Ids:
    """For each of some distinct lines, the index of the first that is nearly the same, which may be itself.

    `per_word` of these `words` make a real one. Lines share `beyond_chance` of them only if they are related.
    The answer may be left out for lines before `asked_from`.
    """
    sums, lengths = running_sums(words), stops - starts
    shortest_run = max(_SHORTEST_RUN * per_word, beyond_chance)
    runs = range(shortest_run, COPIED_WORDS * per_word, per_word)  # any longer run is a repeat already
    largest_family = max(_LARGEST_FAMILY, _LARGEST_SHARE * len(starts))
    lines = np.arange(len(starts))

    def families(found: list[Ids]) -> Ids:
        # A signature that many lines share must not join their families into one.
        ones, others = np.hstack([pairs[:, ~_occurs_over(pairs[0], largest_family)] for pairs in found])
        first = _first_linked(ones, others, len(lines))
        return np.where(_occurs_over(first, largest_family), lines, first)

    differing = _differing_in_parts(sums, starts, lengths, per_word, beyond_chance, asked_from)
    similar = families([*differing, *_sharing_an_end(sums, starts, lengths, runs, asked_from)])
    # This comes second: all forwarded messages follow one template, and each still has its own original.
    within = _one_within_another(sums, starts, lengths, shortest_run, _LONGEST_LINE * per_word)
    return families([np.stack([similar, lines]), within])


def _differing_in_parts(
    sums: Hashes, starts: Ids, lengths: Ids, per_word: int, beyond_chance: int, asked_from: int
) -> Iterator[Ids]:
    is_short = (lengths > _FEWEST_SHARED[1] * per_word) & (lengths <= _LONGEST_LINE * per_word)
    # Each short line has two rows: as it is, and as if it had one extra word, which a gap will hide.
    lines = np.repeat(np.flatnonzero(is_short), 2)
    extra_words = np.arange(len(lines)) % 2
    before_gap, after_gap, part_lengths = _cut(sums, starts[lines], lengths[lines], extra_words)
    for gaps, fewest_shared in _FEWEST_SHARED.items():
        for left_out in combinations(range(_PARTS), gaps):
            kept = [part for part in range(_PARTS) if part not in left_out]
            keys = hash_together([before_gap[k] if k < left_out[0] else after_gap[k] for k in kept])
            is_telling = part_lengths[kept].sum(axis=0) >= max(fewest_shared * per_word, beyond_chance)
            yield _pairs(lines[is_telling], keys[is_telling], asked_from)


def _sharing_an_end(sums: Hashes, starts: Ids, lengths: Ids, runs: range, asked_from: int) -> Iterator[Ids]:
    """The shared run is of one of these lengths, and is most of both lines."""
    for run in runs:
        lines = np.flatnonzero((lengths >= run) & (lengths < 2 * run))
        opening = _hash(sums, starts[lines], run)
        closing = _hash(sums, starts[lines] + lengths[lines] - run, run)
        ends = np.column_stack([opening, closing])
        yield _pairs(np.repeat(lines, 2), ends.ravel(), asked_from)


def _one_within_another(sums: Hashes, starts: Ids, lengths: Ids, shortest: int, longest: int) -> Ids:
    """Looks for each line's opening at every place of the text, and then sees whether the rest follows."""
    lines = np.flatnonzero((lengths >= shortest) & (lengths <= longest))
    if not len(lines):
        return np.empty((2, 0), int)
    openings, first = np.unique(_hash(sums, starts[lines], shortest), return_index=True)
    places = places_of_runs(sums, shortest, openings)
    # At each place: the first line that opens so, and the line that the place is in.
    opening = np.searchsorted(openings, _hash(sums, places, shortest))
    inner = lines[first[opening]]
    outer = (np.searchsorted(starts, places, side="right") - 1).clip(min=0)

    stops = places + lengths[inner]
    fits = (places >= starts[outer]) & (stops <= starts[outer] + lengths[outer]) & (inner != outer)
    fits &= lengths[inner] >= _LEAST_WITHIN * lengths[outer]
    inner, outer, places = inner[fits], outer[fits], places[fits]
    is_within = _hash(sums, places, lengths[inner]) == _hash(sums, starts[inner], lengths[inner])
    return np.stack([inner[is_within], outer[is_within]])


def _cut(sums: Hashes, starts: Ids, lengths: Ids, extra_words: Ids) -> tuple[list[Hashes], list[Hashes], Ids]:
    """For each part: each row's hash if it is before the gap, the hash if it is after, and the length."""
    before_gap, after_gap = [], []
    part_lengths = np.empty((_PARTS, len(starts)), np.int8)
    for part in range(_PARTS):
        start = starts + part * (lengths - extra_words) // _PARTS
        stop = starts + (part + 1) * (lengths - extra_words) // _PARTS
        before_gap.append(_hash(sums, start, stop - start))
        after_gap.append(_hash(sums, start + extra_words, stop - start))
        part_lengths[part] = stop - start
    return before_gap, after_gap, part_lengths


def _hash(sums: Hashes, starts: Ids, lengths: Ids | int) -> Hashes:
    """Of so many words from each start."""
    hashes: Hashes = sums[starts + lengths] - sums[starts]
    return hashes


def _occurs_over(lines: Ids, times: float) -> Mask:
    occurrences: Ids = np.bincount(lines)[lines]
    return occurrences > times


def _pairs(lines: Ids, keys: Hashes, asked_from: int) -> Ids:
    """(2, pairs): the first line that has some key, and a later line that has it too."""
    earlier = lines[first_equal(keys, int(np.searchsorted(lines, asked_from)))]
    is_pair = earlier != lines
    pairs: Ids = np.unique([earlier[is_pair], lines[is_pair]], axis=1)
    return pairs


def _first_linked(ones: Ids, others: Ids, lines: int) -> Ids:
    """For each line, the first one that a chain of near-duplicates leads to."""
    first = np.arange(lines)
    while (first[ones] != first[others]).any():
        lowest = np.minimum(first[ones], first[others])
        np.minimum.at(first, first[ones], lowest)
        np.minimum.at(first, first[others], lowest)
        while (first[first] != first).any():
            first = first[first]
    return first
