"""Draws the distribution that the next token is sampled from. For example:

                                    model  sampled  sum before cut
    ▸ help     ██████████▌    ┃     38.0%    24.1%           21.7%    the tick is the model's
      be       ████┃█▊              11.5%    18.0%           37.9%
    ── top-p cuts here ───────────────────────────────────────────
      think    ░░┃                   4.9%        –           41.0%    what it had before the cut
      all      █▇▆▅▄│▃▃▂▂▂▁▁▁▁▁▁▁                                     every token, by rank

A scale that followed the longest bar would hide what a slider does. So it is held while one is moved.
"""

import re
from bisect import bisect_left
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import bits, clamp, percent
from engine.base.messages import N_, _
from engine.base.visible import label
from engine.decoding.settings import setting_name
from tui.generate.candidates import likelier_above
from tui.generate.tail import draw_ranks, draw_tail
from tui.style import (
    ACCENT,
    FAINT,
    KEY,
    MUTED,
    OVERFLOW,
    TICK,
    WARN,
    blocks,
    dotted,
    fit,
    line,
    padded,
    rule,
    spread,
    with_tick,
    wrap,
)
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.playground.candidate_list import CandidateList, RankCut

_TOKEN_WIDTH, _MODEL_WIDTH, _SAMPLED_WIDTH = 14, 8, 11  # the first includes the pointer
_LEAST_EVIDENCE_WIDTH = 22  # so that the bars keep their length from token to token
_SHORTEST_BAR, _ENTROPY_WIDTH = 8, 18
_MOST_ROWS = 40  # as many as the engine lists
#: The probabilities that a full bar may stand for. One is chosen that leaves the longest bar room to grow.
_SCALES = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)
_HEADROOM, _HEADROOM_WHEN_HELD = 1.15, 1.7
_RAISED = 1.001  # a smaller ratio is rounding
_ROWS_PER_STRIP_ROW, _TALLEST_STRIP, _ROWS_FOR_AN_AXIS = 7, 6, 10
LIT = f"bold reverse {WARN}"  # not a message
# Translators: the heading of the cumulative probability, and the same when it is not that of `sampled`.
_CUMULATIVE, _SUM_BEFORE_CUT = N_("cumulative"), N_("sum before cut")
# Translators: the setting is one of the sampler's, such as top-k. It cuts a list of candidates at this line.
_CUT_HERE = N_("{setting} cuts here: {kept:,} of {total:,} kept")
_CUT_ABOVE = N_("{setting} cuts above: {kept:,} of {total:,} kept")
_CUT_BELOW = N_("{setting} cuts below: {kept:,} of {total:,} kept")


class _Columns(NamedTuple):
    """The widths of those that vary. The last is the cumulative probability, or else the evidence."""

    bar: int
    last: int
    has_evidence: bool
    #: The model's numbers give way to evidence that would not fit beside them. Its ticks stay.
    has_model: bool = True

    def numbers(self, sampled: float, model: float) -> str:
        own = percent(model).rjust(_MODEL_WIDTH) * self.has_model
        return own + percent(sampled or None).rjust(_SAMPLED_WIDTH)


