"""Chooses the prompts that the decoding lab continues."""

from typing import NamedTuple

import numpy as np

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.corpus.codec import Encoded
from engine.corpus.split.blocks import sequence_starts
from engine.library.saved import SavedModel

_PROMPT_WORDS = 4
_LIST_PROMPT_TOKENS = 3  # an item of a list is too short for more
_CONTINUED_WORDS, _MOST_TOKENS, _FEWEST_TOKENS = 48, 96, 6
_FEWEST_WINDOWS = 8  # a short text gets continuations so short that it holds this many
_FEWEST_UNITS = 10  # with fewer, a prompt may start anywhere


class Prompts(NamedTuple):
    """Distinct prompts, whose real continuations do not overlap."""

    starts: list[int]
    prompt_length: int
    continuation_length: int


def choose_prompts(model: SavedModel, text: Encoded, wanted: int) -> Prompts:
    corpus, tokens_per_word = model.manifest.corpus, model.codec.tokens_per_word
    is_list = corpus is not None and not corpus.scheme.running
    prompt_length = _LIST_PROMPT_TOKENS if is_list else _PROMPT_WORDS * tokens_per_word
    room = max(len(text.ids) // _FEWEST_WINDOWS - prompt_length, _FEWEST_TOKENS)
    length = min(_CONTINUED_WORDS * tokens_per_word, _MOST_TOKENS, room)

    openings = sequence_starts(text.ids, model.codec.end)
    if len(openings) < _FEWEST_UNITS:
        openings = np.arange(len(text.ids))
    starts: list[int] = []
    taken: set[bytes] = set()
    free_from = 0
    for start in openings[openings + prompt_length + length <= len(text.ids)].tolist():
        if start < free_from:
            continue
        prompt = text.ids[start : start + prompt_length].tobytes()
        if prompt not in taken:
            taken.add(prompt)
            starts.append(start)
            free_from = start + prompt_length + length
    if len(starts) < 2:
        raise UserError(
            f"The {len(text.ids):,} tokens of unseen text hold too few distinct prompts.",
            Hint(Fix.GIVE_TEXT, "a longer text"),
        )
    count = min(wanted, len(starts))
    evenly_spread = [starts[index * len(starts) // count] for index in range(count)]
    return Prompts(evenly_spread, prompt_length, length)
