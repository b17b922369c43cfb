"""The inside view's pictures, drawn from made-up numbers."""

import math
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from engine.evaluation.neighbours import Neighbour
from engine.lab.neurons import NeuronRow
from engine.models.inside import Clamp
from engine.playground.inside_views import Attended, AttentionView, NeuronView, WeightedToken, WindowView
from tui.heat import Heat
from tui.inside.captions import story_of
from tui.inside.drawing import draw_inside, inside_styles
from tui.inside.frame import Frame
from tui.inside.matrix import matrix_of
from tui.inside.paging import Page, Paging
from tui.themes import DARK

HEAT = DARK.heat
WORDS = tuple(f"w{number}" for number in range(60))
CHINESE = tuple("孫悟空大鬧天宮，" * 5)
ABOUT = "rises with the place in the line or clause, as an untrained one can too"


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
        tuple((float(head > at), *(float(back == head) for back in range(at + 1))) for head in range(heads))
        for at in range(len(tokens))
    )
    guess = WeightedToken(tokens[0], 0.4)
    numbers = {"weights": weights, "attended": Attended(*guess, 0), "predictions": (None, *[guess] * 11)}
    return AttentionView(layer=10, head=1, heads=heads, **numbers, **around(tokens, position))


def window(tokens=WORDS, position=None):
    fields = around(tokens, position)
    seen = dict(list(enumerate(waves(tokens, 64)))[: fields["position"] + 1][-3:])
    return WindowView(window=3, embeddings=seen, hidden=waves("a", 320)[0], **fields)


def candidates(width, height):
    return [Text("  next"), *[Text("▸ cat      5%")] * (height - 1)][:height]


def drawn(view, size=(116, 30), heat=HEAT, paging=None):
    return draw_inside(view, Frame(*size, heat, candidates, paging or Paging()), ABOUT)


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
    assert row_with(lines, "255 →").plain.count("═") == len("w58 w59 ")


@pytest.mark.parametrize("tokens", [WORDS, tuple(chr(0x4E00 + number) for number in range(60))])
def test_under_each_token_is_each_neurons_value_after_it(tokens):
    view = neurons(tokens)
    lines = drawn(view)
    heading = row_with(lines, "^neuron 255").plain
    for at in (45, 52, 59):
        column = cell_len(heading[: heading.index(tokens[at])])
        for neuron in (254, 249):
            value = view.values[at][neuron]
            ramp = HEAT.positive if value > 0 else HEAT.negative
            step = round((len(ramp) - 1) * abs(round(value, 2)))
            assert background(row_with(lines, f"^ +{neuron}"), column) == ramp[step]
    assert heading.endswith(f"{view.values[59][255]:+.2f}")
    assert row_with(lines, "forget").plain.endswith("0.25")


@pytest.mark.parametrize("heat", [HEAT, Heat()])
def test_the_chosen_neurons_bars_stand_on_the_tokens_or_hang_from_them(heat):
    view = replace(neurons(WORDS[:3]), values=((4,) * 256, (0.25,) * 256, (-0.75,) * 256))
    chart = [line.plain for line in drawn(view, (76, 16), heat)[2:7]]
    bars = ["".join(row[chart[2].index(word)] for row in chart) for word in WORDS[:3]]
    assert bars == ["██w  ", " ▄w  ", "  w█▀"]


def test_the_quantity_is_named_and_a_short_screen_keeps_the_forget_gate():
    short, tall = plain(drawn(neurons(), (76, 16))), plain(drawn(neurons()))
    assert "cell state, as tanh(c)" in short
    assert re.findall(r"\w+ gate\b", short) == ["forget gate"]
    assert re.search("output gate +▄+ +0.25", tall)
    assert "hidden state h" in plain(drawn(replace(neurons(), gates={})))


@pytest.mark.parametrize(
    ("changes", "story"),
    [
        ({}, "higher inside quotation marks than outside"),
        ({"sign": -1}, "lower inside quotation marks than outside"),
        ({"sign": -1, "feature": "position"}, "falls with it"),
        ({"found": False}, "the best for it, but poor"),
        ({"found": False, "is_innate": True}, "marks it, as an untrained one can"),
    ],
)
def test_a_neurons_story_claims_no_more_than_was_found(changes, story):
    scores = {"score": 1, "untrained": 0.5, "gain": 0.5, "sign": 1, "found": True, "is_innate": False}
    row = NeuronRow(model="m", feature="quotes", about="it", unit=7, measure="AUC", **scores)
    assert story_of(replace(row, **changes)) == story


