"""Sets up a model's folder for a run: a new one, or one to be resumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import BinaryIO

from engine.corpus.corpus import Corpus
from engine.errors import UserError
from engine.store.folder import Folder, Manifest
from engine.training.settings import NGRAM, Budget, Training


def fill(folder: Folder, corpus: Corpus, settings: Training, budget: Budget) -> None:
    """Write all that a worker needs, so that the source text no longer matters."""
    summary = corpus.summary
    valid = ["--valid", summary.valid_source] if summary.valid_source else []
    flags = [*summary.reading.flags(), *valid, *settings.flags(), *budget.flags()]
    command = ["train", *summary.sources, "--name", folder.name, *flags]
    folder.write_corpus(corpus)
    folder.write_manifest(Manifest(settings.model, summary, asdict(settings), [asdict(budget)], [command]))


@contextmanager
def reopened(folder: Folder, budget: Budget) -> Iterator[BinaryIO | None]:
    """Lock a folder for more training, with a new budget if one is given. None if there is no more."""
    manifest = folder.read_manifest()
    if budget.changed() and (manifest.training is None or manifest.kind == NGRAM):
        raise UserError(
            f"{folder.name} is not a network, so more training would not change it.",
            "Train a new model with other settings.",
        )
    if manifest.training is None:
        yield None
        return
    finished = folder.follow()[0] == "done"
    with folder.lock() as lock:
        if budget.changed():
            budgets = [*manifest.budgets, asdict(budget)]
            commands = [*manifest.commands, ["resume", folder.name, *budget.flags()]]
            folder.write_manifest(replace(manifest, budgets=budgets, commands=commands))
        yield None if finished and not budget.changed() else lock
