"""Lays out the generation pane: the text, and under it any inside view, the dials and the candidates."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.visible import label
from tui.drawing.candidates import OTHER_LINES, draw_candidates, draw_pairing
from tui.drawing.corpus import gap_legend
from tui.drawing.style import dotted
from tui.drawing.text import TextLayout
from tui.drawing.tint import TINTS, legend
from tui.drawing.words import bits, percent
from tui.panes.dials import Dials
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.playground.views import View
    from tui.panes.inside import Inside

_TALL, _TABLE_HEIGHT = 28, 13  # in a pane of so many rows, the candidates take so many
_TABLE_HEIGHT_WITH_INSIDE = 10
_LEAST_TABLE_HEIGHT, _LEAST_OTHER_LINES = 5, 9


class GenerateLayout:
    def __init__(self, dials: Dials) -> None:
        self._dials = dials
        self._text = TextLayout()
        self._top = 0  # the rank of the first candidate in view

    def update(self, view: "View") -> None:
        self._text.update(view.length, view.changed_tokens)

    def draw(
        self, view: "View", inside: "Inside | None", tint: str, colour: bool, width: int, height: int
    ) -> list[Text]:
        if inside and inside.view:
            self._text.overlay(inside.styles(colour))
            below_text = self._below_with_inside(view, inside, width, height)
        else:
            self._text.overlay(None)
            below_text = [legend(tint, colour, bool(self._text.unknown)), *self._below(view, width, height)]
        text = self._text.draw(width, max(height - len(below_text), 1), view.cursor, tint, colour)
        return [*text, *below_text]

    def _below(self, view: "View", width: int, height: int) -> list[Text]:
        table_height = _TABLE_HEIGHT
        if height < _TALL:
            table_height = max(height - _LEAST_OTHER_LINES, _LEAST_TABLE_HEIGHT)
        return [*self._dials.draw(width), *self._table(view, width, table_height), _status(view)]

    def _below_with_inside(self, view: "View", inside: "Inside", width: int, height: int) -> list[Text]:
        """The panel stands over the candidates or, in a short pane, beside the first few."""
        dials = self._dials.draw(width)
        if height >= _TALL:
            return [*inside.draw(width), *dials, *self._table(view, width, _TABLE_HEIGHT_WITH_INSIDE)]
        lines = inside.draw(width, beside=view.candidate_list)
        return [*lines, *dials] if self._dials.held else lines

    def _table(self, view: "View", width: int, height: int) -> list[Text]:
        listed = view.candidate_list
        if view.pairing:
            return draw_pairing(view.pairing, listed.chosen.token, width, height)
        if listed.selected == 0:
            self._top = 0
        top = scrolled(self._top, listed.selected, listed.vocabulary_size, height - OTHER_LINES)
        self._top = max(top, listed.first)
        return draw_candidates(listed, self._top, width, height)


def _status(view: "View") -> Text:
    parts = [f"entropy {bits(view.candidate_list.entropy)}"]
    if view.last:
        parts.append(f"last token: rank {view.last.rank:,}, {bits(view.last.surprise)}")
    if view.branch:
        branch, branches = view.branch
        parts.append(f"branch {branch} of {branches}")
    return dotted(parts)


def hint_for(view: "View", topic: str) -> str:
    """On two models side by side, or else on the entropy or the chosen candidate."""
    if pairing := view.pairing:
        if pairing.same_tokens or all(side.per_character for side in pairing.sides):
            return "The model with the lower surprise found this text more natural."
        return "These models have different vocabularies, so their surprises do not compare."
    if topic == "entropy":
        return TINTS["entropy"]
    chosen = view.candidate_list.chosen
    fate = "the sampler never picks it"
    if chosen.p_sampled:
        fate = f"the sampler, {percent(chosen.p_sampled)}"
    more = gap_legend([chosen.token]) or "w says why."
    return f"The model gives “{label(chosen.token)}” {percent(chosen.p)}; {fate}. {more}"
