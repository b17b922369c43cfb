import math

import pytest

from engine.store.events import Checkpoint
from engine.training.gradient_log import GradientLog
from engine.training.trend import Shape, trend_of


def curve(training, validation):
    pairs = zip(training, validation, strict=True)
    return [
        Checkpoint(10 * index, math.log(train), valid and math.log(valid), False, "")
        for index, (train, valid) in enumerate(pairs)
    ]


@pytest.mark.parametrize(
    ("training", "validation", "shape", "since"),
    [
        ([900, 90, 40, 9, 2], [900, 100, 80, 200, 500], Shape.OVERFITTING, 20),
        ([900, 90, 5000], [900, 100, 6000], Shape.DIVERGING, 10),
        ([900, math.inf], [900, math.inf], Shape.DIVERGING, 0),
        ([900, 90, 60, 50, 40], [900, 100, 80, 70, 60], Shape.IMPROVING, 30),
        ([900, 90, 60, 50, 40], [900, 100, 80, 70, 69.9], Shape.LEVEL, 30),
        ([900, 90, 60, 50, 40], [900, 100, 72, 73, 74.6], Shape.LEVEL, 30),  # it only wanders
        ([900, 90, 60, 50, 40], [900, 100, 80, 70, 90], Shape.LEVEL, 30),  # one point may be noise
        ([149, 15e3, 76e3, 128e3, 280], [149, 15e3, 76e3, 128e3, 289], Shape.UNSTABLE, 0),
        ([900, 90, 60, 50, 40], [None] * 5, Shape.IMPROVING, 30),
    ],
)
def test_the_shape_is_named_from_both_curves(training, validation, shape, since):
    trend = trend_of(curve(training, validation))
    assert (trend.shape, trend.since.step) == (shape, since)


def test_one_checkpoint_has_no_shape():
    assert trend_of(curve([900], [900])) is None


def test_one_steps_explosion_is_among_the_peaks_however_long_the_stretch():
    log = GradientLog()
    for step in range(1, 1001):
        log.add(step, 1001.0 if step == 377 else 1.0)
    assert (377, 1001) in log.peaks
    assert 8 <= len(log.peaks) <= 16
    assert log.mean == 2
