"""The fast twin of the book's `draw`, for an n-gram table. It never lists the V probabilities.

`draw` lays the probabilities end to end, in order of id, and finds the token on which a point falls. After a
context h, that line is made of the few tokens that were seen after h, with gaps between them:

    h             |··gap··|  cat  |·······gap·······| dog |··gap··|
    a shorter h   |  a  |ant| cat | cow |  crow  |day| dog | … |

A gap is the same stretch of the shorter context's line, scaled by backoff(h). So a binary search among h's
own entries either finds the token, or finds a gap and carries the point down an order. Either way it is the
token that `draw` would give for that point.

A temperature t keeps that form, since P^(1/t) of a product is the product of the powers.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.models.ngram.counting import recount
from engine.models.ngram.table import MISSING, Table, context_of, last_token_of

_SPACING = 2  # between the starts of two contexts' lines, each of length 1
_MOST_STRETCH = 1e3  # of a gap, against the shorter context's line; more would magnify its rounding errors


class Unsuitable(Exception):
    """Some context leaves no token, or the table lacks the shorter n-grams or the precision."""


class _Lines(NamedTuple):
    """One order's lines: one for each context, of length 1."""

    #: For each entry: its token, and where its stretch of its context's line stops.
    token: Ids
    stop: Floats
    #: Where that stretch starts, on one long line that has every context's in turn.
    place: Floats
    #: Where the same token stops on the shorter context's line.
    lower_stop: Floats
    #: For each context: the length of a gap, over that of the same stretch on the shorter context's line.
    gap_scale: Floats


class CumulativeTable:
    def __init__(self, table: Table, temperature: float, banned: Sequence[int]) -> None:
        size = table.vocabulary_size
        is_allowed = np.ones(size + 1, bool)
        is_allowed[[*banned, size]] = False  # nor is <s> ever predicted

        def weights(log_probs: Floats) -> Floats:
            return np.exp(log_probs.astype(np.float64) / temperature)

        # These four describe the order below. `total` is what each context's weights added up to.
        share = weights(table.levels[0].log_prob) * is_allowed
        total = np.array([share.sum()])
        if not total[0] > 0:
            raise Unsuitable
        share /= total
        stop = self._unigram_stops = np.cumsum(share)
        self._last_unigram = np.flatnonzero(share)[-1]
        # Order by order: each entry's row without its first token.
        suffixes = (counts.suffix for counts in recount(table.levels, size))
        shorter = next(suffixes)

        self._orders = []
        for lower, level in pairwise(table.levels):
            context, token = context_of(level.key, size), last_token_of(level.key, size)
            backed_off = weights(lower.log_backoff) * total[shorter]  # Σ_w backoff(h) × lower, for each h
            shorter = next(suffixes)
            if (shorter == MISSING).any():
                raise Unsuitable

            # An entry takes the place of what backing off would have given its token.
            own = weights(level.log_prob) * is_allowed[token]
            excess = own - backed_off[context] * share[shorter]
            total = backed_off + np.bincount(context, excess, len(backed_off))
            if not (total * _MOST_STRETCH > backed_off).all():
                raise Unsuitable

            gap_scale, lower_stop, share = backed_off / total, stop[shorter], own / total[context]
            stop = gap_scale[context] * lower_stop + _sums_within(context, excess / total[context])
            place = np.maximum.accumulate(_SPACING * context + (stop - share).clip(min=0))
            kept = is_allowed[token]
            self._orders.append(_Lines(token[kept], stop[kept], place[kept], lower_stop[kept], gap_scale))

    def draw(self, contexts: Ids, points: Floats) -> Ids:
        """The token at each point from 0 to 1. `contexts` is (points, order − 1): a model's states."""
        tokens, points = np.full(len(points), MISSING), points.copy()
        for k, lines in reversed(list(enumerate(self._orders))):
            if not len(lines.token):
                continue
            asked = np.flatnonzero((tokens == MISSING) & (contexts[:, k] != MISSING))
            asked = asked[np.argsort(contexts[asked, k])]  # searches in order stay in the CPU's cache
            context, point = contexts[asked, k], points[asked]
            # The last entry that starts before the point. It may be another context's, or there may be none.
            entry = np.searchsorted(lines.place, _SPACING * context + point, side="right") - 1
            is_own = (entry >= 0) & (lines.place[entry] >= _SPACING * context)
            into_gap = np.where(is_own, point - lines.stop[entry], point)
            has_gaps = lines.gap_scale[context] > 0
            is_found = (into_gap < 0) | ~has_gaps
            tokens[asked[is_found]] = lines.token[entry[is_found]]
            gap_start = np.where(is_own, lines.lower_stop[entry], 0)
            points[asked] = gap_start + into_gap / np.where(has_gaps, lines.gap_scale[context], 1)
        unigrams = np.searchsorted(self._unigram_stops, points, side="right")
        return np.where(tokens == MISSING, np.minimum(unigrams, self._last_unigram), tokens)


def _sums_within(groups: Ids, values: Floats) -> Floats:
    """Running sums, which begin again with each of the sorted groups."""
    sums = np.cumsum(values)
    is_first = np.diff(groups, prepend=-1) > 0
    before_group = (sums - values)[is_first]
    within: Floats = sums - before_group[np.cumsum(is_first) - 1]
    return within
