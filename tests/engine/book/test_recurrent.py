"""The cells as they are written from their equations, against torch's fused kernels and by hand."""

import math

import pytest
import torch

from engine.book import cells
from engine.book.cells import CELLS, Weights
from engine.book.recurrent import RecurrentConfig, RecurrentNetwork
from engine.models.neural.fused import FusedRecurrentNetwork
from engine.models.neural.tensors import seeded


@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("cell", CELLS)
def test_the_equations_and_the_fused_kernel_agree_in_outputs_state_and_gradients(cell, layers):
    def results_of(network_class):
        with seeded(0):
            network = network_class(config).double()
            ids, start = torch.randint(11, (4, 7)), torch.randn_like(network.zero_state(4))
        logits, state = network(ids, start)
        loss = logits.sin().sum() + state.cos().sum()
        return logits, state, torch.autograd.grad(loss, list(network.parameters()))

    config = RecurrentConfig(cell=cell, vocabulary_size=11, embedding_size=6, width=9, layers=layers)
    torch.testing.assert_close(results_of(RecurrentNetwork), results_of(FusedRecurrentNetwork))


def test_an_lstm_with_its_forget_gate_open_and_its_input_gate_shut_remembers():
    nothing = torch.zeros(4, 1)
    shut, open_, half = -50.0, 50.0, 0.0
    weights = Weights(nothing, nothing, torch.tensor([shut, open_, 1.0, half]), torch.zeros(4))
    state = torch.zeros(1, 1), torch.full((1, 1), 0.7)
    for _ in range(100):
        state, _ = cells.lstm(torch.ones(1, 1), state, weights)
    assert [vector.item() for vector in state] == pytest.approx([math.tanh(0.7) / 2, 0.7])


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_generation_runs_the_equations(zoo, monkeypatch, cell):
    def blank(x, state, weights):
        return tuple(torch.zeros_like(vector) for vector in state), {}

    model = zoo.load(cell)
    [sound] = model.generate("The cat", seed=0, max_tokens=5, no_stop=True)
    monkeypatch.setitem(CELLS, cell, CELLS[cell]._replace(step=blank))
    [blanked] = model.generate("The cat", seed=0, max_tokens=5, no_stop=True)
    assert blanked.log_prob != pytest.approx(sound.log_prob)
