"""A corpus: some documents, tokenised, split into sets, and numbered by their own vocabulary.

`read_corpus` takes the user's files through every stage.
"""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_VOCABULARY
from engine.base.messages import Message, _, ngettext, pgettext
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.book.tokens import MARKERS
from engine.corpus import fingerprints, languages
from engine.corpus.codec import Encoded
from engine.corpus.files.documents import Documents, read_sources
from engine.corpus.files.sources import Source, address
from engine.corpus.layout import layouts, measures, trimming
from engine.corpus.layout.sequences import slices
from engine.corpus.layout.trimming import Trimming
from engine.corpus.plain_text import BREAK
from engine.corpus.reading import Reading, Scheme
from engine.corpus.split import sets
from engine.corpus.split.copies import Copies
from engine.corpus.split.repeats import seen_share, was_trained_on
from engine.corpus.split.sets import Part
from engine.corpus.summary import Summary
from engine.corpus.tally import (
    BeforeAndAfter,
    Dropped,
    Item,
    added_up,
    cut_notes,
    example_notes,
    list_dropped,
)
from engine.corpus.tokenisers import quotes
from engine.corpus.tokenisers.base import END, UNKNOWN, Numbered
from engine.corpus.vocabulary import Learned, Vocabulary, tokeniser_for
from engine.machine.memory import return_freed_memory

#: A part that only some corpora have: the training text of a base model, or of a mixture's other models.
EARLIER = "earlier"

_PREVIEW_TOKENS = 300
_SPEAKERS_KEPT = 1000
_EXAMPLE, _LEAD = 200, 30  # characters: in all, and before the first that is cut


@dataclass(frozen=True, repr=False)
class Corpus(Tabular):
    """`parts` has the ids of each set. An id past the vocabulary's end numbers a word of `extra`."""

    summary: Summary
    vocabulary: Vocabulary
    extra: list[str]
    parts: dict[str, Ids]

    @cached_property
    def train(self) -> Ids:
        return _within(self.vocabulary, self.parts["train"])

    @cached_property
    def valid(self) -> Encoded:
        return self.vocabulary.restrict(self.parts["valid"], self.extra)

    @cached_property
    def test(self) -> Encoded:
        return self.vocabulary.restrict(self.parts["test"], self.extra)

    @cached_property
    def seen(self) -> Ids:
        """All that its model was trained on, with the text of any model that it was made from."""
        if EARLIER not in self.parts:
            return self.train
        return np.concatenate([_within(self.vocabulary, self.parts[EARLIER]), self.train])

    @cached_property
    def token_counts(self) -> Ids:
        """How often each token of the vocabulary occurs in `seen`."""
        return np.bincount(self.seen, minlength=len(self.vocabulary.tokens))

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.seen, self.vocabulary)

    @cached_property
    def all_copies(self) -> Copies:
        """Like `copies`, but of all the user's text, trained on or not."""
        ids = np.concatenate(list(self.parts.values()))
        return Copies(_within(self.vocabulary, ids), self.vocabulary)

    def seen_share(self, text: Encoded) -> float:
        """How much of a text its model was trained on."""
        return seen_share(self.seen, text, self.vocabulary)

    @property
    def validates(self) -> bool:
        """Whether it has validation text that can tell a better model from a worse one."""
        return bool(self.valid.known.any()) and not self.summary.valid_unknown

    def table(self) -> Table:
        summary = self.summary
        counts = {
            _("sequences"): summary.units,
            _("vocabulary"): summary.vocabulary,
            pgettext("set", "train"): summary.train_tokens,
            pgettext("set", "valid"): summary.valid_tokens,
            pgettext("set", "test"): summary.test_tokens,
        }
        title = _("{corpus}, read as {scheme}", corpus=summary.name, scheme=summary.scheme.label)
        row = [f"{count:,}" for count in counts.values()]
        return Table(list(counts), [row], counts, title, footer="\n".join(map(str, summary.remarks)))


@dataclass(frozen=True)
class Sequences:
    #: Each as a model would write it, in the files' order.
    texts: list[str]
    #: What was not read as it stands.
    remarks: list[Note]


class _Trimmed(NamedTuple):
    """The documents' texts, ready to tokenise, and the scheme that suits them."""

    texts: list[str]
    scheme: Scheme
    cuts: list[Item]
    example: BeforeAndAfter | None
    guillemets_inwards: bool


