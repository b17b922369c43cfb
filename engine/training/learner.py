"""What the training loop asks of a learner, which owns a network and knows how to improve it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Tensors
from engine.base.notes import Note
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.training.batches import Batch
from engine.training.fine_tuning import BaseWeights


class Step(NamedTuple):
    #: The batch's mean, in nats.
    loss: float
    #: Before any clipping. None if it was not measured at this step.
    gradient_norm: float | None


class Learner(ABC):
    #: What the user should know before it starts.
    notes: Sequence[Note] = ()

    @abstractmethod
    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> Step:
        """Learn from a batch at this share of the full learning rate.

        All its randomness comes from `rng`, so a resumed run has no random state to restore.
        """

    @abstractmethod
    def model(self) -> LanguageModel:
        """The network as it stands, good until the next step."""

    @abstractmethod
    def load_model(self, stored: Stored) -> LanguageModel:
        """An earlier `model()` that was saved, on this learner's device."""

    @abstractmethod
    def start_from(self, base: BaseWeights) -> None:
        """For fine-tuning: take the base model's weights, in place of the random ones."""

    @abstractmethod
    def save(self) -> Tensors:
        """All that the next step depends on."""

    @abstractmethod
    def restore(self, tensors: Tensors, steps_taken: int) -> None:
        """The inverse of `save`."""
