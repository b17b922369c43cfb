import threading
from pathlib import Path

from engine.playground.session import Session
from tests.support.pilot import playing


async def test_experiments_run_cancel_and_apply(adopt):
    adopt("bigram")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("4", then="starter-kn predicts best")
        await user.press("S", then="new ")
        await user.press("escape", "5", "escape", then="Cancelled")
        await user.press("6", then="n-grams on the test part")
        assert "▸ 1-gram" not in user.text
        await user.press("7", then="sees only the last")
        await user.press("z", then=lambda: "tokens of context" in user.text and "sees only" not in user.text)
        await user.press("z", "8", then="This needs a recurrent network")
        await user.press("5", then="Of these five")
        await user.until("distinct bigrams")
        await user.press("down", "enter", then="Now generating with starter-kn: greedy")


async def test_the_decoding_lab_opens_on_five_strategies_and_keeps_the_rest_a_key_away():
    async with playing(size=(80, 24)) as user:
        await user.press("5", then="distinct bigrams")
        names = ["real text", "greedy", "beam 8", "temperature 0.7", "top-k 40", "top-p 0.95"]
        lines = [each.strip("│ ▸") for each in user.text.splitlines()]
        for name in names:
            at = next(index for index, each in enumerate(lines) if each.startswith(name + " "))
            assert "█" in lines[at]
            assert len(lines[at + 1]) > 40
            assert "█" not in lines[at + 1]
        assert "top-k 5" not in user.text
        assert "self-BLEU" not in user.text

        await user.press("V", then="self-BLEU")
        assert "Each strategy continued" in user.text or "S shows all" in user.text
        await user.press("V", then=lambda: "self-BLEU" not in user.text)
        await user.press("right", then="How much the samples resemble")
        assert "Zipf" in user.text
        await user.press("V", "*", then="  top-k 5  ")
        await user.press("*", then=lambda: "top-k 5" not in user.text and "top-p 0.95" in user.text)
        await user.press("*", "down", "down", "down", "down", "enter", then="starter-kn: temperature 0.5")


async def test_a_neuron_is_heat_on_the_text_and_space_shows_its_curve(adopt):
    adopt("lstm")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("8", then="┊ untrained")
        await user.press("space", then="↑ activation")


async def test_the_report_asks_before_overwriting(write):
    path = write("mine", "outputs/prompt-generation-designer.md")
    async with playing() as user:
        await user.press("R", "enter", "enter", then="Replace it and its plots?")
        await user.press("n", then="Press enter to write")
        assert "esc cancels" not in user.text
        assert path.read_text() == "mine"
        await user.press("enter", "enter", "y", then="Text generation report")
        await user.press("escape", then="to write another")
        await user.press("space", then="Text generation report")
    assert path.read_text().startswith("# Text generation report")


async def test_a_file_whose_name_begins_with_held_out_is_tested_on(write):
    write("The owl sold the mill to a duck.", "held-out.txt")
    async with playing() as user:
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
        await user.press("5", "m", "up", "up", "up", "enter", then="bigram on the held-out part")


async def test_it_takes_the_model_that_was_chosen_in_the_playground(adopt):
    adopt("bigram")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("m", "up", "enter", then="Generate · bigram")
        await user.press("5", then="bigram on the held-out part")


async def test_the_lab_takes_a_model_that_is_still_loading(adopt, monkeypatch):
    adopt("list-kn")
    released, use = threading.Event(), Session.use
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        monkeypatch.setattr(Session, "use", lambda session, name: (released.wait(), use(session, name)))
        try:
            await user.press("m", *"list", "enter", "5", then="list-kn on the held-out part")
        finally:
            released.set()


async def test_memory_opens_on_four_kinds_of_model_and_says_what_it_left_out(adopt):
    adopt("bigram", "rnn", "lstm", "transformer")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 5)
        await user.press("7", then="Left out for room: bigram.")
        assert "4 models on the held-out part of starter" in user.text
        await user.press(*["up"] * 8, "down", then="┊ at 2: ")
        await user.press("space", then="most in rnn, and least in lstm")
        assert "sees only" not in user.text
