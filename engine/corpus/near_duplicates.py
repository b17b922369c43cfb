"""Finds short lines that are the same but for a word or two, wherever they stand in a text.

Each line is cut into five parts, and gets a key for each way of leaving out one or two of them. Lines that
share a key differ only in what it leaves out:

    the old | fox | sat by | the | cold river
    the old | hen | sat by | the | cold river      both have the key:  the old | · | sat by | the | cold river

A line is also cut as if it were one word shorter, so that it meets a twin that lacks a word.

Its first few words and its last few are keys too, for a twin that has "RT @name:" before it or a signature
after it.
"""

from itertools import combinations

import numpy as np

from engine.arrays import Ids, Mask
from engine.corpus.copies import COPIED_WORDS
from engine.corpus.hashes import Hashes, first_equal, hash_together, running_sums

_PARTS = 5
#: How many words two lines must have in common, by the number of parts in which they differ.
_FEWEST_SHARED = {1: 4, 2: 6}
_SHARED_ENDS = range(5, COPIED_WORDS)  # words; from that many, any run of words is a repeat
_LONGEST_LINE = 24  # words; a longer line shares a whole run of words with its twin, and is found by that
#: A line with more variants than this follows a template, such as "It rained on day N", and repeats nothing.
_MOST_VARIANTS = 10


def first_alike(
    words: Ids, starts: Ids, stops: Ids, per_word: int, beyond_chance: int, asked_from: int
) -> Ids:
    """For each of some distinct lines, the index of the first that is nearly the same, which may be itself.

    `per_word` of these `words` make a real one. Lines share `beyond_chance` of them only if they are related.
    The answer may be left out for lines before `asked_from`.
    """
    lengths = stops - starts
    is_short = (lengths > _FEWEST_SHARED[1] * per_word) & (lengths <= _LONGEST_LINE * per_word)
    # Each short line has two rows: as it is, and as if it had one extra word, which a gap will hide.
    lines = np.repeat(np.flatnonzero(is_short), 2)
    extra_words = np.arange(len(lines)) % 2
    sums = running_sums(words)
    before_gap, after_gap, part_lengths = _cut(sums, starts[lines], lengths[lines], extra_words)

    links = []
    follows_template = np.zeros(len(starts), bool)
    for gaps, fewest_shared in _FEWEST_SHARED.items():
        for left_out in combinations(range(_PARTS), gaps):
            kept = [part for part in range(_PARTS) if part not in left_out]
            keys = hash_together([before_gap[k] if k < left_out[0] else after_gap[k] for k in kept])
            shared_words = part_lengths[kept].sum(axis=0)
            is_telling = shared_words >= max(fewest_shared * per_word, beyond_chance)
            links.append(_pairs(lines[is_telling], keys[is_telling], asked_from))
            earlier, later = links[-1]
            follows_template[later[_is_template(earlier)]] = True

    # Letters are left out of this: a family of molecules may all begin alike, and would be one long chain.
    for shared_words in _SHARED_ENDS if per_word == 1 else ():
        shared = max(shared_words, beyond_chance)
        mostly_shared = np.flatnonzero((lengths >= shared) & (lengths < 2 * shared))
        start, stop = starts[mostly_shared], stops[mostly_shared]
        ends = np.column_stack([sums[start + shared] - sums[start], sums[stop] - sums[stop - shared]])
        pairs = _pairs(np.repeat(mostly_shared, 2), ends.ravel(), asked_from)
        links.append(pairs[:, ~_is_template(pairs[0])])  # many lines may have one signature

    earlier, later = np.hstack(links)
    are_twins = ~follows_template[later]
    return _first_linked(earlier[are_twins], later[are_twins], len(starts))


def _cut(sums: Hashes, starts: Ids, lengths: Ids, extra_words: Ids) -> tuple[list[Hashes], list[Hashes], Ids]:
    """For each part: each row's hash if it is before the gap, the hash if it is after, and the length."""
    before_gap, after_gap = [], []
    part_lengths = np.empty((_PARTS, len(starts)), np.int8)
    for part in range(_PARTS):
        start = starts + part * (lengths - extra_words) // _PARTS
        stop = starts + (part + 1) * (lengths - extra_words) // _PARTS
        before_gap.append(sums[stop] - sums[start])
        after_gap.append(sums[stop + extra_words] - sums[start + extra_words])
        part_lengths[part] = stop - start
    return before_gap, after_gap, part_lengths


def _is_template(earlier: Ids) -> Mask:
    """For each pair's earlier line, whether it has too many variants."""
    variants: Ids = 1 + np.bincount(earlier)[earlier]
    return variants > _MOST_VARIANTS


def _pairs(lines: Ids, keys: Hashes, asked_from: int) -> Ids:
    """(2, pairs): the first line that has some key, and a later line that has it too."""
    earlier = lines[first_equal(keys, int(np.searchsorted(lines, asked_from)))]
    is_pair = earlier != lines
    pairs: Ids = np.unique([earlier[is_pair], lines[is_pair]], axis=1)
    return pairs


def _first_linked(earlier: Ids, later: Ids, lines: int) -> Ids:
    """For each line, the first one that a chain of twins leads to."""
    first = np.arange(lines)
    while (first[earlier] != first[later]).any():
        lowest = np.minimum(first[earlier], first[later])
        np.minimum.at(first, first[earlier], lowest)
        np.minimum.at(first, first[later], lowest)
        while (first[first] != first).any():
            first = first[first]
    return first
