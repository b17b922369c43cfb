"""The level that a network's curve must get under: the best n-gram's figure on the curve's own tokens."""

from dataclasses import dataclass, field

from engine.errors import EXPECTED
from engine.evaluation.perplexity import perplexity
from engine.models import loading
from engine.records import checked
from engine.store import files
from engine.store.folder import RESUME
from engine.store.home import Home
from engine.store.listing import Listing, baseline
from engine.training.validation import thinned


@dataclass
class Levels:
    """Remembers what it has measured, so that it can be asked at each redrawing."""

    home: Home
    _measured: dict[tuple[float, float], float | None] = field(default_factory=dict)

    def of(self, network: Listing, listings: list[Listing]) -> float | None:
        ngram = baseline(network.corpus_key, listings)
        if len(network.run.curve) < 2 or not (network.manifest and ngram and ngram.manifest):
            return None
        pair = network.manifest.created, ngram.manifest.created
        if pair not in self._measured:
            try:
                self._measured[pair] = self._measure(network, ngram)
            except EXPECTED:
                self._measured[pair] = None  # the curve is drawn without it
        return self._measured[pair]

    def _measure(self, network: Listing, ngram: Listing) -> float | None:
        folder = self.home.folder(network.name)
        with folder.reading():
            tokens = checked(files.read_header(folder.path / RESUME)["position"]["check_tokens"], int)
        if ngram.manifest and ngram.manifest.corpus and tokens >= ngram.manifest.corpus.valid_tokens:
            return ngram.run.valid_perplexity
        folder = self.home.folder(ngram.name)
        model = loading.SavedModel(folder, *loading.load(folder))
        if not model.corpus:
            return None
        text = thinned(model.corpus.valid, tokens)
        return perplexity(model.language_model.score(text.ids)[text.known])
