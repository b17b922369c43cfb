"""In the app: the samples, the sliders, the counts, fine-tuning, and a user's own model."""

import re
from pathlib import Path

import pytest

from tests.support.pilot import playing
from tests.support.plugins import COUNTING, changed, line_of
from tests.support.texts import HOSTILE


def samples_of(user):
    return user.app.screen.samples


async def generated(user, count=10):
    await user.until(lambda: len(samples_of(user).entries) == count and "Copied:" in user.text)
    return samples_of(user).entries


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_samples_are_generated_kept_generated_again_saved_and_opened(size):
    async with playing(size=size) as user:
        await user.press("S")
        first = await generated(user)
        assert re.findall(r"(?m)^│ [▸ ] +(\d+) ", user.text) == [str(n) for n in range(1, 11)]
        assert user.text.count("(copied)") == sum(entry.copied for entry in first)
        assert not any(entry.lead for entry in first)
        await user.press("x", then="None is kept yet")
        await user.press("down", "space", "down", "down", "space", "r")
        again = await generated(user, 12)
        assert re.findall(r"(\d+) ✓", user.text) == ["1", "2"]
        assert [entry.text for entry in again[:2]] == [first[1].text, first[3].text]
        assert [entry.text for entry in again[2:]] != [entry.text for entry in first]
        await user.press("x", "enter", then="Saved 2 samples")
        assert Path("samples.txt").read_text() == f"{first[1].whole_text}\n{first[3].whole_text}\n"
        await user.press("x", "enter", then="in samples-2.txt")
        await user.press("x")
        await user.enter("samples.txt", then="already exists")
        await user.press("pageup", "down", "enter", then="3 Generate · ")
        await user.settle()
        assert (await user.written()).strip() == first[3].whole_text
    async with playing(size=size) as user:
        await user.press("S")
        assert await generated(user, 12) == again


async def test_samples_take_a_pattern_a_prompt_and_only_new_ones(adopt, zoo):
    adopt("list-kn")
    words = (zoo.home.path / "words.txt").read_text().split()
    async with playing() as user:
        await user.ask(lambda session: session.use("list-kn"))
        await user.press("S", "/")
        await user.enter("*é", then="does not know “é”")
        await user.press("/")
        await user.enter("_a_")
        entries = await generated(user)
        assert all(re.fullmatch(".a.", entry.text) for entry in entries)
        assert [entry.copied for entry in entries] == [entry.text in words for entry in entries]
        await user.press("X", "plus", "e")
        await user.enter("s")
        entries = await generated(user, 20)
        assert all(re.fullmatch("s.a.", entry.whole_text) for entry in entries)
        assert not {entry.whole_text for entry in entries} & set(words)


async def test_users_text_stays_text_in_the_samples_and_in_the_counts(write):
    async with playing(write("\n".join(HOSTILE), "h.txt")) as user:
        await user.until(lambda: user.view.model == "h-kn")
        await user.press("3", "S", "/")
        await user.enter("[Enter HAMLET]", then=lambda: user.text.count("[Enter HAMLET]") == 11)
        await user.press("escape", "number_sign", "*", then="␛")


async def test_bans_and_limits_on_repeats_are_sliders_and_show_what_they_cut():
    async with playing(size=(80, 24)) as user:
        assert "no-repeat" not in user.text
        await user.press("s", "left", "left", "left", "up", then="The model will not generate it")
        await user.press("enter", then="cut by ban")
        assert re.search(r"wall .* cut by ban", user.text)
        assert "cuts above" not in user.text
        await user.press("right", "up", "right", "up", "escape", then="no-repeat 1 · repetition-penalty 1.05")
        await user.press("b", then="whole path")
        assert "wall" not in user.text
    async with playing(size=(80, 24)) as user:
        await user.until("ban “wall”")
        await user.press("s", "left", "left", "left", "down", then="ban off")


async def test_a_mixtures_weights_change_while_it_generates(workspace, adopt, tiny):
    adopt("kn")
    workspace.train(tiny, name="tiny")
    async with playing() as user:
        await user.press("2", then="model  ")
        await user.press("up", "up", "up", "M", then="[ ] tiny")
        await user.press("down", "space", "down", "space", "down", "space", "enter")
        await user.until(lambda: user.view.model == "kn-mix")
        await user.press("3", "space", then="kn 50% · tiny 50%")
        await user.press("s", "left", *["up"] * 10, then=lambda: re.search(r"tiny +100%", user.text))
        length = user.view.length
        await user.until(lambda: user.view.length > length + 8)
        assert set((await user.written()).split()[-3:]) <= set(tiny.read_text().split())