def read_corpus(
    sources: Sequence[Source],
    reading: Reading,
    downloads: Path,
    valid: Source | None = None,
    progress: Progress = silent,
) -> Corpus:
    """Read the sources. With `valid`, that text is the validation set, and none of the corpus is held out."""
    read_at = time.time()
    documents, trimmed, whole = _read_tokens(sources, reading, downloads, progress)
    return_freed_memory()
    scheme = trimmed.scheme

    skipped, damage = documents.skipped, documents.damage
    if valid is None:
        progress(1, _("looking for repeats"))
        divided = sets.hold_out(whole, _before_merging(scheme))
    else:
        given = read_sources([valid], reading.encoding, scheme.selection, downloads, progress)
        skipped = [*skipped, *given.skipped]
        damage = [*damage, *given.damage]
        divided = sets.with_validation(whole.ids, _validation(given, whole, trimmed, progress))
    fingerprint = fingerprints.of_text(*whole)
    sequences = max(int(np.count_nonzero(whole.ids == END)), 1)

    learned = Learned(guillemets_inwards=trimmed.guillemets_inwards)
    if scheme.tokens == "subword":
        subwords, divided = sets.in_subwords(divided, reading.pieces, progress)
        learned = replace(learned, merges=subwords.merges)
        own_parts = divided.parts if valid is None else divided.parts[:1]
        whole = Numbered(np.concatenate(own_parts), divided.types)
        fingerprint = divided.fingerprint

    divided = sets.renumbered(divided)
    train, validation, test, set_aside = divided.parts
    vocabulary, cap = _vocabulary(divided, scheme, learned)
    size = len(vocabulary.tokens)
    extra = divided.types[size:]

    held_out = np.concatenate([validation, test])
    valid_text = vocabulary.restrict(validation, extra)
    valid_seen = False
    if valid is not None:
        valid_seen = was_trained_on(seen_share(_within(vocabulary, train), valid_text, vocabulary))
    repeated_share = divided.repeated_share
    summary = Summary(
        name=_title(sources, documents),
        sources=[address(source) for source in sources],
        valid_source=None if valid is None else address(valid),
        reading=reading,
        scheme=scheme,
        read_at=read_at,
        format=_each_once(document.content.format for document in documents.found),
        encoding=_each_once(document.encoding for document in documents.found),
        files=len(documents.found),
        size=sum(document.size for document in documents.found),
        taken=documents.taken,
        left=documents.left,
        speakers=documents.speakers[:_SPEAKERS_KEPT],
        skipped=skipped,
        cuts=[*added_up(trimmed.cuts), *cap],
        example=trimmed.example,
        units=sequences,
        tokens=len(whole.ids),
        vocabulary=size,
        train_tokens=len(train),
        valid_tokens=len(validation),
        test_tokens=len(test),
        valid_seen=valid_seen,
        unknown_share=float(np.mean(held_out >= size)) if len(held_out) else None,
        fingerprint=fingerprint,
        split_fingerprint=divided.fingerprint,
        preview=[whole.types[token] for token in whole.ids[:_PREVIEW_TOKENS]],
        repeated_tokens=None if repeated_share is None else round(repeated_share * len(whole.ids)),
        set_aside_tokens=len(set_aside),
        valid_unknown=vocabulary.knows_too_little(valid_text),
        damage=damage,
    )
    named_parts = {"train": train, "valid": validation, "test": test, "set_aside": set_aside}
    return Corpus(summary, vocabulary, extra, named_parts)


def read_sequences(
    sources: Sequence[Source], reading: Reading, downloads: Path, progress: Progress = silent
) -> Sequences:
    """The text as a model is given it, before it is split into sets."""
    documents, trimmed, (ids, types) = _read_tokens(sources, reading, downloads, progress)
    every_token = Vocabulary(types, _before_merging(trimmed.scheme))
    texts = list(filter(None, every_token.written_sequences(ids)))
    notes = [*documents.notes, *cut_notes(added_up(trimmed.cuts)), *example_notes(trimmed.example)]
    return Sequences(texts, notes)


def read_dropped(
    sources: Sequence[Source], reading: Reading, downloads: Path, progress: Progress = silent
) -> list[Dropped]:
    """All that the sources hold and that is not read. No model keeps it, so the files are read afresh."""
    documents = read_sources(sources, reading.encoding, reading.selection, downloads, progress)
    items = [item for document in documents.found for item in document.content.left]
    return list_dropped([*items, *_trim(documents, reading).cuts], documents.skipped)


