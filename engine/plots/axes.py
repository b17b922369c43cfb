"""An axis that begins and ends at round numbers, with round ticks between."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.base.formatting import significant

_MOST_FINE_TICKS = 12  # the ends are those of the finest ticks that are no more than this
_LEAST_LOG_RATIO = 3  # a log axis that spans less has ticks at even steps
_LOG_STEPS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # within a power of ten
_DECADES_PER_TICK = (2, 3, 5, 10, 20, 50, 100)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    is_log: bool
    ticks: Sequence[float]

    @classmethod
    def around(cls, values: Sequence[float], is_log: bool, most_ticks: int) -> "Axis":
        least, most = min(values), max(values)
        if math.isclose(least, most):
            margin = abs(least) / 10 or 1
            least, most = least - margin, most + margin
        are_whole = all(float(value).is_integer() for value in (least, most, *values))
        if is_log and most / least >= _LEAST_LOG_RATIO:
            choices = [each for each in _log_ticks(least, most) if not are_whole or 1.5 not in each]
        else:
            choices = list(_even_ticks(least, most, are_whole))

        low, *_, high = next(ticks for ticks in choices if len(ticks) <= _MOST_FINE_TICKS)
        for ticks in choices:
            within = [tick for tick in ticks if low <= tick <= high]
            if 2 <= len(within) <= most_ticks:
                return cls(low, high, is_log, within)
        return cls(low, high, is_log, [low, high])

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        if self.is_log:
            return (math.log(value) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        return (value - self.low) / (self.high - self.low)

    @property
    def labels(self) -> dict[float, str]:
        return {tick: significant(tick, digits=10) for tick in self.ticks}


def _even_ticks(least: float, most: float, are_whole: bool) -> Iterator[list[float]]:
    """Lists that enclose the two, at steps of 1, 2 or 5 times a power of ten. The finest comes first."""
    power_of_span = math.floor(math.log10(most - least))
    for power in range(power_of_span - 1, power_of_span + 2):
        for digit in (1, 2, 5):
            step = _times_ten_to(digit, power)
            if step >= 1 or not are_whole:
                first = math.floor(least / step + _ROUNDING)
                last = math.ceil(most / step - _ROUNDING)
                yield [_times_ten_to(steps * digit, power) for steps in range(first, last + 1)]


def _log_ticks(least: float, most: float) -> Iterator[list[float]]:
    """Likewise, at even ratios."""
    first, last = math.floor(math.log10(least)), math.ceil(math.log10(most))
    for digits in _LOG_STEPS:
        ticks = [_times_ten_to(digit, power) for power in range(first - 1, last + 1) for digit in digits]
        yield _enclosing(ticks, least, most)
    for decades in _DECADES_PER_TICK:
        multiples = range(math.floor(first / decades), math.ceil(last / decades) + 1)
        yield [_times_ten_to(1, multiple * decades) for multiple in multiples]


def _enclosing(ticks: list[float], least: float, most: float) -> list[float]:
    low = max(tick for tick in ticks if tick <= least)
    high = min((tick for tick in ticks if tick >= most), default=ticks[-1])
    return [tick for tick in ticks if low <= tick <= high]


def _times_ten_to(number: float, power: int) -> float:
    """By way of its digits, since 3 × 0.1 is not quite 0.3."""
    return float(f"{number}e{power}")
