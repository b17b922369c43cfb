"""The settings of a recurrent network. They are apart from its code, so that listing them needs no torch."""

from dataclasses import dataclass

from engine.limits import MAX_LAYERS, MAX_WIDTH
from engine.settings import Settings, setting


@dataclass(frozen=True)
class RecurrentSettings(Settings):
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
