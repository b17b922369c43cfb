"""Every way in which the tuned learner differs from the plain one, and why.

With all of these off, the two take the same steps, and a test holds them to that. Two more have no
switch, because they change only the speed: torch's fused kernels (`models/neural/fused.py`), and an
AdamW that is written out (`optimisers.py`).
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.book.recurrent import RecurrentNetwork


@dataclass(frozen=True)
class Tricks:
    #: Start the output bias at the tokens' log frequencies, and keep the rest of each logit small.
    #: The network then begins as a unigram model, and spends no steps on learning that "the" is common.
    unigram_start: bool = True

    #: Begin each of a recurrent network's windows from the state that the one before it left. The gradient
    #: still stops at the window's edge, but the network learns to use what it remembers from further back.
    carried_state: bool = True

    #: Show some of the words that occur only once as <unk>. New text is full of unknown words, and
    #: without this the network would never have read one.
    rare_words_as_unknown: bool = True

    #: Drop the same units at every token of a window ("locked" dropout). It needs far fewer random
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

    #: Predict with the mean of the recent weights (`averaging.py`), if the rate is not to fall to 0.
    averaging: bool = True

    #: Start a few of an LSTM's units with the forget gate open and the input gate shut, as Tallec and
    #: Ollivier (2018) do. They then remember for many tokens from the first, which is slow to be learned.
    #: It is for a long running text in words, where there is a topic to be remembered.
    long_memories: bool = True


ALL_TRICKS = Tricks()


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
