"""Several models writing side by side, and two models back to back."""

import math
import re
import threading
from dataclasses import replace

import numpy as np
import pytest

from engine.models.ngram.model import Ngram
from engine.playground.comparison import PairedCandidate, Pairing, ScoredToken, Side
from engine.playground.side_by_side import Writer
from tests.support.pilot import playing
from tui.generate.column_chart import Upright, distinct_colours, draw_uprights
from tui.generate.pairing import draw_pairing


def ids_of(view):
    return [column.draft.ids if column.draft else () for column in view.columns]


async def opened(user):
    await user.press("W", then="perplexity")
    return user.app.screen


async def paused(user, view):
    await user.press("n")
    await user.until(lambda: all(column.is_free for column in view.columns))


async def test_a_lone_model_gets_company_and_the_first_page_is_left_standing():
    async with playing() as user:
        view = await opened(user)
        await user.until("t trains another")
        await user.press(*"++++", then="The page is full")
        assert re.search(r"1-gram, not saved +2-gram, not saved +▸ starter-kn +6-gram", user.text)
        assert user.text.count("The cat sat on the") >= 4
        assert "perplexity 42.9" in user.text
        full = len(ids_of(view)[0])
        await user.press("space", then=lambda: len(ids_of(view)[0]) > 2 * full)
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: [column.entrant.name for column in view.columns][1:] == ["starter-kn"])
        columns = view.columns
        await user.press("W", then="3 Generate")
        await user.until(lambda: not any(column._job._thread.is_alive() for column in columns))


async def test_equal_models_write_the_same_and_a_step_is_one_token(adopt):
    adopt("kn")
    async with playing(size=(80, 24)) as user:
        view = await opened(user)
        await user.until(lambda: min(map(len, ids_of(view))) > 5)
        await paused(user, view)
        before = ids_of(view)
        assert all(ours == theirs for ours, theirs in zip(*before, strict=False))
        await paused(user, view)
        assert [ids[:-1] for ids in ids_of(view)] == before
        await user.press(*["down"] * 8, then=lambda: user.text.count("100% █") == 2)
        await user.press("e")
        await user.enter("The zyzzyva [/b]", then=lambda: user.text.count("The zyzzyva [/b]") == 2)
        await user.press("e", "ctrl+u", "enter", then="no prompt")
        assert "Bold is the prompt" not in user.text


async def test_any_models_may_be_chosen_and_one_is_taken_to_the_pane(adopt):
    adopt("lstm", "list-kn")
    async with playing(size=(80, 24)) as user:
        view = await opened(user)
        await user.press("m", *"list", "space", "enter", then="1 more")
        await user.press(
            "left", "left", then=lambda: "do not compare" in user.text or "is better" in user.text
        )
        names = [column.entrant.name for column in view.columns]
        await user.press(*["right"] * names.index("list-kn"), then="▸ list-kn")
        await user.until("do not compare")
        assert "━" not in user.text
        column = view.columns[names.index("list-kn")]
        await user.until(lambda: column.draft and column.draft.ids)
        await user.press("space")
        await user.until(lambda: column.is_free)
        await user.press("enter", then="Generate · list-kn")
        context = await user.ask(lambda session: session.explorer.context())
        assert tuple(context[-len(column.draft.ids) :]) == column.draft.ids


async def test_a_model_that_hangs_or_has_gone_holds_up_no_other(adopt, monkeypatch, workspace):
    adopt("kn", "bigram")
    released, step = threading.Event(), Writer.step

    def hanging(writer, sampler):
        if writer._entrant.name == "bigram":
            released.wait()
        step(writer, sampler)

    monkeypatch.setattr(Writer, "step", hanging)
    try:
        async with playing() as user:
            view = await opened(user)
            await user.until(lambda: min(map(len, ids_of(view)[1:])) > 5)
            assert ids_of(view)[0] == ()
            released.set()
            await user.until(lambda: len(ids_of(view)[0]) > 5)

            await user.pilot.resize_terminal(80, 24)
            await user.until(lambda: len(view.columns) == 2)
            [gone] = {"kn", "bigram"} - {column.entrant.name for column in view.columns}
            workspace.delete(gone)
            await user.pilot.resize_terminal(120, 40)
            await user.until("✗ There is no model")
            adopt(gone)
            await user.press("r", then=lambda: all(ids_of(view)) and "✗" not in user.text)
    finally:
        released.set()


