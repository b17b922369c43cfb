"""Starts, resumes and pauses runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from engine.base.errors import UserError
from engine.corpus.corpus import Corpus
from engine.corpus.files.sources import Source
from engine.kinds import KINDS
from engine.machine.memory import return_freed_memory
from engine.machine.processes import DetachedProcess
from engine.plugins import registry
from engine.runs import preparing
from engine.runs.worker import work
from engine.store.folder import WORKER_OUTPUT, Folder
from engine.store.home import Home
from engine.training.budget import Budget


def train_here(
    home: Home, sources: Sequence[Source | Corpus], name: str | None, options: dict[str, Any]
) -> Folder:
    """Train in this process, to the end."""
    with preparing.created(home, sources, name, options) as (folder, _):
        folder.prepare_launch(os.getpid())
        work(folder)
    return folder


def start(
    home: Home, sources: Sequence[Source | Corpus], name: str | None, options: dict[str, Any]
) -> Folder:
    """Hand a new run to a detached worker."""
    model = options.get("model")
    if isinstance(model, str) and model in KINDS and KINDS[model].is_plugin and not registry.file_of(model):
        raise UserError(
            f"{model} is in no file, so a worker cannot load it.", "Use train(), or name its file."
        )
    label = home.models / str(name or "").replace("\0", "")
    with _launch(label) as launcher, preparing.created(home, sources, name, options) as (folder, lock):
        _hand_over(launcher, folder, lock)
    return_freed_memory()  # of reading the text, since the worker now needs it
    return folder


def resume(folder: Folder, budget: Budget, device: str | None) -> bool:
    """Hand an earlier run to a detached worker. False if it is finished."""
    with preparing.reopened(folder, budget, device) as lock:
        if lock is None:
            return False
        with _launch(folder.path) as launcher:
            _hand_over(launcher, folder, lock)
    return True


def stop(folder: Folder) -> bool:
    """Ask the worker to save and pause. False if there is none."""
    if not folder.is_locked():
        return False
    folder.ask_to_stop()
    return True


def _launch(label: Path) -> DetachedProcess:
    return DetachedProcess("engine.runs.worker", [str(label), *map(str, registry.files())])


def _hand_over(worker: DetachedProcess, folder: Folder, lock: BinaryIO) -> None:
    folder.prepare_launch(worker.pid)
    worker.send(folder.path, lock, folder.path / WORKER_OUTPUT)
