"""Puts every model on one scale, bits per character, by making each pay for all of the same text.

A model's own tokens may leave two things unsaid, and it pays for them as a compressor would have to:

1. An out-of-vocabulary token. P(<unk>) is not used, as a network is never trained to predict <unk>. Instead,
   at every token the model pays to say whether that token is unknown. It spells those that are, byte by byte,
   with an n-gram of its own vocabulary's spellings.
2. White space and letter case, where the text's are not what its tokens would write.

The sum is the length of a code from which the text can be rebuilt, up to the style of its quotation marks,
and any spacing so rare that the model's own reading has already dropped it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, zip_longest

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.book.tokens import MARKERS
from engine.corpus.codec import Codec, Encoded
from engine.corpus.reading import Scheme
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.tokenisers.quotes import straighten
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate

_SPELLING_ORDER = 4
_BYTES = Vocabulary([*MARKERS, *map(str, range(256))], Scheme("space", "line", "tokenised"))
_NATS_PER_BYTE = math.log(256)
_GAP_AND_CHARACTER = re.compile(r"(\s*)(\S)")


def log_probs_of_unknowns(codec: Codec, text: Encoded) -> Floats:
    """For each token: of saying whether it is unknown, and of spelling it if so."""
    if text.known.all():
        return np.zeros(len(text.ids))
    log_probs = log_probs_of_flags(text.known)
    log_probs[list(text.spellings)] += _spelled(text.spellings.values(), codec)
    return log_probs


def log_probs_of_corrections(written: str, text: str) -> Floats | None:
    """Of turning what a model's tokens write into the text, for each character that is not white space.

    Before each character, the code says what white space is really there, and whether the case differs. It
    is adaptive: P(correction) = times so far / (choices so far + 1). What is left over is for a new
    correction, which is then spelled in bytes.

    The result is None if more than spacing and case differ.
    """
    written, text = straighten(written).rstrip(), straighten(text).rstrip()
    if written == text:
        return np.zeros(count_printed(text))
    # For each kind of white space of its own: how often each correction has been due.
    corrections: defaultdict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    log_probs = []
    for ours, real in zip_longest(_GAP_AND_CHARACTER.finditer(written), _GAP_AND_CHARACTER.finditer(text)):
        if ours is None or real is None:
            return None
        our_gap, our_character = ours.groups()
        gap, character = real.groups()
        if our_character.casefold()[0] != character.casefold()[0]:
            return None
        times, correction = corrections[our_gap], (gap, character != our_character)
        if correction in times:
            log_probs.append(math.log(times[correction] / (times.total() + 1)))
        else:
            log_probs.append(-math.log(times.total() + 1) - _NATS_PER_BYTE * (len(gap.encode()) + 1))
        times[correction] += 1
    return np.array(log_probs)


def count_printed(text: str) -> int:
    """The characters that are not white space. All the readings of a text have the same ones."""
    return len("".join(text.split()))


def printed_sizes(text: str) -> Ids:
    """For each printed character, 1 and the length of the white space after it. They add up to the text's."""
    later_places = [match.start() for match in re.finditer(r"\S", text)][1:]
    return np.diff([0, *later_places, len(text)])


def log_probs_of_flags(flags: Mask) -> Floats:
    """The Krichevsky–Trofimov estimator: P(flag) = (times so far + ½) / (flags so far + 1)."""
    so_far = np.arange(len(flags))
    true_so_far: Ids = np.cumsum(flags) - flags
    times = np.where(flags, true_so_far, so_far - true_so_far)
    log_probs: Floats = np.log((times + 0.5) / (so_far + 1))
    return log_probs


def _spelled(words: Iterable[str], codec: Codec) -> Floats:
    """The log-probability of each word."""
    known_words = _as_bytes(codec.tokens)
    counts = list(islice(count(known_words, len(_BYTES.tokens)), _SPELLING_ORDER))
    speller, _ = estimate(counts, _BYTES, "kneser-ney")
    ids = _as_bytes(words)
    return np.add.reduceat(speller.score(ids), sequence_starts(ids))


def _as_bytes(words: Iterable[str]) -> Ids:
    """Each word as a sequence, with a token for each byte of its UTF-8."""
    ids: list[int] = []
    for word in words:
        ids += [len(MARKERS) + byte for byte in word.encode()]
        ids.append(END)
    return np.array(ids, np.int32)
