"""Interpolates saved models, with weights that are given, or fitted on the validation set."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from engine import kinds
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import N_, Message, _, ngettext
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.base.settings import Settings, setting
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.files.documents import GivenText
from engine.corpus.joint_corpus import joined, union
from engine.corpus.split.repeats import was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.perplexity import seen_in_training_notes
from engine.library.saved import SavedModel
from engine.models.cache import Cache
from engine.models.mixture import Component, Mixture, Widened
from engine.models.protocol import LanguageModel
from engine.runs import provenance
from engine.runs.uniform_baseline import checked_against_uniform
from engine.store.events import Ended, Noted, Planned
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.mixture import CACHE_NAME, fit_mixture, unfitted_mixture
from engine.training.validation import training_sample

_TOKENS_COMPARED = 10_000  # to tell whether two corpora are one text


@dataclass(frozen=True)
class MixSettings(Settings):
    cache: bool = setting(False, N_("Add a cache of recent tokens."))
    weights: str | None = setting(None, N_("Set the weights by hand, such as 3,1, with any cache's last."))

    def shares(self, parts: int) -> list[float] | None:
        """The given weights, scaled to add up to 1."""
        if self.weights is None:
            return None
        try:
            weights = [float(weight) for weight in self.weights.split(",")]
        except ValueError:
            weights = []
        if len(weights) != parts or not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
            hint = ngettext(
                "Give {count} number, not below 0.",
                "Give {count} numbers with commas between, for each part and any cache, none below 0.",
                parts,
            )
            raise UserError(_("{setting} cannot be {value}.", setting="weights", value=self.weights), hint)
        return [weight / sum(weights) for weight in weights]


def mix(
    home: Home,
    names: Sequence[str],
    name: str | None,
    settings: MixSettings,
    given: GivenText | None,
    progress: Progress,
) -> Folder:
    """Fit the weights on the given text, or else on the validation set of the models' corpus."""
    if name is not None:
        home.check_free(name)
    if not names:
        raise UserError(_("No model was named."), _("Name the models to mix."))
    models = [SavedModel.load(home.folder(each)) for each in dict.fromkeys(names)]

    began = time.monotonic()
    vocabulary, corpus = _vocabulary_and_corpus(models)
    components, cache = _components(models, vocabulary, settings.cache)
    valid, notes = _validation_text(models, vocabulary, corpus, given)
    parts = len(components) + 1 if cache else len(components)
    equal_weights = [1 / parts] * parts
    weights = settings.shares(parts)
    if weights is None and given is None and (reason := _why_not_fitted(models, valid)):
        weights = equal_weights
        notes.append(Note(reason, Hint(Fix.GIVE_VALID)))
    if valid is None:
        mixture, perplexity = unfitted_mixture(vocabulary, components, cache, weights or equal_weights), None
    else:
        mixture, perplexity = fit_mixture(vocabulary, components, cache, valid, progress, weights)
    ending = Ended(
        "done",
        seconds=time.monotonic() - began + sum(model.training_seconds or 0 for model in models),
        valid_perplexity=perplexity,
        valid_tokens=int(valid.known.sum()) if valid else 0,
        valid_source=given.source if given else None,
    )

    def fill(folder: Folder) -> None:
        if corpus:
            folder.write_corpus(corpus)
        else:
            folder.write_vocabulary(vocabulary)
        folder.write(WEIGHTS, *mixture.save())
        folder.write_manifest(_manifest(folder.name, models, corpus, replace(settings, cache=cache), given))
        folder.log(Planned({name: round(weight, 3) for name, weight in mixture.named_weights().items()}))
        for note in notes:
            folder.log(Noted.of(note))
        folder.log(checked_against_uniform(ending, folder))

    stem = models[0].name.rsplit("-", 1)[0]
    return home.create(name, fill, wish=f"{stem}-mix")


def _why_not_fitted(models: Sequence[SavedModel], valid: Encoded | None) -> Message | None:
    if _are_of_several_texts(models):  # fitted on the first one's text, they would leave nothing for another
        return _("The models are of different texts, so the weights are equal.")
    if valid is not None:
        return None
    if any(model.has_held_out for model in models):
        return _("The models have no validation text in common, so the weights are equal.")
    return _("There is no validation text, so the weights are equal.")


def _components(
    models: Sequence[SavedModel], vocabulary: Vocabulary, cache: bool
) -> tuple[list[Component], bool]:
    """The components other than a cache, and whether there is to be one."""
    flattened: list[Component] = []
    for model in models:
        if isinstance(model.language_model, Mixture):
            flattened += model.language_model.components
        else:
            flattened.append(Component(model.name, model.language_model))

    components: list[Component] = []
    for name, language_model in flattened:
        if isinstance(language_model, Cache):
            cache = True
            continue
        # A mixture's component may have outlived the model of its name.
        if name == CACHE_NAME or any(name == earlier.name for earlier in components):
            name = f"{name}#{len(components) + 1}"
        components.append(Component(name, _in_vocabulary(language_model, vocabulary)))
    if len(components) < 2 and not cache:
        raise UserError(_("A mixture needs two parts."), Hint(Fix.ADD_COMPONENT))
    return components, cache


