"""What a model is loaded from."""

from dataclasses import dataclass
from typing import Any

from engine.base.arrays import Tensors
from engine.corpus.vocabulary import Vocabulary
from engine.store.folder import WEIGHTS, Folder


@dataclass
class Stored:
    """What `LanguageModel.save` returned, and the folder that it was kept in."""

    folder: Folder
    header: dict[str, Any]
    tensors: Tensors
    _vocabulary: Vocabulary | None = None

    @classmethod
    def read(cls, folder: Folder, vocabulary: Vocabulary | None = None, file: str = WEIGHTS) -> "Stored":
        header, tensors = folder.read(file)
        return cls(folder, header, tensors, vocabulary)

    @property
    def vocabulary(self) -> Vocabulary:
        """Read when it is first asked for, since a pretrained model has none."""
        if self._vocabulary is None:
            self._vocabulary = self.folder.read_vocabulary()
        return self._vocabulary
