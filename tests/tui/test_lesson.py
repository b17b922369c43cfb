from tests.support.pilot import playing


async def test_the_lesson_gives_the_users_own_figures(tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.paste("red")
        await user.press("L", "#", then="✓")
        assert "has “<s> red” 2 times, going on in 2 ways" in user.text
        assert "1 / 2 = 50.0%" in user.text

        await user.press("N", "w", then="Counting gives")
        candidates = user.view.candidate_list.candidates
        seen = sum(each.p for each in candidates if each.token in ("fox", "owl"))
        assert f"sets {1 - seen:.1%} aside for the 6 tokens" in " ".join(user.text.split())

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
