"""A network of the book as a language model: it is stored, steps through a text, and scores one."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.book.network import Config, Network
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.cache import Encoder
from engine.models.explanation import Account
from engine.models.inside import Embedded
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.config import from_header, to_header
from engine.models.neural.full_softmax import FullSoftmax
from engine.models.neural.long_texts import BLOCK_TOKENS, LongTextReader
from engine.models.neural.tensors import CPU, count_weights, id_tensor, load_weights, seeded, to_arrays
from engine.models.protocol import State
from engine.models.stored import Stored

N = TypeVar("N", bound=Network)

_GRADIENT_TOKENS = 2048  # whose activations are kept at once for backpropagation
# Validation reads a short text in one lane, as `eval` does, and a longer one in several.
_SHORT_TEXT = 2500
_TOKENS_PER_LANE = 400
_MOST_LANES = 16


class NetworkState(NamedTuple):
    #: The network's own state for one sequence, without the batch's axis.
    hidden: Tensor
    #: (embedding size,): the vector from which the next token is predicted.
    output: Tensor


class NetworkModel(Encoder, Embedded, Generic[N]):
    """A network has no <s>. A text's first input is the end token, read from an empty state.

    A subclass names its network. That is enough if the network's state is one tensor, with the batch first,
    and is zeros when empty. Any other has its own `blank`, `read` and `advance`, whose state has an `output`.
    """

    #: The `type` in the header of its weights.
    stored_as: ClassVar[str]
    config_class: ClassVar[type[Config]]
    network_class: type[N]
    #: How many tokens of a long text to give the network in one call.
    tokens_at_once = 1024

    codec: Vocabulary

    def __init__(self, codec: Vocabulary, network: N) -> None:
        """The network's weights must not change while this is in use."""
        self.codec = codec
        self.network = network.eval()
        self._device = network.bias.device

    # Storing it.

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": self.stored_as, **to_header(self.network.config)}, to_arrays(
            self.network.state_dict()
        )

    @classmethod
    def restore(cls, stored: Stored, device: torch.device = CPU) -> Self:
        config = from_header(cls.config_class, stored.header, len(stored.vocabulary.tokens))
        with seeded(0):
            network = cls.network_class(config)
        load_weights(network, stored.tensors)
        return cls(stored.vocabulary, network.to(device))

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    # Stepping through a text.

    @property
    def receptive_field(self) -> int | None:
        """How many of the last tokens can affect a prediction, or None if all can."""
        return None

    def start(self) -> State:
        return self.read([])

    def blank(self) -> State:
        return self._zeros

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> State:
        hidden: Any = None
        for chunk in torch.split(self._inputs_after(ids), BLOCK_TOKENS, dim=1):
            outputs, hidden = self.network.run(self.network.embed(chunk), hidden)
        return NetworkState(hidden[0], outputs[0, -1].clone())

    @torch.inference_mode()
    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        embedded = self.network.embed(id_tensor(tokens, self._device)[:, None])
        outputs, hidden = self.network.run(embedded, self._hidden_before(states, tokens))
        return [NetworkState(*pair) for pair in zip(hidden.unbind(), outputs[:, 0], strict=True)]

    def log_probs(self, states: Sequence[State]) -> Floats:
        return self._predict(torch.stack([state.output for state in states]))

    @cached_property
    def _zeros(self) -> NetworkState:
        return NetworkState(*map(torch.zeros_like, self.start()))

    def _starts_afresh(self, token: int) -> bool:
        """Each item of a list is read from an empty state, beginning with the end token before it."""
        return token == END and not self.codec.scheme.is_running_text

    def _hidden_before(self, states: Sequence[NetworkState], tokens: Sequence[int]) -> Tensor:
        """The batch of states from which the network is to read these tokens."""
        hidden = torch.stack([state.hidden for state in states])
        for row, token in enumerate(tokens):
            if self._starts_afresh(token):
                hidden[row] = 0
        return hidden

    def _inputs_after(self, context: Sequence[int]) -> Tensor:
        """(1, time): all that the network must read, from an empty state, to predict after this context."""
        inputs = np.array([END, *context])
        if not self.codec.scheme.is_running_text:
            last_end = np.flatnonzero(inputs == END)[-1]
            inputs = inputs[last_end:]
        if self.receptive_field:
            inputs = inputs[-self.receptive_field :]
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

    # Scoring a whole text.

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        return self._score(ids, self._outputs(ids, reset), progress)

    def score_last(self, windows: Ids) -> Floats:
        if not self.codec.scheme.is_running_text:  # the state is emptied within a window
            return super().score_last(windows)
        contexts, targets = windows[:, :-1], windows[:, -1]
        if self.receptive_field:
            contexts = contexts[:, -self.receptive_field :]
        return self._score(targets, iter([self._reader.last_outputs(contexts)]), silent)

    def score_apart(self, ids: Ids, starts: Ids) -> Floats:
        inputs = _inputs_for(ids)
        inputs[starts] = END
        if not self.codec.scheme.is_running_text:
            starts = sequence_starts(ids, also=starts)
        return self._score(ids, self._reader.by_sequence(inputs, starts), silent)

    def score_for_validation(self, ids: Ids, progress: Progress) -> Floats:
        if len(ids) < _SHORT_TEXT or not self.codec.scheme.is_running_text:
            return self.score(ids, progress=progress)
        lanes = min(len(ids) // _TOKENS_PER_LANE, _MOST_LANES)
        return self._score(ids, self._reader.in_lanes(_inputs_for(ids), lanes), progress)

    @property
    def _reader(self) -> LongTextReader:
        return LongTextReader(self.network, self.tokens_at_once)

    def _outputs(self, ids: Ids, reset: bool) -> Iterator[Tensor]:
        """Blocks of (tokens, embedding size), in order: the output from which each token is predicted."""
        if reset or not self.codec.scheme.is_running_text:
            return self._reader.by_sequence(_inputs_for(ids), sequence_starts(ids))
        return self._running_outputs(_inputs_for(ids))

    def _running_outputs(self, inputs: Ids) -> Iterator[Tensor]:
        return self._reader.in_one_stream(inputs)

    @torch.no_grad()
    def _score(self, ids: Ids, blocks: Iterator[Tensor], progress: Progress) -> Floats:
        scores = np.empty(len(ids))
        start = 0
        for block in blocks:
            for outputs in torch.split(block, self._softmax.tokens_at_once):
                progress(start / len(ids), _("scoring"))
                stop = start + len(outputs)
                targets = id_tensor(ids[start:stop], self._device)
                scores[start:stop] = self._softmax.log_probs(outputs, targets).cpu().numpy()
                start = stop
        return scores

    @cached_property
    def _softmax(self) -> FullSoftmax:
        return FullSoftmax(self.network)

    # Looking inside.

    @property
    def embedding(self) -> Floats:
        return self.network.embedding.detach().numpy()

    def vector_of(self, state: State) -> Floats:
        vector: Floats = state.output.numpy()
        return vector

    def vectors_along(self, ids: Ids, *, reset: bool) -> Iterator[Floats]:
        for block in self._outputs(ids, reset):
            yield block.numpy()

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    def gradient_norms(self, windows: Ids) -> Floats:
        batches = np.array_split(windows, min(math.ceil(windows.size / _GRADIENT_TOKENS), len(windows)))
        mean_norms = torch.cat([self._gradient_norms(batch) for batch in batches]).mean(dim=0)
        nearest_first: Floats = mean_norms.flip(0).numpy()
        return nearest_first

    def _gradient_norms(self, windows: Ids) -> Tensor:
        """(batch, time)"""
        network = self.network
        inputs = id_tensor(windows[:, :-1], self._device)
        targets = id_tensor(windows[:, -1], self._device)
        embedded = network.embed(inputs).detach().requires_grad_()  # (batch, time, embedding size)
        outputs, _ = network.run(embedded)
        loss = functional.cross_entropy(network.logits(outputs[:, -1]), targets, reduction="sum")
        [gradient] = torch.autograd.grad(loss, embedded)
        norms: Tensor = gradient.cpu().double().norm(dim=2)
        return norms


def _inputs_for(targets: Ids) -> Ids:
    """Each token is predicted from the one before, and the first from an end token."""
    return np.concatenate([[END], targets[:-1]])
