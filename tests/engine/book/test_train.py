"""The book's training, and the tuned learner held to it."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from engine.book import train
from engine.book.feedforward import FeedForwardNetwork
from engine.book.network import Dropout
from engine.book.recurrent import RecurrentNetwork
from engine.book.transformer import Transformer
from engine.models.neural.tensors import seeded
from engine.training import batches
from engine.training.plain import ModuleLearner
from engine.training.schedule import LearningRateSchedule
from engine.training.tuned import recurrent
from tests.support.networks import (
    BUILT_IN,
    CONFIGS,
    CPU,
    NO_TRICKS,
    PLAN,
    TRICKS,
    job_on,
    take_steps,
    tuned_learner,
)


def book_network(kind, **changes):
    """With no fused kernel."""
    network_class = {"feedforward": FeedForwardNetwork, "transformer": Transformer}.get(
        kind, RecurrentNetwork
    )
    return network_class(replace(CONFIGS[kind], **changes))


@pytest.fixture(autouse=True)
def seed():
    with seeded(0):
        yield


def test_a_batchs_targets_are_its_inputs_moved_on_by_one_from_all_over_the_text():
    inputs, targets = train.random_batch(torch.arange(10), batch_size=200, length=3)
    assert {tuple(row) for row in inputs.tolist()} == {(n, n + 1, n + 2) for n in range(7)}
    assert torch.equal(targets, inputs + 1)


def test_dropout_zeroes_its_share_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(20_000))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


def test_the_loss_is_the_mean_surprisal_of_the_targets_that_are_not_padding():
    network, inputs = book_network("rnn"), torch.tensor([[1, 2, 3]])
    log_probs = network(inputs)[0][0].log_softmax(dim=1)
    loss = train.batch_loss(network, inputs, torch.tensor([[2, 3, batches.PAD]]))
    torch.testing.assert_close(loss, -(log_probs[0, 2] + log_probs[1, 3]) / 2)


@pytest.mark.parametrize(("max_norm", "clipped"), [(1.0, [0.6, 0.8]), (6.0, [3, 4]), (0, [3, 4])])
def test_clipping_shortens_only_a_long_gradient_and_keeps_its_direction(max_norm, clipped):
    layer = nn.Linear(1, 1)
    layer.weight.grad, layer.bias.grad = torch.tensor([[3.0]]), torch.tensor([4.0])
    norm = train.clip_gradient([weight.grad for weight in layer.parameters()], max_norm)
    assert norm == 5
    assert [weight.grad.item() for weight in layer.parameters()] == pytest.approx(clipped)


def test_a_step_moves_the_weights_by_the_learning_rate_times_the_clipped_gradient():
    network = book_network("lstm")
    before = nn.utils.parameters_to_vector(network.parameters())
    optimiser = torch.optim.SGD(network.parameters())
    train.train_step(network, optimiser, torch.tensor([[1, 2]]), torch.tensor([[2, 3]]), 0.5, max_norm=0.1)
    moved = nn.utils.parameters_to_vector(network.parameters()) - before
    assert moved.norm().item() == pytest.approx(0.05, rel=1e-3)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_the_loop_teaches_every_network_what_takes_two_tokens_of_context(kind):
    network = book_network(kind)
    train.train(network, torch.tensor([1, 0, 2, 0] * 30), steps=120, length=8, learning_rate=0.02)
    logits, _ = network(torch.tensor([[0, 1, 0], [0, 2, 0]]))
    probs = logits[:, -1].softmax(dim=1)
    assert min(probs[0, 2], probs[1, 1]) > 0.8


@pytest.mark.parametrize("source", ["kn", "list-kn"], ids=["running text", "a list"])
@pytest.mark.parametrize("kind", BUILT_IN)
def test_with_its_tricks_off_the_tuned_learner_takes_the_books_steps(zoo, source, kind):
    corpus = zoo.load(source).corpus
    tuned = tuned_learner(corpus, kind, NO_TRICKS)

    def with_the_same_weights(vocabulary_size):
        network = book_network(kind, vocabulary_size=vocabulary_size)
        network.load_state_dict(tuned.network.state_dict())
        return network

    plain = ModuleLearner("plain", with_the_same_weights, job_on(corpus), PLAN, CPU)
    plain_losses = take_steps(plain, corpus, 20, lr_scale=0.7)
    assert take_steps(tuned, corpus, 20, lr_scale=0.7) == pytest.approx(plain_losses, abs=1e-4)
    assert plain_losses[-1] < plain_losses[0] - 0.2
    torch.testing.assert_close(tuned.network.state_dict(), plain.network.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("trick", TRICKS)
def test_each_trick_has_a_switch_of_its_own(zoo, trick, monkeypatch):
    monkeypatch.setattr(recurrent, "TOKENS_FOR_TOPICS", 0)
    corpus = zoo.load("kn").corpus
    kind = "transformer" if trick == "muon" else "lstm"
    changes = {"lr_schedule": LearningRateSchedule(final_scale=0.25)} if trick == "averaging" else {}

    def scores_with(tricks):
        learner = tuned_learner(corpus, kind, tricks, dropout=0.3, **changes)
        take_steps(learner, corpus, 12, lr_scale=1)
        return learner.model().score(corpus.train[:20]).tolist()

    assert scores_with(replace(NO_TRICKS, **{trick: True})) != scores_with(NO_TRICKS)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_dropout_is_on_while_a_network_learns_and_off_while_it_predicts(zoo, kind):
    def learner_with(dropout):
        def make(vocabulary_size):
            return book_network(kind, vocabulary_size=vocabulary_size, dropout=dropout)

        return ModuleLearner("plain", make, job_on(corpus), PLAN, CPU)

    corpus = zoo.load("kn").corpus
    dropping, whole, ids = learner_with(0.5), learner_with(0), corpus.train[:20]
    assert dropping.model().score(ids).tolist() == whole.model().score(ids).tolist()
    assert take_steps(dropping, corpus, 1, lr_scale=0) != take_steps(whole, corpus, 1, lr_scale=0)
