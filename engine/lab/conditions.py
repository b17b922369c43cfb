"""What every experiment is given: its settings, and text that the model has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _
from engine.base.notes import Note
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.files.documents import GivenText
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.perplexity import few_tokens_notes, seen_in_training_notes
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel


@dataclass(frozen=True)
class UnseenText:
    """A text to test one model on."""

    text: Encoded
    name: Message
    #: Why a score on it may mislead.
    warnings: list[Note]


@dataclass(frozen=True)
class Conditions:
    settings: LabSettings = field(default_factory=LabSettings)
    #: To use in place of the held-out text.
    given: GivenText | None = None
    #: The model whose held-out text serves those that have none.
    fallback: SavedModel | None = None
    #: Words or punctuation to find a neuron for.
    words: tuple[str, ...] = ()
    #: Each model's colour in a plot.
    looks: Mapping[str, int] = field(default_factory=dict)
    #: Whether the decoding lab tries only the lesson's five strategies, which is quicker.
    in_brief: bool = False

    def __post_init__(self) -> None:
        if not all(self.words):
            raise UserError(_("The word to look for is empty."), _("Give a word or a punctuation mark."))

    def among(self, models: Sequence[SavedModel]) -> "Conditions":
        return replace(self, fallback=next((model for model in models if model.has_held_out), None))

    def unseen_by(self, model: SavedModel, parts: Sequence[str] = ("valid", "test")) -> UnseenText:
        """The given text, or else these parts of the model's held-out text, or else of the fallback's."""
        owner = model if model.has_held_out else self.fallback
        warnings: list[Note] = []
        if self.given:
            documents = self.given.read(model.codec.selection)
            text = model.codec.encode(documents.texts)
            name = self.given.name
            held_out_of = None
            warnings += documents.notes
        elif owner and owner.corpus:
            owners_text, name = held_out(owner.corpus, parts)
            text = reread(owners_text, owner, model)
            held_out_of = owner.corpus.summary
        else:
            raise no_held_out(model)
        if model.codec.knows_too_little(text):
            problem = _(
                "{share:.0%} of {text} is unknown to {model}, so any score would rest on very little of it.",
                share=model.codec.unknown_share(text),
                text=name,
                model=model.name,
            )
            raise UserError(problem, Hint(Fix.GIVE_TEXT))
        warnings += few_tokens_notes(len(text.ids))
        warnings += seen_in_training_notes(model.seen_share(text, held_out_of), model.name)
        warnings += [*text.text_notes(), *model.code_changes]
        return UnseenText(text, name, warnings)


def held_out(corpus: Corpus, parts: Sequence[str]) -> tuple[Encoded, Message]:
    """The validation set, the test set or both, and a name. A corpus read with --valid has only that."""
    summary = corpus.summary
    if not summary.test_tokens:
        return corpus.valid, summary.valid_text
    ids = np.concatenate([corpus.parts[part] for part in parts])
    text = corpus.vocabulary.restrict(ids, corpus.extra)
    if len(parts) > 1:
        return text, _("the held-out part of {corpus}", corpus=summary.name)
    return text, _("the test part of {corpus}", corpus=summary.name)


def reread(text: Encoded, first: SavedModel, second: SavedModel) -> Encoded:
    """One model's reading of a text, in another's tokens: the very same ones, if both tokenise alike."""
    if second.codec.fingerprint == first.codec.fingerprint:
        return text
    if isinstance(second.codec, Vocabulary):
        ours, theirs = first.codec.segmentation, second.codec.segmentation
        has_subwords = "subword" in (ours.tokens, theirs.tokens)  # each vocabulary has its own
        if ours == theirs and not has_subwords:
            return second.codec.translate(text.spelled(first.codec.tokens))
        if has_subwords and ours.unit == theirs.unit and theirs.tokens != "space":
            sequences = first.codec.written_sequences(text.ids, text.spellings)
            return second.codec.encode_sequences(list(sequences))
    return second.codec.encode([first.codec.decode(text.ids.tolist(), text.spellings)])


def no_held_out(model: SavedModel) -> UserError:
    if model.corpus:
        problem = _("{model} has no held-out text: its corpus is too small to spare any.", model=model.name)
    else:
        problem = _("{model} has no held-out text: it was trained elsewhere.", model=model.name)
    return UserError(problem, Hint(Fix.GIVE_TEXT_OR_MODEL))
