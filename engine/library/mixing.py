"""Makes a mixture of saved models, with weights that are given, or fitted on validation text."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine import kinds
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.base.settings import Settings, setting
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.given import GivenText
from engine.corpus.split.repeats import was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.remarks import SeenInTraining
from engine.library.common_ground import common_ground, of_several_texts
from engine.library.remarks import EqualWeights
from engine.library.saved import SavedModel
from engine.models.cache import Cache
from engine.models.mixture import Component, Mixture
from engine.models.protocol import LanguageModel
from engine.models.widened import Widened
from engine.runs import recipes
from engine.runs.guessing import judged
from engine.store.events import Ended, Noted, Planned
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.mixture import CACHE_NAME, fit_mixture, unfitted_mixture


@dataclass(frozen=True)
class MixSettings(Settings):
    cache: bool = setting(False, "Add a cache of recent tokens.")
    weights: str | None = setting(None, "Set the weights by hand, such as 3,1, with any cache's last.")

    def shares(self, parts: int) -> list[float] | None:
        """The given weights, scaled to add up to 1."""
        if self.weights is None:
            return None
        try:
            weights = [float(weight) for weight in self.weights.split(",")]
        except ValueError:
            weights = []
        if len(weights) != parts or not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
            hint = f"Give {parts} numbers with commas between, for each part and any cache, none below 0."
            raise UserError(f"weights cannot be {self.weights}.", hint)
        return [weight / sum(weights) for weight in weights]


def mix(
    home: Home,
    names: Sequence[str],
    name: str | None,
    settings: MixSettings,
    given: GivenText | None,
    progress: Progress,
) -> Folder:
    """Fit the weights on the given text, or else on the validation text of the models' corpus."""
    if name is not None:
        home.check_free(name)
    if not names:
        raise UserError("No model was named.", "Name the models to mix.")
    models = [SavedModel.load(home.folder(each)) for each in dict.fromkeys(names)]

    began = time.monotonic()
    vocabulary, corpus = common_ground(models)
    components, cache = _components(models, vocabulary, settings.cache)
    valid, remarks = _validation_text(models, vocabulary, corpus, given)
    parts = len(components) + 1 if cache else len(components)
    equal_weights = [1 / parts] * parts
    weights = settings.shares(parts)
    if weights is None and given is None and (reason := _why_not_fitted(models, valid)):
        weights = equal_weights
        remarks.append(EqualWeights(reason))
    if valid is None:
        mixture, figure = unfitted_mixture(vocabulary, components, cache, weights or equal_weights), None
    else:
        mixture, figure = fit_mixture(vocabulary, components, cache, valid, progress, weights)
    ending = Ended(
        "done",
        seconds=time.monotonic() - began + sum(model.training_seconds or 0 for model in models),
        valid_perplexity=figure,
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
        for remark in remarks:
            folder.log(Noted.of(remark))
        folder.log(judged(ending, folder))

    stem = models[0].name.rsplit("-", 1)[0]
    return home.create(name, fill, wish=f"{stem}-mix")


def _why_not_fitted(models: Sequence[SavedModel], valid: Encoded | None) -> str | None:
    if of_several_texts(models):  # fitted on the first one's text, they would leave nothing for another
        return "The models are of different texts"
    if valid is not None:
        return None
    if any(model.has_held_out for model in models):
        return "The models have no validation text in common"
    return "There is no validation text"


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
        raise UserError("A mixture needs two parts.", Hint(Fix.ADD_COMPONENT))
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
        overlaps = _check_fair(models, vocabulary, text, given.name, held_out_of=None)
        return text, [*documents.remarks, *text.text_remarks(), *overlaps]
    if corpus and corpus.validates:
        overlaps = _check_fair(
            models, vocabulary, corpus.valid, corpus.summary.valid_text, held_out_of=corpus.summary
        )
        return corpus.valid, overlaps
    return None, []


def _check_fair(
    models: Sequence[SavedModel],
    vocabulary: Vocabulary,
    text: Encoded,
    name: str,
    held_out_of: Summary | None,
) -> list[Note]:
    """On its own training text, the model that memorises best would take all the weight.

    Returns a remark for each model that has seen some of the text.
    """
    hint = Hint(Fix.GIVE_UNSEEN_VALID if held_out_of else Fix.CHANGE_OR_DROP_VALID)
    if not text.known.any() or vocabulary.knows_too_little(text):
        raise UserError(f"These models know too few of the words in {name} to fit weights on it.", hint)
    remarks = []
    for model in models:
        share = model.seen_share(_as_read_by(model, text, vocabulary), held_out_of)
        if was_trained_on(share):
            cause = f"{model.name} was trained on {name}, so weights fitted on it would do badly on new text."
            raise UserError(cause, hint)
        remarks += SeenInTraining.if_so(share, model.name)
    return remarks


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
        commands=[*recipes.combine(model.manifest for model in models), command],
        repeatable=all(recipes.is_repeatable(model.manifest, model.run) for model in models),
    )
