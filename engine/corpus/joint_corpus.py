"""A corpus for a model that has seen other texts too: a fine-tuned model, or a mixture.

It has one vocabulary for all the texts, and holds out nothing that any of the models was trained on.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.arrays import Ids
from engine.base.errors import UserError
from engine.base.limits import MAX_VOCABULARY
from engine.base.messages import _
from engine.corpus import fingerprints, plain_text
from engine.corpus.corpus import EARLIER, Corpus
from engine.corpus.plain_text import BREAK
from engine.corpus.split.repeats import repeats_of, was_trained_on
from engine.corpus.split.spans import Lines, line_ends
from engine.corpus.tokenisers.base import Numbering
from engine.corpus.vocabulary import Vocabulary, tokeniser_for

_HELD_OUT = ("valid", "test")


def union(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    """The first one's tokens and way of reading, and then the tokens that only the others have."""
    first = vocabularies[0]
    tokens = list(dict.fromkeys(token for vocabulary in vocabularies for token in vocabulary.tokens))
    if len(tokens) > MAX_VOCABULARY:
        raise UserError(
            _(
                "Together they have {size:,} different tokens, and the limit is {limit:,}.",
                size=len(tokens),
                limit=MAX_VOCABULARY,
            ),
            _("Use subword or char tokens."),
        )
    learned = replace(first.learned, knows_unk=any(each.learned.knows_unk for each in vocabularies))
    return Vocabulary(tokens, first.scheme, learned)


def joined(corpus: Corpus, others: Sequence[Corpus], vocabulary: Vocabulary) -> Corpus:
    """The corpus in this vocabulary, with what the others' models were trained on as its earlier part."""
    numbering = Numbering(vocabulary.tokens)
    parts = {name: _renumbered(ids, corpus, vocabulary, numbering) for name, ids in corpus.parts.items()}
    earlier = [parts[EARLIER]] if EARLIER in parts else []
    for other in others:
        earlier.append(_renumbered(other.seen, other, vocabulary, numbering))
    if earlier:
        parts[EARLIER] = np.concatenate(earlier)

    types = numbering.types
    seen_before = 0
    if earlier and corpus.summary.valid_source is None:  # a text that the user gave stays whole
        parts, seen_before = _holding_out_only_unseen(parts, types, vocabulary)
    extra = types[len(vocabulary.tokens) :]
    return _with_summary(Corpus(corpus.summary, vocabulary, extra, parts), seen_before)


def _renumbered(ids: Ids, corpus: Corpus, vocabulary: Vocabulary, numbering: Numbering) -> Ids:
    if corpus.vocabulary.learned.merges == vocabulary.learned.merges:
        types = [BREAK, *corpus.vocabulary.tokens[1:], *corpus.extra]
        new_ids: Ids = numbering.ids(types)[ids]
        return new_ids
    # The subword tokens differ, so the text is tokenised afresh.
    text = BREAK.join(corpus.vocabulary.written_sequences(ids))
    tokeniser = tokeniser_for(vocabulary.scheme, vocabulary.learned)
    return tokeniser.split(plain_text.between_tokens(text), vocabulary.tokens).ids


def _holding_out_only_unseen(
    parts: dict[str, Ids], types: Sequence[str], vocabulary: Vocabulary
) -> tuple[dict[str, Ids], int]:
    """Sets aside each held-out line that the earlier text has. Returns how many tokens those were, too."""
    parts = dict(parts)
    set_aside = [parts.get("set_aside", parts["valid"][:0])]
    for name in _HELD_OUT:
        ids = parts[name]
        if len(ids):
            lines = Lines(line_ends(ids, types))
            repeated = repeats_of(parts[EARLIER], ids, types, vocabulary.scheme)
            is_seen = lines.to_tokens(lines.mean(repeated) > 0.5)
            set_aside.append(ids[is_seen])
            parts[name] = ids[~is_seen]
    if not all(len(parts[name]) for name in _HELD_OUT):  # there are both sets or neither
        for name in _HELD_OUT:
            set_aside.append(parts[name])
            parts[name] = parts[name][:0]
    parts["set_aside"] = np.concatenate(set_aside)
    return parts, sum(map(len, set_aside[1:]))


def _with_summary(corpus: Corpus, seen_before: int) -> Corpus:
    summary, vocabulary, parts = corpus.summary, corpus.vocabulary, corpus.parts
    size = len(vocabulary.tokens)
    held_out = np.concatenate([parts[name] for name in _HELD_OUT])
    every_part = np.concatenate([np.append(ids, -1) for ids in parts.values()])
    summary = replace(
        summary,
        vocabulary=size,
        train_tokens=len(parts["train"]),
        valid_tokens=len(parts["valid"]),
        test_tokens=len(parts["test"]),
        valid_seen=summary.valid_source is not None and was_trained_on(corpus.seen_share(corpus.valid)),
        valid_unknown=vocabulary.knows_too_little(corpus.valid),
        unknown_share=float(np.mean(held_out >= size)) if len(held_out) else None,
        split_fingerprint=fingerprints.of_text(every_part, [*vocabulary.tokens, *corpus.extra]),
        is_joined=True,
        seen_before_tokens=summary.seen_before_tokens + seen_before,
    )
    return replace(corpus, summary=summary)
