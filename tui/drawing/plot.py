"""Draws a plot in Braille dots. Each series has a glyph as well as a colour."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from rich.text import Text

from tui.drawing.ink import MUTED, SERIES, fit, line

if TYPE_CHECKING:
    from engine.evaluation.result import Plot

_GLYPHS = "●◆■▲×+○"
_STYLED = {"star": "★", "level": "┄", "faint": "⠒"}
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))  # Braille bits, by column and row


def draw_plot(plot: "Plot", width: int, height: int, chosen: tuple[float, float] | None = None) -> list[Text]:
    """Up to `height` lines, or none if there is no room or nothing finite. `chosen` is picked out."""
    usable = [
        [p for p in series.points if _shows(p[0], plot.log_x) and _shows(p[1], plot.log_y)]
        for series in plot.series
    ]
    looks = [
        (
            _STYLED.get(s.style, _GLYPHS[i % len(_GLYPHS)]),
            {"faint": MUTED, "star": "bold"}.get(s.style, SERIES[i % len(SERIES)]),
        )
        for i, s in enumerate(plot.series)
    ]
    keys = [
        line(look, " ", (series.name + ("" if points else " (∞)"), MUTED))
        for series, look, points in zip(plot.series, looks, usable, strict=True)
    ]
    legend = _legend([line((plot.y_label + ":", MUTED)), *keys] if plot.y_label else keys, width)
    rows, everything = height - len(legend) - 1, [point for points in usable for point in points]
    if rows < 2 or width < 20 or not everything:
        return []
    rows = rows if plot.y_axis else min(rows, 2 * len(plot.series) - 1)
    xs, ys = zip(*everything, strict=True)
    ticks = {0: _tick(max(ys)), rows - 1: _tick(min(ys))} if plot.y_axis else {}
    margin = max(map(len, ticks.values()), default=0) + 1
    columns = width - margin - 1
    across = _scale(min(xs), max(xs), plot.log_x, columns * 2 - 1)
    up = _scale(min(ys), max(ys), plot.log_y, rows * 4 - 1)

    cells = [[(" ", "")] * columns for _ in range(rows)]
    placed = [[(across(x), rows * 4 - 1 - up(y)) for x, y in points] for points in usable]
    for series, (glyph, style), dots in reversed(list(zip(plot.series, looks, placed, strict=True))):
        if series.style == "level" and dots:
            cells[dots[0][1] // 4] = [(glyph, style)] * columns
        elif series.style in ("line", "faint"):
            _join(cells, dots, style)
    for series, look, dots in sorted(
        zip(plot.series, looks, placed, strict=True), key=lambda each: each[0].style == "star"
    ):
        if series.style not in ("level", "faint"):
            for x, y in dots if len(dots) * 3 <= columns or series.style != "line" else dots[-1:]:
                cells[y // 4][x // 2] = look
    if chosen in everything and chosen:
        row, column = (rows * 4 - 1 - up(chosen[1])) // 4, across(chosen[0]) // 2
        cells[row][column] = cells[row][column][0], f"reverse {cells[row][column][1]}"

    body = [
        Text.assemble((f"{ticks.get(y, ''):>{margin - 1}} {'┤' if y in ticks else '│'}", MUTED), *row)
        for y, row in enumerate(cells)
    ]
    low, high = _tick(min(xs)), _tick(max(xs))
    middle = f" {plot.x_label} ".center(columns - len(low) - len(high) - 2, "─")
    return [*legend, *body, fit(f"{' ' * margin}└{low} {middle} {high}", width, MUTED)]


def _legend(keys: list[Text], width: int) -> list[Text]:
    lines = keys[:1]
    for key in keys[1:]:
        if lines[-1].cell_len + 2 + key.cell_len <= width:
            lines[-1] = line(lines[-1], "  ", key)
        else:
            lines.append(key)
    return lines


def _shows(value: float | None, log: bool) -> bool:
    return value is not None and math.isfinite(value) and (value > 0 or not log)


def _scale(low: float, high: float, log: bool, steps: int) -> Callable[[float], int]:
    def warp(value: float) -> float:
        return math.log(value) if log else value

    span = warp(high) - warp(low)
    return lambda value: round((warp(value) - warp(low)) / span * steps) if span else steps // 2


def _tick(value: float) -> str:
    return (
        f"{value:,.0f}"
        if 100 <= abs(value) < 1e7
        else f"{value:.3g}"
        if abs(value) >= 0.01 or not value
        else f"{value:.0e}"
    )


def _join(cells: list[list[tuple[str, str]]], dots: list[tuple[int, int]], style: str) -> None:
    for (x0, y0), (x1, y1) in pairwise([*dots[:1], *dots]):
        steps = max(abs(x1 - x0), abs(y1 - y0), 1)
        for step in range(steps + 1):
            x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
            old = ord(cells[y // 4][x // 2][0]) - 0x2800
            dotted = (old if 0 <= old < 256 else 0) | _DOTS[x % 2][y % 4]
            cells[y // 4][x // 2] = chr(0x2800 + dotted), style
