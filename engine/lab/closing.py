"""How often some texts close their quotes and brackets, which takes a memory of having opened them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from engine.corpus.split.blocks import sequence_starts
from engine.decoding.samples import Sample
from engine.evaluation.diversity import closes_punctuation
from engine.lab.comparable import Scored

_FEW_MARKED, _RARELY_MARKED = 10, 0.05  # a count of samples, and a share of them
_JUDGED_TOKENS = 50_000  # of the real text, for how often it closes its marks
_LAST_SENTENCE_END = re.compile(r".*(?:[.!?。！？][\"”’»」)]*\s|\n)", re.DOTALL)


def whole_texts(drawn: list[Sample], end: int) -> list[str]:
    """The samples that ended by themselves or, if the model seldom ends one, their whole sentences."""
    ended = [sample.text for sample in drawn if sample.ids[-1] == end]
    if len(ended) >= len(drawn) / 2:
        return ended
    matches = (_LAST_SENTENCE_END.match(sample.text) for sample in drawn)
    return [match[0] for match in matches if match]


def real_units(scored: Scored) -> list[str]:
    """The first units of the test text."""
    ids, codec = scored.text.ids[:_JUDGED_TOKENS], scored.model.codec
    pieces = codec.pieces(ids.tolist(), scored.text.spellings)
    edges = [*sequence_starts(ids, codec.end).tolist(), len(pieces)]
    return ["".join(pieces[start:stop]) for start, stop in pairwise(edges)]


def closed_share(texts: Sequence[str]) -> float | None:
    """None where too few have any quotes or brackets, as with an editor's notes among poems."""
    closes = [verdict for verdict in map(closes_punctuation, texts) if verdict is not None]
    if len(closes) < max(_FEW_MARKED, _RARELY_MARKED * len(texts)):
        return None
    return fmean(closes)