async def test_a_model_that_gives_nan_says_so_in_its_column(adopt, monkeypatch):
    adopt("bigram")
    log_probs = Ngram.log_probs
    monkeypatch.setattr(
        Ngram,
        "log_probs",
        lambda model, states: log_probs(model, states) * (np.nan if model.order == 2 else 1),
    )
    async with playing() as user:
        view = await opened(user)
        await user.until("✗ This model's probabilities are not numbers")
        await user.until(lambda: len(ids_of(view)[1]) > 3)
        assert [bool(column.problem) for column in view.columns] == [True, False]


def test_models_keep_their_colours_unless_two_share_one():
    assert distinct_colours([4, 8, 1]) == ["bright_blue", "cyan", "yellow"]
    assert distinct_colours([None, 0, 0, 3]) == ["yellow", "magenta", "cyan", "green"]


def test_upright_bars_have_their_lengths_to_an_eighth():
    bars = [
        Upright(0, 2, 1.5, ""),
        Upright(3, 1, 0.001, ""),
        Upright(5, 1, -1.5, ""),
        Upright(7, 1, math.inf, ""),
    ]
    bars.append(Upright(9, 1, math.nan, ""))
    assert [each.plain for each in draw_uprights(bars, 2)] == ["▄▄     █", "██ ▁   █"]
    assert [each.plain for each in draw_uprights(bars, 2, below=True)] == ["     █", "     ▀"]


PAIRING = Pairing(
    (Side("ours", 1.0, 2.0, None), Side("theirs", 3.0, 4.0, None)),
    (PairedCandidate("cat", 0.4, 0.2), PairedCandidate("dog", 0.1, None)),
    same_tokens=True,
    recent=(ScoredToken(0, "The", 8.0, 4.0), ScoredToken(1, "zyx", None, None)),
)


def test_two_models_bars_are_back_to_back_and_to_scale():
    text = "\n".join(each.plain for each in draw_pairing(PAIRING, "cat", {}, 110, 25))
    assert re.search(r"40.0% █{40} +▸ cat ◂ +█{20} 20.0%\n +10.0% █{10} +dog +–", text)
    ours, theirs = re.findall(r"bits a token (█+)", text)
    assert len(ours) == len(theirs) // 2
    chart = re.findall(r"│(.*)", text)
    assert chart == ["██"] * 4 + ["██▄▄"] + ["████"] * 4
    assert "8 bits│" in text


def test_surprisals_that_do_not_compare_have_no_bars():
    apart = replace(PAIRING, same_tokens=False, recent=())
    assert "█" not in draw_pairing(apart, "", {}, 110, 25)[-1].plain
    by_character = replace(apart, sides=tuple(replace(side, per_character=1.5) for side in apart.sides))
    assert "1.5 bits a character █" in draw_pairing(by_character, "", {}, 110, 25)[-1].plain


@pytest.mark.parametrize(("width", "height"), [(62, 3), (76, 6), (76, 12), (72, 22), (196, 35)])
def test_two_models_fill_their_room_whatever_the_tokens(width, height):
    tokens = ["孫悟空", "\n", " ", "x" * 60, "[/b]"] * 10
    values = [0.5, math.inf, math.nan, None, 0.0] * 10
    pairing = Pairing(
        (Side("名" * 40, math.inf, math.inf), Side("theirs")),
        tuple(
            PairedCandidate(token, p, 1e-30) for token, p in zip(tokens, [0.5, math.nan, None], strict=False)
        ),
        same_tokens=True,
        recent=tuple(ScoredToken(at, *each, 3.0) for at, each in enumerate(zip(tokens, values, strict=True))),
    )
    lines = draw_pairing(pairing, "孫悟空", {}, width, height)
    assert len(lines) == height
    assert max(each.cell_len for each in lines) <= width
    assert any("▸ 孫悟空 ◂" in each.plain for each in lines)
