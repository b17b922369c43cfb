"""Starts, resumes and pauses runs.

A request is written into a model's folder, and the folder is handed to a worker with its lock already held.
So there is no moment at which a run that has been started looks as if it had been interrupted.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import BinaryIO

from engine import kinds
from engine.base.errors import UserError
from engine.base.messages import _, in_english
from engine.base.progress import Progress
from engine.corpus.corpus import Corpus, read_corpus
from engine.machine.memory import return_freed_memory
from engine.machine.processes import DetachedProcess
from engine.models.stored import Stored
from engine.plugins import registry
from engine.runs import worker
from engine.runs.request import RunRequest, Texts, TrainingSettings, stored_settings
from engine.store.folder import RESUME, WEIGHTS, WORKER_OUTPUT, Folder, Manifest
from engine.store.home import Home
from engine.training.schedule import Budget

_LONGEST_STEM = 30  # characters of the corpus's name that go into a default name


def train_here(home: Home, request: RunRequest, progress: Progress) -> Folder:
    """Train in this process, to the end."""
    with _created(home, request, progress) as (folder, _lock):
        folder.prepare_launch(os.getpid())
        worker.work(folder)
    return folder


def start(home: Home, request: RunRequest, progress: Progress) -> Folder:
    """Hand a new run to a detached worker, which loads Python and NumPy while the corpus is being read."""
    model = request.settings.model
    if request.settings.kind.is_plugin and not registry.file_of(model):
        raise UserError(
            _("{model} is in no file, so a worker cannot load it.", model=model),
            _("Use train(), or name its file."),
        )
    label = home.models / str(request.name or "").replace("\0", "")
    with _waiting_worker(label) as process, _created(home, request, progress) as (folder, lock):
        _hand_over(folder, lock, process)
    del request  # and with it any base model's weights and corpus
    return_freed_memory()  # which the worker needs
    return folder


def resume(folder: Folder, budget: Budget, device: str | None) -> bool:
    """Hand an earlier run to a detached worker. False if it is finished."""
    with reopened(folder, budget, device) as lock:
        if lock is None:
            return False
        with _waiting_worker(folder.path) as process:
            _hand_over(folder, lock, process)
    return True


def stop(folder: Folder) -> bool:
    """Ask the worker to save and pause. False if there is none."""
    if not folder.is_locked():
        return False
    folder.ask_to_stop()
    return True


def _waiting_worker(label: Path) -> DetachedProcess:
    """`label` only says, in a list of processes, which model the worker is for.

    The plug-ins' files go by the command line, since nothing in a model's folder may name code to run.
    """
    return DetachedProcess(worker.__name__, [str(label), *map(str, registry.files())])


def _hand_over(folder: Folder, lock: BinaryIO, process: DetachedProcess) -> None:
    folder.prepare_launch(process.pid)
    process.send(folder.path, lock, output=folder.path / WORKER_OUTPUT)


# A new run's folder.


@contextmanager
def _created(home: Home, request: RunRequest, progress: Progress) -> Iterator[tuple[Folder, BinaryIO]]:
    """The folder, with its lock, which is held from before the folder can be seen."""
    _check_device(request.settings)
    if request.name is not None:
        home.check_free(request.name)

    corpus, base = request.corpus, request.base
    if isinstance(corpus, Texts):
        corpus = read_corpus(list(corpus.sources), corpus.reading, home.downloads, corpus.valid, progress)
    if base:
        progress(1, _("looking for what {model} has seen", model=base.name))
        corpus = base.corpus_for(corpus)

    with ExitStack() as held:
        locks: list[BinaryIO] = []

        def fill(folder: Folder) -> None:
            _write_request(folder, request, corpus)
            locks.append(held.enter_context(folder.lock()))

        stem = in_english(corpus.summary.name).split(".")[0][:_LONGEST_STEM]
        ending = f"from-{base.name}" if base else request.settings.nickname
        folder = home.create(request.name, fill, wish=f"{stem}-{ending}")
        yield folder, locks[-1]


def _write_request(folder: Folder, request: RunRequest, corpus: Corpus) -> None:
    """Write all that a worker needs, so that the source text and any base model no longer matter."""
    summary, settings, base = corpus.summary, request.settings, request.base
    command = ["train", *summary.sources, "--name", folder.name, *summary.reading.flags()]
    if summary.valid_source:
        command += ["--valid", summary.valid_source]
    command += [*settings.flags(), *request.budget.flags()]
    manifest = Manifest(
        kind=settings.model,
        corpus=summary,
        training=settings.options(),
        budgets=[asdict(request.budget)],
        commands=[command],
        is_plugin=settings.kind.is_plugin,
    )
    folder.write_corpus(corpus)
    if base:
        base.copy_into(folder, corpus.vocabulary)
        commands = [*base.manifest.commands, [*command, "--from", base.name]]
        manifest = replace(manifest, commands=commands, repeatable=base.is_repeatable, origin=base.name)
    folder.write_manifest(manifest)


# An earlier run's folder.


@contextmanager
def reopened(folder: Folder, budget: Budget, device: str | None = None) -> Iterator[BinaryIO | None]:
    """Lock a folder for more training, with any new budget or device. None if there is no more to do."""
    manifest = folder.read_manifest()
    has_changes = budget.is_given or bool(device)
    if manifest.training is None:
        if has_changes:
            raise _cannot_change(folder.name, manifest)
        yield None
        return
    if folder.has(WEIGHTS):
        kinds.kind_in(folder)  # refuses weights of a kind that is not known here
    settings, _budgets = stored_settings(folder, manifest)
    if has_changes and not settings.kind.is_network:
        raise _cannot_change(folder.name, manifest)
    if device:
        settings = replace(settings, common=replace(settings.common, device=device))

    folder.forget_stop()
    with folder.lock() as lock:
        run = folder.read_run()
        is_done = run.ended is not None and run.ended.status == "done"
        if is_done and not budget.is_given:
            yield None
            return
        if manifest.is_plugin and folder.has(WEIGHTS):
            # A class that has changed is refused here, so that the run stays as it is.
            with folder.reading():
                kinds.restore(Stored.read(folder))
        # Without its last checkpoint, a network would start afresh and overwrite what it has learned.
        has_just_begun = bool(run.sizes) and not any(point.step for point in run.curve)
        if settings.kind.is_network and folder.has(WEIGHTS) and not has_just_begun:
            kinds.check_whole(folder, manifest, RESUME)
        if budget.is_given:
            budgets = [*manifest.budgets, asdict(budget)]
            commands = [*manifest.commands, ["resume", folder.name, *budget.flags()]]
            manifest = replace(manifest, budgets=budgets, commands=commands)
        if has_changes:
            _check_device(settings)
            folder.write_manifest(replace(manifest, training=settings.options()))
        yield lock


def _cannot_change(name: str, manifest: Manifest) -> UserError:
    """For a budget or a device that is given to anything but a network with its own run."""
    if manifest.training is None and kinds.is_network(manifest.kind):
        return UserError(
            _("{model} was exported without its training text, so its run cannot be resumed.", model=name),
            _("Fine-tune it on a text with `train --from`, or export the original with --with-text."),
        )
    return UserError(
        _("{model} is not a network, so a budget or a device would not change it.", model=name),
        _("Train a new model with other settings."),
    )


def _check_device(settings: TrainingSettings) -> None:
    """Refuse a GPU that is not there before the run takes up a name."""
    if settings.kind.is_network and settings.common.device not in ("auto", "cpu"):
        from engine.machine.devices import check_present  # imports torch

        check_present(settings.common.device)
