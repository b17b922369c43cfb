import math
import re

from hypothesis import given
from hypothesis import strategies as st

from engine.lab.conditions import Conditions
from engine.lab.memory import memory
from engine.lab.settings import LabSettings
from engine.plots.plot import Plot, Series
from tui.lab.drawing import result_table, table_around
from tui.widgets.plot import draw_plot


def plain(lines):
    return [line.plain for line in lines]


def test_a_line_is_named_at_its_end_between_round_ticks_on_a_marked_scale():
    series = [Series("fine", [(1, 1.3), (2, math.inf), (3, 87)]), Series("never", [(1, math.inf)])]
    title, *body, _, numbers = plain(draw_plot(Plot("", "x", "y", series, log_y=True), 60, 10))
    assert title == "↑ y (log scale)  → x"
    assert [row.split()[0] for row in body if "┤" in row] == ["100", "10", "1"]
    assert numbers.split() == ["1", "2", "3"]
    assert body[0].endswith("never (∞)")
    assert re.search("[⠁-⣿].* fine", body[1])


def test_a_point_is_labelled_and_no_label_covers_another():
    points = {(0, 0): "low", (5, 5): "one", (5.1, 5): "other", (10, 10): "高"}
    plot = Plot("", "x", "y", [Series("dots", list(points), "dots", labels=points)])
    lines = draw_plot(plot, 50, 12)
    assert all(words in "\n".join(plain(lines)) for words in ("● low", "高 ●", " one", " other"))
    assert max(line.cell_len for line in lines) == 50


values = st.floats(-1e12, 1e12).map(lambda value: round(value, 9)) | st.sampled_from([math.inf, 0, 1])
some_series = st.builds(
    Series,
    st.sampled_from(["kn", "唐诗-lstm", "long" * 15]),
    st.lists(st.tuples(values, values), min_size=1, max_size=5),
    st.sampled_from(["line", "faint", "dots", "star", "level"]),
)


@given(st.lists(some_series, max_size=9), st.booleans(), st.integers(0, 90), st.integers(0, 20))
def test_any_plot_keeps_within_its_room(series, is_log, width, height):
    lines = draw_plot(Plot("", "x", "y", series, log_x=is_log, log_y=is_log), width, height)
    assert len(lines) <= height
    assert all(line.cell_len <= width for line in lines)


def test_memory_sets_models_side_by_side_with_no_exponents(zoo):
    names = ["kn", "bigram", "lstm", "rnn", "feedforward", "transformer"]
    result = memory([zoo.load(name) for name in names], Conditions(LabSettings(samples=2)))
    groups, headings, *rows = plain(result_table(result, 150))
    assert re.findall(r"\w+", groups) == ["perplexity", "gradient"]
    assert headings.split()[:7] == ["context", *names]
    assert [row.split()[0] for row in rows] == ["1", "2", "5", "10", "20", "50", "100", "200"]
    assert not re.search(r"\de[-+]", "".join(rows))

    last = len(result.shown_columns) - 1
    narrow, others = table_around(result, 60, 0, last)
    assert others > 0
    assert max(line.cell_len for line in narrow) <= 60
    assert narrow[2].plain.split()[-1] == rows[0].split()[-1]
    in_parts = "\n".join(plain(result_table(result, 60)))
    assert "…" not in in_parts
    assert [in_parts.count(name) for name in ("bigram", "feedforward")] == [1, 2]


def test_a_roomy_plot_has_thick_lines_that_share_a_cell_and_reads_out_the_chosen_values():
    series = [Series("a", [(0, 0), (1, 0), (2, 10)]), Series("b", [(0, 0.4), (1, 0.4), (2, 5)])]
    lines = draw_plot(Plot("", "time", "loss", series), 60, 18, chosen=[(1, 0), (1, 0.4)])
    assert lines[0].plain == "↑ loss  ┊ at 1: a 0  b 0.4"
    assert lines[-1].plain.strip() == "→ time"
    assert "▀▀▀▀" in lines[-4].plain
    assert "yellow on cyan" in [span.style for span in lines[-4].spans]
    assert not re.search("[⠁-⣿●◆]", "".join(plain(lines)))


def test_lines_that_coincide_both_show():
    series = [Series("a", [(0, 1), (9, 1)]), Series("b", [(0, 1), (9, 1)]), Series("c", [(0, 0), (9, 9)])]
    lines = draw_plot(Plot("", "x", "y", series), 60, 18)
    flat = max(lines, key=lambda each: len(re.findall("[▀▄]", each.plain)))
    styles = [span.style for span in flat.spans]
    assert min(styles.count("cyan"), styles.count("yellow")) > 8


def test_a_narrow_plot_writes_the_value_at_a_lines_end():
    series = [Series("validation", [(0, 200), (5, 70), (9, 61.3)])]
    assert "≈61" in "".join(plain(draw_plot(Plot("", "x", "y", series, log_y=True), 40, 10)))


def test_a_line_that_leaves_a_log_scale_is_named_where_it_ends_and_a_faint_one_is_as_thick():
    series = [Series("short", [(0, 100), (1, 100), (9, 0)]), Series("long", [(0, 1), (9, 1)], "faint")]
    lines = plain(draw_plot(Plot("", "x", "y", series, log_y=True), 70, 18))
    assert re.search(r"▀ short \(then 0\) {30}", lines[1])
    assert re.search("▄{40} long", lines[-4])


def test_a_long_title_or_name_is_wrapped_and_not_cut():
    series = [Series("a model with a very long name indeed", [(0, 0), (1, 1)])]
    shown = " ".join(plain(draw_plot(Plot("", "tokens of held-out text", "y", series), 22, 12)))
    assert "…" not in shown
    assert all(word in shown for word in ("tokens", "text", "a model", "indeed"))
