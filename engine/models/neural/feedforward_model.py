"""A feed-forward network as a language model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from engine.base.arrays import Tensors
from engine.corpus.vocabulary import Vocabulary
from engine.models.inside import FixedWindow
from engine.models.neural.feedforward import FeedForwardNetwork
from engine.models.neural.network_model import NetworkModel
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import id_tensor, load_weights, to_arrays
from engine.models.stored import Stored


class FeedForwardState(NamedTuple):
    earlier: Tensor  # (window − 1, embedding size): the tokens that the next window will hold too
    output: Tensor  # (embedding size,)


class FeedForwardModel(NetworkModel[FeedForwardNetwork], FixedWindow):
    def __init__(self, codec: Vocabulary, network: FeedForwardNetwork) -> None:
        super().__init__(codec, network)
        self.window = network.window

    def blank(self) -> FeedForwardState:
        nothing = torch.zeros_like(self.network.embedding[0])
        return FeedForwardState(nothing.expand(self.window - 1, -1), output=nothing)

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> FeedForwardState:
        in_window = self._inputs_after(ids)[:, -self.window :]
        outputs, earlier = self.network.run(self.network.embed(in_window))
        return FeedForwardState(earlier[0], outputs[0, -1])

    @torch.inference_mode()
    def advance(self, states: Sequence[FeedForwardState], tokens: Sequence[int]) -> list[FeedForwardState]:
        earlier = torch.stack([state.earlier for state in states])
        for index, token in enumerate(tokens):
            if self._starts_afresh(token):
                earlier[index] = 0
        inputs = id_tensor(tokens, self._device)[:, None]
        outputs, earlier = self.network.run(self.network.embed(inputs), earlier)
        return [FeedForwardState(*pair) for pair in zip(earlier, outputs[:, 0], strict=True)]

    def tokens_in_sight(self, context: Sequence[int]) -> int:
        recent = context[-self.window :]
        return min(self._inputs_after(recent).shape[1], len(recent))

    def save(self) -> tuple[dict[str, Any], Tensors]:
        network = self.network
        header = {
            "type": "feedforward",
            "embedding": network.embedding.shape[1],
            "width": network.width,
            "window": network.window,
        }
        return header, to_arrays(network.state_dict())

    @classmethod
    def restore(cls, stored: Stored, device: torch.device | str = "cpu") -> "FeedForwardModel":
        header, vocabulary = stored.header, stored.vocabulary
        with seeded(0):
            network = FeedForwardNetwork(
                len(vocabulary.tokens), header["embedding"], header["width"], header["window"]
            )
        load_weights(network, stored.tensors)
        return cls(vocabulary, network.to(device))
