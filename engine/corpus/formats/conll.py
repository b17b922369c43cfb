"""CoNLL and CoNLL-U: a token a line with its tags beside it, and a blank line after each sentence."""

import re
from collections.abc import Iterator

from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content
from engine.corpus.layout.measures import NEARLY_ALL, share
from engine.corpus.reading import Selection
from engine.corpus.tally import Category

_TAG = re.compile(r"[A-Z][A-Z$_]{0,7}|[BIESM]-\S+")
#: Any tagged text has many of these, and a list whose lines end in capitals has not.
_USUAL_TAG, _USUAL_TAGS = re.compile(r"O|NN\w*|NOUN|PUNCT|[BI]-\S+"), 0.1
#: The token # begins no comment.
_COMMENT = re.compile(rf"^(?:#(?![ \t](?:#.*|{_TAG.pattern})$).*|-DOCSTART-.*)\n", re.MULTILINE)
_TOKENS_PER_SENTENCE, _TOKENS_PER_TAG = 3, 2  # a tagged text has more, on average
_UNIVERSAL_FIELDS, _JUDGED = 10, 20_000
_SENTENCES = Category("sentence", lambda n: ngettext("{count:,} sentence", "{count:,} sentences", n))


def looks_like(text: str, selection: Selection) -> bool:
    sentences = list(_sentences(text[:_JUDGED]))
    rows = [row for sentence in sentences for row in sentence]
    if not rows or not selection.knows_annotation or len(rows[0]) < 2:
        return False
    if len(rows[0]) == _UNIVERSAL_FIELDS:
        return rows[0][0] in ("1", "1-2") and share(rows, lambda row: row[0][:1].isdigit()) > NEARLY_ALL
    tags = [row[-1] for row in rows if len(row) == len(rows[0]) and " " not in row[0]]
    well_formed = [tag for tag in tags if _TAG.fullmatch(tag)]
    is_tagged = len(well_formed) > NEARLY_ALL * len(rows) and share(tags, _USUAL_TAG.fullmatch) > _USUAL_TAGS
    tags_repeat = len(set(tags)) < len(rows) / _TOKENS_PER_TAG
    is_in_sentences = tags_repeat and 1 < len(sentences) < len(rows) / _TOKENS_PER_SENTENCE
    return is_tagged and (is_in_sentences or text.startswith("-DOCSTART-"))


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    lines = [" ".join(filter(None, map(_word, sentence))) for sentence in _sentences(text)]
    first = next(_sentences(text[:_JUDGED]))[0]
    example = " ".join(first), _word(first)
    taken = _SENTENCES.counted(len(lines))
    return Content("conll", "\n".join(lines), [taken], [_("the tags and comments")], example=example)


def _sentences(text: str) -> Iterator[list[list[str]]]:
    blocks = filter(None, map(str.strip, re.split(r"\n\s*\n", _COMMENT.sub("", text))))
    return ([line.split("\t" if "\t" in line else None) for line in block.split("\n")] for block in blocks)


def _word(row: list[str]) -> str:
    """CoNLL-U numbers its words. A range of numbers is a contraction, whose words follow."""
    if len(row) == _UNIVERSAL_FIELDS:
        return row[1] if row[0].isdigit() else ""
    return row[0]
