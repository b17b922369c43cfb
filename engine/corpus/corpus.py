"""A corpus: some documents, read one way, split, and numbered by their own vocabulary."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_VOCABULARY
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.corpus import fingerprints, quotes
from engine.corpus.codec import Encoded
from engine.corpus.files.documents import Documents, read_sources
from engine.corpus.files.sources import Source, address
from engine.corpus.formats.content import Tally, added_up
from engine.corpus.layout import trimming
from engine.corpus.layout.sequences import slices
from engine.corpus.reading import Reading, Scheme
from engine.corpus.remarks import Example, Trimmed
from engine.corpus.split import parts
from engine.corpus.split.blocks import Part
from engine.corpus.split.copies import Copies
from engine.corpus.split.repeats import seen_share, was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.taking import Texts, take
from engine.corpus.tokenisers.base import END, MARKERS, UNKNOWN, Numbered
from engine.corpus.tokenisers.choosing import Learned, tokeniser_for
from engine.corpus.vocabulary import Vocabulary
from engine.machine.memory import return_freed_memory

#: A part that only some corpora have: the training text of the models that theirs was made from.
EARLIER = "earlier"

_PREVIEW_TOKENS = 300
_SPEAKERS_KEPT = 1000
_NOT_LISTED = "not listed one by one"


@dataclass(frozen=True, repr=False)
class Corpus(Tabular):
    """The parts keep every word: an id past the vocabulary's end numbers a word of `extra`."""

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
        """How often each token of the vocabulary occurs in that."""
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
            "units": summary.units,
            "vocabulary": summary.vocabulary,
            "train": summary.train_tokens,
            "valid": summary.valid_tokens,
            "test": summary.test_tokens,
        }
        title = f"{summary.name}, read as {summary.scheme}"
        row = [f"{count:,}" for count in counts.values()]
        return Table(list(counts), [row], counts, title, footer="\n".join(map(str, summary.remarks)))


@dataclass(frozen=True)
class Sequences:
    #: Each as a model would write it, in the files' order.
    texts: list[str]
    #: What was not read as it stands.
    remarks: list[Note]


class Dropped(NamedTuple):
    """Something that a file holds, and that is not read as its text."""

    kind: str
    text: str
    times: int


def read_corpus(
    sources: Sequence[Source],
    reading: Reading,
    downloads: Path,
    valid: Source | None = None,
    progress: Progress = silent,
) -> Corpus:
    """Read the sources. With `valid`, that text validates and none of the corpus is held out."""
    read_at = time.time()
    documents, taken, whole = _tokenised(sources, reading, downloads, progress)
    return_freed_memory()
    scheme = taken.scheme

    skipped, damage = documents.skipped, documents.damage
    if valid is None:
        progress(1, "looking for repeats")
        divided = parts.hold_out(whole, _before_merging(scheme))
    else:
        given = read_sources([valid], reading.encoding, scheme.selection, downloads, progress)
        skipped = [*skipped, *given.skipped]
        damage = [*damage, *given.damage]
        divided = parts.with_validation(whole.ids, _validation(given, whole, taken, progress))
    fingerprint = fingerprints.of_text(*whole)
    units = max(int(np.count_nonzero(whole.ids == END)), 1)

    learned = Learned(guillemets_inwards=taken.guillemets_inwards)
    if scheme.tokens == "subword":
        pieces, divided = parts.in_pieces(divided, reading.pieces, progress)
        learned = replace(learned, merges=pieces.merges)
        own_parts = divided.parts if valid is None else divided.parts[:1]
        whole = Numbered(np.concatenate(own_parts), divided.types)
        fingerprint = divided.fingerprint

    divided = parts.renumbered(divided)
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
        cuts=[*added_up(taken.cuts), *cap],
        example=taken.example,
        units=units,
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
    documents, taken, (ids, types) = _tokenised(sources, reading, downloads, progress)
    every_token = Vocabulary(types, _before_merging(taken.scheme))
    units = filter(None, every_token.written_sequences(ids))
    return Sequences(
        list(units), [*documents.remarks, *map(Trimmed, added_up(taken.cuts)), *Example.if_any(taken.example)]
    )


