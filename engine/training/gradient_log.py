"""The gradient's norm from one checkpoint to the next: its mean, and its peaks."""

import math

from msgspec import Struct

from engine.store.events import Peak

_MOST_PEAKS = 16
_LARGEST = 1e38  # stands for a norm that has overflowed, since JSON has no infinity


class GradientLog(Struct):
    total: float = 0.0
    count: int = 0
    #: The largest norm in each stretch of `stride` steps. A mean would hide an explosion.
    peaks: list[Peak] = []
    stride: int = 1

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    def add(self, step: int, norm: float) -> None:
        norm = norm if math.isfinite(norm) else _LARGEST
        self.total += norm
        self.count += 1
        self.peaks = _largest_in_each([*self.peaks, (step, norm)], self.stride)
        while len(self.peaks) > _MOST_PEAKS:
            self.stride *= 2
            self.peaks = _largest_in_each(self.peaks, self.stride)


def _largest_in_each(peaks: list[Peak], stride: int) -> list[Peak]:
    smallest_first = sorted(peaks, key=lambda peak: peak[1])
    return sorted({step // stride: (step, norm) for step, norm in smallest_first}.values())
