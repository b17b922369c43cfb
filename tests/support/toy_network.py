"""Two toy kinds of network, each written as a new kind's own files would be."""

from dataclasses import dataclass

import torch
from torch import nn

from engine.book.network import Config, Network
from engine.models.neural import modules
from engine.models.neural.model import NetworkModel
from engine.training.plain import train_plainly
from engine.training.tuned.learner import train_built_in
from engine.training.tuned.sizing import Planner

# Any module, for the plain learner.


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


# A built-in network. First, its chapter of the book.


@dataclass(frozen=True, kw_only=True)
class FadingConfig(Config):
    kept: float


class FadingNetwork(Network):
    """Its state is a sum of the embeddings so far, in which the older ones fade."""

    def __init__(self, config):
        super().__init__()
        self.config = config
        self.W = nn.Linear(config.width, config.width)
        self.dropout = nn.Dropout(config.dropout)
        self.norm_out = nn.LayerNorm(config.width)
        self.add_embedding(config.vocabulary_size, config.width)

    def run(self, embedded, state=None):
        h, sums = torch.zeros_like(embedded[:, 0]) if state is None else state, []
        for e in self.dropout(embedded).unbind(dim=1):
            h = self.config.kept * h + e
            sums.append(h)
        return self.norm_out(self.W(torch.stack(sums, dim=1))), h


# Then, how the product runs and trains it.


class FadingModel(NetworkModel):
    stored_as, config_class, network_class = "fading", FadingConfig, FadingNetwork


class FadingPlanner(Planner):
    def config(self, width, flops):
        return FadingConfig(vocabulary_size=self.vocabulary_size, width=width, kept=0.25)

    def weights_in_layers(self, config):
        return config.width**2


def train_fading(job):
    return train_built_in(job, FadingModel, FadingPlanner(job))
