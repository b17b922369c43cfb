"""Slow work on a thread of its own, with progress and a way to cancel."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.message_pump import MessagePump

from engine.base.errors import EXPECTED, describe, where_stopped
from engine.base.notes import Note
from engine.base.progress import Cancelled, Progress, listening
from tui.widgets.page import page_of

T = TypeVar("T")

_REPORT_EVERY = 0.2  # seconds


def failure(error: BaseException) -> Note:
    """What to tell the user. A fault of ours is logged as well, and the app goes on."""
    if not isinstance(error, EXPECTED):
        logging.getLogger("nextword").debug("unexpected failure", exc_info=error)
    return describe(error)


class Job(Generic[T]):
    """The callbacks run on the owner's event loop, and none runs once the job is cancelled.

    The thread is a daemon, so quitting never waits for it.
    """

    def __init__(
        self,
        owner: MessagePump,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Note], object],
        progress: Callable[[float, str], object] = lambda share, stage: None,
    ) -> None:
        self._owner, self._app, self._progress = owner, owner.app, progress
        self._cancelled = False
        self._share = self._reported = 0.0
        self._thread = threading.Thread(target=self._run, args=(work, done, failed), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled = True

    def _run(
        self, work: Callable[[Progress], T], done: Callable[[T], object], failed: Callable[[Note], object]
    ) -> None:
        try:
            with listening(lambda _, stage: self._report(self._share, stage)):
                result = work(self._report)
            self._answer(done, result)
        except Cancelled as error:
            if where := where_stopped(error):  # its owner may have been closed by now
                self._app.call_later(lambda: page_of(self._app).say(where))
        except BaseException as error:  # a Rust library's panic is no Exception
            self._answer(failed, failure(error))

    def _report(self, share: float, stage: str) -> None:
        if self._cancelled:
            raise Cancelled
        self._share = share
        now = time.monotonic()
        if now - self._reported > _REPORT_EVERY:
            self._reported = now
            self._answer(self._progress, share, stage)

    def _answer(self, callback: Callable[..., object], *arguments: object) -> None:
        def deliver() -> None:
            if not self._cancelled:
                callback(*arguments)

        self._owner.call_later(deliver)
