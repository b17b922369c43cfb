"""What every experiment is given: its settings, and text that the model has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.given import GivenText
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.remarks import FewTokens, SeenInTraining
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel


@dataclass(frozen=True)
class UnseenText:
    """A text to test one model on."""

    text: Encoded
    name: str
    #: Why a figure from it may mislead.
    cautions: list[Note]


@dataclass(frozen=True)
class Conditions:
    settings: LabSettings = field(default_factory=LabSettings)
    #: To use in place of the held-out text.
    given: GivenText | None = None
    #: The model whose held-out text serves those that have none.
    fallback: SavedModel | None = None
    #: Words or marks to find a unit for.
    words: tuple[str, ...] = ()
    #: Each model's colour in a plot.
    looks: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(self.words):
            raise UserError("The word to look for is empty.", "Give a word or a mark.")

    def among(self, models: Sequence[SavedModel]) -> "Conditions":
        return replace(self, fallback=next((model for model in models if model.has_held_out), None))

    def unseen_by(self, model: SavedModel, parts: Sequence[str] = ("valid", "test")) -> UnseenText:
        """The given text, or else these parts of the model's held-out text, or else of the fallback's."""
        owner = model if model.has_held_out else self.fallback
        cautions: list[Note] = []
        if self.given:
            documents = self.given.read(model.codec.selection)
            text = model.codec.encode(documents.texts)
            name = self.given.name
            held_out_of = None
            cautions += documents.remarks
        elif owner and owner.corpus:
            owners_text, name = held_out(owner.corpus, parts)
            text = reread(owners_text, owner, model)
            held_out_of = owner.corpus.summary
        else:
            raise no_held_out(model)
        if model.codec.knows_too_little(text):
            raise UserError(
                f"{model.codec.unknown_share(text):.0%} of {name} is unknown to {model.name}, "
                "so any figure would rest on a sliver of it.",
                Hint(Fix.GIVE_TEXT, "a text in the model's own words"),
            )
        cautions += FewTokens.if_so(len(text.ids))
        cautions += SeenInTraining.if_so(model.seen_share(text, held_out_of), model.name)
        cautions += [*text.text_remarks(), *model.code_changes]
        return UnseenText(text, name, cautions)


def held_out(corpus: Corpus, parts: Sequence[str]) -> tuple[Encoded, str]:
    """The test part, or both parts, with its name. A corpus read with --valid has only that text."""
    summary = corpus.summary
    if not summary.test_tokens:
        return corpus.valid, summary.valid_text
    ids = np.concatenate([corpus.parts[part] for part in parts])
    which = "held-out" if len(parts) > 1 else "test"
    return corpus.vocabulary.restrict(ids, corpus.extra), f"the {which} part of {summary.name}"


def reread(text: Encoded, first: SavedModel, second: SavedModel) -> Encoded:
    """One model's reading of a text, in another's tokens: the very same ones, if it cuts text alike."""
    if second.codec.fingerprint == first.codec.fingerprint:
        return text
    if isinstance(second.codec, Vocabulary):
        ours, theirs = first.codec.segmentation, second.codec.segmentation
        has_pieces = "subword" in (ours.tokens, theirs.tokens)  # each vocabulary has pieces of its own
        if ours == theirs and not has_pieces:
            return second.codec.translate(text.spelled(first.codec.tokens))
        if has_pieces and ours.unit == theirs.unit and theirs.tokens != "space":
            units = first.codec.written_sequences(text.ids, text.spellings)
            return second.codec.encode_sequences(list(units))
    return second.codec.encode([first.codec.decode(text.ids.tolist(), text.spellings)])


def no_held_out(model: SavedModel) -> UserError:
    why = "its corpus is too small to spare any" if model.corpus else "it was trained elsewhere"
    return UserError(f"{model.name} has no held-out text: {why}.", Hint(Fix.GIVE_TEXT_OR_MODEL))
