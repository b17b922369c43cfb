"""The pictures that the lesson begins and ends with: smoothing, and why the Transformer won."""

import re
from types import SimpleNamespace

import pytest

from engine.playground.parallel import Schedules
from engine.playground.repetition import Repetition
from engine.playground.session import Session
from engine.plots.plot import Plot
from tests.support.pilot import playing
from tui.generate.smoothing import draw_smoothing
from tui.transformer.parallel import draw_parallel, tokens_that_fit
from tui.transformer.race import draw_race

ROOMS = [(76, 13), (76, 20), (116, 36), (196, 50)]


def plain(lines):
    return "\n".join(each.plain for each in lines)


@pytest.mark.parametrize(("width", "height"), ROOMS)
@pytest.mark.parametrize("prompt", ["At six she went", "The", "zorp "])
def test_smoothings_rows_add_up_to_the_whole_in_every_room(workspace, prompt, width, height):
    session = Session(workspace)
    session.set_prompt(prompt)
    lines = draw_smoothing(session.smoothed(), width, height)
    assert len(lines) <= height
    assert max(each.cell_len for each in lines) <= width
    rows = re.findall(r" ([\d,]+) +([\d.]+)% +([\d.]+)%  (.*)", plain(lines))
    assert [sum(float(row[column]) for row in rows) for column in (1, 2)] == pytest.approx(
        [100, 100], abs=0.8
    )
    assert all("░" not in bar for count, _counted, _smoothed, bar in rows if count == "0")
    assert any("░" in bar for *_numbers, bar in rows)


def test_only_the_right_letters_are_lit():
    row = SimpleNamespace(model="lstm", answer="abcd", said="axcy", accuracy=0.5)
    lines = draw_race(SimpleNamespace(rows=[row], headline="", curves=Plot("", "", "", [])), 76, 20)
    [answer] = [each for each in lines if each.plain.startswith("LSTM")]
    lit = [answer.plain[span.start : span.end].strip() for span in answer.spans if "reverse" in span.style]
    assert lit == ["a", "c"]


@pytest.mark.parametrize(("width", "height"), ROOMS)
@pytest.mark.parametrize("tokens", [("a",), ("行者",) * 30, ("extraordinarily",) * 30])
def test_the_parallel_picture_fits_and_lights_a_round_at_a_time(tokens, width, height):
    schedules = Schedules(tokens_that_fit(tokens, width + 4), on_gpu=True)
    lines = draw_parallel(schedules, 1, width, height)
    assert len(lines) <= height
    assert max(each.cell_len for each in lines) <= width
    layers = [each for each in lines if each.plain.startswith("layer")]
    lit = [sum("reverse" in str(span.style) for span in each.spans) for each in layers]
    assert lit == [0, 1, 0, len(schedules.tokens)]


@pytest.mark.parametrize("name", ["kn", "list-kn"])
def test_an_ngram_is_as_surprised_the_second_time(adopt, workspace, name):
    adopt(name)
    session = Session(workspace)
    session.use(name)
    repetition = Repetition(session)
    sentence = repetition.sentences[0]
    [reader] = repetition.measure(sentence).readers
    steps = workspace.load(reader.model).score(sentence).steps[:-1]
    assert reader.first.bits == pytest.approx(reader.second.bits)
    assert reader.first.bits == pytest.approx(-sum(step.log_prob for step in steps) / 0.693147, rel=1e-4)


async def test_the_pages_turn_and_take_a_sentence_of_the_users_own():
    async with playing(size=(80, 24)) as user:
        await user.press("Z", "right", then="import GPT-2")
        await user.press("e")
        await user.enter("The [b] owl sang.", then="again The [b] owl sang.")
        await user.press("right", then="neither is faster")
        await user.press("space", then="does all the tokens at once, in 2 rounds")
        await user.press("right", then="copy this")


async def test_a_model_without_its_text_has_no_smoothing_to_show_but_reads_twice(gpt):
    async with playing() as user:
        await user.ask(lambda session: session.use("gpt"))
        await user.press("%", then="nothing to count")
        await user.press("Z", "right", then="gpt is surprised by")
