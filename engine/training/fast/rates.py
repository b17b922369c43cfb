"""How fast a network learns, and how fast weight decay makes it forget. All was fitted on validation text."""

import math
from dataclasses import dataclass

# A recurrent network's. A long run does better with lower rates, and above all its embedding does.
_RATE, _RATE_TOKENS, _RATE_BY_TOKENS, _SHORTEST_RUN = 0.012, 1.2e6, 0.2, 3e5
_HIGHEST_RATE = 0.034
_EMBEDDING_RATE, _EMBEDDING_RATE_TOKENS, _EMBEDDING_RATE_BY_TOKENS = 0.025, 1e6, 0.5
# With fewer types than this, a gradient is less noisy and the layers have more of the work to do.
_MANY_TYPES, _RATE_BY_TYPES, _MOST_FOR_FEW_TYPES = 5000, 0.26, 3.0
# An embedding is remembered for so many epochs, times the root of the tokens that there are for each type.
_EPOCHS_PER_ROOT_TOKEN = 0.09
_WARM_UP, _FALLS_FROM = 0.06, 0.3
_EPOCHS_FOR_AVERAGING, _LAST_RATE = 2, 0.25

# The other networks'.
_MUON_RATE, _MUON_RATE_TOKENS, _MUON_RATE_BY_TOKENS = 0.008, 2e6, 0.25

_EPOCHS_REMEMBERED = 1.5  # by the layers
_FORGETTINGS = 3  # times over that a recurrent network forgets, even in a short run


@dataclass(frozen=True)
class Rates:
    learning_rate: float
    #: The tokens over which weight decay would shrink the layers by a factor of e, and the embedding.
    memory: float
    embedding_memory: float
    #: As `SizedPlan` has them.
    embedding_rate: float = 1.5
    warm_up: float = 0.03
    falls_from: float = 0.0
    last_rate: float = 0.0


def for_recurrent(relative_rate: float, types: int, run_tokens: float, text_tokens: int) -> Rates:
    for_few_types = min(math.pow(max(_MANY_TYPES / types, 1), _RATE_BY_TYPES), _MOST_FOR_FEW_TYPES)
    for_run = _RATE * math.pow(_RATE_TOKENS / max(run_tokens, _SHORTEST_RUN), _RATE_BY_TOKENS)
    learning_rate = round(relative_rate * min(for_run * for_few_types, _HIGHEST_RATE), 4)
    shortness = math.pow(min(_EMBEDDING_RATE_TOKENS / run_tokens, 1), _EMBEDDING_RATE_BY_TOKENS)
    embedding_rate = relative_rate * _EMBEDDING_RATE * shortness / math.sqrt(for_few_types)

    memory = min(_EPOCHS_REMEMBERED * text_tokens, run_tokens / _FORGETTINGS)
    # A word that is seldom met is soon learned by heart, so such an embedding must forget sooner.
    epochs_remembered = _EPOCHS_PER_ROOT_TOKEN * math.sqrt(text_tokens / types)
    # Text that is met again and again is learned by heart as the rate falls to 0. Averaging spares that.
    averages = run_tokens > _EPOCHS_FOR_AVERAGING * text_tokens
    return Rates(
        learning_rate,
        memory,
        embedding_memory=min(epochs_remembered * text_tokens, memory / for_few_types),
        embedding_rate=embedding_rate / learning_rate,
        warm_up=_WARM_UP,
        falls_from=0.0 if averages else _FALLS_FROM,
        last_rate=_LAST_RATE if averages else 0.0,
    )


def for_muon(relative_rate: float, run_tokens: float, text_tokens: int) -> Rates:
    shortness = min(_MUON_RATE_TOKENS / run_tokens, 1)
    learning_rate = round(_MUON_RATE * relative_rate * math.pow(shortness, _MUON_RATE_BY_TOKENS), 4)
    memory = min(_EPOCHS_REMEMBERED * text_tokens, run_tokens)
    return Rates(learning_rate, memory, embedding_memory=memory)
