"""What it takes to train a model again: the settings that it was given, and its text."""

from typing import Any

import numpy as np

from engine import kinds
from engine.base.errors import UserError
from engine.base.messages import N_, _
from engine.base.settings import specs
from engine.corpus.corpus import Corpus, read_corpus
from engine.corpus.files.sources import last_change
from engine.library.listing import Listing
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.store.folder import WEIGHTS, Folder
from engine.store.home import Home
from engine.training.fine_tuning import BaseWeights

_FINE_TUNE_AFRESH = N_("Open the text, and fine-tune on it afresh.")


def given_settings(listing: Listing) -> dict[str, Any]:
    """As the options of `Workspace.train`. What was left to the run's plan is absent."""
    manifest = listing.manifest
    if manifest is None or manifest.training is None or not manifest.budgets:
        return {}
    options = manifest.training | manifest.budgets[0] | {"from_": manifest.origin}
    own = specs(kinds.KINDS[manifest.kind].settings) if manifest.kind in kinds.KINDS else {}
    wanted = dict.fromkeys(["model", "recipe", "from_", *own, "seconds", "epochs", "steps", "seed"])
    defaults = {name: spec.default for name, spec in own.items()}
    settings = {name: options.get(name, defaults.get(name)) for name in wanted}
    return {name: value for name, value in settings.items() if value is not None}


def settings_to_repeat(listing: Listing) -> dict[str, Any]:
    """A network keeps the sizes that its plan chose. Otherwise they would change with its budget."""
    given = given_settings(listing)
    if not (given and listing.corpus):
        raise UserError(
            _("{model} was not trained here, so it cannot be trained again.", model=listing.name),
            _("Choose another model."),
        )
    if given["model"] not in kinds.KINDS:
        listing.raise_problem()  # its plug-in has not been named
    offered = () if "from_" in given else specs(kinds.KINDS[given["model"]].settings)
    sizes = listing.run.sizes
    return {name: sizes[name] for name in INHERITED_SIZES if name in sizes and name in offered} | given


def training_text(home: Home, listing: Listing) -> Corpus:
    """Its own copy. But a fine-tuned model's may hold its base model's words too, so that is read again."""
    summary, folder = listing.corpus, home.folder(listing.name)
    assert summary is not None
    if base := given_settings(listing).get("from_"):
        _check_base(folder, home.folder(base))
    if not summary.is_joined:
        return folder.read_corpus(summary, folder.read_vocabulary())
    if "-" in summary.sources or last_change(summary.sources) > summary.read_at:
        cause = _("The text of {model} cannot be read again as it was.", model=listing.name)
        raise UserError(cause, _(_FINE_TUNE_AFRESH))
    return read_corpus(summary.sources, summary.reading, home.downloads, summary.valid_source)


def _check_base(folder: Folder, base: Folder) -> None:
    then, now = BaseWeights.read(folder).weights, base.read(WEIGHTS)[1]
    if then.keys() != now.keys() or not all(np.array_equal(then[name], now[name]) for name in then):
        cause = _("{base} has changed since {model} was made from it.", base=base.name, model=folder.name)
        raise UserError(cause, _(_FINE_TUNE_AFRESH))
