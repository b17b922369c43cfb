"""The one test that every finished model is put to: it must do better than a uniform guess.

A model that gives each of V tokens the probability 1 / V has a perplexity of V on any text.
"""

import math
from dataclasses import replace

from engine import kinds
from engine.base.formatting import show_perplexity
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _, ngettext, sentences
from engine.evaluation.perplexity import perplexity
from engine.models.stored import Stored
from engine.store.events import Ended
from engine.store.folder import Folder, Manifest

_HARDLY_BETTER = 0.95  # of V; a network with random weights falls on either side of V
_ROUNDING = 1e-4
_TRAINING_TOKENS = 500  # that are scored where there is no validation set


def checked_against_uniform(ending: Ended, folder: Folder) -> Ended:
    """A run's ending, with a warning and a hint if the model in the folder has learned nothing."""
    manifest, vocabulary = folder.read_manifest(), folder.read_vocabulary()
    size = len(vocabulary.tokens)
    measured = ending.valid_perplexity
    if measured is None and manifest.corpus:
        ids = folder.read_corpus(manifest.corpus, vocabulary).train[:_TRAINING_TOKENS]
        with folder.reading():
            model = kinds.restore(Stored.read(folder, vocabulary))
        measured = perplexity(model.score(ids))

    uniform = size - 1  # to leave out <unk>, which is seldom scored, is still to guess
    if measured is None or measured < _HARDLY_BETTER * uniform:
        return replace(ending, hint=None)
    verdict = _verdict(size, is_no_better=measured >= uniform * (1 - _ROUNDING))
    evidence = _evidence(measured, is_validated=ending.valid_perplexity is not None)
    reason = sentences(verdict, evidence, ending.reason)
    return replace(ending, reason=reason, hint=_hint(folder.name, manifest))


def _verdict(vocabulary_size: int, is_no_better: bool) -> Message:
    if is_no_better:
        return ngettext(
            "It does no better than a uniform guess among its {count:,} token.",
            "It does no better than a uniform guess among its {count:,} tokens.",
            vocabulary_size,
        )
    return ngettext(
        "It does hardly better than a uniform guess among its {count:,} token.",
        "It does hardly better than a uniform guess among its {count:,} tokens.",
        vocabulary_size,
    )


def _evidence(measured: float, is_validated: bool) -> Message:
    shown = show_perplexity(measured)
    if is_validated:
        stated = _("Its perplexity on the validation set is {perplexity}.", perplexity=shown)
    else:
        stated = _("Its perplexity on its own training text is {perplexity}.", perplexity=shown)
    return sentences(stated, _("It gives some token a probability of 0.") if math.isinf(measured) else None)


def _hint(name: str, manifest: Manifest) -> Hint:
    if kinds.is_network(manifest.kind):
        return Hint(Fix.TRAIN_LONGER, name)
    if manifest.kind == kinds.MIXTURE:
        return Hint(Fix.CHANGE_PARTS)
    return Hint(Fix.CHECK_PLUGIN if manifest.is_plugin else Fix.CHANGE_SMOOTHING)
