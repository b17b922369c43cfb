"""The inside view's pictures, drawn from made-up numbers."""

import math
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from engine.evaluation.neighbours import Neighbour
from engine.models.inside import Clamp
from engine.playground.inside_views import AttentionView, NeuronView, WeightedToken, WindowView
from tui.heat import Heat
from tui.inside.attention import matrix_of
from tui.inside.drawing import draw_inside, inside_styles
from tui.inside.frame import Frame
from tui.inside.paging import Page, Paging
from tui.themes import DARK

HEAT = DARK.heat
WORDS = tuple(f"w{number}" for number in range(60))
CHINESE = tuple("孫悟空大鬧天宮，" * 5)
ABOUT = "rises with the place in the line or clause: r 0.85, untrained 0.59"


def around(tokens, position):
    neighbours = tuple(Neighbour(token, 0.5) for token in tokens[:8])
    position = len(tokens) - 1 if position is None else position
    return {"tokens": tokens, "first": 0, "position": position, "neighbours": neighbours, "colouring": {}}


def waves(tokens, size):
    return tuple(tuple(math.sin(at + row * 2) for row in range(size)) for at in range(len(tokens)))


def neurons(tokens=WORDS, position=None):
    gates = dict.fromkeys(("input", "forget", "candidate", "output"), (0.25,) * len(tokens))
    numbers = {"order": tuple(reversed(range(256))), "values": waves(tokens, 256), "gates": gates}
    return NeuronView(neuron=255, clamp=None, checkpoint=0, **numbers, **around(tokens, position))


def attention(tokens=WORDS, position=None, heads=12):
    """Head h gives all its attention to the token h back, or else to the start."""
    weights = tuple(
        tuple(tuple(float(back == min(head, at + 1)) for back in range(at + 2)) for head in range(heads))
        for at in range(len(tokens))
    )
    guess = WeightedToken(tokens[0], 0.4)
    numbers = {"weights": weights, "attended": guess, "predictions": (None, *[guess] * 11)}
    return AttentionView(layer=10, head=1, heads=heads, **numbers, **around(tokens, position))


def window(tokens=WORDS, position=None):
    view = WindowView(
        window=3, embeddings=waves(tokens, 64), hidden=waves(tokens, 9), **around(tokens, position)
    )
    return replace(view, colouring=dict.fromkeys(range(max(view.position - 2, 0), view.position + 1), 1.0))


def candidates(width, height):
    return [Text("  next"), *[Text("▸ cat      5%")] * (height - 1)][:height]


def drawn(view, size=(116, 30), heat=HEAT, paging=None):
    return draw_inside(view, Frame(*size, heat, candidates, paging or Paging()), ABOUT, {255: "quotes"})


def plain(lines):
    return "\n".join(line.plain for line in lines)


def row_with(lines, pattern):
    return next(line for line in lines if re.search(pattern, line.plain))


def background(line, offset):
    colour = line.get_style_at_offset(Console(), offset).bgcolor
    return colour and colour.number


@pytest.mark.parametrize("make", [neurons, attention, window])
@pytest.mark.parametrize("heat", [HEAT, Heat()])
@pytest.mark.parametrize("tokens", [WORDS, CHINESE, WORDS[:1], WORDS[:7], ("long" * 30,) * 9])
def test_a_picture_fits_its_frame_and_keeps_a_candidate_in_sight(make, heat, tokens):
    for position in (None, -1, 0):
        view = make(tokens, position)
        for width, height in [(76, 16), (76, 10), (116, 30), (116, 23), (196, 42), (76, 4), (76, 1), (76, 0)]:
            lines = drawn(view, (width, height), heat)
            assert len(lines) == height
            assert all(line.cell_len <= width for line in lines)
            assert height < 4 or "▸ cat" in plain(lines)


@pytest.mark.parametrize("make", [neurons, attention, window])
@pytest.mark.parametrize("size", [(76, 16), (76, 10), (116, 30), (196, 42)])
def test_no_label_is_cut(make, size):
    assert "…" not in plain(drawn(make(), size))


def test_a_long_headline_and_the_clamp_are_whole_on_a_narrow_screen():
    lines = drawn(replace(neurons(), clamp=Clamp(255, 4.0, 58)), (76, 16))
    assert f"neuron 255 · {ABOUT} neuron 255 is clamped at +4.0" in " ".join(plain(lines[:2]).split())
    assert row_with(lines, "▸ 255").plain.count("═") == len("w58 w59 ")


@pytest.mark.parametrize("tokens", [WORDS, tuple(chr(0x4E00 + number) for number in range(60))])
def test_under_each_token_is_each_neurons_value_after_it(tokens):
    view = neurons(tokens)
    lines = drawn(view)
    heading = row_with(lines, "^  neuron").plain
    for at in (45, 52, 59):
        column = cell_len(heading[: heading.index(tokens[at])])
        for neuron in (254, 245):
            expected = HEAT.style(round(view.values[at][neuron], 2), signed=True)
            assert expected.endswith(f"({background(row_with(lines, f'^  {neuron}'), column)})")
    assert row_with(lines, "▸ 255 quotes").plain.endswith(f"{view.values[59][255]:+.2f}")
    assert row_with(lines, "forget").plain.endswith("0.25")


