"""The drawing of a tree, and the explorer's branches in it."""

import random
import re

import pytest
from rich.cells import cell_len
from rich.text import Text

from engine.playground.branches import Explored, Fork
from engine.playground.tree import Branch
from tests.support.pilot import playing
from tui.generate.branch_outline import Outline, folded
from tui.generate.branches import HEAVY, LIGHT, Stroke, Twig, draw_tree, rows_of
from tui.generate.tree import Branches

THIN, THICK = Stroke(0, LIGHT, "─", ""), Stroke(1, HEAVY, "━", "")


def random_depths(count, seed):
    rng, depths = random.Random(seed), [0]
    while len(depths) < count:
        depths.append(max(depths[-1] + rng.choice([1, 1, 1, 0, -1, -1]), 0))
    return depths


def outline_of(depths, text, present=()):
    return Outline([Branch(str(n), depth, f" b{n}{text}", 9, n in present) for n, depth in enumerate(depths)])


def test_a_short_branch_leaves_its_row_to_others_unless_it_is_kept():
    depths = [0, 1, 1, 2, 2, 0]
    assert rows_of(depths) == [0, 0, 1, 1, 2, 1]
    assert rows_of([0, 0, 1]) == [0, 1, 1]
    assert rows_of(depths, reaches=[0, 1, 1, 2, 2, 2]) == [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_no_nodes_meet_and_no_lines_cross(seed):
    depths = random_depths(300, seed)
    rows, outline = rows_of(depths), outline_of(depths, "")
    for column in outline.columns:
        assert [rows[index] for index in column] == sorted({rows[index] for index in column})
    for parent, children in outline.children.items():
        assert parent is None or not children or rows[children[0]] == rows[parent]


def test_the_heavy_line_runs_through_the_forks_and_survives_scrolling():
    twigs = [
        Twig(0, 0, 0, THICK, Text("師父")),
        Twig(1, 0, 0, THIN, Text("a")),
        Twig(1, 2, 0, THICK, Text("b")),
        Twig(1, 3, 0, THIN, Text("c")),
        Twig(0, 1, 0, THIN, Text("no")),
    ]
    picture = ["┯━ 師父 ━┱─ a", "╰─ no    ┃ ", "         ┡━ b", "         ╰─ c"]
    assert [each.plain for each in draw_tree(twigs, [4, 1], range(4))] == picture
    assert [each.plain for each in draw_tree(twigs, [4, 1], range(1, 2))] == picture[1:2]


def test_a_long_run_is_folded_to_its_first_and_last_words():
    text = "It is a truth universally acknowledged that a single man must be in want of a wife"
    assert folded(text, 90) == text
    assert folded(text, 16) == "It is a … wife"
    assert folded("She went to Netherfield", 14) == "She went to …"
    assert folded(text, 16, keeps_start=False) == "… want of a wife"
    chinese = folded("孫悟空道師父我們走罷八戒道哥哥你那裏去", 32)
    assert (chinese[:2], chinese[-2:], cell_len(chinese) <= 32) == ("孫悟", "裏去", True)


def test_the_arrows_keep_to_a_depth_and_follow_the_present_text():
    outline = outline_of([0, 1, 2, 2, 1, 1, 2, 2], "", present={0, 5, 7})
    assert outline.present == 7
    assert [outline.across(index, 2, 1) for index in (2, 3, 4, 7)] == [3, 4, 6, 7]
    assert [outline.along(index, 1) for index in (0, 5, 1, 7)] == [5, 7, 2, 7]
    assert [outline.along(index, -1) for index in (7, 0)] == [5, 0]


@pytest.mark.parametrize("size", [(76, 3), (76, 14), (76, 20), (116, 36), (196, 51)])
@pytest.mark.parametrize("text", [" word" * 20_000, "悟空\n" * 40, ""], ids=["long", "chinese", "short"])
def test_the_chosen_branch_is_always_in_view(size, text):
    outline = outline_of(random_depths(300, 0), text)
    view = Branches(measure=lambda key: None)
    forks = {key: Fork((1.0, *[1e-9] * 99), ()) for key in ["", *map(str, range(0, 300, 2))]}
    view.show(Explored(tuple(outline.branches), forks))
    for view.chosen in range(23, 300, 23):
        lines = view.draw(*size)
        assert max(each.cell_len for each in lines) <= size[0]
        [lit] = [
            each.plain[s.start : s.end] for each in lines for s in each.spans if "reverse" in str(s.style)
        ]
        assert lit.startswith(f"b{view.chosen}")
        assert len(lines) <= max(size[1], 6)


@pytest.mark.parametrize("size", [(76, 14), (76, 20), (116, 36), (196, 51)])
@pytest.mark.parametrize("depths", [[0], [0, 1, 1], [0, 1, 1, 2, 2]])
def test_untried_tokens_fill_the_room_that_few_branches_leave(size, depths):
    present = set(range(0, len(depths), 2))
    untried = tuple((token, " 悟空") for token in range(24))
    fans = {str(index): Fork((0.03,) * (24 if index == max(present) else 26), untried) for index in present}
    view = Branches(measure=lambda key: None)
    branches = outline_of(depths, " word" * 99, present).branches
    view.show(Explored(tuple(branches), fans))
    lines = view.draw(*size)
    assert max(each.cell_len for each in lines) <= size[0]
    assert max(y for y, each in enumerate(lines) if "悟空" in each.plain) >= size[1] / 2


def test_a_fork_has_few_untried_tokens_and_all_the_bars_have_one_scale():
    untried = tuple((token, " new") for token in range(24))
    fans = {"0": Fork((0.1, 0.2, *[0.01] * 24), untried), "2": Fork((0.8, 0.1, *[0.001] * 24), untried)}
    view = Branches(measure=lambda key: None)
    view.show(Explored(tuple(outline_of([0, 1, 1, 2, 2], " word", {0, 2, 4}).branches), fans))
    text = "\n".join(each.plain for each in view.draw(196, 51))
    assert text.count(" new") == 6
    longest, quarter = (len(re.search(rf"{share}% (█+)", text)[1]) for share in ("80.0", "20.0"))
    assert quarter == longest // 4


async def test_a_fork_off_the_present_text_is_measured_and_an_untried_token_is_taken():
    async with playing(size=(80, 24)) as user:
        await user.press("right", "left", "down", "right", then="branch 2 of 2")
        await user.ask(lambda session: session.set_prompt("A dog"))
        await user.press("g", then=lambda: re.search(r"5\.9% █+\S? wall", user.text))
        await user.press("right", "enter")
        assert re.fullmatch(r"A dog ?\S+", await user.written())


async def test_the_keys_go_to_another_branch_and_delete_them_all():
    async with playing() as user:
        await user.press("right", "left", "down", "right", then="branch 2 of 2")
        await user.press("g", then="You have explored 2 texts.")
        assert re.search("━━ The cat sat on the ━┱─  5.9% █+[▉-▏]? wall", user.text)
        await user.press("left", then="The chosen branch · 5 tokens")
        await user.press("right", "up", "enter")
        assert await user.written() == "The cat sat on the wall"
        await user.press("g", "d", "y", then="You have explored 1 text.")
        assert "━┱" not in user.text


async def test_with_no_text_there_is_nothing_to_choose():
    async with playing() as user:
        await user.ask(lambda session: (session.set_prompt(""), session.clear()))
        await user.press("g", "down", "left", "right", then="There is no text yet.")
        await user.press("enter")
        assert await user.written() == ""
