"""Draws two models' candidates for the next token of one text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import bits, percent
from engine.base.messages import _
from engine.base.visible import label
from tui.style import KEY, MUTED, bar, bold, colour_of, fit, led, line, padded, pointer

if TYPE_CHECKING:
    from engine.playground.comparison import Pairing

_TOKEN_WIDTH = 14
_OTHER_LINES = 3


def draw_pairing(
    pairing: "Pairing", chosen: str, looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    half = (width - _TOKEN_WIDTH - 2) // 2
    best_p = max(row.larger for row in pairing.rows) or 1

    def probability(p: float | None, style: str) -> Text:
        return line(f"{percent(p):>7} ", bar((p or 0) / best_p, half - 9, style), " ")

    ours, theirs = pairing.sides
    our_colour, their_colour = colour_of(looks.get(ours.name, 0)), colour_of(looks.get(theirs.name, 1))
    names = fit(ours.name, half, bold(our_colour)), fit(theirs.name, half, bold(their_colour))
    lines = [line("  ", fit(_("next"), _TOKEN_WIDTH, MUTED), *names)]
    for row in pairing.rows[: height - _OTHER_LINES]:
        is_chosen = row.token.strip() == chosen.strip()
        token = led(line((label(row.token), KEY if is_chosen else "")), _TOKEN_WIDTH)
        bars = (probability(row.ours, our_colour), probability(row.theirs, their_colour))
        lines.append(line(pointer(is_chosen), token, *bars))

    if not pairing.same_tokens and ours.per_character and theirs.per_character:
        means = [_("{bits} a character", bits=bits(side.per_character)) for side in pairing.sides]
    else:
        means = [_("{bits} a token", bits=bits(side.per_token)) for side in pairing.sides]
    return [
        *padded(lines, height - 2),
        line(
            "  ",
            fit(_("last token"), _TOKEN_WIDTH, MUTED),
            *(fit(bits(side.last), half) for side in pairing.sides),
        ),
        line("  ", fit(_("surprisal"), _TOKEN_WIDTH, MUTED), *(fit(mean, half) for mean in means)),
    ]
