"""The training text in batches. A batch follows from its step alone, so the step is the position."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Ids, Mask
from engine.corpus.split import unit_starts
from engine.corpus.vocabulary import END

PAD = -1  # a target that is not scored
_STREAM_TOKENS = 500  # the shortest stretch that is worth a stream of its own
_RESET_CHANCE = 0.25
_JITTER = 0.05  # how far a unit's length is blurred before sorting, so that batches vary


class Batch(NamedTuple):
    inputs: Ids  # (time, rows)
    targets: Ids
    #: Which rows go on from the hidden state that their group's last batch left.
    carried: Mask
    group: int = 0


class Streams:
    """Running text, as many parallel streams.

    Groups of streams take turns, so that successive steps see different parts of the text.
    """

    def __init__(self, ids: Ids, rows: int, window: int) -> None:
        self._ids, self._window = ids, window
        self.groups = min(max(len(ids) // (rows * _STREAM_TOKENS), 1), 32)
        self._starts = np.arange(self.groups * rows) * len(ids) // (self.groups * rows)
        self.steps_per_epoch = len(ids) / (rows * window)

    def get(self, step: int, rng: np.random.Generator) -> Batch:
        turn, group = divmod(step, self.groups)
        places = self._starts[group :: self.groups] + turn * self._window + np.arange(self._window)[:, None]
        places %= len(self._ids)
        inputs = np.where(places > 0, self._ids[places - 1], END)
        # Some rows start a unit from nothing, so that the start state is one the model has met.
        fresh = (inputs[0] == END) & (rng.random(len(places[0])) < _RESET_CHANCE)
        return Batch(inputs, self._ids[places], ~fresh & (places[0] > 0), group)


class Shuffled:
    """The units of a list, each from the start state, batched with others of about their length."""

    groups = 1

    def __init__(self, ids: Ids, rows: int, window: int, seed: int) -> None:
        self._ids, self._seed = ids, seed
        self._starts = unit_starts(ids)
        # A rare giant is cut into pieces, so that no batch is huge or empty.
        giants = np.flatnonzero(np.diff(self._starts, append=len(ids)) > rows * window)
        edges = np.append(self._starts, len(ids))
        cuts = [np.arange(edges[g], edges[g + 1], rows * window) for g in giants]
        self._starts = np.unique(np.concatenate([self._starts, *cuts]))
        self._lengths = np.diff(self._starts, append=len(ids))
        self.steps_per_epoch = max(len(ids) // (rows * window), 1)
        self._epoch, self._batches = -1, list[Ids]()

    def get(self, step: int, rng: np.random.Generator) -> Batch:
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffle(epoch)
        units = self._batches[index]
        time = np.arange(self._lengths[units].max())[:, None]
        places = (self._starts[units] + time).clip(max=len(self._ids) - 1)
        inputs = np.where(places > 0, self._ids[places - 1], END)
        targets = np.where(time < self._lengths[units], self._ids[places], PAD)
        return Batch(inputs, targets, np.zeros(len(units), bool))

    def _shuffle(self, epoch: int) -> list[Ids]:
        """Batches of about equal numbers of tokens, so that short units do not weigh more."""
        rng = np.random.default_rng([self._seed, epoch, 1])
        order = np.argsort(self._lengths * rng.lognormal(0, _JITTER, len(self._lengths)), kind="stable")
        cuts = np.arange(1, self.steps_per_epoch) * len(self._ids) // self.steps_per_epoch
        batches = np.split(order, np.searchsorted(np.cumsum(self._lengths[order]), cuts, side="right"))
        return [batches[index] for index in rng.permutation(len(batches))]
