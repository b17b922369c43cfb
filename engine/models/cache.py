"""A cache of recent tokens: what was said lately is likely to be said again.

    P(w) ∝ Σ over the last `window` tokens x(i) of [x(i) = w] · exp(sharpness · h · h(i))

h is a recurrent model's output scaled to length 1, and h(i) the one from which x(i) was predicted
(Grave, Joulin and Usunier's neural cache). With no recurrent model h is empty, and every recent
token counts the same. An empty cache is uniform.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ids, Tensors, log
from engine.corpus.vocabulary import END, Vocabulary
from engine.models.protocol import LanguageModel, State
from engine.progress import Progress, silent

if TYPE_CHECKING:
    from engine.models.recurrent import Recurrent

NEURAL_WINDOW, PLAIN_WINDOW = 1000, 500
SHARPNESSES = (3.0, 5.0, 7.0, 9.0, 11.0, 14.0, 20.0)  # those tried on the validation text
_PAGE, _ROWS = 64, 256


class Page(NamedTuple):
    tokens: Ids
    keys: Floats  # (tokens, width)


class Recent(NamedTuple):
    """Full pages are shared between states, so a step copies one page at most."""

    inner: State
    pages: tuple[Page, ...]


class Cache(LanguageModel):
    codec: Vocabulary

    def __init__(
        self, codec: Vocabulary, encoder: "Recurrent | None", window: int, sharpness: float = 0.0
    ) -> None:
        self.codec, self.encoder, self.window, self.sharpness = codec, encoder, window, sharpness

    @property
    def parameters(self) -> int:
        return 1

    def start(self) -> Recent:
        return Recent(self.encoder.start() if self.encoder else None, ())

    def blank(self) -> Recent:
        return Recent(self.encoder.blank() if self.encoder else None, ())

    def read(self, ids: Sequence[int]) -> Recent:
        tokens = np.array(ids, np.int64)
        if not self.codec.scheme.running and END in ids:
            tokens = tokens[np.flatnonzero(tokens == END)[-1] + 1 :]
        if not len(tokens):
            return self.start()
        keys = np.concatenate(list(self._keys(tokens, reset=False)))[-self.window :].copy()
        tokens = tokens[-self.window :]
        pages = (Page(tokens[i : i + _PAGE], keys[i : i + _PAGE]) for i in range(0, len(keys), _PAGE))
        return Recent(self.encoder.read(ids) if self.encoder else None, tuple(pages))

    def advance(self, states: Sequence[Recent], tokens: Sequence[int]) -> list[Recent]:
        inner = [state.inner for state in states]
        moved = self.encoder.advance(inner, tokens) if self.encoder else inner
        return [
            Recent(after, self._append(state.pages, token, key))
            for state, after, token, key in zip(states, moved, tokens, self._queries(states), strict=True)
        ]

    def log_probs(self, states: Sequence[Recent]) -> Floats:
        mass = np.ones((len(states), len(self.codec.tokens)))
        for row, state, query in zip(mass, states, self._queries(states), strict=True):
            if state.pages:
                tokens = np.concatenate([page.tokens for page in state.pages])[-self.window :]
                likeness = np.concatenate([page.keys @ query for page in state.pages])[-self.window :]
                row[:] = np.bincount(tokens, np.exp(self.sharpness * likeness), len(row))
        return log(mass / mass.sum(axis=1, keepdims=True))

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        scores: Floats = self.score_each(ids, [self.sharpness], reset=reset, progress=progress)[0]
        return scores

    def score_each(
        self, ids: Ids, sharpnesses: Sequence[float], *, reset: bool = False, progress: Progress = silent
    ) -> Floats:
        """(sharpnesses, tokens): the scores at each sharpness, from one reading of the text."""
        probs = np.full((len(sharpnesses), len(ids)), 1 / len(self.codec.tokens))
        earliest = np.maximum(np.arange(len(ids)) - self.window, 0)  # the oldest token in reach
        if reset or not self.codec.scheme.running:
            after_ends = np.flatnonzero(ids[:-1] == END) + 1
            earliest[after_ends] = after_ends
            earliest = np.maximum.accumulate(earliest)
        start, keys = 0, None
        for queries in self._keys(ids, reset):
            progress(start / len(ids), "scoring the cache")
            stop, oldest = start + len(queries), earliest[start]
            keys = queries if keys is None else np.concatenate([keys, queries])[oldest - stop :]
            there = np.arange(oldest, stop)
            in_reach = (there >= earliest[start:stop, None]) & (there < np.arange(start, stop)[:, None])
            same = np.nonzero(in_reach & (ids[oldest:stop] == ids[start:stop, None]))
            likeness = queries @ keys.T
            for row, sharpness in zip(probs, sharpnesses, strict=True):
                weights = np.exp(likeness * np.float32(sharpness))
                weights *= in_reach
                total = weights.sum(axis=1)
                hits = np.bincount(same[0], weights[same], len(queries))
                np.divide(hits, total, out=row[start:stop], where=total > 0)
            start = stop
        return log(probs)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": "cache", "window": self.window, "sharpness": self.sharpness}, {}

    def _append(self, pages: tuple[Page, ...], token: int, key: Floats) -> tuple[Page, ...]:
        if token == END and not self.codec.scheme.running:
            return ()
        if pages and len(pages[-1].tokens) < _PAGE:
            tokens, keys = pages[-1]
            return *pages[:-1], Page(np.append(tokens, token), np.concatenate([keys, key[None]]))
        return *pages[-(self.window // _PAGE + 1) :], Page(np.array([token]), key[None].copy())

    def _queries(self, states: Sequence[Recent]) -> Floats:
        if not self.encoder:
            return np.empty((len(states), 0), np.float32)
        return _unit_length(np.stack([state.inner.output.numpy() for state in states]))

    def _keys(self, ids: Ids, reset: bool) -> Iterator[Floats]:
        blocks: Iterator[Floats] = iter([np.empty((len(ids), 0), np.float32)])
        if self.encoder:
            blocks = (_unit_length(block.numpy()) for block in self.encoder.outputs(ids, reset=reset))
        for block in blocks:
            yield from (block[start : start + _ROWS] for start in range(0, len(block), _ROWS))


def _unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return scaled
