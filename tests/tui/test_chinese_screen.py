"""The app as a reader of Chinese meets it, at 80×24 and with an input method on."""

import re

import pytest
from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import current_language
from tests.support.pilot import playing
from tui.actions import ACTIONS, CODE, LAB, PLACES, PLAYGROUND_AND_LAB
from tui.widgets.canvas import Canvas

SMALL = 80, 24
NARROWEST = 15  # a canvas that is narrower has not been laid out yet


async def test_it_opens_on_the_chinese_starter(chinese):
    async with playing(size=SMALL) as user:
        await user.until("小猫坐在▌")
        assert (user.view.model, user.view.candidate_list.candidates[0].token) == ("starter-zh-kn", "墙")
        assert not {"play", "open", "train", "lesson", "help"} & set(re.findall("[a-z]+", user.text))


async def test_the_palette_changes_the_language_and_the_lesson_keeps_its_place(home):
    async with playing(size=SMALL) as user:
        await user.press("L", "#", then="✓ The text has")
        await user.press("escape", ":", *"中文", "enter", then="小猫坐在▌")
        await user.until("第 1/15 节")
        assert "The text has" not in user.text
        assert (current_language(), (home / "language").read_text()) == ("zh", "zh\n")
        await user.press("～", then="Generate · starter-kn")
        await user.press("~", then="生成 · starter-zh-kn")


async def test_a_model_of_the_users_own_stays_when_the_language_changes(adopt):
    adopt("kn")
    async with playing(size=SMALL) as user:
        await user.ask(lambda session: session.use("kn"))
        await user.press("~", then="生成 · kn")


@pytest.mark.parametrize("query", ["困惑度", "perplexity", "ｐｅｒｐｌｅｘｉｔｙ"])
async def test_the_palette_finds_a_term_in_either_language(chinese, query):
    async with playing(size=SMALL) as user:
        await user.press("：", *query, "enter", then="困惑度：（perplexity）")


@pytest.mark.parametrize("query", ["诗", "poem"])
async def test_the_palette_finds_acrostics_which_are_set_line_under_line(chinese, query):
    async with playing(size=SMALL) as user:
        await user.press("e", *"从前", "enter")
        await user.press(":", *query, "enter", then="藏头的字")
        await user.press(*"春夏秋冬", "down", "５", "enter", then="藏头 春夏秋冬")
        await user.until(
            lambda: re.search(r" 春\w{4}，.*\n.*夏\w{4}。.*\n.*秋\w{4}，.*\n.*冬\w{4}。", user.text)
        )


async def test_the_palette_finds_a_phrase_by_its_words_or_says_that_it_cannot(chinese):
    async with playing(size=SMALL) as user:
        await user.press(
            ":", *"删除模型", then=lambda: re.search("删除模型.*(\n[ ─▔▁]*)+\n +2 d ", user.text)
        )
        await user.press("escape", ":", *"鼹鼠", then="没有匹配")


async def test_the_code_has_a_summary_in_chinese(chinese):
    async with playing(size=SMALL) as user:
        await user.press("#", "C", then="def count_ngrams")
        assert "统计" in user.text.splitlines()[1]


async def test_full_width_keys_act_as_their_twins_except_in_a_text_field(chinese):
    async with playing(size=SMALL) as user:
        await user.press("？", then="帮助 · 生成")
        await user.press("escape", "２", then="2 训练 ─")
        await user.press("３", "ｅ", *"谁？Ａ", "enter")
        assert user.view.prompt == "谁？Ａ"
        assert "输入法" not in user.text
        await user.press("他", then="请按 shift")


async def test_a_number_may_be_typed_with_the_input_methods_full_stop(chinese):
    async with playing(size=SMALL) as user:
        await user.press("t", "down", *"０。５")
        assert user.app.screen._specs["seconds"].parse(user.app.screen.fields["seconds"].value) == 0.5


async def too_wide_after(user, actions):
    """The lines that a canvas has had to cut."""
    found = set()
    for action in actions:
        user.app.keyboard.perform(action, wait=True)
        await user.handled()
        await user.until(lambda: not getattr(user.app.screen, "is_busy", False))
        await user.settle()
        for canvas in user.app.screen.query(Canvas):
            width, height = canvas.size
            lines = canvas.draw(width, height)[:height] if width >= NARROWEST and height else []
            plain = (each.plain.rstrip() for each in lines if isinstance(each, Text))
            found |= {(action.id, each) for each in plain if cell_len(each) > width}
    return found


@pytest.mark.parametrize("kind", ["ngram", "lstm", "transformer"])
async def test_no_line_of_any_view_overflows(chinese, workspace, kind):
    workspace.train(
        "starter-zh", name="m", model=kind, **{} if kind == "ngram" else {"width": 16, "steps": 4}
    )
    places = [place for place in PLACES if place not in (CODE, LAB, PLAYGROUND_AND_LAB)]
    actions = [each for place in places for each in place.listed if each.id not in ("language", "next_step")]
    async with playing(size=SMALL) as user:
        await user.ask(lambda session: session.use("m"))
        assert await too_wide_after(user, actions) == set()


async def test_every_step_of_the_lesson_fits_its_panel_and_the_lab_its_screen(chinese):
    async with playing(size=SMALL) as user:
        await user.press("L")
        while card := user.app.playground.lesson.card:
            shown = "".join(user.text.split())
            assert re.sub(r"[\s\[\]]", "", card.words + card.ask) in shown
            await user.press("N")
        lab = [ACTIONS[name] for name in ("compare", "decoding", "sparsity", "memory")]
        assert await too_wide_after(user, lab) == set()
