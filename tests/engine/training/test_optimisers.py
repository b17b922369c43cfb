"""Muon, SOAP and weight averaging. `book/test_train.py` holds AdamW to torch's."""

import pytest
import torch

from engine.models.neural.tensors import seeded
from engine.training.tuned.optimisers import SOAP, AdamW, Muon, WeightAverage, orthogonalised


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_keeps_a_gradients_directions_and_evens_out_their_lengths(shape):
    with seeded(0):
        U, _, V_transposed = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    gradient = U @ torch.diag(torch.logspace(0, -1.3, 12)) @ V_transposed
    in_the_same_directions = U.T @ orthogonalised(gradient[None])[0] @ V_transposed.T
    torch.testing.assert_close(in_the_same_directions, torch.eye(12), atol=0.35, rtol=0)


def test_muon_steps_each_matrix_as_if_it_were_alone():
    with seeded(0):
        gradients = {
            name: torch.randn(shape) for name, shape in zip("abc", [(4, 6), (6, 4), (4, 6)], strict=True)
        }
    gradients["c"] *= 100

    def stepped(names):
        weights = {name: torch.zeros_like(gradients[name]) for name in names}
        for name, weight in weights.items():
            weight.grad = gradients[name].clone()
        Muon(weights, weight_decay=0).step(1, 0.1)
        return weights

    torch.testing.assert_close(stepped("abc"), stepped("a") | stepped("b") | stepped("c"))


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
    average = WeightAverage(network)
    for t in range(1, steps + 1):
        torch.nn.init.constant_(network.weight, t)
        average.note_step(t)
        average.after(t)  # which changes nothing
    assert average.after(steps).weight.item() == pytest.approx(8 / 9 * steps, abs=4.5)
    assert average.after(steps).weight.item() > steps / 2
