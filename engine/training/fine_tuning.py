"""Fine-tuning starts from a base model's weights, widened to the vocabulary of the new text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, prefixed, within
from engine.base.errors import UserError
from engine.base.messages import _
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.store.folder import ORIGIN, Folder

NEW = -1  # in the place of an old id, for a token like none that the base model knew

_RAREST = 0.25  # the share of the old tokens whose mean a new one starts as


def old_ids_of(vocabulary: Vocabulary, old: Vocabulary) -> Ids:
    """Here "old" means the base model's."""
    old_ids = old.nearest_ids(vocabulary.tokens)
    old_ids[old_ids == UNKNOWN] = NEW
    old_ids[UNKNOWN] = UNKNOWN
    return old_ids


@dataclass(frozen=True)
class BaseWeights:
    #: As `LanguageModel.save` gave them.
    header: dict[str, Any]
    weights: Tensors
    #: For each token of the new vocabulary: the old id of it or its lookalike, or else NEW.
    old_ids: Ids
    #: How often the base model had seen each of its own tokens.
    old_counts: Ids

    @classmethod
    def read(cls, folder: Folder) -> "BaseWeights":
        header, tensors = folder.read(ORIGIN)
        with folder.reading():
            return cls(header, within("network.", tensors), tensors["old_ids"], tensors["old_counts"])

    def write(self, folder: Folder) -> None:
        tensors = {"old_ids": self.old_ids, "old_counts": self.old_counts}
        folder.write(ORIGIN, self.header, prefixed("network.", self.weights) | tensors)

    def widened(self, shapes: Mapping[str, tuple[int, ...]]) -> Tensors:
        """The weights in a new network's shapes, which differ only along an axis of tokens."""
        old_size, new_size = len(self.old_counts), len(self.old_ids)
        if shapes.keys() != self.weights.keys():
            raise _of_another_shape()
        widened = {}
        for name, weight in self.weights.items():
            for axis, sizes in enumerate(zip(weight.shape, shapes[name], strict=True)):
                if sizes[0] != sizes[1]:
                    if sizes != (old_size, new_size):
                        raise _of_another_shape()
                    weight = self._for_new_tokens(weight.swapaxes(0, axis)).swapaxes(0, axis)
            widened[name] = weight
        return widened

    def new_share(self, corpus: Corpus) -> float:
        """The new text's share of all that the network will have been trained on."""
        return len(corpus.train) / (len(corpus.train) + int(self.old_counts.sum()))

    def old_frequencies(self) -> Floats:
        """Of each token of the new vocabulary, in the old text. A new one counts as seen once."""
        counts = np.where(self.old_ids == NEW, 1, self.old_counts[self.old_ids]).clip(min=1)
        frequencies: Floats = counts / self.old_counts.sum()
        return frequencies

    def _for_new_tokens(self, rows: Floats) -> Floats:
        """A new token starts as a typical rare one."""
        rarest_first = np.argsort(self.old_counts, kind="stable")
        rarest = rarest_first[: math.ceil(_RAREST * len(rows))]
        new_rows = rows[self.old_ids]
        new_rows[self.old_ids == NEW] = rows[rarest].mean(axis=0)
        return new_rows


def _of_another_shape() -> UserError:
    return UserError(
        _("The base model's weights do not fit this network with a larger vocabulary."),
        _("Train it from scratch."),
    )
