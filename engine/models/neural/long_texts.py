"""Runs a network over a text of any length, in bounded memory."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from engine.base.arrays import Ids
from engine.models.neural.network import Network
from engine.models.neural.tensors import id_tensor

_BLOCK = 16_384  # tokens whose outputs are held at once
_LEAD_IN = 64  # tokens that a lane reads before the first one that counts


def in_one_stream(network: Network, inputs: Ids) -> Iterator[Tensor]:
    """The output after each input, in blocks of (tokens, embedding size)."""
    for outputs in _in_pieces(network, inputs[None]):
        yield outputs[0]


def unit_by_unit(network: Network, inputs: Ids, starts: Ids) -> Iterator[Tensor]:
    """Like `in_one_stream`, with the state zeroed at each of the starts."""
    edges = np.append(starts, len(inputs))
    first = 0
    while first < len(starts):
        # As many units as fit in a block, and at least one.
        stop = int(np.searchsorted(edges, edges[first] + _BLOCK)) - 1
        stop = max(stop, first + 1)
        if stop == first + 1:
            yield from in_one_stream(network, inputs[edges[first] : edges[stop]])
        else:
            yield _side_by_side(network, inputs, edges[first : stop + 1], lead_in=0)
        first = stop


def in_lanes(network: Network, inputs: Ids, lanes: int) -> Iterator[Tensor]:
    """Like `in_one_stream`, but faster, and forgetting what lies far back in another lane."""
    for start in range(0, len(inputs), _BLOCK):
        stop = min(start + _BLOCK, len(inputs))
        edges = np.unique(np.linspace(start, stop, lanes + 1).astype(int))
        yield _side_by_side(network, inputs, edges, _LEAD_IN)


@torch.no_grad()
def _side_by_side(network: Network, inputs: Ids, edges: Ids, lead_in: int) -> Tensor:
    """The outputs from the first edge to the last, with each stretch between edges read from zero."""
    device = network.bias.device
    starts, stops = edges[:-1], edges[1:]
    read_from = np.maximum(starts - lead_in, 0)
    lengths = stops - read_from
    result = network.embedding.new_empty(int(edges[-1] - edges[0]), network.embedding.shape[1])

    length_class = np.log2(lengths).astype(int)  # like lengths go together, to waste little on padding
    for each_class in np.unique(length_class):
        stretches = np.flatnonzero(length_class == each_class)
        time = np.arange(lengths[stretches].max())
        positions = read_from[stretches, None] + time  # (batch, time)
        batch = inputs[positions.clip(max=len(inputs) - 1)]
        outputs = torch.cat(list(_in_pieces(network, batch)), dim=1)

        wanted = (positions >= starts[stretches, None]) & (positions < stops[stretches, None])
        wanted_outputs = outputs.flatten(0, 1)[id_tensor(np.flatnonzero(wanted), device)]
        result[id_tensor(positions[wanted] - edges[0], device)] = wanted_outputs
    return result


@torch.no_grad()
def _in_pieces(network: Network, batch: Ids) -> Iterator[Tensor]:
    """The outputs for texts of shape (batch, time), a few tokens at a time, from an empty state."""
    state = None
    for piece in torch.split(id_tensor(batch, network.bias.device), network.tokens_at_once, dim=1):
        outputs, state = network.run(network.embed(piece), state)
        yield outputs
