"""Any `nn.Module` as a language model.

The module is made from the size of the vocabulary. Its `forward` takes ids of shape (batch, time), and
returns logits of shape (batch, time, V) and a state, which may be None.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from engine.arrays import Floats, Ids, Tensors
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Explanation
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import count_weights, id_tensor, load_weights, to_arrays
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.progress import Progress, silent

MakeNetwork = Callable[[int], nn.Module]
#: The tokens in view.
Context = tuple[int, ...]


class WindowedModel(LanguageModel):
    """It shows the network no more tokens than it was trained on. A full window drops its older half."""

    codec: Vocabulary
    rereads_context = True

    def __init__(self, kind: str, codec: Vocabulary, network: nn.Module, window: int) -> None:
        self.codec = codec
        self.network = network.eval()
        self._kind, self._window = kind, window
        self._device = next(network.parameters()).device

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    def start(self) -> Context:
        return (END,)

    def blank(self) -> Context:
        return ()

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [self._extended(context, token) for context, token in zip(states, tokens, strict=True)]

    def log_probs(self, states: Sequence[Context]) -> Floats:
        return np.stack([self._log_probs_along(context, last=1)[0] for context in states])

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """While the context only grows, one pass over it scores all the tokens on the way."""
        scores = np.empty(len(ids))
        context, unscored_from = self.start(), 0
        for stop, token in enumerate(ids.tolist(), 1):
            next_context = self.start() if reset and token == END else self._extended(context, token)
            if len(next_context) <= len(context) or stop == len(ids):
                progress(unscored_from / len(ids), "scoring")
                targets = ids[unscored_from:stop]
                log_probs = self._log_probs_along(context, last=len(targets))
                scores[unscored_from:stop] = log_probs[np.arange(len(targets)), targets]
                unscored_from = stop
            context = next_context
        return scores

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        return leave_one_out(self, context, token)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": self._kind, "window": self._window}, to_arrays(self.network.state_dict())

    @classmethod
    def restore(
        cls, stored: Stored, make_network: MakeNetwork, device: torch.device | str = "cpu"
    ) -> "WindowedModel":
        with seeded(0):
            network = make_network(len(stored.vocabulary.tokens))
        load_weights(network, stored.tensors)
        return cls(stored.header["type"], stored.vocabulary, network.to(device), stored.header["window"])

    def _extended(self, context: Context, token: int) -> Context:
        if token == END and not self.codec.scheme.running:  # each item of a list starts afresh
            return self.start()
        if len(context) == self._window:
            older_half = (self._window + 1) // 2
            context = context[older_half:]
        return (*context, token)

    @torch.no_grad()
    def _log_probs_along(self, context: Context, last: int) -> Floats:
        """(last, V): the predictions after each of the context's last few tokens."""
        logits, _ = self.network(id_tensor(context, self._device)[None])
        log_probs: Floats = logits[0, -last:].cpu().double().log_softmax(dim=1).numpy()
        return log_probs
