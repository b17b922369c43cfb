"""Sets up a model's folder for a run: a new one, or one to be resumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import BinaryIO

from engine.corpus.corpus import Corpus
from engine.errors import UserError
from engine.records import checked
from engine.store.folder import RESUME, WEIGHTS, Folder, Manifest
from engine.training.settings import NGRAM, Budget, Training


def check_device(settings: Training) -> None:
    """Refuse a GPU that is not there before the run takes up a name."""
    if settings.model != NGRAM and settings.device not in ("auto", "cpu"):
        from engine.training.devices import check_present

        check_present(settings.device)


def fill(folder: Folder, corpus: Corpus, settings: Training, budget: Budget) -> None:
    """Write all that a worker needs, so that the source text no longer matters."""
    summary = corpus.summary
    valid = ["--valid", summary.valid_source] if summary.valid_source else []
    flags = [*summary.reading.flags(), *valid, *settings.flags(), *budget.flags()]
    command = ["train", *summary.sources, "--name", folder.name, *flags]
    folder.write_corpus(corpus)
    folder.write_manifest(Manifest(settings.model, summary, asdict(settings), [asdict(budget)], [command]))


def stored_settings(folder: Folder, manifest: Manifest) -> tuple[Training, list[Budget]]:
    with folder.reading():
        if not manifest.budgets:
            raise ValueError("it has no budget")
        return checked(manifest.training, Training), checked(manifest.budgets, list[Budget])


@contextmanager
def reopened(folder: Folder, budget: Budget, device: str | None = None) -> Iterator[BinaryIO | None]:
    """Lock a folder for more training, with any new budget or device. None if there is no more."""
    manifest = folder.read_manifest()
    if (budget.changed() or device) and (manifest.training is None or manifest.kind == NGRAM):
        raise UserError(
            f"{folder.name} is not a network, so a budget or a device would not change it.",
            "Train a new model with other settings.",
        )
    if manifest.training is None:
        yield None
        return
    if folder.has(WEIGHTS):
        folder.check_known()
    settings, _ = stored_settings(folder, manifest)
    if device:
        settings = replace(settings, device=device)
    folder.forget_stop()
    with folder.lock() as lock:
        run = folder.follow()[1]
        more_to_do = bool(budget.changed()) or not (run.ended and run.ended.status == "done")
        # Without its last checkpoint, a network would start afresh and overwrite what it has learned.
        just_begun = bool(run.sizes) and not any(point.step for point in run.curve)
        if manifest.kind != NGRAM and folder.has(WEIGHTS) and not just_begun and more_to_do:
            folder.check_whole(manifest, RESUME)
        if budget.changed():
            budgets = [*manifest.budgets, asdict(budget)]
            commands = [*manifest.commands, ["resume", folder.name, *budget.flags()]]
            manifest = replace(manifest, budgets=budgets, commands=commands)
        if budget.changed() or (device and more_to_do):
            check_device(settings)
            folder.write_manifest(replace(manifest, training=asdict(settings)))
        yield lock if more_to_do else None
