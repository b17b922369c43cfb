"""The help opens on the keys that matter in the present view."""

import re
from itertools import pairwise

import pytest

from engine.excerpts import Topic
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.pilot import playing
from tui.actions import ACTIONS, ANYWHERE, GENERATE, PLACES
from tui.help.glossary import glossary, terms_of
from tui.help.keys import Keys, description_of, draw_keys, keys_of
from tui.help.view import draw_all

#: The help's own room in windows of 80×24 with the lesson open, 80×24, 120×40 and 200×55.
ROOMS = [(76, 14), (76, 20), (116, 36), (196, 51)]


def keys_for(place):
    return Keys(place, place.listed[:12], place.listed[12:], ANYWHERE.listed[:5], terms_of(Topic.MODEL))


@pytest.mark.parametrize(("width", "height"), ROOMS)
def test_a_dozen_keys_fit_uncut(width, height):
    for place in (place for place in PLACES if place.title):
        keys = keys_for(place)
        lines = draw_keys(keys, width, height)
        assert len(lines) <= height
        assert max(each.cell_len for each in lines) <= width
        text = "\n".join(each.plain for each in lines)
        assert "…" not in text
        assert "Anywhere" in text
        for action in keys.chief:
            assert action.paired_keys in text
            assert set(action.description.split()) <= set(text.split()) or height < 20


@pytest.mark.parametrize(("width", "height"), ROOMS[1:])
def test_the_further_keys_stand_in_columns_without_a_hole(width, height):
    text = "\n".join(each.plain for each in draw_keys(keys_for(GENERATE), width, height))
    rows = text.split("Also")[1].split("Anywhere")[0].splitlines()[1:3]
    first, second = ([cell.start() for cell in re.finditer(r"\S+( \S+)*", row)] for row in rows)
    assert first == second


def test_a_tiny_room_or_another_language_is_not_overrun():
    with speaking(pseudo_catalogue()):
        for width, height in [*ROOMS, (76, 3), (20, 1)]:
            lines = draw_keys(keys_for(GENERATE), width, height)
            assert 0 < len(lines) <= height
            assert max(each.cell_len for each in lines) <= width


def test_every_topic_has_terms_from_the_glossary():
    assert all(set(terms_of(topic)) <= set(glossary().items()) for topic in Topic)
    assert "pruning" in dict(terms_of(Topic.BEAM_SEARCH))


def test_a_key_that_is_not_listed_borrows_its_description():
    assert description_of(ACTIONS["pause_model"]) == ACTIONS["pause"].description
    assert description_of(ACTIONS["leave_beam"]) == ""


@pytest.mark.parametrize("width", [76, 116])
def test_the_full_list_cuts_no_term(width):
    text = "\n".join(each.plain for each in draw_all(None, width))
    assert all(term in text for term in glossary())
    assert "…" not in text


async def test_it_follows_the_view_and_what_is_enabled_there():
    async with playing(size=(80, 24)) as user:
        keys = keys_of(user.app.screen)
        assert len(keys.chief) == 12
        assert ACTIONS["next_neuron"] not in [*keys.chief, *keys.others]
        await user.press("?", then="Help · Generate")
        assert "Play or pause" in user.text
        assert "more lines" not in user.text
        await user.press("?", "s", "?", then="Help · The sampler")
        await user.press("escape", "escape", "b", then=lambda: "? help" in user.text.splitlines()[-1])
        await user.press("?", then="Help · Beam search")
        assert "Widen the beam." in user.text
        assert "Play or pause" not in user.text


async def test_the_game_has_its_keys_and_its_terms():
    async with playing() as user:
        await user.press("Q", then="round 1 of")
        await user.press("tab", then="Each model chooses")
        await user.press("?", then="Help · The game")
        assert all(words in user.text for words in ("Choose an answer.", "geometric mean"))


async def test_a_key_that_it_names_closes_it_and_acts():
    async with playing() as user:
        await user.press("?", "right", then="on the wall▌")
        await user.press("2", "?", "z", then=lambda: user.app.playground.has_class("single"))
        assert user.app.playground.is_active


async def test_a_star_gives_every_key_and_term_and_paging_skips_no_line():
    async with playing(size=(80, 24)) as user:
        await user.press("L", "?", "*", then="more lines")
        assert "3 Generate" in user.text.splitlines()[1]
        last_row = next(row for row, below in pairwise(user.text.splitlines()) if "more lines" in below)
        await user.press("pagedown")
        assert user.text.splitlines()[1] == last_row
        await user.press("down", "end", then=list(glossary())[-1])
        await user.press("*", then="Help · Generate")
