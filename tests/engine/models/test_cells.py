"""The cells as they are written from their equations, against torch's fused kernels and by hand."""

import math

import pytest
import torch
from engine.models.neural.cells import CELLS, Weights

from engine.models.neural import cells, fused
from engine.models.neural.recurrent import RecurrentNetwork
from engine.models.neural.tensors import seeded


@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("cell", CELLS)
def test_the_equations_and_the_fused_kernel_agree_in_outputs_state_and_gradients(cell, layers):
    with seeded(0):
        network = RecurrentNetwork(
            cell, vocabulary_size=11, embedding_size=6, width=9, layers=layers
        ).double()
        ids = torch.randint(11, (7, 4))  # (time, batch)
        start = torch.randn_like(network.zero_hidden(4))

    def with_gradients(outputs, hidden):
        loss = network.logits(outputs).sin().sum() + hidden.cos().sum()
        return outputs, hidden, torch.autograd.grad(loss, list(network.parameters()))

    hidden, outputs = start, []
    for tokens in ids:
        output, hidden = network.step(tokens, hidden)
        outputs.append(output)
    plain = with_gradients(torch.stack(outputs), hidden)
    fast = with_gradients(*fused.run(network, network.embed(ids), start))
    torch.testing.assert_close(plain, fast)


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
