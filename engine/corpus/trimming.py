"""Takes out of a text what was put there for machines: a licence, escaped characters, markers."""

import html
import re
from typing import NamedTuple

from engine.corpus import gutenberg, markers
from engine.corpus.decode import normalise
from engine.corpus.reading import FIRST_EDITION, Scheme

_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#[xX][0-9a-fA-F]{2,6});")
_AS_WRITTEN = ("code", "tokenised")  # layouts in which an entity is meant as it stands


class Trimmed(NamedTuple):
    text: str
    #: What was cut, in a few words each.
    cuts: list[str]


def trim(text: str, scheme: Scheme) -> str:
    """A later text, trimmed as the scheme's corpus was."""
    if scheme.raw:
        return text
    if scheme.edition == FIRST_EDITION:
        return gutenberg.cut(text)[0]
    return unescaped(without_frame(text).text, scheme).text


def without_frame(text: str) -> Trimmed:
    """This much is done before the layout is judged."""
    text, cuts = gutenberg.cut(text)
    if (within := markers.as_units(text)) is not None:
        return Trimmed(within, [*cuts, "the markers around each unit"])
    return Trimmed(text, cuts)


def unescaped(text: str, scheme: Scheme) -> Trimmed:
    """With & for &amp; and so on, where that is how the text was saved and not what it is about."""
    if "&" not in text or scheme.layout in _AS_WRITTEN or scheme.tokens == "space":
        return Trimmed(text, [])
    if len(_ENTITY.findall(text)) <= text.count("&") / 2:
        return Trimmed(text, [])
    plain = _ENTITY.sub(lambda found: normalise(html.unescape(found[0])), text)
    return Trimmed(plain, ["the escaping of &amp; and its like"] if plain != text else [])
