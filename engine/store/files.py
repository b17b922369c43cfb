"""Files that are private to their owner, replaced atomically, and checked when read."""

import errno
import json
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from engine.base.arrays import Tensors
from engine.base.errors import UserError
from engine.base.messages import Message, _
from engine.machine.memory import MappedFiles

SCRATCH = ".new-"  # begins the name of anything that is still being written
#: The length of the shortest array that is worth spilling to disk.
SMALLEST_SPILLED = 1_000_000


class Damaged(Exception):
    """A file is missing, or is not as it was written."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


class FromNewerVersion(Exception):
    """A file is sound, and holds a kind of thing that this version does not know."""


def make_private(folder: Path) -> Path:
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path, *, durable: bool = True, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once it is whole.

    `durable` waits for the disk, so that the file outlasts a power cut as well as a kill.
    Without `overwrite`, a file at `path` is refused, even one that appears meanwhile.
    """
    if not overwrite:
        check_unused(path)
    if path.is_dir():
        raise UserError(_("{path} is a folder.", path=path), _("Name a file."))
    try:
        handle, name = tempfile.mkstemp(prefix=SCRATCH, dir=path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        scratch.chmod(0o600)
        if durable:
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
        if not overwrite:
            check_unused(path)
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: Any, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as scratch:
        scratch.write_text(json.dumps(value), "ascii")


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise _missing(path) from None
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise _corrupt(path)
    return value


def write_tensors(path: Path, header: dict[str, Any], tensors: Tensors, *, durable: bool = True) -> None:
    """Save arrays and a JSON header as one safetensors file."""
    # safetensors would save a strided array wrongly, and would load a zeroed tail gladly.
    tensors = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    text = json.dumps(header)
    metadata = {"header": text, "crc32": _checksum(text, tensors)}
    with replacing(path, durable=durable) as scratch:
        try:
            safetensors.numpy.save_file(tensors, scratch, metadata)
        except SafetensorError as error:
            found = re.search(r"os error (\d+)", str(error))
            number = int(found[1]) if found else errno.EIO
            raise OSError(number, os.strerror(number)) from error


@contextmanager
def open_tensors(path: Path) -> Iterator[Any]:
    """Opening alone reads only the header, and finds a file that is missing or cut short."""
    try:
        path.open("rb").close()  # safetensors reports every failure to open as a missing file
        with safe_open(path, framework="np", backend="pread") as file:
            yield file
    except FileNotFoundError:
        raise _missing(path) from None
    except SafetensorError:
        raise _corrupt(path) from None


def read_header(path: Path) -> dict[str, Any]:
    """A quick look, which leaves the checksum unchecked."""
    with open_tensors(path) as file:
        header: dict[str, Any] = json.loads((file.metadata() or {})["header"])
    return header


def read_tensors(path: Path) -> tuple[dict[str, Any], Tensors]:
    with open_tensors(path) as file:
        metadata = file.metadata() or {}
        tensors = file.get_tensors()
    if metadata.get("crc32") != _checksum(metadata.get("header", ""), tensors):
        raise Damaged(_("{file} does not match its checksum.", file=path.name))
    return json.loads(metadata["header"]), tensors


def _missing(path: Path) -> Damaged:
    return Damaged(_("{file} is missing.", file=path.name))


def _corrupt(path: Path) -> Damaged:
    return Damaged(_("{file} is cut short or corrupt.", file=path.name))


def _checksum(header: str, tensors: Tensors) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).data, checksum)
    return f"{checksum:08x}"


def check_unused(path: Path, hint: Message | None = None) -> None:
    """For a file that the user names: nothing of theirs is overwritten unasked."""
    if os.path.lexists(path):
        raise UserError(_("{path} already exists.", path=path), hint or _("Choose another name."))


def check_writable(path: Path, overwrite: bool) -> None:
    """Before long work, so that its result is not lost for want of a place."""
    if not overwrite or path.is_dir():
        check_unused(path, None if overwrite else _("Name another, or give --force."))
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


def write_new(path: Path, content: str | bytes, *, overwrite: bool = False) -> None:
    """Write a file that the user names, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content.encode("utf-8", "replace") if isinstance(content, str) else content)


class SpilledArrays:
    """Large arrays that wait on disk while other work needs the memory.

    Their files have no names, so each goes with its array, even if the process is killed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mapped = MappedFiles()

    def spill(self, array: NDArray[Any]) -> NDArray[Any]:
        """An equal array, which takes memory only as it is read. It is not to be written to."""
        if len(array) < SMALLEST_SPILLED:
            return array
        with tempfile.TemporaryFile(prefix=SCRATCH, dir=self._folder) as file:
            file.write(array.data)
            file.flush()
            return np.frombuffer(self._mapped.add(file), array.dtype)

    def release(self) -> None:
        """Give back the memory that reading them has taken. The arrays stay as they are."""
        self._mapped.release()
