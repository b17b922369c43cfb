"""Results that show as tables in a notebook or at Python's prompt. Users' text in them stays text."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from engine.base.messages import ngettext
from engine.base.visible import visible
from engine.base.wrapping import cell_width

T = TypeVar("T")
Shown = TypeVar("Shown", bound="Tabular")

_MOST_ROWS = 200


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The headings of the columns that are set to the right.
    numeric: Collection[str] = ()
    title: str = ""
    footer: str = ""

    def shown_columns(self) -> list[list[str]]:
        """Each with its heading first. A column with nothing in it is left out."""
        columns = [list(map(visible, column)) for column in zip(self.headings, *self.rows, strict=True)]
        return [column for column in columns if any(column[1:]) or not self.rows]

    def as_text(self) -> str:
        columns = []
        for column in self.shown_columns():
            width = max(map(cell_width, column))
            gaps = [" " * (width - cell_width(cell)) for cell in column]
            if column[0] in self.numeric:
                columns.append([gap + cell for gap, cell in zip(gaps, column, strict=True)])
            else:
                columns.append([cell + gap for gap, cell in zip(gaps, column, strict=True)])
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        return "\n".join(filter(None, [visible(self.title), *lines, visible(self.footer, lines=True)]))

    def as_html(self) -> str:  # not a message
        columns = []
        for heading, *cells in self.shown_columns():
            style = f"text-align: {'right' if heading in self.numeric else 'left'}; white-space: pre-wrap"
            columns.append([_tag("th", heading, style), *(_tag("td", cell, style) for cell in cells)])
        rows = "".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
        title = _tag("p", visible(self.title), "font-weight: bold") if self.title else ""
        footer = _tag("p", visible(self.footer, lines=True), "white-space: pre-wrap") if self.footer else ""
        # Without these classes, a notebook would read what stands between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}<table>{rows}</table>{footer}</div>'


class Tabular(ABC):
    """A dataclass of this kind must say `repr=False`."""

    @abstractmethod
    def table(self) -> Table: ...

    def __repr__(self) -> str:
        return self.table().as_text()

    def _repr_html_(self) -> str:
        return self.table().as_html()


class Rows(Tabular, list[T]):
    """A list like any other, but for how it shows."""

    def __init__(self, items: Iterable[T], tabulate: Callable[[Sequence[T]], Table]) -> None:
        super().__init__(items)
        self._tabulate = tabulate

    def table(self) -> Table:
        table = self._tabulate(self[:_MOST_ROWS])
        if len(self) > _MOST_ROWS:
            return replace(
                table, footer=ngettext("and {count:,} more", "and {count:,} more", len(self) - _MOST_ROWS)
            )
        return table


class Several(list[Shown]):
    """A list of results that each have a table of their own."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(each.table().as_html() for each in self)


def _tag(name: str, text: str, style: str) -> str:  # not a message
    return f'<{name} style="{style}">{html.escape(text)}</{name}>'
