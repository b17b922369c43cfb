"""Finds short lines that are the same but for a word or two, wherever they stand in a text.

Each line is cut into five parts, and gets a key for each way of leaving out one or two of them. Lines that
share a key differ only in what it leaves out:

    the old | fox | sat by | the | cold river
    the old | hen | sat by | the | cold river      both have the key:  the old | · | sat by | the | cold river

A line is also cut as if it were one word shorter, so that it meets a twin that lacks a word.
"""

from itertools import combinations

import numpy as np

from engine.arrays import Ids, Mask
from engine.corpus.hashes import Hashes, first_equal, hash_rows, hash_spans

_PARTS = 5
#: How many words two lines must have in common, by the number of parts in which they differ.
_FEWEST_SHARED = {1: 4, 2: 6}
_LONGEST_LINE = 24  # words; a longer line shares a whole run of words with its twin, and is found by that
#: A line with more variants than this follows a template, such as "It rained on day N", and repeats nothing.
_MOST_VARIANTS = 4


def first_alike(words: Ids, starts: Ids, stops: Ids, per_word: int, beyond_chance: int) -> Ids:
    """For each of some distinct lines, the index of the first that is nearly the same, which may be itself.

    `per_word` of these `words` make a real one. Lines share `beyond_chance` of them only if they are related.
    """
    lengths = stops - starts
    is_short = (lengths > _FEWEST_SHARED[1] * per_word) & (lengths <= _LONGEST_LINE * per_word)
    short = np.flatnonzero(is_short)
    lines = np.concatenate([short, short])  # as they are, and then as if one word shorter
    cuts = np.concatenate([lengths[short], lengths[short] - 1])[:, None] * np.arange(_PARTS + 1) // _PARTS
    own_cuts, shorter_cuts = np.split(starts[lines, None] + cuts, 2)
    own_parts = _hash_parts(words, own_cuts)
    before_extra_word = np.concatenate([own_parts, _hash_parts(words, shorter_cuts)])
    after_extra_word = np.concatenate([own_parts, _hash_parts(words, shorter_cuts + 1)])
    part_lengths = np.diff(cuts)

    first = np.arange(len(starts))
    follows_template = np.zeros(len(starts), bool)
    for gaps, fewest_shared in _FEWEST_SHARED.items():
        for left_out in combinations(range(_PARTS), gaps):
            before = list(range(left_out[0]))
            after = [part for part in range(left_out[0], _PARTS) if part not in left_out]
            keys = hash_rows(np.hstack([before_extra_word[:, before], after_extra_word[:, after]]))
            shared = part_lengths[:, before + after].sum(axis=1)
            is_telling = shared >= max(fewest_shared * per_word, beyond_chance)
            _link(lines[is_telling], keys[is_telling], first, follows_template)
    return np.where(follows_template, np.arange(len(starts)), first)


def _hash_parts(words: Ids, cuts: Ids) -> Hashes:
    """From (lines, parts + 1) positions to (lines, parts) hashes."""
    return hash_spans(words, cuts[:, :-1].ravel(), cuts[:, 1:].ravel()).reshape(-1, _PARTS)


def _link(lines: Ids, keys: Hashes, first: Ids, follows_template: Mask) -> None:
    """Note for each line the first line that has its key, and whether too many have it."""
    group = first_equal(keys)
    is_shared = np.bincount(group)[group] > 1
    # A line may have one key twice, and counts once.
    group, lines = np.unique([group[is_shared], lines[is_shared]], axis=1)
    _, earliest, group, variants = np.unique_all(group)
    np.minimum.at(first, lines, lines[earliest][group])
    follows_template[lines[variants[group] > _MOST_VARIANTS]] = True
