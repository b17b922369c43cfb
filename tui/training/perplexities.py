"""Perplexity as a picture: a text's models as bars, or one model's as a part of its vocabulary."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, show_perplexity
from engine.base.messages import Message, _, ngettext, sentences
from tui.style import ACCENT, MUTED, bar, bold, colour_of, fit, line, pointer, tail, wrap

if TYPE_CHECKING:
    from engine.library.listing import Listing

_THICKEST = 3  # rows of one bar
_LIT, _UNLIT = "●", "○"
_WIDEST_SPACING = 4  # cells from dot to dot


def shown_perplexity(listing: "Listing") -> str:
    """Marked as approximate if it is from only a part of the validation set."""
    sign = "≈" if listing.valid_text and listing.run.valid_share < 1 else ""
    return sign + show_perplexity(listing.run.valid_perplexity)


def ranked_with(chosen: "Listing", listings: Sequence["Listing"]) -> "list[Listing]":
    """The models that were measured on the same tokens as this one, the best first."""
    rivals = [each for each in listings if chosen.corpus and each.perplexity_key == chosen.perplexity_key]
    return sorted((each for each in rivals if _perplexity(each) < math.inf), key=_perplexity)


def _perplexity(listing: "Listing") -> float:
    return listing.run.valid_perplexity or math.inf


def draw_bars(
    ranked: Sequence["Listing"], chosen: "Listing", looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    """From 0, and as thick as there is room for. Where not all fit, the chosen one stays."""
    title = wrap(_("Validation perplexity: lower is better."), width, MUTED)
    room = height - len(title)
    if room < 2 or not ranked:
        return []
    shown = list(ranked[:room])
    if chosen in ranked and chosen not in shown:
        shown[-1] = chosen
    pitch = min((room + 1) // len(shown), _THICKEST + 1)
    thickness = max(pitch - 1, 1)
    name_width = min(max(cell_len(each.name) for each in shown), width // 2)
    number_width = max(len(shown_perplexity(each)) for each in shown)
    indent = name_width + number_width + 4
    lines = [*title]
    for each in shown:
        colour = colour_of(looks.get(each.name, 0))
        style = bold(colour) if each is chosen else colour
        name = fit(tail(line((each.name, style)), name_width), name_width)
        words = line(pointer(each is chosen), name, (f" {shown_perplexity(each):>{number_width}} ", style))
        drawn = bar(_perplexity(each) / _perplexity(shown[-1]), width - indent, colour)
        lines += [Text()] * (pitch - thickness)
        lines += [line(words if row == thickness // 2 else " " * indent, drawn) for row in range(thickness)]
    if len(lines) > height:
        del lines[len(title)]  # the gap over the first bar
    return lines


def draw_dots(listing: "Listing", width: int, height: int) -> list[Text]:
    """The vocabulary as dots, of which as many are lit as the perplexity."""
    perplexity = _perplexity(listing)
    if not listing.corpus or perplexity > (size := listing.corpus.vocabulary):
        return []
    about = _(
        "In effect, it narrows {size:,} possible tokens down to {perplexity:,.0f}.",
        size=size,
        perplexity=perplexity,
    )
    # The lines that the words take with any scale, which is not yet known.
    rows = height - len(wrap(sentences(about, _scale(size)), width))
    if min(rows, width) < 3:
        return []
    each = math.ceil(size / (width // 2 * rows))
    dots = math.ceil(size / each)
    lit = clamp(round(perplexity / each), 1, dots)
    spacing = min(width // math.ceil(dots / rows), _WIDEST_SPACING)
    columns = min(width // spacing, dots)
    rows = math.ceil(dots / columns)
    # The lit dots fill a square in the corner, so that areas compare.
    side = clamp(math.ceil(math.sqrt(lit)), math.ceil(lit / rows), columns)
    lines = []
    for row in range(rows):
        lit_here = clamp(lit - row * side, 0, side)
        unlit = min(dots - row * columns, columns) - lit_here
        lines.append(line((_LIT.ljust(spacing) * lit_here, ACCENT), (_UNLIT.ljust(spacing) * unlit, MUTED)))
    return [*wrap(sentences(about, _scale(each)), width, MUTED), *lines]


def _scale(tokens: int) -> Message:
    return ngettext("A dot is {count:,} token.", "A dot is {count:,} tokens.", tokens)
