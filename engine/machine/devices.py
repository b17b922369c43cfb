"""Chooses where a network trains. A GPU is trusted only once a step has really run on it."""

from collections.abc import Callable
from typing import TypeVar

import torch

from engine.base.errors import NoRoom, UserError, first_line
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from engine.training.remarks import GpuPassedOver

T = TypeVar("T")

_USE_THE_PROCESSOR = Hint(Fix.USE_CPU)


def check_present(wanted: str) -> None:
    no_cuda = wanted == "cuda" and not torch.cuda.is_available()
    no_mps = wanted == "mps" and not torch.backends.mps.is_available()
    if no_cuda or no_mps:
        raise UserError(f"torch finds no {wanted} device on this machine.", _USE_THE_PROCESSOR)


def set_up(wanted: str, try_on: Callable[[torch.device], T]) -> tuple[T, Note | None]:
    """What `try_on` returns on the device that is chosen, and a remark if a GPU was passed over.

    torch calls a CUDA card available even if it is full, or too old for torch's kernels. `auto` never
    takes Apple's MPS, which compiles and keeps a graph for each of our hundreds of shapes of batch.
    """
    check_present(wanted)
    device = wanted
    if wanted == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu":
        return try_on(torch.device("cpu")), None

    try:
        return try_on(torch.device(device)), None
    except NoRoom:
        raise
    except Exception as error:  # the drivers' failures have no class in common
        cause = f"A step cannot run on the {device} device: {first_line(error)}."
        if wanted != "auto":
            raise UserError(cause, _USE_THE_PROCESSOR) from error
    return try_on(torch.device("cpu")), GpuPassedOver(cause)
