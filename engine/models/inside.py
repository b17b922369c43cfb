"""What a network can show of its workings. These need no torch, so anyone may ask a model what it is."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.models.protocol import LanguageModel, State


class Embedded(LanguageModel):
    """Any network: it has learned a vector for each token."""

    @property
    @abstractmethod
    def embedding(self) -> Floats:
        """(V, embedding size)"""


class FixedWindow(Embedded):
    """A feed-forward network."""

    #: How many tokens it sees.
    window: int

    @abstractmethod
    def tokens_in_sight(self, context: Sequence[int]) -> int:
        """How many of the context's last tokens it sees: fewer than its window, as a list's item begins."""


@dataclass(frozen=True)
class Clamp:
    """A unit that is kept at a value, whatever the network would have made it.

    Other units carry much the same news and outvote it, so the value may be beyond the unit's own range.
    """

    neuron: int
    value: float
    #: It begins as the token at this position is read.
    since: int

    @property
    def unit(self) -> int:  # TEMPORARY
        return self.neuron


class Recurrent(Embedded):
    """A unit is one number of its state, from −1 to 1. They are numbered from 0, through all the layers."""

    @property
    @abstractmethod
    def units(self) -> int: ...

    @property
    def neurons(self) -> int:
        return self.units

    @abstractmethod
    def neuron_values(self, state: State) -> Floats:
        """(units,)"""

    @abstractmethod
    def gates(self, state: State, token: int) -> dict[str, Floats]:
        """Each of the cell's gates, for every unit, as it reads this token."""

    @abstractmethod
    def clamped(self, hold: Clamp) -> "Recurrent":
        """The same network with a unit held."""

    @abstractmethod
    def untrained(self, seed: int) -> "Recurrent":
        """A network of the same shape, with random weights."""


class Attention(NamedTuple):
    """A Transformer's work on the last token that it read."""

    #: (layers, heads, tokens in view), oldest first. The last is the token itself. None if it has no such.
    weights: Floats | None
    #: (layers, V): the log-probabilities that it would give if it stopped after each layer.
    #: They are NaN for a layer whose output the network cannot turn into a prediction.
    guesses: Floats

    @property
    def readable_guesses(self) -> dict[int, Floats]:
        """By the layer's number, from 0. The last layer is always among them."""
        return {layer: guess for layer, guess in enumerate(self.guesses) if not np.isnan(guess[0])}


class Attending(Embedded):
    """A Transformer, ours or an imported one."""

    @abstractmethod
    def attention(self, state: State) -> Attention: ...
