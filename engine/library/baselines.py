"""The level that a network's curve must get under: the best n-gram's figure on the curve's own tokens."""

from dataclasses import dataclass, field

from engine.base.errors import EXPECTED
from engine.base.records import checked
from engine.evaluation.perplexity import perplexity
from engine.library.curves import Level
from engine.library.listing import Listing, baseline
from engine.library.saved import SavedModel
from engine.store.folder import RESUME, Folder
from engine.store.home import Home
from engine.training.position import Position
from engine.training.thinning import thinned


@dataclass
class Baselines:
    """Remembers what it has measured, so that it can be asked at each redrawing."""

    home: Home
    _measured: dict[tuple[float, float], Level | None] = field(default_factory=dict)

    def of(self, network: Listing, listings: list[Listing]) -> Level | None:
        ngram = baseline(network.corpus_key, listings)
        if ngram is None or len(network.run.curve) < 2:
            return None
        pair = network.created, ngram.created
        if pair not in self._measured:
            ngrams_folder, networks_folder = (
                Folder(self.home.models / each.name) for each in (ngram, network)
            )
            self._measured[pair] = level_of(ngrams_folder, networks_folder)
        return self._measured[pair]


def level_of(ngram: Folder, network: Folder) -> Level | None:
    try:
        figure = _on_checkpoints_text(ngram, network)
    except EXPECTED:
        return None  # the curve is drawn without it
    return Level(ngram.name, figure) if figure else None


def _on_checkpoints_text(ngram: Folder, network: Folder) -> float | None:
    with network.reading():
        position = checked(network.read_header(RESUME)["position"], Position)
    listing = Listing.of(ngram)
    if listing.corpus and position.validation_tokens >= listing.corpus.valid_tokens:
        return listing.run.valid_perplexity
    model = SavedModel.load(ngram)
    if not model.corpus:
        return None
    text = thinned(model.corpus.valid, position.validation_tokens)
    log_probs = model.language_model.score(text.ids)
    return perplexity(log_probs[text.known])
