"""Predicts from an n-gram table, whichever smoother or file filled it.

P(w | h) = the table's entry for h w, if it has one
         = backoff(h) × P(w | h without its first token), if not
"""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, prefixed, within
from engine.base.progress import Progress, silent
from engine.base.records import checked
from engine.corpus.tokenisers.base import END, UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Account
from engine.models.ngram import explaining, scoring
from engine.models.ngram.deriving import Derivations
from engine.models.ngram.lookup import find, followers
from engine.models.ngram.smoothing import SMOOTHERS, Smoothing
from engine.models.ngram.table import MISSING, Level, last_token_of
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored

#: The model's state: the table's row for the last token, for the last two, and so on up to order − 1.
Contexts = tuple[int, ...]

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
        self.codec, self.levels, self.uniform_weight = codec, levels, uniform_weight
        self.smoothing = smoothing
        self.order = len(levels)
        self.vocabulary_size = len(codec.tokens)
        self._unigrams: Floats = levels[0].log_prob.astype(np.float64)
        self.lacks_unknown = math.isclose(self._unigrams[UNKNOWN], NO_UNK * math.log(10), rel_tol=1e-6)

    def start(self) -> Contexts:
        """The last token is <s>, and there is nothing before it."""
        start_marker = self.vocabulary_size
        return tuple(start_marker if length == 1 else MISSING for length in range(1, self.order))

    def advance(self, states: Sequence[Contexts], tokens: Sequence[int]) -> list[Contexts]:
        """Each new context is an old one that is a token shorter, followed by the new token."""
        before = np.array(states, np.int64)  # (states, order − 1)
        new_tokens = np.array(tokens, np.int64)
        after = np.empty_like(before)
        after[:, :1] = new_tokens[:, None]  # a unigram's row is its id
        for k in range(1, self.order - 1):
            # `find` is a binary search for the key of a context and a token. It gives a row, or MISSING
            # if there is none, as when the context itself is MISSING.
            after[:, k] = find(self.levels[k].key, before[:, k - 1], new_tokens, self.vocabulary_size)
        after[new_tokens == END] = self.start()  # no n-gram reaches across the end of a unit
        return [tuple(contexts) for contexts in after.tolist()]

    def log_probs(self, states: Sequence[Contexts]) -> Floats:
        return np.stack([self._predict(contexts) for contexts in states])

    def _predict(self, contexts: Contexts) -> Floats:
        """The equation at the top, for every w at once, from the shortest context up. Logs add."""
        log_probs = self._unigrams.copy()
        for k, context in enumerate(contexts):  # it has k + 1 tokens, and is a row of levels[k]
            if context == MISSING:  # never seen, so the shorter context's prediction stands
                continue
            log_probs += self.levels[k].log_backoff[context]  # first, as if no token had followed it
            longer = self.levels[k + 1]
            # Then put in the entries of the tokens that did, which are one slice of the next level.
            rows = followers(longer.key, context, self.vocabulary_size)
            tokens = last_token_of(longer.key[rows], self.vocabulary_size)
            log_probs[tokens] = longer.log_prob[rows]
        return log_probs[: self.vocabulary_size]  # without <s>

    # The rest is short cuts, storing and explaining. A first reading can end here.

    def read(self, ids: Sequence[int]) -> Contexts:
        contexts: Contexts = super().read(ids[-self.order :])  # anything earlier is out of reach
        return contexts

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        return scoring.score(self.levels, ids, self.vocabulary_size, progress)

    def blank(self) -> Contexts:
        return (MISSING,) * (self.order - 1)

    def evidence(self, state: Contexts, tokens: Sequence[int]) -> list[str]:
        return explaining.evidence(self, state, tokens)

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return [explaining.chain_of_backoff(self, context, token), self._derivations.of(context, token)]

    @cached_property
    def _derivations(self) -> Derivations:
        return Derivations(self)

    @property
    def parameters(self) -> int:
        return sum(len(level.log_prob) + len(level.log_backoff) for level in self.levels)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        tensors: Tensors = {}
        for n, level in enumerate(self.levels, 1):
            tensors |= prefixed(f"{n}.", vars(level))
        header = {"type": "ngram", "order": self.order, "uniform_weight": self.uniform_weight}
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
