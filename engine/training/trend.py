"""What a run's measured curves say: that it diverges, overfits, improves, is unstable or is level."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from engine.store.events import Checkpoint

CLEARLY_WORSE = 0.02  # nats, which is 2% of a perplexity

_BEYOND_NOISE = 0.05  # nats; at a constant learning rate, a level curve wanders by less
_BLOWN_UP = 0.7  # nats above its lowest, or twice the perplexity, in the training loss itself
_JUMP = 0.4  # nats, or half as much perplexity again
_RECENT = 0.25  # the last share of a run, over which a gain must be clear for it to be still improving


class Shape(Enum):
    DIVERGING = "diverging"
    OVERFITTING = "overfitting"
    IMPROVING = "improving"
    UNSTABLE = "unstable"
    LEVEL = "level"


class Trend(NamedTuple):
    shape: Shape
    #: The checkpoint at which it sets in, and the last.
    since: Checkpoint
    last: Checkpoint


def trend_of(curve: Sequence[Checkpoint]) -> Trend | None:
    """None until there are two points. With no validation set, the training curve is all that there is."""
    training = {point: point.train_loss for point in curve if point.train_loss is not None}
    validation = {point: point.valid_loss for point in curve if point.valid_loss is not None}
    losses = validation or training
    if len(losses) < 2:
        return None
    *earlier, last = losses
    lowest = min(losses, key=losses.__getitem__)

    if losses[last] > losses[lowest] + CLEARLY_WORSE and last in training:
        # Both curves going up is divergence. Overfitting is one going up while the other goes down.
        if training[last] > min(training.values()) + _BLOWN_UP:
            return Trend(Shape.DIVERGING, lowest, last)
        has_lasted = losses[earlier[-1]] > losses[lowest]  # one point above the lowest may be noise
        if (
            has_lasted
            and losses[last] > losses[lowest] + _BEYOND_NOISE
            and training[last] < training.get(lowest, math.inf) - CLEARLY_WORSE
        ):
            return Trend(Shape.OVERFITTING, lowest, last)

    before = min(earlier, key=lambda point: abs(point.step - (1 - _RECENT) * last.step))
    best_before = min(loss for point, loss in losses.items() if point.step <= before.step)
    is_improving = losses[last] < best_before - CLEARLY_WORSE / 2
    if is_improving:
        return Trend(Shape.IMPROVING, before, last)
    if max(losses[before], losses[last]) > losses[lowest] + _JUMP:
        return Trend(Shape.UNSTABLE, lowest, last)
    return Trend(Shape.LEVEL, before, last)
