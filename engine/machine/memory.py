"""How much memory this process may still take, the check that some work will fit, and what it keeps."""

import ctypes
import mmap
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from weakref import WeakSet

from engine.base.errors import NoRoom
from engine.base.hints import Hint
from engine.base.messages import Message, _, sentences

#: Bytes. Less work than this is not checked: asking takes longer than any harm that it could prevent.
SMALLEST_CHECKED = 100e6
#: Where Linux lists the control groups of this process, and where it keeps their limits.
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def require_memory(needed: float, work: Message, hint: Hint | Message, *, mapped: float = 0) -> None:
    """Refuse work that would not fit, before it starts. It may also take `mapped` bytes of addresses.

    `work` is a whole sentence, such as "There is not enough memory to load torch."
    """
    if needed < SMALLEST_CHECKED:
        return
    for wanted, free in ((needed, free_memory()), (needed + mapped, _free_addresses())):
        if wanted > free:
            amounts = _(
                "It needs about {wanted:,.0f} MB, and {free:,.0f} MB is free.",
                wanted=wanted / 1e6,
                free=max(free, 0) / 1e6,
            )
            raise NoRoom(sentences(work, amounts), hint)


def keep_freed_memory() -> None:
    """For a process with one job. Not to fault the same memory in again makes it up to a fifth faster."""
    _tell_glibc("mallopt", _M_MMAP_THRESHOLD, 32 * 2**20)
    _tell_glibc("mallopt", _M_TRIM_THRESHOLD, 256 * 2**20)


def return_freed_memory() -> None:
    """After work on a large text. glibc would otherwise keep all that lies under a block still in use."""
    _tell_glibc("malloc_trim", 0)


class MappedFiles:
    """Files that are read as if they were memory. A page takes real memory only once it has been read."""

    def __init__(self) -> None:
        self._mappings: WeakSet[mmap.mmap] = WeakSet()

    def add(self, file: IO[bytes]) -> mmap.mmap:
        """The file's contents, read-only. They stay valid after the file is closed."""
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._mappings.add(mapping)
        return mapping

    def release(self) -> None:
        """Give back the memory that reading has taken. The contents stay as they are."""
        for mapping in self._mappings:
            mapping.madvise(mmap.MADV_DONTNEED)
        if self._mappings:
            return_freed_memory()


def _tell_glibc(function: str, *arguments: int) -> None:
    libc = ctypes.CDLL(None)
    if sys.platform == "linux" and hasattr(libc, function):
        getattr(libc, function)(*arguments)


def free_memory() -> float:
    """The least that the machine, any container and any Slurm job leave."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_room_in_groups()]
    if allowed := _slurm_allowance():
        rooms.append(allowed - psutil.Process().memory_info().rss)
    return float(min(rooms))


def _free_addresses() -> float:
    """What `ulimit -v` leaves."""
    import psutil

    ceiling, _hard_limit = resource.getrlimit(resource.RLIMIT_AS)
    if ceiling == resource.RLIM_INFINITY:
        return float("inf")
    return float(ceiling - psutil.Process().memory_info().vms)


def _room_in_groups() -> Iterator[int]:
    """What is left under each limit of Linux's control groups, by which containers are held.

    A group is held by its parents' limits too. Inside a container, the root is the container's own group.
    """
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _id, controllers, group = line.split(":", 2)
            if not controllers:  # version 2
                root, names = CGROUPS, ("memory.max", "memory.current", "")
            elif "memory" in controllers.split(","):
                root, names = CGROUPS / "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
            else:
                continue
            inner = Path(group.lstrip("/"))
            for folder in (inner, *inner.parents):
                with suppress(OSError, ValueError, KeyError):  # there is no such group, or its limit is "max"
                    yield _room_in_group(root / folder, *names)


def _room_in_group(folder: Path, limit_file: str, usage_file: str, prefix: str) -> int:
    limit = int((folder / limit_file).read_text())
    usage = int((folder / usage_file).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    # Usage counts cached files, which the kernel drops to make room.
    cached = int(statistics[f"{prefix}active_file"]) + int(statistics[f"{prefix}inactive_file"])
    return limit - usage + cached


def _slurm_allowance() -> int:
    """In bytes, or 0. A cluster without control groups still kills a job that takes more than this."""
    with suppress(ValueError):
        per_node = int(os.environ.get("SLURM_MEM_PER_NODE", "0"))
        per_core = int(os.environ.get("SLURM_MEM_PER_CPU", "0"))
        cores = int(os.environ.get("SLURM_CPUS_ON_NODE", "0"))
        megabytes = per_node or per_core * cores
        return megabytes * 2**20
    return 0
