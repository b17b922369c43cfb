"""The gradient view: its picture at every size, and its keys."""

import itertools
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len

from engine.playground.gradient_sentences import Sentence
from engine.playground.gradients import Fading, Gradients, Network, Window
from tests.support.pilot import playing
from tui.gradient.picture import draw_picture
from tui.gradient.row import Column, columns_of, draw_axis, draw_bars, draw_ruler, draw_words
from tui.gradient.view import colours_for
from tui.heat import Heat
from tui.style import FAINT, colour_of
from tui.themes import DARK

WORDS = tuple(f"w{number}" for number in range(41))
CHINESE = tuple("三藏道自你去了這半日我已吃過了三次茶湯兩餐齋供了他俱不曾敢慢我但只是你還盡心竭力去")
AWKWARD = ("\n", " ", "[/x]", "\x1b[2J", "x" * 300) * 20
#: Of the picture: at 80×24 with the lesson and without, at 120×40, at 200×55, and at hardly any height.
SIZES = [(76, 14), (76, 20), (116, 36), (196, 51), (76, 3)]


def gradients_of(tokens, target=None):
    """Elman's halves at each step, and the LSTM's keeps nine tenths."""
    target = target or len(tokens) - 1

    def recurrent(kind, label, factor):
        shares = tuple(factor**step for step in range(target))
        return Fading(Network(kind, kind), label, shares, (factor,) * (target - 1), (0.85,) * (target - 1))

    def windowed(kind, label, window):
        shares = tuple(0.5 * (step < window.reach) for step in range(target))
        return Fading(Network(kind, kind), label, shares, window=window)

    fadings = (
        recurrent("rnn", "Elman", 0.5),
        Fading(Network("gru", "gru"), "GRU", problem="It has diverged."),
        recurrent("lstm", "LSTM", 0.9),
        windowed("transformer", "Transformer", Window(8, 15)),
        windowed("feedforward", "feed-forward", Window(3, 3)),
    )
    return Gradients(Sentence(tokens, tuple(range(1, len(tokens) + 1)), ""), target, fadings)


def drawn(tokens=WORDS, target=None, chosen=2, heat=DARK.heat, size=(116, 36)):
    return draw_picture(gradients_of(tokens, target), ["green"] * 5, chosen, heat, *size)


def text_of(lines):
    return "\n".join(each.plain for each in lines)


ELMAN, _, LSTM, TRANSFORMER, FEEDFORWARD = gradients_of(WORDS).fadings


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("tokens", [WORDS, CHINESE, AWKWARD], ids=["words", "chinese", "awkward"])
def test_the_picture_fits(size, tokens):
    for target, chosen, heat in itertools.product((2, 20, None), range(5), (DARK.heat, Heat())):
        lines = drawn(tokens, target, chosen, heat, size)
        assert len(lines) <= size[1]
        assert max(each.cell_len for each in lines) <= size[0]
        assert "\x1b" not in text_of(lines)
        assert size[1] < 14 or "▸" in text_of(lines)


def test_the_furthest_tokens_give_up_their_spelling_so_that_a_row_reaches_back():
    columns = columns_of(WORDS[:40], 70)
    assert [each.back for each in columns] == list(range(27, 0, -1))
    assert "".join(each.text for each in columns) == "·" * 13 + " " + " ".join(WORDS[26:40]) + " "


def test_bars_and_the_ruler_stand_over_and_under_their_chinese_tokens():
    columns = columns_of(CHINESE[:10], 76)
    words = draw_words(columns, LSTM, DARK.heat).plain
    assert draw_ruler(columns).plain.index("5") == cell_len(words[: words.index(CHINESE[5])])
    assert draw_bars(columns, LSTM, "", 2)[-1].plain == "██ " * 10


def test_a_tokens_bar_and_colour_are_its_gradient_on_a_log_scale():
    columns = [Column(back, "a ") for back in (15, 14, 13, 12, 11, 6, 1)]  # …, 1/1,024, 1/32 and 1
    assert text_of(draw_bars(columns, ELMAN, "", 2)) == "            █ \nvanished  █ █ "
    styles = [span.style for span in draw_words(columns, ELMAN, DARK.heat).spans]
    assert styles[-3:] == [FAINT, DARK.heat.style(0.5), DARK.heat.style(1)]


