"""One step of training: predict each next token, measure the loss, and move the weights downhill.

    loss = −(1/N) Σ log P(target | the tokens before it),  where P = softmax(logits)

A batch is a few windows cut from the text. The targets are the same windows, moved on by one token:

    inputs    </s>  the   cat   sat
    targets   the   cat   sat   down

Each window is read from an empty state, so the gradient flows back that far and no further. `loop.py`
repeats this step on new batches, and checks on held-out text now and then. Any network will do whose
`forward` maps ids to logits and a state.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.training.batches import PAD

#: How much of Adam's running means, of the gradient and of its square, is kept at each step.
BETAS = (0.9, 0.99)


def batch_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """Both are (batch, time). A window that is shorter than the others has its targets filled with PAD."""
    logits, _ = network(inputs)  # (batch, time, V)
    every_prediction = logits.flatten(0, 1)  # (batch × time, V)
    every_target = targets.flatten()
    # This takes the softmax, the log of each target's probability, and the negated mean.
    return functional.cross_entropy(every_prediction, every_target, ignore_index=PAD)


def make_optimiser(network: nn.Module, learning_rate: float, weight_decay: float) -> torch.optim.AdamW:
    """Plain gradient descent is w ← w − η g. AdamW averages g, and divides it by its usual size.

    That bounds a step even when a gradient is huge, so we do without clipping. Its weight decay also
    shrinks the matrices a little at each step, against overfitting. `fast/optimisers.py` has the equations.
    """
    matrices = [weight for weight in network.parameters() if weight.dim() >= 2]
    vectors = [weight for weight in network.parameters() if weight.dim() < 2]
    groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": vectors, "weight_decay": 0}]
    return torch.optim.AdamW(groups, learning_rate, BETAS)


def train_step(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    inputs: Tensor,
    targets: Tensor,
    learning_rate: float,
) -> float:
    """Move the weights a little downhill. Returns the loss from before they moved."""
    for group in optimiser.param_groups:
        group["lr"] = learning_rate
    network.train()  # switches dropout on
    loss = batch_loss(network, inputs, targets)
    optimiser.zero_grad()
    torch.autograd.backward(loss)  # backpropagation: each weight's ∂loss/∂weight goes in its `.grad`
    optimiser.step()
    return loss.item()
