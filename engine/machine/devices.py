"""Chooses where a network trains, and knows what a CPU can do.

A GPU is trusted only once a step has really run on it.
"""

from collections.abc import Callable
from typing import TypeVar

import torch

from engine.base.errors import NoRoom, UserError, first_line
from engine.base.hints import Fix, Hint
from engine.base.messages import _, sentences
from engine.base.notes import Note

T = TypeVar("T")


def has_bfloat16(device: torch.device) -> bool:
    """Whether it is a CPU with instructions for bfloat16, which oneDNN may use. Emulation is far slower.

    oneDNN's own answer heeds $ONEDNN_MAX_CPU_ISA, but is also yes where it would only emulate them.
    """
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return False
    return torch.cpu._is_avx512_bf16_supported() and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def check_present(wanted: str) -> None:
    no_cuda = wanted == "cuda" and not torch.cuda.is_available()
    no_mps = wanted == "mps" and not torch.backends.mps.is_available()
    if no_cuda or no_mps:
        raise UserError(
            _("torch finds no {device} device on this machine.", device=wanted), Hint(Fix.USE_CPU)
        )


def set_up(wanted: str, try_on: Callable[[torch.device], T]) -> tuple[T, Note | None]:
    """What `try_on` returns on the device that is chosen, and a note if a GPU was passed over.

    torch calls a CUDA GPU available even if it is full, or too old for torch's kernels. `auto` never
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
        cause = _(
            "A step cannot run on the {device} device: {error}.", device=device, error=first_line(error)
        )
        if wanted != "auto":
            raise UserError(cause, Hint(Fix.USE_CPU)) from error
    return try_on(torch.device("cpu")), Note(sentences(cause, _("It trains on the CPU.")))
