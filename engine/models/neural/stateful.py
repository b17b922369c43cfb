"""Any recurrent `nn.Module` as a language model: handed its own state back, it reads each token once."""

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.base.arrays import Floats, Ids
from engine.base.progress import Progress, silent
from engine.corpus.split.blocks import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.models.neural.module_model import ModuleModel
from engine.models.neural.tensors import id_tensor


class Carried(NamedTuple):
    #: Whatever the network returned. Nothing is known of its layout, so states cannot share a batch.
    hidden: Any
    logits: Tensor  # (V,)


class CarryingModel(ModuleModel):
    def start(self) -> Carried:
        return self.read([])

    def blank(self) -> Carried:
        return Carried(None, torch.zeros(len(self.codec.tokens)))

    def read(self, ids: Sequence[int]) -> Carried:
        inputs = np.array([END, *ids])
        if not self.codec.scheme.running:  # each item of a list starts afresh
            inputs = inputs[np.flatnonzero(inputs == END)[-1] :]
        [(logits, hidden)] = deque(self._along(inputs, None), maxlen=1)
        return Carried(hidden, logits[-1].clone())

    def advance(self, states: Sequence[Carried], tokens: Sequence[int]) -> list[Carried]:
        advanced = []
        for state, token in zip(states, tokens, strict=True):
            starts_afresh = token == END and not self.codec.scheme.running
            # It may change its state in place, and a state is shared by every branch that leaves it.
            hidden = None if starts_afresh else copy.deepcopy(state.hidden)
            [(logits, hidden)] = self._along(np.array([token]), hidden)
            advanced.append(Carried(hidden, logits[-1]))
        return advanced

    def log_probs(self, states: Sequence[Carried]) -> Floats:
        return torch.stack([state.logits for state in states]).cpu().double().log_softmax(dim=1).numpy()

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        inputs = np.concatenate([[END], ids[:-1]])
        streams = [inputs]
        if reset or not self.codec.scheme.running:
            streams = np.split(inputs, sequence_starts(ids)[1:])
        scores = np.empty(len(ids))
        start = 0
        for stream in streams:
            for logits, _ in self._along(stream, None):
                progress(start / len(ids), "scoring")
                stop = start + len(logits)
                log_probs = logits.cpu().log_softmax(dim=1).numpy()
                scores[start:stop] = log_probs[np.arange(len(logits)), ids[start:stop]]
                start = stop
        return scores

    @torch.no_grad()
    def _along(self, inputs: Ids, hidden: Any) -> Iterator[tuple[Tensor, Any]]:
        """For each window of the inputs: the logits, (time, V), and the state after it."""
        for window in torch.split(id_tensor(inputs, self._device), self._window):
            logits, hidden = self.network(window[None], hidden)
            yield logits[0], hidden
