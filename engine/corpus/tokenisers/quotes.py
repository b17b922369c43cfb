"""Styles of quotation marks, so that a model of one style can read a text in another."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_STRAIGHT = str.maketrans(dict.fromkeys("‘’‚", "'") | dict.fromkeys("“”„«»", '"'))
#: A model all but lacks a style if it is this many times rarer than its own, as a stray mark is.
_STRAY = 30


class Style(NamedTuple):
    opening: str
    closing: str
    #: The one of the two that no other style has.
    sign: str


_SINGLE = (Style("'", "'", "'"), Style("‘", "’", "’"))
_DOUBLE = (Style('"', '"', '"'), Style("“", "”", "”"), Style("„", "“", "„"), Style("«", "»", "«"))
_SIGNS = re.compile("|".join(style.sign for style in _SINGLE + _DOUBLE))


def straighten(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


def fold(token: str) -> str:
    """The same for tokens that differ only in letter case and the style of quotes."""
    return straighten(token.lower())


def frequencies(tokens: Sequence[str]) -> dict[str, float]:
    """Roughly how common each style's sign is, by Zipf's law, among tokens listed commonest first."""
    found = dict.fromkeys((style.sign for style in _SINGLE + _DOUBLE), 0.0)
    for rank, token in enumerate(tokens, 1):
        for sign in _SIGNS.findall(token):
            found[sign] += 1 / rank
    return found


def rare_signs(known: Mapping[str, float]) -> list[str]:
    """`adapt` leaves a text as it is unless it has one of these."""
    signs = []
    for styles in (_SINGLE, _DOUBLE):
        most = max(known[style.sign] for style in styles)
        signs += [style.sign for style in styles if known[style.sign] < most / _STRAY]
    return signs


def guillemets_point_inwards(text: str) -> bool:
    """Whether it quotes »so«, as German does, and not «so»."""
    return len(re.findall(r"»\w", text)) > len(re.findall(r"«\w", text))


def adapt(text: str, known: Mapping[str, float], inwards: bool) -> tuple[str, list[tuple[str, str]]]:
    """The text in the styles that a model knows, and each change as (written, read).

    `known` comes from `frequencies`, and `inwards` says which way the model's guillemets point.
    """
    changes = []
    for styles in (_SINGLE, _DOUBLE):
        ours = max(styles, key=lambda style: known[style.sign])
        usual = max(styles, key=lambda style: text.count(style.sign))
        if ours.sign == "«" and inwards:
            ours = Style("»", "«", "«")
        for theirs in styles:
            is_stray = theirs is usual and known[theirs.sign] < known[ours.sign] / _STRAY
            model_lacks_it = is_stray or known[theirs.sign] == 0
            if theirs.sign in text and model_lacks_it and known[ours.sign] > 0:
                text = _restyle(text, theirs, ours)
                changes.append((theirs.closing, ours.closing))
    return text, changes


def _restyle(text: str, theirs: Style, ours: Style) -> str:
    """Where the two marks are alike, one opens if a word begins after it, and otherwise it closes."""
    if theirs.opening != theirs.closing:
        marks = theirs.opening, theirs.closing
        points_inwards = theirs.sign == "«" and 0 <= text.find("»") < text.find("«")
        if points_inwards:
            marks = marks[::-1]
        return text.translate(str.maketrans("".join(marks), ours.opening + ours.closing))
    after_space = rf"(?<![^\s(\[{{“‘\"'_]){theirs.sign}(?=[^\s.,;:!?)\]]|\.\.)"
    after_dash = rf"(?<=[—:-]){theirs.sign}(?=\w)"
    return re.sub(f"{after_space}|{after_dash}", ours.opening, text).replace(theirs.sign, ours.closing)
