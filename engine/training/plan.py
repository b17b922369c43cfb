"""Chooses a network's sizes from the corpus, the budget and the machine."""

from dataclasses import dataclass

import torch

from engine.corpus.corpus import Corpus
from engine.errors import UserError
from engine.training.settings import Budget, Training


@dataclass(frozen=True)
class Plan:
    """Fixed at the first launch, so that a resumed run is the same run."""

    width: int
    layers: int
    rows: int
    window: int
    dropout: float
    rate: float
    decay: float
    threads: int
    #: With no budget given, training ends here if the minute is not up first.
    most_epochs: float
    #: About how much arithmetic the first budget buys.
    planned_flops: float


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted != "auto" and not present[wanted]:
        raise UserError(f"torch finds no {wanted} device on this machine.", "Train with --device cpu.")
    return torch.device(next(name for name in present if present[name]) if wanted == "auto" else wanted)


def make_plan(corpus: Corpus, settings: Training, budget: Budget, device: torch.device) -> Plan:
    tokens = len(corpus.train)
    window = min(settings.window or 16, tokens)
    rows = max(min(512 // window, tokens // (window * 8)), 1)
    small = tokens < 200_000
    return Plan(
        settings.width or 128,
        settings.layers or 1,
        rows,
        window,
        0.4 * small if settings.dropout is None else settings.dropout,
        settings.rate or 0.008,
        0.6 if small else 0.1,
        settings.threads or min(torch.get_num_threads(), 8),
        20,
        3e12,
    )
