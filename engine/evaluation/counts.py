"""Lists the n-grams of a training text, to check a count that was made by hand."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.limits import MAX_ORDER, check_prompt
from engine.base.messages import N_, _
from engine.base.progress import Progress, silent
from engine.base.settings import Spec
from engine.base.visible import label
from engine.book.tokens import START
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import END
from engine.decoding.ranking import best_first
from engine.models.ngram.counting import Counts, count
from engine.models.ngram.table import spell_out

ORDER = Spec("order", int, None, N_("Tokens in an n-gram. By default, the model's own order."), 1, MAX_ORDER)


@dataclass(frozen=True)
class CountedNgram:
    tokens: tuple[str, ...]
    count: int
    ids: tuple[int, ...]


@dataclass(frozen=True)
class Listed:
    """The most frequent n-grams of one order that have some beginning."""

    order: int
    beginning: tuple[str, ...]
    counts: list[CountedNgram]
    #: Of all n-grams with that beginning, listed or not: how many there are, and the sum of their counts.
    distinct: int
    total: int

    @property
    def written_beginning(self) -> str:
        return " ".join(map(label, self.beginning))


def after_markers(prompt: str) -> str:
    return re.split(r"</?s> *", prompt)[-1]


class NgramCounts:
    """The n-grams of a corpus. Each order is counted when it is first asked for."""

    def __init__(self, corpus: Corpus) -> None:
        self._size = len(corpus.vocabulary.tokens)
        self._names = [*corpus.vocabulary.tokens, START]
        self._train, self._vocabulary = corpus.train, corpus.vocabulary
        self._levels: list[Counts] = []
        self.start_marker = self._size

    def read(self, prompt: str) -> list[int]:
        """A prompt as the beginning of n-grams. After <s> or </s> in it, a sequence starts."""
        check_prompt(prompt)
        rest = after_markers(prompt)
        ids = self._vocabulary.encode_prompt(rest).ids.tolist()
        return self.within_sequence(ids if rest == prompt else [END, *ids])

    def within_sequence(self, context: Sequence[int]) -> list[int]:
        """No n-gram reaches back past the start of its sequence."""
        if END not in context:
            return list(context)
        last_end = len(context) - 1 - list(context)[::-1].index(END)
        return [self.start_marker, *context[last_end + 1 :]]

    def listed(self, order: int, context: Sequence[int], top: int, progress: Progress = silent) -> Listed:
        """The n-grams that begin with the context, or with as much of its end as leaves a token over."""
        self._count_up_to(ORDER.check(order), progress)
        beginning = self.within_sequence(context)
        beginning = beginning[max(len(beginning) - (order - 1), 0) :]
        rows = self._rows_beginning(beginning, order)
        level = self._levels[order - 1]
        counts = level.count[rows]
        distinct = int(np.count_nonzero(counts))
        found = []
        if distinct:
            best = best_first(counts.astype(np.float64), min(top or distinct, distinct))
            lower_keys = [lower.key for lower in self._levels[: order - 1]]
            spelled = spell_out(lower_keys, level.key[rows][best], self._size)
            for ids, times in zip(spelled.tolist(), counts[best].tolist(), strict=True):
                found.append(CountedNgram(self._named(ids), times, tuple(ids)))
        return Listed(order, self._named(beginning), found, distinct, int(counts.sum()))

    def longest_seen(self, order: int, context: Sequence[int]) -> int:
        """The highest order, up to this one, at which training saw the context's end and one more token."""
        order = min(order, len(self.within_sequence(context)) + 1)
        while order > 1 and not self.listed(order, context, top=1).counts:
            order -= 1
        return order

    def _named(self, ids: Sequence[int]) -> tuple[str, ...]:
        return tuple(self._names[token] for token in ids)

    def _count_up_to(self, order: int, progress: Progress) -> None:
        if order > len(self._levels):
            levels = []
            for n, level in enumerate(itertools.islice(count(self._train, self._size), order)):
                progress(n / order, _("counting n-grams"))
                levels.append(level)
            self._levels = levels

    def _rows_beginning(self, beginning: Sequence[int], order: int) -> slice:
        """They lie together, since each level is sorted by its context's row."""
        base = self._size + 1
        start, stop = 0, 1  # the rows of the contexts so far; at first, the one empty context
        for k, level in enumerate(self._levels[:order]):
            if k < len(beginning) and stop > start:
                lowest = start * base + beginning[k]
                keys = lowest, lowest + 1
            else:
                keys = start * base, stop * base
            start, stop = level.key.searchsorted(keys).tolist()
        return slice(start, stop)
