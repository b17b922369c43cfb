"""Seeds torch for a moment, and leaves a notebook's own random numbers as they were."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

_CPU = torch.device("cpu")


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """A GPU has random numbers of its own, from which dropout draws there."""
    gpus = [] if device == _CPU else [device]
    with torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.get_device_module(device).manual_seed(seed)
        yield
