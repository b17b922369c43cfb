"""The sentence, once for each network, with each token coloured by its gradient.

It is set like a musical score: a long sentence breaks into bands, and every band has a row for each network.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _
from engine.base.visible import label
from engine.playground.gradients import FAINTEST, Fading, Gradients
from tui.heat import Heat
from tui.style import FAINT, KEY, MUTED, bold, fit, line, pointer, tail

_WIDEST_TOKEN, _WIDEST_LABEL = 20, 24
_TICK_EVERY = 5  # tokens
_EDGE, _TARGET = "┃", "→"


class Row(NamedTuple):
    fading: Fading
    colour: str
    is_chosen: bool


class Score(NamedTuple):
    """Where the tokens go."""

    words: tuple[str, ...]
    #: The cells before each band's first token, and the positions that each band holds.
    indent: int
    bands: list[range]


def lay_out(gradients: Gradients, width: int, most_bands: int) -> Score:
    """The whole sentence if it fits, so that it stays still. If not, as much as leads up to the target."""
    words = tuple(_word(token) for token in gradients.sentence.tokens)
    labels = [_("tokens back"), *(fading.label for fading in gradients.fadings)]
    indent = pointer(False).cell_len + min(max(map(cell_len, labels)), _WIDEST_LABEL) + 1
    widths, room = [1 + cell_len(word) for word in words], width - indent

    bands = _broken(widths, range(len(words)), room)
    if len(bands) > most_bands:
        stop = max(gradients.target + 1, bands[most_bands - 1].stop)
        backwards = _broken(widths, range(stop)[::-1], room)
        bands = _broken(widths, range(backwards[:most_bands][-1][-1], stop), room)
    return Score(words, indent, bands)


def draw_words(score: Score, target: int, rows: Sequence[Row], thickness: int, heat: Heat) -> list[Text]:
    """Each band is a ruler, and then `thickness` lines for each row."""
    lines = []
    for band in score.bands:
        lines.append(_ruler(score, band, target))
        for row in rows:
            name = tail(line((row.fading.label, bold(row.colour))), score.indent - 3)
            heading = fit(line(pointer(row.is_chosen), name), score.indent)
            own = [line(heading, _tokens(score, band, target, row.fading, heat, spelled=True))]
            if thickness > 1:
                plain = line(
                    " " * score.indent, _tokens(score, band, target, row.fading, heat, spelled=False)
                )
                own = [plain] * ((thickness - 1) // 2) + own + [plain] * (thickness // 2)
            lines += own
    return lines


def legend(heat: Heat, width: int) -> Text:
    scale = heat.scale(f"{FAINTEST:.1%}", f"{1:.0%}")
    parts = [
        line((_("gradient ÷ the nearest token's, log scale:"), MUTED), " ", scale),
        line("   ", (_TARGET, KEY), " ", (_("the predicted token"), MUTED)),
    ]
    return line(*parts) if line(*parts).cell_len <= width else parts[0]


def warmth(share: float) -> float:
    """From 0 at the faintest share to 1 at the nearest token's, by equal steps for equal ratios."""
    return min(1 - math.log(max(share, FAINTEST)) / math.log(FAINTEST), 1.0)


def _word(token: str) -> str:
    word = label(token)
    return word if cell_len(word) <= _WIDEST_TOKEN else fit(word, _WIDEST_TOKEN).plain


def _broken(widths: Sequence[int], positions: range, room: int) -> list[range]:
    """The positions in runs, each as long as fits."""
    runs, start, used = [], 0, 0
    for index, position in enumerate(positions):
        if used + widths[position] > room and index > start:
            runs.append(positions[start:index])
            start, used = index, 0
        used += widths[position]
    return [*runs, positions[start:]]


def _ruler(score: Score, band: range, target: int) -> Text:
    numbers, column = "", 0
    for position in band:
        back = target - position
        if back == 1 or (back > 0 and back % _TICK_EVERY == 0):
            numbers = numbers.ljust(column + 1) + str(back)
        column += 1 + cell_len(score.words[position])
    heading = _("tokens back") if numbers else ""
    return line(fit(line(pointer(False), (heading, MUTED)), score.indent), (numbers, MUTED))


def _tokens(score: Score, band: range, target: int, fading: Fading, heat: Heat, *, spelled: bool) -> Text:
    """One line of a row: its words, or only their colours."""
    if fading.problem:
        return line(" ", (_("no gradient"), MUTED)) if spelled else Text()
    parts: list[Text | tuple[str, str]] = []
    unseen = [position for position in band if not fading.sees(target - position)]
    if unseen:
        cells = sum(1 + cell_len(score.words[position]) for position in unseen)
        parts.append(_beyond_window(cells, fading.sees(target - unseen[-1] - 1), spelled=spelled))
    for position in band[len(unseen) :]:
        word, back = score.words[position], target - position
        if back > 0:
            value = warmth(fading.shares[back - 1])
            parts.append(heat.word(word, value) if spelled else heat.cell(value, 1 + cell_len(word)))
        elif spelled:
            parts.append((_TARGET + word, KEY) if back == 0 else (" " + word, FAINT))
    return line(*parts)


def _beyond_window(cells: int, ends_here: bool, *, spelled: bool) -> Text:
    """These tokens have no colour at all, since their gradient is 0 and not merely small."""
    edge = _EDGE if ends_here else ""
    room = cells - len(edge)
    if not spelled:
        return line(" " * room, (edge, "bold"))
    choices = [
        f" {words} " for words in (_("outside its window: the gradient is 0"), _("outside its window"))
    ]
    words = next((each for each in choices if cell_len(each) < room), "")
    return line((" ".ljust(room - cell_len(words), "·"), FAINT), (words, MUTED), (edge, "bold"))
