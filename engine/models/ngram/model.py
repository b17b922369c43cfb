"""An n-gram table as a language model. Its state is the table's row for each context that is in reach."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, prefixed, within
from engine.base.progress import Progress, silent
from engine.base.records import checked
from engine.book.tokens import START
from engine.corpus.tokenisers.base import END, UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Account
from engine.models.ngram.backoff import chain_of_backoff, longest_matches
from engine.models.ngram.derivation import Derivations
from engine.models.ngram.smoothing import SMOOTHERS, Smoothing
from engine.models.ngram.table import MISSING, Contexts, Level, Table
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored

NO_UNK = -100.0  # KenLM's log10 probability for <unk> in an ARPA file that does not list it


class Ngram(LanguageModel):
    codec: Vocabulary

    def __init__(
        self,
        codec: Vocabulary,
        levels: list[Level],
        uniform_weight: float | None,
        smoothing: Smoothing | None = None,
    ) -> None:
        """`smoothing` says how the table was filled, if that is known. It is kept only to be shown."""
        self.codec, self.levels, self.smoothing = codec, levels, smoothing
        self.table = Table(levels, uniform_weight)
        self.order = len(levels)
        self.vocabulary_size = len(codec.tokens)
        self.lacks_unknown = math.isclose(levels[0].log_prob[UNKNOWN], NO_UNK * math.log(10), rel_tol=1e-6)

    def start(self) -> Contexts:
        """The last token is <s>, and there is nothing before it."""
        start_marker = self.vocabulary_size
        return tuple(start_marker if length == 1 else MISSING for length in range(1, self.order))

    def advance(self, states: Sequence[Contexts], tokens: Sequence[int]) -> list[Contexts]:
        after = self.contexts_after(np.array(states, np.int64), np.array(tokens, np.int64))
        return [tuple(contexts) for contexts in after.tolist()]

    def contexts_after(self, before: Ids, tokens: Ids) -> Ids:
        """(states, order − 1). A new context is an old one that is a token shorter, and then the token."""
        after = np.empty_like(before)
        after[:, :1] = tokens[:, None]  # a unigram's row is its id
        for k in range(1, self.order - 1):
            after[:, k] = self.table.find(k, before[:, k - 1], tokens)
        after[tokens == END] = self.start()  # no n-gram reaches across the end of a sequence
        return after

    def log_probs(self, states: Sequence[Contexts]) -> Floats:
        log_probs = np.empty((len(states), self.vocabulary_size))
        for row, contexts in zip(log_probs, states, strict=True):
            row[:] = self.table.predict(contexts)
        return log_probs

    def read(self, ids: Sequence[int]) -> Contexts:
        contexts: Contexts = super().read(ids[-self.order :])  # anything earlier is out of reach
        return contexts

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        return self.table.score(ids, progress)

    def score_apart(self, ids: Ids, starts: Ids) -> Floats:
        return self.table.score(ids, silent, starts)

    def score_last(self, windows: Ids) -> Floats:
        return super().score_last(windows[:, -self.order :])  # anything earlier is out of reach

    def blank(self) -> Contexts:
        return (MISSING,) * (self.order - 1)

    def evidence(self, state: Contexts, tokens: Sequence[int]) -> list[str]:
        return longest_matches(self.table, state, tokens)

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        h = [START]
        for earlier in context[-self.order :]:
            h = [START] if earlier == END else [*h, self.codec.tokens[earlier]]
        contexts = self.read(context)[: len(h)]  # none reaches back past <s>
        return [
            chain_of_backoff(
                self.table, self.codec, contexts, h, token, self._derivations.continuation_counts
            ),
            self._derivations.of(contexts, h, token),
        ]

    @cached_property
    def _derivations(self) -> Derivations:
        return Derivations(self.table, self.codec.tokens, self.smoothing)

    @property
    def parameters(self) -> int:
        return sum(len(level.log_prob) + len(level.log_backoff) for level in self.levels)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        tensors: Tensors = {}
        for n, level in enumerate(self.levels, 1):
            tensors |= prefixed(f"{n}.", vars(level))
        header = {"type": "ngram", "order": self.order, "uniform_weight": self.table.uniform_weight}
        if self.smoothing:
            header |= asdict(self.smoothing)
        return header, tensors

    @classmethod
    def restore(cls, stored: Stored) -> "Ngram":
        levels = [Level(**within(f"{n}.", stored.tensors)) for n in range(1, stored.header["order"] + 1)]
        if len(levels[0].log_prob) != len(stored.vocabulary.tokens) + 1:
            raise ValueError("the table is of another vocabulary")
        # Format 1 has the smoothing only among the settings of the run.
        settings = stored.header if "smoothing" in stored.header else stored.folder.read_manifest().training
        smoothing = checked(settings, Smoothing) if settings and settings["smoothing"] in SMOOTHERS else None
        return cls(stored.vocabulary, levels, stored.header["uniform_weight"], smoothing)