def test_without_colours_a_value_is_a_shade_and_a_gate_a_height():
    lines = drawn(replace(neurons(WORDS[:3]), values=((-1,) * 256, (0,) * 256, (1,) * 256)), heat=Heat())
    assert re.fullmatch(r"  254 +▒+█+", row_with(lines, "^  254").plain)
    assert re.search("forget +▃+ +0.25", plain(lines))


def test_a_row_of_the_matrix_has_its_weights_and_the_sum_of_those_before_the_page():
    view = replace(
        attention(WORDS[:4], heads=2),
        weights=[[row] for row in ((1,), (1,), (0.5, 0.25, 0.25), (0.75, 0.25))],
    )
    assert matrix_of(view, 0, range(2, 4)) == [[0.5, 0.5], [None, 0.25, 0.75]]
    assert matrix_of(replace(view, weights=[[(1,)]] * 4), 0, range(2)) == [[None, 1], [None, None, 1]]


@pytest.mark.parametrize("size", [(76, 16), (116, 30), (196, 42)])
def test_the_hottest_cell_is_in_the_row_of_a_token_and_under_the_token_that_it_attends_to(size):
    lines = drawn(attention(), size)
    column = row_with(lines, r"\bw55 .*w56").plain.index("w56")  # its heading is in the row above its own
    row = row_with(lines, r"^ +w57 ")
    hottest = [offset for offset in range(row.plain.index("w58")) if background(row, offset) == HEAT.ramp[-1]]
    assert hottest[0] == column
    assert len(hottest) <= 4


@pytest.mark.parametrize("size", [(76, 16), (116, 30), (196, 42)])
def test_every_head_has_a_small_matrix_and_the_chosen_layers_guess_is_in_sight(size):
    text = plain(drawn(attention(), size))
    assert all(re.search(rf"head {head}\b(?! of)", text) for head in range(1, 13))
    assert "▸head 2" in text
    assert re.search(r"▸ ?11 w0 +40%", text)


def test_a_small_matrix_has_two_tokens_in_a_line():
    lines = drawn(attention(WORDS[:8], heads=2), (76, 20), Heat())
    title = next(number for number, line in enumerate(lines) if "head 1" in line.plain and number)
    left = lines[title].plain.index("head 1")
    assert [line.plain[left:].rstrip() for line in lines[title + 1 : title + 3]] == [" ▀▄", "   ▀▄"]


def test_too_many_heads_are_shown_a_page_at_a_time():
    assert re.search(
        r"▸(head )?60\b", plain(drawn(replace(attention(WORDS[:9], heads=64), head=59), (76, 16)))
    )


def test_a_feed_forward_network_has_embeddings_only_in_its_window():
    lines = drawn(window())
    heading, row = row_with(lines, "w58 +w59").plain, row_with(lines, "^embeddings")
    assert [background(row, heading.index(word)) is None for word in ("w56", "w57", "w59")] == [
        True,
        False,
        False,
    ]
    assert background(row_with(lines, "^hidden layer"), heading.index("w56")) is not None


def test_a_network_that_has_diverged_is_drawn_as_zeros():
    view = replace(neurons(WORDS[:2]), values=((math.nan,) * 256,) * 2, colouring={0: math.nan})
    assert background(row_with(drawn(view), "^  254"), 20) == HEAT.positive[0]
    assert inside_styles(view, HEAT) == {0: HEAT.style(0, signed=True)}


def test_the_text_has_the_maps_colours():
    view = replace(attention(), colouring={0: 0.001, 1: 0.25})
    assert inside_styles(view, HEAT) == {1: HEAT.style(0.5)}
    assert inside_styles(replace(neurons(), colouring={3: -4}), HEAT) == {3: HEAT.style(-1, signed=True)}


def test_an_empty_text_says_what_to_press():
    assert "space generates" in plain(drawn(neurons((), -1)))


@pytest.mark.parametrize(("make", "back_to"), [(neurons, 42), (attention, 43), (window, 52)])
def test_moving_the_cursor_back_leaves_the_tokens_where_they_are(make, back_to):
    def tokens_in(lines):
        return [(found[0], found.start()) for found in re.finditer(r"w\d+", lines[2].plain)]

    paging = Paging()
    before, after = (drawn(make(position=position), paging=paging) for position in (59, back_to))
    assert tokens_in(before) == tokens_in(after) != []
    assert before != after


def test_a_stream_turns_half_a_page_at_a_time_and_a_jump_fills_the_page():
    page = Page()
    page.is_streaming = True
    starts = [page.around(last, [1] * (last + 1), 10).start for last in range(23)]
    assert starts == [0] * 10 + [6] * 6 + [12] * 6 + [18]
    page.forget()
    assert page.around(22, [1] * 23, 10) == range(13, 23)
    assert page.around(105, [1] * 23, 10, first=100) == range(101, 111)
