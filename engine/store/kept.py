"""The checkpoints that a run keeps for rewinding: a file of weights for each, within a limit on disk."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from engine.base.arrays import Tensors
from engine.store import files
from engine.store.folder import Folder

LIMIT = 100_000_000  # bytes, for all of a model's kept checkpoints
FILE = re.compile(r"step-(\d{1,15})\.safetensors")

_FEWEST_IN_FULL = 8  # if not so many fit, they are rounded to 16 bits, so that twice as many do
_HEADER_BYTES = 50_000  # more than a file takes beside its weights
_LARGEST_HALF = float(np.finfo(np.float16).max)


def file_of(step: int) -> str:
    return f"step-{step}.safetensors"


def kept_steps(folder: Folder) -> list[int]:
    """In order. A kill can leave a step here that the log lacks."""
    matches = (FILE.fullmatch(path.name) for path in folder.path.glob("step-*"))
    return sorted(int(match[1]) for match in matches if match)


def keep(folder: Folder, step: int, header: dict[str, Any], weights: Tensors) -> None:
    """Room is made first, so the limit is never passed. Call it before the checkpoint is logged."""
    if _how_many_fit(weights) < _FEWEST_IN_FULL:
        weights = {name: _halved(array) for name, array in weights.items()}
    room = _how_many_fit(weights)
    on_disk = kept_steps(folder)
    logged = [point.step for point in folder.read_run().curve if point.step < step]
    wanted = spread_out([*(each for each in logged if each in on_disk), step], room)
    _delete(folder, set(on_disk) - set(wanted))
    if wanted:
        # Training need not wait for the disk: a power cut can cost this file, but not the model.
        files.write_tensors(folder.path / file_of(step), header, weights, durable=False)


def drop(folder: Folder) -> int:
    """Delete them all, and return the bytes that they took. The model's own weights stay."""
    freed = size(folder)
    _delete(folder, kept_steps(folder))
    return freed


def size(folder: Folder) -> int:
    """In bytes."""
    total = 0
    for step in kept_steps(folder):
        with suppress(FileNotFoundError):  # the worker may be making room
            total += (folder.path / file_of(step)).stat().st_size
    return total


def spread_out(steps: list[int], most: int) -> list[int]:
    """The last, the first, and others that are evenly spaced in √step: closer together early on."""
    steps = list(steps)
    while len(steps) > max(most, 2):
        gaps = [math.sqrt(after) - math.sqrt(before) for before, after in zip(steps, steps[2:], strict=False)]
        del steps[1 + gaps.index(min(gaps))]
    return steps[-most:] if most else []


def _how_many_fit(weights: Tensors) -> int:
    return LIMIT // (sum(array.nbytes for array in weights.values()) + _HEADER_BYTES)


def _halved(array: Any) -> Any:
    fits = array.dtype == np.float32 and max(array.max(initial=0), -array.min(initial=0)) <= _LARGEST_HALF
    return array.astype(np.float16) if fits else array


def _delete(folder: Folder, steps: Collection[int]) -> None:
    for step in steps:
        (folder.path / file_of(step)).unlink(missing_ok=True)
