"""Sets a tenth of a text aside, in blocks spread through it: half to validate, half to test."""

import numpy as np

from engine.arrays import Ids
from engine.corpus.vocabulary import END

_FEW_UNITS, _FEW_TOKENS = 100, 2000
_CYCLE, _VALID, _TEST = 20, 7, 12  # of every 20 blocks, the 8th validates and the 13th tests


def unit_starts(ids: Ids, end: int = END) -> Ids:
    """The position at which each unit begins."""
    return np.concatenate([[0], np.flatnonzero(ids[:-1] == end) + 1])


def split(ids: Ids) -> tuple[Ids, Ids, Ids]:
    """The training, validation and test parts. A tiny text is all training."""
    edges = np.append(unit_starts(ids), len(ids))
    units = len(edges) - 1
    if units < _FEW_UNITS and len(ids) < _FEW_TOKENS:
        return ids, ids[:0], ids[:0]
    if units >= _FEW_UNITS and np.diff(edges).max() < len(ids) / _CYCLE:
        blocks = _CYCLE * min(max(units // 50, 2), 20)
        cuts = edges[np.arange(1, blocks) * units // blocks]
    else:
        # Few or huge units: cut by position, at a unit's edge where one is near.
        blocks = _CYCLE * min(max(len(ids) // 4000, 1), 20)
        cuts = np.arange(1, blocks) * len(ids) // blocks
        after = np.searchsorted(edges, cuts)
        below, above = edges[after - 1], edges[after]
        nearest = np.where(cuts - below < above - cuts, below, above)
        cuts = np.where(np.abs(nearest - cuts) < 0.45 * len(ids) / blocks, nearest, cuts)
    pieces = np.split(ids, cuts)
    train = [piece for index, piece in enumerate(pieces) if index % _CYCLE not in (_VALID, _TEST)]
    return (
        np.concatenate(train),
        np.concatenate(pieces[_VALID::_CYCLE]),
        np.concatenate(pieces[_TEST::_CYCLE]),
    )
