"""TEMPORARY: use `generate_batch`."""

from typing import Any

from engine.base.progress import Progress, silent
from engine.decoding.generation import Continuation, generate_batch


def collect(call: Any, most_turns: int = 1, progress: Progress = silent) -> list[Continuation]:
    return generate_batch(*call[0], **call[1], progress=progress)
