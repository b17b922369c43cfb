"""Which tokens and neurons a map has in view. It stays put while the chosen one is among them."""

from collections.abc import Sequence


class Page:
    """A run of items, such as columns, that fits some room."""

    def __init__(self) -> None:
        self._start: int | None = None
        self._room = 0
        self.is_streaming = False

    def forget(self) -> None:
        self._start = None

    def around(self, chosen: int, sizes: Sequence[int], room: int, first: int = 0) -> range:
        """The items in view. They are numbered from `first`, which is the item that `sizes` begins with."""
        index = max(chosen - first, 0)
        start = -1 if self._start is None or room != self._room else self._start - first
        if sum(sizes) <= room:
            start = 0
        elif not 0 <= start <= index or sum(sizes[start : index + 1]) > room:
            # To scroll would send the whole map for each streamed token, so half the page is left for them.
            is_growing = 0 <= start <= index and self.is_streaming
            start = _reaching(index, sizes, room // 2)
            if not is_growing:
                start = min(start, _reaching(len(sizes) - 1, sizes, room))
        self._start, self._room = first + start, room
        stop, used = start, 0
        while stop < len(sizes) and (stop == start or used + sizes[stop] <= room):
            used += sizes[stop]
            stop += 1
        return range(first + start, first + stop)


def _reaching(last: int, sizes: Sequence[int], room: int) -> int:
    """The earliest start from which the items as far as `last` fit."""
    start, used = last, sizes[last]
    while start and used + sizes[start - 1] <= room:
        start -= 1
        used += sizes[start]
    return start


class Paging:
    """The pages of one view: the large map's tokens, the small maps' tokens, and the neurons."""

    def __init__(self) -> None:
        self.tokens, self.few_tokens, self.neurons = Page(), Page(), Page()

    def follow(self, is_streaming: bool) -> None:
        self.tokens.is_streaming = self.few_tokens.is_streaming = is_streaming

    def fill(self) -> None:
        """Give earlier tokens the room that was left for the stream."""
        self.tokens.forget()
        self.few_tokens.forget()
