"""A corpus: some documents, read one way, split, and numbered by their own vocabulary."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.arrays import Ids
from engine.corpus import gutenberg, layout, quotes
from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.corpus.reading import Reading, Scheme
from engine.corpus.repeats import find_origins, seen_share, was_trained_on
from engine.corpus.sources import Shelf, Source, address, read_sources
from engine.corpus.spacing import learn_glue
from engine.corpus.split import Part, line_ends, split
from engine.corpus.summary import Summary
from engine.corpus.tokens import BREAK
from engine.corpus.vocabulary import END, MARKERS, UNKNOWN, Vocabulary, number_tokens
from engine.errors import UserError
from engine.limits import MAX_VOCABULARY
from engine.progress import Progress, silent


@dataclass(frozen=True)
class Corpus:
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
    def copies(self) -> Copies:
        return Copies(self.train, self.vocabulary)

    @cached_property
    def all_copies(self) -> Copies:
        """Like `copies`, but of all the user's text, trained on or not."""
        ids = np.concatenate(list(self.parts.values()))
        return Copies(_within(self.vocabulary, ids), self.vocabulary)

    def seen_share(self, text: Encoded) -> float:
        """How much of a text the training part has."""
        return seen_share(self.train, text, self.vocabulary)

    @property
    def validates(self) -> bool:
        """Whether it has validation text that can tell a better model from a worse one."""
        return bool(self.valid.known.any()) and not self.summary.valid_unknown


def read_corpus(
    sources: Sequence[Source],
    reading: Reading,
    downloads: Path,
    valid: Source | None = None,
    progress: Progress = silent,
) -> Corpus:
    """Read the sources. With `valid`, that text validates and none of the corpus is held out."""
    read_at = time.time()
    shelf = read_sources(sources, reading.encoding, downloads, progress)
    texts, cuts = _trim(shelf, reading)
    glimpse = layout.sample(texts)
    scheme = Scheme.resolve(reading, layout.detect(glimpse))
    ids, types = number_tokens(texts, scheme, progress=progress)
    name = _title(sources, shelf)
    if not len(ids) or not glimpse.strip():
        raise UserError(f"{name} has no text left once it is read.", "Try --raw, or another file.")
    fingerprint = split_fingerprint = _hash(ids, types)
    preview = [types[token] for token in ids[:300]]

    glue = learn_glue(glimpse) if scheme.tokens != "space" else {}
    skipped, damage, repeated = shelf.skipped, shelf.damage, None

    if valid is None:
        progress(1, "looking for repeats")
        part_of, repeated, changed = split(ids, find_origins(ids, types, scheme), line_ends(ids, types))
        parts = [ids[part_of == part] for part in Part]
        if changed:
            split_fingerprint = _hash(np.concatenate([ids, part_of]), types)
    else:
        given = read_sources([valid], reading.encoding, downloads, progress)
        skipped, damage = skipped + given.skipped, damage + given.damage
        others, _ = _trim(given, reading)
        if scheme.tokens != "space":
            known = quotes.frequencies([types[old] for old in _by_frequency(ids, len(types))])
            others = [quotes.adapt(text, known, glue)[0] for text in others]
        valid_ids, types = number_tokens(others, scheme, types, progress)
        parts = [ids, valid_ids, ids[:0], ids[:0]]
        split_fingerprint = _hash(np.concatenate([ids, [-1], valid_ids]), types)

    # Renumber: the markers, the training words from the commonest down, then all the others.
    order = _by_frequency(parts[Part.TRAIN], len(types))
    renumber = np.empty(len(types), np.int32)
    renumber[order] = np.arange(len(types))
    types = [types[old] for old in order]
    train, validation, test, set_aside = (renumber[part] for part in parts)
    seen = max(int(train.max()) + 1, len(MARKERS))
    if (size := min(seen, MAX_VOCABULARY)) < seen:
        cuts.append(f"the {seen - size:,} rarest words, past the vocabulary's cap, read as <unk>")
    vocabulary = Vocabulary(types[:size], scheme, glue, knows_unk=UNKNOWN in train)
    held_out = np.concatenate([validation, test])
    valid_text = vocabulary.restrict(validation, types[size:])
    valid_seen = False
    if valid is not None:
        valid_seen = was_trained_on(seen_share(_within(vocabulary, train), valid_text, vocabulary))

    summary = Summary(
        name=name,
        sources=[address(source) for source in sources],
        valid_source=None if valid is None else address(valid),
        reading=reading,
        scheme=scheme,
        read_at=read_at,
        encoding=", ".join(dict.fromkeys(document.encoding for document in shelf.documents)),
        files=len(shelf.documents),
        size=sum(document.size for document in shelf.documents),
        skipped=skipped,
        cuts=cuts,
        units=max(int(np.count_nonzero(ids == END)), 1),
        tokens=len(ids),
        vocabulary=size,
        train_tokens=len(train),
        valid_tokens=len(validation),
        test_tokens=len(test),
        valid_seen=valid_seen,
        unknown_share=float(np.mean(held_out >= size)) if len(held_out) else None,
        fingerprint=fingerprint,
        split_fingerprint=split_fingerprint,
        preview=preview,
        repeated_tokens=repeated,
        set_aside_tokens=len(set_aside),
        valid_unknown=vocabulary.knows_too_little(valid_text),
        damage=damage,
    )
    named_parts: dict[str, Ids] = {"train": train, "valid": validation, "test": test, "set_aside": set_aside}
    return Corpus(summary, vocabulary, types[size:], named_parts)


def _by_frequency(ids: Ids, types: int) -> list[int]:
    """Every type's number: the markers', and then the others' from the commonest down."""
    counts = np.bincount(ids, minlength=types)[len(MARKERS) :]
    return [END, UNKNOWN, *(np.argsort(-counts, kind="stable") + len(MARKERS)).tolist()]


def _trim(shelf: Shelf, reading: Reading) -> tuple[list[str], list[str]]:
    """Each document's text without what the reading cuts, and a list of what that was."""
    if reading.raw:
        return shelf.texts, []
    trimmed = [gutenberg.cut(text) for text in shelf.texts]
    cuts = dict.fromkeys(cut for _, cuts in trimmed for cut in cuts)
    return [text for text, _ in trimmed], list(cuts)


def _title(sources: Sequence[Source], shelf: Shelf) -> str:
    first = address(sources[0])
    name = shelf.documents[0].name if first == "-" else Path(first).name
    return name + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")


def _hash(ids: Ids, types: Sequence[str]) -> str:
    digest = hashlib.sha256(BREAK.join(types).encode())
    digest.update(np.ascontiguousarray(ids, "<i4").data)
    return digest.hexdigest()[:16]


def _within(vocabulary: Vocabulary, ids: Ids) -> Ids:
    """With <unk> for each word that the vocabulary lacks. A text with none is not copied."""
    size = len(vocabulary.tokens)
    if ids.max() < size:
        return ids
    return np.where(ids < size, ids, UNKNOWN)