def test_a_row_of_the_matrix_has_its_weights_and_the_sum_of_those_before_the_page():
    rows = ((0, 1), (0, 1), (0.5, 0.125, 0.25, 0.125), (0, 1))
    view = replace(attention(WORDS[:4], heads=2), weights=[[row] for row in rows])
    assert matrix_of(view, 0, range(2, 4)) == [(0.5, 0.375, [0.125]), (0, 0, [None, 1])]


@pytest.mark.parametrize("heat", [HEAT, Heat()])
def test_the_start_has_a_column_of_its_own_with_the_number_that_the_headline_gives(heat):
    weights = [[(0.56, 0.34, *[0] * (at - 1), 0.1)] * 2 for at in range(60)]
    view = replace(attention(heads=2), weights=weights, attended=Attended("(start)", 0.56, -1))
    lines = drawn(view, (76, 16), heat)
    row = row_with(lines, "▸w59").plain[:54]
    assert "attends most to the start (56%)" in lines[0].plain
    assert re.fullmatch(r" +▸w59 +56 +10[ ·]+34 *", row)
    assert abs(row_with(lines, r"\(start\)↓").plain.index("↓") - row.index("56")) <= 1
    assert abs(row_with(lines, r"╭ \(all earlier\)").plain.index("╭") - row.index("10")) <= 1


def test_a_token_before_the_page_is_named_without_a_number_and_quotation_marks_are_not_quoted():
    view = replace(attention(("“",) * 60), attended=Attended("␣”", 0.4, 3))
    assert " “  attends most to an earlier  ”  ─" in drawn(view)[0].plain


@pytest.mark.parametrize("size", [(76, 16), (116, 30), (196, 42)])
def test_the_hottest_cell_is_in_the_row_of_a_token_and_under_the_token_that_it_attends_to(size):
    lines = drawn(attention(), size)
    column = row_with(lines, r"\bw55 .*w56").plain.index("↓w56")  # its heading is in the row above its own
    row = row_with(lines, r"^ +w57 ")
    hottest = [
        offset for offset in range(row.plain.index("↓w58")) if background(row, offset) == HEAT.ramp[-1]
    ]
    assert column in hottest
    assert len(hottest) <= 4


@pytest.mark.parametrize("size", [(76, 16), (116, 30), (196, 42)])
def test_every_head_has_a_small_matrix_and_the_chosen_layers_guess_is_in_sight(size):
    text = plain(drawn(attention(), size))
    assert all(re.search(rf"head {head}\b(?! of)", text) for head in range(1, 13))
    assert "▸head 2" in text
    assert size == (76, 16) or re.search(r"▸ ?11 w0 +40%", text)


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
    heading, row = row_with(lines, "w58 +w59").plain, row_with(lines, "^ +embeddings")
    assert [background(row, heading.index(word)) is None for word in ("w56", "w57", "w59")] == [
        True,
        False,
        False,
    ]
    hidden = row_with(lines, "hidden layer")
    assert [background(hidden, heading.index(word)) is None for word in ("w56", "w57")] == [True, False]
    assert "· lost ·" in plain(lines)


def test_a_network_that_has_diverged_is_drawn_as_zeros():
    view = replace(neurons(WORDS[:2]), values=((math.nan,) * 256,) * 2, colouring={0: math.nan})
    assert background(row_with(drawn(view), "^ +254"), 20) == HEAT.positive[0]
    assert inside_styles(view, HEAT) == {0: HEAT.style(0, signed=True)}


def test_the_text_has_the_maps_colours():
    view = replace(attention(), colouring={0: 0.001, 1: 0.25})
    assert inside_styles(view, HEAT) == {1: HEAT.style(0.5)}
    assert inside_styles(replace(neurons(), colouring={3: -4}), HEAT) == {3: HEAT.style(-1, signed=True)}


def test_an_empty_text_says_what_to_press():
    assert "space generates" in plain(drawn(neurons((), -1)))


@pytest.mark.parametrize(("make", "back_to"), [(neurons, 42), (attention, 53), (window, 56)])
def test_moving_the_cursor_back_leaves_the_tokens_where_they_are(make, back_to):
    def tokens_in(lines):
        return [
            (found[0], found.start()) for found in re.finditer(r"w\d+", row_with(lines[2:], r"w\d").plain)
        ]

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


def test_a_page_stays_full_while_tokens_are_taken_one_by_one():
    page = Page()
    assert [len(page.around(last, [1] * (last + 1), 10)) for last in range(9, 23)] == [10] * 14
