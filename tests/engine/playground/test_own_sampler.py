"""A student's sampler in the place of ours."""

import math
from pathlib import Path

import pytest

from engine import UserError
from engine.decoding.settings import Sampler
from engine.playground.session import Session, likely_sampler_file
from engine.plugins.draws import all_seeded
from tests.support.games import (
    CORRECT,
    DROPS_THE_CROSSING_TOKEN,
    MULTIPLIES,
    TAKES_THE_LEAST_PROBABLE,
    in_the_playground,
)
from tests.support.homework import BIGRAM, HEAD
from tests.support.plugins import changed

#: After "go": north 50%, south 30%, east 15% and west 5%.
WAYS = "go north\n" * 10 + "go south\n" * 6 + "go east\n" * 3 + "go west\n"


@pytest.fixture
def session(workspace, write):
    workspace.train(write(WAYS), name="ways", order=2, smoothing="mle", tokens="space", unit="line")
    session = Session(workspace)
    session.use("ways")
    session.set_prompt("go ")
    session.sampler = Sampler(temperature=1, top_p=0.7)
    with all_seeded(0):
        yield session


@pytest.fixture
def use(session, write):
    return lambda source: session.use_own_sampler(str(write(source, "homework.py")))


def whole_tally(session):
    while session.measure_some(math.inf):
        pass
    view = session.view()
    assert [each.token for each in view.candidate_list.candidates[:2]] == ["north", "south"]
    assert view.draws.count == 2000
    return view.draws


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (Sampler(temperature=1, top_p=0.7), [5 / 8, 3 / 8, 0, 0]),
        (Sampler(temperature=0.5), [100 / 146, 36 / 146, 9 / 146, 1 / 146]),
        (Sampler(temperature=0), [1, 0, 0, 0]),
        (Sampler(temperature=1, top_k=3), [10 / 19, 6 / 19, 3 / 19, 0]),
        (Sampler(temperature=1, ban=("north",)), [0, 0.6, 0.3, 0.1]),
    ],
    ids=["top-p", "temperature", "greedy", "top-k", "a ban"],
)
def test_a_correct_sampler_agrees_with_the_book(session, use, sampler, expected):
    use(CORRECT)
    session.view()  # a tally under other settings, which must not count
    session.sampler = sampler
    draws = whole_tally(session)
    assert draws.expected[:4] == pytest.approx(expected, abs=1e-6)
    assert draws.drawn[:4] == pytest.approx(expected, abs=0.04)
    assert (draws.agree, draws.outside, draws.checks, draws.mistake) == (True, 0, (6, 6), None)


@pytest.mark.parametrize("comparison", ["<", "<="])
def test_a_sum_that_is_just_p_may_be_rounded_either_way(session, use, comparison):
    use(changed(CORRECT, "< top_p", f"{comparison} top_p {'-' if comparison == '<' else '+'} 1e-6"))
    session.sampler = Sampler(temperature=1, top_p=0.8)
    draws = whole_tally(session)
    assert (draws.agree, draws.drawn[2] > 0) == (True, comparison == "<=")


def test_any_of_the_tokens_that_tie_at_the_edge_may_be_kept(session, use, workspace, write):
    text = write("go north\n" * 4 + "go south\n" * 3 + "go east\ngo west\ngo up\n", "ties.txt")
    workspace.train(text, name="ties", order=2, smoothing="mle", tokens="space", unit="line")
    session.use("ties")
    session.set_prompt("go ")
    session.sampler = Sampler(temperature=1, top_p=0.75)
    last_first = "ranked, ids = probs.sort(stable=True); ranked, ids = ranked.flip(0), ids.flip(0)"
    use(changed(CORRECT, "ranked, ids = probs.sort(descending=True)", last_first))
    draws = whole_tally(session)
    assert draws.expected[:5] == pytest.approx([1 / 2, 3 / 8, 0, 0, 1 / 8], abs=1e-6)
    assert (draws.agree, draws.outside) == (True, 0)


