"""Saves the screen as an SVG picture that needs no font, script or style from anywhere else.

Rich's own export fetches a web font, and leaves gaps in bars. Here each character is put in its
own cell, and blocks are drawn as rectangles, so any monospaced font will do.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import regex
from rich.cells import cell_len
from rich.color import blend_rgb
from rich.segment import Segment
from rich.style import Style
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, TerminalTheme
from textual.app import App
from textual.color import TRANSPARENT
from textual.renderables.background_screen import BackgroundScreen

from engine.base.messages import _
from engine.base.visible import visible
from engine.store.files import write_new
from tui.jobs import Job
from tui.themes import DARK, LOOKS, SIXTEEN_ON_LIGHT, Look
from tui.widgets.dialogs import AskLine, free_name
from tui.widgets.page import page_of

#: Of a cell, and round the screen, in pixels. A cell is as large as the font's, so that lines join.
_WIDTH, _HEIGHT, _BASELINE, _MARGIN = 12, 23, 18, 12
_SUFFIX = ".svg"
_DIMMED = 0.4  # of the way from the ink to the paper

_DOCUMENT = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<rect width="100%" height="100%" fill="{paper}"/>
<g transform="translate({margin} {margin})">
<g shape-rendering="crispEdges">
{areas}
</g>
<g font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="20" xml:space="preserve">
{words}
</g>
</g>
</svg>
"""  # not a message

#: The part of its cell that a block fills: the left, top, right and bottom, in eighths.
BLOCKS = {
    **{glyph: (0, 0, eighths, 8) for eighths, glyph in enumerate("▏▎▍▌▋▊▉█", 1)},
    **{glyph: (0, 8 - eighths, 8, 8) for eighths, glyph in enumerate("▁▂▃▄▅▆▇", 1)},
    "▀": (0, 0, 8, 4),
    "▔": (0, 0, 8, 1),
    "▐": (4, 0, 8, 8),
    "▕": (7, 0, 8, 8),
}
_WHOLE = BLOCKS["█"]
_SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75}
_UNDERLINE, _STRIKE = (0, 7, 8, 7.5), (0, 4, 8, 4.5)
_NOT_XML = regex.compile("[\ufffe\uffff]")  # `visible` replaces the other characters that XML forbids


class _Cell(NamedTuple):
    #: A character with any marks that combine with it. A wide one takes two columns.
    glyph: str
    x: int
    y: int
    width: int
    ink: str
    paper: str
    style: Style


def ask_and_save_screen(app: App[Any]) -> None:
    """The screen is taken first, so the question is not in the picture."""
    whole = app.console.options.update_dimensions(*app.size)
    lines = app.console.render_lines(BackgroundScreen(app.screen, TRANSPARENT), whole)
    colours = _colours_of(LOOKS[app.theme])

    def save(answer: str | None) -> None:
        if not answer or not (name := answer.strip()):
            return
        name = name if name.lower().endswith(_SUFFIX) else name + _SUFFIX
        Job(
            app,
            lambda progress: write_new(Path(name).expanduser(), as_svg(lines, colours)),
            lambda nothing: page_of(app).say(_("Saved {path}.", path=name)),
            lambda problem: page_of(app).complain(problem),
        )

    hint = _("An SVG picture, for a browser or a slide.")
    app.push_screen(AskLine(_("Save the screen as"), hint, free_name("nextword", _SUFFIX)), save)


def _colours_of(look: Look) -> TerminalTheme:
    """A terminal does not say what its own colours are, so others stand in for them."""
    stand_in = None if look is SIXTEEN_ON_LIGHT else DARK.named
    return look.named or stand_in or DEFAULT_TERMINAL_THEME


def as_svg(lines: Sequence[list[Segment]], colours: TerminalTheme) -> str:
    rows = [list(_cells(each, index * _HEIGHT, colours)) for index, each in enumerate(lines)]
    paper = colours.background_color.hex
    return _DOCUMENT.format(
        width=max(map(Segment.get_line_length, lines)) * _WIDTH + 2 * _MARGIN,
        height=len(lines) * _HEIGHT + 2 * _MARGIN,
        margin=_MARGIN,
        paper=paper,
        areas="\n".join(area for row in rows for area in _areas(row, paper)),
        words="\n".join(words for row in rows for words in _words(row)),
    )


def _cells(segments: list[Segment], y: int, colours: TerminalTheme) -> Iterator[_Cell]:
    x = 0
    for text, own_style, _control in segments:
        style = own_style or Style()
        ink = style.color.get_truecolor(colours) if style.color else colours.foreground_color
        paper = style.bgcolor.get_truecolor(colours, False) if style.bgcolor else colours.background_color
        if style.dim:
            ink = blend_rgb(ink, paper, _DIMMED)
        if style.reverse:
            ink, paper = paper, ink
        for glyph in regex.findall(r"\X", _NOT_XML.sub("�", visible(text))):
            width = cell_len(glyph) * _WIDTH
            yield _Cell(glyph, x, y, width, ink.hex, paper.hex, style)
            x += width


def _areas(row: list[_Cell], background: str) -> Iterator[str]:
    for paper, cells in groupby(row, key=lambda cell: cell.paper):
        if paper != background:
            yield _rectangle(list(cells), paper, _WHOLE)
    for cell in row:
        if cell.glyph in BLOCKS or cell.glyph in _SHADES:
            yield _rectangle([cell], cell.ink, BLOCKS.get(cell.glyph, _WHOLE), _SHADES.get(cell.glyph, 1))
        if cell.style.underline or cell.style.strike:
            yield _rectangle([cell], cell.ink, _STRIKE if cell.style.strike else _UNDERLINE)


def _rectangle(run: list[_Cell], colour: str, part: tuple[float, ...], opacity: float = 1) -> str:
    left, top, right, bottom = (eighths / 8 for eighths in part)
    x, y = run[0].x + left * _WIDTH, run[0].y + top * _HEIGHT
    width = sum(cell.width for cell in run) - (1 - right + left) * _WIDTH
    size = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{(bottom - top) * _HEIGHT:g}"'
    return f'<rect {size} fill="{colour}" opacity="{opacity}"/>'  # not a message


def _words(row: list[_Cell]) -> Iterator[str]:
    """Each word begins at its own column. So does each character that a font may give another width."""

    def run_of(cell: _Cell) -> object:
        if cell.glyph.isspace() or cell.glyph in BLOCKS or cell.glyph in _SHADES:
            return None
        return (cell.ink, cell.style.bold, cell.style.italic) if cell.glyph.isascii() else cell.x

    for key, cells in groupby(row, key=run_of):
        if key is None:
            continue
        run = list(cells)
        first, text = run[0], "".join(cell.glyph for cell in run)
        if text.isascii():
            place = f'x="{" ".join(str(cell.x) for cell in run)}"'
        else:
            place = f'x="{first.x + first.width // 2}" text-anchor="middle"'  # not a message
        look = f'fill="{first.ink}"'  # not a message
        look += ' font-weight="bold"' * bool(first.style.bold)  # not a message
        look += ' font-style="italic"' * bool(first.style.italic)  # not a message
        yield f'<text {place} y="{first.y + _BASELINE}" {look}>{escape(text)}</text>'  # not a message
