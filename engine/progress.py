"""How long work reports where it is, and how it is cancelled."""

from collections.abc import Callable

#: Called with the share done, from 0 to 1, and a few words on the present stage.
#: To cancel the work, the callback raises `Cancelled`.
Progress = Callable[[float, str], None]


class Cancelled(Exception):
    """Raised from a progress callback to abandon the work that called it."""


def silent(share: float, stage: str) -> None:
    """The callback of a caller who is not watching."""


def portion(progress: Progress, index: int, count: int, stage: str = "") -> Progress:
    """The callback for the `index`th of `count` equal parts of some work."""
    return lambda share, inner: progress((index + share) / count, stage or inner)
