"""How many threads torch uses, and how they wait. A run chooses again and again as it goes, by trying.

Threads wait for each other many times in a step. If one has lost its core to another program, each wait
lasts until it gets it back, and two threads can be twenty times slower than one. No count of cores or of
load tells that as surely as the speed itself does.
"""

import ctypes
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_WINDOW = 0.1  # seconds of training over which a speed is measured
_MARGIN = 1.15  # by which fewer threads must win, since so short a measure is noisy
_HOPELESS = 6  # times as slow as the best
# A larger count that has lost is tried again after so long, and then after twice as long each time.
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 16.0


def usable_cores() -> int:
    """Those that this process's affinity and a container's quota leave it."""
    import loky  # slow to import, and most commands never ask

    cores: int = loky.cpu_count()
    return cores


def half_the_cores() -> int:
    """For the app and for its worker: a thread that waits for the other's core stalls the rest."""
    return max(usable_cores() // 2, 1)


def limit_torch_threads(threads: int) -> None:
    """Like the next two, call it before the library is imported. The user's own variable prevails."""
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))


def limit_numpy_threads(threads: int) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(threads))


def limit_spinning(spins: int) -> None:
    """How long a thread of torch's spins, waiting for the others, before it sleeps.

    Spinning is quickest on an idle machine, and ruinous on a busy one.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", str(spins))


def raise_in(thread: threading.Thread, exception: type[BaseException]) -> None:
    """Have another thread raise the exception, when it next runs a line of Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(exception))


def two_at_a_time(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on two threads. It keeps only a little ahead of whoever takes the results."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2) as pool:
        pending = []
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.pop(0).result()
        for future in pending:
            yield future.result()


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
    """It begins with the fewest. With only one count to choose from, it never changes anything."""

    def __init__(self, counts: list[int], set_threads: Callable[[int], object]) -> None:
        self._options = [_Option(threads) for threads in counts]
        self._set_threads = set_threads
        #: Indices of the options: the best so far, and the one in use, which differs during a trial.
        self._best = self._in_use = 0
        self._seconds = self._window_seconds = 0.0
        self._window_tokens = 0
        self._has_just_changed = True
        set_threads(counts[0])

    def stepped(self, tokens: int, seconds: float) -> None:
        self._seconds += seconds
        # The first step after a change also wakes the threads and prepares torch's kernels. That may make it
        # slow, but not this slow.
        is_hopeless = seconds * self._options[self._best].speed > _HOPELESS * tokens
        is_warming_up = self._has_just_changed and not is_hopeless
        self._has_just_changed = False
        if is_warming_up:
            return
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
            self._in_use, self._has_just_changed = chosen, True
            self._set_threads(self._options[chosen].threads)

    def _end_trial(self) -> None:
        fewer, more = sorted((self._best, self._in_use))
        option = self._options[more]
        if self._is_clearly_faster(fewer, than=more):
            self._best = fewer
            option.try_again_at = self._seconds + option.wait
            option.wait = min(2 * option.wait, _LONGEST_WAIT)
        else:
            self._best = more
            option.wait = _FIRST_WAIT

    def _challenger(self) -> int:
        """Fewer threads if the best have fallen behind what those did, or more if their turn has come."""
        fewer, more = self._best - 1, self._best + 1
        if fewer >= 0 and self._is_clearly_faster(fewer, than=self._best):
            return fewer
        if more < len(self._options) and self._seconds >= self._options[more].try_again_at:
            return more
        return self._best

    def _is_clearly_faster(self, fewer: int, than: int) -> bool:
        return self._options[fewer].speed > _MARGIN * self._options[than].speed
