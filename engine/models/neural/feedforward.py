"""A feed-forward network as a language model."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from engine.base.arrays import Floats
from engine.book.feedforward import FeedForwardConfig, FeedForwardNetwork
from engine.models.inside import FixedWindow
from engine.models.neural.model import NetworkModel


class FeedForwardModel(NetworkModel[FeedForwardNetwork], FixedWindow):
    stored_as = "feedforward"
    config_class = FeedForwardConfig
    network_class = FeedForwardNetwork

    @property
    def window(self) -> int:
        return self.network.config.context_length

    @property
    def receptive_field(self) -> int:
        return self.window

    def tokens_in_sight(self, context: Sequence[int]) -> int:
        recent = context[-self.window :]
        return min(self._inputs_after(recent).shape[1], len(recent))

    @torch.inference_mode()
    def hidden_layer(self, context: Sequence[int]) -> Floats:
        """h = tanh(H x + d). Before a text begins, x has zeros."""
        network = self.network
        e = network.norm_in(network.embed(self._inputs_after(context[-self.window :]))).flatten()
        x = functional.pad(e, (network.H.in_features - len(e), 0))
        return torch.tanh(network.H(x)).numpy()
