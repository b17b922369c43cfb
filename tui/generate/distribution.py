"""Draws the distribution that the next token is sampled from.

▸ help     ██████████▌    ┃      24.1%   38.0%    24%      a bar for the sampler, a tick for the model
  be       ████┃█▊               18.0%   11.5%    42%
── top-p cuts here: 2 of 6,633 kept ─────────────────
  think    ░░┃                       –    4.9%             what a token had before the cut
  all      █▇▆▅▄│▃▃▂▂▂▁▁▁▁▁▁▁                              every token, by rank
"""

import math
from bisect import bisect_left
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import bits, clamp, percent
from engine.base.messages import N_, _
from engine.base.visible import label
from engine.decoding.settings import setting_name
from tui.generate.candidates import likelier_above
from tui.style import ACCENT, FAINT, KEY, MUTED, WARN, blocks, fit, line, padded, rule, spread
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.playground.candidate_list import CandidateList, RankCut

_TOKEN_WIDTH, _NUMBER_WIDTH = 14, 9  # the first includes the pointer
_LEAST_EVIDENCE_WIDTH = 22  # so that the bars keep their length from token to token
_SHORTEST_BAR, _ENTROPY_WIDTH = 8, 18
_MOST_ROWS = 40  # as many as the engine lists
#: The probabilities that a full bar may stand for. One is chosen that leaves the longest bar room to grow.
_SCALES, _HEADROOM = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0), 1.15
_TICK, _OVERFLOW, _LEVELS = "┃", "▶", " ▁▂▃▄▅▆▇█"
_DECADES = 6  # the strip's height is a log scale, from one in a million to 1
_ROWS_PER_STRIP_ROW, _TALLEST_STRIP = 7, 6
_LIT = f"bold reverse {WARN}"  # not a message
# Translators: the setting is one of the sampler's, such as top-k. It cuts a list of candidates at this line.
_CUT_HERE = N_("{setting} cuts here: {kept:,} of {total:,} kept, which had {share}")
_CUT_ABOVE = N_("{setting} cuts above: {kept:,} of {total:,} kept, which had {share}")
_CUT_BELOW = N_("{setting} cuts below: {kept:,} of {total:,} kept, which had {share}")


class _Columns(NamedTuple):
    """The widths of those that vary. The last is the cumulative probability, or else the evidence."""

    bar: int
    last: int
    has_evidence: bool


