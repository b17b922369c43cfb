import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lab.neurons import NeuronRow
from engine.lab.result import Chart, Example, Measure, Origin
from engine.plots.plot import Passage
from tui.heat import Heat
from tui.lab.chart import bar_cells, draw_bars, draw_chart
from tui.lab.drawing import MARKED, example_text
from tui.lab.passage import draw_neuron
from tui.themes import DARK


def plain(lines):
    return [line.plain for line in lines]


def chart_of(*measures, names=("one", "two"), text="some words " * 40, **more):
    examples = [[Example(f"{name} {text}", None)] * 5 for name in names]
    return Chart(names, list(range(len(names))), measures, examples, **more)


def test_a_bar_is_as_long_as_its_value_and_its_interval_and_tick_are_on_the_same_scale():
    assert bar_cells(0.5, 10, "", tick=0.8).plain == "█████  ┊  "
    assert bar_cells(0.5, 10, "", interval=(0.3, 0.7)).plain == "██┣━━━┫   "
    _, small, large = plain(draw_bars(chart_of(Measure("score", [10, 40], "d")), 51))
    assert (small.count("█"), large.count("█")) == (10, 40)
    _, small, large = plain(draw_bars(chart_of(Measure("score", [10, 10_000], "d", is_log=True)), 54))
    assert (small.count("█"), large.count("█")) == (10, 40)


def test_a_missing_value_has_no_bar_and_an_infinite_one_runs_off_the_end():
    _, missing, infinite = plain(draw_bars(chart_of(Measure("score", [None, math.inf], ".1f")), 40))
    assert missing.split() == ["one", "–"]
    assert infinite.endswith("░▶")


def test_a_narrow_chart_drops_a_measure_rather_than_cut_its_title():
    chart = chart_of(Measure("the first measure", [1, 2], "d"), Measure("the second measure", [1, 2], "d"))
    assert "the second measure" in draw_chart(chart, 50, 10, 0)[0].plain
    assert draw_chart(chart, 40, 10, 0)[0].plain.strip() == "the first measure"


@pytest.mark.parametrize(("width", "height", "thickness"), [(76, 17, 1), (116, 33, 2), (196, 48, 3)])
def test_a_chart_takes_its_room_and_has_a_sample_for_every_row(width, height, thickness):
    names = ["aa", "bb", "cc", "dd", "ee", "ff"]
    lines = plain(draw_chart(chart_of(Measure("score", [1] * 6, "d"), names=names), width, height, 0))
    assert len(lines) == height
    assert sum(not each.strip() for each in lines) < len(names)
    assert sum("█" in each for each in lines) == thickness * len(names)
    assert all(any(f"{name} some words" in each for each in lines) for name in names)


def test_the_chosen_row_and_its_sample_stay_in_sight_in_a_long_list():
    names = [f"row{index}x" for index in range(20)]
    chart = chart_of(Measure("score", [1] * 20, "d"), names=names)
    for chosen, name in enumerate(names):
        shown = "\n".join(plain(draw_chart(chart, 76, 11, chosen)))
        assert f"▸ {name}" in shown
        assert f"{name} some words" in shown
        assert " more" in shown


def test_each_answer_stands_under_the_right_one():
    question = [("input", "abc|"), ("target", "abc")]
    chart = Chart(
        ["rnn"], [0], [Measure("accuracy", [1], ".0%")], [[Example("abx", None)]], question=question
    )
    _, target, titles, said, *_ = plain(draw_chart(chart, 60, 5, 0))
    assert target.index("abc") == titles.index("answer") == said.index("abx")


def test_a_chinese_sample_starts_on_the_line_of_its_tag():
    chart = Chart(["kn"], [0], [Measure("score", [1], "d")], [[Example("床前明月光" * 40, Origin.NEW)]])
    assert "new 床前明月光" in draw_chart(chart, 76, 3, 0)[-1].plain


