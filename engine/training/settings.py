"""The settings of a training run."""

from dataclasses import dataclass

from engine.errors import UserError
from engine.limits import MAX_LAYERS, MAX_ORDER, MAX_SEED, MAX_WIDTH
from engine.models.cells import CELLS
from engine.models.ngram.smoothing import SMOOTHERS
from engine.settings import Settings, setting

NGRAM = "ngram"
DEFAULT_SECONDS = 60.0
NGRAM_SETTINGS = ("order", "smoothing", "alpha")
NETWORK_SETTINGS = ("width", "layers", "window", "dropout", "rate")


@dataclass(frozen=True)
class Budget(Settings):
    """How long a recurrent model trains. At most one is given."""

    seconds: float | None = setting(
        None,
        f"Train for this long, validation included; {DEFAULT_SECONDS:.0f} by default.",
        low=0.1,
        high=604_800,
    )
    epochs: float | None = setting(None, "Train for this many passes over the text.", low=1e-4, high=100_000)
    steps: int | None = setting(None, "Train for this many batches.", low=1, high=10**9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.changed()) > 1:
            raise UserError(f"{' and '.join(self.changed())} each set the budget.", "Give only one.")


@dataclass(frozen=True)
class Training(Settings):
    model: str = setting(
        NGRAM, "An n-gram counts; rnn, gru and lstm are networks that learn.", choices=(NGRAM, *CELLS)
    )
    order: int | None = setting(
        None, "Tokens in an n-gram. By default, the lowest within 1% of the best.", low=1, high=MAX_ORDER
    )
    smoothing: str = setting(
        "kneser-ney", "How probability is set aside for what was never seen.", choices=SMOOTHERS
    )
    alpha: float = setting(1.0, "What add smoothing adds to every count.", low=1e-9, high=1000)
    width: int | None = setting(
        None, "The size of the network's state: how much it can hold.", low=4, high=MAX_WIDTH
    )
    layers: int | None = setting(None, "How many recurrent layers are stacked.", low=1, high=MAX_LAYERS)
    window: int | None = setting(None, "How many tokens back the gradient flows.", low=1, high=1024)
    dropout: float | None = setting(
        None, "The share of the network switched off at each step, against overfitting.", low=0, high=0.95
    )
    rate: float | None = setting(
        None, "The learning rate: how far each step moves the weights.", low=1e-9, high=1e9
    )
    seed: int = setting(
        0, "With --steps or --epochs, the same seed gives the same weights.", low=0, high=MAX_SEED
    )
    device: str = setting(
        "auto",
        "Where a network trains; auto takes a CUDA card if a step runs on it.",
        choices=("auto", "cpu", "cuda", "mps"),
    )
    threads: int | None = setting(None, "How many processor cores a network trains on.", low=1, high=256)

    def __post_init__(self) -> None:
        super().__post_init__()
        foreign = NETWORK_SETTINGS if self.model == NGRAM else NGRAM_SETTINGS
        if given := [name for name in self.changed() if name in foreign]:
            other = "lstm" if self.model == NGRAM else NGRAM
            raise UserError(
                f"{given[0]} is not a setting of the {self.model} model.",
                f"Leave it out, or give --model {other}.",
            )

    @property
    def nickname(self) -> str:
        """A few letters for a model's default name, such as kn3 or lstm."""
        if self.model != NGRAM:
            return self.model
        return f"{SMOOTHERS[self.smoothing].abbreviation}{self.order or ''}"


PRESETS = {"add-one bigram": Training(order=2, smoothing="add", alpha=1.0)}
