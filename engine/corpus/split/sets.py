"""The training, validation and test sets.

A tenth of a text is held out, in blocks spread through it: half for validation and half for testing.
Held-out text must be text that training never sees. So where a text repeats itself:

1. Only its first occurrence can be held out. A repeat is trained on.
2. A held-out line that is repeated more than the lines around it, as a chorus is, is trained on too.
3. A repeat of what is still held out, as in the second copy of a book, is set aside.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.formatting import clamp
from engine.base.messages import Message, _
from engine.base.progress import Progress
from engine.book.tokens import MARKERS
from engine.corpus import fingerprints, plain_text
from engine.corpus.plain_text import BREAK
from engine.corpus.reading import Scheme
from engine.corpus.split.repeats import find_origins
from engine.corpus.split.spans import Lines, line_ends, sequence_starts
from engine.corpus.tokenisers import subword
from engine.corpus.tokenisers.base import END, UNKNOWN, Numbered

#: A text with fewer of both is too small to hold any out.
FEW_SEQUENCES, FEW_TOKENS = 100, 2000
_CYCLE, _VALID, _TEST = 20, 7, 12  # of every 20 blocks, the 8th validates and the 13th tests
# More cycles spread the held-out text more evenly, and longer blocks keep more of its context.
_SEQUENCES_PER_CYCLE, _TOKENS_PER_CYCLE, _MOST_CYCLES = 50, 4000, 20
_NEAR_EDGE = 0.45  # of a block; under a half, so that two cuts never move to one edge
_NEIGHBOURS = 100  # lines
_SLACK = 0.25  # a line may share this much of itself with others, and still count as said no oftener
_MANY_REPEATS, _MOST_SET_ASIDE = 0.1, 0.2  # shares of the text

_FEW_TYPES = 100  # see `by_frequency`


class Part(IntEnum):
    TRAIN = 0
    VALID = 1
    TEST = 2
    SET_ASIDE = 3


class _Assignment(NamedTuple):
    #: Each token's `Part`.
    parts: Ids
    #: How many tokens are in lines that repeat earlier text.
    repeated: int
    #: Whether the repeats changed what is held out.
    changed: bool


class Divided(NamedTuple):
    """A corpus's tokens in their sets."""

    #: The ids in each `Part`, and the token that each id stands for.
    parts: list[Ids]
    types: list[str]
    fingerprint: str
    #: The share of the tokens that repeat earlier ones. None if that was not looked into.
    repeated_share: float | None


def hold_out(text: Numbered, scheme: Scheme) -> Divided:
    """Takes the validation and test sets out of a text."""
    ids, types = text
    part_of, repeated, changed = _assign(ids, find_origins(ids, types, scheme), line_ends(ids, types))
    # A split that repeats did not change follows from the text alone, and has the text's own fingerprint.
    hashed = np.concatenate([ids, part_of]) if changed else ids
    parts = [ids[part_of == part] for part in Part]
    return Divided(parts, types, fingerprints.of_text(hashed, types), repeated / len(ids))


def with_validation(train: Ids, valid: Numbered) -> Divided:
    """For a validation text that the user gives. Its ids continue from the training text's types."""
    fingerprint = fingerprints.of_text(np.concatenate([train, [-1], valid.ids]), valid.types)
    nothing = train[:0]
    return Divided([train, valid.ids, nothing, nothing], valid.types, fingerprint, repeated_share=None)


def in_subwords(
    characters: Divided, size: int | None, progress: Progress
) -> tuple[subword.Subwords, Divided]:
    """Learns subword tokens from the training set alone, and spells each set in them.

    The text is divided while it is characters, so it is held out just as it is from a character model.
    """
    letters = np.array([ord(BREAK), ord(BREAK), *map(ord, characters.types[len(MARKERS) :])], "<u4")
    texts = [letters[part].tobytes().decode("utf-32-le") for part in characters.parts]
    train = texts[Part.TRAIN]
    subwords = subword.Subwords.fit(
        _slices(train, progress, _("learning subword tokens")), size or subword.usual_size(train)
    )
    types = subwords.types
    parts = [subwords.split(_slices(text, progress, _("tokenising")), types).ids for text in texts]
    hashed = np.concatenate([np.append(part, -1) for part in parts])
    return subwords, Divided(parts, types, fingerprints.of_text(hashed, types), characters.repeated_share)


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


