"""Splits a text into sequences: sentences, lines, paragraphs or records. It works a slice at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.base.messages import _
from engine.base.progress import Progress
from engine.corpus import plain_text
from engine.corpus.languages import IDEOGRAPHS, is_unspaced
from engine.corpus.layout import entries, layouts, measures
from engine.corpus.layout.sentences import sentences
from engine.corpus.plain_text import BREAK, LINE_END, cut_after
from engine.corpus.reading import FIRST_EDITION, Scheme

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# A Chinese indent, a heading or an item starts a paragraph with no blank line.
_NEW_PARAGRAPH = re.compile(rf"\n[^\S\n]*\n|\n(?=\u3000+\S|{measures.MARKED_ITEM})")
_HEADING = re.compile(r"\A(#{1,6} .*)\n")
_SPACED_LATIN = re.compile(f"[{IDEOGRAPHS}] [!-~]|[!-~] [{IDEOGRAPHS}]")
_RECORD_END = re.compile(BREAK)
_MARKERS = re.compile(r"(?<!\S)</?s>(?!\S)")


def slices(texts: Sequence[str], scheme: Scheme, progress: Progress) -> Iterator[str]:
    """All that `with_breaks` gives for each text, in the scheme's letter case."""
    total = max(sum(map(len, texts)), 1)
    done = 0
    for text in texts:
        for piece in with_breaks(text, scheme):
            yield scheme.in_case(piece)
            done += len(piece)
            progress(min(done / total, 1), _("tokenising"))


def with_breaks(text: str, scheme: Scheme) -> Iterator[str]:
    """The text in slices that are safe to tokenise, with `BREAK` after each sequence.

    A text that comes in records has a `BREAK` after each already.
    """
    if BREAK in text and scheme.unit != "record":
        text = text.replace(BREAK, "\n" if scheme.unit == "none" else "\n\n")
    pieces = _stream(text, scheme) if scheme.unit == "none" else _closed(text, scheme)
    for batch in plain_text.joined(pieces, plain_text.SLICE):
        if len(batch) > plain_text.SLICE:
            yield from plain_text.between_tokens(batch)
        else:
            yield batch


def _closed(text: str, scheme: Scheme) -> Iterator[str]:
    may_have_markers = scheme.tokens == "space" and "s>" in text  # tokenised text may spell out <s> and </s>
    for sequences in _batches(text, scheme):
        if may_have_markers:
            sequences = [part for sequence in sequences for part in _MARKERS.split(sequence)]
        kept = list(filter(None, map(str.strip, sequences)))
        if kept:
            yield BREAK.join(kept) + BREAK


def _batches(text: str, scheme: Scheme) -> Iterator[list[str]]:
    if scheme.unit == "record":
        yield from _records(text, scheme)
    elif scheme.unit == "line":
        yield from _lines(text)
    elif scheme.unit == "sentence":
        for paragraph in _paragraphs(text, scheme):
            yield from sentences(paragraph, scheme)
    else:
        yield from _blocks(text, scheme)


def _records(text: str, scheme: Scheme) -> Iterator[list[str]]:
    """A text that has none is taken by its paragraphs, or else by its lines."""
    if BREAK in text:
        for part in cut_after(text, _RECORD_END):
            yield [_trim_lines(record) for record in part.split(BREAK)]
        return
    its_layout = layouts.detect(measures.sample([text]))
    if its_layout in layouts.IN_PARAGRAPHS:
        yield from _blocks(text, replace(scheme, layout=its_layout))
    else:
        yield from _lines(text)


def _lines(text: str) -> Iterator[list[str]]:
    for part in cut_after(text, LINE_END):
        yield part.split("\n")


def _blocks(text: str, scheme: Scheme) -> Iterator[list[str]]:
    """Paragraphs, or what stands for them: stanzas, speeches, recipes or tunes."""
    if scheme.layout == "prose":
        yield from ([paragraph] for paragraph in _paragraphs(text, scheme))
    elif scheme.layout in entries.SPLITTERS:
        yield from ([_trim_lines(entry)] for entry in entries.SPLITTERS[scheme.layout](text))
    else:
        for part in cut_after(text, _BLANK_LINE):
            yield [_trim_lines(block) for block in _BLANK_LINE.split(part)]


def _stream(text: str, scheme: Scheme) -> Iterator[str]:
    """The text as one stream. It ends in one line break, whether or not the file did."""
    if scheme.tokens in ("word", "jieba") and scheme.layout == "prose":
        yield from (paragraph + "\n" for paragraph in _paragraphs(text, scheme))
        return
    if scheme.tokens == "space":
        text = _MARKERS.sub("", text)
    for part in cut_after(text.lstrip("\n").rstrip() + "\n", LINE_END):
        yield part if scheme.raw else _trim_lines(part)


def _trim_lines(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n")))


def _paragraphs(text: str, scheme: Scheme) -> Iterator[str]:
    """Each paragraph of prose on one line."""
    if "\n" not in text:
        yield from filter(None, [text.strip()])
        return
    boundary = _NEW_PARAGRAPH if measures.is_wrapped(measures.sample([text])) else LINE_END
    keeps_latin_apart = scheme.edition > FIRST_EDITION and scheme.language in ("zh", "ja")
    for part in cut_after(text, boundary):
        blocks = (piece for block in boundary.split(part) for piece in _HEADING.split(block))
        yield from filter(None, (unwrap(block, keeps_latin_apart) for block in blocks))


def unwrap(paragraph: str, keeps_latin_apart: bool = True) -> str:
    """Between Chinese characters a line break is no space. Beside a Latin word it is, if others have one."""
    keeps_latin_apart = keeps_latin_apart and bool(_SPACED_LATIN.search(paragraph))
    joined: list[str] = []
    for line in filter(None, map(str.strip, paragraph.split("\n"))):
        if joined:
            before, after = joined[-1][-1], line[0]
            is_run_together = is_unspaced(before) or is_unspaced(after)
            if not is_run_together or (keeps_latin_apart and _SPACED_LATIN.match(f"{before} {after}")):
                joined.append(" ")
        joined.append(line)
    return "".join(joined)
