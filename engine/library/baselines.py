"""The level that a network's curve must get under: the best n-gram's figure on the curve's own tokens."""

from dataclasses import dataclass, field

from engine.errors import EXPECTED
from engine.evaluation.perplexity import perplexity
from engine.library.listing import Listing, baseline
from engine.library.saved import SavedModel
from engine.records import checked
from engine.store.folder import RESUME
from engine.store.home import Home
from engine.training.position import Position
from engine.training.thinning import thinned


@dataclass
class Baselines:
    """Remembers what it has measured, so that it can be asked at each redrawing."""

    home: Home
    _measured: dict[tuple[float, float], float | None] = field(default_factory=dict)

    def of(self, network: Listing, listings: list[Listing]) -> float | None:
        ngram = baseline(network.corpus_key, listings)
        if ngram is None or len(network.run.curve) < 2:
            return None
        pair = network.created, ngram.created
        if pair not in self._measured:
            try:
                self._measured[pair] = self._measure(network, ngram)
            except EXPECTED:
                self._measured[pair] = None  # the curve is drawn without it
        return self._measured[pair]

    def _measure(self, network: Listing, ngram: Listing) -> float | None:
        folder = self.home.folder(network.name)
        with folder.reading():
            position = checked(folder.read_header(RESUME)["position"], Position)
        if ngram.corpus and position.validation_tokens >= ngram.corpus.valid_tokens:
            return ngram.run.valid_perplexity
        model = SavedModel.load(self.home.folder(ngram.name))
        if not model.corpus:
            return None
        text = thinned(model.corpus.valid, position.validation_tokens)
        log_probs = model.language_model.score(text.ids)
        return perplexity(log_probs[text.known])
