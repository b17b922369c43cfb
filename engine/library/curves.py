"""A network's learning curves."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.arrays import exp_or_infinity
from engine.figures import part_of, show_perplexity
from engine.plots.plot import Plot, Series
from engine.store.events import Run


class Level(NamedTuple):
    """An n-gram's perplexity on the same tokens as a network's held-out curve."""

    model: str
    perplexity: float


def learning_curves(name: str, run: Run, level: Level | None, looks: Mapping[str, int]) -> Plot | None:
    """Perplexity against steps, if it has taken any. The untrained network would squash the rest."""
    points = [point for point in run.curve if point.step > 0]
    if not points:
        return None
    series = []
    validated = [(point.step, point.valid_loss) for point in points if point.valid_loss is not None]
    if validated:
        held_out = [(step, exp_or_infinity(loss)) for step, loss in validated]
        series.append(Series(part_of("held-out", points[-1].valid_share), held_out, look=looks.get(name)))
    if level:
        words = f"n-gram {show_perplexity(level.perplexity)}"
        series.append(Series(words, [(points[0].step, level.perplexity)], "level", looks.get(level.model)))
    train = [(point.step, exp_or_infinity(point.train_loss or 0)) for point in points]
    series.append(Series("train", train, "faint"))
    return Plot(f"How {name} learned", "step", "perplexity", series, log_y=True)
