"""The pictures of why a token has its probability."""

import math
import re
from dataclasses import replace

import pytest

from engine.models.explanation import ExplanationRow
from engine.playground.session import Session
from tests.support.pilot import playing
from tui.generate.why_drawing import draw_why

PROMPT = "Then the cat sat on the wall and watched the road, and the old miller went home to his wife and"


@pytest.fixture
def why_of(workspace, adopt):
    def why_of(name, prompt=PROMPT):
        adopt(name)
        session = Session(workspace)
        session.use(name)
        session.set_prompt(prompt)
        return session.why()

    return why_of


def with_rows(why, *rows, **changes):
    rows = tuple(ExplanationRow(*row) for row in rows)
    return replace(why, explanations=(replace(why.explanations[0], rows=rows, **changes),))


def plain(why, width=116, height=36):
    return "\n".join(each.plain for each in draw_why(why, width, height))


def test_each_part_begins_where_the_last_ended_and_they_add_up(why_of):
    why = with_rows(why_of("kn"), ("high", "3 of 4", 1, 0.3), ("low", "1 of 9", 0.5, 0.1), total=0.4)
    text = plain(why, width=113)
    assert "Its largest part is 30.0%: high" in text
    assert re.search(r"\nhigh +\+30.000% █{60} *\n  3 of 4 × 1.000", text)
    assert re.search(r"\nlow +\+10.000% ·{60}█{20}\n", text)
    assert re.search(r"\ntogether +40.000% █{80}\n", text)


def test_a_short_window_has_the_whole_sum_first_and_the_working_after(why_of):
    lines = plain(why_of("kn"), 76, 10).splitlines()
    assert any(each.startswith("together") for each in lines[:9])
    assert any("smoothed to" in each for each in lines[9:])


def test_earlier_tokens_stand_in_reading_order_under_bars_to_scale(why_of):
    why = with_rows(why_of("lstm"), ("near", "", 0.01, 4.0), ("mid", "", 0.9, -2.0), ("far", "", 0.2, 0.01))
    lines = draw_why(why, 116, 36)
    assert " near  helps most: without it, that would be 1.0%." in lines[0].plain
    [at] = [number for number, each in enumerate(lines) if re.match(" *far +mid +near +→", each.plain)]
    assert lines[at + 1].plain.split() == ["0", "−2.0", "+4.0"]

    def bar_at(word, rows):
        column = lines[at].plain.index(word)
        return sum(each.plain[column : column + 1] == "█" for each in rows)

    assert bar_at("near", lines[:at]) // 2 == bar_at("mid", lines[at:36]) > 2
    assert bar_at("far", lines[:36]) == bar_at("mid", lines[:at]) == 0


def test_earlier_tokens_that_do_not_fit_are_left_to_the_table(why_of):
    why = with_rows(why_of("lstm"), *[(f"token-{back:02}", "", 0.1, 1.0) for back in range(1, 10)])
    first_page, rest = plain(why, 76, 20).split("in numbers")
    assert "2 earlier ones are in the table" in first_page
    assert "token-08" not in first_page
    assert "token-09" in rest
    idle = with_rows(why, ("near", "", 0.1, 1.0), *[("far", "", 0.1, 0.0)] * 10)
    assert "3 earlier ones" in plain(idle)


@pytest.mark.parametrize("name", ["kn", "lstm"])
@pytest.mark.parametrize(("width", "height"), [(76, 20), (116, 36)])
def test_the_first_page_ends_with_the_pictures_whole_caption(why_of, name, width, height):
    why = why_of(name)
    last_row = plain(why, width, height).splitlines()[height - 2]
    assert last_row.strip()
    assert why.explanations[0].about.endswith(last_row.strip())


@pytest.mark.parametrize(
    ("name", "prompt", "promised"),
    [
        (
            "kn",
            PROMPT,
            [
                "What each order adds",
                "*, smoothed to",
                "worked out",
                "In the training text",
                "last copied span",
            ],
        ),
        ("lstm", PROMPT, ["hinders", "20 back"]),
        ("lstm", "", ["gives no account"]),
        ("transformer", PROMPT, ["hinders", "Layer by layer", "Where it attends"]),
        ("mix", PROMPT, ["Each part's share", "kn: What each order adds", "lstm: What each earlier"]),
        ("list-lstm", "ca\nt s", ["hinders"]),
    ],
)
def test_all_that_a_model_explains_is_there_at_every_size(why_of, name, prompt, promised):
    why = why_of(name, prompt)
    for width, height in [(76, 1), (76, 13), (76, 20), (116, 36), (196, 51)]:
        lines = draw_why(why, width, height)
        assert max(each.cell_len for each in lines) <= width
        assert [words for words in promised if words not in plain(why, width, height)] == []


@pytest.mark.parametrize("name", ["kn", "lstm"])
@pytest.mark.parametrize("amount", [0.0, math.nan, math.inf, -math.inf, -300.0])
def test_wide_tokens_and_odd_numbers_stay_within_the_width(why_of, name, amount):
    why = why_of(name)
    if why.explanations[0].total is not None:
        amount = min(abs(amount), 1)  # it is a probability
    why = with_rows(why, *[("孫悟空" * 9, "", 0.1, amount), ("，", "", 0.1, 0.5)] * 10)
    assert max(each.cell_len for each in draw_why(why, 76, 20)) <= 76


async def test_the_picture_follows_the_arrows_and_the_window():
    async with playing() as user:
        await user.press("w", then=" wall  gets")
        second = user.view.candidate_list.candidates[1]
        await user.press("right", then=f" {second.token}  gets {second.p:.1%}")
        assert "rank 2" in user.text
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: re.search(rf"together +{second.p:.3%} █", user.text))
        await user.press("pagedown", then="Kneser-Ney, worked out")
