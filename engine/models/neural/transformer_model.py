"""Our Transformer as a language model. Its state is its cache of keys and values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from engine.base.arrays import Tensors
from engine.models.attention_tables import explain_attention
from engine.models.explanation import Account
from engine.models.inside import Attending, Attention
from engine.models.neural.attention import KeysAndValues
from engine.models.neural.network_model import NetworkModel
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import id_tensor, load_weights, to_arrays
from engine.models.neural.transformer import Cache, LayerPass, Transformer
from engine.models.stored import Stored


class TransformerState(NamedTuple):
    keys: Tensor  # (layers, heads, tokens, d)
    values: Tensor
    output: Tensor  # (width,)
    #: For looking inside: the last token's x after each layer, and its attention in each.
    x: Tensor  # (layers, width)
    attention: Tensor  # (layers, heads, tokens in view)

    @property
    def cached_tokens(self) -> int:
        return self.keys.shape[2]


class TransformerModel(NetworkModel[Transformer], Attending):
    def blank(self) -> TransformerState:
        network = self.network
        layers = len(network.layers)
        no_keys = network.bias.new_zeros(layers, network.heads, 0, network.width // network.heads)
        x = network.bias.new_zeros(layers, network.width)
        return TransformerState(no_keys, no_keys, output=x[-1], x=x, attention=no_keys[..., 0])

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> TransformerState:
        network = self.network
        # Each layer looks a window further back than the one below it. Nothing before that matters.
        reach = len(network.layers) * (network.window - 1) + 1
        in_reach = self._inputs_after(ids)[:, -reach:]
        cache = None
        for piece in torch.split(in_reach, network.tokens_at_once, dim=1):
            passes = network.through_layers(network.embed(piece), cache)
            cache = [layer_pass.cache for layer_pass in passes]
        [state] = self._states_after(passes)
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
            cache = _cache_of([states[row] for row in rows])
            passes = self.network.through_layers(self.network.embed(inputs), cache)
            for row, state in zip(rows, self._states_after(passes), strict=True):
                advanced[row] = state
        return advanced

    @torch.inference_mode()
    def attention(self, state: TransformerState) -> Attention:
        return Attention(state.attention.numpy(), self._predict(self.network.norm_out(state.x)))

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return [*explain_attention(self, context, token), *super().explain(context, token)]

    def save(self) -> tuple[dict[str, Any], Tensors]:
        network = self.network
        header = {
            "type": "transformer",
            "width": network.width,
            "layers": len(network.layers),
            "heads": network.heads,
            "window": network.window,
        }
        return header, to_arrays(network.state_dict())

    @classmethod
    def restore(cls, stored: Stored, device: torch.device | str = "cpu") -> "TransformerModel":
        header, vocabulary = stored.header, stored.vocabulary
        with seeded(0):
            network = Transformer(
                len(vocabulary.tokens), header["width"], header["layers"], header["heads"], header["window"]
            )
        load_weights(network, stored.tensors)
        return cls(vocabulary, network.to(device))

    def _states_after(self, passes: list[LayerPass]) -> list[TransformerState]:
        """Each text's state after its last token. Below, the first two axes are (batch, layers)."""
        keys = torch.stack([each.cache.keys for each in passes], dim=1)
        values = torch.stack([each.cache.values for each in passes], dim=1)
        x = torch.stack([each.x[:, -1] for each in passes], dim=1)
        attention = torch.stack([each.attention[:, :, -1, -self.network.window :] for each in passes], dim=1)
        outputs = self.network.norm_out(x[:, -1])
        return [TransformerState(*parts) for parts in zip(keys, values, outputs, x, attention, strict=True)]


def _cache_of(states: Sequence[TransformerState]) -> Cache:
    keys = torch.stack([state.keys for state in states], dim=1)  # (layers, batch, heads, tokens, d)
    values = torch.stack([state.values for state in states], dim=1)
    return [KeysAndValues(*layer) for layer in zip(keys, values, strict=True)]
