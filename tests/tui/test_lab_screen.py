from tests.support.pilot import playing


async def test_experiments_run_cancel_and_apply(adopt):
    adopt("bigram")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("4", then="starter-kn predicts best")
        await user.press("s", then="new ")
        await user.press("escape", "2", "escape", then="Cancelled")
        await user.press("3", then="Unseen n-grams")
        await user.press("4", then="tokens of context")
        await user.press("2", then="The closest to real text")
        await user.press("down", "a", then="Now generating with starter-kn: greedy")
        await user.until("greedy cuts here")


async def test_the_report_asks_before_overwriting(write):
    path = write("mine", "outputs/prompt-generation-designer.md")
    async with playing() as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("4", "7", "enter", "enter", then="Replace it?")
        await user.press("n", then="Press enter to write")
        assert user.app.screen._job is None
        assert path.read_text() == "mine"
        await user.press("enter", "enter", "y", then="The report is in")
    assert path.read_text().startswith("# Text generation report")


async def test_a_file_whose_name_begins_with_held_out_is_tested_on(write):
    write("The owl sold the mill to a duck.", "held-out.txt")
    async with playing() as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("4", "f", *"held-out.txt", "enter", then="on held-out.txt.")
        await user.press("f", *"held-out", "enter", then="on the test part of starter.")


async def test_a_remedy_names_the_key_and_not_a_flag(tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.press("4", then="Give a text by pressing f")
        assert "--text" not in user.text
