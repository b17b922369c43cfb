"""The settings of a network that the plain learner trains. Listing them needs no torch."""

from dataclasses import dataclass
from typing import Any

from engine.base.settings import Settings, setting


def learning_rate() -> Any:
    return setting(None, "The learning rate: how far each step moves the weights.", low=1e-9, high=1e9)


@dataclass(frozen=True)
class PlainSettings(Settings):
    window: int | None = setting(None, "How many tokens it is shown at once in training.", low=1, high=1024)
    rate: float | None = learning_rate()
