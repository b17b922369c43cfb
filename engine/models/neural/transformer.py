"""Our Transformer as a language model. Its state is its cache of keys and values."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from engine.base.arrays import Floats
from engine.book.attention import KVCache
from engine.book.transformer import LayerOutput, Transformer, TransformerConfig
from engine.models.explanation import Account
from engine.models.inside import Attending, Attention, explain_attention
from engine.models.neural.fused_transformer import FusedTransformer
from engine.models.neural.model import NetworkModel
from engine.models.neural.tensors import id_tensor


class TransformerState(NamedTuple):
    keys: Tensor  # (layers, heads, tokens, d)
    values: Tensor
    output: Tensor  # (width,)
    #: For looking inside: the last token's x after each layer, and its attention in each.
    x: Tensor  # (layers, width)
    attention: Tensor  # (layers, heads, tokens in the context)

    @property
    def cached_tokens(self) -> int:
        return self.keys.shape[2]


class TransformerModel(NetworkModel[Transformer], Attending):
    stored_as = "transformer"
    config_class = TransformerConfig
    network_class = FusedTransformer
    tokens_at_once = 128  # attention compares each of them with all the others

    @property
    def receptive_field(self) -> int:
        """Each layer looks one context further back than the layer below it."""
        config = self.network.config
        return config.layers * (config.context_length - 1) + 1

    def blank(self) -> TransformerState:
        config, zeros = self.network.config, self.network.bias.new_zeros
        no_keys = zeros(config.layers, config.heads, 0, config.width // config.heads)
        x = zeros(config.layers, config.width)
        return TransformerState(no_keys, no_keys, output=x[-1], x=x, attention=no_keys[..., 0])

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> TransformerState:
        caches = None
        for chunk in torch.split(self._inputs_after(ids), self.tokens_at_once, dim=1):
            layers = self.network.through_layers(self.network.embed(chunk), caches)
            caches = [layer.cache for layer in layers]
        [state] = self._states_after(layers)
        return state

    @torch.inference_mode()
    def advance(self, states: Sequence[TransformerState], tokens: Sequence[int]) -> list[TransformerState]:
        states = [
            self.blank() if self._starts_afresh(token) else state
            for state, token in zip(states, tokens, strict=True)
        ]
        advanced = list(states)
        for length in {state.cached_tokens for state in states}:  # only caches of one length make a batch
            rows = [row for row, state in enumerate(states) if state.cached_tokens == length]
            inputs = id_tensor([tokens[row] for row in rows], self._device)[:, None]
            caches = _caches_of([states[row] for row in rows])
            layers = self.network.through_layers(self.network.embed(inputs), caches)
            for row, state in zip(rows, self._states_after(layers), strict=True):
                advanced[row] = state
        return advanced

    @torch.inference_mode()
    def attention(self, state: TransformerState) -> Attention:
        return Attention(state.attention.numpy(), self._predict(self.network.norm_out(state.x)))

    def attention_along(self, states: Sequence[TransformerState]) -> list[Floats]:
        return [state.attention.numpy() for state in states]

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return [*explain_attention(self, context, token), *super().explain(context, token)]

    def _states_after(self, layers: list[LayerOutput]) -> list[TransformerState]:
        """Each sequence's state after its last token. Below, the first two axes are (batch, layers)."""
        context_length = self.network.config.context_length
        keys = torch.stack([layer.cache.keys for layer in layers], dim=1)
        values = torch.stack([layer.cache.values for layer in layers], dim=1)
        x = torch.stack([layer.x[:, -1] for layer in layers], dim=1)
        attention = torch.stack([layer.attention[:, :, -1, -context_length:] for layer in layers], dim=1)
        outputs = self.network.norm_out(x[:, -1])
        return [TransformerState(*parts) for parts in zip(keys, values, outputs, x, attention, strict=True)]


def _caches_of(states: Sequence[TransformerState]) -> list[KVCache]:
    keys = torch.stack([state.keys for state in states], dim=1)  # (layers, batch, heads, tokens, d)
    values = torch.stack([state.values for state in states], dim=1)
    return [KVCache(*layer) for layer in zip(keys, values, strict=True)]
