"""Chooses where a network trains. A GPU is trusted only once a step has really run on it."""

from collections.abc import Callable
from typing import TypeVar

import torch

from engine.errors import UserError

T = TypeVar("T")

_USE_THE_PROCESSOR = "Give --device cpu."


def check_present(wanted: str) -> None:
    no_cuda = wanted == "cuda" and not torch.cuda.is_available()
    no_mps = wanted == "mps" and not torch.backends.mps.is_available()
    if no_cuda or no_mps:
        raise UserError(f"torch finds no {wanted} device on this machine.", _USE_THE_PROCESSOR)


def set_up(wanted: str, rehearse: Callable[[torch.device], T]) -> tuple[T, str]:
    """What `rehearse` returns on the device that is chosen, and a remark if a GPU was passed over.

    torch calls a CUDA card available even if it is full, or too old for torch's kernels. `auto` never
    takes Apple's MPS, which compiles and keeps a graph for each of our hundreds of shapes of batch.
    """
    check_present(wanted)
    remark = ""
    gpu = "cuda" if wanted == "auto" and torch.cuda.is_available() else wanted
    if gpu not in ("auto", "cpu"):
        try:
            return rehearse(torch.device(gpu)), ""
        except UserError:
            raise
        except Exception as error:  # the drivers' failures have no class in common
            cause = f"A step cannot run on the {gpu} device: {_first_line(error)}."
            if wanted != "auto":
                raise UserError(cause, _USE_THE_PROCESSOR) from error
            remark = f"{cause} It trains on the processor."
    return rehearse(torch.device("cpu")), remark


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
