"""Has Rich break Chinese lines properly, in what it prints and in the cells of its tables."""

from typing import Any

import rich.table
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.measure import Measurement
from rich.text import Text

from tui.style import wrap


class _Wrapped:
    def __init__(self, text: Text) -> None:
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text("\n").join(wrap(self._text, options.max_width))

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, self._text)


def in_any_script(part: RenderableType) -> RenderableType:
    text = Text(part) if isinstance(part, str) else part
    return _Wrapped(text) if isinstance(text, Text) and not text.plain.isascii() else part


class Table(rich.table.Table):
    def add_row(self, *renderables: RenderableType | None, **options: Any) -> None:
        cells = [None if cell is None else in_any_script(cell) for cell in renderables]
        super().add_row(*cells, **options)
