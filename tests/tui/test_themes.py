import re

import pytest
from rich.style import Style

from tests.support.processes import NEXTWORD
from tests.support.terminal import Terminal
from tui.heat import Heat
from tui.style import BAD, MUTED, colour_of
from tui.themes import DARK, LIGHT, LIGHT_TERMINAL, PROJECTOR, TERMINAL, remembered_look


def luminance(rgb):
    """As WCAG 2 defines it."""
    linear = [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in rgb]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize(("look", "least"), [(DARK, 4.5), (LIGHT, 4.3), (PROJECTOR, 5.5)])
def test_every_colour_of_text_stands_out_from_the_background(look, least):
    colours = [Style.parse(name).color for name in (BAD, MUTED, "default", *map(colour_of, range(7)))]
    inks = [look.swaps.get(colour, colour).get_truecolor(look.named) for colour in colours]
    assert len(set(inks)) == len(inks)
    assert min(contrast(ink, look.named.background_color) for ink in inks) >= least


@pytest.mark.parametrize("look", [DARK, LIGHT])
@pytest.mark.parametrize("sign", [0, 1, -1])
def test_heat_grows_steadily_away_from_the_background_and_its_text_reads(look, sign):
    styles = [
        Style.parse(look.heat.style((sign or 1) * step / 50, signed=sign != 0)) for step in range(1, 51)
    ]
    papers = [style.bgcolor.get_truecolor() for style in styles]
    assert (
        min(contrast(style.color.get_truecolor(), style.bgcolor.get_truecolor()) for style in styles) >= 4.5
    )
    papers = list(dict.fromkeys(papers))
    distances = [contrast(paper, look.named.background_color) for paper in papers]
    assert len(papers) >= 9
    assert distances == sorted(distances)


def test_without_colours_shading_carries_the_value():
    heat = Heat()
    assert "".join(heat.cell(value, 1)[0] for value in (float("nan"), 0, 0.25, 0.5, 0.75, 1, 9)) == "  ░▒▓██"
    assert heat.word("cat", -0.5, signed=True).plain == "░cat"


def test_a_damaged_choice_of_theme_is_the_default(home):
    home.mkdir(exist_ok=True)
    (home / "theme").write_bytes(b"\xff\x00")
    assert remembered_look((DARK, LIGHT)) is DARK


def background(terminal):
    terminal.text  # noqa: B018
    return terminal.screen.buffer[5][70].bg


def inks(terminal):
    return {cell.fg for row in terminal.screen.buffer.values() for cell in row.values() if cell.data.strip()}


def test_the_key_goes_round_the_themes_and_the_choice_is_remembered():
    with Terminal(NEXTWORD) as terminal:
        terminal.until("could come next")
        assert background(terminal) == "1c1c1c"
        for look, paper in zip([LIGHT, PROJECTOR, TERMINAL], ["ffffff", "ffffff", "default"], strict=True):
            terminal.press("Y", then=f"Theme: {look.label}.")
            terminal.until(lambda text, paper=paper: background(terminal) == paper)
        terminal.press("Y", then=f"Theme: {LIGHT_TERMINAL.label}.")
        assert (background(terminal), LIGHT_TERMINAL.heat) == ("default", LIGHT.heat)
        terminal.press("YY", then="Theme: light.")
    with Terminal(NEXTWORD) as terminal:
        terminal.until("could come next")
        assert background(terminal) == "ffffff"
        assert b"48;5;234" not in terminal.received
    with Terminal(NEXTWORD, TERM="xterm") as terminal:
        terminal.until("could come next")
        assert "brown" in inks(terminal)  # pyte's name for yellow
        terminal.press("Y", then="for a light terminal")
        terminal.until(lambda text: not {"brown", "white"} & inks(terminal))
        terminal.press("b", then="pruned")
        assert not {"brown", "white"} & inks(terminal)  # nor in the legend, which is in the border
        assert background(terminal) == "default"
        assert not re.search(rb"[34]8;5;", terminal.received)


def test_two_lines_that_share_a_cell_both_have_the_themes_colours():
    assert LIGHT_TERMINAL.swapped(Style.parse("cyan on yellow")) == Style.parse("blue on color(130)")
