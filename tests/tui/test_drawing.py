import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.visible import visible
from engine.playground.views import TokenView
from tui.generate.text import Colouring, TextLayout
from tui.heat import Heat
from tui.themes import DARK

pieces = st.sampled_from(
    [" cat", " a", ",", ".", " ", "\n", "\n\n", "猫", "，", "x", "", " " + "long" * 9, "\x1b", "a\nb"]
)


def token_view(piece):
    return TokenView(piece, False, False, False, None)


def drawn(layout, cursor, width=20):
    return [line.plain for line in layout.draw(width, 400, cursor, Colouring.SURPRISAL, Heat())]


@given(st.lists(st.lists(pieces, max_size=9) | st.integers(1, 5), max_size=14), st.integers(0, 60))
def test_a_text_built_by_changes_is_laid_out_as_if_afresh(changes, cursor):
    layout = TextLayout()
    text = []
    for change in changes:
        start = len(text)
        text = text[:-change] if isinstance(change, int) else text + change
        layout.update(len(text), {i: token_view(text[i]) for i in range(start, len(text))})
        drawn(layout, len(text))
    fresh = TextLayout()
    fresh.update(len(text), dict(enumerate(map(token_view, text))))
    cursor = min(cursor, len(text))
    lines = layout.draw(20, 400, cursor, Colouring.SURPRISAL, Heat())
    assert [line.plain for line in lines] == drawn(fresh, cursor)
    assert all(line.cell_len <= 20 for line in lines)
    shown = "".join(line.plain for line in lines)
    assert shown.count("▌") == 1
    assert shown.replace("▌", "").replace(" ", "") == "".join(visible("".join(text), lines=True).split())


def test_words_are_not_split_and_punctuation_stays_with_them():
    layout = TextLayout()
    layout.update(16, dict(enumerate(map(token_view, "one two three go"))))
    assert drawn(layout, 16, 12)[:2] == ["one two ", "three go▌"]
    layout = TextLayout()
    layout.update(4, dict(enumerate(map(token_view, ["sleepy", " cats", ",", " too"]))))
    assert drawn(layout, 4, 12)[:2] == ["sleepy", "cats, too▌"]


@pytest.mark.parametrize("heat", [DARK.heat, Heat()])
def test_colouring_by_tokens_highlights_every_other_token_with_its_space(heat):
    layout = TextLayout()
    pieces = ["The", " fer", "ry", " came"]
    layout.update(4, {at: TokenView(piece, False, False, False, None) for at, piece in enumerate(pieces)})
    [row] = layout.draw(40, 1, 4, Colouring.TOKENS, heat)
    marked = [row.plain[span.start : span.end] for span in row.spans if "reverse" in str(span.style)]
    assert "".join(marked) == " fer came"
