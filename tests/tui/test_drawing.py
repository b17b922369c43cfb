import math

from hypothesis import given
from hypothesis import strategies as st

from engine.decoding.explorer import Mark
from engine.evaluation.result import Column, Plot, Result, Series
from engine.visible import visible
from tui.drawing.plot import draw_plot
from tui.drawing.results import result_table
from tui.drawing.story import Story

pieces = st.sampled_from(
    [" cat", " a", ",", ".", " ", "\n", "\n\n", "猫", "，", "x", "", " " + "long" * 9, "\x1b", "a\nb"]
)


def mark(piece):
    return Mark(piece, False, False, False, None)


def drawn(story, cursor, width=20):
    return [line.plain for line in story.draw(width, 400, cursor, "surprise", True)]


@given(st.lists(st.lists(pieces, max_size=9) | st.integers(1, 5), max_size=14), st.integers(0, 60))
def test_a_story_built_by_changes_is_laid_out_as_if_afresh(changes, cursor):
    story, text = Story(), []
    for change in changes:
        start = len(text)
        text = text[:-change] if isinstance(change, int) else text + change
        story.update(len(text), {i: mark(text[i]) for i in range(start, len(text))})
        drawn(story, len(text))
    (fresh := Story()).update(len(text), dict(enumerate(map(mark, text))))
    lines = story.draw(20, 400, cursor := min(cursor, len(text)), "surprise", True)
    assert [line.plain for line in lines] == drawn(fresh, cursor)
    assert all(line.cell_len <= 20 for line in lines)
    shown = "".join(line.plain for line in lines)
    assert shown.count("▌") == 1
    assert shown.replace("▌", "").replace(" ", "") == "".join(visible("".join(text), lines=True).split())


def test_words_are_not_split_and_marks_stay_with_them():
    story = Story()
    story.update(16, dict(enumerate(map(mark, "one two three go"))))
    assert drawn(story, 16, 12)[:2] == ["one two ", "three go▌"]
    (story := Story()).update(4, dict(enumerate(map(mark, ["sleepy", " cats", ",", " too"]))))
    assert drawn(story, 4, 12)[:2] == ["sleepy", "cats, too▌"]


def test_a_plot_leaves_out_what_is_not_finite():
    plot = Plot(
        "x",
        "y",
        [Series("fine", [(1, 1), (2, math.inf), (3, 9)]), Series("never", [(1, math.inf)])],
        log_y=True,
    )
    lines = [line.plain for line in draw_plot(plot, 40, 8)]
    assert (len(lines), "never (∞)" in lines[0]) == (8, True)
    assert (lines[1].rstrip()[-1], lines[6][3]) == ("●", "●")


def test_a_name_that_must_be_cut_keeps_its_end():
    columns = [Column("name", "strategy", "", ""), Column("figure", "perplexity", ".1f", "")]
    result = Result("", columns, [{"name": "temperature 0.5", "figure": 7.0}], [], "", "")
    assert result_table(result, 25)[1].plain == "  tempera… 0.5        7.0"
