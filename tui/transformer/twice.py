"""Draws each model's two readings of a sentence, coloured by surprisal."""

import math
from collections.abc import Mapping

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _, pgettext
from engine.playground.repetition import Reading, ReadTwice
from engine.plots.plot import distinct_looks
from tui.heat import Heat
from tui.style import MUTED, bar, bold, colour_of, cut_short, fit, line, padded, wrap

_LEAST_FOR_BARS = 16  # cells, with their numbers
_ROOMY = 24  # rows


def draw_twice(found: ReadTwice, looks: Mapping[str, int], heat: Heat, width: int, height: int) -> list[Text]:
    lines = padded(cut_short(wrap(found.headline, width, "bold"), width, 2), 2)
    labels = _("first"), pgettext("reading", "again")
    indent = max(map(cell_len, labels)) + 2
    readings = [each for reader in found.readers for each in (reader.first, reader.second)]
    longest = max((each.bits for each in readings if math.isfinite(each.bits)), default=0) or 1
    room = min(
        max((_text(each, heat).cell_len for each in readings), default=0), width - indent - _LEAST_FOR_BARS
    )
    colours = map(colour_of, distinct_looks([looks.get(each.model) for each in found.readers]))
    gap = [Text()] * (height >= _ROOMY)
    for reader, colour in zip(found.readers, colours, strict=True):
        lines += [*gap, *gap, line((reader.model, bold(colour)), "  ", (reader.about, MUTED))]
        if reader.problem:
            lines.append(line((reader.problem, MUTED)))
            continue
        for label, reading in zip(labels, (reader.first, reader.second), strict=True):
            words = line(fit(" " + label, indent, MUTED), fit(_text(reading, heat), room))
            words = line(words, (_(" {bits:4.0f} bits ", bits=reading.bits), "bold"))
            lines += [*gap, line(words, bar(reading.bits / longest, width - words.cell_len, colour))]
    return lines


def _text(reading: Reading, heat: Heat) -> Text:
    """A token that holds only some bytes of a character passes its surprisal on to the one that ends it."""
    parts: list[tuple[str, str]] = []
    waiting = 0.0
    for piece, bits in reading.pieces:
        waiting += bits
        if written := piece.replace("\n", " ") if parts else piece.strip():
            parts.append((written, heat.style_of_bits(waiting)))
            waiting = 0
    return line(*parts)
