"""A key saves the screen as an SVG picture."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style

from tests.support.pilot import playing
from tui.screenshot import as_svg
from tui.themes import DARK, LIGHT, LOOKS

SVG = "{http://www.w3.org/2000/svg}"


def picture_of(text, style=""):
    return ElementTree.fromstring(as_svg([[Segment(text, Style.parse(style or "none"))]], DARK.named))


def words_of(picture):
    return [each.text for each in picture.iter(f"{SVG}text")]


def areas_of(picture):
    """All but the background."""
    sides = ("x", "y", "width", "height")
    return [tuple(float(each.get(side)) for side in sides) for each in list(picture.iter(f"{SVG}rect"))[1:]]


def test_users_text_stays_text_and_nothing_is_fetched():
    picture = picture_of('<script>a</script> &amp; ]]> "{x}" \x1b\x00\uffff\ud800')
    assert words_of(picture) == ["<script>a</script>", "&amp;", "]]>", '"{x}"', "␛", "␀", "�", "�"]
    assert {each.tag.removeprefix(SVG) for each in picture.iter()} == {"svg", "g", "rect", "text"}
    assert not any(
        "url(" in value or "//" in value for each in picture.iter() for value in each.attrib.values()
    )


def test_each_character_is_in_its_own_cell_whatever_the_font():
    places = [(each.text, each.get("x")) for each in picture_of("悟空e\u0301 ab").iter(f"{SVG}text")]
    assert places == [("悟", "12"), ("空", "36"), ("e\u0301", "54"), ("ab", "72 84")]


def test_bars_are_shapes_without_gaps():
    picture = picture_of("█▌▄▐")
    assert areas_of(picture) == [(0, 0, 12, 23), (12, 0, 6, 23), (24, 11.5, 12, 11.5), (42, 0, 6, 23)]
    assert not words_of(picture)


def test_an_underline_runs_under_spaces_and_wide_characters():
    assert [(x, width) for x, y, width, height in areas_of(picture_of("悟 ", "underline"))] == [
        (0, 24),
        (24, 12),
    ]


def test_reverse_video_swaps_the_colours():
    picture = picture_of("a", "reverse cyan")
    assert [each.get("fill") for each in picture.iter(f"{SVG}rect")] == ["#1c1c1c", "#5fd7d7"]
    assert picture.find(f".//{SVG}text").get("fill") == "#1c1c1c"


async def test_it_saves_the_screen_without_the_question_and_overwrites_nothing(write):
    mine = write("mine", "nextword.svg")
    async with playing(size=(80, 24)) as user:
        await user.press("E", "enter", then="Saved nextword-2.svg.")
        await user.press("E")
        await user.enter("nextword", then="nextword.svg already exists.")
        await user.press("E")
        await user.enter("nextword.svg/inside.svg", then="✗ File exists")
    assert mine.read_text() == "mine"
    words = " ".join(words_of(ElementTree.parse("nextword-2.svg")))
    assert "space play" in words
    assert "Save the screen" not in words


@pytest.mark.parametrize(("theme", "look"), [("light", LIGHT), ("terminal", DARK), ("no colour", DARK)])
async def test_it_has_the_colours_of_the_theme(theme, look, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    if theme == "no colour":
        monkeypatch.setenv("NO_COLOR", "1")
    async with playing(size=(80, 24)) as user:
        if theme != "no colour":
            user.app._put_on(LOOKS[theme])
        await user.press("?", "E", "enter", then="Saved")
    picture = ElementTree.parse(Path("nextword.svg"))
    inks = {each.text: each.get("fill") for each in picture.iter(f"{SVG}text")}
    paper, ink = look.named.background_color.hex, look.named.foreground_color.hex
    assert {each.get("fill") for each in picture.iter(f"{SVG}rect")} == {paper}
    assert inks["Switch"] == ink
    assert inks["space"] == (ink if theme == "no colour" else ColorTriplet(*look.named.ansi_colors[6]).hex)


async def test_sixteen_colours_for_a_light_terminal_are_saved_on_white():
    async with playing(size=(80, 24), term="xterm") as user:
        await user.press("Y", "E", "enter", then="Saved")
    assert ElementTree.parse("nextword.svg").find(f"{SVG}rect").get("fill") == "#ffffff"
