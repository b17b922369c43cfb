"""A toy kind of network, written as a new kind's own file would be."""

from torch import nn

from engine.models.neural import modules
from engine.training.plain import train_plainly


class TinyNetwork(nn.Module):
    """A neural bigram."""

    def __init__(self, vocabulary_size):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Embedding(vocabulary_size, 16), nn.Dropout(0.1), nn.Linear(16, vocabulary_size)
        )

    def forward(self, ids, hidden=None):
        return self.layers(ids), None


def train(job):
    return train_plainly(job, "tiny", TinyNetwork)


def load(stored):
    return modules.restore(stored, TinyNetwork)
