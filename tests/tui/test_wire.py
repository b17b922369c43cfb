"""What is sent is shorter, and a terminal emulator cannot tell the difference."""

import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tui.wire import Wire

STYLES = ["", "39;49", "38;5;80;48;5;234", "38;5;253;48;5;234", "1;38;5;80;48;5;17", "7;36;49", "4;93;104"]
STYLES += ["38;2;1;2;3;48;2;4;5;6", "38;2;9;2;3;48;2;4;5;6", "1"]
runs = st.tuples(st.sampled_from(STYLES), st.text("ab █猫，", min_size=1, max_size=8))
rows = st.tuples(st.integers(1, 3), st.lists(runs, max_size=4))


def frame(rows, column=3):
    """As Textual writes one. Every row is filled to the same width."""
    lines = []
    for y, runs in rows:
        padding = (STYLES[2], " " * (70 - sum(cell_len(text) for _, text in runs)))
        styled = (f"\x1b[{style}m{text}\x1b[0m" if style else text for style, text in [*runs, padding])
        lines.append(f"\x1b[{y};{column}H" + "".join(styled))
    return "\n".join(lines) + "\x1b[2;5H"


def seen_after(outputs):
    screen = pyte.Screen(80, 5)
    pyte.Stream(screen).feed("".join(outputs))

    def look(cell):
        is_blank = cell.data == " " and not (cell.reverse or cell.underscore)
        return cell.bg if is_blank else cell

    cells = [[look(screen.buffer[y][x]) for x in range(80)] for y in range(5)]
    return cells, screen.cursor.x, screen.cursor.y, screen.cursor.attrs


@given(st.lists(st.lists(rows, min_size=1, max_size=3), max_size=6))
def test_the_terminal_ends_up_the_same(frames):
    outputs = [frame(each) for each in frames]
    assert seen_after(map(Wire().shortened, outputs)) == seen_after(outputs)


def test_only_the_cells_that_changed_are_sent():
    wire = Wire()
    wire.shortened(frame([(2, [(STYLES[2], "the cat sat"), (STYLES[3], " on the mat")])]))
    sent = wire.shortened(frame([(2, [(STYLES[2], "the cat sat"), (STYLES[3], " on the hat")])]))
    assert sent == f"\x1b[2;22H\x1b[0;{STYLES[3]}mh\x1b[0m\x1b[5G"


def test_a_repaint_from_the_corner_is_sent_whole():
    wire, repaint = Wire(), frame([(1, [(STYLES[2], "a cat")])], column=1)
    wire.shortened(repaint)
    assert "a cat" in wire.shortened(repaint)


def test_an_accent_stays_with_its_letter():
    wire = Wire()
    wire.shortened(frame([(2, [(STYLES[2], "cafe\u0301 au lait")])]))
    assert "e\u0300\x1b" in wire.shortened(frame([(2, [(STYLES[2], "cafe\u0300 au lait")])]))


@pytest.mark.parametrize("output", ["\x1b]52;c;Y2F0\x07", "\x1b[?2026h", "\x1b[2;1H\x1b[2Jcat", ""])
def test_anything_but_a_frame_is_passed_on(output):
    assert Wire().shortened(output) == output
