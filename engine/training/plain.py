"""One step of training, as the textbook has it: the full softmax, cross-entropy and AdamW.

    loss = −(1/N) Σ log P(target | the tokens before it),  where P = softmax(logits)

It takes any network whose `forward` maps ids (batch, time) to logits (batch, time, V) and a state.
Each window of text is read from an empty state, so the gradient flows back that far and no further.
`fast/` has the twin of this step, with the tricks that make it quick.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.training.batches import PAD

#: How much of Adam's running means, of the gradient and of its square, is kept at each step.
BETAS = (0.9, 0.99)


def batch_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """The mean loss. The targets are the inputs moved on by one token, and both are (batch, time)."""
    logits, _ = network(inputs)  # (batch, time, V)
    every_prediction = logits.flatten(0, 1)  # (batch × time, V)
    every_target = targets.flatten()
    # This takes the softmax, the log of each target's probability, and the negated mean.
    return functional.cross_entropy(every_prediction, every_target, ignore_index=PAD)


def make_optimiser(network: nn.Module, learning_rate: float, weight_decay: float) -> torch.optim.AdamW:
    """Weight decay shrinks the matrices, against overfitting. It spares the biases and the norms' gains."""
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
