"""Predicts from an n-gram table, whichever smoother or file filled it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats, Ids, Tensors, prefixed, within
from engine.corpus.vocabulary import END, UNKNOWN, Vocabulary
from engine.models.explanation import Explanation
from engine.models.ngram import explaining
from engine.models.ngram.lookup import find, followers
from engine.models.ngram.table import MISSING, Level, last_token_of, with_start_markers
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.progress import Progress, silent

#: The table's row for the last token, the last two, and so on up to order - 1.
Contexts = tuple[int, ...]

NO_UNK = -100.0  # KenLM's log10 probability for <unk> in an ARPA file that does not list it
_BLOCK = 2**19  # tokens that are scored at once


class Ngram(LanguageModel):
    codec: Vocabulary

    def __init__(self, codec: Vocabulary, levels: list[Level], uniform_weight: float | None) -> None:
        """`uniform_weight` is the unigrams' back-off weight, or None if orders do not interpolate."""
        self.codec, self.levels, self.uniform_weight = codec, levels, uniform_weight
        self.order = len(levels)
        self.vocabulary_size = self._start_marker = len(codec.tokens)
        self._unigrams: Floats = levels[0].log_prob.astype(np.float64)
        self.lacks_unknown = math.isclose(self._unigrams[UNKNOWN], NO_UNK * math.log(10), rel_tol=1e-6)

    @property
    def parameters(self) -> int:
        return sum(len(level.log_prob) + len(level.log_backoff) for level in self.levels)

    def blank(self) -> Contexts:
        return (MISSING,) * (self.order - 1)

    def start(self) -> Contexts:
        return (self._start_marker, *self.blank())[: self.order - 1]

    def read(self, ids: Sequence[int]) -> Contexts:
        contexts: Contexts = super().read(ids[-self.order :])  # anything earlier is out of reach
        return contexts

    def advance(self, states: Sequence[Contexts], tokens: Sequence[int]) -> list[Contexts]:
        """Each new context is an old one, a token shorter, followed by the new token."""
        before = np.array(states, np.int64)
        new_tokens = np.array(tokens, np.int64)
        after = np.empty_like(before)
        after[:, :1] = new_tokens[:, None]
        for k in range(1, self.order - 1):
            after[:, k] = find(self.levels[k].key, before[:, k - 1], new_tokens, self.vocabulary_size)
        after[new_tokens == END] = self.start()
        return [tuple(contexts) for contexts in after.tolist()]

    def log_probs(self, states: Sequence[Contexts]) -> Floats:
        """P(w | h) is the table's entry if h w was seen, and otherwise backoff(h) × P(w | shorter h)."""
        result = np.tile(self._unigrams, (len(states), 1))
        for log_probs, contexts in zip(result, states, strict=True):
            for k, context in enumerate(contexts):  # from the shortest up
                if context == MISSING:
                    continue
                longer = self.levels[k + 1]
                seen = followers(longer.key, context, self.vocabulary_size)
                log_probs += self.levels[k].log_backoff[context]
                log_probs[last_token_of(longer.key[seen], self.vocabulary_size)] = longer.log_prob[seen]
        return result[:, : self.vocabulary_size]

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """The rule of `log_probs`, for one token at each of many positions at once."""
        text = with_start_markers(ids, self.vocabulary_size)
        scores: Floats = np.empty(len(text))
        for start in range(0, len(text), _BLOCK):
            progress(start / len(text), "scoring")
            lead_in = min(start, self.order)
            block = text[start - lead_in : start + _BLOCK]
            log_probs = self._unigrams[block]
            for k, (contexts, rows) in enumerate(self._matches(block)):
                context_seen = contexts != MISSING
                log_probs[context_seen] += self.levels[k].log_backoff[contexts[context_seen]]
                ngram_seen = rows != MISSING
                log_probs[ngram_seen] = self.levels[k + 1].log_prob[rows[ngram_seen]]
            scores[start : start + _BLOCK] = log_probs[lead_in:]
        return np.compress(text != self._start_marker, scores)

    def unseen_share(self, ids: Ids) -> float:
        """The share of the tokens whose n-gram, as far back as its unit goes, is not in the table."""
        text = with_start_markers(ids, self.vocabulary_size)
        is_start = text == self._start_marker
        positions = np.arange(len(text))
        last_start = np.maximum.accumulate(np.where(is_start, positions, 0))
        context_length = positions - last_start
        unseen = self.levels[0].count[text] == 0
        for length, (_, rows) in enumerate(self._matches(text), 1):
            unseen |= (context_length >= length) & (rows == MISSING)
        return float(unseen[~is_start].mean())

    def evidence(self, state: Contexts, tokens: Sequence[int]) -> list[str]:
        return explaining.evidence(self, state, tokens)

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        return [explaining.chain_of_backoff(self, context, token)]

    def save(self) -> tuple[dict[str, Any], Tensors]:
        tensors: Tensors = {}
        for n, level in enumerate(self.levels, 1):
            tensors |= prefixed(f"{n}.", vars(level))
        return {"type": "ngram", "order": self.order, "uniform_weight": self.uniform_weight}, tensors

    @classmethod
    def restore(cls, stored: Stored) -> "Ngram":
        levels = [Level(**within(f"{n}.", stored.tensors)) for n in range(1, stored.header["order"] + 1)]
        if len(levels[0].log_prob) != len(stored.vocabulary.tokens) + 1:
            raise ValueError("the table is of another vocabulary")
        return cls(stored.vocabulary, levels, stored.header["uniform_weight"])

    def _matches(self, text: Ids) -> Iterator[tuple[Ids, Ids]]:
        """For each order from 2 up: at each position, the row of the context and of the n-gram."""
        rows = text
        is_start = text == self._start_marker
        for level in self.levels[1:]:
            contexts = np.concatenate([[MISSING], rows[:-1]])
            contexts[is_start] = MISSING
            rows = find(level.key, contexts, text, self.vocabulary_size)
            yield contexts, rows