def _read_tokens(
    sources: Sequence[Source], reading: Reading, downloads: Path, progress: Progress
) -> tuple[Documents, _Trimmed, Numbered]:
    """What was found, how it was trimmed, and its tokens. The texts themselves are let go, being large."""
    documents = read_sources(sources, reading.encoding, reading.selection, downloads, progress)
    trimmed = _trim(documents, reading)
    whole = _tokenise(trimmed.texts, trimmed.scheme, MARKERS, progress)
    if len(whole.ids) == 0 or all(not text or text.isspace() for text in trimmed.texts):
        name = _title(sources, documents)
        raise UserError(_("{name} has no text left once it is read.", name=name), Hint(Fix.TRY_RAW))
    return documents.without_texts(), trimmed._replace(texts=[], cuts=[*added_up(trimmed.cuts)]), whole


def _trim(documents: Documents, reading: Reading) -> _Trimmed:
    trimmed = [
        Trimming(text).cut(reading.strip, raw=reading.raw).cut_markers(raw=reading.raw)
        for text in documents.texts
    ]
    sample = measures.sample([each.text for each in trimmed])
    scheme = _scheme(documents, trimmed, sample, reading)
    texts = [each.unescape(scheme).text for each in trimmed]
    cuts = [cut for each in trimmed for cut in each.cuts]
    matched = {expression for each in trimmed for expression in each.matched}
    cuts += [
        _("nothing matching {expression}", expression=expression)
        for expression in reading.strip
        if expression not in matched
    ]
    examples = [each.example for each in trimmed] + [each.content.example for each in documents.found]
    example = next(map(_clipped, filter(None, examples)), None)
    return _Trimmed(texts, scheme, cuts, example, quotes.guillemets_point_inwards(sample))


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
    return replace(scheme, annotation=tuple(sorted({kind for each in trimmed for kind in each.annotation})))


def _clipped(example: BeforeAndAfter) -> BeforeAndAfter:
    """Short enough to show, and starting a little before the first difference."""
    before, after = (line.strip() for line in example)
    start = max(len(os.path.commonprefix([before, after])) - _LEAD, 0)  # noqa: RUF071
    return before[start:][:_EXAMPLE], after[start:][:_EXAMPLE]


def _tokenise(texts: Sequence[str], scheme: Scheme, types: Sequence[str], progress: Progress) -> Numbered:
    tokeniser = tokeniser_for(_before_merging(scheme), Learned())
    return tokeniser.split(slices(texts, scheme, progress), types)


def _before_merging(scheme: Scheme) -> Scheme:
    """Subword tokens are learned from the training set, so the text is characters until it is split."""
    return replace(scheme, tokens="char") if scheme.tokens == "subword" else scheme


def _validation(given: Documents, train: Numbered, trimmed: _Trimmed, progress: Progress) -> Numbered:
    """A validation text that the user gives, read as the training text was, and in its style of quotes."""
    texts = [trimming.trim(text, trimmed.scheme).text for text in given.texts]
    if trimmed.scheme.tokens != "space":
        commonest_first = [train.types[token] for token in sets.by_frequency(train.ids, train.types)]
        known_styles = quotes.frequencies(commonest_first)
        texts = [quotes.adapt(text, known_styles, trimmed.guillemets_inwards)[0] for text in texts]
    return _tokenise(texts, trimmed.scheme, train.types, progress)


def _vocabulary(divided: sets.Divided, scheme: Scheme, learned: Learned) -> tuple[Vocabulary, list[Message]]:
    """The training set's tokens, and what was cut from them if they are too many."""
    train = divided.parts[Part.TRAIN]
    size = max(int(train.max()) + 1, len(MARKERS))
    if scheme.tokens == "subword":  # even a byte that training never saw, so that any text can be spelled
        size = len(divided.types)
    cuts = []
    if size > MAX_VOCABULARY:
        cuts.append(
            ngettext(
                "the {count:,} rarest word, past the vocabulary's cap, read as <unk>",
                "the {count:,} rarest words, past the vocabulary's cap, read as <unk>",
                size - MAX_VOCABULARY,
            )
        )
        size = MAX_VOCABULARY
    return Vocabulary(divided.types[:size], scheme, replace(learned, knows_unk=UNKNOWN in train)), cuts


def _within(vocabulary: Vocabulary, ids: Ids) -> Ids:
    """The ids with <unk> for each word that the vocabulary lacks. A text with none is not copied."""
    size = len(vocabulary.tokens)
    if ids.max() < size:
        return ids
    return np.where(ids < size, ids, UNKNOWN)


def _title(sources: Sequence[Source], documents: Documents) -> Message:
    first = address(sources[0])
    name = documents.found[0].name if first == "-" else Path(first).name
    if len(sources) > 1:
        return ngettext(
            "{names} and {count:,} more", "{names} and {count:,} more", len(sources) - 1, names=name
        )
    return name if isinstance(name, Message) else Message(name)


def _each_once(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))
