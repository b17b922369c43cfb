"""A corpus's tokens in their parts: those that train, validate and test, and those set aside."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.progress import Progress
from engine.corpus import fingerprints
from engine.corpus.layout import slicing
from engine.corpus.reading import Scheme
from engine.corpus.split.blocks import Part, line_ends, split
from engine.corpus.split.repeats import find_origins
from engine.corpus.tokenisers import subword
from engine.corpus.tokenisers.base import BREAK, END, MARKERS, UNKNOWN, Numbered

_FEW_TYPES = 100


class Divided(NamedTuple):
    #: The ids in each `Part`, and the token that each id stands for.
    parts: list[Ids]
    types: list[str]
    fingerprint: str
    #: The share of the tokens that repeat earlier ones. None if that was not looked into.
    repeated_share: float | None


def hold_out(text: Numbered, scheme: Scheme) -> Divided:
    ids, types = text
    part_of, repeated, changed = split(ids, find_origins(ids, types, scheme), line_ends(ids, types))
    # A split that repeats did not change follows from the text alone, and has the text's own fingerprint.
    hashed = np.concatenate([ids, part_of]) if changed else ids
    parts = [ids[part_of == part] for part in Part]
    return Divided(parts, types, fingerprints.of_text(hashed, types), repeated / len(ids))


def with_validation(train: Ids, valid: Numbered) -> Divided:
    """`valid` is numbered on from the training text's types."""
    fingerprint = fingerprints.of_text(np.concatenate([train, [-1], valid.ids]), valid.types)
    nothing = train[:0]
    return Divided([train, valid.ids, nothing, nothing], valid.types, fingerprint, repeated_share=None)


def in_pieces(characters: Divided, size: int | None, progress: Progress) -> tuple[subword.Pieces, Divided]:
    """Learns pieces from the training part alone, and spells each part in them.

    The text is divided while it is characters, so it is held out just as it is from a character model.
    """
    letters = np.array([ord(BREAK), ord(BREAK), *map(ord, characters.types[len(MARKERS) :])], "<u4")
    texts = [letters[part].tobytes().decode("utf-32-le") for part in characters.parts]
    train = texts[Part.TRAIN]
    pieces = subword.Pieces.fit(
        _slices(train, progress, "learning pieces"), size or subword.usual_size(train)
    )
    types = pieces.types
    parts = [pieces.split(_slices(text, progress, "tokenising"), types).ids for text in texts]
    hashed = np.concatenate([np.append(part, -1) for part in parts])
    return pieces, Divided(parts, types, fingerprints.of_text(hashed, types), characters.repeated_share)


def renumbered(divided: Divided) -> Divided:
    """The markers come first, then the training words from the commonest down, and then all the others."""
    old_ids = by_frequency(divided.parts[Part.TRAIN], divided.types)
    new_id_of = np.empty(len(old_ids), np.int32)
    new_id_of[old_ids] = np.arange(len(old_ids))
    parts: list[Ids] = [new_id_of[part] for part in divided.parts]
    return divided._replace(parts=parts, types=[divided.types[old_id] for old_id in old_ids])


def by_frequency(ids: Ids, types: Sequence[str]) -> list[int]:
    """Every type's number: the markers', and then the others' from the commonest down.

    In the order of the text, a vocabulary's rare words would retell it to whoever is given the model. So ties
    are in alphabetical order, unless the types are as few as an alphabet's or a worked example's.
    """
    counts = np.bincount(ids, minlength=len(types))
    numbers = list(range(len(MARKERS), len(types)))
    if len(numbers) > _FEW_TYPES:
        numbers.sort(key=types.__getitem__)
    commonest_first = np.array(numbers, int)[np.argsort(-counts[numbers], kind="stable")]
    return [END, UNKNOWN, *commonest_first.tolist()]


def _slices(text: str, progress: Progress, stage: str) -> Iterator[str]:
    done = 0
    for piece in slicing.between_tokens(text):
        progress(done / len(text), stage)
        yield piece
        done += len(piece)
