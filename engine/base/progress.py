"""How long work reports where it is, and how it is cancelled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from engine.base.messages import Message

#: Called with the share done, from 0 to 1, and a few words on the present stage.
#: To cancel the work, the callback raises `Cancelled`.
Progress = Callable[[float, Message], None]


class Cancelled(Exception):
    """Raised from a progress callback to abandon the work that called it."""


def silent(share: float, stage: str) -> None:
    """The callback of a caller who is not watching."""


def portion(progress: Progress, index: int, count: int, stage: Message | None = None) -> Progress:
    """The callback for the `index`th of `count` equal parts of some work."""
    return lambda share, inner: progress((index + share) / count, stage or inner)


_listener: ContextVar[Progress] = ContextVar("listener", default=silent)


@contextmanager
def listening(progress: Progress) -> Iterator[None]:
    """Meanwhile, whatever this thread reports by `report_delay` goes to this callback."""
    earlier = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(earlier)


def report_delay(share: float, stage: Message) -> None:
    """For work that has no callback since it should be instant, as one prediction should, and is not."""
    _listener.get()(share, stage)
