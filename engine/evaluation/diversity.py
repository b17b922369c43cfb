"""How varied, how repetitive and how well formed some samples are."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

import numpy as np

from engine.base.arrays import Ids

Samples = Sequence[Sequence[int]]

_BLEU_ORDERS = (1, 2, 3, 4)
_EPSILON = 0.1
_PAIRS = ("()", "[]", "{}", "«»", "「」", "『』", "（）", "《》")
_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)|(?<!\S)’(?=\w)")


def _ngrams(sample: Sequence[int], n: int) -> list[tuple[int, ...]]:
    return list(zip(*(sample[start:] for start in range(n)), strict=False))


def self_bleu(samples: Samples) -> float | None:
    """The mean BLEU-4 of each sample with all the others as references. High means alike.

    A precision of 0 becomes 0.1 over its denominator: Chen and Cherry's first smoothing method.
    """
    if len(samples) < 2:
        return None
    # (samples, orders): how many of a sample's n-grams the others have, and how many it has in all.
    matches = _clipped_matches(samples)
    totals = np.array([[max(len(sample) - n + 1, 1) for n in _BLEU_ORDERS] for sample in samples])
    precisions = np.maximum(matches, _EPSILON) / totals
    geometric_means = np.exp(np.log(precisions).mean(axis=1))

    lengths = [len(sample) for sample in samples]
    scores = []
    for index, length in enumerate(lengths):
        shares_a_token = matches[index, 0] > 0
        if shares_a_token:
            other_lengths = lengths[:index] + lengths[index + 1 :]
            scores.append(_brevity_penalty(length, other_lengths) * geometric_means[index])
        else:
            scores.append(0)
    return fmean(scores)


def _clipped_matches(samples: Samples) -> Ids:
    """(samples, orders): Σ min(an n-gram's count in a sample, its largest count in any other sample)."""
    tokens = np.fromiter(chain.from_iterable(samples), np.int64)
    owners = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    base = tokens.max(initial=0) + 1
    matches = np.zeros((len(samples), len(_BLEU_ORDERS)), int)
    grams = np.zeros(len(tokens) + 1, np.int64)  # a number for the n-gram that begins at each place
    for n in _BLEU_ORDERS:
        _, grams = np.unique(grams[:-1] * base + tokens[n - 1 :], return_inverse=True)
        owner = owners[: len(grams)]
        in_one_sample = owner == owners[n - 1 :]
        pairs, counts = np.unique((grams * len(samples) + owner)[in_one_sample], return_counts=True)
        gram, owner = np.divmod(pairs, len(samples))
        # Each n-gram's counts from the least up. Only the largest can be clipped, and that to the one before.
        in_order = np.lexsort((counts, gram))
        gram, owner, counts = gram[in_order], owner[in_order], counts[in_order]
        one_before = np.where(np.diff(gram, prepend=-1) == 0, np.roll(counts, 1), 0)
        clipped = np.where(np.diff(gram, append=-1) == 0, counts, one_before)
        matches[:, n - 1] = np.bincount(owner, clipped, len(samples))
    return matches


def _brevity_penalty(length: int, reference_lengths: Sequence[int]) -> float:
    """exp(1 − r / c) for a sample of length c that is shorter than r, the closest of the references'."""
    closest = min(set(reference_lengths), key=lambda other: (abs(other - length), other))
    if length >= closest:
        return 1.0
    return math.exp(1 - closest / length)


def distinct(samples: Samples, n: int = 2) -> float | None:
    """Distinct-n: the number of different n-grams over the number of n-grams."""
    grams = [gram for sample in samples for gram in _ngrams(sample, n)]
    return len(set(grams)) / len(grams) if grams else None


def zipf(samples: Samples) -> float | None:
    """The negated slope of log frequency on log rank. It is near 1 in natural language."""
    counts = Counter(token for sample in samples for token in sample)
    frequencies = sorted(counts.values(), reverse=True)
    if len(frequencies) < 2:
        return None
    ranks = np.arange(1, len(frequencies) + 1)
    slope, _ = np.polyfit(np.log(ranks), np.log(frequencies), deg=1)
    return -float(slope)


def ends_in_loop(sample: Sequence[int]) -> bool:
    """Whether the sample ends in three copies of a phrase, or in four and then one other token.

    Beam search often leaves its loop at the very last token, which need not lead anywhere.
    """
    return _ends_in_copies(list(sample), 3) or _ends_in_copies(list(sample[:-1]), 4)


def _ends_in_copies(tokens: list[int], copies: int) -> bool:
    return any(tokens[-copies * n :] == tokens[-n:] * copies for n in range(1, len(tokens) // copies + 1))


def closes_punctuation(text: str) -> bool | None:
    """Whether every quote and bracket has its partner. None if the text has none."""
    text = _APOSTROPHE.sub("", text)
    pairs = [*_PAIRS, "„“" if "„" in text else "“”", "‘’"]
    if not set(text) & set("".join(pairs) + '"'):
        return None
    for opening, closing in map(tuple, pairs):
        depth = 0
        for character in text:
            if character == opening:
                depth += 1
            elif character == closing:
                depth -= 1
            if depth < 0 and opening != "«":  # German reverses « and »
                return False
        if depth != 0:
            return False
    return text.count('"') % 2 == 0