def read_dropped(
    sources: Sequence[Source], reading: Reading, downloads: Path, progress: Progress = silent
) -> list[Dropped]:
    documents = read_sources(sources, reading.encoding, reading.selection, downloads, progress)
    notes = [note for document in documents.found for note in document.content.left]
    notes += take(documents, reading).cuts
    counts = Counter(("file", reason) for reason in documents.skipped)
    for note in notes:
        if isinstance(note, Tally) and note.texts:
            counts.update((f"{note.noun} {note.rest}".strip(), text.strip()) for text in note.texts)
        elif isinstance(note, str) or note.number:
            counts[_NOT_LISTED, str(note)] += 1
    sizes = Counter(kind for kind, _ in counts)
    dropped = [Dropped(kind, text, times) for (kind, text), times in counts.items()]
    # The shortest lists come first, so that no long one hides them.
    return sorted(dropped, key=lambda each: (sizes[each.kind], each.kind))


def _before_merging(scheme: Scheme) -> Scheme:
    """Pieces spell what characters do, and cannot be learned until the training part is known."""
    return replace(scheme, tokens="char") if scheme.tokens == "subword" else scheme


def _split(texts: Sequence[str], scheme: Scheme, types: Sequence[str], progress: Progress) -> Numbered:
    tokeniser = tokeniser_for(_before_merging(scheme), Learned())
    return tokeniser.split(slices(texts, scheme, progress), types)


def _tokenised(
    sources: Sequence[Source], reading: Reading, downloads: Path, progress: Progress
) -> tuple[Documents, Texts, Numbered]:
    """What was found, how it was taken, and its tokens. The texts themselves are let go, being large."""
    documents = read_sources(sources, reading.encoding, reading.selection, downloads, progress)
    taken = take(documents, reading)
    whole = _split(taken.texts, taken.scheme, MARKERS, progress)
    if len(whole.ids) == 0 or all(not text or text.isspace() for text in taken.texts):
        name = _title(sources, documents)
        raise UserError(f"{name} has no text left once it is read.", Hint(Fix.TRY_RAW))
    return documents.without_texts(), taken._replace(texts=[], cuts=[*added_up(taken.cuts)]), whole


def _validation(given: Documents, train: Numbered, taken: Texts, progress: Progress) -> Numbered:
    texts = [trimming.trim(text, taken.scheme).text for text in given.texts]
    if taken.scheme.tokens != "space":
        commonest_first = [train.types[token] for token in parts.by_frequency(train.ids, train.types)]
        known_styles = quotes.frequencies(commonest_first)
        texts = [quotes.adapt(text, known_styles, taken.guillemets_inwards)[0] for text in texts]
    return _split(texts, taken.scheme, train.types, progress)


def _vocabulary(divided: parts.Divided, scheme: Scheme, learned: Learned) -> tuple[Vocabulary, list[str]]:
    """The training part's tokens, and what was cut from them if they are too many."""
    train = divided.parts[Part.TRAIN]
    size = max(int(train.max()) + 1, len(MARKERS))
    if scheme.tokens == "subword":  # even a byte that training never saw, so that any text can be spelled
        size = len(divided.types)
    cuts = []
    if size > MAX_VOCABULARY:
        cuts.append(f"the {size - MAX_VOCABULARY:,} rarest words, past the vocabulary's cap, read as <unk>")
        size = MAX_VOCABULARY
    return Vocabulary(divided.types[:size], scheme, replace(learned, knows_unk=UNKNOWN in train)), cuts


def _each_once(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))


def _title(sources: Sequence[Source], documents: Documents) -> str:
    first = address(sources[0])
    name = documents.found[0].name if first == "-" else Path(first).name
    if len(sources) > 1:
        return f"{name} and {len(sources) - 1} more"
    return name


def _within(vocabulary: Vocabulary, ids: Ids) -> Ids:
    """With <unk> for each word that the vocabulary lacks. A text with none is not copied."""
    size = len(vocabulary.tokens)
    if ids.max() < size:
        return ids
    return np.where(ids < size, ids, UNKNOWN)
