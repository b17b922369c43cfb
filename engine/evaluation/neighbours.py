"""The tokens that a network has come to treat alike: those whose embeddings point the same way.

    similarity(a, b) = cos(a − m, b − m)

m is the mean embedding. It is taken away because all tokens drift one way together in training.
"""

from typing import NamedTuple

import numpy as np

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.visible import NO_SPACE, label
from engine.book.tokens import MARKERS
from engine.corpus.codec import Codec
from engine.corpus.tokenisers.base import UNKNOWN
from engine.decoding.ranking import best_first
from engine.models.inside import Embedded

_ROWS_AT_ONCE = 4096
_LEFT_OUT = 2  # of the nearest: the token itself, and <unk>
_TOKENS_SHOWN = 8


class Neighbour(NamedTuple):
    token: str
    similarity: float


class Neighbourhood:
    """It keeps no centred copy of the embedding, which for GPT-2 would take 150 MB."""

    def __init__(self, model: Embedded) -> None:
        self._tokens, self._vectors = model.codec.tokens, model.embedding
        self._mean = self._vectors.mean(axis=0)
        blocks = np.split(self._vectors, range(_ROWS_AT_ONCE, len(self._vectors), _ROWS_AT_ONCE))
        lengths = [np.linalg.norm(block - self._mean, axis=1) for block in blocks]
        self._lengths = np.concatenate(lengths).clip(min=1e-12)

    def nearest(self, token: int, top: int) -> list[Neighbour]:
        """The token itself is left out, and so is <unk>, which is no one word."""
        direction = (self._vectors[token] - self._mean) / self._lengths[token]
        products = self._vectors @ direction - self._mean @ direction
        similarities = (products / self._lengths).clip(-1, 1)
        neighbours = [
            Neighbour(self._tokens[other], float(similarities[other]))
            for other in best_first(similarities, top + _LEFT_OUT).tolist()
            if other != token and self._tokens[other] != MARKERS[UNKNOWN]
        ]
        return neighbours[:top]


def find_token(typed: str, codec: Codec) -> int:
    """The token that a user means. They may write it as it is listed, with ␣ and ‿."""
    index = {token: number for number, token in enumerate(codec.tokens)}
    listed = typed.replace("␣", " ").replace("‿", NO_SPACE).replace("↵", "\n")
    # Among subword tokens, "king" is the word with its space, and "‿king" the ending of "walking".
    as_a_word = [f" {typed}"] if codec.lossless else []
    for token in [*as_a_word, typed, listed, listed.removeprefix(NO_SPACE)]:
        if token in index:
            return index[token]

    read = codec.encode_prompt(typed)
    if len(read.ids) == 1 and read.known.all():  # in another letter case, say
        return int(read.ids[0])
    if len(read.ids) > 1:
        tokens = " ".join(label(codec.tokens[token]) for token in read.ids[:_TOKENS_SHOWN].tolist())
        raise UserError(
            _("“{typed}” is not one token of this model, which reads: {tokens}.", typed=typed, tokens=tokens),
            _("Give one token."),
        )
    raise UserError(
        _("This model does not know “{typed}”.", typed=typed), _("Give a token of its training text.")
    )
