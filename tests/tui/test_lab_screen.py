from pathlib import Path

from tests.support.pilot import playing


async def test_experiments_run_cancel_and_apply(adopt):
    adopt("bigram")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("4", then="starter-kn predicts best")
        await user.press("S", then="new ")
        await user.press("escape", "5", "escape", then="Cancelled")
        await user.press("6", then="Unseen n-grams")
        await user.press("7", then="A context is enough")
        await user.press(
            "z", then=lambda: "tokens of context" in user.text and "A context is" not in user.text
        )
        await user.press("z")
        await user.press("5", then="The closest to real text")
        await user.press("down", "enter", then="Now generating with starter-kn: greedy")
        await user.until("greedy cuts here")


async def test_the_report_asks_before_overwriting(write):
    path = write("mine", "outputs/prompt-generation-designer.md")
    async with playing() as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("R", "enter", "enter", then="Replace it,")
        await user.press("n", then="Press enter to write")
        assert "esc cancels" not in user.text
        assert path.read_text() == "mine"
        await user.press("enter", "enter", "y", then="The report is in")
    assert path.read_text().startswith("# Text generation report")


async def test_a_file_whose_name_begins_with_held_out_is_tested_on(write):
    write("The owl sold the mill to a duck.", "held-out.txt")
    async with playing() as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("4", "T", *"held-out.txt", "enter", then="on held-out.txt.")
        await user.press("T", *"held-out", "enter", then="on the test part of starter.")


async def test_a_hint_names_the_key_and_not_a_flag(tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.press("4", then="Give a test text by pressing T")
        assert "--text" not in user.text


async def test_x_saves_the_plot_in_the_lab_and_the_training_curve(adopt):
    adopt("lstm")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("4", then="predicts best")
        await user.press("x", "enter", then="Saved compare.png")
        await user.press("x", *"compare.png", "enter", then="compare.png already exists")
        await user.press("2", "x", then="Only a network")
        await user.press("up", "x", *"curve.svg", "enter", then="Saved curve.svg")
    assert Path("compare.png").read_bytes().startswith(b"\x89PNG")
    assert "How lstm learned" in Path("curve.svg").read_text()


async def test_an_experiment_takes_the_texts_best_model_until_one_is_chosen(adopt):
    adopt("bigram", "lstm", "rnn")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 4)
        await user.ask(lambda session: session.use("bigram"))  # as the lesson does
        await user.until(lambda: user.app.playground.training.in_use == "bigram")
        await user.press("5", then="starter-kn on the held-out part")
        await user.press("8", then="lstm on the held-out part")  # though rnn is newer
        await user.press("6", "m", "up", "up", "up", "enter", then="bigram on the test part")


async def test_it_takes_the_model_that_was_chosen_in_the_playground(adopt):
    adopt("bigram")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("m", "up", "enter", then="Generate · bigram")
        await user.press("6", then="bigram on the test part")


async def test_a_small_screen_names_the_text_however_long_the_models_names(workspace):
    for order in (1, 2, 3):
        workspace.train("starter", name=f"a-model-with-a-rather-long-name-{order}", order=order)
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("4", then=lambda: "Paired on the same" in user.prose)
        assert "on the test part of starter" in user.text.splitlines()[-3]
