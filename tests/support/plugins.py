"""The manual's two examples of a user's own model, and ways to spoil them."""

import re
from pathlib import Path

from engine.kinds import KINDS, UNUSABLE
from engine.plugins import registry

_MANUAL = Path(__file__).parents[2] / "docs/plugins.md"
COUNTING, NETWORK = re.findall(r"(?s)```python\n(.*?)```", _MANUAL.read_text())

STATELESS = """
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.attention = nn.MultiheadAttention(width, 2, batch_first=True)

    def forward(self, x, mask=None):
        return x + self.attention(x, x, x, attn_mask=mask)[0]


class Attentive(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.tokens, self.places = nn.Embedding(size, 16), nn.Embedding(32, 16)
        self.blocks = nn.ModuleList([Block(16) for _ in range(1)])
        self.output = nn.Linear(16, size)

    def forward(self, ids, hidden=None):
        time = ids.shape[1]
        x = self.tokens(ids) + self.places(torch.arange(time))
        for block in self.blocks:
            x = block(x, torch.ones(time, time, dtype=torch.bool).triu(1))
        return self.output(x), None
"""
#: As courses write them. This one takes the previous word, and its V counts <s> where ours counts <unk>.
PREVIOUS_WORD = """
from collections import Counter


class Laplace:
    def __init__(self, k=1.0):
        self.k, self.pairs, self.singles, self.types = k, Counter(), Counter(), set()

    def train(self, texts):
        for text in texts:
            marked = ["<s>"] + text + ["</s>"]
            self.types.update(marked)
            self.singles.update(marked)
            self.pairs.update(zip(marked, marked[1:]))

    def prob(self, a, b):
        count = self.pairs[b, a]
        return (count + self.k) / (self.singles[b] + self.k * len(self.types))
"""
SIZED = """
from torch import nn


class Sized(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim):
        super().__init__()
        self.table = nn.Embedding(vocab_size, embed_dim)
        self.cell = nn.LSTM(embed_dim, hidden_dim, batch_first=True)
        self.head = nn.Linear(hidden_dim, vocab_size)

    def forward(self, x, state=None):
        outputs, state = self.cell(self.table(x), state)
        return self.head(outputs), state
"""
#: As the small GPTs are written: it has a config, and without targets gives only the last token's logits.
CONFIGURED = """
from dataclasses import dataclass

import torch
from torch import nn


@dataclass
class Config:
    vocab_size: int = 50000
    n_embd: int = 24
    block_size: int = 16
    gain: float = 1.0


class Mixer(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.gain, self.linear = config.gain, nn.Linear(config.n_embd, config.n_embd)

    def forward(self, x):
        return x + self.gain * self.linear(x.cumsum(1)).tanh()


class Configured(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.tokens = nn.Embedding(config.vocab_size, config.n_embd)
        self.places = nn.Embedding(config.block_size, config.n_embd)
        self.mixer, self.head = Mixer(config), nn.Linear(config.n_embd, config.vocab_size)

    def forward(self, ids, targets=None):
        x = self.mixer(self.tokens(ids) + self.places(torch.arange(ids.shape[1])))
        if targets is None:
            return self.head(x[:, -1:]), None
        return self.head(x), nn.functional.cross_entropy(self.head(x).flatten(0, 1), targets.view(-1))
"""
#: A change that makes its output layer start at 0.
ZEROED = "nn.Linear(16, size)", "nn.Linear(16, size); nn.init.zeros_(self.output.weight)"


def changed(source, *old_and_new):
    for old, new in zip(old_and_new[::2], old_and_new[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def line_of(source, words):
    return next(number for number, line in enumerate(source.splitlines(), 1) if words in line)


def unplug():
    """As if a new process had begun."""
    for name in [name for name, kind in KINDS.items() if kind.is_plugin]:
        del KINDS[name]
    UNUSABLE.clear()
    registry.SOURCES.clear()
