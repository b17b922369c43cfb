"""The networks' fast twins are held to the book's, and the quick ways of scoring to the plain ones."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from engine.book.recurrent import RecurrentNetwork
from engine.book.transformer import Transformer, TransformerConfig
from engine.machine import devices
from engine.models.neural import full_softmax, long_texts
from engine.models.neural.full_softmax import FullSoftmax
from engine.models.neural.fused import FusedRecurrentNetwork
from engine.models.neural.fused_transformer import FusedTransformer
from engine.models.neural.long_texts import LongTextReader
from engine.models.neural.modules import StatefulModel, on_trial
from engine.models.neural.tensors import seeded
from engine.models.protocol import LanguageModel
from engine.training.tuned.softmax import cross_entropy_with_gradient
from tests.support.networks import CONFIGS
from tests.support.spying import spy

TRANSFORMER = TransformerConfig(vocabulary_size=9, width=8, layers=2, heads=2, context_length=4)


@pytest.mark.parametrize(
    ("plain", "twin", "config"),
    [(RecurrentNetwork, FusedRecurrentNetwork, CONFIGS["gru"]), (Transformer, FusedTransformer, TRANSFORMER)],
)
def test_a_twin_has_the_books_logits_and_gradients_across_two_calls(plain, twin, config):
    with seeded(0):
        ids, weighting = torch.randint(9, (3, 11)), torch.randn(3, 11, 9)

    def results(network_class):
        network = on_trial(lambda _: network_class(config), 9).train()
        first, state = network(ids[:, :6])
        logits = torch.cat([first, network(ids[:, 6:], state)[0]], dim=1)
        (logits * weighting).sum().backward()
        return {"logits": logits, **{name: weight.grad for name, weight in network.named_parameters()}}

    torch.testing.assert_close(results(twin), results(plain), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("scale", [1, 300])  # at 300, a target's probability rounds to 0
def test_the_loss_that_is_written_out_is_torchs(scale):
    with seeded(0):
        logits, targets = (scale * torch.randn(6, 5)).requires_grad_(), torch.randint(5, (6,))
    expected = functional.cross_entropy(logits, targets)
    expected.backward()
    loss, gradient = cross_entropy_with_gradient(logits.detach(), targets)
    assert loss == pytest.approx(expected.item())
    torch.testing.assert_close(gradient, logits.grad)


@pytest.mark.parametrize("by_onednn", [False, True])
@pytest.mark.parametrize("shift", [0, 100, -100])  # exp overflows, and rounds to 0
def test_the_softmax_in_slices_is_torchs(monkeypatch, shift, by_onednn):
    if by_onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("this torch has no oneDNN")
    monkeypatch.setattr(devices, "has_bfloat16", lambda device: by_onednn)
    monkeypatch.setattr(full_softmax, "_WORDS_AT_ONCE", 4)
    network = on_trial(lambda _: Transformer(TRANSFORMER), 9).requires_grad_(False)
    network.bias += shift
    with seeded(0):
        outputs, targets = torch.randn(8, 70).T, torch.randint(9, (70,))
    expected = -functional.cross_entropy(network.logits(outputs), targets, reduction="none")
    torch.testing.assert_close(FullSoftmax(network).log_probs(outputs, targets), expected, atol=1e-4, rtol=0)


@pytest.fixture
def short_lanes(monkeypatch):
    for name, value in {"_LANES": 3, "_LANE_TOKENS": 200, "_SHORTEST_LANE": 100, "_CHECK_EVERY": 8}.items():
        monkeypatch.setattr(long_texts, name, value)


@pytest.mark.parametrize(("forget_bias", "joins"), [(2, [True, True, True]), (30, [False])])
def test_joined_lanes_read_as_one_stream_does_however_long_the_memory(
    short_lanes, monkeypatch, forget_bias, joins
):
    network = on_trial(lambda _: FusedRecurrentNetwork(CONFIGS["lstm"]), 9).eval().requires_grad_(False)
    input_gate, forget_gate, _, _ = network.cell.bias_hh_l0.chunk(4)
    forget_gate += forget_bias
    input_gate -= min(forget_bias, 5)
    inputs, reader = np.random.default_rng(0).integers(9, size=1601), LongTextReader(network, 1024)
    attempts = spy(monkeypatch, LongTextReader, "_joined")
    in_lanes, in_one = (
        torch.cat(list(way(inputs))) for way in (reader.in_joined_lanes, reader.in_one_stream)
    )
    torch.testing.assert_close(in_lanes, in_one, atol=2e-3, rtol=0)
    assert [attempt.result is not None for attempt in attempts] == joins


def test_a_long_text_has_the_perplexity_that_one_stream_gives(zoo, request, monkeypatch):
    model = zoo.load("lstm")
    ids = model.corpus.train[:1500]
    plain = model.language_model.score(ids)
    request.getfixturevalue("short_lanes")
    attempts = spy(monkeypatch, LongTextReader, "_joined")
    assert model.language_model.score(ids).mean() == pytest.approx(plain.mean(), abs=1e-5)
    assert attempts


@pytest.mark.parametrize("length", [2, 4, 30])
@pytest.mark.parametrize("name", ["kn", "lstm", "gru", "feedforward", "transformer", "mix", "list-lstm"])
def test_a_windows_last_token_is_scored_as_by_stepping(zoo, monkeypatch, name, length):
    monkeypatch.setattr(long_texts, "_BATCH_TOKENS", 35)
    model = zoo.load(name).language_model
    windows = zoo.load(name).corpus.train[: 5 * length].reshape(5, length)
    assert model.score_last(windows) == pytest.approx(LanguageModel.score_last(model, windows), abs=1e-4)


def test_gradient_norms_are_the_same_in_small_batches(zoo, monkeypatch):
    model, windows = zoo.load("lstm").language_model, zoo.load("lstm").corpus.train[:70].reshape(7, 10)
    at_once = model.gradient_norms(windows)
    monkeypatch.setattr("engine.models.neural.model._GRADIENT_TOKENS", 25)
    assert model.gradient_norms(windows) == pytest.approx(at_once, rel=1e-4)


class Students(nn.Module):
    """`pack` and `unpack` are between torch's (h, c) and the state that it hands out."""

    def __init__(self, size, pack, unpack, mix=lambda x: x):
        super().__init__()
        self.embed, self.output = nn.Embedding(size, 6), nn.Linear(6, size)
        self.lstm = nn.LSTM(6, 6, num_layers=3, batch_first=True)
        self.pack, self.unpack, self.mix = pack, unpack, mix

    def forward(self, ids, hidden=None):
        x, hidden = self.lstm(self.embed(ids), None if hidden is None else self.unpack(hidden))
        return self.output(self.mix(x)), self.pack(hidden)


