"""A corpus as a picture: its split, its first tokens with their ids, and its commonest tokens."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _, ngettext
from engine.base.visible import label
from tui.corpus.drawing import facts, gap_legend
from tui.heat import Heat
from tui.style import ACCENT, GOOD, MUTED, WARN, bar, fit, line, padded, rule, spread, wrap
from tui.widgets.plot import flowed
from tui.widgets.tiles import Tile, tile, tile_scale, tiled

if TYPE_CHECKING:
    from engine.corpus.frequencies import CountedToken, Frequencies
    from engine.corpus.summary import Summary

_GUTTER = 3
_NARROWEST_BARS, _WIDEST_TOKEN = 27, 12
_ROOM_FOR_GAPS = 24  # rows


def draw_corpus(
    summary: "Summary", notes: Sequence[Text], counted: "Frequencies", heat: Heat, width: int, height: int
) -> list[Text]:
    gap = [Text()] if height >= _ROOM_FOR_GAPS else []
    name, reading, size, _split, vocabulary = facts(summary)
    about = flowed([name, reading, size, vocabulary], width, gap=" · ")
    head = [*about, *notes, *gap, *_split_bar(summary, width), *gap]
    room = height - len(head)
    bars_width = max(width // 3, _NARROWEST_BARS)
    tiles_width = width - bars_width - _GUTTER
    left = padded(_opening(counted, heat, tiles_width, room), room)
    right = padded(_commonest(counted, heat, bars_width, room), room)
    body = (line(fit(tiles, tiles_width + _GUTTER), bars) for tiles, bars in zip(left, right, strict=True))
    return [*head, *body]


def _split_bar(summary: "Summary", width: int) -> list[Text]:
    """The three sets to scale, over their names. Each has a shade of its own as well as a colour."""
    sets = [
        (summary.train_tokens, "█", ACCENT, _("training {count:,}", count=summary.train_tokens)),
        (summary.valid_tokens, "▒", WARN, _("validation {count:,}", count=summary.valid_tokens)),
        (summary.test_tokens, "░", GOOD, _("test {count:,}", count=summary.test_tokens)),
    ]
    total = sum(count for count, *_rest in sets)
    drawn, names, so_far = Text(), [], 0
    for place, (count, shade, style, words) in enumerate(sets):
        so_far += count
        to_come = sum(later > 0 for later, *_rest in sets[place + 1 :])  # each must have a cell
        drawn.append(shade * (min(round(width * so_far / total), width - to_come) - len(drawn)), style)
        if count:
            names.append(line((f"{shade} {words}", style)))
    return [drawn, spread(names[0], Text("  ").join(names[1:]), width)]


def _warmth(token: "CountedToken", counted: "Frequencies") -> float:
    """On a log scale, from 0 for a token that training never saw to 1 for the commonest."""
    return math.log1p(token.times) / math.log1p(counted.commonest[0].times)


def _opening(counted: "Frequencies", heat: Heat, width: int, height: int) -> list[Text]:
    head = wrap(_("The text is cut into tokens. A model sees only the id under each."), width, "bold")
    signs = gap_legend(each.token for each in counted.opening)
    foot = [tile_scale(_("rare"), _("common"), heat), line((signs, MUTED))]
    is_roomy = height >= _ROOM_FOR_GAPS
    foot = flowed(foot, width)[: 2 if is_roomy else 1]
    room = height - len(head) - len(foot)
    tiles = (Tile(each.token, _warmth(each, counted), str(each.id)) for each in counted.opening)
    gap = [Text()] if is_roomy else []
    rows = tiled(tiles, heat, width, room // (2 + len(gap)))
    return [*head, *padded([each for row in rows for each in (*gap, row.tokens, row.captions)], room), *foot]


def _commonest(counted: "Frequencies", heat: Heat, width: int, height: int) -> list[Text]:
    half = ngettext(
        "Half the training set is its {count:,} commonest token.",
        "Half the training set is its {count:,} commonest tokens.",
        counted.half,
    )
    once = ngettext("{count:,} token occurs once.", "{count:,} tokens occur once.", counted.once)
    head = [*wrap(half, width, "bold"), rule(line((_("counts"), MUTED)), width)]
    shown = counted.commonest[: max(height - len(head) - 1, 1)]
    most = shown[0].times
    token_width = min(max(cell_len(label(each.token)) for each in shown), _WIDEST_TOKEN) + 2
    count_width = len(f"{most:,}")
    bars = [
        line(
            tile(fit(" " + label(each.token), token_width).plain, _warmth(each, counted), heat),
            f" {each.times:>{count_width},} ",
            bar(each.times / most, width - token_width - count_width - 2, ACCENT),
        )
        for each in shown
    ]
    return [*head, *bars, line((once, MUTED))]
