"""Saves the screen as an SVG picture that needs no font, script or style from anywhere else.

Rich's own export fetches a web font, and leaves gaps in bars and borders. Here each character is put in its
own cell, and whatever fills a cell to its edges is drawn as a shape, so any monospaced font will do.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import regex
from rich.cells import cell_len
from rich.color import blend_rgb
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.strip import Strip

from engine.base.messages import _
from engine.base.visible import visible
from engine.store.files import write_new
from tui.jobs import Job
from tui.themes import DARK, LOOKS
from tui.widgets.dialogs import AskLine, free_name
from tui.widgets.page import page_of

_WIDTH, _HEIGHT, _BASELINE, _MARGIN = 12, 24, 18, 12  # of a cell, and round the screen, in pixels
_SUFFIX = ".svg"
_DIMMED = 0.4  # of the way from the ink to the paper

_DOCUMENT = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<rect width="100%" height="100%" fill="{paper}"/>
<g transform="translate({margin} {margin})">
<g shape-rendering="crispEdges">
{areas}
</g>
<g fill="none" stroke-linecap="round">
{strokes}
</g>
<g font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="20" xml:space="preserve">
{words}
</g>
</g>
</svg>
"""  # not a message

#: For parts of a cell, the blocks that fill them. A part is its left, top, right and bottom, in eighths.
_PARTS = {
    **{(0, 0, eighths, 8): glyph for eighths, glyph in enumerate("▏▎▍▌▋▊▉█", 1)},
    **{(0, 8 - eighths, 8, 8): glyph for eighths, glyph in enumerate("▁▂▃▄▅▆▇", 1)},
    (0, 0, 8, 4): "▀",
    (0, 0, 8, 1): "▔",
    (4, 0, 8, 8): "▐",
    (7, 0, 8, 8): "▕",
    (0, 0, 4, 4): "▘▙▚▛▜",
    (4, 0, 8, 4): "▝▛▜▞▟",
    (0, 4, 4, 8): "▖▙▛▞▟",
    (4, 4, 8, 8): "▗▙▚▜▟",
}
_WHOLE = (0, 0, 8, 8)
_SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75}
_HEAVY, _ROUNDED = "━┃┏┓┗┛┣┫┳┻╋╸╺╹╻", "╭╮╰╯"
#: For the middle of each edge of a cell, the lines that reach it.
_ARMS = {
    (0, _HEIGHT // 2): "─┐┘┤┬┴┼╴╮╯━┓┛┫┳┻╋╸",
    (_WIDTH, _HEIGHT // 2): "─┌└├┬┴┼╶╭╰━┏┗┣┳┻╋╺",
    (_WIDTH // 2, 0): "│└┘├┤┴┼╵╰╯┃┗┛┣┫┻╋╹",
    (_WIDTH // 2, _HEIGHT): "│┌┐├┤┬┼╷╭╮┃┏┓┣┫┳╋╻",
}
_SHAPES = frozenset("".join([*_PARTS.values(), *_SHADES, *_ARMS.values()]))
_BLANK_BRAILLE = 0x2800
#: The column and the row of the dot that each bit of a Braille character stands for.
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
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
    strips, colours = app.screen._compositor.render_strips(), LOOKS[app.theme].named or DARK.named
    assert colours  # a terminal does not say what its own colours are, so the dark theme's stand in

    def save(answer: str | None) -> None:
        if not answer or not (name := answer.strip()):
            return
        name = name if name.lower().endswith(_SUFFIX) else name + _SUFFIX
        Job(
            app,
            lambda progress: write_new(Path(name).expanduser(), as_svg(strips, colours)),
            lambda nothing: page_of(app).say(_("Saved {path}.", path=name)),
            lambda problem: page_of(app).complain(problem),
        )

    hint = _("An SVG picture, for a browser or a slide.")
    app.push_screen(AskLine(_("Save the screen as"), hint, free_name("nextword", _SUFFIX)), save)


def as_svg(strips: Sequence[Strip], colours: TerminalTheme) -> str:
    rows = [list(_cells(strip, index * _HEIGHT, colours)) for index, strip in enumerate(strips)]
    paper = colours.background_color.hex
    return _DOCUMENT.format(
        width=max(strip.cell_length for strip in strips) * _WIDTH + 2 * _MARGIN,
        height=len(strips) * _HEIGHT + 2 * _MARGIN,
        margin=_MARGIN,
        paper=paper,
        areas="\n".join(area for row in rows for area in _areas(row, paper)),
        strokes="\n".join(_strokes([cell for row in rows for cell in row])),
        words="\n".join(words for row in rows for words in _words(row)),
    )


def _cells(strip: Strip, y: int, colours: TerminalTheme) -> Iterator[_Cell]:
    x = 0
    for text, own_style, _control in strip:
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
    """Backgrounds, and then blocks and shading."""

    def rectangle(run: list[_Cell], colour: str, part: tuple[int, int, int, int], opacity: float = 1) -> str:
        left, top, right, bottom = (eighths / 8 for eighths in part)
        x, y = run[0].x + left * _WIDTH, run[0].y + top * _HEIGHT
        width = sum(cell.width for cell in run) - (1 - right + left) * _WIDTH
        size = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{(bottom - top) * _HEIGHT:g}"'
        return f'<rect {size} fill="{colour}" opacity="{opacity}"/>'  # not a message

    for paper, cells in groupby(row, key=lambda cell: cell.paper):
        if paper != background:
            yield rectangle(list(cells), paper, _WHOLE)
    for (glyph, ink), cells in groupby(row, key=lambda cell: (cell.glyph, cell.ink)):
        run = list(cells)
        if glyph in _SHADES:
            yield rectangle(run, ink, _WHOLE, _SHADES[glyph])
        for part in (part for part, blocks in _PARTS.items() if glyph in blocks):
            left, _top, right, _bottom = part
            runs = [run] if right - left == 8 else [[cell] for cell in run]
            yield from (rectangle(each, ink, part) for each in runs)


def _strokes(cells: list[_Cell]) -> Iterator[str]:
    """One path for each colour and thickness, so that no seam shows where two cells meet."""
    paths: dict[tuple[str, float], list[str]] = {}
    for cell in cells:
        for thickness, path in _paths(cell):
            paths.setdefault((cell.ink, thickness), []).append(path)
    for (ink, thickness), parts in paths.items():
        yield f'<path stroke="{ink}" stroke-width="{thickness}" d="{"".join(parts)}"/>'  # not a message


def _paths(cell: _Cell) -> Iterator[tuple[float, str]]:
    """A cell's lines and dots, each with its thickness."""
    glyph, x, y = cell.glyph, cell.x, cell.y
    across, down = x + _WIDTH // 2, y + _HEIGHT // 2
    if points := [f"{x + right} {y + below}" for (right, below), lines in _ARMS.items() if glyph in lines]:
        if glyph in _ROUNDED:
            yield 2, f"M{points[0]}Q{across} {down} {points[1]}"
        else:
            yield 4 if glyph in _HEAVY else 2, "".join(f"M{across} {down}L{point}" for point in points)
    elif _is_braille(glyph):
        for bit, (column, row) in enumerate(_DOTS):
            if ord(glyph) >> bit & 1:
                yield 4, f"M{x + (column + 0.5) * _WIDTH / 2:g} {y + (row + 0.5) * _HEIGHT / 4:g}h.01"
    if cell.style.underline:
        yield 1, f"M{x} {y + _BASELINE + 3.5}h{cell.width}"
    if cell.style.strike:
        yield 1, f"M{x} {down + 0.5}h{cell.width}"


def _words(row: list[_Cell]) -> Iterator[str]:
    """Each word begins at its own column. So does each character that a font may give another width."""

    def run_of(cell: _Cell) -> object:
        if cell.glyph.isspace() or cell.glyph in _SHAPES or _is_braille(cell.glyph):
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


def _is_braille(glyph: str) -> bool:
    return len(glyph) == 1 and 0 <= ord(glyph) - _BLANK_BRAILLE < 2 ** len(_DOTS)
