"""Any `nn.Module` as a language model, with no use of its state: it reads the last few tokens afresh."""

from collections.abc import Sequence

import numpy as np
import torch

from engine.base.arrays import Floats, Ids
from engine.base.progress import Progress, silent
from engine.corpus.tokenisers.base import END
from engine.models.neural.module_model import ModuleModel
from engine.models.neural.tensors import id_tensor

#: The tokens in view.
Context = tuple[int, ...]

_BATCH_SIZE = 16


class WindowedModel(ModuleModel):
    """It shows the network no more tokens than it was trained on. A full window drops its older half."""

    rereads_context = True

    def start(self) -> Context:
        return (END,)

    def blank(self) -> Context:
        return ()

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [self._extended(context, token) for context, token in zip(states, tokens, strict=True)]

    def log_probs(self, states: Sequence[Context]) -> Floats:
        log_probs = np.empty((len(states), len(self.codec.tokens)))
        for length in set(map(len, states)):  # only contexts of one length make a batch
            rows = [row for row, context in enumerate(states) if len(context) == length]
            for start in range(0, len(rows), _BATCH_SIZE):
                batch = rows[start : start + _BATCH_SIZE]
                log_probs[batch] = self._log_probs_along([states[row] for row in batch], last=1)[:, 0]
        return log_probs

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """While the context only grows, one pass over it scores all the tokens on the way."""
        scores = np.empty(len(ids))
        context, unscored_from = self.start(), 0
        for stop, token in enumerate(ids.tolist(), 1):
            next_context = self.start() if reset and token == END else self._extended(context, token)
            if len(next_context) <= len(context) or stop == len(ids):
                progress(unscored_from / len(ids), "scoring")
                targets = ids[unscored_from:stop]
                [log_probs] = self._log_probs_along([context], last=len(targets))
                scores[unscored_from:stop] = log_probs[np.arange(len(targets)), targets]
                unscored_from = stop
            context = next_context
        return scores

    def _extended(self, context: Context, token: int) -> Context:
        if token == END and not self.codec.scheme.running:  # each item of a list starts afresh
            return self.start()
        if len(context) == self._window:
            older_half = (self._window + 1) // 2
            context = context[older_half:]
        return (*context, token)

    @torch.no_grad()
    def _log_probs_along(self, contexts: Sequence[Context], last: int) -> Floats:
        """(contexts, last, V): the predictions after each of their last few tokens."""
        logits, _ = self.network(id_tensor(np.array(contexts), self._device))
        log_probs: Floats = logits[:, -last:].cpu().double().log_softmax(dim=2).numpy()
        return log_probs
