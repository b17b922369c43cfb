"""Draws plots with matplotlib, as SVG or PNG."""

import io
import math
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from engine.base.messages import N_, _
from engine.base.notes import Note
from engine.base.visible import visible
from engine.base.wrapping import cell_width, wrapped
from engine.plots.axes import Axis
from engine.plots.plot import Landmark, Plot, Series

# The terminal's colours and glyphs, in the same order, as they read well on white. Red is for errors.
_COLOURS = ("#0090b0", "#d99000", "#8f3fbf", "#2f9444", "#3858d6", "#e377c2", "#77772a")
_MARKERS = ("o", "D", "s", "^", "x", "+", "h", "v")
_GREY, _GRID, _STRETCH = "#888888", "#e6e6e6", "#f4f4f4"

_INCHES, _DOTS_PER_INCH = (7.0, 4.2), 150  # of one plot
_INCHES_PER_ROW, _ROWS_OF_MARGIN = 0.45, 3  # where each series has a row
_MOST_COLUMNS, _MOST_TICKS, _MOST_MARKERS = 2, 9, 40
_MARGIN = 0.03  # of an axis, beyond each end
# Places for a label: its offset from its point, in typographic points, and how it is aligned there.
_BESIDE = {(7, 0): "left", (-7, 0): "right"}
_OVER_OR_UNDER = {(0, 10): "center", (0, -10): "center"}
_IN_POINTS = "offset points"  # not a message
_POINT_ROOM = 6  # dots on each side of a point, that a label leaves free
_TITLE_MARGIN, _NARROWEST_TITLE = 20, 15  # dots, and cells
_OWN_FAMILY = "DejaVu Sans"
_SHOWN_CHARACTERS = 5  # of those that no font has
STYLE = {
    "text.parse_math": False,  # a $ in a user's text is a dollar
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "nextword",  # the same plot gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_NOTHING_TO_PLOT = N_("There is no finite value to plot.")
_DRAWING = threading.Lock()  # matplotlib's settings are the whole process's


class Picture(NamedTuple):
    content: bytes
    notes: list[Note]


def draw_picture(plots: Sequence[Plot], file_format: str) -> Picture:
    content = io.BytesIO()
    with _DRAWING, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # one for each missing glyph
        families, missing = _families_for("".join(map(_words_in, plots)))
        settings = STYLE | {"font.family": [*families, "sans-serif"]}
        with matplotlib.style.context(["default", settings]):
            lay_out(plots).savefig(content, format=file_format, metadata={"Date": None})
    if not missing:
        return Picture(content.getvalue(), [])
    warning = _(
        "No font here has “{characters}”, so the plot may show boxes. For Chinese, Japanese or Korean, "
        "install Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu); for another script, its Noto Sans.",
        characters="".join(sorted(missing)[:_SHOWN_CHARACTERS]),
    )
    return Picture(content.getvalue(), [Note(warning)])


def _words_in(plot: Plot) -> str:
    words = [plot.title, plot.x_title, plot.y_title, "" if plot.all_points else _(_NOTHING_TO_PLOT)]
    words += [landmark.words for landmark in plot.landmarks]
    for series in plot.series:
        words += [plot.name_of(series), *series.labels.values()]
    return visible("".join(words))


def lay_out(plots: Sequence[Plot]) -> Figure:
    columns = min(len(plots), _MOST_COLUMNS)
    rows = math.ceil(len(plots) / columns)
    width, height = _INCHES
    if not any(plot.y_axis for plot in plots):
        height = _INCHES_PER_ROW * (_ROWS_OF_MARGIN + max(len(plot.series) for plot in plots))
    figure = Figure((columns * width, rows * height), _DOTS_PER_INCH, layout="constrained")
    for number, plot in enumerate(plots, 1):
        _draw(plot, figure.add_subplot(rows, columns, number))
    figure.draw_without_rendering()  # a title's room is known only once the rest has been laid out
    for index, (plot, axes) in enumerate(zip(plots, figure.axes, strict=True)):
        title = axes.set_title(visible(plot.title), loc="left", fontweight="bold")
        _wrap(title, right_edge=(index % columns + 1) * width * _DOTS_PER_INCH)
    if any(series.labels for plot in plots for series in plot.series):
        figure.draw_without_rendering()  # and so is a label's
    for plot, axes in zip(plots, figure.axes, strict=True):
        _label_points(plot, axes)
    return figure


def _wrap(title: Text, right_edge: float) -> None:
    """matplotlib's own wrapping reads what stands between two $ as mathematics, whatever its settings say."""
    words = title.get_text()
    for cells in range(cell_width(words) - 1, _NARROWEST_TITLE, -1):
        if title.get_window_extent().x1 <= right_edge - _TITLE_MARGIN:
            return
        title.set_text("\n".join(wrapped(words, cells)))


def _draw(plot: Plot, axes: Axes) -> None:
    if not plot.all_points:
        axes.set_axis_off()
        axes.text(0.5, 0.5, _(_NOTHING_TO_PLOT), ha="center")
        return
    lines = [_draw_series(plot, index, axes) for index in range(len(plot.series))]
    names = [visible(plot.name_of(series)) for series in plot.series]
    xs, ys = zip(*plot.all_points, strict=True)
    _set_axis(axes, "x", Axis.around(xs, plot.log_x, _MOST_TICKS), plot.x_title)
    if plot.y_axis:
        _set_axis(axes, "y", Axis.around(ys, plot.log_y, _MOST_TICKS), plot.y_title)
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)  # not a message
    else:
        heights = [series.points[0][1] for series in plot.series]
        axes.set_yticks(heights, names)
        axes.set_ylim(min(heights) - 0.5, max(heights) + 0.5)
    for landmark in plot.landmarks:
        _draw_landmark(landmark, max(xs), axes)
    axes.grid(color=_GRID, axis="both" if plot.y_axis else "x")
    axes.set_axisbelow(True)


