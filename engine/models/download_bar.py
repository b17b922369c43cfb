"""Passes a download's progress from the Hub's client, which reports only to a tqdm bar, to our callback."""

import io
import threading
from typing import Any

from tqdm import tqdm

from engine.base.progress import Progress


def reporting_to(progress: Progress) -> type:
    """A kind of bar that draws nothing. If the callback cancels, the download ends."""

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or it starts a thread

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.unit == "B" and self.total:
                megabytes = f"{self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB"
                progress(self.n / self.total, f"downloading {megabytes}")

    Bar.set_lock(threading.RLock())  # its own is multiprocessing's, which fails inside the app
    return Bar
