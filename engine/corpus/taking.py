"""From documents to texts that are ready to tokenise, and the scheme that suits them."""

from typing import NamedTuple

from engine.corpus import languages, layout, measures, quotes, trimming
from engine.corpus.documents import Documents
from engine.corpus.reading import Reading, Scheme
from engine.corpus.tokenisers.base import BREAK
from engine.corpus.trimming import Trimmed


class Texts(NamedTuple):
    texts: list[str]
    scheme: Scheme
    cuts: list[str]
    guillemets_inwards: bool


def take(documents: Documents, reading: Reading) -> Texts:
    trimmed = [Trimmed(text, []) if reading.raw else trimming.without_frame(text) for text in documents.texts]
    texts = [text for text, _ in trimmed]
    sample = measures.sample(texts)
    scheme = _scheme(documents, texts, sample, reading)
    if not reading.raw:
        unescaped = [trimming.unescaped(text, scheme) for text in texts]
        texts = [text for text, _ in unescaped]
        trimmed += unescaped
    cuts = dict.fromkeys(cut for _, its_cuts in trimmed for cut in its_cuts)
    return Texts(texts, scheme, list(cuts), quotes.guillemets_point_inwards(sample))


def _scheme(documents: Documents, texts: list[str], sample: str, reading: Reading) -> Scheme:
    """Where the documents are of several kinds, the kind that has most of the text decides."""
    half = sum(map(len, texts)) / 2
    in_records = sum(len(text) for text in texts if BREAK in text) > half
    marked = [document.content for document in documents.found if document.content.in_paragraphs]
    in_lines = sample.replace(BREAK, "\n")
    if sum(len(content.text) for content in marked) > half:
        its_layout = layout.of_paragraphs(in_lines)
    else:
        its_layout = layout.detect(in_lines)
    is_talk = any(document.content.is_talk for document in documents.found)
    if in_records and is_talk and its_layout != "prose":
        its_layout = "lines"  # however short its messages are
    if (reading.tokens == "space" or its_layout == "tokenised") and not any("\n" in text for text in texts):
        in_records = False  # they are lines, as other tools read tokenised text
    language = languages.code_of(reading.language) if reading.language else languages.detect(in_lines)
    return Scheme.resolve(reading, its_layout, language, in_records=in_records)
