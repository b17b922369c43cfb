"""What a newcomer meets: the first screen, and the palette."""

import gc
import re
import threading

import pytest

from engine.lab.experiments import EXPERIMENTS
from tests.support.pilot import playing


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_the_first_screen_says_what_to_do_and_keeps_detail_until_it_is_asked_for(size):
    async with playing(size=size) as user:
        await user.until("guess the next word")
        assert all(words in user.text for words in ("Watch it generate", "Open a text", "Take the lesson"))
        assert all(words in user.text.splitlines()[-1] for words in ("o open", "t train", "4 lab"))
        assert not re.search("ascii|entropy|last token|min-p|perplexity", user.text)
        assert re.search(r"▸ wall +█+┃█+.* 5.9% +10.4% +9.3%", user.text)

        await user.press("n", then=lambda: "Watch it generate" not in user.text)
        assert "last token" not in user.text
        await user.press("V", then="last token: rank")
        assert "seen" in user.text
    async with playing(size=size) as user:
        await user.until("last token: rank")
        assert "Watch it generate" not in user.text


@pytest.mark.parametrize("keys", [["s"], ["e", "enter"]])
async def test_the_welcome_gives_way_to_the_sliders_and_to_a_prompt(keys):
    async with playing(size=(80, 24)) as user:
        await user.until("Watch it generate")
        await user.press(*keys, then="what could come next")
        assert "Watch it generate" not in user.text


async def test_the_garbage_collector_runs_again_after_the_first_frame_and_in_small_steps():
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)  # as the command does
    gc.disable()
    try:
        async with playing():
            assert gc.isenabled()
            assert gc.get_threshold()[0] < 5000
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        gc.enable()


async def test_the_playground_is_painted_behind_a_small_dialog_and_not_behind_a_view():
    async with playing() as user:
        playground = user.app.playground
        await user.press("e", then="Type or paste")
        assert playground.is_current
        await user.press("escape", "w", then="rank 1")
        await user.press("right", "right", then="rank 3")
        assert not playground.is_current
        await user.press("escape", then="what could come next")
        third = playground.generate.view.candidate_list.candidates[2].token.strip()
        await user.until(f"▸ {third} ")


async def test_a_sampler_that_has_been_changed_stays_in_sight():
    async with playing() as user:
        await user.press("s", "right", "right", "right", "up", "escape")
        assert all(words in user.text for words in ("temperature", "min-p 0.01"))
        await user.press("s", "right", "right", "right", "down", "escape")
        assert "min-p" not in user.text


async def test_the_palette_shows_an_actions_key_and_reaches_it_from_anywhere():
    async with playing(size=(80, 24)) as user:
        await user.press(
            "1", ":", *"beam", then=lambda: re.search(r"b +Beam search from the cursor", user.text)
        )
        await user.press("enter", then="Beam search · width 4")
        await user.press(":", *"pattern", "enter", then="_ is any one token")  # in one burst
        await user.press("escape", ":", *"sparsity", "enter", then="unseen in training")
        await user.press(":", *"surprisal", "space", *"expects", "enter", then="entropy: The surprisal that")
        await user.press(":", *"curve", then=lambda: re.search(r"2 x +Save the training curve", user.text))
        await user.press("escape")
        await user.press(":", *"greedy", "enter", then="greedy cuts here")
        await user.press(":", *"export[/x]", "enter", then="No action or term matches")


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        ("save experiment's plots", "compare.png"),
        ("chosen decoding strategy", "That row is the author's own text"),
        ("keep the chosen sample", "1 kept"),
        ("what follows the chosen", "| on the wall)"),
    ],
)
async def test_an_action_from_the_palette_waits_for_what_it_acts_on(words, outcome):
    async with playing() as user:
        await user.press(":", *words, "enter", then=outcome)


async def test_a_result_of_beam_search_can_be_taken_from_the_palette():
    async with playing() as user:
        prompt = await user.written()
        await user.press(":", *"take the chosen result", "enter")
        await user.until(lambda: user.app.screen is user.app.playground)
        assert len(await user.written()) > len(prompt)


async def test_a_waiting_action_stays_on_its_experiment_and_gives_way_to_a_key(monkeypatch):
    may_finish = threading.Event()
    sparsity = EXPERIMENTS["sparsity"]

    def held_back(*arguments):
        may_finish.wait(30)
        return sparsity.measure(*arguments)

    monkeypatch.setitem(EXPERIMENTS, "sparsity", sparsity._replace(measure=held_back))
    async with playing() as user:
        await user.press("6", ":", *"save experiment's plots", "enter")
        may_finish.set()
        await user.until("sparsity.png")

        may_finish.clear()
        await user.press("escape", "r", ":", *"save experiment's plots", "enter", "down")
        may_finish.set()
        await user.until("unseen in training")
        await user.press("up")
        assert "sparsity.png" not in user.text


async def test_a_click_in_the_palette_does_the_action():
    async with playing() as user:
        await user.press(":", *"beam search cursor", then="Beam search from the cursor")
        await user.pilot.click("CommandList", offset=(20, 1))
        await user.until("Beam search · width 4")


async def test_a_key_of_the_generate_pane_works_from_the_others():
    async with playing(size=(80, 24)) as user:
        await user.press("2", "w", then="Why this token?")
        await user.press("escape", then="3 Generate · starter-kn")


async def test_a_list_that_has_scrolled_says_how_many_are_above():
    async with playing() as user:
        await user.press("pagedown", "pagedown", then="↑ 6 above")


async def test_paging_a_palette_that_has_no_room_does_no_harm():
    async with playing(size=(3, 2)) as user:
        await user.press(":", then=lambda: user.app.screen.query("CommandList.--visible"))
        await user.until(lambda: user.app.screen.query_one("CommandList").highlighted is not None)
        await user.press("pagedown", "pageup", "escape")
        await user.pilot.resize_terminal(80, 24)
        await user.until("The cat sat on the")