class DistributionPicture:
    """It remembers its scale, and how far it has been scrolled."""

    _listed: "CandidateList"
    _is_mixture: bool

    def __init__(self) -> None:
        self._top = 0
        self.scale = 1.0
        #: The slider that is held, and the prediction, which is known by its highest probability.
        self._scaled_for: tuple[str | None, float] | None = None

    def show(self, listed: "CandidateList", held_slider: str | None, is_mixture: bool = False) -> None:
        self._listed, self._is_mixture = listed, is_mixture
        if held_slider is None or self._scaled_for != (held_slider, listed.best_p):
            self._scaled_for = held_slider, listed.best_p
            headroom = _HEADROOM_WHEN_HELD if held_slider else _HEADROOM
            longest = headroom * max(listed.best_p, listed.best_p_sampled)
            if held_slider == "top_k":  # it begins with a token or two, whose bars must still differ
                longest = max(longest, 1 / 2)
            self.scale = _SCALES[min(bisect_left(_SCALES, longest), len(_SCALES) - 1)]

    def draw(self, width: int, height: int, details: bool = False, entropy: bool = True) -> list[Text]:
        listed = self._listed
        columns = _columns(listed, width, details)
        strip = _strip(listed, width, height, entropy)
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
        sampled = fit(line(("■ ", ACCENT), _("sampled")), _SAMPLED_WIDTH, right=True)
        model = fit(line(TICK, " ", _("model")), _MODEL_WIDTH * columns.has_model, right=True)
        is_renormalised = any(cut.setting != "top-k" for cut in self._listed.cuts)
        last = fit(_(_SUM_BEFORE_CUT if is_renormalised else _CUMULATIVE), columns.last, right=True)
        above = fit(line("  ", (likelier_above(self._top), WARN)), _TOKEN_WIDTH)
        if columns.has_evidence:
            last = line("  ", _("each part's share") if self._is_mixture else _("seen"))
        return line(above, axis, model, sampled, last)

    def _row(self, rank: int, columns: _Columns) -> Text:
        listed = self._listed
        index = rank - listed.first
        candidate = listed.candidates[index]
        is_drawn = listed.drawn is not None and listed.drawn.rank == rank
        is_chosen = rank == listed.selected and listed.drawn is None
        style = LIT if is_drawn else "" if candidate.p_sampled else MUTED

        name = ("▸ " if is_chosen or is_drawn else "  ") + label(candidate.token)
        picture = self._picture(rank, columns.bar, is_drawn)
        numbers = columns.numbers(candidate.p_sampled, candidate.p)
        if columns.has_evidence:
            numbers += "  " + _whole_words(listed.evidence[index], columns.last - 2)
        elif candidate.p_sampled or candidate.is_too_unlikely:
            numbers += f"{listed.cumulative[index]:.1%}".rjust(columns.last)
        token = fit(fit(name, _TOKEN_WIDTH - 1).plain, _TOKEN_WIDTH, KEY if is_chosen else style)
        return line(token, picture, (numbers, style))

    def _the_rest(self, stop: int, columns: _Columns) -> Text:
        """One row for all the tokens below the list. If one of them is drawn, this row lights up."""
        listed, last = self._listed, stop - 1 - self._listed.first
        is_any_kept = listed.kept and all(cut.rank > stop for cut in listed.cuts)
        sampled = listed.remaining_sampled[last] if is_any_kept else 0.0
        numbers = columns.numbers(sampled, listed.remaining[last])
        count = listed.vocabulary_size - stop
        if listed.drawn and listed.drawn.rank >= stop:
            words = _("{token}, one of {count:,} more", token=label(listed.drawn.token), count=count)
            return line((fit(line("▸ ", words), _TOKEN_WIDTH + columns.bar).plain + numbers, LIT))
        name = line("  ", (_("{count:,} more", count=count), MUTED))
        bar = _bar(sampled / self.scale, columns.bar)
        bar = re.sub(f"[^{OVERFLOW}]", "▒", bar)  # a part of a cell would be solid, and look like a tick
        return line(fit(name, _TOKEN_WIDTH), fit(bar, columns.bar, ACCENT), (numbers, MUTED))

    def _picture(self, rank: int, width: int, is_drawn: bool) -> Text:
        """A candidate's bar and tick, and what the sampler did to it unless a cut's line says that."""
        listed = self._listed
        candidate, uncut = listed.candidates[rank - listed.first], listed.uncut[rank - listed.first]
        model, sampled = candidate.p / self.scale, candidate.p_sampled / self.scale
        if sampled:
            colour = WARN if is_drawn else ACCENT
            bar = with_tick(_bar(sampled, width), colour, model, width, sampled > _RAISED * model)
        else:
            ghost = min(uncut / self.scale, 1.0)
            bar = with_tick("░" * round(ghost * width), MUTED, model, width)
        is_below_cut = candidate.is_too_unlikely and any(rank >= cut.rank for cut in listed.cuts)
        if is_below_cut or not candidate.sampler_effect:
            return fit(bar, width)
        note = line((candidate.sampler_effect, WARN))
        return spread(bar[: max(width - note.cell_len - 1, 0)], note, width)


def _columns(listed: "CandidateList", width: int, details: bool) -> _Columns:
    has_evidence = details and any(listed.evidence)
    last = 2 + max(cell_len(_(_CUMULATIVE)), cell_len(_(_SUM_BEFORE_CUT)))
    room = width - _TOKEN_WIDTH - _SAMPLED_WIDTH
    if has_evidence:
        last = 2 + max(_LEAST_EVIDENCE_WIDTH, *map(cell_len, listed.evidence))
        if room - last - _MODEL_WIDTH < _SHORTEST_BAR:
            bar = max(room - last, _SHORTEST_BAR)
            return _Columns(bar, room - bar, has_evidence, has_model=False)
    return _Columns(max(room - last - _MODEL_WIDTH, _SHORTEST_BAR), last, has_evidence)


def _whole_words(words: str, width: int) -> str:
    return words if cell_len(words) <= width else wrap(words, width - 2)[0].plain.rstrip() + " …"


def _bar(share: float, width: int) -> str:
    return "█" * (width - 1) + OVERFLOW if share > 1 else blocks(share, width)


def _cut(cut: "RankCut", template: str, width: int) -> Text:
    words = _(template, setting=setting_name(cut.setting), kept=cut.kept, total=cut.out_of)
    # Translators: the probability that the kept tokens had before the cut.
    held = N_("{share} under the model") if cut.setting == "greedy" else N_("{share} at this temperature")
    return rule(dotted([(words, WARN), (_(held, share=percent(cut.share)), WARN)]), width)


def _strip(listed: "CandidateList", whole_width: int, whole_height: int, shows_entropy: bool) -> list[Text]:
    """The tail, between its name and the entropy. The taller the picture, the taller the strip."""
    height = min(whole_height // _ROWS_PER_STRIP_ROW, _TALLEST_STRIP)
    width = max(whole_width - _TOKEN_WIDTH - _ENTROPY_WIDTH, _SHORTEST_BAR)
    names = [line(_("all {count:,}", count=listed.vocabulary_size)), line((_("log scale"), MUTED))]
    entropies = [
        line(_("entropy {bits}", bits=bits(listed.entropy_sampled))),
        line((_("model {bits}", bits=bits(listed.entropy)), MUTED)),
    ]
    rows = zip(
        padded(names, height),
        draw_tail(listed, width, height),
        padded(entropies if shows_entropy else [], height),
        strict=True,
    )
    lines = [
        line("  ", fit(name, _TOKEN_WIDTH - 2), tail, fit(entropy, _ENTROPY_WIDTH, right=True))
        for name, tail, entropy in rows
    ]
    if whole_height >= _ROWS_FOR_AN_AXIS:
        lines.append(line("  ", fit(_("rank"), _TOKEN_WIDTH - 2, MUTED), draw_ranks(listed, width)))
    return lines
