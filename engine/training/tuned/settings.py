"""The settings of each kind of network. They are apart from its code, so that listing them needs no torch."""

from dataclasses import dataclass
from typing import Any

from engine.base.errors import UserError
from engine.base.limits import MAX_HEADS, MAX_LAYERS, MAX_WIDTH
from engine.base.settings import Settings, setting
from engine.training.plain_settings import learning_rate


def _width(about: str) -> Any:
    return setting(None, about, low=4, high=MAX_WIDTH)


def _layers() -> Any:
    return setting(None, "How many layers are stacked.", low=1, high=MAX_LAYERS)


def _dropout() -> Any:
    about = "The share of the network switched off at each step, against overfitting."
    return setting(None, about, low=0, high=0.95)


@dataclass(frozen=True)
class RecurrentSettings(Settings):
    width: int | None = _width("The size of the network's state: how much it can hold.")
    layers: int | None = _layers()
    window: int | None = setting(None, "How many tokens back the gradient flows.", low=1, high=1024)
    dropout: float | None = _dropout()
    rate: float | None = learning_rate()


@dataclass(frozen=True)
class FeedForwardSettings(Settings):
    width: int | None = _width("The size of the hidden layer: how much it can hold.")
    window: int | None = setting(None, "How many tokens it sees. It knows of none before.", low=1, high=128)
    dropout: float | None = _dropout()
    rate: float | None = learning_rate()


@dataclass(frozen=True)
class TransformerSettings(Settings):
    width: int | None = _width("The size of each token's vector: how much it can hold.")
    layers: int | None = _layers()
    heads: int | None = setting(
        None, "How many things each of a Transformer's layers can attend to at once.", low=1, high=MAX_HEADS
    )
    window: int | None = setting(None, "How many tokens each layer can attend to.", low=1, high=512)
    dropout: float | None = _dropout()
    rate: float | None = learning_rate()

    def __post_init__(self) -> None:
        super().__post_init__()
        multiple = 2 * (self.heads or 1)
        if self.width and self.width % multiple:
            raise UserError(
                f"width cannot be {self.width}: each head takes an equal share of it, in pairs of numbers.",
                f"Give a multiple of {multiple}.",
            )


NetworkSettings = RecurrentSettings | FeedForwardSettings | TransformerSettings
