"""Every way in which the tuned learner differs from the plain step of `book/train.py`, and why.

With all of these off, the two take the same steps, and a test holds them to that. Some more have no switch,
because they change only the speed: the fused networks (`models/neural/fused*.py`), and an AdamW and a loss
that are written out. The run's plan chooses its precision (`precision.py`). The tricks that need only a few
lines are here too.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from engine.base.arrays import Ids
from engine.book.network import EMBEDDING_STD, Dropout, Network
from engine.book.recurrent import RecurrentNetwork

_PSEUDO_COUNT = 0.5  # so that no token starts out impossible
_FIRST_OUTPUT_GAIN = 0.5  # under 1, so that at first the bias outweighs the untrained layers
_LONGEST_MEMORY = 100  # tokens, that a neuron starts out with
_RARITY = 3  # a power, which leaves most neurons' memories short


@dataclass(frozen=True)
class Tricks:
    #: Start the output bias at the tokens' log frequencies, and keep the rest of each logit small.
    #: The network then begins as a unigram model, and spends no steps on learning that "the" is common.
    unigram_start: bool = True

    #: Start a recurrent network on each batch from the hidden state that the batch before it left. The
    #: gradient still stops after the BPTT length, but the network learns to use context from further back.
    stateful: bool = True

    #: Show some of the words that occur only once as <unk>. New text is full of unknown words, and
    #: without this the network would never have read one.
    rare_words_as_unknown: bool = True

    #: Drop the same neurons at every token of a sequence ("locked" dropout). It needs far fewer random
    #: numbers than a new mask for each token, and regularises better.
    locked_dropout: bool = True

    #: Compare each target with a few hundred words and not with all V (`softmax.py`). For a vocabulary
    #: of words, the full softmax is most of a step's arithmetic.
    sampled_softmax: bool = True

    #: Update only the embedding's rows that the step has used, by RMSprop (`optimisers.py`). AdamW would
    #: pass over all V rows several times, and undo what the sampled softmax saves.
    sparse_embedding: bool = True

    #: Update the matrices of a Transformer or a feed-forward network by Muon (`optimisers.py`), and not by
    #: AdamW. A step takes a sixth longer, but a short run on characters ends about 0.1 nats lower.
    muon: bool = True

    #: Update the matrices of a recurrent layer by SOAP (`optimisers.py`), and not by AdamW. A step takes a
    #: tenth longer, and learns more, above all from a large batch.
    soap: bool = True

    #: Predict with the mean of the recent weights (`optimisers.py`), unless the learning rate decays to 0.
    averaging: bool = True

    #: Start a few of an LSTM's neurons with the forget gate open and the input gate shut, as Tallec and
    #: Ollivier (2018) do. They then remember for many tokens from the start, which is slow to learn.
    #: It is for a long running text, where there is a topic to be remembered.
    long_memories: bool = True


ALL_TRICKS = Tricks()


@torch.no_grad()
def start_as_unigram(network: Network, counts: Ids, seed: int) -> None:
    frequencies = (counts + _PSEUDO_COUNT) / counts.sum()
    network.bias.copy_(torch.from_numpy(np.log(frequencies)))
    network.norm_out.weight.fill_(_FIRST_OUTPUT_GAIN)
    # Drawn apart from the layers, so that a seed gives the same embedding whichever the cell.
    generator = torch.Generator().manual_seed(seed + 1)
    network.embedding.normal_(std=EMBEDDING_STD, generator=generator)


def lengthen_memories(network: RecurrentNetwork) -> None:
    """With a bias of log T, a forget gate is near 1 − 1 / T, and so keeps what it has for about T tokens."""
    tokens_kept = 1 + _LONGEST_MEMORY * torch.rand(network.config.layers, network.config.width) ** _RARITY
    bias_gates_to_remember(network, tokens_kept.log())


@torch.no_grad()
def bias_gates_to_remember(network: RecurrentNetwork, biases: Tensor) -> None:
    """Before training, set the gates to keep the state and write little over it (Tallec and Ollivier, 2018).

    `biases` is (layers, width).
    """
    for bias, (_, _, _, U_bias) in zip(biases, network.cell.all_weights, strict=True):
        if network.config.cell == "lstm":
            input_gate, forget_gate, _, _ = U_bias.chunk(4)
            forget_gate += bias
            input_gate -= bias
        elif network.config.cell == "gru":
            _, update_gate, _ = U_bias.chunk(3)  # this one gate does both jobs
            update_gate += bias


class SeededDropout(Dropout):
    """For vectors of shape (batch, time, size). It draws from the step's generator, and can lock its mask."""

    rng: np.random.Generator

    def __init__(self, p: float, locked: bool) -> None:
        super().__init__(p)
        self.locked = locked

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        batch_size, length, size = x.shape
        kept = self.rng.random((batch_size, 1 if self.locked else length, size), np.float32) < 1 - self.p
        mask = kept / np.float32(1 - self.p)
        return x * torch.from_numpy(mask).to(x.device)


def replace_dropout(network: nn.Module, locked: bool) -> list[SeededDropout]:
    """Returns the modules that it has put in the place of the network's own."""
    replacements = []
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, Dropout):
                replacements.append(SeededDropout(child.p, locked))
                setattr(parent, name, replacements[-1])
    return replacements
