"""Counting set beside the model after one context: what smoothing takes, and which tokens get it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.corpus.split.spans import sequence_starts
from engine.decoding.ranking import best_first
from engine.evaluation.counts import Listed
from engine.kinds import NGRAM
from engine.model import Model

_NAMED = 12  # tokens of each sort

# An example's counts are few enough to check by eye, and its prompt is short enough to read at a glance.
_FEWEST_TIMES, _MOST_TIMES, _FEWEST_FOLLOWERS = 8, 60, 3
_LEADING_TOKENS = 3  # the most of a prompt that lie before the context
_TRIED = 400  # prompts
_VISIBLE = 0.02  # a probability whose bar can be seen


class Share(NamedTuple):
    """One token's probability, or that of several together."""

    token: str
    times: int
    counted: float
    smoothed: float


class Group(NamedTuple):
    #: The most frequent, or else the most probable.
    named: list[Share]
    #: How many there are, named or not, and what they have between them.
    size: int
    whole: Share

    def beyond(self, shown: int) -> Share:
        """All but the first few."""
        first = self.named[:shown]
        return Share(
            "",
            self.whole.times - sum(each.times for each in first),
            max(self.whole.counted - sum(each.counted for each in first), 0),
            max(self.whole.smoothed - sum(each.smoothed for each in first), 0),
        )


@dataclass(frozen=True)
class Smoothed:
    model: str
    is_ngram: bool
    counts: Listed
    #: The tokens that have followed the context in training, and those that never have.
    seen: Group
    unseen: Group


def smoothed(model: Model, context: list[int], log_probs: Floats) -> Smoothed:
    """`log_probs` are the model's after the context. The counts are after its longest end that has any."""
    codec, counts = model.codec, model.ngram_counts
    context = [codec.end, *context]
    listed = counts.listed(counts.longest_seen(model.usual_order, context), context, top=0)
    probs, times = np.exp(log_probs), {each.ids[-1]: each.count for each in listed.counts}
    is_unseen = np.ones(len(probs), bool)
    is_unseen[list(times)] = False

    def share(token: int) -> Share:
        count = times.get(token, 0)
        return Share(codec.tokens[token], count, count / max(listed.total, 1), float(probs[token]))

    ranked = best_first(np.where(is_unseen, probs, -1), min(_NAMED + len(codec.banned), len(probs))).tolist()
    unseen = [token for token in ranked if is_unseen[token] and token not in codec.banned][:_NAMED]
    all_seen = Share("", listed.total, 1, float(probs[~is_unseen].sum()))
    all_unseen = Share("", 0, 0, float(probs[is_unseen].sum()))
    return Smoothed(
        model.name,
        model.manifest.kind == NGRAM,
        listed,
        Group([share(token) for token in list(times)[:_NAMED]], len(times), all_seen),
        Group([share(token) for token in unseen], int(is_unseen.sum()), all_unseen),
    )


def example_prompt(model: Model) -> list[int]:
    """The beginning of a training sequence, after which counting and smoothing are both easy to see."""
    corpus, language_model = model.corpus, model.language_model
    if corpus is None:
        return []
    ids, context_length = corpus.train, max(model.usual_order - 1, 1)
    starts = sequence_starts(ids)
    if len(starts) == 1:  # one stream
        starts = np.arange(len(ids))
    lengths = range(context_length, context_length + _LEADING_TOKENS + 1)
    spread = starts[:: len(starts) * len(lengths) // _TRIED + 1].tolist()
    prompts = dict.fromkeys(
        tuple(ids[start : start + length].tolist()) for length in lengths for start in spread
    )

    def merit(prompt: tuple[int, ...]) -> tuple[float, ...]:
        [log_probs] = language_model.log_probs([language_model.read(prompt)])
        found = smoothed(model, list(prompt), log_probs)
        if not (found.seen.named and found.unseen.named):
            return ()
        top, given = found.seen.named[0], found.unseen.named[0]
        moved = min(top.counted - top.smoothed, given.smoothed)
        return (
            moved > 0,
            found.counts.total >= _FEWEST_TIMES and found.seen.size >= _FEWEST_FOLLOWERS,
            moved >= _VISIBLE,
            all(map(str.isalpha, (*found.counts.beginning, top.token, given.token))),
            found.counts.total <= _MOST_TIMES,
            moved,
        )

    return list(max((each for each in prompts if model.codec.end not in each), key=merit, default=()))
