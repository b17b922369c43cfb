"""`@`: from asking for the student's file to stopping."""

import math
import re

import pytest

from engine.decoding.settings import Sampler
from engine.playground.session import Session
from engine.plugins.draws import all_seeded
from tests.support.games import CORRECT, MULTIPLIES, in_the_playground, random_lines
from tests.support.pilot import playing
from tests.support.texts import HOSTILE
from tui.generate.draws import draw_tally

SMALL = (80, 24)
ALWAYS_THE_THIRD = in_the_playground("return int(logits.argsort(descending=True)[2])")
STOPPED = "The built-in sampler has taken over."


@pytest.fixture(autouse=True)
def seeded():
    with all_seeded(0):
        yield


async def test_it_asks_for_the_file_shows_the_tally_and_stops(write):
    write(CORRECT, "homework.py")
    async with playing(size=SMALL) as user:
        await user.press("@", then="It will be run.")
        assert "homework.py" in user.text
        await user.press("enter", then="2,000 draws")
        await user.until("Your sampler draws the text.")
        assert "starter-kn · your sampler · paused" in user.text
        assert "✓ These draws agree with the book's. It passes 6 of 6 checks." in user.text
        assert re.search(rf"▸ wall +█\S+ +10.4% +█.* {user.view.draws.drawn[0]:.1%}", user.text)

        await user.press("G", then=lambda: re.search(r"▸ wall +█+ +100.* 100", user.text))
        await user.press("@", then=STOPPED)
        await user.until("greedy cuts here")
        assert "your sampler" not in user.text


async def test_it_draws_the_stream_and_the_heading_says_so_while_the_tally_is_hidden(write, adopt):
    adopt("lstm")
    write(ALWAYS_THE_THIRD, "mine.py")
    async with playing(size=SMALL) as user:
        await user.press("@", *"mine.py", "enter", then="✗ These draws differ")  # in one burst
        await user.press("n", then="on the roof▌")
        await user.press("left", "v", "enter", then="how surprised each is")
        await user.press("n", then="on the roof▌")
        assert "· your sampler ·" in user.text

        await user.press("escape", "m", *"lstm", "enter", then="Generate · lstm")
        await user.press("u", then="neuron")
        assert "· your sampler ·" in user.text
        await user.press("@", then=lambda: "your sampler" not in user.text)
        await user.press("@", then="mine.py")
        await user.press("enter", then="expected, by the book")


async def test_a_mistake_is_named_and_a_mended_file_is_read_again(write):
    write(MULTIPLIES, "homework.py")
    async with playing(size=SMALL) as user:
        await user.press("@", "enter", then="2,000 draws")
        assert re.search(
            r"✗ \d+ draws fell outside the nucleus. It passes \d of 6 checks. .*multipl", user.prose
        )
        write(CORRECT, "homework.py")
        await user.press("@", then=lambda: not user.view.has_own_sampler)
        await user.press("@", "enter", then="✓ These draws agree")


async def test_after_a_file_that_will_not_do_it_asks_again(write):
    write("", "[b]empty.py")
    write(in_the_playground("raise ValueError('[/] no')"), "raises.py")
    async with playing(size=SMALL) as user:
        for file, said in [
            ("none.py", "There is no plug-in file called"),
            ("[b]empty.py", "[b]empty.py has no function called sample_with_temperature."),
            ("raises.py", f"{STOPPED} raises.py"),
        ]:
            await user.press("@", then="It will be run.")
            await user.enter(file, then=lambda said=said: said in user.prose)
            assert not user.view.has_own_sampler
        assert "[/] no" in user.prose
        await user.press("@", "escape", "right", then="on the wall▌")


@pytest.mark.parametrize(("width", "height"), [(76, 5), (76, 11), (74, 22), (196, 40)])
@pytest.mark.parametrize("source", [CORRECT, MULTIPLIES], ids=["correct", "wrong"])
def test_the_tally_fits_keeps_tokens_as_text_and_adds_up(workspace, write, source, width, height):
    text = random_lines([*HOSTILE, "行者" * 9, "[b]"])
    workspace.train(write(text), name="model", order=1, tokens="space", unit="line", raw=True)
    session = Session(workspace)
    session.use("model")
    session.sampler = Sampler(temperature=0.3, top_p=0.9)
    session.use_own_sampler(str(write(source, "homework.py")))
    while session.measure_some(math.inf):
        pass
    shown = ""
    for _candidate in session.model.codec.tokens:
        view = session.view()
        lines = draw_tally(view.candidate_list, view.draws, width, height)
        assert len(lines) == height
        assert max(each.cell_len for each in lines) <= width
        assert sum(each.plain.startswith("▸") for each in lines) == 1
        rows = [
            re.findall(r"([\d.]+)%|–", each.plain) for each in lines if re.search(r"(%|–|✗) *$", each.plain)
        ]
        for column in zip(*(row for row in rows if len(row) == 2), strict=True):
            assert sum(float(each or 0) for each in column) == pytest.approx(100, abs=0.8)
        shown += "".join(each.plain for each in lines)
        session.choose(1)
    assert all(token in shown for token in ("[b]", "[Enter", ":smile:", "␛[31m"))
