"""A corpus: some documents, read one way, split, and numbered by their own vocabulary."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.arrays import Ids
from engine.corpus import fingerprints, gutenberg, layout, quotes
from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.corpus.reading import Reading, Scheme
from engine.corpus.repeats import find_origins, seen_share, was_trained_on
from engine.corpus.sources import Documents, Source, address, read_sources
from engine.corpus.spacing import learn_glue
from engine.corpus.split import Part, line_ends, split
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import END, MARKERS, UNKNOWN, Vocabulary, number_tokens
from engine.errors import UserError
from engine.limits import MAX_VOCABULARY
from engine.progress import Progress, silent
from engine.remedies import Action, Remedy

_PREVIEW_TOKENS = 300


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
    documents = read_sources(sources, reading.encoding, downloads, progress)
    name = _title(sources, documents)
    texts, cuts = _trim(documents, reading)
    sample = layout.sample(texts)
    scheme = Scheme.resolve(reading, layout.detect(sample))
    ids, types = number_tokens(texts, scheme, progress=progress)
    if len(ids) == 0 or not sample.strip():
        raise UserError(f"{name} has no text left once it is read.", Remedy(Action.TRY_RAW))
    glue = {} if scheme.tokens == "space" else learn_glue(sample)

    skipped, damage = documents.skipped, documents.damage
    if valid is None:
        progress(1, "looking for repeats")
        divided = _hold_out(ids, types, scheme)
    else:
        given = read_sources([valid], reading.encoding, downloads, progress)
        skipped = [*skipped, *given.skipped]
        damage = [*damage, *given.damage]
        valid_texts, _ = _trim(given, reading)
        divided = _add_validation(ids, types, valid_texts, scheme, glue, progress)

    parts, types_by_frequency = _renumbered(divided)
    train, validation, test, set_aside = parts
    trained_types = max(int(train.max()) + 1, len(MARKERS))
    size = min(trained_types, MAX_VOCABULARY)
    if size < trained_types:
        cuts.append(f"the {trained_types - size:,} rarest words, past the vocabulary's cap, read as <unk>")
    vocabulary = Vocabulary(types_by_frequency[:size], scheme, glue, knows_unk=UNKNOWN in train)
    extra = types_by_frequency[size:]

    held_out = np.concatenate([validation, test])
    valid_text = vocabulary.restrict(validation, extra)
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
        encoding=", ".join(dict.fromkeys(document.encoding for document in documents.found)),
        files=len(documents.found),
        size=sum(document.size for document in documents.found),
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
        fingerprint=fingerprints.of_text(ids, types),
        split_fingerprint=divided.fingerprint,
        preview=[types[token] for token in ids[:_PREVIEW_TOKENS]],
        repeated_tokens=divided.repeated_tokens,
        set_aside_tokens=len(set_aside),
        valid_unknown=vocabulary.knows_too_little(valid_text),
        damage=damage,
    )
    named_parts = {"train": train, "valid": validation, "test": test, "set_aside": set_aside}
    return Corpus(summary, vocabulary, extra, named_parts)


class _Divided(NamedTuple):
    #: The ids in each `Part`, and the token that each id stands for.
    parts: list[Ids]
    types: list[str]
    fingerprint: str
    repeated_tokens: int | None


def _hold_out(ids: Ids, types: list[str], scheme: Scheme) -> _Divided:
    part_of, repeated, changed = split(ids, find_origins(ids, types, scheme), line_ends(ids, types))
    # A split that repeats did not change follows from the text alone, and has the text's own fingerprint.
    hashed = np.concatenate([ids, part_of]) if changed else ids
    return _Divided(
        [ids[part_of == part] for part in Part], types, fingerprints.of_text(hashed, types), repeated
    )


def _add_validation(
    ids: Ids,
    types: list[str],
    valid_texts: list[str],
    scheme: Scheme,
    glue: dict[str, str],
    progress: Progress,
) -> _Divided:
    if scheme.tokens != "space":
        known_styles = quotes.frequencies([types[token] for token in _by_frequency(ids, len(types))])
        valid_texts = [quotes.adapt(text, known_styles, glue)[0] for text in valid_texts]
    valid_ids, all_types = number_tokens(valid_texts, scheme, types, progress)
    fingerprint = fingerprints.of_text(np.concatenate([ids, [-1], valid_ids]), all_types)
    nothing = ids[:0]
    return _Divided([ids, valid_ids, nothing, nothing], all_types, fingerprint, repeated_tokens=None)


def _renumbered(divided: _Divided) -> tuple[list[Ids], list[str]]:
    """The markers come first, then the training words from the commonest down, and then all the others."""
    old_ids = _by_frequency(divided.parts[Part.TRAIN], len(divided.types))
    new_id_of = np.empty(len(old_ids), np.int32)
    new_id_of[old_ids] = np.arange(len(old_ids))
    return [new_id_of[part] for part in divided.parts], [divided.types[old_id] for old_id in old_ids]


def _by_frequency(ids: Ids, types: int) -> list[int]:
    """Every type's number: the markers', and then the others' from the commonest down."""
    counts = np.bincount(ids, minlength=types)[len(MARKERS) :]
    return [END, UNKNOWN, *(np.argsort(-counts, kind="stable") + len(MARKERS)).tolist()]


def _trim(documents: Documents, reading: Reading) -> tuple[list[str], list[str]]:
    """Each document's text without what the reading cuts, and a list of what that was."""
    if reading.raw:
        return documents.texts, []
    trimmed = [gutenberg.cut(text) for text in documents.texts]
    cuts = dict.fromkeys(cut for _, cuts in trimmed for cut in cuts)
    return [text for text, _ in trimmed], list(cuts)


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
