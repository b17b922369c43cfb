"""How varied, how repetitive and how well formed some samples are."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

Samples = Sequence[Sequence[int]]

_BLEU_ORDER, _EPSILON = 4, 0.1
_PAIRS = ("()", "[]", "{}", "«»", "「」", "『』", "（）", "《》")
_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)|(?<!\S)’(?=\w)")


def _ngrams(sample: Sequence[int], n: int) -> list[tuple[int, ...]]:
    return list(zip(*(sample[i:] for i in range(n)), strict=False))


def self_bleu(samples: Samples) -> float | None:
    """The mean BLEU-4 of each sample with all the others as references. High means alike.

    A precision of 0 becomes 0.1 over its denominator: Chen and Cherry's first smoothing method.
    """
    if len(samples) < 2:
        return None
    matches, totals = np.zeros((2, len(samples), _BLEU_ORDER))
    for n in range(_BLEU_ORDER):
        counts = [Counter(_ngrams(sample, n + 1)) for sample in samples]
        # A count is clipped to the most in any other sample, so the top two are all that matter.
        top_two: defaultdict[tuple[int, ...], list[int]] = defaultdict(lambda: [0, 0])
        for gram, count in (item for sample in counts for item in sample.items()):
            top_two[gram] = sorted([*top_two[gram], count])[1:]
        for i, sample in enumerate(counts):
            matches[i, n] = sum(min(count, top_two[gram][0]) for gram, count in sample.items())
            totals[i, n] = max(sample.total(), 1)
    precision = np.exp(np.log(np.maximum(matches, _EPSILON) / totals).mean(axis=1))

    lengths, scores = [len(sample) for sample in samples], []
    for i, length in enumerate(lengths):
        _, closest = min((abs(other - length), other) for other in lengths[:i] + lengths[i + 1 :])
        brevity = math.exp(min(1 - closest / length, 0)) if matches[i, 0] else 0
        scores.append(brevity * precision[i])
    return fmean(scores)


def distinct(samples: Samples, n: int = 2) -> float | None:
    """N-gram types over n-gram tokens."""
    grams = [gram for sample in samples for gram in _ngrams(sample, n)]
    return len(set(grams)) / len(grams) if grams else None


def zipf(samples: Samples) -> float | None:
    """The negated slope of log frequency on log rank. It is near 1 in natural language."""
    frequencies = sorted(Counter(token for sample in samples for token in sample).values())[::-1]
    if len(frequencies) < 2:
        return None
    ranks = np.arange(1, len(frequencies) + 1)
    return -float(np.polyfit(np.log(ranks), np.log(frequencies), 1)[0])


def ends_in_loop(sample: Sequence[int]) -> bool:
    """Whether the sample ends in three copies of a phrase."""
    tokens = list(sample)
    return any(tokens[-3 * n :] == tokens[-n:] * 3 for n in range(1, len(tokens) // 3 + 1))


def closes_marks(text: str) -> bool | None:
    """Whether every quote and bracket has its partner. None if the text has none."""
    text = _APOSTROPHE.sub("", text)
    pairs = [*_PAIRS, "„“" if "„" in text else "“”", "‘’"]
    if not set(text) & set("".join(pairs) + '"'):
        return None
    for opening, closing in map(tuple, pairs):
        depths = np.cumsum([(c == opening) - (c == closing) for c in text])
        if depths[-1] or (depths.min() < 0 and opening != "«"):  # German reverses « and »
            return False
    return text.count('"') % 2 == 0
