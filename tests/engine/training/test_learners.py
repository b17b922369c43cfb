"""The plain learner and the tuned one, held together."""

import copy
from dataclasses import fields, replace

import pytest
import torch

from engine.models.neural.tensors import seeded
from engine.training.plain import PlainLearner
from engine.training.schedule import Ramp
from engine.training.tuned.optimisers import SOAP, AdamW, Average, orthogonalised
from engine.training.tuned.tricks import Tricks
from tests.support.networks import CPU, PLAN, job_on, take_steps, tuned_learner, windowed_learner

TRICKS = [field.name for field in fields(Tricks)]
NO_TRICKS = Tricks(**dict.fromkeys(TRICKS, False))
SHAPES = {"rnn": {}, "gru": {"layers": 2}, "lstm": {"width": 12}}


def learner_of(corpus, kind, tricks, **changes):
    if kind in SHAPES:
        return tuned_learner(corpus, kind, tricks, **SHAPES[kind], **changes)
    return windowed_learner(corpus, kind, tricks, **changes)


@pytest.mark.parametrize("source", ["kn", "list-kn"], ids=["running text", "a list"])
@pytest.mark.parametrize("kind", [*SHAPES, "feedforward", "transformer"])
def test_with_the_tricks_off_the_two_take_the_same_steps(zoo, source, kind):
    corpus = zoo.load(source).corpus
    tuned = learner_of(corpus, kind, NO_TRICKS)
    plain = PlainLearner("plain", lambda _: copy.deepcopy(tuned.network), job_on(corpus), PLAN, CPU)

    plain_losses = take_steps(plain, corpus, 20, lr_scale=0.7)
    assert take_steps(tuned, corpus, 20, lr_scale=0.7) == pytest.approx(plain_losses, abs=1e-4)
    assert plain_losses[-1] < plain_losses[0] - 0.2
    torch.testing.assert_close(tuned.network.state_dict(), plain.network.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("trick", TRICKS)
def test_each_trick_has_a_switch_of_its_own(zoo, trick, monkeypatch):
    monkeypatch.setattr("engine.training.tuned.recurrent._TOKENS_FOR_TOPICS", 0)
    corpus = zoo.load("kn").corpus
    kind = "transformer" if trick == "muon" else "lstm"
    changes = {"ramp": Ramp(last_rate=0.25)} if trick == "averaging" else {}

    def scores_with(tricks):
        learner = learner_of(corpus, kind, tricks, dropout=0.3, **changes)
        take_steps(learner, corpus, 12, lr_scale=1)
        return learner.model().score(corpus.train[:20]).tolist()

    assert scores_with(replace(NO_TRICKS, **{trick: True})) != scores_with(NO_TRICKS)


def test_the_plain_learner_drops_out_while_it_learns_and_not_while_it_predicts(zoo):
    corpus = zoo.load("kn").corpus
    network = tuned_learner(corpus, dropout=0.5).network
    plain = PlainLearner("plain", lambda _: network, job_on(corpus), PLAN, CPU)
    ids = corpus.train[:20]
    assert plain.model().score(ids).tolist() == plain.model().score(ids).tolist()
    with_dropout = take_steps(plain, corpus, 1, lr_scale=0)
    network.input_dropout = network.output_dropout = 0
    assert take_steps(plain, corpus, 1, lr_scale=0) != with_dropout


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_keeps_a_gradients_directions_and_evens_out_their_lengths(shape):
    with seeded(0):
        U, _, V_transposed = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    gradient = U @ torch.diag(torch.logspace(0, -1.3, 12)) @ V_transposed
    in_the_same_directions = U.T @ orthogonalised(gradient) @ V_transposed.T
    torch.testing.assert_close(in_the_same_directions, torch.eye(12), atol=0.35, rtol=0)


def test_soap_is_adamw_along_the_eigenvectors_of_the_first_gradient():
    with seeded(0):
        start, gradients = torch.randn(12, 5), torch.randn(20, 12, 5)
    Q = torch.linalg.eigh(gradients[0].T @ gradients[0]).eigenvectors
    weight, turned = start.clone(), start @ Q
    soap, adamw = SOAP({"w": weight}, weight_decay=0.1), AdamW({"w": turned}, weight_decay=0.1)
    for t, gradient in enumerate(gradients, 1):
        weight.grad, turned.grad = gradient, gradient @ Q
        soap.step(t, 0.1)
        adamw.step(t, 0.1)
    torch.testing.assert_close(weight, turned @ Q.T, atol=1e-3, rtol=0)


def test_soap_keeps_its_mean_gradient_when_its_axes_turn():
    with seeded(0):
        gradients = torch.randn(70, 12, 5)
    weight, mean = torch.zeros(12, 5), torch.zeros(12, 5)
    soap = SOAP({"w": weight}, weight_decay=0)
    for t, gradient in enumerate(gradients, 1):
        weight.grad = gradient
        soap.step(t, 0.1)
        mean = 0.9 * mean + 0.1 * gradient
    (m, _), (_, Q) = soap.moments.values()
    torch.testing.assert_close(m @ Q.T, mean, atol=1e-4, rtol=0)


@pytest.mark.parametrize("steps", [3, 800, 805])
def test_the_mean_of_the_weights_favours_late_steps_as_its_power_says(steps):
    network = torch.nn.Linear(1, 1, bias=False)
    average = Average(network)
    for t in range(1, steps + 1):
        torch.nn.init.constant_(network.weight, t)
        average.note_step(t)
        average.after(t)  # which changes nothing
    assert average.after(steps).weight.item() == pytest.approx(8 / 9 * steps, abs=4.5)
    assert average.after(steps).weight.item() > steps / 2
