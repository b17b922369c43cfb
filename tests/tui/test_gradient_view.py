"""The gradient view: its picture at every size, and its keys."""

import itertools
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from engine.playground.gradient_sentences import Sentence
from engine.playground.gradients import Fading, Gradients, Network, Window
from tests.support.pilot import playing
from tui.gradient.picture import draw_picture
from tui.gradient.steps import Chart, draw_tall
from tui.gradient.view import looks_for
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
    return draw_picture(gradients_of(tokens, target), (2, 3, 4, 5, 1), chosen, heat, *size)


def rows_of(lines, label):
    return [each for each in lines if re.match(f"[ ▸] {label} ", each.plain)]


def text_of(lines):
    return "\n".join(each.plain for each in lines)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("tokens", [WORDS, CHINESE, AWKWARD], ids=["words", "chinese", "awkward"])
def test_the_picture_fits(size, tokens):
    for target, chosen, heat in itertools.product((2, 20, None), range(5), (DARK.heat, Heat())):
        lines = drawn(tokens, target, chosen, heat, size)
        assert len(lines) <= size[1]
        assert max(each.cell_len for each in lines) <= size[0]
        assert "\x1b" not in text_of(lines)
        assert size[1] < 14 or "▸" in text_of(lines)


@pytest.mark.parametrize("size", SIZES[:4])
@pytest.mark.parametrize("tokens", [WORDS, CHINESE], ids=["words", "chinese"])
def test_the_rows_stay_aligned_and_reach_far_enough_back(size, tokens):
    lines = drawn(tokens, size=size)
    elman, lstm = ([each.plain[15:].rstrip() for each in rows_of(lines, name)] for name in ("Elman", "LSTM"))
    assert elman == lstm
    shown = " ".join(elman).replace("…", "").replace("→", "").split()
    assert len(shown) > 20
    assert tuple(shown) == tokens[-len(shown) :]


def test_the_ruler_counts_back_from_the_predicted_token():
    lines = [each.plain for each in drawn(CHINESE[:16], size=(196, 51))]
    [ruler], [row] = ([each for each in lines if each.startswith(start)] for start in ("  tokens", "▸ LSTM"))
    for back in (15, 10):
        assert ruler.index(str(back)) == cell_len(row[: row.index(CHINESE[15 - back])])


def test_a_words_colour_is_its_gradient_on_a_log_scale():
    [elman] = rows_of(drawn(size=(196, 51)), "Elman")

    def style_at(back):
        return elman.get_style_at_offset(Console(), elman.plain.index(f"w{40 - back} "))

    styles = [DARK.heat.style(1), DARK.heat.style(0.5), FAINT]  # 1, 1/32 and 1/1,024
    assert [style_at(back) for back in (1, 6, 11)] == [Console().get_style(each) for each in styles]


def test_shading_carries_the_gradient_without_colour():
    lines = drawn(heat=Heat(), size=(196, 51))
    assert re.search(" w19 +w20 .*▒w34.*█w39", rows_of(lines, "Elman")[0].plain)
    assert "▓w20" in rows_of(lines, "LSTM")[0].plain


def test_a_window_ends_in_an_edge():
    lines = drawn(size=(196, 51))
    assert re.search("the gradient is 0 ┃ w37 ", rows_of(lines, "feed-forward")[0].plain)
    assert re.search("the gradient is 0 ┃ w25 .*┊w32 ", rows_of(lines, "Transformer")[0].plain)


def test_the_factors_multiply_out():
    flat = text_of(drawn(target=11, size=(76, 20)))
    assert re.search(r"Elman +0.50 × 0.50 .* = 0.00098 +×0.50 a step", flat)
    assert re.search(r"its forget gate f +0.85 .*×0.85 a step", flat)
    assert "c′ = f ⊙ c + i ⊙ g" in flat
    tall = text_of(drawn(target=11, chosen=0))
    assert re.search("Elman +its slope of tanh +LSTM", tall)
    assert re.search("product 0.00098 +product 0.35", tall)


def test_a_bar_hangs_as_far_as_its_step_loses_and_growth_is_marked():
    lines = [each.plain for each in draw_tall([Chart("a", (1.3, 1.0, 0.8, 0.5), "")], 10, 15)]
    assert ["".join(each[6 + step] for each in lines[2:13]).rstrip() for step in range(4)] == [
        "▁" + "█" * 10,
        "▁" + "█" * 4,
        "▁",
        "▲",
    ]
    assert lines[6].startswith("×0.8 ┤")


def test_rows_give_way_on_a_short_screen_and_say_so():
    short = text_of(drawn(chosen=4, size=(76, 14)))
    assert "3 more rows" in short
    assert "▸ feed-forward" in short
    assert "more row" not in text_of(drawn(size=(76, 20)))


def test_no_two_rows_have_one_colour():
    networks = [Network("untrained", "rnn", is_trained=False), Network("a", "gru"), Network("b", "lstm")]
    colours = [colour_of(look) for look in looks_for(networks, {"a": 2, "b": 9})]
    assert len(set(colours)) == 3
    assert colours[1] == colour_of(2)


async def test_the_keys_move_the_target_and_change_the_network_and_the_sentence(adopt):
    adopt("kn", "rnn", "lstm", "feedforward")
    async with playing() as user:
        await user.press("B", "left", "left", "up", then="its slope of tanh")  # before anything is measured
        view = user.app.screen
        await user.until(lambda: view.shown.target == view.shown.sentence.last_word - 2)
        first = view.shown.sentence
        assert f"→ {first.tokens[view.shown.target]}" in user.text
        assert "sway rnn" in user.text

        await user.press("down", "down", then="feed-forward sees only the last 3 tokens")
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
