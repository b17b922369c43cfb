"""How varied, how repetitive and how well formed some samples are."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

Samples = Sequence[Sequence[int]]

_BLEU_ORDERS = (1, 2, 3, 4)
_EPSILON = 0.1
_PAIRS = ("()", "[]", "{}", "«»", "「」", "『』", "（）", "《》")
_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)|(?<!\S)’(?=\w)")


def _ngrams(sample: Sequence[int], n: int) -> list[tuple[int, ...]]:
    return [tuple(sample[start : start + n]) for start in range(len(sample) - n + 1)]


def self_bleu(samples: Samples) -> float | None:
    """The mean BLEU-4 of each sample with all the others as references. High means alike.

    A precision of 0 becomes 0.1 over its denominator: Chen and Cherry's first smoothing method.
    """
    if len(samples) < 2:
        return None
    # (samples, orders): how many of a sample's n-grams the others have, and how many it has in all.
    matches = np.array([_clipped_matches(samples, n) for n in _BLEU_ORDERS]).T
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


def _clipped_matches(samples: Samples, n: int) -> list[int]:
    """For each sample, Σ min(an n-gram's count in it, its largest count in any other sample)."""
    counts = [Counter(_ngrams(sample, n)) for sample in samples]
    # That minimum is the same as the one with the second largest count in all the samples.
    two_largest: defaultdict[tuple[int, ...], list[int]] = defaultdict(lambda: [0, 0])
    for sample_counts in counts:
        for gram, count in sample_counts.items():
            two_largest[gram] = sorted([*two_largest[gram], count])[1:]
    return [
        sum(min(count, two_largest[gram][0]) for gram, count in sample_counts.items())
        for sample_counts in counts
    ]


def _brevity_penalty(length: int, reference_lengths: Sequence[int]) -> float:
    """exp(1 − r / c) for a sample of length c that is shorter than r, the closest of the references'."""
    closest = min(reference_lengths, key=lambda other: (abs(other - length), other))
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
