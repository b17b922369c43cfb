"""A stopwatch for a run's budget, which stands still while the process does."""

import time

_LONGEST_WAIT = 0.5  # seconds; a busy machine or a slow disk keeps a process waiting for less


class Stopwatch:
    """It must be read often: at each step, and during long work."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._clock = time.monotonic()
        self._processor = time.process_time()

    def read(self) -> float:
        """The seconds so far, less those spent suspended, as by ctrl+z or a laptop's sleep."""
        clock = time.monotonic()
        processor = time.process_time()
        passed = clock - self._clock
        worked = processor - self._processor
        was_suspended = passed - worked > _LONGEST_WAIT
        self._seconds += worked if was_suspended else passed
        self._clock, self._processor = clock, processor
        return self._seconds
