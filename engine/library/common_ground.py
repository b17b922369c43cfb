"""The vocabulary and the corpus of a mixture, whose parts may be of different texts."""

from collections.abc import Sequence
from itertools import pairwise

from engine.base.errors import UserError
from engine.corpus.corpus import Corpus
from engine.corpus.split.joining import joined, union
from engine.corpus.split.repeats import was_trained_on
from engine.corpus.vocabulary import Vocabulary
from engine.library.saved import SavedModel
from engine.training.thinning import training_sample

_TOKENS_COMPARED = 10_000


def common_ground(models: Sequence[SavedModel]) -> tuple[Vocabulary, Corpus | None]:
    """The mixture reads as its first model does, and has that one's held-out text.

    But it is led by a model that keeps capitals and spacing, if any does, so that all can read its tokens.
    """
    vocabularies = {model: _vocabulary_of(model) for model in models}
    _check_one_kind_of_token(vocabularies)
    in_order = sorted(
        models, key=lambda model: (vocabularies[model].scheme.lowercase, -vocabularies[model].scheme.edition)
    )
    vocabulary = union([vocabularies[model] for model in in_order])

    corpora: dict[str, Corpus] = {}
    for model in in_order:
        if model.corpus:
            corpora.setdefault(model.corpus.summary.split_fingerprint, model.corpus)
    if not corpora:
        return vocabulary, None
    first, *others = corpora.values()
    if not others and first.vocabulary.fingerprint == vocabulary.fingerprint:
        return first.vocabulary, first
    return vocabulary, joined(first, others, vocabulary)


def of_several_texts(models: Sequence[SavedModel]) -> bool:
    """One text that was read in two ways, as with and without capitals, is still one text."""
    corpora = [model.corpus for model in models if model.corpus]
    return not all(_are_one_text(*pair) for pair in pairwise(corpora))


def _are_one_text(one: Corpus, other: Corpus) -> bool:
    if one.summary.fingerprint == other.summary.fingerprint:
        return True
    return _is_mostly_in(one, other) and _is_mostly_in(other, one)


def _is_mostly_in(part: Corpus, whole: Corpus) -> bool:
    words = training_sample(part, _TOKENS_COMPARED).spelled(part.vocabulary.tokens)
    return was_trained_on(whole.seen_share(whole.vocabulary.translate(words)))


def _vocabulary_of(model: SavedModel) -> Vocabulary:
    if not isinstance(model.codec, Vocabulary):
        raise UserError(f"{model.name} is a pretrained model, which cannot be mixed.", "Leave it out.")
    return model.codec


def _check_one_kind_of_token(vocabularies: dict[SavedModel, Vocabulary]) -> None:
    (first, ours), *others = vocabularies.items()
    for other, theirs in others:
        if theirs.scheme.tokens != ours.scheme.tokens:
            raise UserError(
                f"{first.name} reads {ours.scheme} and {other.name} reads {theirs.scheme}, "
                "so they cannot be mixed.",
                "Mix models of one kind of token.",
            )
        if theirs.learned.merges != ours.learned.merges:
            raise UserError(
                f"{first.name} and {other.name} each have pieces of their own, so they cannot be mixed.",
                "Mix models of words or of characters, or train one from the other, which keeps its pieces.",
            )