@pytest.mark.parametrize("text", ["kn", "list-kn"])
@pytest.mark.parametrize(
    ("ways", "calls"),
    [
        ((tuple, tuple), 2),
        ((lambda state: [torch.stack(state)], lambda state: tuple(state[0])), 2),
        ((lambda state: {"both": state}, lambda state: state["both"]), 5),
        ((lambda state: torch.stack(state).flatten(), lambda state: tuple(state.view(2, 3, -1, 6))), 5),
        ((tuple, tuple, lambda x: x + x.mean(dim=0)), 5),  # its texts affect each other
    ],
)
def test_a_students_states_share_a_batch_only_if_that_changes_nothing(zoo, monkeypatch, text, ways, calls):
    codec = zoo.load(text).codec
    model = StatefulModel("own", codec, on_trial(lambda size: Students(size, *ways), len(codec.tokens)), 8)
    states, tokens = [model.read([3, 4]), model.blank(), *map(model.read, ([5], [6], [7]))], [8, 9, 0, 2, 3]
    alone = [model.advance([state], [token])[0] for state, token in zip(states, tokens, strict=True)]
    model.advance(states, tokens)  # which tries the module out
    forwards = spy(monkeypatch, Students, "forward")
    together = model.advance(states, tokens)
    assert len(forwards) == calls
    further = [
        model.log_probs([model.advance([state], [4])[0] for state in each]) for each in (alone, together)
    ]
    np.testing.assert_allclose(*further, atol=1e-5)
