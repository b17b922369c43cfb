"""The process that trains one model. Its folder is its only channel to anyone else."""

import contextlib
import ctypes
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from engine.errors import EXPECTED, UserError, describe
from engine.models.loading import check_room_for_torch
from engine.progress import Cancelled
from engine.store.events import Ended, Event, Noted, Working
from engine.store.folder import WORKER_OUTPUT, Folder
from engine.training.launch import receive
from engine.training.ngram import train_ngram
from engine.training.settings import NGRAM, Budget, Training


def work(folder: Folder) -> None:
    """Train until done, paused or failed, and log it all. The caller holds the folder's lock."""
    try:
        for event in _events(folder):
            folder.log(event)
        return
    except Cancelled:
        ending = Ended("paused")
    except EXPECTED as error:
        ending = Ended("failed", describe(error))
    except Exception as error:
        traceback.print_exc()
        details = folder.path / WORKER_OUTPUT
        ending = Ended("failed", f"Training crashed: {error!r}. The details are in {details}.")
    with contextlib.suppress(OSError):  # on a full disk, even this may not be written
        folder.log(ending)


def _events(folder: Folder) -> Iterator[Event]:
    manifest = folder.read_manifest()
    if manifest.training is None or manifest.corpus is None:
        raise UserError(f"{folder.name} was not trained here.", "Mix or import it again.")
    settings = Training(**manifest.training)
    corpus = folder.read_corpus(manifest.corpus, folder.read_vocabulary())
    budgets = [Budget(**budget) for budget in manifest.budgets]
    if settings.model == NGRAM:
        if budgets[0].changed() or settings.device != "auto":
            yield Noted("An n-gram model is counted in one pass, so a budget or a device plays no part.")
        yield from train_ngram(folder, corpus, settings)
        return
    yield Working(folder.follow()[1].working.share, "loading torch")
    check_room_for_torch()
    from engine.training.recurrent import train_recurrent

    yield from train_recurrent(folder, corpus, settings, budgets)


def _tune_process() -> None:
    os.nice(5)  # so that the app, and whoever shares the machine, come first
    # A thread that spins while its partner waits for a core can make training thirty times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # Keep freed memory rather than fault it in again at each step: about a fifth faster.
        libc.mallopt(-3, 1 << 25)  # M_MMAP_THRESHOLD
        libc.mallopt(-1, 1 << 28)  # M_TRIM_THRESHOLD


def main() -> None:
    """Started by `launch.Launcher`, which hands over the folder's lock on standard input."""
    if handed := receive():
        path, lock = handed
        folder = Folder(Path(path))
        signal.signal(signal.SIGTERM, lambda *_: folder.ask_to_stop())
        _tune_process()
        work(folder)
        os.close(lock)
    sys.stderr.flush()
    os._exit(0)  # all is saved, and unloading torch takes a while


if __name__ == "__main__":
    main()