def _slices(text: str, progress: Progress, stage: Message) -> Iterator[str]:
    done = 0
    for piece in plain_text.between_tokens(text):
        progress(done / len(text), stage)
        yield piece
        done += len(piece)


def _assign(ids: Ids, origins: Ids, ends_line: Mask) -> _Assignment:
    """Gives each token to a set. `origins` says where each token first occurred, as `find_origins` does."""
    starts = sequence_starts(ids)
    plain = _in_blocks(starts, len(ids))
    is_repeat = origins != np.arange(len(ids), dtype=origins.dtype)
    if not is_repeat.any():
        return _Assignment(plain, 0, False)

    lines = Lines(ends_line)
    repeats = lines.mean(is_repeat) > 0.5
    if repeats.all():  # one word, over and over
        repeats[0] = False
    is_first = ~lines.to_tokens(repeats)
    parts = np.full(len(ids), Part.TRAIN, np.int8)
    if is_first.mean() > 1 - _MANY_REPEATS:
        parts[is_first] = plain[is_first]
    else:  # blocks laid over the whole text might miss the first occurrence
        firsts_so_far = np.cumsum(is_first, dtype=np.int32)
        # The text's length, and where its sequences start, once the repeats are taken out.
        first_length = int(firsts_so_far[-1])
        first_starts = np.unique(firsts_so_far[starts] - is_first[starts])
        parts[is_first] = _in_blocks(first_starts[first_starts < first_length], first_length)

    copies_of_origin = np.bincount(origins).astype(np.int32)
    times_said = lines.mean(copies_of_origin[origins])
    usual = np.ones(len(repeats))
    usual[~repeats] = _local_median(times_said[~repeats])
    # Where nearly every line shares something with others, hold out only what is said once.
    for most_times in (usual, 1):
        parts[lines.to_tokens(times_said > most_times + _SLACK)] = Part.TRAIN
        held_out = parts != Part.TRAIN
        set_aside = lines.to_tokens(repeats & lines.any(held_out[origins]))
        if set_aside.mean() <= _MOST_SET_ASIDE:
            break
    parts[set_aside] = Part.SET_ASIDE
    if Part.VALID not in parts or Part.TEST not in parts:
        parts[:] = Part.TRAIN
    return _Assignment(parts, int(np.count_nonzero(~is_first)), not np.array_equal(parts, plain))


def _in_blocks(starts: Ids, length: int) -> Ids:
    """Each token's part, for a text with these sequences and no repeats. A tiny text is all training."""
    sequences = len(starts)
    edges = np.append(starts, length)
    if sequences < FEW_SEQUENCES and length < FEW_TOKENS:
        return np.full(length, Part.TRAIN, np.int8)
    if sequences >= FEW_SEQUENCES and np.diff(edges).max() < length / _CYCLE:
        blocks = _CYCLE * clamp(sequences // _SEQUENCES_PER_CYCLE, 2, _MOST_CYCLES)
        cuts = edges[np.arange(1, blocks) * sequences // blocks]
    else:
        # Few or huge sequences: cut by position, at a sequence's edge where one is near.
        blocks = _CYCLE * clamp(length // _TOKENS_PER_CYCLE, 1, _MOST_CYCLES)
        cuts = np.arange(1, blocks) * length // blocks
        after = np.searchsorted(edges, cuts)
        below, above = edges[after - 1], edges[after]
        nearest = np.where(cuts - below < above - cuts, below, above)
        cuts = np.where(np.abs(nearest - cuts) < _NEAR_EDGE * length / blocks, nearest, cuts)
    parts = np.full(blocks, Part.TRAIN, np.int8)
    parts[_VALID::_CYCLE] = Part.VALID
    parts[_TEST::_CYCLE] = Part.TEST
    return np.repeat(parts, np.diff(cuts, prepend=0, append=length))


def _local_median(values: Floats) -> Floats:
    """For each value, the median of it and its neighbours."""
    groups = np.array_split(values, max(len(values) // _NEIGHBOURS, 1))
    medians = [np.sort(group)[(len(group) - 1) // 2] for group in groups]
    return np.repeat(medians, [len(group) for group in groups])