def test_marks_stay_on_their_words_after_a_tag_and_a_dropped_space():
    text = example_text(Example(" the\ncat sat", Origin.COPIED, marked=[(5, 8)]), lines=False)
    assert text.plain == "copied the cat sat"
    assert [text.plain[span.start : span.end] for span in text.spans if span.style == MARKED] == ["cat"]


values = st.none() | st.sampled_from([0.0, 0.5, 1.0, 87.3, 1e30, math.inf, math.nan])
names = st.sampled_from(["kn", "唐诗-lstm", "long" * 15])
texts = st.sampled_from(["", "床前明月光，" * 30, "a\n\x1b[1m b " * 20])


@given(st.data(), st.lists(names, min_size=1, max_size=9), texts, st.integers(70, 200), st.integers(0, 50))
def test_any_chart_keeps_within_its_room(data, names, text, width, height):
    column = st.lists(values, min_size=len(names), max_size=len(names))
    measure = st.builds(
        Measure, st.just("title"), column, st.just(",.1f"), is_log=st.booleans(), reference=values
    )
    question = data.draw(st.sampled_from([(), [("input", "x" * 300), ("target", "ab" * 10)]]))
    measures = data.draw(st.lists(measure, min_size=1, max_size=3))
    chart = chart_of(*measures, names=names, text=text, question=question, marked_label="copied")
    lines = draw_chart(chart, width, height, len(names) - 1)
    assert len(lines) <= height
    assert all(line.cell_len <= width for line in lines)


SCORES = {"score": 0.95, "untrained": 0.6, "gain": 0.35, "sign": 1, "found": True, "is_innate": False}
ROW = NeuronRow(model="m", feature="quotes", about="in quotes", unit=7, measure="AUC", **SCORES)


def test_a_feature_that_is_not_tracked_says_why():
    weak = replace(ROW, measure="r", score=0.66, found=False)
    rows = [ROW, weak, replace(ROW, found=False, is_innate=True)]
    lines = plain(draw_neuron(rows, 0, Passage(["a"], [0.5], [True]), DARK.heat, 100, 10))
    verdicts = ["tracks it", "under 0.7", "untrained too"]
    assert all(each.rstrip().endswith(words) for each, words in zip(lines, verdicts, strict=False))


def test_lines_of_verse_stand_in_columns():
    passage = Passage(list("白日依山盡，" * 30), [0.5] * 180, [1, 2, 3, 4, 5, 0] * 30)
    row = replace(ROW, feature="position", measure="r")
    verses = [each for each in plain(draw_neuron([row], 0, passage, DARK.heat, 80, 20)) if "山" in each]
    assert verses[:3] == ["白日依山盡，" * 6] * 3


def test_the_truth_and_the_neuron_stand_over_the_same_cells_as_the_text():
    passage = Passage([" said", "「好", "」"], [-0.5, 0.5, 0], [False, True, False])
    *_, legend, truth, shades, text = plain(draw_neuron([ROW], 0, passage, Heat(), 100, 10))
    assert (truth, shades, text) == ("     ▁▁▁▁  ", "     ████▒▒", " said「好」")
    assert "neuron 7 -0.5  ░▒▓█ +0.5" in legend

    text = draw_neuron([ROW], 0, passage, DARK.heat, 76, 10)[-1]
    assert [span.style for span in text.spans] == [DARK.heat.style(each, signed=True) for each in (-1, 1, 0)]


@pytest.mark.parametrize("heat", [Heat(), DARK.heat])
@pytest.mark.parametrize(("width", "height"), [(76, 2), (76, 11), (116, 33), (196, 48)])
def test_a_passage_fills_its_room_and_no_more(heat, width, height):
    pieces = ["猫", " cat", "\n", "", " " + "x" * 300] * 1000
    passage = Passage(pieces, [0.1, math.nan, -1, 1, 0] * 1000, [0.0, 1.0, 2.0, 3.0, 40.0] * 1000)
    lines = draw_neuron([ROW] * 5, 4, passage, heat, width, height)
    assert height - 2 <= len(lines) <= height
    assert all(line.cell_len <= width for line in lines)