class DistributionPicture:
    """It remembers its scale, and how far it has been scrolled."""

    _listed: "CandidateList"

    def __init__(self) -> None:
        self._top = 0
        self.scale = 1.0
        self._scaled_for: float | None = None  # a prediction, known by its highest probability

    def show(self, listed: "CandidateList", holds_scale: bool) -> None:
        """While a slider moves the scale is held, or the longest bar would seem to stand still."""
        self._listed = listed
        if not holds_scale or listed.best_p != self._scaled_for:
            longest = _HEADROOM * max(listed.best_p, listed.best_p_sampled)
            self.scale = _SCALES[min(bisect_left(_SCALES, longest), len(_SCALES) - 1)]
            self._scaled_for = listed.best_p

    def draw(self, width: int, height: int, details: bool = False, entropy: bool = True) -> list[Text]:
        listed = self._listed
        columns = _columns(listed, width, details)
        strip_height = clamp(height // _ROWS_PER_STRIP_ROW, 1, _TALLEST_STRIP)
        strip = _strip(listed, width, strip_height, entropy) if height >= _ROWS_PER_STRIP_ROW else []
        room = height - len(strip) - 2 - max(len(listed.cuts), 1)  # less the heading, the rest and the cuts
        room = clamp(room, 1, _MOST_ROWS)
        top = scrolled(self._top if listed.selected else 0, listed.selected, listed.vocabulary_size, room)
        self._top = top = max(top, listed.first)
        stop = min(top + room, listed.first + len(listed.candidates))

        lines = [self._row(rank, columns) for rank in range(top, stop)]
        if stop < listed.vocabulary_size:
            lines.append(self._the_rest(stop, columns))
        for cut in listed.cuts:  # each is higher up than the one before
            template = _CUT_ABOVE if cut.rank < top else _CUT_HERE if cut.rank <= stop else _CUT_BELOW
            lines.insert(clamp(cut.rank - top, 0, stop + 1 - top), _cut(cut, template, width))
        return [*padded([self._heading(columns), *lines], height - len(strip)), *strip]

    def _heading(self, columns: _Columns) -> Text:
        """The numbers' headings are the legend too."""
        full = f" {self.scale:.0%}"
        axis = line(("0 ", MUTED), ("·" * (columns.bar - len(full) - 3), FAINT), (full + " ", MUTED))
        sampled = fit(line(("■ ", ACCENT), _("sampled")), _NUMBER_WIDTH, right=True)
        model = fit(line(_TICK, " ", _("model")), _NUMBER_WIDTH - 1, right=True)
        last = fit(_("cumulative"), columns.last, right=True)
        above = fit(line("  ", (likelier_above(self._top), WARN)), _TOKEN_WIDTH)
        return line(above, axis, sampled, model, line("  ", _("seen")) if columns.has_evidence else last)

    def _row(self, rank: int, columns: _Columns) -> Text:
        listed = self._listed
        index = rank - listed.first
        candidate = listed.candidates[index]
        is_drawn = listed.drawn is not None and listed.drawn.rank == rank
        is_chosen = rank == listed.selected and listed.drawn is None
        style = _LIT if is_drawn else "" if candidate.p_sampled else MUTED

        name = ("▸ " if is_chosen or is_drawn else "  ") + label(candidate.token)
        if candidate.p_sampled:
            bar = _bar(candidate.p_sampled / self.scale, columns.bar)
        else:
            bar = "░" * round(min(listed.uncut[index] / self.scale, 1.0) * columns.bar)
        is_below_cut = any(rank >= cut.rank for cut in listed.cuts)
        note = "" if is_below_cut and candidate.is_too_unlikely else candidate.sampler_effect
        bar_style = WARN if is_drawn else style or ACCENT
        picture = self._with_tick(bar, bar_style, candidate.p, columns.bar, "" if is_drawn else style)
        if note:
            picture = spread(
                picture[: max(columns.bar - cell_len(note) - 1, 0)], line((note, WARN)), columns.bar
            )

        numbers = _numbers(candidate.p_sampled, candidate.p)
        if columns.has_evidence:
            numbers += "  " + listed.evidence[index]
        elif candidate.p_sampled:
            numbers += f"{listed.cumulative[index]:.0%}".rjust(columns.last)
        token = fit(fit(name, _TOKEN_WIDTH - 1).plain, _TOKEN_WIDTH, KEY if is_chosen else style)
        return line(token, picture, (numbers, style))

    def _the_rest(self, stop: int, columns: _Columns) -> Text:
        """One row for all the tokens below the list. If one of them is drawn, this row lights up."""
        listed, last = self._listed, stop - 1 - self._listed.first
        is_any_kept = listed.kept and all(cut.rank > stop for cut in listed.cuts)
        sampled = max(1 - listed.cumulative[last], 0.0) if is_any_kept else 0.0
        numbers = _numbers(sampled, listed.remaining[last])
        if listed.drawn and listed.drawn.rank >= stop:
            words = _(
                "“{token}”, at rank {rank:,}", token=label(listed.drawn.token), rank=listed.drawn.rank + 1
            )
            lit = line(fit(line("▸ ", words), _TOKEN_WIDTH + columns.bar), numbers)
            return line((lit.plain, _LIT))
        name = line("  ", (_("{count:,} more", count=listed.vocabulary_size - stop), MUTED))
        bar = _bar(sampled / self.scale, columns.bar).replace("█", "▒")
        return line(fit(name, _TOKEN_WIDTH), fit(bar, columns.bar, ACCENT), (numbers, MUTED))

    def _with_tick(self, bar: str, bar_style: str, p: float, width: int, tick_style: str) -> Text:
        """Exactly `width` cells. The tick never hides a bar's last cell, which may be all that it has."""
        tick = min(int(p / self.scale * width), width - 1) if p > 0 else 0
        if tick < len(bar) - 1:
            inside = f"reverse {bar_style}" if bar[tick] == "█" else tick_style  # not a message
            return fit(line((bar[:tick], bar_style), (_TICK, inside), (bar[tick + 1 :], bar_style)), width)
        beyond = _TICK.rjust(tick + 1 - len(bar)) if len(bar) < width else ""
        return fit(line((bar, bar_style), (beyond, tick_style)), width)


def _columns(listed: "CandidateList", width: int, details: bool) -> _Columns:
    has_evidence = details and any(listed.evidence)
    last = 1 + cell_len(_("cumulative"))
    if has_evidence:
        last = 2 + max(_LEAST_EVIDENCE_WIDTH, *map(cell_len, listed.evidence))
    return _Columns(
        max(width - _TOKEN_WIDTH - cell_len(_numbers(0, 0)) - last, _SHORTEST_BAR), last, has_evidence
    )


def _bar(share: float, width: int) -> str:
    return "█" * (width - 1) + _OVERFLOW if share > 1 else blocks(share, width)


def _numbers(sampled: float, model: float) -> str:
    return percent(sampled or None).rjust(_NUMBER_WIDTH) + percent(model).rjust(_NUMBER_WIDTH - 1)


def _cut(cut: "RankCut", template: str, width: int) -> Text:
    words = _(
        template, setting=setting_name(cut.setting), kept=cut.kept, total=cut.out_of, share=percent(cut.share)
    )
    return rule(line((words, WARN)), width)


def _strip(listed: "CandidateList", whole_width: int, height: int, shows_entropy: bool) -> list[Text]:
    """Every token's probability against its rank, both on log scales. A tall strip has an axis of ranks."""
    size = listed.vocabulary_size
    width = max(whole_width - _TOKEN_WIDTH - _ENTROPY_WIDTH, _SHORTEST_BAR)

    def column_of(rank: int) -> int:
        return min(math.ceil(math.log(rank) / math.log(size + 1) * width), width - 1)

    probabilities = (listed.tail[column * len(listed.tail) // width] for column in range(width))
    shares = (max(1 + math.log10(p) / _DECADES, 0.01) if p > 0 else 0 for p in probabilities)
    eighths = [math.ceil(share * height * 8) for share in shares]
    cut = column_of(listed.kept + 1) if listed.cuts else width

    names = padded([line(_("all {count:,}", count=size)), line((_("log scale"), MUTED))], height)
    entropies = [
        line(_("entropy {bits}", bits=bits(listed.entropy_sampled))),
        line((_("model {bits}", bits=bits(listed.entropy)), MUTED)),
    ]
    lines = []
    for row, entropy in enumerate(padded(entropies if shows_entropy else [], height)):
        cells = "".join(_LEVELS[clamp(each - 8 * (height - 1 - row), 0, 8)] for each in eighths)
        shape = line((cells[:cut], ACCENT), ("│" * (cut < width), WARN), (cells[cut + 1 :], FAINT))
        if listed.drawn:
            column = column_of(listed.drawn.rank + 1)
            shape.stylize(WARN, column, column + 1)
        lines.append(
            line("  ", fit(names[row], _TOKEN_WIDTH - 2), shape, fit(entropy, _ENTROPY_WIDTH, right=True))
        )
    if height == 1:
        return lines
    axis = "1"
    for rank in (10**power for power in range(1, len(str(size)))):
        if len(axis) < column_of(rank):
            axis = axis.ljust(column_of(rank)) + f"{rank:,}"
    return [*lines, line("  ", fit(_("rank"), _TOKEN_WIDTH - 2, MUTED), (axis, MUTED))]
