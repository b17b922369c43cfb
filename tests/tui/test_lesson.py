import re

from engine.playground.session import Session
from tests.support.pilot import playing
from tui.actions import keyed
from tui.lesson.steps import STEPS
from tui.style import with_keys_marked, wrap


async def test_the_lesson_gives_the_users_own_numbers(tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.paste("owl")
        await user.press("L", "#", then="✓")
        assert re.search("has “(red|blue) (fox|owl)” 1 time. 1 token follows", user.text)
        assert user.view.prompt == "owl"

        await user.press("N", "%", then="Counting gives “")
        seen = await user.ask(lambda session: session.smoothed().seen.named[0].token)
        [p] = [each.p for each in user.view.candidate_list.candidates if each.token == seen]
        assert f"gives {1 - p:.1%} to the 7 tokens" in user.prose

        await user.press(*"NNNN", "t", "enter", then="has no perplexity")


async def test_it_takes_no_key_away_and_waits_for_its_own_step():
    async with playing(size=(80, 24)) as user:
        await user.press("N", "P")
        assert "Lesson" not in user.text
        await user.press("L", "right", "n", "w", then="Why this token?")
        assert "Lesson 1 of 15" in user.text
        assert "✓" not in user.text
        await user.press("N")
        text = await user.written()
        await user.press(*"NNNNNNNN", then="This needs an LSTM")
        assert await user.written() == text
        await user.press("L", "e", *"LNP", "enter")
        assert "Lesson" not in user.text
        await user.press("L", then="Lesson 10 of 15")


async def test_the_samplers_step_speaks_of_the_likeliest_token_though_a_rare_one_came():
    async with playing() as user:
        await user.press("L", "N", "N", *["pagedown"] * 10, "right")
        await user.press("s", "up", then="✓ At temperature 0.9")
        assert "“to” is drawn" in user.prose


async def test_a_context_that_the_text_lacks_is_shortened_until_it_has_counts():
    async with playing() as user:
        await user.paste("The road cat on the road the")
        await user.press("number_sign", then="| the)")


async def test_a_steps_key_works_from_a_view_and_its_tick_and_the_sampler_come_back(tiny):
    async with playing() as user:
        await user.press("L", "N", "N", "s", "up", then="✓ At temperature 0.9")
        await user.press("N", "S", then="Samples from")
        assert user.generate.sliders.sampler.temperature == 0.8
        await user.press("b", then="✓ Greedy generated")
        await user.press("6", then="Why do longer n-grams")
        await user.press("t", then="Train on starter")
    async with playing("starter") as user:
        await user.until(
            lambda: user.app.playground.pane is user.generate and not user.app.playground.corpus.busy
        )
        await user.settle()
        assert "✓ Greedy generated" in user.text
        await user.press("o", *"tiny.txt", "enter", then="Press b to see")


async def test_a_place_that_was_stored_before_steps_were_added_is_the_same_step(workspace):
    session = Session(workspace)
    session.preferences |= {"lesson_step": 8, "lesson_open": True}
    session.save()
    async with playing() as user:
        await user.until("Lesson 12 of 15 · A look inside")


async def test_a_pretrained_model_adds_the_sentence_that_is_read_twice(gpt):
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("L", *"N" * 14, then="15 of 16 · A sentence read twice")
        await user.press("Z", then="✓ gpt is surprised by")
        assert "learned to copy" not in user.prose  # its weights are random


def test_each_step_has_a_key_of_its_own_and_fits_a_small_window():
    assert sorted(step.key for step in STEPS) == list(range(len(STEPS)))
    for step in STEPS:
        assert len(wrap(step.about, 78)) + len(wrap(with_keys_marked(keyed(step.ask)), 78)) <= 5


def test_the_look_inside_has_a_sentence_that_goes_in_and_out_of_quotes(workspace):
    session = Session(workspace)
    session.go_to_sentence()
    assert re.search(r'\w.*".*"|".*".*\w', session.text())
    assert session.tree.prompt == "The cat sat on the"
