"""From documents to texts that are ready to tokenise, and the scheme that suits them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from engine.corpus import languages, quotes
from engine.corpus.files.documents import Documents
from engine.corpus.formats.content import Example, Tally
from engine.corpus.layout import layouts, measures
from engine.corpus.layout.trimming import Trimming
from engine.corpus.reading import Reading, Scheme
from engine.corpus.tokenisers.base import BREAK

_EXAMPLE, _LEAD = 200, 30  # characters: in all, and before the first that is cut


class Texts(NamedTuple):
    texts: list[str]
    scheme: Scheme
    cuts: list[Tally | str]
    example: Example | None
    guillemets_inwards: bool


def take(documents: Documents, reading: Reading) -> Texts:
    trimmed = [
        Trimming(text).cut(reading.strip, raw=reading.raw).cut_markers(raw=reading.raw)
        for text in documents.texts
    ]
    sample = measures.sample([each.text for each in trimmed])
    scheme = _scheme(documents, trimmed, sample, reading)
    texts = [each.unescape(scheme).text for each in trimmed]
    cuts = [cut for each in trimmed for cut in each.cuts]
    matched = {expression for each in trimmed for expression in each.matched}
    cuts += [f"nothing matching {expression}" for expression in reading.strip if expression not in matched]
    examples = [each.example for each in trimmed] + [each.content.example for each in documents.found]
    example = next(map(_clipped, filter(None, examples)), None)
    return Texts(texts, scheme, cuts, example, quotes.guillemets_point_inwards(sample))


def _clipped(example: Example) -> Example:
    before, after = (line.strip() for line in example)
    start = max(len(os.path.commonprefix([before, after])) - _LEAD, 0)  # noqa: RUF071
    return before[start:][:_EXAMPLE], after[start:][:_EXAMPLE]


def _scheme(documents: Documents, trimmed: list[Trimming], sample: str, reading: Reading) -> Scheme:
    """Where the documents are of several kinds, the kind that has most of the text decides."""
    texts = [each.text for each in trimmed]
    contents = [document.content for document in documents.found]

    def in_most(is_so: Iterable[bool]) -> bool:
        return sum(map(len, compress(texts, is_so))) > sum(map(len, texts)) / 2

    in_records = in_most(BREAK in text for text in texts)
    in_lines = sample.replace(BREAK, "\n")
    was_tagged = in_most(each.layout == "tokenised" for each in trimmed)
    if was_tagged or in_most(content.format == "conll" for content in contents):
        its_layout = "tokenised"
    elif in_most(content.in_paragraphs for content in contents):
        its_layout = layouts.of_paragraphs(in_lines)
    else:
        its_layout = layouts.detect(in_lines)
    if its_layout in layouts.IN_PARAGRAPHS and in_most(each.layout == "lines" for each in trimmed):
        its_layout = "list" if its_layout == "poems" else "lines"
    if in_records and its_layout != "prose" and any(content.is_talk for content in contents):
        its_layout = "lines"  # however short its messages are
    if (reading.tokens == "space" or its_layout == "tokenised") and not any("\n" in text for text in texts):
        in_records = False  # they are lines, as other tools read tokenised text
    language = languages.code_of(reading.language) if reading.language else languages.detect(in_lines)
    scheme = Scheme.resolve(reading, its_layout, language, in_records=in_records)
    return replace(scheme, annotation=tuple(sorted({noun for each in trimmed for noun in each.annotation})))
