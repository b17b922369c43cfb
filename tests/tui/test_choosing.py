"""In the app: choosing from a list, each corpus's prompt, and a stream that cannot go on."""

from engine.decoding.settings import Sampler
from engine.playground.session import Session
from tests.support.pilot import playing


async def test_typing_filters_the_list_of_models(adopt):
    adopt("list-kn", "kn", "bigram")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 4)
        await user.press("m", *"qq", "enter", then="No name has")
        await user.press("backspace", "backspace", *"KN", then=lambda: "list-kn" in user.text)
        assert "bigram" not in user.text
        await user.press("enter", then=lambda: user.view.model == "kn")
        await user.press("m", *"gram", "enter", then=lambda: user.view.model == "bigram")
        await user.press("v", *"start", "enter", then=lambda: user.view.pairing)
        assert user.view.pairing.sides[1].name == "starter-kn"


async def test_ticks_outlast_the_filter(workspace, adopt):
    adopt("kn", "bigram")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 3)
        await user.press("2", "M", *"big", then="[x] bigram")
        await user.press("space", then="[ ] bigram")
        await user.press("enter", then=lambda: "mix" in user.view.model)
        assert set(user.view.weights) == {"kn", "starter-kn", "cache"}


async def test_enter_opens_the_only_match_and_the_prompt_stays_with_its_corpus(write):
    write("anna\nbella\nclara\ndora\n", "girls.txt")
    async with playing() as user:
        await user.press("e")
        await user.enter("The owl could not")
        await user.press("e", *"draft", "escape")
        await user.press("o", *"gir", "enter", then=lambda: user.view.model == "girls-kn")
        assert await user.written() == ""
        await user.press("e", "enter")
        assert await user.written() == ""
        await user.press("o", *"start", "enter", then=lambda: user.view.model == "starter-kn")
        assert await user.written() == "The owl could not"


async def test_a_stream_stops_at_a_dead_end_and_says_why(workspace, tiny):
    workspace.train(tiny, name="mle", order=2, smoothing="mle")
    session = Session(workspace)
    session.use("mle")
    session.set_prompt("red fo")
    session.sampler = Sampler(ban=("runs",))
    session.save()
    async with playing(size=(80, 24)) as user:
        await user.until("red fo")
        await user.press("space", then="dead end")
        await user.until("paused")
        assert await user.written() == "red fox"
        await user.press("b", then="nothing found")


async def test_an_app_saves_only_the_preferences_that_were_changed_in_it(workspace):
    async with playing() as user:
        other = Session(workspace)
        other.preferences["tint"] = "entropy"
        other.save()
        await user.press("plus")
    assert Session(workspace).preferences["tint"] == "entropy"
