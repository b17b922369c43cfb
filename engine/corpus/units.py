"""Splits a text into units: sentences, lines or paragraphs.

All of it works a slice at a time, so that time and memory grow in step with the text even when it
is one enormous line, and so that no single call holds up other threads for long.
"""

import re
from collections.abc import Iterator

from engine.corpus import layout
from engine.corpus.reading import Scheme
from engine.corpus.tokens import BREAK, TITLES, is_unspaced

_SLICE = 50_000
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# A Chinese indent, a heading or an item starts a paragraph with no blank line.
_NEW_PARAGRAPH = re.compile(rf"\n[^\S\n]*\n|\n(?=\u3000+\S|{layout.MARKED_ITEM})")
_HEADING = re.compile(r"\A(#{1,6} .*)\n")
_LINE_END = re.compile(r"\n")
_SPACE = re.compile(r"\s")
_ODDLY_SPACED_STOPS = re.compile(r"(?<=[A-Z])\s*?[^\S\x00-\x7f]\s*\.[\s.]*")
_UNFINISHED = re.compile(rf"\b(?:{TITLES})\.\s*$")
_QUOTE_ENDS = tuple("\"'”’»«)")
_MARKERS = re.compile(r"(?<!\S)</?s>(?!\S)")


def marked(text: str, scheme: Scheme) -> Iterator[str]:
    """The text in slices that are safe to tokenise, with `BREAK` after each unit."""
    batch: list[str] = []
    size = 0
    pieces = _stream(text, scheme) if scheme.unit == "none" else _closed(text, scheme)
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size > _SLICE:
            yield from _slices("".join(batch), _SPACE, at_most=_SLICE)
            batch, size = [], 0
    yield "".join(batch)


def _closed(text: str, scheme: Scheme) -> Iterator[str]:
    for units in _batches(text, scheme):
        if scheme.tokens == "space":  # tokenised text may spell out its own <s> and </s>
            units = [part for unit in units for part in _split_at_markers(unit)]
        kept = list(filter(None, map(str.strip, units)))
        if kept:
            yield BREAK.join(kept) + BREAK


def _split_at_markers(unit: str) -> list[str]:
    if "s>" not in unit:  # far quicker than the search
        return [unit]
    return _MARKERS.split(unit)


def _batches(text: str, scheme: Scheme) -> Iterator[list[str]]:
    if scheme.unit == "line":
        for part in _slices(text, _LINE_END):
            yield part.split("\n")
    elif scheme.unit == "sentence":
        for paragraph in _paragraphs(text):
            yield from _sentences(paragraph)
    elif scheme.layout == "prose":
        yield from ([paragraph] for paragraph in _paragraphs(text))
    else:
        for part in _slices(text, _BLANK_LINE):
            yield [_trim_lines(block) for block in _BLANK_LINE.split(part)]


def _stream(text: str, scheme: Scheme) -> Iterator[str]:
    """The text with no units. It ends in one line break, whether or not the file did."""
    if scheme.tokens == "word" and scheme.layout == "prose":
        yield from (paragraph + "\n" for paragraph in _paragraphs(text))
        return
    if scheme.tokens == "space":
        text = _MARKERS.sub("", text)
    for part in _slices(text.lstrip("\n").rstrip() + "\n", _LINE_END):
        yield part if scheme.raw else _trim_lines(part)


def _slices(text: str, boundary: re.Pattern[str], at_most: int | None = None) -> Iterator[str]:
    """Cut after a boundary about every `_SLICE` characters, looking `at_most` further for one."""
    start = 0
    while start < len(text):
        limit = len(text) if at_most is None else start + _SLICE + at_most
        found = boundary.search(text, start + _SLICE, limit)
        end = found.end() if found else limit
        yield text[start:end]
        start = end


def _trim_lines(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n")))


def _paragraphs(text: str) -> Iterator[str]:
    """Each paragraph of prose on one line."""
    boundary = _NEW_PARAGRAPH if layout.is_wrapped(layout.sample([text])) else _LINE_END
    for part in _slices(text, boundary):
        blocks = (piece for block in boundary.split(part) for piece in _HEADING.split(block))
        yield from filter(None, map(_unwrap, blocks))


def _unwrap(paragraph: str) -> str:
    joined: list[str] = []
    for line in filter(None, map(str.strip, paragraph.split("\n"))):
        if joined and not (is_unspaced(joined[-1][-1]) or is_unspaced(line[0])):
            joined.append(" ")
        joined.append(line)
    return "".join(joined)


def _sentences(paragraph: str) -> Iterator[list[str]]:
    held: list[str] = []  # the last sentence so far, which the next slice may continue
    for part in _slices(paragraph, _SPACE, at_most=_SLICE):
        if held and len(held[-1]) < _SLICE:
            part = held.pop() + part
        done = []
        for index, sentence in enumerate(_segment(part)):
            if index and not _continues(held[-1], sentence):
                done.append("".join(held))
                held = []
            held.append(sentence)
        yield done
    yield ["".join(held)]


def _segment(text: str) -> Iterator[str]:
    """sentencex panics at a capital, a no-break or thin space and a stop, so it is shown plain spaces."""
    import sentencex

    plain = _ODDLY_SPACED_STOPS.sub(lambda found: _SPACE.sub(" ", found[0]), text)
    start = 0
    for sentence in sentencex.segment("en", plain):
        yield text[start : start + len(sentence)]
        start += len(sentence)


def _continues(before: str, after: str) -> bool:
    """Whether a break falls after "Mr." or an item's number, or between a quoted cry and "she said"."""
    if before.rstrip().endswith(_QUOTE_ENDS) and after.lstrip()[:1].islower():
        return True
    return bool(_UNFINISHED.search(before[-12:])) or before.strip(" .").isdigit()
