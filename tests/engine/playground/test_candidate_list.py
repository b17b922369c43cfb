import math

import numpy as np
import pytest

from engine.decoding.settings import Sampler
from engine.playground.session import Session


@pytest.fixture
def session(workspace):
    return Session(workspace)


def by_hand(session, temperature):
    """The model's probabilities from the highest down, tempered, without the markers that are never drawn."""
    everything = session.model.next(session.text(), top=0)
    weights = [0 if each.banned else each.p ** (1 / temperature) for each in everything]
    return np.array(weights) / sum(weights)


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_the_bars_the_cuts_and_the_tail_are_those_of_the_definitions(session, temperature):
    tempered = by_hand(session, temperature)
    top_k = tempered[tempered > 0][:20]
    count = 1 + int(np.argmax(np.cumsum(top_k) / top_k.sum() >= 0.6))
    sampled = top_k[:count] / top_k[:count].sum()

    listed = session.explorer.candidate_list(Sampler(temperature, top_k=20, top_p=0.6))
    assert [each.p_sampled for each in listed.candidates if each.p_sampled] == pytest.approx(sampled)
    assert listed.uncut == pytest.approx(tempered[: len(listed.uncut)])
    assert listed.cumulative[:2] == pytest.approx(np.cumsum(top_k)[:2] / top_k.sum())
    assert listed.cumulative[count - 2] < 0.6 <= listed.cumulative[count - 1]
    assert listed.remaining_sampled[0] == pytest.approx(1 - sampled[0])
    assert listed.cumulative[-1] == pytest.approx(1)
    assert listed.entropy_sampled == pytest.approx(-sum(p * math.log2(p) for p in sampled))
    first, second = listed.cuts
    assert first[:4] == ("top-k", 20, len(tempered), pytest.approx(top_k.sum()))
    assert second[:4] == ("top-p", count, 20, pytest.approx(top_k[:count].sum() / top_k.sum()))
    assert listed.candidates[second.rank - 1].p_sampled > 0 == listed.candidates[second.rank].p_sampled

    middle = int(math.sqrt(len(tempered) + 1))  # half way along a log scale of rank
    assert listed.tail[0] == pytest.approx(sampled[0])
    assert listed.tail[len(listed.tail) // 2] == pytest.approx(np.sort(tempered)[-middle])


def test_a_held_draw_is_the_token_that_joins_the_text_and_costs_no_randomness(session):
    session.sampler = Sampler(temperature=2)
    texts = []
    for holds in (True, False):
        session.rng = np.random.default_rng(1)
        session.rewind()
        for _ in range(8):
            if holds:
                before = session.text()
                session.draw_next()
                drawn = session.view().candidate_list.drawn
                assert session.text() == before
            session.step()
            if holds:
                assert session.view().last.rank == drawn.rank + 1
                assert session.view().candidate_list.drawn is None
        texts.append(session.text())
    assert texts[0] == texts[1]