def test_the_axis_names_the_line_in_which_a_bar_of_each_power_of_ten_ends():
    assert [each.plain for each in draw_axis(6)] == ["▔100%", "", "▔10%", "", "▔1%", ""]
    assert [each.plain for each in draw_axis(5)] == ["▔100%", "▁10%", "", "─1%", ""]
    assert [each.plain for each in draw_axis(1)] == ["▔100%"]


def test_a_window_ends_in_an_edge():
    columns = columns_of(WORDS[30:40], 76)
    assert draw_bars(columns, FEEDFORWARD, "", 1)[0].plain == "cut off".ljust(27) + "┃" + "▇▇▇ " * 3
    assert draw_words(columns, FEEDFORWARD, Heat()).plain == " " * 28 + "w37 w38 w39 "
    assert draw_bars(columns, TRANSFORMER, "", 1)[0].plain == "▇▇▇ ▇▇▇┃" + "▇▇▇ " * 8


def test_what_lies_past_a_transformers_window_is_not_said_to_have_vanished():
    relayed = replace(TRANSFORMER, shares=(1.0,) * 8, window=Window(8, 40))
    assert draw_bars(columns_of(WORDS[20:40], 90), relayed, "", 1)[0].plain.startswith("past the window ")


def test_the_headline_the_rows_and_the_products_give_the_same_numbers():
    text = text_of(drawn(target=11))
    assert " tokens back, LSTM keeps 35% of its gradient, and Elman 0.098%." in text
    assert re.search("Elman +keeps 0.098% +×0.50 a step +slope of tanh 0.85", text)
    assert re.search("LSTM +keeps 35% +×0.90 a step +forget gate f 0.85", text)
    assert re.search("Elman +0.50 × 0.50 .* = 0.098%\nslope of tanh +0.85 ", text)
    assert re.search("LSTM +0.90 × 0.90 .* = 35%\nforget gate f +0.85 ", text)


def test_a_network_with_a_problem_is_not_said_to_have_faded():
    assert text_of(drawn(chosen=1, size=(76, 20))).count("vanished") == 1  # which is Elman's


def test_a_window_of_a_few_cells_is_still_drawn():
    assert all("LSTM" in text_of(drawn(size=(width, 20))) for width in range(1, 12))


def test_rows_give_way_on_a_short_screen_and_say_so():
    short = text_of(drawn(chosen=4, size=(76, 14)))
    assert "2 more rows" in short
    assert "▸ feed-forward" in short
    assert "more row" not in text_of(drawn(size=(76, 20)))


def test_no_two_rows_have_one_colour():
    networks = [Network("untrained", "rnn", is_trained=False), Network("a", "gru"), Network("b", "lstm")]
    colours = colours_for(networks, {"a": 2, "b": 9})
    assert len(set(colours)) == 3
    assert colours[1] == colour_of(2)


async def test_the_keys_move_the_target_and_change_the_network_and_the_sentence(adopt):
    adopt("kn", "rnn", "lstm", "feedforward")
    async with playing() as user:
        await user.press("B", "left", "left", "up", then="▸ Elman RNN")  # before anything is measured
        view = user.app.screen
        await user.until(lambda: view.shown.target == view.shown.sentence.last_word - 2)
        first = view.shown.sentence
        assert f"→ {first.tokens[view.shown.target]}" in user.text
        assert "chosen model is rnn" in user.text

        await user.press("down", "down", then="feed-forward reaches the last 3 tokens")
        await user.press("r", then=lambda: view.shown.sentence != first)

        await user.press("e", then="Your sentence")
        await user.enter("The cat saw a xyzzy dog", then="→ dog")
        assert "Unknown to the model: “xyzzy”" in user.prose
        await user.press(*["left"] * 9, then="→ saw")
        await user.press("e", then="Your sentence")
        await user.enter("Hi", then="too short")

        await user.press("m", then="Each that you tick")
        await user.press(*"feed", "space", "enter", then=lambda: len(view.shown.fadings) == 2)
        await user.until("▸ LSTM")
        await user.press("B", then=lambda: "Vanishing gradient" not in user.text)


async def test_a_new_home_shows_untrained_networks_and_says_what_to_train(adopt):
    async with playing(size=(80, 24)) as user:
        await user.press("B", then="▸ untrained LSTM")
        assert "t trains an LSTM" in user.prose
        adopt("lstm")
        await user.press("B", "B", then="▸ LSTM")
        assert "train Elman's too: press t, and set model to rnn" in user.prose
