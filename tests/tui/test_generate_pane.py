import re
import time
from itertools import pairwise
from pathlib import Path

import pytest

from engine.decoding.settings import Sampler
from engine.playground.explorer import Explorer
from engine.playground.session import Session
from tests.support.pilot import playing
from tui.help.glossary import glossary


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_the_first_screen_is_alive_and_space_streams(size):
    async with playing(size=size) as user:
        await user.until("The cat sat on the▌")
        assert all(words in user.text for words in ("▸ wall", "space play", "? help", "q quit"))
        await user.press("plus", "plus", "space", then=lambda: user.view.length > 15)
        await user.press("space", then="paused")
        await user.settle()
        length = user.view.length
        await user.press("n")
        assert user.view.length == length + 1


async def test_choosing_taking_back_and_branching():
    async with playing() as user:
        await user.press("right", then="on the wall▌")
        await user.press("left", "down", "right", then="branch 2 of 2")
        second = await user.written()
        await user.press("f", then="on the▌ wall")
        await user.press("g", then="You have explored 2 texts.")
        await user.press("down", "enter")
        assert await user.written() == second
        await user.press("i")
        await user.enter("zorp", then="zorp▌")
        await user.press("comma", "comma", "r", then=lambda: user.view.length > 8)
        assert "zorp" not in await user.written()


async def test_candidates_scroll_past_the_top_ten():
    async with playing() as user:
        await user.press("pagedown", "pagedown", "down")
        assert user.view.candidate_list.selected == 21
        await user.until(f"▸ {user.view.candidate_list.chosen.token} ")


async def test_the_sliders_change_the_candidates_at_once():
    async with playing() as user:
        await user.press("s", then="temperature: Below 1")
        await user.press("right", "up", "up", then="top-k cuts here: 2 of")
        await user.press("G", then="greedy cuts here: 1 of")
        await user.press("G", "escape", "down")
        assert await user.ask(lambda session: session.sampler) == Sampler(0.8, 2, 0.9)
        assert user.view.candidate_list.selected == 1


async def test_a_prompt_is_edited_or_pasted_and_scored():
    async with playing() as user:
        await user.press("e")
        await user.paste("the OWL said")
        await user.press("escape", "[", "A", "e", then="the OWL said")  # an arrow key, torn by a slow link
        await user.press("enter", then="Read “OWL” as “owl”")
        await user.paste("The fox ran home.\rIt was late")
        await user.until("It was late▌")
        assert await user.written() == "The fox ran home.\nIt was late"
        await user.until(lambda: all(token.stats for token in user.generate.text.tokens))
        await user.press("c", then="entropy in bits: 2")
        await user.press("c", then="colouring: copying")
        await user.press("c", then="colouring: tokens")


async def test_why_beam_and_versus_open_on_a_key_and_close_on_escape(adopt):
    adopt("mix")
    async with playing() as user:
        await user.press("w", then="3-gram  on the wall")
        await user.press("pagedown", then="In the training text")
        await user.press("escape", "b", then="whole path")
        await user.press("home", "right", then="step 2 of")
        await user.press("up", "enter")
        assert (await user.written()).startswith("The cat sat on the wall")
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("v", "enter", then="a token")
        await user.press("escape", then="sum before cut")
        await user.press("m", "up", "enter", then="Generate · mix")
        assert "cache" in user.text
        await user.press("w", then="Each part's share")


async def test_the_text_is_copied_saved_and_there_at_the_next_start():
    async with playing() as user:
        await user.press("n", "n", "n", "s", "up", "escape", "c", "y")
        text = await user.written()
        assert user.app.clipboard == text
        await user.press("x", "enter", then="Saved nextword.txt")
        await user.press("x", *"nextword.txt", "enter", then="already exists")
    assert Path("nextword.txt").read_text() == text + "\n"
    async with playing() as user:
        await user.until(lambda: re.search(r"temperature +0.9", user.text))
        assert await user.written() == text
        assert user.generate.colouring == "entropy"


async def test_resizing_keeps_the_place_and_a_small_window_gets_a_message():
    async with playing() as user:
        await user.paste("The fox ran home. " * 300 + "Then the duck")
        await user.press("comma", then="the▌ duck")
        await user.pilot.resize_terminal(60, 15)
        await user.until("needs 80×24")
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: "▌ duck" in user.text or "▌duck" in user.text)
        assert "vocabulary" not in user.text
        await user.press("1", then="vocabulary")


def test_each_term_of_the_glossary_is_short():
    assert all(len(meaning) <= 100 for meaning in glossary().values())


async def test_paging_skips_no_line_however_little_room_the_lesson_leaves():
    async with playing(size=(80, 24)) as user:
        await user.press("L", "?", "*", then="more lines")
        last_row = next(row for row, below in pairwise(user.text.splitlines()) if "more lines" in below)
        await user.press("pagedown")
        assert user.text.splitlines()[1] == last_row


async def test_several_pasted_lines_are_all_kept_and_show_no_returns():
    async with playing() as user:
        await user.paste("The fox ran.\rIt was late")
        await user.until("late▌")
        await user.press("e", then="ctrl+n")
        assert user.app.screen.focused.text == "The fox ran.\nIt was late"
        await user.press("escape", "i")
        await user.enter("and cold\rand dark", then="late and cold and dark▌")


async def test_saving_a_long_text_shows_progress_and_can_be_cancelled(monkeypatch):
    def slowly(explorer, position):
        time.sleep(0.05)
        return stats_at(explorer, position)

    stats_at = Explorer.stats_at
    async with playing() as user:
        await user.paste("The fox ran home. " * 2000)
        monkeypatch.setattr(Explorer, "stats_at", slowly)
        await user.press("x", *"all.json", "enter", then="░ 0%")
        await user.press("escape", then="Cancelled: nothing was saved")
        await user.press("n")
    assert not Path("all.json").exists()


async def test_a_model_that_fails_while_it_streams_stops_with_one_message(monkeypatch):
    def panic(session):
        raise BaseException("a library panicked")

    async with playing() as user:
        monkeypatch.setattr(Session, "step", panic)
        await user.press("space", then="a library panicked")
        await user.until("paused")
        await user.press("right", then="on the wall▌")
        assert user.faults.pop()