def _draw_landmark(landmark: Landmark, last_x: float, axes: Axes) -> None:
    (x, y), words = landmark.point, visible(landmark.words)
    if landmark.is_stretch:
        axes.axvspan(x, last_x, color=_STRETCH, zorder=0)
        axes.text(last_x, 0.98, words, transform=axes.get_xaxis_transform(), ha="right", va="top")
    else:
        axes.plot(x, y, color="black", marker="*", markersize=13, zorder=3)
        axes.annotate(words, (x, y), (0, 10), textcoords=_IN_POINTS, ha="center")


def _draw_series(plot: Plot, index: int, axes: Axes) -> Line2D:
    series = plot.series[index]
    points = plot.shown_points(series)
    style = _style(series, plot.look_of(index))
    if series.style == "level" and points:
        [(_, level), *_] = points
        return axes.axhline(level, **style)
    [line] = axes.plot([x for x, _ in points], [y for _, y in points], **style)
    return line


def _style(series: Series, look: int) -> dict[str, Any]:
    colour, marker = _COLOURS[look % len(_COLOURS)], _MARKERS[look % len(_MARKERS)]
    match series.style:
        case "faint":
            return {"color": _GREY, "linewidth": 1}
        case "level":
            return {"color": colour, "linestyle": "--"}
        case "star":
            return {"color": "black", "marker": "*", "markersize": 13, "linestyle": "", "zorder": 3}
        case "dots":
            return {"color": colour, "marker": marker, "linestyle": ""}
    is_crowded = len(series.points) > _MOST_MARKERS
    return {"color": colour, "marker": "" if is_crowded else marker, "markersize": 4}


def _set_axis(axes: Axes, name: str, axis: Axis, title: str) -> None:
    if axis.is_log:
        ratio = (axis.high / axis.low) ** _MARGIN
        limits = axis.low / ratio, axis.high * ratio
    else:
        margin = _MARGIN * (axis.high - axis.low)
        limits = axis.low - margin, axis.high + margin
    scale = "log" if axis.is_log else "linear"
    axes.set(**{f"{name}scale": scale, f"{name}lim": limits, f"{name}label": visible(title)})
    drawn = axes.xaxis if name == "x" else axes.yaxis
    drawn.set_ticks(list(axis.labels), list(axis.labels.values()))
    drawn.set_ticks([], minor=True)


def _label_points(plot: Plot, axes: Axes) -> None:
    """Each label takes the first place around its point that covers nothing, or else is left out."""
    centres = [axes.transData.transform(point) for point in plot.all_points]
    places = _BESIDE | _OVER_OR_UNDER if plot.y_axis else _OVER_OR_UNDER  # not on a row's own line
    taken = [Bbox([centre, centre]).padded(_POINT_ROOM) for centre in centres]
    for index, series in enumerate(plot.series):
        colour = _style(series, plot.look_of(index))["color"]
        for point, words in series.labels.items():
            if point not in plot.shown_points(series):
                continue
            for offset, alignment in places.items():
                label = axes.annotate(visible(words), point, offset, textcoords=_IN_POINTS)
                label.set(ha=alignment, va="center", fontsize=8, color=colour, in_layout=False)
                box = label.get_window_extent()
                is_inside = axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1)
                if is_inside and not box.count_overlaps(taken):
                    taken.append(box)
                    break
                label.remove()


# Fonts, for the characters that matplotlib's own lacks, such as Chinese ones in a model's name


def _families_for(text: str) -> tuple[list[str], set[str]]:
    """The families that have its characters between them, and any characters that no font here has.

    The files are searched afresh, since matplotlib's own list of them misses a font that is newly installed.
    """
    families = [_OWN_FAMILY]
    missing = _lacking(FT2Font(font_manager.findfont(_OWN_FAMILY)), set(text))
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=_plainest_first):
        try:
            font = FT2Font(path)
            still_missing = _lacking(font, missing)
            if font.scalable and still_missing != missing:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing = still_missing
        except (OSError, RuntimeError):
            continue  # FreeType cannot read it
        if not missing:
            break
    return families, missing


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {each for each in characters if not font.get_char_index(ord(each))}


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = Path(path).stem.lower()
    return "sans" not in name, "regular" not in name, name