def test_one_that_drops_the_token_that_crosses_p_does_not(session, use):
    use(DROPS_THE_CROSSING_TOKEN)
    draws = whole_tally(session)
    assert (draws.expected[:2], draws.drawn[:2]) == (pytest.approx((5 / 8, 3 / 8)), (1, 0))
    assert (draws.agree, draws.outside) == (False, 0)
    assert draws.checks < (6, 6)
    assert "crosses p" in draws.mistake


def test_one_that_multiplies_by_the_temperature_draws_outside_the_nucleus(session, use):
    use(MULTIPLIES)
    session.sampler = Sampler(temperature=0.5, top_p=0.8)
    draws = whole_tally(session)
    assert draws.expected[:3] == pytest.approx([25 / 34, 9 / 34, 0], abs=1e-6)
    assert draws.outside == round(2000 * draws.drawn[2]) > 300
    assert not draws.agree
    assert "multipl" in draws.mistake


def test_it_draws_the_stream_until_it_is_stopped(session, use):
    use(TAKES_THE_LEAST_PROBABLE)
    session.step()
    assert session.text() == "go west"  # which top-p would have cut
    session.stop_own_sampler()
    session.take_back()
    session.step()
    assert session.text() in ("go north", "go south")
    assert (session.view().has_own_sampler, session.view().draws) == (False, None)


def test_it_goes_on_drawing_while_a_rival_has_the_tallys_room(session, use):
    session.set_rival("ways")
    use(TAKES_THE_LEAST_PROBABLE)
    assert session.view().pairing is None
    session.set_rival("ways")
    session.step()
    view = session.view()
    assert (session.text(), view.has_own_sampler, view.draws) == ("go west", True, None)
    session.set_rival(None)
    assert session.view().draws.count


def test_a_dead_end_has_no_tally(session, use):
    use(CORRECT)
    session.sampler = Sampler(ban=("north", "south", "east", "west"))
    view = session.view()
    assert (view.has_own_sampler, view.draws) == (True, None)


@pytest.mark.parametrize("first", [Session.view, Session.draw_next], ids=["in the tally", "in the stream"])
@pytest.mark.parametrize(
    ("statement", "said"),
    [("1 / 0", "ZeroDivisionError"), ("return 'north'", "returned 'north'"), ("return 99", "returned 99")],
)
def test_one_that_fails_hands_back_to_the_built_in_sampler(session, use, first, statement, said):
    use(in_the_playground(statement))
    first(session)
    session.step()
    [note] = session.notes
    assert note.text.startswith("The built-in sampler has taken over.")
    assert said in note.text
    assert "homework.py" in note.text
    assert session.text() in ("go north", "go south")
    assert not session.view().has_own_sampler


def test_a_token_that_cannot_come_never_joins_the_text(session, use):
    use(in_the_playground("return 1"))
    session.step()
    assert "drew “<unk>”, whose logit was −∞" in session.notes[0].text
    assert session.text() in ("go north", "go south")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "homework.py has no function called sample_with_temperature"),
        (HEAD + BIGRAM, "homework.py has no function called sample_with_temperature"),
        ("def sample_with_temperature(logits): return 0", r"does not take \(logits, temperature, top_p\)"),
        ("def sample_with_temperature(logits, temperature, top_p): pass", "returned None"),
        ("def sample_with_temperature(", "homework.py"),
    ],
)
def test_a_file_with_no_sampler_that_runs_is_refused(session, use, source, said):
    with pytest.raises(UserError, match=said):
        use(source)
    assert not session.view().has_own_sampler


def test_a_file_that_has_been_mended_is_read_again(session, use):
    use(DROPS_THE_CROSSING_TOKEN)
    use(CORRECT)
    assert whole_tally(session).agree


def test_the_file_that_is_offered_is_the_last_one_plugged_in(session, write, monkeypatch):
    assert likely_sampler_file() == "homework.py"
    path = write(CORRECT, "work/mine.py")
    session.use_own_sampler(str(path))
    assert Path(likely_sampler_file()) == Path("work/mine.py")
    monkeypatch.chdir(session.workspace.home.path)
    assert Path(likely_sampler_file()) == path
