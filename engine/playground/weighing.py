"""A mixture's weights, turned by hand. The saved mixture stays as it is."""

import math

from engine.base.formatting import clamp
from engine.models.mixture import Mixture
from engine.models.protocol import LanguageModel

_STEP = 0.05


def weights_of(model: LanguageModel) -> dict[str, float]:
    return model.named_weights() if isinstance(model, Mixture) else {}


def turned(model: LanguageModel, part: str, steps: int) -> LanguageModel:
    """With one part's weight moved on to a multiple of a step."""
    if not isinstance(model, Mixture) or part not in model.named_weights():
        return model
    weight = _STEP * (round(model.named_weights()[part] / _STEP) + steps)
    return model.turned(part, clamp(weight, 0.0, 1.0))


def with_weights(model: LanguageModel, weights: dict[str, float]) -> LanguageModel:
    """Weights that are not for these parts are passed over."""
    is_whole = math.isclose(sum(weights.values()), 1)
    if not isinstance(model, Mixture) or list(weights) != list(model.named_weights()) or not is_whole:
        return model
    return Mixture(model.components, list(weights.values()))
