"""A network's learning curves."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.base.arrays import exp_or_infinity
from engine.base.formatting import part_of, show_perplexity
from engine.plots.plot import Plot, Series
from engine.store.events import Run


class Level(NamedTuple):
    """An n-gram's perplexity on the same tokens as a network's validation curve."""

    model: str
    perplexity: float


def learning_curves(name: str, run: Run, level: Level | None, looks: Mapping[str, int]) -> Plot | None:
    """Perplexity against steps, if it has taken any. The untrained network would squash the rest."""
    points = [point for point in run.curve if point.step > 0]
    if not points:
        return None
    share = points[-1].valid_share
    series = []
    if validation := _curve({point.step: point.valid_loss for point in points}):
        series.append(Series(part_of("validation", share), validation, look=looks.get(name)))
    if level:
        # A model has one validation perplexity, on the whole text. Its level on a part gets no number.
        label = f"n-gram {show_perplexity(level.perplexity)}" if share == 1 else "n-gram on that part"
        series.append(Series(label, [(points[0].step, level.perplexity)], "level", looks.get(level.model)))

    if training := _curve({point.step: point.train_loss for point in points if point.train_share}):
        series.append(Series("training", training, "faint"))
    else:
        with_dropout = _curve({point.step: point.train_loss for point in points})
        series.append(Series("training, with dropout on", with_dropout, "faint"))
    return Plot(f"How {name} learned", "step", "perplexity", series, log_y=True)


def _curve(losses: Mapping[int, float | None]) -> list[tuple[float, float]]:
    return [(step, exp_or_infinity(loss)) for step, loss in losses.items() if loss is not None]
