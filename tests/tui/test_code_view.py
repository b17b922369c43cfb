"""One key shows the book's code behind what is on screen."""

import inspect
import re

import pytest

from engine.book import smoothing
from engine.excerpts import BOOK
from tests.support.pilot import playing
from tui.help.code import coloured, listing, wrapped

LAB_FUNCTIONS = [
    "perplexity",
    "generate",
    "count_ngrams",
    "markov_context",
    "lstm",
    "train_step",
    "perplexity",
]


async def code_of(user, *keys, shows):
    await user.press(*keys, "C", then=f"─ {shows} · engine/book/")
    await user.press("C")


async def test_it_names_its_place_turns_to_related_functions_and_shows_the_chapter():
    async with playing(size=(80, 24)) as user:
        line = inspect.getsourcelines(smoothing.kneser_ney)[1]
        await user.press("C", then=f"kneser_ney · engine/book/smoothing.py:{line} · 1 of")
        assert f"{line} ▎def kneser_ney(" in user.text
        assert "P(w | h) =" in user.text
        assert "* lower" in user.text  # its last line, for which the docstring's remarks make way
        await user.press("right", then="▎def kneser_ney_weight(")
        await user.press("enter", then='1  r"""Smoothing')
        await user.press("pagedown", then=lambda: '"""Smoothing' not in user.text)
        await user.press("enter", "left", then="def kneser_ney(")
        await user.press("escape", then="3 Generate · starter-kn")


async def test_each_pane_and_view_has_its_own_function():
    async with playing() as user:
        assert "C code" in user.text.splitlines()[-1]
        await code_of(user, "1", shows="tokenise")
        await code_of(user, "2", shows="count_ngrams")
        await code_of(user, "s", shows="temperature")
        await code_of(user, "right", "right", shows="top_p")
        await code_of(user, "escape", "c", shows="surprisal")
        await code_of(user, "w", shows="kneser_ney")
        await code_of(user, "b", shows="beam_search")
        await code_of(user, "#", shows="count_ngrams")
        await code_of(user, "escape", "S", shows="generate")
        await code_of(user, "escape", "g", shows="generate")
        for tab, function in zip("456789R", LAB_FUNCTIONS, strict=True):
            await code_of(user, tab, shows=function)
        await code_of(user, "?", shows="perplexity")


async def test_it_follows_the_model_and_the_lesson_and_is_in_the_palette(adopt):
    adopt("gru", "mix")
    async with playing(size=(80, 24)) as user:
        await user.ask(lambda session: session.use("gru"))
        await user.settle()
        await code_of(user, shows="gru")
        await user.ask(lambda session: session.use("mix"))
        await user.settle()
        await user.press(":", *"code", "enter", then="The book has no mixtures")
        await code_of(user, "L", "N", "N", "N", shows="beam_search")


async def test_a_model_that_has_been_deleted_gets_the_generation_loop(workspace, adopt):
    adopt("bigram")
    async with playing() as user:
        await user.ask(lambda session: session.use("bigram"))
        await user.settle()
        workspace.delete("bigram")
        await code_of(user, shows="generate")


@pytest.mark.parametrize("width", [8, 72, 112])
def test_wrapping_loses_nothing_and_fits(width):
    for chapter in BOOK.glob("*.py"):
        for code in coloured(chapter.read_text()):
            rows = wrapped(code, width)
            assert max(row.cell_len for row in rows) <= width
            assert "".join(row.plain for row in rows).replace(" ", "") == code.plain.replace(" ", "")


async def test_related_functions_fill_the_room_in_two_columns_where_those_fit():
    async with playing() as user:
        await user.press("C", then="── kneser_ney_weight · engine/book/smoothing.py")
        assert "The counts must come" in user.text
        assert "def lower_order(" not in user.text
        await user.pilot.resize_terminal(200, 55)
        await user.until(lambda: any(row.find("def lower_order(") > 100 for row in user.text.splitlines()))


@pytest.mark.parametrize("width", [76, 96, 116])
def test_a_listing_loses_no_word_and_fits(width):
    for path in BOOK.glob("*.py"):
        chapter = coloured(path.read_text())
        rows = listing(chapter, range(1, len(chapter) + 1), range(0), width)
        assert max(row.cell_len for row in rows) <= width
        shown = "".join(row.plain[5:] for row in rows)
        assert re.sub(r"#:?|\s", "", shown) == re.sub(r"#:?|\s", "", path.read_text())


def test_prose_is_refilled_and_equations_are_not():
    words = "word " * 15
    source = f'def f():\n    """{words}\n    end.\n\n        a = b\n        c = d\n    """\n'
    source += f"    # {words}\n    # end.\n"
    rows = listing(coloured(source), range(1, 10), range(0), 5 + 60)
    assert [row.plain.rstrip() for row in rows] == [
        "  1  def f():",
        '  2      """word word word word word word word word word word',
        "         word word word word word end.",
        "  4",
        "  5          a = b",
        "  6          c = d",
        '  7      """',
        "  8      # word word word word word word word word word word word",
        "         # word word word word end.",
    ]


def test_the_words_beside_an_equation_stay_in_their_column():
    code = coloured('"""\n  f = σ(W x)    forget gate: how much to keep\n"""\n')[1]
    assert [row.plain for row in wrapped(code, 34)] == [
        "  f = σ(W x)    forget gate: how",
        " " * 16 + "much to keep",
    ]


def test_a_comment_is_broken_off_whole_and_syntax_shows_without_colour():
    [code] = coloured("    if total == 0: pass  # never seen, so back off\n")
    first, second = wrapped(code, 40)
    assert second.plain.strip() == "# never seen, so back off"
    assert ["italic" in span.style for span in second.spans] == [True]
    assert [first.plain[span.start : span.end] for span in first.spans if "bold" in span.style] == [
        "if",
        "pass",
    ]
