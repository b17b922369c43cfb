"""A recurrent network as a language model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.arrays import Floats, Ids, Tensors
from engine.corpus.split import unit_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.cache import Encoder
from engine.models.explanation import Explanation
from engine.models.leave_one_out import leave_one_out
from engine.models.neural import fused, long_texts
from engine.models.neural.cells import CELLS
from engine.models.neural.recurrent import RecurrentNetwork
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import count_weights, id_tensor, load_weights, to_arrays
from engine.models.stored import Stored
from engine.progress import Progress, silent
from engine.store.files import FromNewerVersion

_PROMPT_WINDOW = 16_384  # tokens of a prompt that are read in one call
_LOGITS_AT_ONCE = 4_000_000
_FEWEST_AT_ONCE = 32  # tokens, however large the vocabulary
# Validation reads a short text in one lane, as `eval` does, and a longer one in several.
_SHORT_TEXT = 2500
_TOKENS_PER_LANE = 400
_MOST_LANES = 16


class RecurrentState(NamedTuple):
    hidden: Tensor  # (h or c, layers, width)
    output: Tensor  # (embedding size,)


class RecurrentModel(Encoder):
    """A unit's first input is the end token. At the start state, the hidden state before it is 0."""

    codec: Vocabulary

    def __init__(self, codec: Vocabulary, network: RecurrentNetwork) -> None:
        """The network's weights must not change while this is in use."""
        self.codec = codec
        self.network = network.eval()
        self._device = network.bias.device

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    def start(self) -> RecurrentState:
        return self.read([])

    def blank(self) -> RecurrentState:
        hidden = self.network.zero_hidden(1)[:, :, 0]
        return RecurrentState(hidden, output=torch.zeros_like(self.network.embedding[0]))

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> RecurrentState:
        inputs = np.array([END, *ids])
        if not self.codec.scheme.running:  # each item of a list starts afresh
            last_end = np.flatnonzero(inputs == END)[-1]
            inputs = inputs[last_end:]
        hidden = self.network.zero_hidden(1)
        column = id_tensor(inputs, self._device)[:, None]
        for window in torch.split(column, _PROMPT_WINDOW):
            outputs, hidden = fused.run(self.network, self.network.embed(window), hidden)
        return RecurrentState(hidden[:, :, 0], outputs[-1, 0].clone())

    @torch.inference_mode()
    def advance(self, states: Sequence[RecurrentState], tokens: Sequence[int]) -> list[RecurrentState]:
        inputs = id_tensor(tokens, self._device)
        hidden = torch.stack([state.hidden for state in states], dim=2)
        if not self.codec.scheme.running:
            hidden[:, :, inputs == END] = 0
        outputs, hidden = self.network.step(inputs, hidden)
        return [RecurrentState(*pair) for pair in zip(hidden.unbind(2), outputs, strict=True)]

    @torch.inference_mode()
    def log_probs(self, states: Sequence[RecurrentState]) -> Floats:
        outputs = torch.stack([state.output for state in states])
        logits = torch.addmm(self.network.bias, outputs, self._embedding_by_columns)
        return logits.cpu().double().log_softmax(dim=1).numpy()

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        return self._score(ids, self._outputs(ids, reset), progress)

    def score_for_validation(self, ids: Ids, progress: Progress) -> Floats:
        if len(ids) < _SHORT_TEXT or not self.codec.scheme.running:
            return self.score(ids, progress=progress)
        lanes = min(len(ids) // _TOKENS_PER_LANE, _MOST_LANES)
        return self._score(ids, long_texts.in_lanes(self.network, _inputs_for(ids), lanes), progress)

    def vector_of(self, state: RecurrentState) -> Floats:
        return state.output.numpy()

    def vectors_along(self, ids: Ids, *, reset: bool) -> Iterator[Floats]:
        for block in self._outputs(ids, reset):
            yield block.numpy()

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        return leave_one_out(self, context, token)

    def gradient_norms(self, windows: Ids) -> Floats:
        network = self.network
        inputs = id_tensor(windows[:, :-1], self._device).T
        targets = id_tensor(windows[:, -1], self._device)
        embedded = network.embed(inputs).detach().requires_grad_()  # (time, batch, embedding size)
        outputs, _ = fused.run(network, embedded, network.zero_hidden(len(windows)))
        loss = functional.cross_entropy(network.logits(outputs[-1]), targets, reduction="sum")
        [gradient] = torch.autograd.grad(loss, embedded)
        mean_norms = gradient.cpu().double().norm(dim=2).mean(dim=1)
        nearest_first: Floats = mean_norms.flip(0).numpy()
        return nearest_first

    def save(self) -> tuple[dict[str, Any], Tensors]:
        network = self.network
        header = {
            "type": "recurrent",
            "embedding": network.embedding.shape[1],
            "cell": network.cell_name,
            "width": network.width,
            "layers": network.layers,
        }
        return header, to_arrays(network.state_dict())

    @classmethod
    def restore(cls, stored: Stored, device: torch.device | str = "cpu") -> "RecurrentModel":
        header, vocabulary = stored.header, stored.vocabulary
        if header["cell"] not in CELLS:
            raise FromNewerVersion(header["cell"])
        with seeded(0):
            network = RecurrentNetwork(
                header["cell"], len(vocabulary.tokens), header["embedding"], header["width"], header["layers"]
            )
        load_weights(network, stored.tensors)
        return cls(vocabulary, network.to(device))

    @cached_property
    def _embedding_by_columns(self) -> Tensor:
        """(embedding size, V). For a few states, the product is twice as fast this way round."""
        return self.network.embedding.detach().T.contiguous()

    def _outputs(self, ids: Ids, reset: bool) -> Iterator[Tensor]:
        """Blocks of (tokens, embedding size), in order: the output from which each token is predicted."""
        if reset or not self.codec.scheme.running:
            return long_texts.unit_by_unit(self.network, _inputs_for(ids), unit_starts(ids))
        return long_texts.in_one_stream(self.network, _inputs_for(ids))

    @torch.no_grad()
    def _score(self, ids: Ids, blocks: Iterator[Tensor], progress: Progress) -> Floats:
        scores = np.empty(len(ids))
        tokens_at_once = max(_LOGITS_AT_ONCE // len(self.codec.tokens), _FEWEST_AT_ONCE)
        start = 0
        for block in blocks:
            for outputs in torch.split(block, tokens_at_once):
                progress(start / len(ids), "scoring")
                stop = start + len(outputs)
                targets = id_tensor(ids[start:stop], self._device)
                losses = functional.cross_entropy(self.network.logits(outputs), targets, reduction="none")
                scores[start:stop] = -losses.cpu().numpy()
                start = stop
        return scores


def _inputs_for(targets: Ids) -> Ids:
    """Each token is predicted from the one before, and the first from an end token."""
    return np.concatenate([[END], targets[:-1]])
