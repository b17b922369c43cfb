from tests.support.pilot import playing


async def test_the_lesson_gives_the_users_own_numbers(tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.paste("red")
        await user.press("L", "#", then="✓")
        assert "has “<s> red” 2 times. 2 different tokens follow" in user.text
        assert "1 / 2 = 50.0%" in " ".join(user.text.replace("│", "").split())

        await user.press("N", "w", then="counting gives")
        candidates = user.view.candidate_list.candidates
        seen = sum(each.p for each in candidates if each.token in ("fox", "owl"))
        assert f"sets {1 - seen:.1%} aside for the 6 tokens" in user.prose

        await user.press("N", "N", "N", "t", "enter", then="has no perplexity")


async def test_it_takes_no_key_away_and_waits_for_its_own_step():
    async with playing(size=(80, 24)) as user:
        await user.press("N", "P")
        assert "Lesson" not in user.text
        await user.press("L", "right", "n", "w", then="Why this token?")
        assert "Lesson 1 of 10" in user.text
        assert "✓" not in user.text
        text = await user.written()
        await user.press(*"NNNNNNN", then="This needs an LSTM")
        assert await user.written() == text
        await user.press("L", "e", *"LNP", "enter")
        assert "Lesson" not in user.text
        await user.press("L", then="Lesson 8 of 10")


async def test_the_samplers_step_speaks_of_the_likeliest_token_though_a_rare_one_came():
    async with playing() as user:
        await user.press("L", "N", "N", *["pagedown"] * 10, "right")
        await user.press("s", "up", then="✓ At temperature 0.9")
        assert "“wall” is drawn" in user.prose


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