async def test_the_counts_are_browsed_from_the_cursor_and_why_works_the_formula_out():
    async with playing() as user:
        await user.press("number_sign", then="P(wall | on the)")
        assert re.search(r"▸ wall +6 +7.0%", user.text)
        await user.press("enter", then="| on the wall)")
        await user.press("*", "left", "left", "left", then="Counts · 1-grams ─")
        await user.press("e")
        await user.enter("<s> The", then="| <s> The)")
        await user.press("escape", "w", then="What each order adds")
        await user.press("pagedown", then="Kneser-Ney, worked out")
        shown = f"{user.view.candidate_list.chosen.p:.3%}"
        assert re.search(rf"P = \(\d+ − [\d.]+\) / \d+ \+ .* = {shown}", user.text)


async def test_the_form_fine_tunes_a_network(workspace, adopt, tiny):
    adopt("gru", "list-lstm")
    async with playing(tiny) as user:
        await user.until(lambda: user.view.model == "tiny-kn")
        await user.press(
            "t",
            "down",
            "down",
            "down",
            "down",
            "right",
            then=lambda: "[gru]" in user.text and "width" not in user.text,
        )
        assert "list-lstm" not in user.app.screen.fields["from"].options
        await user.press("up")
        await user.enter("1", then=lambda: user.view.model == "tiny-from-gru")
        assert workspace.load("tiny-from-gru").manifest.origin == "gru"
    async with playing() as user:  # its copy of the text has the other's words, so the file is read again
        await user.press("t", then="Train on tiny.txt")
        assert user.app.playground.corpus.corpus.summary.vocabulary == 8


async def test_a_users_model_trains_streams_forks_and_fails_without_taking_the_app_down(workspace, write):
    source = changed(
        COUNTING, "before = context[-1]", "before = context[-1]; assert context[-3:] != ('<unk>',) * 3"
    )
    workspace.plug_in(write(source, "mine.py"))
    async with playing() as user:
        await user.press("t", "right", "right", then="[Bigram]")
        await user.press("enter", then=lambda: user.view.model == "starter-Bigram")
        await user.press("3", "right", "left", "down", "right", then="branch 2 of 2")
        await user.press("i")
        await user.enter("zorp zorp zorp", then=f"mine.py, line {line_of(source, 'assert')}: AssertionError")
        length = user.view.length
        await user.press("left", "space", then=lambda: user.view.length > length + 4)


async def test_a_slow_model_shows_progress_and_gives_way_to_escape_or_another_model(workspace, write, adopt):
    adopt("kn")
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="slow", model="Bigram")
    write(
        changed(COUNTING, "before = context[-1]", "before = context[-1]; __import__('time').sleep(0.1)"),
        "mine.py",
    )
    async with playing() as user:
        driver = user.app.playground.driver
        driver.do(lambda session: session.use("slow"))
        await user.until("asking Bigram about each token")
        await user.until("esc cancel")
        await user.press("escape", then=lambda: "asking Bigram" not in user.text)
        await user.settle()
        assert await user.ask(lambda session: session.model.name) == user.view.model == "starter-kn"
        driver.do(lambda session: session.use("slow"))
        await user.until("asking Bigram")
        driver.do(lambda session: session.use("kn"))
        await user.until(lambda: user.view.model == "kn")


async def test_a_model_that_fails_at_the_present_prompt_is_not_switched_to(workspace, write):
    fussy = "before = context[-1]; assert context[-3:] != ('fox',) * 3"
    workspace.plug_in(write(changed(COUNTING, "before = context[-1]", fussy), "mine.py"))
    workspace.train("starter", name="fussy", model="Bigram")
    async with playing() as user:
        await user.paste("fox fox fox")
        user.app.playground.driver.do(lambda session: session.use("fussy"))
        await user.until("AssertionError")
        await user.settle()
        assert await user.ask(lambda session: session.model.name) == user.view.model == "starter-kn"
