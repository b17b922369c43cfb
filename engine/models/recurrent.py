"""A recurrent network as a language model."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.arrays import Floats, Ids, Tensors
from engine.corpus.split import unit_starts
from engine.corpus.vocabulary import END, Vocabulary
from engine.models.network import Network
from engine.models.protocol import Explanation, LanguageModel, Reason
from engine.progress import Progress, silent
from engine.visible import label

_BLOCK = 16_384  # tokens whose outputs are held at once
_LOGITS = 4_000_000  # logits computed at once
_WARM_UP = 64  # tokens that a lane reads before its first scored one
_LEFT_OUT = 20  # how many tokens back an explanation looks


class Memory(NamedTuple):
    hidden: Tensor  # (parts, layers, width)
    output: Tensor  # (embedding,)


class Recurrent(LanguageModel):
    """A unit's first input is the end token. At the start state, the hidden state before it is 0."""

    codec: Vocabulary

    def __init__(self, codec: Vocabulary, network: Network) -> None:
        """The network's weights must not change while this is in use."""
        self.codec, self.network = codec, network.eval()
        self._device = network.bias.device

    @property
    def parameters(self) -> int:
        return sum(weight.numel() for weight in self.network.state_dict().values())

    def start(self) -> Memory:
        return self.read([])

    def blank(self) -> Memory:
        return Memory(self.network.zeros(1)[:, :, 0], torch.zeros_like(self.network.embedding[0]))

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> Memory:
        inputs = [END, *ids]
        if not self.codec.scheme.running:
            inputs = inputs[len(inputs) - 1 - inputs[::-1].index(END) :]
        hidden = self.network.zeros(1)
        for window in torch.split(self._tensor(inputs)[:, None], _BLOCK):
            outputs, hidden = self.network(window, hidden)
        return Memory(hidden[:, :, 0], outputs[-1, 0].clone())

    @torch.no_grad()
    def advance(self, states: Sequence[Memory], tokens: Sequence[int]) -> list[Memory]:
        inputs, hidden = self._tensor(tokens), torch.stack([s.hidden for s in states], dim=2)
        if not self.codec.scheme.running:
            hidden = hidden * (inputs != END)[:, None]
        outputs, hidden = self.network.step(inputs, hidden)
        return list(map(Memory, hidden.unbind(2), outputs))

    @torch.no_grad()
    def log_probs(self, states: Sequence[Memory]) -> Floats:
        logits = torch.addmm(
            self.network.bias, torch.stack([state.output for state in states]), self._columns
        )
        return logits.cpu().double().log_softmax(dim=1).numpy()

    @torch.no_grad()
    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent, lanes: int = 1) -> Floats:
        """More `lanes` are faster, and differ only in what is remembered from far back."""
        scores, done = np.empty(len(ids)), 0
        for block in self.outputs(ids, reset=reset, lanes=lanes):
            for outputs in torch.split(block, max(_LOGITS // len(self.codec.tokens), 32)):
                progress(done / len(ids), "scoring")
                targets = self._tensor(ids[done : done + len(outputs)])
                losses = torch.nn.functional.cross_entropy(
                    self.network.logits(outputs), targets, reduction="none"
                )
                scores[done : done + len(outputs)] = -losses.cpu().numpy()
                done += len(outputs)
        return scores

    def outputs(self, ids: Ids, *, reset: bool = False, lanes: int = 1) -> Iterator[Tensor]:
        """Blocks of (tokens, embedding), in order: the output from which each token is predicted."""
        inputs = np.concatenate([[END], ids[:-1]])
        if reset or not self.codec.scheme.running:
            edges = np.append(unit_starts(ids), len(ids))
            first = 0
            while first < len(edges) - 1:
                last = max(int(np.searchsorted(edges, edges[first] + _BLOCK)) - 1, first + 1)
                if last == first + 1:
                    yield from self._stream(inputs[edges[first] : edges[last]])
                else:
                    yield self._side_by_side(inputs, edges[first : last + 1], 0)
                first = last
        elif lanes == 1:
            yield from self._stream(inputs)
        else:
            for start in range(0, len(ids), _BLOCK):
                stop = min(start + _BLOCK, len(ids))
                edges = np.unique(np.linspace(start, stop, lanes + 1).astype(int))
                yield self._side_by_side(inputs, edges, _WARM_UP)

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        """Read the last tokens again, with a row for each that is left out and one with none."""
        tail = context[-_LEFT_OUT:]
        if not tail:
            return []
        states = [self.read(context[: len(context) - len(tail)])] * (len(tail) + 1)
        for skipped, earlier in enumerate(tail):
            moved = self.advance(states, [earlier] * len(states))
            states = [*moved[:skipped], states[skipped], *moved[skipped + 1 :]]
        *without, whole = self.log_probs(states)[:, token].tolist()
        reasons = (
            Reason(
                label(self.codec.tokens[t]), f"{len(tail) - i} back", math.exp(lp), (whole - lp) / math.log(2)
            )
            for i, (t, lp) in enumerate(zip(tail, without, strict=True))
        )
        about = (
            "Each earlier token is left out in turn. One that helps by 1 bit makes the prediction "
            "twice as likely as it would be without it."
        )
        headings = ("token", "place", "without it", "helps by")
        return [Explanation("What each earlier token does", about, headings, tuple(reasons)[::-1], None)]

    def gradient_norms(self, windows: Ids) -> Floats:
        inputs, targets = self._tensor(windows[:, :-1]).T, self._tensor(windows[:, -1])
        embedded = self.network.embed(inputs).detach().requires_grad_()  # (n, rows, embedding)
        outputs, _ = self.network.recur(embedded, self.network.zeros(len(windows)))
        logits = self.network.logits(outputs[-1])
        loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum")
        [gradient] = torch.autograd.grad(loss, embedded)
        norms: Floats = gradient.cpu().double().norm(dim=2).mean(dim=1).flip(0).numpy()
        return norms

    def save(self) -> tuple[dict[str, Any], Tensors]:
        network = self.network
        shape = {"cell": network.cell_name, "width": network.width, "layers": network.layers}
        weights = {name: weight.cpu().numpy() for name, weight in network.state_dict().items()}
        return {"type": "recurrent", "embedding": network.embedding.shape[1], **shape}, weights

    @classmethod
    def restore(cls, codec: Vocabulary, header: dict[str, Any], tensors: Tensors) -> "Recurrent":
        network = Network(
            header["cell"], len(codec.tokens), header["embedding"], header["width"], header["layers"]
        )
        try:
            network.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
        except RuntimeError as error:
            raise ValueError("the weights are of another network") from error
        return cls(codec, network)

    @cached_property
    def _columns(self) -> Tensor:
        """The embedding as (embedding, V). For a few rows, the product is twice as fast this way round."""
        return self.network.embedding.T.contiguous()

    def _tensor(self, ids: Sequence[int] | Ids) -> Tensor:
        return torch.from_numpy(np.array(ids, np.int64)).to(self._device)

    @torch.no_grad()
    def _stream(self, inputs: Ids) -> Iterator[Tensor]:
        hidden = self.network.zeros(1)
        for window in torch.split(self._tensor(inputs)[:, None], 1024):
            outputs, hidden = self.network(window, hidden)
            yield outputs[:, 0]

    @torch.no_grad()
    def _side_by_side(self, inputs: Ids, edges: Ids, warm_up: int) -> Tensor:
        """The outputs from the first edge to the last, each stretch read from a zero state."""
        result = self.network.embedding.new_empty(int(edges[-1] - edges[0]), self.network.embedding.shape[1])
        leads = np.maximum(edges[:-1] - warm_up, 0)
        lengths = edges[1:] - leads
        classes = np.log2(lengths).astype(int)  # like lengths together, to waste little on padding
        for rows in (np.flatnonzero(classes == c) for c in np.unique(classes)):
            places = leads[rows] + np.arange(lengths[rows].max())[:, None]  # (time, rows)
            batch = self._tensor(inputs[places.clip(max=len(inputs) - 1)])
            outputs, _ = self.network(batch, self.network.zeros(len(rows)))
            wanted = (places >= edges[rows]) & (places < edges[rows + 1])
            picked = outputs.flatten(0, 1)[self._tensor(np.flatnonzero(wanted))]
            result[self._tensor(places[wanted] - edges[0])] = picked
        return result
