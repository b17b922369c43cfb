import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.wrapping import cell_width, wrapped


@pytest.mark.parametrize(
    ("text", "width", "lines"),
    [
        ("the cat sat on the mat", 7, ["the cat", "sat on", "the mat"]),
        ("a abcdefgh b", 5, ["a", "abcde", "fgh b"]),
        ("用 LSTM 预测下一个词", 12, ["用 LSTM 预测", "下一个词"]),
        ("一二三。四五", 6, ["一二", "三。四", "五"]),
        ("一二“三”四", 5, ["一二", "“三”", "四"]),
        ("见top-p的值", 5, ["见", "top-p", "的值"]),
    ],
)
def test_lines_break_at_spaces_or_between_chinese_characters(text, width, lines):
    assert wrapped(text, width) == lines


@given(st.text("ab 猫狗，“”（）", max_size=60), st.integers(2, 20))
def test_nothing_is_lost_and_no_line_is_too_wide(text, width):
    lines = wrapped(text.strip(), width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_width, lines)) <= width
