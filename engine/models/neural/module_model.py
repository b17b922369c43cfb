"""What the two ways of using any `nn.Module` as a language model share.

The module is made from the size of the vocabulary. Its `forward` takes ids of shape (batch, time) and an
earlier state, and returns logits of shape (batch, time, V) and a new state, which may be None.
"""

from collections.abc import Callable, Sequence
from typing import Any

from torch import nn

from engine.base.arrays import Tensors
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Account
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.tensors import count_weights, to_arrays
from engine.models.protocol import LanguageModel

MakeNetwork = Callable[[int], nn.Module]


class Configured(nn.Module):
    """A network that takes more than the vocabulary's size to make again."""

    #: What is stored with its weights for that.
    header: dict[str, Any]


class ModuleModel(LanguageModel):
    codec: Vocabulary

    def __init__(self, stored_as: str, codec: Vocabulary, network: nn.Module, window: int) -> None:
        """`window` is how many tokens it was shown at once in training."""
        self.codec = codec
        self.network = network.eval()
        self._stored_as, self._window = stored_as, window
        self._device = next(network.parameters()).device

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        header = self.network.header if isinstance(self.network, Configured) else {}
        return header | {"type": self._stored_as, "window": self._window}, to_arrays(
            self.network.state_dict()
        )
