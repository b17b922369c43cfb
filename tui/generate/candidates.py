"""Draws a short list of the candidates for the next token, for views whose main picture is another."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import percent
from engine.base.messages import _
from engine.base.visible import label
from tui.style import ACCENT, KEY, MUTED, bar, fit, line, pointer

if TYPE_CHECKING:
    from engine.playground.candidate_list import CandidateList

_TOKEN_WIDTH, _NUMBER_WIDTH = 12, 7


def draw_briefly(listed: "CandidateList", width: int, height: int, colour: str = ACCENT) -> list[Text]:
    """A heading, and the model's probabilities around the chosen candidate."""
    room = height - 1
    top = max(listed.selected - room + 1, listed.first)
    heading = fit(likelier_above(top) or _("next"), _TOKEN_WIDTH, MUTED)
    lines = [line("  ", heading, fit(_("model"), _NUMBER_WIDTH, MUTED, right=True))]
    for rank, candidate in enumerate(listed.candidates[top - listed.first :][:room], top):
        is_chosen = rank == listed.selected
        words = line(
            pointer(is_chosen),
            fit(label(candidate.token), _TOKEN_WIDTH, KEY if is_chosen else ""),
            percent(candidate.p).rjust(_NUMBER_WIDTH) + " ",
        )
        lines.append(line(words, bar(candidate.p / (listed.best_p or 1), width - words.cell_len, colour)))
    return lines


def likelier_above(top: int) -> str:
    """For the heading of a list that begins at this rank."""
    return _("↑ {count:,} above", count=top) if top else ""
