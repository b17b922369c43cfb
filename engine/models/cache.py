"""A cache of recent tokens: what was said lately is likely to be said again.

    P(w) ∝ Σ over the last `window` tokens x(i) of [x(i) = w] · exp(sharpness · h · h(i))

The query h is a network's output scaled to length 1, and the key h(i) is the one from which x(i) was
predicted (Grave, Joulin and Usunier's neural cache). With no network h is empty, and every recent
token counts the same. An empty cache is uniform.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, log
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.protocol import LanguageModel, State

_CHUNK = 64  # tokens
_QUERIES_AT_ONCE = 256


class Encoder(LanguageModel):
    """A model that predicts each token from a vector, by which a cache can recognise similar contexts."""

    @abstractmethod
    def vector_of(self, state: State) -> Floats: ...

    @abstractmethod
    def vectors_along(self, ids: Ids, *, reset: bool) -> Iterator[Floats]:
        """The vector from which each token is predicted, in blocks of (tokens, size)."""


class Chunk(NamedTuple):
    tokens: Ids
    keys: Floats  # (tokens, size)


class CacheState(NamedTuple):
    """Full chunks are shared between states, so a step copies one chunk at most."""

    encoder_state: State
    chunks: tuple[Chunk, ...]


class Cache(LanguageModel):
    STORED_AS = "cache"
    codec: Vocabulary

    def __init__(
        self, codec: Vocabulary, encoder: Encoder | None, window: int, sharpness: float = 0.0
    ) -> None:
        self.codec, self.encoder, self.window, self.sharpness = codec, encoder, window, sharpness

    @property
    def parameters(self) -> int:
        return 1

    def start(self) -> CacheState:
        return CacheState(self.encoder.start() if self.encoder else None, chunks=())

    def blank(self) -> CacheState:
        return CacheState(self.encoder.blank() if self.encoder else None, chunks=())

    def read(self, ids: Sequence[int]) -> CacheState:
        tokens = np.array(ids, np.int64)
        if not self.codec.scheme.is_running_text and END in ids:  # each item of a list starts afresh
            last_end = np.flatnonzero(tokens == END)[-1]
            tokens = tokens[last_end + 1 :]
        if len(tokens) == 0:
            return self.start()
        every_key = np.concatenate(list(self._keys(tokens, reset=False)))
        keys = every_key[-self.window :].copy()
        tokens = tokens[-self.window :]
        starts = range(0, len(tokens), _CHUNK)
        chunks = tuple(
            Chunk(tokens[start : start + _CHUNK], keys[start : start + _CHUNK]) for start in starts
        )
        return CacheState(self.encoder.read(ids) if self.encoder else None, chunks)

    def advance(self, states: Sequence[CacheState], tokens: Sequence[int]) -> list[CacheState]:
        encoder_states = [state.encoder_state for state in states]
        if self.encoder:
            encoder_states = self.encoder.advance(encoder_states, tokens)
        keys = self._queries(states)  # the query for a token becomes its key
        return [
            CacheState(encoder_state, self._appended(state.chunks, token, key))
            for state, encoder_state, token, key in zip(states, encoder_states, tokens, keys, strict=True)
        ]

    def log_probs(self, states: Sequence[CacheState]) -> Floats:
        vocabulary_size = len(self.codec.tokens)
        mass = np.ones((len(states), vocabulary_size))
        for index, (state, query) in enumerate(zip(states, self._queries(states), strict=True)):
            if state.chunks:
                tokens = np.concatenate([chunk.tokens for chunk in state.chunks])[-self.window :]
                similarities = np.concatenate([chunk.keys @ query for chunk in state.chunks])[-self.window :]
                weights = np.exp(self.sharpness * similarities)
                mass[index] = np.bincount(tokens, weights, minlength=vocabulary_size)
        return log(mass / mass.sum(axis=1, keepdims=True))

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        scores: Floats = self.score_each(ids, [self.sharpness], reset=reset, progress=progress)[0]
        return scores

    def score_each(
        self, ids: Ids, sharpnesses: Sequence[float], *, reset: bool = False, progress: Progress = silent
    ) -> Floats:
        """(sharpnesses, tokens): the scores at each sharpness, from one reading of the text."""
        probs = np.full((len(sharpnesses), len(ids)), 1 / len(self.codec.tokens))
        oldest_in_reach = self._oldest_in_reach(ids, reset)
        start, keys = 0, None
        for queries in self._keys(ids, reset):
            progress(start / len(ids), _("scoring the cache"))
            stop = start + len(queries)
            oldest = oldest_in_reach[start]
            keys = queries if keys is None else np.concatenate([keys, queries])
            keys = keys[oldest - stop :]

            # Each table has a row for a query, and a column for a key.
            query_positions = np.arange(start, stop)[:, None]
            key_positions = np.arange(oldest, stop)
            in_reach = (key_positions >= oldest_in_reach[query_positions]) & (key_positions < query_positions)
            hit_rows, hit_columns = np.nonzero(in_reach & (ids[key_positions] == ids[query_positions]))
            out_of_reach = ~in_reach
            similarities = queries @ keys.T
            for own_probs, sharpness in zip(probs, sharpnesses, strict=True):
                weights = np.exp(similarities * np.float32(sharpness))
                weights[out_of_reach] = 0
                total = weights.sum(axis=1)
                on_target = np.bincount(hit_rows, weights[hit_rows, hit_columns], minlength=len(queries))
                np.divide(on_target, total, out=own_probs[start:stop], where=total > 0)
            start = stop
        return log(probs)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": self.STORED_AS, "window": self.window, "sharpness": self.sharpness}, {}

    def _oldest_in_reach(self, ids: Ids, reset: bool) -> Ids:
        """For each position, the oldest one that is still in the cache."""
        oldest = np.maximum(np.arange(len(ids)) - self.window, 0)
        if reset or not self.codec.scheme.is_running_text:
            starts = sequence_starts(ids)[1:]
            oldest[starts] = starts
            oldest = np.maximum.accumulate(oldest)
        return oldest

    def _appended(self, chunks: tuple[Chunk, ...], token: int, key: Floats) -> tuple[Chunk, ...]:
        if token == END and not self.codec.scheme.is_running_text:
            return ()
        if chunks and len(chunks[-1].tokens) < _CHUNK:
            *full, last = chunks
            return *full, Chunk(np.append(last.tokens, token), np.concatenate([last.keys, key[None]]))
        still_in_reach = chunks[-(self.window // _CHUNK + 1) :]
        return *still_in_reach, Chunk(np.array([token]), key[None].copy())

    def _queries(self, states: Sequence[CacheState]) -> Floats:
        if not self.encoder:
            return np.empty((len(states), 0), np.float32)
        return _normalised(np.stack([self.encoder.vector_of(state.encoder_state) for state in states]))

    def _keys(self, ids: Ids, reset: bool) -> Iterator[Floats]:
        """Each token's key, a few at a time."""
        if self.encoder:
            blocks: Iterable[Floats] = map(_normalised, self.encoder.vectors_along(ids, reset=reset))
        else:
            blocks = [np.empty((len(ids), 0), np.float32)]
        for block in blocks:
            for start in range(0, len(block), _QUERIES_AT_ONCE):
                yield block[start : start + _QUERIES_AT_ONCE]


def _normalised(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Floats = vectors / lengths.clip(min=1e-12)
    return scaled
