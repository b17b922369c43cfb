"""The sample that is shown at each checkpoint."""

from engine.decoding.samples import samples
from engine.decoding.settings import DEFAULT_SAMPLER, Request
from engine.limits import MAX_SEED
from engine.models.protocol import LanguageModel

_WORDS, _MOST_TOKENS = 20, 60


def checkpoint_sample(model: LanguageModel, seed: int) -> str:
    """A line of text, drawn with a generator of its own so that training is not disturbed."""
    length = min(_WORDS * model.codec.tokens_per_word, _MOST_TOKENS)
    request = Request(max_tokens=length, no_stop=True, seed=seed % MAX_SEED)
    [sample] = samples(model, model.codec.encode_prompt(""), DEFAULT_SAMPLER, request)
    return sample.text.strip()
