r"""Training: predict each next token of a text, measure the loss, and move the weights downhill.

    loss = −(1/N) Σ log P(target | the tokens before it)     the cross-entropy. exp(loss) is the perplexity
    θ ← θ − η ∂loss/∂θ                                       gradient descent: weight θ, learning rate η

The text is its own teacher. The inputs are a stretch of it, and the targets are that stretch moved on by one
token. The network is always given the true tokens, and never its own predictions ("teacher forcing").

    inputs    the   cat   sat
    targets   cat   sat   down

Any network of the earlier chapters will do. Here is an LSTM, from a text to its perplexity and its own words:

>>> from engine.book.generate import generate
>>> from engine.book.network import network_model
>>> from engine.book.perplexity import perplexity, score
>>> from engine.book.recurrent import RecurrentConfig, RecurrentNetwork
>>> from engine.book.tokens import build_vocabulary, decode, encode, encode_prompt, tokenise
>>> sentences = tokenise("the cat sat\nthe dog ran\n" * 10)
>>> vocabulary = build_vocabulary(sentences)
>>> _ = torch.manual_seed(0)
>>> config = RecurrentConfig(cell="lstm", vocabulary_size=len(vocabulary), embedding_size=8, width=16)
>>> network = RecurrentNetwork(config)
>>> losses = train(network, encode(sentences, vocabulary), steps=100, length=8, learning_rate=0.03)
>>> model = network_model(network)
>>> perplexity(score(model, encode(tokenise("the dog ran"), vocabulary))) < 1.5
True
>>> prompt, end = encode_prompt("the dog", vocabulary), vocabulary.index("</s>")
>>> ids = generate(model, prompt, end, max_tokens=10, choose=lambda log_probs: int(log_probs.argmax()))
>>> decode(list(ids), vocabulary)
['ran', '</s>']
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

#: A target that is not scored. The app fills out short sequences with it, to make a batch rectangular.
PAD = -1
#: How much of Adam's running means, of the gradient and of its square, is kept at each step.
BETAS = (0.9, 0.99)
#: The usual bound on the gradient's norm.
MAX_NORM = 1.0


def random_batch(ids: Tensor, batch_size: int, length: int) -> tuple[Tensor, Tensor]:
    """Stretches from random places in a text: the inputs and their targets, both (batch, time)."""
    starts = torch.randint(len(ids) - length, (batch_size, 1))
    positions = starts + torch.arange(length)
    return ids[positions], ids[positions + 1]


def batch_loss(network: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy, −(1/N) Σ log P(target), in nats. Inputs and targets are ids, (batch, time)."""
    logits, _ = network(inputs)  # (batch, time, V)
    # This takes the softmax, the log of each target's probability, and the negated mean.
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=PAD)


def clip_gradient(gradients: Sequence[Tensor], max_norm: float) -> float:
    """If ‖g‖ > max_norm, then g ← g × max_norm / ‖g‖, where g is the gradient of all the weights together.

    A gradient that goes back through many steps can explode as well as vanish. Clipping keeps its direction
    and bounds its length, so that one bad batch cannot wreck the weights. A `max_norm` of 0 turns it off.
    Returns ‖g‖ as it was.
    """
    norm = float(torch.stack([g.norm() for g in gradients]).norm())
    if 0 < max_norm < norm:
        for g in gradients:
            g *= max_norm / norm
    return norm


def make_optimiser(network: nn.Module, learning_rate: float, weight_decay: float) -> torch.optim.AdamW:
    """AdamW: gradient descent in which each weight's step is scaled by the usual size of its gradient g.

        m ← β₁ m + (1 − β₁) g          the running mean of the gradient
        v ← β₂ v + (1 − β₂) g²         and of its square
        θ ← (1 − η λ) θ − η m / √v     but for a correction in the first steps, as m and v start at 0

    The weight decay λ shrinks the matrices a little at each step, against overfitting. Biases are spared.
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
    max_norm: float = 0,
) -> tuple[float, float]:
    """One step of gradient descent on a batch. Returns the loss before it, and the gradient's norm.

    For a recurrent network, the backward pass is backpropagation through time (BPTT): the gradient flows
    back through the hidden state from each token to the one before. It stops where the inputs begin, so
    their length is the BPTT length.
    """
    for group in optimiser.param_groups:  # set at every step, so that a caller can lower it over time
        group["lr"] = learning_rate
    network.train()  # switches dropout on
    loss = batch_loss(network, inputs, targets)  # the forward pass
    optimiser.zero_grad()
    torch.autograd.backward(loss)  # the backward pass: each weight's ∂loss/∂θ goes in its `.grad`
    gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
    norm = clip_gradient(gradients, max_norm)
    optimiser.step()
    return loss.item(), norm


def train(
    network: nn.Module,
    ids: Sequence[int],
    steps: int,
    batch_size: int = 16,
    length: int = 32,
    learning_rate: float = 0.003,
) -> list[float]:
    """The training loop, on a text of token ids. Returns the loss at each step."""
    optimiser = make_optimiser(network, learning_rate, weight_decay=0.01)
    text = torch.as_tensor(ids)
    length = min(length, len(text) - 1)  # a short text is one stretch
    losses = []
    for _ in range(steps):
        inputs, targets = random_batch(text, batch_size, length)
        loss, _norm = train_step(network, optimiser, inputs, targets, learning_rate, MAX_NORM)
        losses.append(loss)
    network.eval()  # switches dropout off
    return losses
