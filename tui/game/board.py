"""What both games draw: the sentence, the options, and a row of hits and misses."""

from collections.abc import Sequence

from rich.text import Text

from engine.base.messages import _
from tui.style import FAINT, GOOD, MUTED, SELECTED, WARN, fit, line, wrap

_MOST_LINES = 4
_AROUND_AN_OPTION = 5  # cells


def draw_question(number: int, total: int, sentence: Text, width: int) -> list[Text]:
    """If the sentence is too long, its beginning gives way."""
    heading = line((_("round {number} of {total}", number=number, total=total), MUTED))
    return [heading, *wrap(sentence, width)[-_MOST_LINES:], Text()]


def draw_options(options: Sequence[str], chosen: int, width: int) -> Text:
    """A long one is cut, so that all are in sight."""
    most = width // len(options) - _AROUND_AN_OPTION
    cut = [fit(option, most).plain.rstrip() for option in options]
    shown = (
        line((f"▸ {option} ", SELECTED) if index == chosen else f"  {option} ")
        for index, option in enumerate(cut)
    )
    return line("  ").join(shown)


def tick(is_right: bool) -> tuple[str, str]:
    return ("✓", GOOD) if is_right else ("✗", WARN)


def tally(hits: Sequence[bool], rounds: int) -> Text:
    """A cell for each round, and then the score."""
    cells = [("●", GOOD) if is_right else ("○", MUTED) for is_right in hits]
    return line(*cells, ("·" * (rounds - len(hits)), FAINT), f" {sum(hits):2}")


def one_line(text: str) -> str:
    """A line break inside a sentence shows as a slash, as in quoted verse."""
    return text.replace("\n", " / ")
