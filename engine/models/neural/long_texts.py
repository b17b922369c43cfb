"""Runs a network over a text of any length, in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.base.arrays import Ids
from engine.book.network import Network
from engine.models.neural.tensors import id_tensor

BLOCK_TOKENS = 16_384  # whose outputs are held at once
_LEAD_IN = 64  # tokens that a lane reads before the first one that counts


@dataclass(frozen=True)
class LongTextReader:
    """Each way of reading gives the network's output after each input, in blocks of (tokens, size)."""

    network: Network
    #: How many tokens of a sequence to give the network in one call.
    tokens_at_once: int

    def in_one_stream(self, inputs: Ids) -> Iterator[Tensor]:
        for outputs in self._in_chunks(inputs[None]):
            yield outputs[0]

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
            outputs = torch.cat(list(self._in_chunks(batch)), dim=1)

            wanted = (positions >= starts[stretches, None]) & (positions < stops[stretches, None])
            wanted_outputs = outputs.flatten(0, 1)[id_tensor(np.flatnonzero(wanted), embedding.device)]
            result[id_tensor(positions[wanted] - edges[0], embedding.device)] = wanted_outputs
        return result

    @torch.no_grad()
    def _in_chunks(self, batch: Ids) -> Iterator[Tensor]:
        """The outputs for ids of shape (batch, time), a few tokens at a time, from no state."""
        network, state = self.network, None
        for chunk in torch.split(id_tensor(batch, network.bias.device), self.tokens_at_once, dim=1):
            outputs, state = network.run(network.embed(chunk), state)
            yield outputs
