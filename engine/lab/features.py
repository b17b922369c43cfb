"""Features of a position in a text that a neuron might track, such as being inside a quotation.

Each is worked out from the text alone, and has a value for every token: how things stand once it is read.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Mask
from engine.base.messages import N_, Message, _
from engine.corpus.languages import is_unspaced
from engine.corpus.tokenisers.quotes import straighten

# A quotation mark that is the same at both ends opens only before a word, and closes only after one.
_BEFORE_A_WORD = r"(?<![^\s(\[—:-]){}(?=[^\s.,;:!?)\]])"
_AFTER_A_WORD = r"(?<=\S){}(?!\w)"
#: Each style's opening and closing mark, as patterns.
_QUOTES = (
    ("“", "”"),
    ("„", "[“”]"),
    ("「", "」"),
    (r"(?<![\w.,!?])«", "»"),
    (_BEFORE_A_WORD.format("»"), "«"),
    ("‘", r"’(?!\w)"),
    (_BEFORE_A_WORD.format('"'), _AFTER_A_WORD.format('"')),
    (_BEFORE_A_WORD.format("'"), _AFTER_A_WORD.format("'")),
)
_BRACKETS = (r"[(\[{（【]", r"[)\]}）】]")
_LONGEST_SPAN = 3000  # characters; a quotation or bracket that is not closed by then was a stray one


@dataclass(frozen=True, eq=False)
class Feature:
    #: An id, which `--json` gives.
    name: str
    label: Message
    #: Booleans for a yes or a no, and otherwise numbers.
    values: Mask | Floats

    @property
    def is_binary(self) -> bool:
        return self.values.dtype == bool


def features_of(pieces: Sequence[str], ends_sequence: Mask, words: Sequence[str] = ()) -> list[Feature]:
    """`pieces` is the text that each token adds. A feature that would repeat another is left out."""
    text = "".join(pieces)
    characters_read = np.cumsum([len(piece) for piece in pieces])
    style = max(_QUOTES, key=lambda marks: min(len(re.findall(mark, text)) for mark in marks))
    features = [
        Feature("quotes", _("being in quotes"), _between(*style, text)[characters_read]),
        Feature("brackets", _("being in brackets"), _between(*_BRACKETS, text)[characters_read]),
    ]

    ends_line = ends_sequence | np.array(["\n" in piece for piece in pieces])
    ends_clause = ends_line | np.array([_is_pause(piece) for piece in pieces])
    features.append(Feature("position", _("the place in the line or clause"), _tokens_since(ends_clause)))
    if (ends_line != ends_clause).any() and (ends_line != ends_sequence).any():
        features.append(
            Feature("position_in_line", _("the place in the whole line"), _tokens_since(ends_line))
        )
    if (ends_sequence != ends_clause).any() and ends_sequence[:-1].any():
        features.append(
            Feature("position_in_unit", _("the place in the sequence"), _tokens_since(ends_sequence))
        )

    for word in dict.fromkeys(words):
        completes_it = np.zeros(len(pieces), bool)
        completes_it[np.searchsorted(characters_read, _ends_of(word, text))] = True
        is_quotation_mark = straighten(word) in ("'", '"')
        template = N_("reading the mark {word}") if is_quotation_mark else N_("reading “{word}”")
        features.append(Feature(word_feature(word), _(template, word=word), completes_it))
    return features


def word_feature(word: str) -> str:
    return f"word:{word}"


def _between(opening: str, closing: str, text: str) -> Mask:
    """Whether a quotation or bracket is open after 0 characters, after 1, and so on."""
    is_open = np.zeros(len(text) + 1, bool)
    for span in re.finditer(f"(?s){opening}.{{0,{_LONGEST_SPAN}}}?{closing}", text):
        is_open[span.start() + 1 : span.end()] = True
    return is_open


def _is_pause(piece: str) -> bool:
    """Whether it ends in a comma, a full stop or the like, in any script."""
    last = piece.rstrip()[-1:]
    return bool(last) and unicodedata.category(last) == "Po" and last not in "\"'"


def _tokens_since(is_boundary: Mask) -> Floats:
    """0 at each boundary, 1 at the token after it, and so on."""
    positions = np.arange(len(is_boundary))
    last_boundary = np.maximum.accumulate(np.where(is_boundary, positions, -1))
    counts: Floats = (positions - last_boundary).astype(float)
    return counts


def _ends_of(word: str, text: str) -> list[int]:
    """Where it ends as a whole word, in any letter case or style of quotes."""

    def needs_space(edge: str) -> bool:
        return edge.isalnum() and not is_unspaced(edge)

    before = r"(?<!\w)" if needs_space(word[0]) else ""
    after = r"(?!\w)" if needs_space(word[-1]) else ""
    is_curly_mark = len(word) == 1 and straighten(word) != word  # “ and ” are not one mark
    if not is_curly_mark:
        word, text = straighten(word), straighten(text)
    return [match.end() for match in re.finditer(before + re.escape(word) + after, text, re.IGNORECASE)]
