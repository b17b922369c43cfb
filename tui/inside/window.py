"""A feed-forward network: the embeddings in its window, and the hidden layer that it makes of them."""

from rich.text import Text

from engine.base.messages import _, ngettext
from engine.playground.inside_views import WindowView
from tui.inside.cells import cut, joined
from tui.inside.columns import Columns, room_for_map, with_details
from tui.inside.frame import Frame, headline, value_scale
from tui.style import KEY, MUTED, line

_MARGIN, _WINDOWS_IN_VIEW = 14, 3
_OTHER_LINES = 2  # the tokens, and the funnel


def draw_window(inside: WindowView, frame: Frame) -> list[Text]:
    width, height = room_for_map(frame)
    room = max(width - _MARGIN, 2)
    columns = Columns.of(inside, frame, room, narrowest=room // (_WINDOWS_IN_VIEW * inside.window))
    embeddings, hidden = inside.embeddings[columns.shown], inside.hidden[columns.shown]
    is_seen = [columns.start + index in inside.colouring for index in range(len(embeddings))]
    size, neurons = len(embeddings[0]), len(hidden[0])
    upper = min(max(height - _OTHER_LINES, 0) // 2, size)
    lower = min(height - _OTHER_LINES - upper, neurons)

    def block(name: str, rows: list[list[float | None]], total: int) -> list[Text]:
        names = [name, _("{shown:,} of {total:,}", shown=len(rows), total=total), *[""] * len(rows)]
        return [
            joined([(cut(name, _MARGIN), MUTED), *columns.cells(values)])
            for name, values in zip(names, rows, strict=False)
        ]

    headings = [
        (text, style if seen else MUTED)
        for (text, style), seen in zip(columns.headings(), is_seen, strict=True)
    ]
    in_window = [
        [vector[row] if seen else None for vector, seen in zip(embeddings, is_seen, strict=True)]
        for row in range(upper)
    ]
    lines = [
        joined([(" " * _MARGIN, ""), *headings]),
        *block(_("embeddings"), in_window, size),
        _funnel(columns, is_seen),
        *block(_("hidden layer"), [[vector[row] for vector in hidden] for row in range(lower)], neurons),
    ]
    title = ngettext(
        "It sees a context of {count:,} token. Whatever came before is lost to it.",
        "It sees a context of {count:,} tokens. Whatever came before is lost to it.",
        inside.window,
    )
    note = line((_("the hidden layer is made afresh for each token"), MUTED))
    return [
        *headline(line((title, "bold")), [value_scale(frame.heat), note], frame.width),
        *with_details(lines, inside, frame),
    ]


def _funnel(columns: Columns, is_seen: list[bool]) -> Text:
    """From the whole window to the one column of the hidden layer that it makes."""
    if not any(is_seen):
        return Text()
    before = sum(columns.widths[: is_seen.index(True)])
    across = sum(columns.widths[: columns.chosen]) - before + columns.widths[columns.chosen] // 2
    return line(" " * (_MARGIN + before), ("╰" + "─" * (across - 1) + "▼", KEY))
