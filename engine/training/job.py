"""What is handed to whatever trains a kind of model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.base.limits import MAX_SEED
from engine.base.messages import N_
from engine.base.progress import Cancelled
from engine.base.settings import Settings, setting
from engine.corpus.corpus import Corpus
from engine.store.folder import Folder
from engine.training.fine_tuning import BaseWeights
from engine.training.schedule import Budget

S_co = TypeVar("S_co", bound=Settings, covariant=True)

TUNED, TEXTBOOK = "tuned", "textbook"
ADAMW, SGD = "adamw", "sgd"


@dataclass(frozen=True)
class CommonSettings(Settings):
    """The settings that every kind of model accepts."""

    seed: int = setting(
        0, N_("With --steps or --epochs, the same seed gives the same weights."), low=0, high=MAX_SEED
    )
    device: str = setting(
        "auto",
        N_("Where a network trains; auto takes a CUDA GPU if a step runs on it."),
        choices=("auto", "cpu", "cuda", "mps"),
    )
    threads: int | None = setting(None, N_("The most CPU cores that a network trains on."), low=1, high=256)


class NetworkSettings(Settings):
    """What a user may fix of a network. None leaves it to the run's plan.

    A kind's own settings, in `kinds.py`, declare those that it offers, with their ranges and help.
    """

    width: int | None = None
    layers: int | None = None
    heads: int | None = None
    #: The context length, or a recurrent network's BPTT length.
    window: int | None = None
    dropout: float | None = None
    #: The learning rate.
    rate: float | None = None
    recipe: str = TUNED
    optimiser: str = ADAMW
    #: The bound on the gradient's norm. 0 is none.
    clip: float | None = None
    train_tokens: int | None = None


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
    #: For fine-tuning.
    base: BaseWeights | None = None

    def heed_stop(self) -> None:
        """Raises `Cancelled` if the run has been asked to stop. Long work calls this often."""
        if self.folder.asked_to_stop():
            raise Cancelled
