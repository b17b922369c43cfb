"""Runs a network over a text of any length, in bounded memory."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.base.arrays import Ids
from engine.book.network import Network
from engine.models.neural.tensors import id_tensor

BLOCK_TOKENS = 16_384  # whose outputs are held at once
_LEAD_IN = 64  # tokens that a lane reads before the first one that counts
_BATCH_TOKENS = 2048  # that `last_outputs` gives the network at once, which bounds its memory
# Joined lanes.
_LANES, _LANE_TOKENS, _SHORTEST_LANE = 16, 4096, 1024
_CHECK_EVERY = 64  # tokens
_AGREEMENT = 1e-3  # in each number of an output, which is of about size 1


@dataclass(frozen=True)
class LongTextReader:
    """Each way of reading gives the network's output after each input, in blocks of (tokens, size)."""

    network: Network
    #: How many tokens of a sequence to give the network in one call.
    tokens_at_once: int

    def in_one_stream(self, inputs: Ids) -> Iterator[Tensor]:
        for outputs, _ in self._in_chunks(inputs[None]):
            yield outputs[0]

    def in_joined_lanes(self, inputs: Ids) -> Iterator[Tensor]:
        """The fast twin of `in_one_stream`, for a network whose state is a tensor, and which forgets.

        One token at a time keeps a CPU waiting for the weights. So a block is cut into lanes, which are read
        as a batch, each from no state. Then each lane is read again from the state in which the one before it
        ended, but only until the two readings agree: from there on, it has forgotten how it began.
        """
        size = _LANES * _LANE_TOKENS
        done, state = 0, None
        while (length := min(len(inputs) - done, size) // _LANES) >= _SHORTEST_LANE:
            joined = self._joined(inputs[done : done + _LANES * length].reshape(_LANES, length), state)
            if joined is None:
                break
            outputs, state = joined
            yield outputs
            done += len(outputs)
        if done < len(inputs):
            yield from (outputs[0] for outputs, _ in self._in_chunks(inputs[None, done:], state))

    def last_outputs(self, batch: Ids) -> Tensor:
        """(batch, size): the output after each row of ids, from no state."""
        at_once = max(_BATCH_TOKENS // len(batch), 1)
        [(outputs, _)] = deque(self._in_chunks(batch, tokens_at_once=at_once), maxlen=1)
        return outputs[:, -1]

    def by_sequence(self, inputs: Ids, starts: Ids) -> Iterator[Tensor]:
        """With the state emptied at each of the starts."""
        edges = np.append(starts, len(inputs))
        first = 0
        while first < len(starts):
            # As many sequences as fit in a block, and at least one.
            stop = int(np.searchsorted(edges, edges[first] + BLOCK_TOKENS)) - 1
            stop = max(stop, first + 1)
            if stop == first + 1:
                yield from self.in_one_stream(inputs[edges[first] : edges[stop]])
            else:
                yield self._batched(inputs, edges[first : stop + 1], lead_in=0)
            first = stop

    def in_lanes(self, inputs: Ids, lanes: int) -> Iterator[Tensor]:
        """A block is cut into lanes, which are read as a batch. That is faster, but loses distant context."""
        for start in range(0, len(inputs), BLOCK_TOKENS):
            stop = min(start + BLOCK_TOKENS, len(inputs))
            edges = np.unique(np.linspace(start, stop, lanes + 1).astype(int))
            yield self._batched(inputs, edges, _LEAD_IN)

    @torch.no_grad()
    def _batched(self, inputs: Ids, edges: Ids, lead_in: int) -> Tensor:
        """The outputs from the first edge to the last. Each stretch between edges starts from no state."""
        embedding = self.network.embedding
        starts, stops = edges[:-1], edges[1:]
        read_from = np.maximum(starts - lead_in, 0)
        lengths = stops - read_from
        result = embedding.new_empty(int(edges[-1] - edges[0]), embedding.shape[1])

        length_class = np.log2(lengths).astype(int)  # like lengths go together, to waste little on padding
        for each_class in np.unique(length_class):
            stretches = np.flatnonzero(length_class == each_class)
            time = np.arange(lengths[stretches].max())
            positions = read_from[stretches, None] + time  # (batch, time)
            batch = inputs[positions.clip(max=len(inputs) - 1)]
            outputs = torch.cat([chunk for chunk, _ in self._in_chunks(batch)], dim=1)

            wanted = (positions >= starts[stretches, None]) & (positions < stops[stretches, None])
            wanted_outputs = outputs.flatten(0, 1)[id_tensor(np.flatnonzero(wanted), embedding.device)]
            result[id_tensor(positions[wanted] - edges[0], embedding.device)] = wanted_outputs
        return result

    def _joined(self, lanes: Ids, state: Tensor | None) -> tuple[Tensor, Tensor] | None:
        """The outputs of these lanes, end to end, and the last state. None if it remembers a whole lane."""
        chunks = list(self._in_chunks(lanes, tokens_at_once=_CHECK_EVERY))
        outputs, ends = [chunk for chunk, _ in chunks], chunks[-1][1]
        starts = torch.cat([torch.zeros_like(ends[:1]) if state is None else state, ends[:-1]])
        for index, (again, _) in enumerate(self._in_chunks(lanes, starts, _CHECK_EVERY)):
            agrees = torch.allclose(again, outputs[index], rtol=0, atol=_AGREEMENT)
            outputs[index] = again
            if agrees:
                return torch.cat(outputs, dim=1).flatten(0, 1), ends[-1:]
        return None

    @torch.no_grad()
    def _in_chunks(
        self, batch: Ids, state: Any = None, tokens_at_once: int | None = None
    ) -> Iterator[tuple[Tensor, Any]]:
        """The outputs for ids of shape (batch, time), a few tokens at a time, and the state after those."""
        network = self.network
        at_once = min(tokens_at_once or self.tokens_at_once, self.tokens_at_once)
        for chunk in torch.split(id_tensor(batch, network.bias.device), at_once, dim=1):
            outputs, state = network.run(network.embed(chunk), state)
            yield outputs, state
