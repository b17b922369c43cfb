"""Chooses how many threads a run uses, again and again as it goes, by trying them.

Threads wait for each other many times in a step. If one has lost its core to another program, each wait
lasts until it gets it back, and two threads can be twenty times slower than one. No count of cores or of
load tells that as surely as the speed itself does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

_WINDOW = 0.1  # seconds of training over which a speed is measured
# A count that has lost is tried again after this long, and after twice as long each time that it loses again.
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 16.0


def counts_up_to(most: int) -> list[int]:
    """1, 2, 4 and so on, and the most itself."""
    return [*(2**power for power in range(math.ceil(math.log2(most)))), most]


@dataclass
class _Option:
    threads: int
    #: Tokens a second, when it was last used.
    speed: float = 0.0
    try_again_at: float = 0.0
    wait: float = _FIRST_WAIT


class ThreadChooser:
    """With only one count to choose from, it never changes anything."""

    def __init__(self, counts: list[int], set_threads: Callable[[int], object]) -> None:
        self._options = [_Option(threads) for threads in counts]
        self._set_threads = set_threads
        #: Indices of the options: the best so far, and the one in use, which differs during a trial.
        self._best = self._in_use = 0
        self._seconds = self._window_seconds = 0.0
        self._window_tokens = 0
        set_threads(counts[0])

    def stepped(self, tokens: int, seconds: float) -> None:
        self._seconds += seconds
        self._window_seconds += seconds
        self._window_tokens += tokens
        if self._window_seconds < _WINDOW:
            return
        self._options[self._in_use].speed = self._window_tokens / self._window_seconds
        self._window_seconds, self._window_tokens = 0.0, 0

        if self._in_use != self._best:
            self._end_trial()
        chosen = self._challenger()
        if chosen != self._in_use:
            self._in_use = chosen
            self._set_threads(self._options[chosen].threads)

    def _end_trial(self) -> None:
        challenger, holder = self._options[self._in_use], self._options[self._best]
        loser = challenger
        if challenger.speed > holder.speed:
            self._best, loser = self._in_use, holder
            loser.wait = _FIRST_WAIT
        loser.try_again_at = self._seconds + loser.wait
        loser.wait = min(2 * loser.wait, _LONGEST_WAIT)

    def _challenger(self) -> int:
        """A neighbour of the best whose turn has come or that now looks faster, or else the best itself."""
        best = self._options[self._best]
        for index in (self._best - 1, self._best + 1):
            if 0 <= index < len(self._options):
                option = self._options[index]
                if option.speed > best.speed or self._seconds >= option.try_again_at:
                    return index
        return self._best