def _in_vocabulary(model: LanguageModel, vocabulary: Vocabulary) -> LanguageModel:
    if isinstance(model, Widened):
        model = model.model
    if model.codec.fingerprint == vocabulary.fingerprint:
        return model
    return Widened(model, vocabulary)


def _validation_text(
    models: Sequence[SavedModel], vocabulary: Vocabulary, corpus: Corpus | None, given: GivenText | None
) -> tuple[Encoded | None, list[Note]]:
    if given:
        documents = given.read(vocabulary.selection)
        text = vocabulary.encode(documents.texts)
        overlaps = _check_unseen(models, vocabulary, text, given.name, held_out_of=None)
        return text, [*documents.notes, *text.text_notes(), *overlaps]
    if corpus and corpus.validates:
        overlaps = _check_unseen(
            models, vocabulary, corpus.valid, corpus.summary.valid_text, held_out_of=corpus.summary
        )
        return corpus.valid, overlaps
    return None, []


def _check_unseen(
    models: Sequence[SavedModel],
    vocabulary: Vocabulary,
    text: Encoded,
    name: str,
    held_out_of: Summary | None,
) -> list[Note]:
    """On its own training text, the model that memorises best would take all the weight.

    Returns a note for each model that has seen some of the text.
    """
    hint = Hint(Fix.GIVE_UNSEEN_VALID if held_out_of else Fix.CHANGE_OR_DROP_VALID)
    if not text.known.any() or vocabulary.knows_too_little(text):
        cause = _("These models know too few of the words in {text} to fit weights on it.", text=name)
        raise UserError(cause, hint)
    notes = []
    for model in models:
        share = model.seen_share(_as_read_by(model, text, vocabulary), held_out_of)
        if was_trained_on(share):
            cause = _(
                "{model} was trained on {text}, so weights fitted on it would do badly on new text.",
                model=model.name,
                text=name,
            )
            raise UserError(cause, hint)
        notes += seen_in_training_notes(share, model.name)
    return notes


def _as_read_by(model: SavedModel, text: Encoded, vocabulary: Vocabulary) -> Encoded:
    if model.codec.fingerprint == vocabulary.fingerprint or not isinstance(model.codec, Vocabulary):
        return text
    return model.codec.translate(text.spelled(vocabulary.tokens))


def _manifest(
    name: str,
    models: Sequence[SavedModel],
    corpus: Corpus | None,
    settings: MixSettings,
    given: GivenText | None,
) -> Manifest:
    command = ["mix", *(model.name for model in models), "--name", name, *settings.flags()]
    if given:
        command += given.flags("--valid")
    return Manifest(
        kinds.MIXTURE,
        corpus.summary if corpus else None,
        commands=[*provenance.combine(model.manifest for model in models), command],
        repeatable=all(provenance.is_repeatable(model.manifest, model.run) for model in models),
    )


# The vocabulary and the corpus of a mixture, whose components may be of different texts.


def _vocabulary_and_corpus(models: Sequence[SavedModel]) -> tuple[Vocabulary, Corpus | None]:
    """A mixture uses its leading model's tokeniser and held-out text, less what another model has seen.

    The leader is the first that keeps capitals and spacing, if any does, so that all can read its tokens.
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


def _are_of_several_texts(models: Sequence[SavedModel]) -> bool:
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
        raise UserError(
            _("{model} is a pretrained model, which cannot be mixed.", model=model.name), _("Leave it out.")
        )
    return model.codec


def _check_one_kind_of_token(vocabularies: dict[SavedModel, Vocabulary]) -> None:
    (first, ours), *others = vocabularies.items()
    for other, theirs in others:
        if theirs.scheme.tokens != ours.scheme.tokens:
            raise UserError(
                _(
                    "{model} reads {tokens} and {other} reads {other_tokens}, so they cannot be mixed.",
                    model=first.name,
                    tokens=ours.scheme.label,
                    other=other.name,
                    other_tokens=theirs.scheme.label,
                ),
                _("Mix models of one kind of token."),
            )
        if theirs.learned.merges != ours.learned.merges:
            raise UserError(
                _(
                    "{model} and {other} have different subword tokens, so they cannot be mixed.",
                    model=first.name,
                    other=other.name,
                ),
                _("Mix models of words or of characters, or fine-tune one model from the other."),
            )
