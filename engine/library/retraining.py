"""What it takes to train a model again: the settings that it was given, and its text."""

from typing import Any

from engine import kinds
from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.settings import specs
from engine.corpus.corpus import Corpus, read_corpus
from engine.library.listing import Listing
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.store.home import Home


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
    """Its own copy, unless that has its base model's words too."""
    summary, folder = listing.corpus, home.folder(listing.name)
    assert summary is not None
    if summary.is_joined:
        return read_corpus(summary.sources, summary.reading, home.downloads, summary.valid_source)
    return folder.read_corpus(summary, folder.read_vocabulary())
