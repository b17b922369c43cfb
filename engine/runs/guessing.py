"""The one rule that every finished model is held to: it must do better than a uniform guess.

A model that gives each of V tokens the probability 1 / V has a perplexity of V on any text.
"""

import math
from dataclasses import replace

from engine import kinds
from engine.base.formatting import show_perplexity
from engine.base.hints import Fix, Hint
from engine.evaluation.perplexity import perplexity
from engine.models.stored import Stored
from engine.store.events import Ended
from engine.store.folder import Folder, Manifest

_HARDLY_BETTER = 0.95  # of V; a network with random weights falls on either side of V
_ROUNDING = 1e-4
_TRAINING_TOKENS = 500  # that are scored where there is no validation text


def judged(ending: Ended, folder: Folder) -> Ended:
    """A run's ending, with a reason and a hint if the model in the folder has learned nothing."""
    manifest, vocabulary = folder.read_manifest(), folder.read_vocabulary()
    size = len(vocabulary.tokens)
    found, text = ending.valid_perplexity, "the validation set"
    if found is None and manifest.corpus:
        ids = folder.read_corpus(manifest.corpus, vocabulary).train[:_TRAINING_TOKENS]
        with folder.reading():
            model = kinds.restore(Stored.read(folder, vocabulary))
        found, text = perplexity(model.score(ids)), "its own training text"

    least_guess = size - 1  # to leave out <unk>, which is seldom scored, is still to guess
    if found is None or found < _HARDLY_BETTER * least_guess:
        return replace(ending, hint=None)
    how = "no better" if found >= least_guess * (1 - _ROUNDING) else "hardly better"
    shown = (
        "infinite, as it gives some token a probability of 0" if math.isinf(found) else show_perplexity(found)
    )
    warning = (
        f"It does {how} than a uniform guess among its {size:,} tokens: its perplexity on {text} is {shown}."
    )
    return replace(ending, reason=f"{warning} {ending.reason}".strip(), hint=_hint(folder.name, manifest))


def _hint(name: str, manifest: Manifest) -> Hint:
    if kinds.is_network(manifest.kind):
        return Hint(Fix.TRAIN_LONGER, name)
    if manifest.kind == kinds.MIXTURE:
        return Hint(Fix.CHANGE_PARTS)
    return Hint(Fix.CHECK_PLUGIN if manifest.is_plugin else Fix.CHANGE_SMOOTHING)
