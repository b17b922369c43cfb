"""Makes a mixture of saved models, with its weights fitted on validation text."""

import time
from collections.abc import Sequence

from engine import kinds
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.given import GivenText
from engine.corpus.repeats import was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.evaluation.remarks import SeenInTraining
from engine.library import recipes
from engine.library.remarks import EqualWeights
from engine.library.saved import SavedModel
from engine.models.cache import Cache
from engine.models.mixture import Component, Mixture
from engine.progress import Progress
from engine.remarks import Remark
from engine.remedies import Action, Remedy
from engine.store.events import Ended, Noted, Planned
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.mixture import CACHE_NAME, equal_mixture, fit_mixture


def mix(
    home: Home,
    names: Sequence[str],
    name: str | None,
    cache: bool,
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
    vocabulary = _shared_vocabulary(models)
    components, cache = _components(models, cache)
    corpus = next((model.corpus for model in models if model.corpus), None)
    valid, remarks = _validation_text(models, corpus, given)
    if valid is None:
        mixture, figure = equal_mixture(vocabulary, components, cache), None
    else:
        mixture, figure = fit_mixture(vocabulary, components, cache, valid, progress)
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
        folder.write_manifest(_manifest(folder.name, models, corpus, cache, given))
        folder.log(Planned({name: round(weight, 3) for name, weight in mixture.named_weights().items()}))
        for remark in remarks:
            folder.log(Noted.of(remark))
        folder.log(ending)

    stem = models[0].name.rsplit("-", 1)[0]
    return home.create(name, fill, wish=f"{stem}-mix")


def _shared_vocabulary(models: Sequence[SavedModel]) -> Vocabulary:
    first = models[0]
    if not isinstance(first.codec, Vocabulary):
        raise UserError(f"{first.name} is a pretrained model, which cannot be mixed.", "Leave it out.")
    for other in models:
        if other.codec.fingerprint != first.codec.fingerprint:
            raise UserError(
                f"{first.name} and {other.name} have different vocabularies, so they cannot be mixed.",
                "Mix models that were trained on one corpus, read the same way.",
            )
    return first.codec


def _components(models: Sequence[SavedModel], cache: bool) -> tuple[list[Component], bool]:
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
        components.append(Component(name, language_model))
    if len(components) < 2 and not cache:
        raise UserError("A mixture needs two parts.", Remedy(Action.ADD_COMPONENT))
    return components, cache


def _validation_text(
    models: Sequence[SavedModel], corpus: Corpus | None, given: GivenText | None
) -> tuple[Encoded | None, list[Remark]]:
    if given:
        documents = given.read(models[0].codec.selection)
        text = models[0].codec.encode(documents.texts)
        overlaps = _check_fair(models, text, given.name, held_out_of=None)
        return text, [*documents.remarks, *text.text_remarks(), *overlaps]
    if corpus and corpus.validates:
        overlaps = _check_fair(models, corpus.valid, corpus.summary.valid_text, held_out_of=corpus.summary)
        return corpus.valid, overlaps
    return None, [EqualWeights()]


def _check_fair(
    models: Sequence[SavedModel], text: Encoded, name: str, held_out_of: Summary | None
) -> list[Remark]:
    """On its own training text, the model that memorises best would take all the weight.

    Returns a remark for each model that has seen some of the text.
    """
    remedy = Remedy(Action.GIVE_UNSEEN_VALID if held_out_of else Action.CHANGE_OR_DROP_VALID)
    if not text.known.any() or models[0].codec.knows_too_little(text):
        raise UserError(f"These models know too few of the words in {name} to fit weights on it.", remedy)
    remarks = []
    for model in models:
        share = model.seen_share(text, held_out_of)
        if was_trained_on(share):
            cause = f"{model.name} was trained on {name}, so weights fitted on it would do badly on new text."
            raise UserError(cause, remedy)
        remarks += SeenInTraining.if_so(share, model.name)
    return remarks


def _manifest(
    name: str, models: Sequence[SavedModel], corpus: Corpus | None, cache: bool, given: GivenText | None
) -> Manifest:
    command = ["mix", *(model.name for model in models), "--name", name]
    if cache:
        command.append("--cache")
    if given:
        command += given.flags("--valid")
    return Manifest(
        kinds.MIXTURE,
        corpus.summary if corpus else None,
        commands=[*recipes.combine(model.manifest for model in models), command],
        repeatable=all(recipes.is_repeatable(model.manifest, model.run) for model in models),
    )
