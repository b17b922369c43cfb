"""The sample that is shown at each checkpoint."""

import numpy as np

from engine.base.limits import MAX_SEED
from engine.decoding.chain import Chain
from engine.decoding.continuations import collect
from engine.decoding.generation import Prompt, generate
from engine.decoding.history import Rules
from engine.decoding.settings import DEFAULT_SAMPLER
from engine.models.protocol import LanguageModel

_WORDS, _MOST_TOKENS = 20, 60


def checkpoint_sample(model: LanguageModel, seed: int) -> str:
    """A line of text, drawn with a generator of its own so that training is not disturbed."""
    length = min(_WORDS * model.codec.tokens_per_word, _MOST_TOKENS)
    chain = Chain.of(DEFAULT_SAMPLER, Rules(model.codec))
    rngs = np.random.default_rng(seed % MAX_SEED).spawn(1)
    [written] = collect(generate(model, [Prompt.read(model, [])], chain, rngs, length, stop_at_end=False))
    return model.codec.decode(written.tokens).strip()
