"""The hashes that are stored: they name a session's tree, and tell which models share a text.

What goes into them is frozen as format 1 had it. Change a byte, and users lose their saved trees.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence

import numpy as np

from engine.base.arrays import Ids
from engine.corpus.reading import Segmentation

# These look like words for people, but are keys. The words for people are free to change.
_TOKEN_KEYS = {
    "word": "words",
    "subword": "pieces",
    "jieba": "jieba",
    "char": "characters",
    "space": "space-separated tokens",  # not a message
}
_UNIT_KEYS = {
    "sentence": "sentences",
    "line": "lines",
    "paragraph": "paragraphs",
    "record": "records",
    "none": "one stream",  # not a message
}
_LOWERCASE_KEY = ", lower case"  # not a message
_SEPARATOR = "\0"
_DIGITS = 16


def of_vocabulary(segmentation: Segmentation, tokens: Sequence[str]) -> str:
    key = f"{_TOKEN_KEYS[segmentation.tokens]} in {_UNIT_KEYS[segmentation.unit]}"  # not a message
    if segmentation.lowercase:
        key += _LOWERCASE_KEY
    digest = hashlib.sha256(_SEPARATOR.join([key, *tokens]).encode())
    return digest.hexdigest()[:_DIGITS]


def of_pretrained_vocabulary(ids: Mapping[str, int]) -> str:
    digest = hashlib.sha256(json.dumps(sorted(ids.items())).encode())
    return digest.hexdigest()[:_DIGITS]


def of_text(ids: Ids, types: Sequence[str]) -> str:
    digest = hashlib.sha256(_SEPARATOR.join(types).encode())
    digest.update(np.ascontiguousarray(ids, "<i4").data)
    return digest.hexdigest()[:_DIGITS]


def of_node(parent: str, token: int, spelling: str | None, as_typed: str | None = None) -> str:
    """Of a token in a session's tree, and through its parent's, of all the tokens that lead to it."""
    key = f"{parent} {token} {spelling or ''}"
    if as_typed is not None:
        key += _SEPARATOR + as_typed
    return hashlib.blake2b(key.encode(), digest_size=8).hexdigest()
