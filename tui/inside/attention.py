"""A Transformer: the chosen head's attention, every head of the layer beside it, and each layer's guess."""

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.playground.inside_views import ATTENTION_SPAN, AttentionView
from tui.inside.cells import cut, joined, side_by_side
from tui.inside.frame import (
    GAP,
    HEADLINE_HEIGHT,
    TOKEN_WIDTH,
    Frame,
    bare,
    chip,
    details,
    headline,
    legend,
    neighbours,
)
from tui.inside.heads import LEAST_MARKED, draw_heads
from tui.inside.matrix import MARGIN, OVERHANG, draw_matrix, page_of, zoom_for
from tui.style import ACCENT, KEY, MUTED, blocks, column_width, dotted, fit, line, padded, with_chips, wrap

_SHARE_WITH_FEW_HEADS, _SHARE_WITH_MANY_HEADS, _FEW_HEADS = 0.72, 0.58, 6  # of the width, for the matrix
_HEADINGS = _COLUMNS_BEFORE = 2  # the start marker, and the tokens before the page
_NARROWEST_CELL, _WIDEST_CELL = len(" 99"), len(" 99%")
_LEAST_HEIGHT_FOR_CHARTS, _LEAST_WIDTH_FOR_CHARTS, _CHART_SHARE, _TALLEST_CHART = 22, 100, 4, 9


def draw_attention(inside: AttentionView, frame: Frame) -> list[Text]:
    has_charts = frame.height >= _LEAST_HEIGHT_FOR_CHARTS and frame.width >= _LEAST_WIDTH_FOR_CHARTS
    below = _charts(inside, frame) if has_charts else details(inside, frame)
    height = frame.height - HEADLINE_HEIGHT - len(below)
    if not inside.heads:
        lines = wrap(_("This network's attention cannot be shown."), frame.width, MUTED)
        return [*headline(_place(inside), [], frame.width), *padded(lines, height), *below]

    share = _SHARE_WITH_FEW_HEADS if inside.heads <= _FEW_HEADS else _SHARE_WITH_MANY_HEADS
    room = int(frame.width * share) - MARGIN - OVERHANG
    most = clamp(min(height - _HEADINGS, room // _NARROWEST_CELL - _COLUMNS_BEFORE), 1, ATTENTION_SPAN)
    zoom = zoom_for(inside, most)
    tokens = most // zoom
    cell = clamp(room // (tokens + _COLUMNS_BEFORE), _NARROWEST_CELL, _WIDEST_CELL * zoom)
    width = MARGIN + cell * (tokens + _COLUMNS_BEFORE) + OVERHANG
    page = page_of(inside, frame.paging.tokens, tokens)
    large = padded(list(draw_matrix(inside, page, frame.heat, cell, zoom, width)), height)
    small = draw_heads(inside, frame, frame.width - width - 1, height)
    title = dotted([_place(inside), _story(inside, page)])
    return [*headline(title, _notes(frame), frame.width), *side_by_side(large, width + 1, small), *below]


def _place(inside: AttentionView) -> Text:
    layer = _("layer {layer} of {layers}", layer=inside.layer + 1, layers=len(inside.predictions))
    head = _("head {head} of {heads}", head=inside.head + 1, heads=inside.heads) if inside.heads else ""
    return dotted([(layer, KEY), (head, KEY)])


def _story(inside: AttentionView, page: range) -> Text:
    """It gives a number only if a cell of the matrix has the same."""
    if inside.token is None or inside.attended is None:
        return Text()
    target, share, position = inside.attended
    template = N_("{token} attends most to {target} ({share:.0%})")
    if position == inside.position:
        template = N_("{token} attends most to itself ({share:.0%})")
    elif position < 0:
        template = N_("{token} attends most to the start ({share:.0%})")
    elif position < page.start:
        template = N_("{token} attends most to an earlier {target}")
    return with_chips(template, "bold", {"token": chip(inside.token), "target": chip(target)}, share=share)


def _notes(frame: Frame) -> list[Text]:
    notes = [_("each row sums to 100%")]
    if frame.heat.is_shading:
        notes.append(_("small maps mark ≥{least:.0%}", least=LEAST_MARKED))
    notes.append(_("a square-root scale"))
    scale = legend(_("attention"), frame.heat, "0%", "100%", signed=False)
    return [scale, *(line((note, MUTED)) for note in notes)]


def _charts(inside: AttentionView, frame: Frame) -> list[Text]:
    """The candidates, each layer's best guess and the neighbours, side by side."""
    width, height = column_width(frame.width, 3), min(frame.height // _CHART_SHARE, _TALLEST_CHART)
    digits = len(str(len(inside.predictions)))
    guesses = [
        _bar(f"{layer:>{digits}} ", bare(guess.token), guess.share, ".0%", width, layer == inside.layer + 1)
        if guess
        else line(f"  {layer:>{digits}} ", (_("cannot be shown"), MUTED))
        for layer, guess in enumerate(inside.predictions, 1)
    ]
    top = clamp(inside.layer - (height - 1) // 2, 0, len(guesses) - (height - 1))
    title, cosines = neighbours(inside)
    nearest = [_bar("", token, cosine, ".2f", width) for token, cosine in cosines.items()]
    charts = (
        [line("  ", (_("best guess after each layer"), MUTED)), *guesses[top:]],
        [fit(line("  ", title), width), *nearest],
    )
    lines = padded(frame.candidates(width, height), height)
    for number, chart in enumerate(charts, 1):
        lines = side_by_side(lines, number * (width + len(GAP)), chart)
    return [Text(), *lines]


def _bar(prefix: str, token: str, share: float, form: str, width: int, is_chosen: bool = False) -> Text:
    pointer, number = "▸ " if is_chosen else "  ", format(share, form).rjust(len("-0.00")) + " "
    room = width - len(pointer + prefix + number) - TOKEN_WIDTH
    words = pointer + prefix + cut(token, TOKEN_WIDTH) + number
    return joined([(words, KEY if is_chosen else ""), (blocks(share, room), ACCENT)])
