"""A model in a vocabulary that is wider than its own, so that it can be mixed with a model of another text.

It reads a word that it lacks as a prompt would be read: as a lookalike, or else as <unk>. Its probability for
<unk> is shared evenly between the words that it lacks and <unk> itself, so all of them still add up to 1.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.progress import Progress, silent
from engine.corpus.tokenisers.base import UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Account
from engine.models.protocol import LanguageModel, State


class Widened(LanguageModel):
    codec: Vocabulary

    def __init__(self, model: LanguageModel, codec: Vocabulary) -> None:
        assert isinstance(model.codec, Vocabulary)
        self.model, self.codec, self._own_vocabulary = model, codec, model.codec
        self.rereads_context = model.rereads_context
        #: For each token of the wider vocabulary: the model's own id for it, and what it reads it as.
        self._own_id = model.codec.ids_of(codec.tokens)
        self._read_as = model.codec.nearest_ids(codec.tokens)
        shares_unknown = self._own_id == UNKNOWN
        self._log_share = np.where(shares_unknown, -math.log(np.count_nonzero(shares_unknown)), 0)

    @property
    def parameters(self) -> int:
        return self.model.parameters

    def start(self) -> State:
        return self.model.start()

    def blank(self) -> State:
        return self.model.blank()

    def read(self, ids: Sequence[int]) -> State:
        return self.model.read(self._as_read(ids))

    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        return self.model.advance(states, self._as_read(tokens))

    def log_probs(self, states: Sequence[State]) -> Floats:
        log_probs: Floats = self.model.log_probs(states)[:, self._own_id] + self._log_share
        return log_probs

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        own_ids = self._own_id[ids]
        if (own_ids != self._read_as[ids]).any():  # a token is predicted as one thing, and read as another
            return super().score(ids, reset=reset, progress=progress)
        scores: Floats = self.model.score(own_ids, reset=reset, progress=progress) + self._log_share[ids]
        return scores

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        """Of a token that it lacks, it has nothing to say."""
        if self._own_id[token] == UNKNOWN:
            return []
        return self.model.explain(self._as_read(context), int(self._own_id[token]))

    def save(self) -> tuple[dict[str, Any], Tensors]:
        header, tensors = self.model.save()
        return header | {"vocabulary": self._own_vocabulary.to_json()}, tensors

    def _as_read(self, ids: Sequence[int]) -> list[int]:
        own_ids: list[int] = self._read_as[list(ids)].tolist()
        return own_ids
