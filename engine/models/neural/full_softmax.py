"""The fast twin of `log_softmax(logits)[target]`, for scoring a text. It is most of the work of `eval`.

    log P(target) = its logit − log Σ exp(logit)

The sum goes through the vocabulary in slices, so that their logits stay in the CPU's cache. It is all in
float32, so a token's score is the same as its probability among the candidates.
"""

from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from engine.book.network import Network
from engine.machine import devices

_LOGITS_AT_ONCE, _WORDS_AT_ONCE = 2**19, 2048
_FEWEST_FOR_ONEDNN = 64  # tokens; it prepares a kernel for each new shape
_SAFE_SUMS = 1e-20, 1e30  # within these, nothing has overflowed, and nothing that matters has rounded to 0


class FullSoftmax:
    def __init__(self, network: Network) -> None:
        self._embedding, self._bias = network.embedding.detach(), network.bias.detach()
        starts = range(0, len(self._bias), _WORDS_AT_ONCE)
        slices = [slice(start, start + _WORDS_AT_ONCE) for start in starts]
        self._slices = [(self._embedding[words], self._bias[words]) for words in slices]
        self.tokens_at_once = _LOGITS_AT_ONCE // min(len(self._bias), _WORDS_AT_ONCE)

    def log_probs(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The outputs are (tokens, embedding size)."""
        own_logits = (outputs * self._embedding[targets]).sum(dim=1) + self._bias[targets]
        sums = torch.stack([logits.exp_().sum(dim=1) for logits in self._logits(outputs)]).sum(dim=0)
        if torch.equal(sums.clamp(*_SAFE_SUMS), sums):
            return own_logits - sums.log()
        # Only now is it worth the passes that it takes to subtract the largest logit first.
        log_sums = torch.stack([logits.logsumexp(dim=1) for logits in self._logits(outputs)])
        return own_logits - log_sums.logsumexp(dim=0)

    def _logits(self, outputs: Tensor) -> Iterator[Tensor]:
        """(tokens, words), for each slice.

        A CPU with bfloat16 has AVX-512 too. oneDNN uses that on any of them, and torch's usual product does
        not on AMD's.
        """
        if len(outputs) >= _FEWEST_FOR_ONEDNN and devices.has_bfloat16(outputs.device):
            for_onednn = outputs.contiguous().to_mkldnn()
            return (functional.linear(for_onednn, *words).to_dense() for words in self._slices_for_onednn)
        return (functional.linear(outputs, *words) for words in self._slices)

    @cached_property
    def _slices_for_onednn(self) -> list[tuple[Tensor, Tensor]]:
        return [(embedding.to_mkldnn(), bias.to_mkldnn()) for embedding, bias in self._slices]
