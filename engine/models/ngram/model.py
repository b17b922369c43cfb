"""Predicts from an n-gram table, whichever smoother or file filled it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats, Ids, Tensors, prefixed, within
from engine.corpus.vocabulary import END, UNKNOWN, Vocabulary
from engine.models.ngram.table import MISSING, Level, find, followers, with_start_markers
from engine.models.protocol import Explanation, LanguageModel, Reason
from engine.progress import Progress, silent

#: The table's row for the last token, the last two, and so on up to order - 1.
Rows = tuple[int, ...]

NO_UNK = -100.0  # KenLM's log10 probability for <unk> in an ARPA file that does not list it
_BLOCK = 1 << 19


class Ngram(LanguageModel):
    codec: Vocabulary

    def __init__(self, codec: Vocabulary, levels: list[Level], uniform_weight: float | None) -> None:
        """`uniform_weight` is the unigrams' back-off weight, or None if orders do not interpolate."""
        self.codec, self.levels, self.uniform_weight = codec, levels, uniform_weight
        self.order, self.size = len(levels), len(codec.tokens)

    @property
    def parameters(self) -> int:
        return sum(len(level.log_prob) + len(level.log_backoff) for level in self.levels)

    @property
    def lacks_unknown(self) -> bool:
        return math.isclose(self._unigrams[UNKNOWN], NO_UNK * math.log(10), rel_tol=1e-6)

    def blank(self) -> Rows:
        return (MISSING,) * (self.order - 1)

    def start(self) -> Rows:
        return (self.size, *self.blank())[: self.order - 1]

    def read(self, ids: Sequence[int]) -> Rows:
        rows: Rows = super().read(ids[-self.order :])  # anything earlier is out of reach
        return rows

    def advance(self, states: Sequence[Rows], tokens: Sequence[int]) -> list[Rows]:
        before, last = np.array(states, np.int64), np.array(tokens, np.int64)
        after = np.empty_like(before)
        after[:, :1] = last[:, None]
        for k in range(1, self.order - 1):
            after[:, k] = find(self.levels[k].key, before[:, k - 1], last, self.size)
        after[last == END] = self.start()
        return list(map(tuple, after.tolist()))

    def log_probs(self, states: Sequence[Rows]) -> Floats:
        # From the shortest context up: weigh down all so far, then write in what was seen.
        result = np.tile(self._unigrams, (len(states), 1))
        for log_probs, state in zip(result, states, strict=True):
            for k, row in enumerate(state):
                if row != MISSING:
                    above = self.levels[k + 1]
                    seen = followers(above.key, row, self.size)
                    log_probs += self.levels[k].log_backoff[row]
                    log_probs[above.key[seen] - row * (self.size + 1)] = above.log_prob[seen]
        return result[:, : self.size]

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        text = with_start_markers(ids, self.size)
        scores: Floats = np.empty(len(text))
        for start in range(0, len(text), _BLOCK):
            progress(start / len(text), "scoring")
            lead = min(start, self.order)
            block = text[start - lead : start + _BLOCK]
            log_probs = self._unigrams[block]
            for k, (contexts, rows) in enumerate(self._matches(block)):
                known, seen = contexts != MISSING, rows != MISSING
                log_probs[known] += self.levels[k].log_backoff[contexts[known]]
                log_probs[seen] = self.levels[k + 1].log_prob[rows[seen]]
            scores[start : start + _BLOCK] = log_probs[lead:]
        return np.compress(text != self.size, scores)

    def unseen_share(self, ids: Ids) -> float:
        """The share of the tokens whose n-gram, as far back as its unit goes, is not in the table."""
        text = with_start_markers(ids, self.size)
        unseen = self.levels[0].count[text] == 0
        places = np.arange(len(text))
        behind = places - np.maximum.accumulate(places * (text == self.size))  # tokens back to the start
        for k, (_, rows) in enumerate(self._matches(text), 1):
            unseen |= (behind >= k) & (rows == MISSING)
        return float(unseen[text != self.size].mean())

    def evidence(self, state: Rows, tokens: Sequence[int]) -> list[str]:
        found = ["never seen"] * len(tokens)
        for k, context, rows in self._chain(state, tokens):
            level = self.levels[k]
            total = int(level.count[followers(level.key, context, self.size)].sum())
            counts = level.count[rows].tolist() if len(level.count) else [None] * len(rows)
            out_of = f" of {total:,}" * bool(k)
            for index, (row, count) in enumerate(zip(rows, counts, strict=True)):
                if row != MISSING and count != 0:
                    found[index] = f"{k + 1}-gram, {count:,}{out_of}" if count else f"{k + 1}-gram"
        return found

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        """Walk down the orders. `reach` is the product of the back-off weights passed so far."""
        state = self.read(context)
        probs = [  # the token's probability from the last 0, 1, 2 … tokens alone
            math.exp(self.log_probs([(*state[:k], *self.blank()[k:])])[0, token]) for k in range(self.order)
        ]
        words = ["(start)"]  # no context reaches back past the start of its unit
        for earlier in context[-self.order :]:
            words = words[:1] if earlier == END else [*words, self.codec.tokens[earlier]]
        reasons, reach = [], 1.0
        for k, row_before, [row] in reversed(list(self._chain(state, [token]))[: len(words) + 1]):
            backoff = self._backoff(k, row_before)
            if self.uniform_weight is not None:
                own = max(probs[k] - backoff * (probs[k - 1] if k else 1 / self.size), 0)
                own *= row != MISSING
            else:
                own, backoff = (0, backoff) if row == MISSING else (probs[k], 0)
            joiner = "" if self.codec.lossless else " "
            gram = joiner.join([*words[len(words) - k :], self.codec.tokens[token]])
            seen = self._counted(k, row_before, row) + f" → {own:.1%}" * (own > 0)
            reasons.append(Reason(f"{k + 1}-gram  {gram}", seen, reach, reach * own))
            reach *= backoff
        if self.uniform_weight is not None:
            reasons.append(Reason("any token", f"1 of {self.size:,}", reach, reach / self.size))
        about = (
            "Each order adds what its counts give once smoothed, times its weight. What it keeps back "
            "for the unseen becomes the weight of the order below."
        )
        headings = ("order", "seen", "weight", "adds")
        return [Explanation("The chain of back-off", about, headings, tuple(reasons), probs[-1])]

    def save(self) -> tuple[dict[str, Any], Tensors]:
        tensors: Tensors = {}
        for k, level in enumerate(self.levels):
            tensors |= prefixed(f"{k + 1}.", {f.name: getattr(level, f.name) for f in fields(level)})
        return {"type": "ngram", "order": self.order, "uniform_weight": self.uniform_weight}, tensors

    @classmethod
    def restore(cls, codec: Vocabulary, header: dict[str, Any], tensors: Tensors) -> "Ngram":
        levels = [Level(**within(f"{k + 1}.", tensors)) for k in range(header["order"])]
        if len(levels[0].log_prob) != len(codec.tokens) + 1:
            raise ValueError("the table is of another vocabulary")
        return cls(codec, levels, header["uniform_weight"])

    @cached_property
    def _unigrams(self) -> Floats:
        return self.levels[0].log_prob.astype(np.float64)

    def _matches(self, text: Ids) -> Iterator[tuple[Ids, Ids]]:
        """For each order from 2 up: at each position, the row of the context and of the n-gram."""
        rows, starts = text, text == self.size
        for level in self.levels[1:]:
            contexts = np.concatenate([[MISSING], rows[:-1]])
            contexts[starts] = MISSING
            rows = find(level.key, contexts, text, self.size)
            yield contexts, rows

    def _chain(self, state: Rows, tokens: Sequence[int]) -> Iterator[tuple[int, int, list[int]]]:
        """For each level: its number, the context's row, and the row of each token after it."""
        for k, context in enumerate((0, *state)):
            rows = find(self.levels[k].key, np.full(len(tokens), context), np.array(tokens), self.size)
            yield k, context, rows.tolist()

    def _backoff(self, k: int, context: int) -> float:
        if k == 0:
            return self.uniform_weight or 0.0
        return 1.0 if context == MISSING else math.exp(self.levels[k - 1].log_backoff[context])

    def _counted(self, k: int, context: int, row: int) -> str:
        level = self.levels[k]
        if not len(level.count):
            return "not listed" if row == MISSING else "listed"
        if context == MISSING:
            return "context never seen"
        total = level.count[followers(level.key, context, self.size)].sum()
        return f"{0 if row == MISSING else level.count[row]:,} of {total:,}"
