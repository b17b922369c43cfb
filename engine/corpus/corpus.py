"""A corpus: some documents, read one way, split, and numbered by their own vocabulary."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Ids
from engine.corpus import gutenberg, layout
from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.corpus.reading import Reading, Scheme
from engine.corpus.sources import Shelf, Source, address, read_sources
from engine.corpus.spacing import learn_glue
from engine.corpus.split import split
from engine.corpus.tokens import BREAK
from engine.corpus.vocabulary import END, MARKERS, UNKNOWN, Vocabulary, number_tokens
from engine.errors import UserError
from engine.limits import MAX_VOCABULARY
from engine.progress import Progress, silent


@dataclass(frozen=True)
class Summary:
    """How a corpus was read, and what came of it. It is saved with each model."""

    name: str
    sources: list[str]
    valid_source: str | None
    reading: Reading
    scheme: Scheme
    read_at: float
    encoding: str
    files: int
    size: int
    skipped: list[str]
    cuts: list[str]
    units: int
    tokens: int
    vocabulary: int
    train_tokens: int
    valid_tokens: int
    test_tokens: int
    #: Whether the text given for validation is mostly training text.
    valid_seen: bool
    #: The share of held-out tokens that training never saw.
    unknown_share: float | None
    #: A hash of the tokens alone.
    fingerprint: str
    #: Equal for two corpora with the same tokens in the same three parts.
    split_fingerprint: str
    preview: list[str]

    @property
    def remarks(self) -> list[str]:
        """What the user should know about the reading, beyond its counts."""
        remarks = [f"Cut: {cut}." for cut in self.cuts]
        remarks += [f"Skipped: {reason}" for reason in self.skipped]
        if not self.valid_tokens:
            remarks.append("The text is too small to hold any out, so it has no held-out figure.")
        if self.valid_seen:
            remarks.append("The model is trained on its validation text, so its figures flatter it.")
        return remarks

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Summary":
        nested: dict[str, Any] = {"reading": Reading(**saved["reading"]), "scheme": Scheme(**saved["scheme"])}
        return cls(**saved | nested)


@dataclass(frozen=True)
class Corpus:
    """The three parts keep every word: an id past the vocabulary's end numbers a word of `extra`."""

    summary: Summary
    vocabulary: Vocabulary
    extra: list[str]
    parts: dict[str, Ids]

    @cached_property
    def train(self) -> Ids:
        ids, size = self.parts["train"], len(self.vocabulary.tokens)
        return ids if ids.max() < size else np.where(ids < size, ids, UNKNOWN)

    @cached_property
    def valid(self) -> Encoded:
        return self.vocabulary.restrict(self.parts["valid"], self.extra)

    @cached_property
    def test(self) -> Encoded:
        return self.vocabulary.restrict(self.parts["test"], self.extra)

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.train, self.vocabulary)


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

    if valid is None:
        parts = split(ids)
    else:
        others, _ = _trim(read_sources([valid], reading.encoding, downloads, progress), reading)
        valid_ids, types = number_tokens(others, scheme, types, progress)
        parts = ids, valid_ids, ids[:0]
        split_fingerprint = _hash(np.concatenate([ids, [-1], valid_ids]), types)

    # Renumber: the markers, the training words from the commonest down, then all the others.
    counts = np.bincount(parts[0], minlength=len(types))
    order = np.concatenate([[END, UNKNOWN], np.argsort(-counts[2:], kind="stable") + 2])
    renumber = np.empty(len(types), np.int32)
    renumber[order] = np.arange(len(types))
    types = [types[old] for old in order.tolist()]
    seen = len(MARKERS) + int(np.count_nonzero(counts[2:]))
    if (size := min(seen, MAX_VOCABULARY)) < seen:
        cuts.append(f"the {seen - size:,} rarest words, past the vocabulary's cap, read as <unk>")
    glue = learn_glue(glimpse) if scheme.tokens == "word" else {}
    vocabulary = Vocabulary(types[:size], scheme, glue, knows_unk=bool(counts[UNKNOWN]))
    train, validation, test = (renumber[part] for part in parts)
    held_out = np.concatenate([validation, test])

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
        skipped=shelf.skipped,
        cuts=cuts,
        units=max(int(np.count_nonzero(ids == END)), 1),
        tokens=len(ids),
        vocabulary=size,
        train_tokens=len(train),
        valid_tokens=len(validation),
        test_tokens=len(test),
        valid_seen=valid is not None and Copies(train, vocabulary).overlaps(validation),
        unknown_share=float(np.mean(held_out >= size)) if len(held_out) else None,
        fingerprint=fingerprint,
        split_fingerprint=split_fingerprint,
        preview=preview,
    )
    named_parts: dict[str, Ids] = {"train": train, "valid": validation, "test": test}
    return Corpus(summary, vocabulary, types[size:], named_parts)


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
