"""The sentence, once for each network, with each token coloured by its gradient.

It is set like a musical score: a long sentence breaks into bands, and every band has a row for each network.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _, ngettext
from engine.base.visible import label
from engine.playground.gradients import FAINTEST, Fading, Gradients
from tui.heat import Heat
from tui.style import FAINT, KEY, MUTED, WARN, bold, fit, line, pointer, tail

_WIDEST_TOKEN, _WIDEST_LABEL = 20, 24
_MARGINS = 4  # cells beside a row's label: the pointer, and a space and an ellipsis
_TICK_EVERY = 5  # tokens
_EDGE, CONTEXT_EDGE, _TARGET = "┃", "┊", " →"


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
    indent = min(max(map(cell_len, labels)), _WIDEST_LABEL) + _MARGINS
    room = width - indent - cell_len(_TARGET)

    bands = _broken(words, range(len(words)), room)
    if len(bands) > most_bands:
        stop = max(gradients.target + 1, bands[most_bands - 1].stop)
        backwards = _broken(words, range(stop)[::-1], room)
        return Score(words, indent, _broken(words, range(backwards[:most_bands][-1][-1], stop), room))
    spaced = tuple(word + " " for word in words)
    spaced_bands = _broken(spaced, range(len(words)), room)
    return (
        Score(spaced, indent, spaced_bands)
        if len(spaced_bands) == len(bands)
        else Score(words, indent, bands)
    )


def draw_band(
    score: Score, band: range, target: int, rows: Sequence[Row], thickness: int, heat: Heat
) -> list[Text]:
    """A ruler, and then `thickness` lines for each row."""
    lines = [_ruler(score, band, target)]
    more = "…" if band is score.bands[0] and band.start > 0 else " "
    for row in rows:
        name = tail(line((row.fading.label, bold(row.colour))), score.indent - _MARGINS)
        heading = line(fit(line(pointer(row.is_chosen), name), score.indent - 1), (more, MUTED))
        own = [line(heading, _tokens(score, band, target, row.fading, heat, spelled=True))]
        if thickness > 1:
            plain = line(" " * score.indent, _tokens(score, band, target, row.fading, heat, spelled=False))
            own = [plain] * ((thickness - 1) // 2) + own + [plain] * (thickness // 2)
        lines += own
    return lines


def legend(score: Score, rows: Sequence[Row], hidden: int, target: int, heat: Heat, width: int) -> Text:
    """The scale and as much else as fits: how many rows had no room, and what the marks mean."""
    scale = heat.scale(f"{FAINTEST:.1%}", f"{1:.0%}")
    parts = [line((_("gradient ÷ nearest token's (log)"), MUTED), " ", scale)]
    if hidden:
        parts.append(line((ngettext("↑↓ {count} more row", "↑↓ {count} more rows", hidden), WARN)))
    furthest = target - score.bands[0].start
    if any(_ends_context(row.fading, back) for row in rows for back in range(furthest + 1)):
        parts.append(line((CONTEXT_EDGE, "bold"), " ", (_("context length"), MUTED)))
    parts.append(line((_TARGET.strip(), KEY), " ", (_("predicted"), MUTED)))
    choices = (Text("   ").join(parts[:count]) for count in range(len(parts), 0, -1))
    fitting = next((each for each in choices if each.cell_len <= width), parts[0])
    return line(" " * min(score.indent, width - fitting.cell_len), fitting)


def warmth(share: float) -> float:
    """From 0 at the faintest share to 1 at the nearest token's, by equal steps for equal ratios."""
    return min(1 - math.log(max(share, FAINTEST)) / math.log(FAINTEST), 1.0)


def _word(token: str) -> str:
    word = label(token)
    return word if cell_len(word) <= _WIDEST_TOKEN else fit(word, _WIDEST_TOKEN).plain


def _broken(words: Sequence[str], positions: range, room: int) -> list[range]:
    """The positions in runs, each as long as fits."""
    runs, start, used = [], 0, 0
    for index, position in enumerate(positions):
        if used + _cells(words[position]) > room and index > start:
            runs.append(positions[start:index])
            start, used = index, 0
        used += _cells(words[position])
    return [*runs, positions[start:]]


def _cells(word: str) -> int:
    """With the one before it, which holds a space or the shading."""
    return 1 + cell_len(word)


def _ruler(score: Score, band: range, target: int) -> Text:
    numbers, column = "", 0
    for position in band:
        back = target - position
        if back == 1 or (back > 0 and back % _TICK_EVERY == 0):
            numbers = numbers.ljust(column + 1) + str(back)
        column += _cells(score.words[position])
    heading = _("tokens back") if numbers else ""
    return line(fit(line(pointer(False), (heading, MUTED)), score.indent), (numbers, MUTED))


def _tokens(score: Score, band: range, target: int, fading: Fading, heat: Heat, *, spelled: bool) -> Text:
    """One line of a row: its words, or only their colours."""
    if fading.problem:
        return line(" ", (_("no gradient"), MUTED)) if spelled else Text()
    parts = []
    unseen = [position for position in band if not fading.sees(target - position)]
    if unseen:
        cells = sum(_cells(score.words[position]) for position in unseen)
        parts.append(_beyond_window(cells, fading.sees(target - unseen[-1] - 1), spelled=spelled))
    for position in band[len(unseen) :]:
        back = target - position
        token = _token(score.words[position], back, fading, heat, spelled=spelled)
        parts.append(line((CONTEXT_EDGE, "bold"), token[1:]) if _ends_context(fading, back) else token)
    return Text.assemble(*parts)


def _token(word: str, back: int, fading: Fading, heat: Heat, *, spelled: bool) -> Text:
    """One whose gradient has vanished is as faint as those after the target."""
    if back > 0 and fading.shares[back - 1] >= FAINTEST:
        value = warmth(fading.shares[back - 1])
        return heat.word(word, value) if spelled else Text(*heat.cell(value, _cells(word)))
    if not spelled:
        return Text(" " * _cells(word))
    if back == 0:
        return Text(f"{_TARGET} {word}", KEY)
    return Text(" " + word, heat.style(0) if heat.is_shading else FAINT)


def _ends_context(fading: Fading, back: int) -> bool:
    """Whether a Transformer reaches the tokens before this one only by way of other tokens."""
    return fading.window is not None and back == fading.window.context_length < fading.window.reach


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
