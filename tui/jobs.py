"""Slow work on a thread of its own, with progress and a way to cancel."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from textual.message import Message as Event
from textual.message_pump import MessagePump

from engine.base.errors import EXPECTED, describe, where_stopped
from engine.base.messages import Message
from engine.base.notes import Note
from engine.base.progress import Cancelled, Progress, listening

T = TypeVar("T")

_REPORT_EVERY = 0.2  # seconds


class Noted(Event):
    """A thread has something to tell the user. The app shows it on whichever page is in front."""

    def __init__(self, notes: Sequence[Note], *, error: bool = False) -> None:
        super().__init__()
        self.notes, self.error = notes, error


def throttled(report: Callable[[float, Message], object], is_wanted: Callable[[], bool]) -> Progress:
    """Passes on a few reports a second, and cancels the work once it is no longer wanted."""
    reported = 0.0

    def progress(share: float, stage: Message) -> None:
        nonlocal reported
        if not is_wanted():
            raise Cancelled
        now = time.monotonic()
        if now - reported > _REPORT_EVERY:
            reported = now
            report(share, stage)

    return progress


def failure(error: BaseException) -> Note:
    """What to tell the user. A fault of ours is logged as well, and the app goes on."""
    if not isinstance(error, EXPECTED):
        logging.getLogger("nextword").debug("unexpected failure", exc_info=error)  # not a message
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
        progress: Callable[[float, Message], object] = lambda share, stage: None,
    ) -> None:
        self._owner, self._app = owner, owner.app
        self._cancelled = False
        self._share = 0.0
        self._progress = throttled(partial(self._answer, progress), lambda: not self._cancelled)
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
                self._app.post_message(Noted([Note(where)]))
        except BaseException as error:  # a Rust library's panic is no Exception
            self._answer(failed, failure(error))

    def _report(self, share: float, stage: Message) -> None:
        self._share = share
        self._progress(share, stage)

    def _answer(self, callback: Callable[..., object], *arguments: object) -> None:
        def deliver() -> None:
            if not self._cancelled:
                callback(*arguments)

        self._owner.call_later(deliver)
