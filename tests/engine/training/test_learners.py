"""The plain learner and the tuned one, held together."""

import copy
from dataclasses import fields, replace

import pytest
import torch

from engine.training.fast.tricks import Tricks
from engine.training.plain_learner import PlainLearner
from tests.support.networks import CPU, PLAN, job_on, take_steps, tuned_learner

TRICKS = [field.name for field in fields(Tricks)]
NO_TRICKS = Tricks(**dict.fromkeys(TRICKS, False))


@pytest.mark.parametrize("source", ["kn", "list-kn"], ids=["running text", "a list"])
@pytest.mark.parametrize(("cell", "shape"), [("rnn", {}), ("gru", {"layers": 2}), ("lstm", {"width": 12})])
def test_with_the_tricks_off_the_two_take_the_same_steps(zoo, source, cell, shape):
    corpus = zoo.load(source).corpus
    tuned = tuned_learner(corpus, cell, NO_TRICKS, **shape)
    plain = PlainLearner(lambda _: copy.deepcopy(tuned.network), job_on(corpus), PLAN, CPU)

    plain_losses = take_steps(plain, corpus, 20, lr_scale=0.7)
    assert take_steps(tuned, corpus, 20, lr_scale=0.7) == pytest.approx(plain_losses, abs=1e-4)
    assert plain_losses[-1] < plain_losses[0] - 0.2
    torch.testing.assert_close(tuned.network.state_dict(), plain.network.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("trick", TRICKS)
def test_each_trick_has_a_switch_of_its_own(zoo, trick):
    corpus = zoo.load("kn").corpus
    without = tuned_learner(corpus, tricks=NO_TRICKS, dropout=0.3)
    with_it = tuned_learner(corpus, tricks=replace(NO_TRICKS, **{trick: True}), dropout=0.3)
    assert take_steps(with_it, corpus, 6, lr_scale=1) != take_steps(without, corpus, 6, lr_scale=1)


def test_the_plain_learner_drops_out_while_it_learns_and_not_while_it_predicts(zoo):
    corpus = zoo.load("kn").corpus
    network = tuned_learner(corpus, dropout=0.5).network
    plain = PlainLearner(lambda _: network, job_on(corpus), PLAN, CPU)
    ids = corpus.train[:20]
    assert plain.model().score(ids).tolist() == plain.model().score(ids).tolist()
    with_dropout = take_steps(plain, corpus, 1, lr_scale=0)
    network.input_dropout = network.output_dropout = 0
    assert take_steps(plain, corpus, 1, lr_scale=0) != with_dropout
