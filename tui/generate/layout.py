"""Lays out the generation pane: the text, and under it any inside view, the dials and the candidates."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.visible import label
from engine.decoding.settings import DEFAULT_SAMPLER
from tui.corpus.drawing import gap_legend
from tui.generate.candidates import (
    OTHER_LINES,
    OTHER_PLAIN_LINES,
    draw_candidates,
    draw_pairing,
    draw_plainly,
    likelier_above,
)
from tui.generate.colouring import TINTS, legend
from tui.generate.sliders import Dials
from tui.generate.text import TextLayout
from tui.style import MUTED, WARN, dotted, padded, rule, with_keys_marked
from tui.training.status import bits
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.playground.views import View
    from tui.inside.view import Inside

_TALL, _TABLE_HEIGHT = 28, 13  # in a pane of so many rows, the candidates take so many
_TABLE_HEIGHT_WITH_INSIDE = 10
_LEAST_TABLE_HEIGHT, _TABLE_SHARE = 5, 0.55
_WELCOME = (
    "nextword learns from a text how to guess the next word.",
    "  [space]  Watch it write, a word at a time.",
    "  [o]      Open a text of your own.",
    "  [L]      Take the lesson: ten steps, in about 15 minutes.",
)


class Manner(NamedTuple):
    """How the pane is to look."""

    tint: str
    colour: bool
    details: bool
    is_introducing: bool
    looks: Mapping[str, int]


class GenerateLayout:
    def __init__(self, dials: Dials) -> None:
        self._dials = dials
        self._text = TextLayout()
        self._top = 0  # the rank of the first candidate in view

    def update(self, view: "View") -> None:
        self._text.update(view.length, view.changed_tokens)

    def draw(
        self, view: "View", inside: "Inside | None", manner: Manner, width: int, height: int
    ) -> list[Text]:
        if inside and inside.view:
            self._text.overlay(inside.styles(manner.colour))
            below_text = self._below_with_inside(view, inside, manner, width, height)
        else:
            self._text.overlay(None)
            below_text = self._below(view, manner, width, height)
        tint = "off" if manner.is_introducing else manner.tint
        text = self._text.draw(width, max(height - len(below_text), 1), view.cursor, tint, manner.colour)
        if manner.is_introducing:
            text = _with_welcome(text)
        return [*text, *below_text]

    def _below(self, view: "View", manner: Manner, width: int, height: int) -> list[Text]:
        lines = []
        if not manner.is_introducing:
            lines.append(legend(manner.tint, manner.colour, bool(self._text.unknown), manner.details))
        table_height = clamp(int(_TABLE_SHARE * height), _LEAST_TABLE_HEIGHT, _TABLE_HEIGHT)
        lines += self._table(view, manner, width, table_height)
        status = _status(view, manner.details)
        return [*lines, status] if status else lines

    def _below_with_inside(
        self, view: "View", inside: "Inside", manner: Manner, width: int, height: int
    ) -> list[Text]:
        """The panel stands over the candidates or, in a short pane, beside the first few."""
        if height >= _TALL:
            table = self._table(view, manner, width, _TABLE_HEIGHT_WITH_INSIDE)
            return [*inside.draw(width), *table]
        lines = inside.draw(width, beside=view.candidate_list)
        return [*lines, *self._dials.draw(width)] if self._dials.held else lines

    def _shows_sampler(self, manner: Manner) -> bool:
        """Whatever the user has changed stays in sight."""
        dials = self._dials
        return manner.details or bool(dials.held or dials.weights) or dials.sampler != DEFAULT_SAMPLER

    def _table(self, view: "View", manner: Manner, width: int, height: int) -> list[Text]:
        """The candidates, under the dials or a plain heading."""
        listed = view.candidate_list
        shows_sampler = self._shows_sampler(manner)
        if listed.selected == 0:
            self._top = 0
        room = height - (OTHER_LINES if shows_sampler else OTHER_PLAIN_LINES)
        self._top = max(scrolled(self._top, listed.selected, listed.vocabulary_size, room), listed.first)

        above = ""
        if view.pairing:
            table = draw_pairing(view.pairing, listed.chosen.token, manner.looks, width, height)
        elif shows_sampler:
            table = draw_candidates(listed, self._top, width, height)
        else:
            table, above = draw_plainly(listed, self._top, width, height), likelier_above(self._top)
        if shows_sampler:
            return [*self._dials.draw(width), *table]
        return [rule(dotted([("what could come next", MUTED), (above, WARN)]), width), *table]


def _with_welcome(text: list[Text]) -> list[Text]:
    """It stands in the room under the prompt, if there is enough."""
    written = max((number for number, each in enumerate(text, 1) if each), default=1)
    spare = len(text) - written - len(_WELCOME)
    if spare < 1:
        return text
    about, *things_to_do = map(with_keys_marked, _WELCOME)
    welcome = [about, Text(), *things_to_do] if spare > 2 else [about, *things_to_do]
    return padded([*text[:written], *[Text()] * (spare // 2), *welcome], len(text))


def _status(view: "View", details: bool) -> Text:
    parts = [f"entropy {bits(view.candidate_list.entropy)}"] if details else []
    if details and view.last:
        parts.append(f"last token: rank {view.last.rank:,}, {bits(view.last.surprise)}")
    if view.branch:
        branch, branches = view.branch
        parts.append(f"branch {branch} of {branches}")
    return dotted(parts)


def hint_for(view: "View", topic: str, details: bool) -> str:
    """On two models side by side, or else on the entropy or the chosen candidate."""
    if pairing := view.pairing:
        if pairing.same_tokens or all(side.per_character for side in pairing.sides):
            return "The model with the lower surprise found this text more natural."
        return "These models have different vocabularies, so their surprises do not compare."
    if topic == "entropy":
        about_candidates = "These are the model's probabilities. V shows what the sampler makes of them."
        return TINTS["entropy"] if details else about_candidates
    chosen = view.candidate_list.chosen
    fate = "the sampler never picks it"
    if chosen.p_sampled:
        fate = f"the sampler, {percent(chosen.p_sampled)}"
    more = gap_legend([chosen.token]) or "w says why."
    return f"The model gives “{label(chosen.token)}” {percent(chosen.p)}; {fate}. {more}"
