"""The picture under the text, and the sliders that reshape it."""

import re
from dataclasses import replace

import pytest
from rich.cells import cell_len

from engine.decoding.settings import Sampler
from engine.playground.candidate_list import Drawn
from engine.playground.session import Session
from tests.support.pilot import playing
from tui.generate.distribution import DistributionPicture
from tui.generate.sliders import Sliders


@pytest.fixture
def session(workspace):
    return Session(workspace)


def picture(listed, width=100, height=20, held_from=None, **options):
    drawing = DistributionPicture()
    if held_from:
        drawing.show(held_from, "temperature")
    drawing.show(listed, held_from and "temperature")
    return [line.plain for line in drawing.draw(width, height, **options)]


def bar_and_tick(row):
    """Where each ends, in cells."""
    return max(row.rfind(glyph) for glyph in "█▉▊▋▌▍▎▏"), row.index("┃")


def test_heat_shortens_the_best_bar_and_leaves_its_tick_and_the_scale(session):
    cool, even, hot = (session.explorer.candidate_list(Sampler(t)) for t in (0.8, 1, 3))
    drawings = [picture(listed, held_from=cool) for listed in (cool, even, hot)]
    (long, tick), (middling, same_tick), (short, last_tick) = (bar_and_tick(rows[1]) for rows in drawings)
    assert long > tick == same_tick == last_tick > short
    assert abs(middling - tick) <= 1
    assert len({rows[0] for rows in drawings}) == 1
    rest = [float(re.search(r" more +▒+▶ +\S+ +([\d.]+)%", "".join(rows))[1]) for rows in drawings]
    assert rest[0] < rest[1] < rest[2]


@pytest.mark.parametrize("temperature", [0.6, 0.7, 0.8, 0.95, 1.05, 2])
def test_the_ticks_are_in_order_and_never_on_the_wrong_side_of_a_bar(session, temperature):
    listed = session.explorer.candidate_list(Sampler(temperature))
    rows = zip(picture(listed, width=72, height=30)[1:20], listed.candidates, strict=False)
    ticked = [(bar_and_tick(row), each) for row, each in rows if "┃" in row]
    assert len(ticked) > 10
    ticks = [tick for (_end, tick), _each in ticked]
    assert ticks == sorted(ticks, reverse=True)
    assert all(each.p < each.p_sampled for (end, tick), each in ticked if tick < end)
    assert all(each.p > each.p_sampled for (end, tick), each in ticked if tick > end + 1)


@pytest.mark.parametrize("temperature", [0.7, 0.9, 1.1, 2])
def test_a_tick_is_inside_the_bar_if_the_sampler_has_raised_the_token(session, temperature):
    listed = session.explorer.candidate_list(Sampler(temperature))
    drawing = DistributionPicture()
    drawing.show(listed, None)
    for row, each in zip(drawing.draw(72, 30)[1:20], listed.candidates, strict=False):
        is_inside = any("reverse" in span.style for span in row.spans)
        assert "┃" not in row.plain or is_inside == (each.p_sampled > each.p)


def test_the_sum_is_called_cumulative_only_where_it_adds_up_the_sampled_column(session):
    with_top_k, with_top_p = (
        session.explorer.candidate_list(Sampler(**cut)) for cut in ({"top_k": 5}, {"top_p": 0.5})
    )
    assert picture(with_top_k)[0].endswith("cumulative")
    assert with_top_k.cumulative[0] == pytest.approx(with_top_k.candidates[0].p_sampled)
    assert picture(with_top_p)[0].endswith("sum before cut")


def test_long_evidence_takes_the_models_column_and_is_never_cut_inside_a_word(session):
    listed = session.explorer.candidate_list(Sampler())
    shares = "trigram 100% lstm   0% cache   0%"
    listed = replace(listed, evidence=(shares,) * len(listed.evidence))
    wide, usual, narrow = (picture(listed, width, details=True) for width in (100, 72, 60))
    assert ("model" in wide[0], "model" in usual[0]) == (True, False)
    assert usual[1].endswith(shares)
    assert narrow[1].endswith("trigram 100% lstm   0% …")
    assert cell_len(usual[1]) <= 72
    assert cell_len(narrow[1]) <= 60


def test_a_bar_that_outgrows_a_held_scale_says_so_and_fits_once_the_slider_is_let_go(session):
    usual, greedy = (session.explorer.candidate_list(Sampler(t)) for t in (1, 0))
    assert "▶" in picture(greedy, held_from=usual)[1]
    heading, best, cut, *_ = picture(greedy)
    assert "▶" not in best
    assert "100%" in heading
    assert "greedy cuts here: 1 of 1,340 kept · 5.9% under the model" in cut


def test_each_cut_is_a_line_under_the_last_token_that_it_keeps(session):
    rows = picture(session.explorer.candidate_list(Sampler(1, top_k=5, top_p=0.5)))
    assert "top-p cuts here: 3 of 5 kept" in rows[4]
    assert "top-k cuts here: 5 of 1,340 kept" in rows[7]
    assert [float(row.split()[-1][:-1]) >= 50 for row in rows[1:4]] == [False, False, True]
    assert re.search("░+.* – +100.0%$", rows[6])
    assert "│" in rows[-2]


@pytest.mark.parametrize(
    ("drawn", "lit"), [(Drawn("roof", 2), "▸ roof "), (Drawn("owl", 499), "▸ owl, one of 1,326 more")]
)
def test_the_drawn_token_is_lit_wherever_it_ranks(session, drawn, lit):
    drawing = DistributionPicture()
    drawing.show(replace(session.explorer.candidate_list(Sampler()), drawn=drawn), None)
    rows = [row for row in drawing.draw(72, 20) if "▸" in row.plain]
    assert [lit in row.plain for row in rows] == [True]
    assert "reverse" in str(rows[0].spans[0].style)


@pytest.mark.parametrize(("width", "height"), [(76, 4), (76, 12), (72, 21), (196, 45)])
def test_it_fills_its_room_and_no_more_with_wide_tokens_too(session, workspace, write, width, height):
    workspace.train(
        write("猫坐在墙上，狗在门口睡觉。\n" * 30 + "天地玄黄宇宙洪荒日月盈昃辰宿列张。\n"), name="zh"
    )
    for model in ("starter-kn", "zh"):
        session.use(model)
        for details in (False, True):
            rows = picture(
                session.explorer.candidate_list(Sampler(top_p=0.9)), width, height, details=details
            )
            assert len(rows) == height
            assert max(map(cell_len, rows)) == width


@pytest.mark.parametrize("is_tall", [False, True])
def test_a_knob_moves_along_its_track_and_other_pages_show_what_is_on(is_tall):
    sliders = Sliders(Sampler(0.5, min_p=0.1), focused="temperature")
    before = "\n".join(row.plain for row in sliders.draw(76, is_tall))
    sliders.sampler = Sampler(3, min_p=0.1)
    after = "\n".join(row.plain for row in sliders.draw(76, is_tall))
    assert after.index("●") > before.index("●")
    assert after.splitlines()[-1] == "min-p 0.1"
    sliders.choose(3)
    assert sliders.draw(76, is_tall)[0].plain.startswith("min-p")
    assert sliders.draw(76, is_tall)[-1].plain == "temperature 3"


async def test_a_slow_stream_shows_each_draw_and_a_pause_drops_it():
    async with playing() as user:
        await user.press("-", "-", "-", "space", then=lambda: user.view.candidate_list.drawn)
        await user.until(lambda: user.view.length > 5)
        await user.press("space")
        assert user.view.candidate_list.drawn is None
