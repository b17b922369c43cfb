"""What is handed to whatever trains a kind of model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.base.limits import MAX_SEED
from engine.base.progress import Cancelled
from engine.base.settings import Settings, setting
from engine.corpus.corpus import Corpus
from engine.store.folder import Folder
from engine.training.budget import Budget
from engine.training.origin import Origin

S_co = TypeVar("S_co", bound=Settings, covariant=True)


@dataclass(frozen=True)
class CommonSettings(Settings):
    """The settings that every kind of model accepts."""

    seed: int = setting(
        0, "With --steps or --epochs, the same seed gives the same weights.", low=0, high=MAX_SEED
    )
    device: str = setting(
        "auto",
        "Where a network trains; auto takes a CUDA card if a step runs on it.",
        choices=("auto", "cpu", "cuda", "mps"),
    )
    threads: int | None = setting(None, "The most processor cores that a network trains on.", low=1, high=256)


@dataclass(frozen=True)
class TrainingJob(Generic[S_co]):
    #: The kind's name, as `--model` gives it, and its own settings.
    kind: str
    settings: S_co
    common: CommonSettings
    #: The first budget, and then one for each request to train for longer.
    budgets: Sequence[Budget]
    corpus: Corpus
    folder: Folder
    #: For a network that goes on from another.
    origin: Origin | None = None

    def heed_stop(self) -> None:
        """Long work calls this often."""
        if self.folder.asked_to_stop():
            raise Cancelled
