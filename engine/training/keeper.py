"""Looks after a network's best weights, so that they only ever give way to better ones."""

import math
from collections.abc import Callable

import torch

from engine.arrays import Floats
from engine.corpus.codec import Encoded
from engine.corpus.vocabulary import Vocabulary
from engine.models.recurrent import Recurrent
from engine.store.folder import RESUME, WEIGHTS, Folder
from engine.training.validation import clearly_lower


class Keeper:
    """Checkpoints may score only a sample of the validation text, and a sample can mislead.

    So once a budget has been spent, and its weights are *settled*, a gain on a sample must be clear.
    """

    def __init__(
        self,
        folder: Folder,
        vocabulary: Vocabulary,
        device: torch.device,
        valid: Encoded,
        losses: Callable[[Recurrent, Encoded], Floats],
    ) -> None:
        self._folder, self._vocabulary, self._device = folder, vocabulary, device
        self._valid, self._losses = valid, losses
        #: The kept weights' mean loss on the checkpoints' sample.
        self.loss = math.inf

    def take_up(self, sample: Encoded) -> bool:
        """Measure the weights that an earlier worker kept. False if there are none."""
        if not (self._folder.has(WEIGHTS) and self._folder.has(RESUME)):
            return False
        self.loss = float(self._losses(self._kept(), sample).mean())
        return True

    def is_beaten_by(self, losses: Floats, sample: Encoded, *, settled: bool) -> bool:
        if losses.mean() > self.loss:
            return False
        if not settled or self._is_whole(sample) or self.loss == math.inf:
            return True
        return clearly_lower(losses, self._losses(self._kept(), sample))

    def keep(self, model: Recurrent, loss: float) -> None:
        self._folder.write(WEIGHTS, *model.save())
        self.loss = loss

    def settle(self, last: Recurrent | None, text: Encoded) -> tuple[float, bool]:
        """At a run's end, on more text: the loss of the better weights, and whether those are the `last`."""
        kept = self._losses(self._kept(), text)
        if last:
            losses = self._losses(last, text)
            if losses.mean() <= kept.mean() and (self._is_whole(text) or clearly_lower(losses, kept)):
                self._folder.write(WEIGHTS, *last.save())
                return float(losses.mean()), True
        return float(kept.mean()), False

    def _is_whole(self, text: Encoded) -> bool:
        return len(text.ids) == len(self._valid.ids)

    def _kept(self) -> Recurrent:
        with self._folder.reading():
            network = Recurrent.restore(self._vocabulary, *self._folder.read(WEIGHTS)).network
        return Recurrent(self._vocabulary, network.to(self._device))
