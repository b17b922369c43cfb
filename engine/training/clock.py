"""A stopwatch for a run's budget, which stands still while the process does."""

import time

_LONGEST_WAIT = 0.5  # seconds; a busy machine or a slow disk keeps a process waiting for less


class Stopwatch:
    """It must be read often: at each step, and during long work."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._clock, self._processor = time.monotonic(), time.process_time()

    def read(self) -> float:
        """The seconds so far, less those spent suspended, as by ctrl+z or a laptop's sleep."""
        clock, processor = time.monotonic(), time.process_time()
        passed, worked = clock - self._clock, processor - self._processor
        self._seconds += worked if passed - worked > _LONGEST_WAIT else passed
        self._clock, self._processor = clock, processor
        return self._seconds
