"""The sample that is shown at each checkpoint."""

from engine.decoding.samples import samples
from engine.decoding.settings import PLEASANT, Request
from engine.limits import MAX_SEED
from engine.models.protocol import LanguageModel


def glimpse(model: LanguageModel, seed: int) -> str:
    """A line of text, drawn with a generator of its own so that training is not disturbed."""
    length = min(20 * model.codec.tokens_per_word, 60)
    request = Request(max_tokens=length, no_stop=True, seed=seed % MAX_SEED)
    return next(samples(model, model.codec.encode_prompt(""), PLEASANT, request)).text.strip()
