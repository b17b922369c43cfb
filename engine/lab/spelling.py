"""Puts every model on one scale, bits per character, by making each pay for all of the same text.

A model's own tokens may leave two things unsaid, and it pays for them as a compressor would have to:

1. An unknown token. What the model gives <unk> is set aside, as a network has never been asked for it. At
   every token it pays instead to say whether that one is unknown, and it spells those that are, byte by byte,
   with an n-gram of its own vocabulary's spellings.
2. White space and letter case, where the text's are not what its tokens would write.

The sum is the length of a code from which the text can be rebuilt, up to the style of its quotation marks,
and any spacing so rare that the model's own reading has already dropped it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

import numpy as np

from engine.arrays import Ids
from engine.corpus.codec import Codec, Encoded
from engine.corpus.quotes import straighten
from engine.corpus.reading import Scheme
from engine.corpus.tokenisers.base import END, MARKERS
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate

_SPELLING_ORDER = 4
_BYTES = Vocabulary([*MARKERS, *map(str, range(256))], Scheme("space", "line", "tokenised"))
_NATS_PER_BYTE = math.log(256)
_GAP_AND_CHARACTER = re.compile(r"(\s*)(\S)")


def log_prob_of_unknowns(codec: Codec, text: Encoded) -> float:
    """Of saying which tokens are unknown, and of spelling those."""
    if text.known.all():
        return 0.0
    return _log_prob_of_flags(text.known.tolist()) + _spelled(text.spellings.values(), codec)


def log_prob_of_corrections(written: str, text: str) -> float | None:
    """Of turning what a model's tokens write into the text. None if more than spacing and case differ.

    Before each character, it says what white space is really there, and whether the case is another. It
    learns as it goes what its own white space usually stands for.
    """
    written, text = straighten(written).rstrip(), straighten(text).rstrip()
    if written == text:
        return 0.0
    # For each kind of white space of its own: how often each correction is due.
    corrections: defaultdict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for ours, real in zip_longest(_GAP_AND_CHARACTER.finditer(written), _GAP_AND_CHARACTER.finditer(text)):
        if ours is None or real is None:
            return None
        our_gap, our_character = ours.groups()
        gap, character = real.groups()
        if our_character.casefold()[0] != character.casefold()[0]:
            return None
        corrections[our_gap][gap, character != our_character] += 1

    log_prob = 0.0
    for times in corrections.values():
        bytes_to_name = sum(len(gap.encode()) + 1 for gap, _ in times)
        log_prob += _log_prob_of_choices(list(times.values())) - _NATS_PER_BYTE * bytes_to_name
    return log_prob


def _log_prob_of_flags(flags: Sequence[bool]) -> float:
    """Krichevsky and Trofimov's code: each has the probability (times so far + ½) / (flags so far + 1)."""
    times = {True: 0, False: 0}
    log_prob = 0.0
    for so_far, flag in enumerate(flags):
        log_prob += math.log((times[flag] + 0.5) / (so_far + 1))
        times[flag] += 1
    return log_prob


def _log_prob_of_choices(times: Sequence[int]) -> float:
    """Each has the probability times so far / (choices so far + 1). What is left over is for a new one.

    In whatever order they come, the product is Π (times − 1)! / (Σ times)!.
    """
    return sum(map(math.lgamma, times)) - math.lgamma(sum(times) + 1)


def _spelled(words: Iterable[str], codec: Codec) -> float:
    known_words = _as_bytes(codec.tokens)
    counts = list(islice(count(known_words, len(_BYTES.tokens)), _SPELLING_ORDER))
    speller, _ = estimate(counts, _BYTES, "kneser-ney")
    return float(speller.score(_as_bytes(words)).sum())


def _as_bytes(words: Iterable[str]) -> Ids:
    """Each word as a unit, with a token for each byte of its UTF-8."""
    ids: list[int] = []
    for word in words:
        ids += [len(MARKERS) + byte for byte in word.encode()]
        ids.append(END)
    return np.array(ids, np.int32)
