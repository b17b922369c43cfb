"""What every experiment is given: its settings, and text that the model has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.corpus.codec import Encoded
from engine.errors import UserError
from engine.limits import MAX_SEED
from engine.models.loading import SavedModel
from engine.settings import Settings, setting


@dataclass(frozen=True)
class Effort(Settings):
    seed: int = setting(0, "The same seed gives the same figures.", low=0, high=MAX_SEED)
    samples: int = setting(
        30, "How many texts to generate for a figure; more is steadier and slower.", low=2, high=5000
    )


@dataclass(frozen=True)
class Trial:
    effort: Effort = Effort()
    #: Documents to use in place of the held-out text, and their source.
    texts: Sequence[str] | None = None
    source: str | None = None

    def unseen(self, model: SavedModel) -> Encoded:
        """The given text, or else the model's held-out text, both halves."""
        if self.texts is not None:
            return model.codec.encode(self.texts)
        if not model.corpus or not len(model.corpus.valid.ids):
            raise no_held_out(model)
        parts = model.corpus.parts
        both = np.concatenate([parts["valid"], parts["test"]])
        return model.corpus.vocabulary.restrict(both, model.corpus.extra)


def no_held_out(model: SavedModel) -> UserError:
    why = "its corpus is too small to spare any" if model.corpus else "it was trained elsewhere"
    return UserError(f"{model.name} has no held-out text: {why}.", "Give a text with --text FILE.")
