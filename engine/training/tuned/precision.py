"""Mixed precision: a step's matrix products in bfloat16, and its weights and optimiser state in float32.

bfloat16 has the range of float32 with only 8 significant bits. That is too few to add a small update to a
weight, but enough for a product, whose terms are summed in float32. A CPU that has instructions for it
multiplies several times as fast.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import torch

from engine.base.messages import _
from engine.base.notes import Note
from engine.machine import devices

Precision = Literal["float32", "bfloat16"]


def best_precision(device: torch.device) -> Precision:
    """On a GPU, networks as small as ours wait for Python, and not for their products."""
    return "bfloat16" if devices.has_bfloat16(device) else "float32"


def precision_notes(precision: Precision, device: torch.device) -> list[Note]:
    """A run keeps its precision wherever it is resumed."""
    if precision == "float32" or device.type != "cpu" or devices.has_bfloat16(device):
        return []
    return [
        Note(_("This run began in bfloat16, for which this CPU has no instructions, so it is slow here."))
    ]


@contextmanager
def computing_in(precision: Precision, device: torch.device) -> Iterator[None]:
    """For a forward pass. The backward pass follows in the same precision."""
    with ExitStack() as stack:
        if precision == "bfloat16":
            stack.enter_context(torch.autocast(device.type, torch.bfloat16))
            if not devices.has_bfloat16(device):
                stack.enter_context(_without_fused_rnns())
        yield


@contextmanager
def _without_fused_rnns() -> Iterator[None]:
    """For a run that has moved to another device. oneDNN would refuse there, and cuDNN might take float16."""
    backends = torch.backends.mkldnn, torch.backends.cudnn
    before = [backend.enabled for backend in backends]
    try:
        for backend in backends:
            backend.enabled = False  # type: ignore[attr-defined]
        yield
    finally:
        for backend, enabled in zip(backends, before, strict=True):
            backend.enabled = enabled  # type: ignore[attr-defined]
