"""The training text in batches. A batch follows from its step number alone, so a run can be resumed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.base.formatting import clamp
from engine.corpus.corpus import Corpus
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END

PAD = -1  # a target that is not scored, as in `book/train.py`, which cannot be imported without torch

_SHORTEST_STREAM = 500  # tokens; a shorter stretch is not worth a stream of its own
_MOST_GROUPS = 32
_RESET_PROBABILITY = 0.25  # that a stream which is at a sequence's start begins it from an empty state
_JITTER = 0.05  # how far a sequence's length is blurred before sorting, so that batches vary


class Batch(NamedTuple):
    inputs: Ids  # (batch, time)
    #: The token after each input.
    targets: Ids
    #: Which of its rows continue from where the last batch of the same group left off.
    continues: Mask
    group: int = 0

    @property
    def tokens(self) -> int:
        return int(np.count_nonzero(self.targets != PAD))


class Streams:
    """Running text, as many parallel streams.

    Groups of streams take turns, so that successive steps see different parts of the text.
    """

    def __init__(self, ids: Ids, batch_size: int, length: int) -> None:
        self._ids, self._length = ids, length
        self.groups = stream_groups(len(ids), batch_size)
        streams = self.groups * batch_size
        self._starts = np.arange(streams) * len(ids) // streams
        self.steps_per_epoch = len(ids) / (batch_size * length)

    def get(self, step: int, rng: np.random.Generator) -> Batch:
        turn, group = divmod(step, self.groups)
        starts = self._starts[group :: self.groups] + turn * self._length
        positions = (starts[:, None] + np.arange(self._length)) % len(self._ids)
        inputs = _tokens_before(self._ids, positions)

        # Some streams start a sequence from an empty state, so that the start state is one the model has met.
        at_sequence_start = inputs[:, 0] == END
        reset = at_sequence_start & (rng.random(len(starts)) < _RESET_PROBABILITY)
        at_text_start = positions[:, 0] == 0
        return Batch(inputs, self._ids[positions], ~(reset | at_text_start), group)


class Shuffled:
    """The sequences of a list, each from the start state, batched with others of about their length."""

    def __init__(self, ids: Ids, batch_size: int, length: int, seed: int) -> None:
        self._ids, self._seed = ids, seed
        batch_tokens = batch_size * length
        # A rare giant is cut up, so that no batch is huge or empty.
        edges = np.append(sequence_starts(ids), len(ids))
        giants = np.flatnonzero(np.diff(edges) > batch_tokens)
        cuts = [np.arange(edges[giant], edges[giant + 1], batch_tokens) for giant in giants]
        self._starts = np.unique(np.concatenate([edges[:-1], *cuts]))
        self._lengths = np.diff(self._starts, append=len(ids))
        self.steps_per_epoch = max(len(ids) // batch_tokens, 1)
        self._epoch: int | None = None
        self._batches: list[Ids] = []

    def get(self, step: int, rng: np.random.Generator) -> Batch:
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._epoch = epoch
            self._batches = self._shuffle(epoch)
        sequences = self._batches[index]
        lengths = self._lengths[sequences, None]
        time = np.arange(lengths.max())
        positions = (self._starts[sequences, None] + time).clip(max=len(self._ids) - 1)
        targets = np.where(time < lengths, self._ids[positions], PAD)
        return Batch(_tokens_before(self._ids, positions), targets, continues=np.zeros(len(sequences), bool))

    def _shuffle(self, epoch: int) -> list[Ids]:
        """Batches of about equal numbers of tokens, so that short sequences do not weigh more."""
        rng = np.random.default_rng([self._seed, epoch, 1])  # the 1 sets it apart from a step's generator
        blurred_lengths = self._lengths * rng.lognormal(0, _JITTER, len(self._lengths))
        shortest_first = np.argsort(blurred_lengths, kind="stable")
        tokens_so_far = np.cumsum(self._lengths[shortest_first])
        equal_shares = np.arange(1, self.steps_per_epoch) * len(self._ids) // self.steps_per_epoch
        batches = np.split(shortest_first, np.searchsorted(tokens_so_far, equal_shares, side="right"))
        return [batches[index] for index in rng.permutation(len(batches))]


def batches_of(corpus: Corpus, batch_size: int, length: int, seed: int) -> Streams | Shuffled:
    if corpus.vocabulary.scheme.is_running_text:
        return Streams(corpus.train, batch_size, length)
    return Shuffled(corpus.train, batch_size, length, seed)


def with_less_training_text(corpus: Corpus, tokens: int) -> Corpus:
    """Only about so many tokens, in whole sequences. The vocabulary and the other sets stay as they are.

    A running text keeps its beginning. A list may be sorted, so its items are taken from all through it.
    """
    ids = corpus.parts["train"]
    if corpus.vocabulary.scheme.is_running_text or END not in ids[:tokens]:
        return replace(corpus, parts=corpus.parts | {"train": ids[:tokens]})
    item_of = np.cumsum(_tokens_before(ids, np.arange(len(ids))) == END) - 1
    share = tokens / len(ids)
    is_taken = item_of * share % 1 < share
    return replace(corpus, parts=corpus.parts | {"train": ids[is_taken]})


def in_windows(batch: Batch, window: int) -> Batch:
    """For a network that can take no more at once: each longer row is cut into several."""
    _, time = batch.inputs.shape
    if time <= window:
        return batch
    padding = ((0, 0), (0, -time % window))
    inputs = np.pad(batch.inputs, padding, constant_values=END)
    targets = np.pad(batch.targets, padding, constant_values=PAD)
    cuts = range(window, time, window)
    inputs, targets = np.vstack(np.hsplit(inputs, cuts)), np.vstack(np.hsplit(targets, cuts))
    is_scored = targets[:, 0] != PAD
    return Batch(inputs[is_scored], targets[is_scored], continues=np.zeros(is_scored.sum(), bool))


def stream_groups(text_tokens: int, batch_size: int) -> int:
    fitting = text_tokens // (batch_size * _SHORTEST_STREAM)
    return clamp(fitting, 1, _MOST_GROUPS)


def _tokens_before(ids: Ids, positions: Ids) -> Ids:
    """A text begins as if a sequence had just ended."""
    return np.where(positions > 0, ids[positions - 1], END)
