"""What all our networks do alike as language models: predict from an output, and score a text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.base.arrays import Floats, Ids
from engine.base.progress import Progress, silent
from engine.corpus.split.blocks import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.cache import Encoder
from engine.models.explanation import Account
from engine.models.inside import Embedded
from engine.models.leave_one_out import leave_one_out
from engine.models.neural import long_texts
from engine.models.neural.network import Network
from engine.models.neural.tensors import count_weights, id_tensor
from engine.models.protocol import State

N = TypeVar("N", bound=Network)

_LOGITS_AT_ONCE, _WORDS_AT_ONCE = 2**19, 2048
# Validation reads a short text in one lane, as `eval` does, and a longer one in several.
_SHORT_TEXT = 2500
_TOKENS_PER_LANE = 400
_MOST_LANES = 16


class NetworkModel(Encoder, Embedded, Generic[N]):
    """A network has no <s>. A text's first input is the end token, read from an empty state.

    Each kind has a state of its own, whose `output` is the vector from which the next token is predicted.
    """

    codec: Vocabulary

    def __init__(self, codec: Vocabulary, network: N) -> None:
        """The network's weights must not change while this is in use."""
        self.codec = codec
        self.network = network.eval()
        self._device = network.bias.device

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    @property
    def embedding(self) -> Floats:
        return self.network.embedding.detach().numpy()

    def start(self) -> State:
        return self.read([])

    def log_probs(self, states: Sequence[State]) -> Floats:
        return self._predict(torch.stack([state.output for state in states]))

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        return self._score(ids, self._outputs(ids, reset), progress)

    def score_for_validation(self, ids: Ids, progress: Progress) -> Floats:
        if len(ids) < _SHORT_TEXT or not self.codec.scheme.running:
            return self.score(ids, progress=progress)
        lanes = min(len(ids) // _TOKENS_PER_LANE, _MOST_LANES)
        return self._score(ids, long_texts.in_lanes(self.network, _inputs_for(ids), lanes), progress)

    def vector_of(self, state: State) -> Floats:
        vector: Floats = state.output.numpy()
        return vector

    def vectors_along(self, ids: Ids, *, reset: bool) -> Iterator[Floats]:
        for block in self._outputs(ids, reset):
            yield block.numpy()

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    def gradient_norms(self, windows: Ids) -> Floats:
        network = self.network
        inputs = id_tensor(windows[:, :-1], self._device)
        targets = id_tensor(windows[:, -1], self._device)
        embedded = network.embed(inputs).detach().requires_grad_()  # (batch, time, embedding size)
        outputs, _ = network.run(embedded)
        loss = functional.cross_entropy(network.logits(outputs[:, -1]), targets, reduction="sum")
        [gradient] = torch.autograd.grad(loss, embedded)
        mean_norms = gradient.cpu().double().norm(dim=2).mean(dim=0)
        nearest_first: Floats = mean_norms.flip(0).numpy()
        return nearest_first

    def _starts_afresh(self, token: int) -> bool:
        """Each item of a list is read from an empty state, beginning with the end token before it."""
        return token == END and not self.codec.scheme.running

    def _inputs_after(self, context: Sequence[int]) -> Tensor:
        """(1, time): all that the network has read by the end of this context, since its state was empty."""
        inputs = np.array([END, *context])
        if not self.codec.scheme.running:
            last_end = np.flatnonzero(inputs == END)[-1]
            inputs = inputs[last_end:]
        return id_tensor(inputs, self._device)[None]

    @torch.inference_mode()
    def _predict(self, outputs: Tensor) -> Floats:
        """From outputs, (batch, embedding size), to log-probabilities, (batch, V)."""
        logits = torch.addmm(self.network.bias, outputs, self._embedding_by_columns)
        return logits.cpu().double().log_softmax(dim=1).numpy()

    @cached_property
    def _embedding_by_columns(self) -> Tensor:
        """(embedding size, V). For a few states, the product is twice as fast this way round."""
        return self.network.embedding.detach().T.contiguous()

    def _outputs(self, ids: Ids, reset: bool) -> Iterator[Tensor]:
        """Blocks of (tokens, embedding size), in order: the output from which each token is predicted."""
        if reset or not self.codec.scheme.running:
            return long_texts.unit_by_unit(self.network, _inputs_for(ids), sequence_starts(ids))
        return long_texts.in_one_stream(self.network, _inputs_for(ids))

    @torch.no_grad()
    def _score(self, ids: Ids, blocks: Iterator[Tensor], progress: Progress) -> Floats:
        scores = np.empty(len(ids))
        tokens_at_once = _LOGITS_AT_ONCE // min(len(self.codec.tokens), _WORDS_AT_ONCE)
        start = 0
        for block in blocks:
            for outputs in torch.split(block, tokens_at_once):
                progress(start / len(ids), "scoring")
                stop = start + len(outputs)
                targets = id_tensor(ids[start:stop], self._device)
                scores[start:stop] = self._log_probs_of(targets, outputs).cpu().numpy()
                start = stop
        return scores

    def _log_probs_of(self, targets: Tensor, outputs: Tensor) -> Tensor:
        """log P(target) = its logit − log Σ exp(logit).

        The sum goes through the vocabulary in slices, so that their logits stay in the processor's cache.
        """
        embedding, bias = self.network.embedding, self.network.bias
        log_sums = []
        for rows, biases in zip(
            torch.split(embedding, _WORDS_AT_ONCE), torch.split(bias, _WORDS_AT_ONCE), strict=True
        ):
            logits = functional.linear(outputs, rows, biases)
            largest = logits.amax(dim=1, keepdim=True)
            log_sums.append(largest[:, 0] + logits.sub_(largest).exp_().sum(dim=1).log())
        own_logits = (outputs * embedding[targets]).sum(dim=1) + bias[targets]
        return own_logits - torch.stack(log_sums).logsumexp(dim=0)


def _inputs_for(targets: Ids) -> Ids:
    """Each token is predicted from the one before, and the first from an end token."""
    return np.concatenate([[END], targets[:-1]])
