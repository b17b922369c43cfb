import re

from tests.support.pilot import playing
from tests.support.texts import TINY


async def test_the_preset_trains_the_textbook_bigram_which_can_be_deleted(workspace):
    async with playing() as user:
        await user.press("t", "up", "right", then="alpha")
        await user.press("enter", then="starter-add2 finished")
        assert workspace.listing("starter-add2").run.sizes == {"order": 2, "smoothing": "add"}
        await user.press("enter", then="Generate · starter-add2")
        await user.press("2", "d", "escape", "d", "y", then="Deleted starter-add2")
        await user.press("3", "n")
        assert workspace.home.names() == ["starter-kn"]
        assert user.view.length == 6


async def test_a_bad_value_keeps_the_form_open():
    async with playing() as user:
        await user.press("t", "right", "right", "down", "9", "9", "enter", then="order cannot be 99")
        assert "Train on starter" in user.text


async def test_an_lstm_is_watched_used_paused_and_resumed(workspace):
    async with playing() as user:
        await user.press("t", "down", "down", *"999", "down", "down", *"16")
        await user.press("enter", then="tokens/s")
        await user.press("enter", then="Generate · starter-lstm")
        await user.press("n", "p", then="starter-lstm is paused")
        await user.press("p", then="Resumed")
        assert workspace.listing("starter-lstm").status == "training"
    assert workspace.listing("starter-lstm").status == "training"  # leaving only detaches


async def test_saved_models_are_listed_with_curves_and_can_be_mixed(adopt):
    adopt("kn", "lstm")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 3)
        await user.press("2", "down", "down", "up", then="n-gram 42.9")
        assert all(words in user.text for words in ("validation", "↑ perplexity", "training"))
        await user.press("z", then="width 32")
        await user.press("M", then="cache of recent tokens")
        await user.press("enter", then="kn-mix finished")


async def test_training_again_reads_a_file_that_has_changed(workspace, write):
    async with playing(write(TINY)) as user:
        await user.until("Generate · text-kn")
        write("green newt swims\n")
        await user.press("t", then="Train on")
        await user.press("right", "right", "enter", then="text-kn-2 finished")
    assert "newt" in workspace.load("text-kn-2").codec.tokens


async def test_t_and_enter_train_a_network_which_is_then_used(workspace, tiny):
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.press("t", "enter", then=lambda: "It is now in use" in user.prose)
        await user.until("Generate · tiny-lstm")


async def test_a_perplexity_of_another_text_is_not_listed_beside_the_chosen_models(adopt):
    adopt("list-kn", "bigram")
    async with playing() as user:
        await user.until(lambda: re.search(r"list-kn +other text", user.text))
        assert re.search(r"bigram +212.2", user.text)
        await user.press("m", then="212.2 on starter")


async def test_long_names_keep_their_ends_and_another_vocabulary_is_called_that(workspace):
    for ending, options in {"lower": {"lowercase": True}, "one": {"order": 1}, "two": {"order": 2}}.items():
        workspace.train("starter", name=f"a_very_long_name_of_a_text-{ending}", **options)
    async with playing() as user:
        await user.until(lambda: re.search(r"text-one +\d", user.text))
        assert re.search(r"…\w*text-two +\d", user.text)
        assert re.search(r"text-lower +other vocab", user.text)


async def test_the_panes_follow_the_model_in_use(adopt):
    adopt("list-kn", "bigram")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 3)
        await user.press("2", "down", "3", "m", *"list", "enter", then="nextword · words.txt")
        await user.until("▸ list-kn")
        await user.press("t", then="Train on words.txt")
        await user.press("escape", "m", *"bigram", "enter", then="nextword · starter")
        await user.until("▸ bigram")


async def test_a_text_that_was_opened_stays_the_one_to_train_on(adopt, tiny):
    adopt("gru")
    async with playing(tiny) as user:
        await user.until("Generate · tiny-kn")
        await user.press("m", *"gru", "enter", then="▸ gru")
        await user.settle()
        await user.press("t", then="Train on tiny.txt")


async def test_a_model_without_its_text_leaves_no_other_on_show(gpt):
    async with playing() as user:
        await user.ask(lambda session: session.use("gpt"))
        await user.until("came without its text")
        await user.until(lambda: "nextword · starter" not in user.text)


async def test_a_run_stays_selected_with_its_sample_while_another_model_is_put_in_use(adopt):
    adopt("bigram")
    async with playing(size=(80, 24)) as user:
        await user.press("t", "down", "down", *"999", "down", "down", *"16", "enter", then="┤")
        await user.until("sample: ")
        await user.press("3", "m", *"bigram", "enter", then="Generate · bigram")
        await user.press("2", then="▸ starter-lstm")
