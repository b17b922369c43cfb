"""Learning rates, their schedules, and weight decay. `tests/benchmarks/fitting.py` fits the constants."""

import math
from dataclasses import dataclass

from engine.training.schedule import LearningRateSchedule

USUAL_EMBEDDING_RATE = 1.5  # times the layers' learning rate

# A recurrent network's. A long run does better with lower rates, and above all its embedding does.
_RATE, _RATE_TOKENS, _RATE_BY_TOKENS = 0.012, 1.2e6, 0.2
# A step changes all the weights into a neuron at once, so a wide layer bears less than a narrow one.
_HIGHEST_RATE, _WIDEST_AT_HIGHEST_RATE = 0.034, 150
_EMBEDDING_RATE, _EMBEDDING_RATE_TOKENS, _EMBEDDING_RATE_BY_TOKENS = 0.025, 1e6, 0.5
_MANY_TYPES, _RATE_BY_TYPES, _MOST_FOR_FEW_TYPES = 5000, 0.26, 3.0
# An embedding is remembered for so many epochs, times the root of the tokens that there are for each type.
_EPOCHS_PER_ROOT_TOKEN = 0.09
# Text that is seen again and again is memorised as the learning rate falls to 0. Averaging avoids that.
_EPOCHS_FOR_AVERAGING = 2
_SCHEDULE_FOR_AVERAGING = LearningRateSchedule(final_scale=0.25)

# The other networks', which Muon trains.
_MUON_RATE, _MUON_RATE_TOKENS, _MUON_RATE_BY_TOKENS = 0.008, 2e6, 0.25

_EPOCHS_REMEMBERED = 1.5  # by the layers
_FORGETTINGS = 3  # times over that a recurrent network forgets, even in a short run


@dataclass(frozen=True)
class Rates:
    learning_rate: float
    #: As a multiple of that.
    embedding_rate: float
    #: The tokens over which weight decay would shrink the layers by a factor of e, and the embedding.
    memory: float
    embedding_memory: float
    lr_schedule: LearningRateSchedule


def for_recurrent(relative_rate: float, types: int, width: int, run_tokens: float, text_tokens: int) -> Rates:
    for_few_types = _for_few_types(types)
    highest_rate = _HIGHEST_RATE * min(_WIDEST_AT_HIGHEST_RATE / width, 1)
    rate_of_layers = min(_rate_of_layers(run_tokens) * for_few_types, highest_rate)
    rate_of_embedding = _rate_of_embedding(run_tokens) / math.sqrt(for_few_types)

    memory = min(_EPOCHS_REMEMBERED * text_tokens, run_tokens / _FORGETTINGS)
    # A word that is seldom seen is soon memorised, so such an embedding must forget sooner.
    epochs_remembered = _EPOCHS_PER_ROOT_TOKEN * math.sqrt(text_tokens / types)
    embedding_memory = min(epochs_remembered * text_tokens, memory / for_few_types)

    epochs = run_tokens / text_tokens
    return Rates(
        learning_rate=round(relative_rate * rate_of_layers, 4),
        embedding_rate=rate_of_embedding / rate_of_layers,
        memory=memory,
        embedding_memory=embedding_memory,
        lr_schedule=_SCHEDULE_FOR_AVERAGING if epochs > _EPOCHS_FOR_AVERAGING else LearningRateSchedule(),
    )


def _for_few_types(types: int) -> float:
    """A factor of 1 or more. With few types a gradient is less noisy, and the layers have more to do."""
    fewness = max(_MANY_TYPES / types, 1)
    return min(math.pow(fewness, _RATE_BY_TYPES), _MOST_FOR_FEW_TYPES)


def _rate_of_layers(run_tokens: float) -> float:
    return _RATE * math.pow(_RATE_TOKENS / run_tokens, _RATE_BY_TOKENS)


def _rate_of_embedding(run_tokens: float) -> float:
    shortness = min(_EMBEDDING_RATE_TOKENS / run_tokens, 1)
    return _EMBEDDING_RATE * math.pow(shortness, _EMBEDDING_RATE_BY_TOKENS)


def for_muon(relative_rate: float, run_tokens: float, text_tokens: int) -> Rates:
    shortness = min(_MUON_RATE_TOKENS / run_tokens, 1)
    learning_rate = round(_MUON_RATE * relative_rate * math.pow(shortness, _MUON_RATE_BY_TOKENS), 4)
    memory = min(_EPOCHS_REMEMBERED * text_tokens, run_tokens)
    return Rates(
        learning_rate,
        USUAL_EMBEDDING_RATE,
        memory,
        embedding_memory=memory,
        lr_schedule=LearningRateSchedule(),
    )
